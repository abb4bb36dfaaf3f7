"""Writes the statements of the IR (`model.reading.ir`) as lines of Python."""

import inspect
import operator
import re
from collections.abc import Iterator
from types import FunctionType
from typing import Any, Literal, NamedTuple

from oddsmith.model.bytecode import MISSING, global_value
from oddsmith.model.reading import ir, primitives
from oddsmith.solver.states import sets, shuffles

GENERATOR = "generator"  # the variable that holds a running generator's own object
_VARIABLE = re.compile(rf"\b(?:v\d+|{GENERATOR})\b")
_KNOWING_STAND_INS: dict[Any, Any] = {operator.add: shuffles.add, **sets.OPERATORS}
# Syntax is faster than a call. `all` stands for every operand.
_SYNTAX: dict[Any, str] = {
    operator.getitem: "{0}[{1}]",
    primitives.iterate: "iter({0})",
    primitives.build_tuple: "({all})",
    primitives.build_list: "[{all}]",
}


class Statement(NamedTuple):
    """One line of generated Python, with the variables that it reads and assigns."""

    line: int
    text: str
    uses: frozenset[str]
    target: str | None = None
    jumps: tuple[int, ...] = ()  # the blocks that may follow; `text` has a {} for each
    # Why a segment ends here. `text` is then only an expression.
    pause: Literal["call", "yield"] | None = None
    shortcut: tuple[str, str] | None = None  # a condition that avoids the pause, and the value then
    is_copy: bool = False

    def is_needed(self, live: set[str]) -> bool:
        return not self.is_copy or self.target in live


class Statements:
    """Writes the statements of one function. Users' names and values never enter the text."""

    def __init__(self, function: FunctionType, routine: ir.Routine, names: dict[str, Any]) -> None:
        self._function, self._routine, self._names = function, routine, names
        self._cells = {*routine.cells, *routine.code.co_freevars}
        self._variables: dict[str, str] = {}
        self._constants: dict[str, str] = {}  # temporaries that no frame has to hold
        self._line = routine.code.co_firstlineno

    def variable(self, name: str) -> str:
        return self._variables.setdefault(name, f"v{len(self._variables)}")

    def of(self, block: ir.Block) -> Iterator[Statement]:
        """A block's statements. Pass blocks in order, so that constants precede their uses."""
        for statement in block.statements:
            self._line = statement.line
            match statement:
                case ir.Const(_, target, value):
                    self._constants[target] = self._constant(value)
                case ir.Global(_, target, name):
                    if (value := global_value(self._function, name)) is MISSING:
                        yield self._written(self._give_up())
                    self._constants[target] = self._constant(value)
                case ir.Next():
                    yield from self._next(statement)
                case ir.Yield(line, value, resume):
                    pause = self._written(self._read(value), pause="yield")
                    yield pause._replace(uses=pause.uses | {GENERATOR})
                    yield self._statement(ir.Jump(line, resume))
                case _:
                    yield self._statement(statement)

    def _statement(self, statement: ir.Statement) -> Statement:
        read, written = self._read, self._written
        match statement:
            case ir.Copy(_, target, source) if target in self._cells:
                return written(f"{read(target)} = {read(source)}")
            case ir.Copy(_, target, source):
                return self._assigned(target, read(source))._replace(is_copy=target[0] == "$")
            case ir.Unbind(_, variable) if variable in self._cells:
                return written(f"del {read(variable)}")
            case ir.Unbind(_, variable):
                return self._assigned(variable, "UNBOUND")
            case ir.NewCell(_, variable):
                return self._assigned(variable, "Cell()")
            case ir.Apply(_, target, function, arguments):
                return self._assigned(target, self._applied(function, arguments))
            case ir.MakeFunction(_, target):
                return self._assigned(target, self._definition(statement))
            case ir.Call(_, target):
                return written(self._call(statement), target=self.variable(target), pause="call")
            case ir.Jump(_, label):
                return written("return {}", jumps=(label,))
            case ir.Branch(_, condition, if_true, if_false):
                return self._branch(read(condition), if_true, if_false)
            case ir.Return(_, value) if self._routine.code.co_flags & inspect.CO_GENERATOR:
                return written(f"return {GENERATOR}.end({read(value)})")
            case ir.Return(_, value):
                return written(f"return {read(value)}")
            case ir.Raise(_, error):
                return written(f"raise {read(error)}")
            case ir.SetGlobal():
                return written(self._give_up())
            case ir.Unreadable(_, target):
                return self._assigned(target, self._give_up())
        raise AssertionError(statement)

    def _next(self, loop: ir.Next) -> Iterator[Statement]:
        match self._routine.blocks[loop.body].statements:
            case (ir.Yield(value=loop.target),):
                # Unlike a loop, `yield from` closes what it reads when its generator is dropped.
                yield self._written(self._give_up())
        iterator, item = self._read(loop.iterator), self.variable(loop.target)
        shortcut = f"type({iterator}) is not Generator", f"next({iterator}, DONE)"
        yield self._written(f"{iterator}.resume()", target=item, pause="call", shortcut=shortcut)
        yield self._branch(f"{item} is not DONE", loop.body, loop.done)

    def _written(self, text: str, **rest: Any) -> Statement:
        return Statement(self._line, text, frozenset(_VARIABLE.findall(text)), **rest)

    def _assigned(self, name: str, text: str) -> Statement:
        target = self.variable(name)
        return self._written(text, target=target)._replace(text=f"{target} = {text}")

    def _branch(self, condition: str, if_true: int, if_false: int) -> Statement:
        return self._written(f"return ({{}}) if {condition} else ({{}})", jumps=(if_true, if_false))

    def _read(self, variable: str) -> str:
        if variable in self._constants:
            return self._constants[variable]
        name = self.variable(variable)
        if variable in self._cells:
            return f"{name}.cell_contents"
        if variable.startswith("$"):
            return name
        return f"({name} if {name} is not UNBOUND else unbound())"

    def _constant(self, thing: Any) -> str:
        self._names[name := f"constant{len(self._names)}"] = thing
        return name

    def _give_up(self) -> str:
        return f"give_up({self._constant(self._routine.code)})"

    def _all(self, variables: tuple[str, ...]) -> str:
        return "".join(f"{self._read(each)}, " for each in variables)

    def _named(self, keywords: tuple[tuple[str, str], ...]) -> str:
        pairs = (f"{self._constant(name)}: {self._read(each)}" for name, each in keywords)
        return f"{{{', '.join(pairs)}}}"

    def _applied(self, function: Any, arguments: tuple[str, ...]) -> str:
        if function is primitives.imported:  # `from` may go on to import a submodule
            return self._give_up()
        if function in _SYNTAX:
            return _SYNTAX[function].format(*map(self._read, arguments), all=self._all(arguments))
        function = _KNOWING_STAND_INS.get(function, function)
        return f"{self._constant(function)}({self._all(arguments)})"

    def _call(self, call: ir.Call) -> str:
        star = f"*{self._read(call.star)}," if call.star else ""
        keywords = self._named(call.keywords)
        if call.double_star:  # dict() refuses a repeated keyword, as the call would; {...} does not
            keywords = f"dict(**{keywords}, **{self._read(call.double_star)})"
        return f"call({self._read(call.callee)}, ({self._all(call.arguments)}{star}), {keywords})"

    def _definition(self, made: ir.MakeFunction) -> str:
        code, names = self._constant(made.code), self._constant(self._function.__globals__)
        cells = "".join(f"{self.variable(name)}, " for name in made.captured)
        defaults = made.defaults and self._read(made.defaults)
        function = f"Function({code}, {names}, None, {defaults}, ({cells}))"
        if made.keyword_defaults:
            return f"with_keyword_defaults({function}, {self._named(made.keyword_defaults)})"
        return function
