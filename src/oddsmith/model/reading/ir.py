"""The intermediate representation: blocks of statements on variables.

A variable is a name from the source, or a temporary, whose name starts with `$`. Only `Copy`,
`Unbind`, `NewCell` and `MakeFunction.captured` mention names from the source. Every other operand
and target is a temporary. The arguments arrive in the variables that `co_varnames` starts with.

A variable that an inner function shares (`Routine.cells`, and `co_freevars`) is read and written
like any other.

Statements are never changed. Their classes are not frozen only because that would slow start-up.
"""

from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType
from typing import Any


@dataclass(eq=False)
class Statement:
    """The base class of all statements. `line` is the line in the source."""

    line: int


@dataclass(eq=False)
class Const(Statement):
    """`target = value`, for a constant."""

    target: str
    value: Any


@dataclass(eq=False)
class Copy(Statement):
    """`target = source`. Raises if the source has no value."""

    target: str
    source: str


@dataclass(eq=False)
class Unbind(Statement):
    """`del variable`, which does not raise if the variable has no value."""

    variable: str


@dataclass(eq=False)
class NewCell(Statement):
    """Gives a captured variable a new cell, as each run of a comprehension does.

    Closures made earlier keep the old cell. The cells that a function starts with need no
    statement.
    """

    variable: str


@dataclass(eq=False)
class Global(Statement):
    """Reads a global or a builtin."""

    target: str
    name: str


@dataclass(eq=False)
class SetGlobal(Statement):
    """Assigns to a global."""

    name: str
    source: str


@dataclass(eq=False)
class Apply(Statement):
    """An operator or other syntax, as a call of a builtin or of `operator` or `primitives`."""

    target: str
    function: Callable[..., Any]
    arguments: tuple[str, ...]


@dataclass(eq=False)
class Call(Statement):
    """`callee(*arguments, *star, **keywords, **double_star)`."""

    target: str
    callee: str
    arguments: tuple[str, ...]
    keywords: tuple[tuple[str, str], ...] = ()
    star: str | None = None
    double_star: str | None = None


@dataclass(eq=False)
class MakeFunction(Statement):
    """Makes an inner function: a `def`, a `lambda` or a comprehension."""

    target: str
    code: CodeType
    captured: tuple[str, ...]  # this function's variable for each of `code.co_freevars`
    defaults: str | None = None  # a tuple
    keyword_defaults: tuple[tuple[str, str], ...] = ()


@dataclass(eq=False)
class Caught(Statement):
    """The first statement of a handler, which takes the exception."""

    target: str


@dataclass(eq=False)
class Unreadable(Statement):
    """Syntax that the IR cannot express. The reason completes "it ..."."""

    target: str
    reason: str


@dataclass(eq=False)
class Jump(Statement):
    """Continues at another block."""

    label: int


@dataclass(eq=False)
class Branch(Statement):
    """Continues at one of two blocks, by the truth of any value."""

    condition: str
    if_true: int
    if_false: int


@dataclass(eq=False)
class Next(Statement):
    """The head of a `for` loop, alone in its block. `target` is set only on the way to `body`."""

    target: str
    iterator: str
    body: int
    done: int


@dataclass(eq=False)
class Yield(Statement):
    """Yields a value. Nothing is sent back: a `yield` whose value is used is `Unreadable`."""

    value: str
    resume: int


@dataclass(eq=False)
class Return(Statement):
    """Returns a value from the function."""

    value: str


@dataclass(eq=False)
class Raise(Statement):
    """Raises an exception class or instance. A bare `raise` raises what `Caught` took."""

    error: str


@dataclass(eq=False)
class Block:
    """A basic block.

    Its last statement, and no other, is a `Jump`, `Branch`, `Next`, `Yield`, `Return` or `Raise`.
    """

    statements: tuple[Statement, ...]
    handler: int | None = None  # the block that catches its statements' exceptions
    offsets: frozenset[int] = frozenset()  # of the instructions that run only in this block


@dataclass(frozen=True, eq=False)
class Routine:
    """A function's blocks. Labels count from 0, the entry, and only a loop leads to a lower one."""

    code: CodeType
    blocks: tuple[Block, ...]
    cells: frozenset[str]  # its own variables that inner functions capture


def reads(statement: Statement) -> tuple[str, ...]:
    """The variables that a statement reads, once for each time that it names them."""
    match statement:
        case Copy(source=one) | Branch(condition=one) | Next(iterator=one) | Raise(error=one):
            return (one,)
        case Yield(value=one) | Return(value=one) | SetGlobal(source=one):
            return (one,)
        case Apply(arguments=arguments):
            return arguments
        case Call(_, _, callee, arguments, keywords, star, double_star):
            named = (each for _, each in keywords)
            return callee, *arguments, *named, *filter(None, (star, double_star))
        case MakeFunction(_, _, _, captured, defaults, keywords):
            return *captured, *filter(None, (defaults,)), *(each for _, each in keywords)
    return ()


def writes(statement: Statement) -> str | None:
    if isinstance(statement, Unbind | NewCell):
        return statement.variable
    return getattr(statement, "target", None)


def successors(block: Block) -> tuple[int, ...]:
    """The blocks that may follow, unless there is an exception."""
    match block.statements[-1]:
        case Jump(label=label) | Yield(resume=label):
            return (label,)
        case Branch(if_true=first, if_false=second) | Next(body=first, done=second):
            return first, second
    return ()
