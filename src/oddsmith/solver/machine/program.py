"""Turns a function's IR (`model.reading.ir`) into a flat list of steps on numbered registers."""

import inspect
import operator
from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import partial
from types import CellType, CodeType, FunctionType
from typing import Any, NamedTuple

from oddsmith.model.bytecode import MISSING, global_value
from oddsmith.model.reading import ir, primitives
from oddsmith.solver.signals import Refuted

_NEEDS_A_REAL_FRAME = {"locals", "vars", "eval", "exec", "dir", "_getframe", "__dict__"}
_ADDING = (operator.add, operator.iadd, operator.sub, operator.isub)
_TESTS = (bool, operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne)

COPY, CALL, DO, BRANCH, JUMP, NEXT, LOOP, RETURN, YIELD, RAISE, CAUGHT = range(11)


class Special(Enum):
    """Values that only the machine sees."""

    UNBOUND = auto()  # of a variable that has none
    DONE = auto()  # what an iterator gives after its last item
    PUSHED = auto()  # what a call gives if its result will come from a new frame


UNBOUND, DONE, PUSHED = Special


class Step(NamedTuple):
    """`DO` calls `detail` itself. `CALL` leaves its first operand to `calls.call`."""

    kind: int
    target: int
    operands: tuple[int, ...]
    detail: Any  # a function, the names of keywords, or the steps that may come next
    line: int
    handler: int | None


def call_starred(*_: Any) -> None:
    """Stands for a call with `*` or `**`. `rules` makes it."""


def finish_set(*_: Any) -> None:
    """Stands for the end of a set comprehension, whose items are collected in a list."""


def pausable(code: CodeType) -> tuple[str, CodeType]:
    """The assumption that the machine can run this code."""
    return "pausable", code


def can_run(routine: ir.Routine) -> bool:
    return _NEEDS_A_REAL_FRAME.isdisjoint(routine.code.co_names)


def has_cleanup(routine: ir.Routine) -> bool:
    """Python runs a generator's `finally` as it drops the generator, and the machine cannot."""
    is_generator = routine.code.co_flags & inspect.CO_GENERATOR
    return bool(is_generator) and any(block.handler for block in routine.blocks)


class Program:
    """A function's steps, with the registers that are live before each."""

    def __init__(self, function: FunctionType, routine: ir.Routine, is_users: bool) -> None:
        self.code = code = routine.code
        self.is_users, self.is_generator = is_users, bool(code.co_flags & inspect.CO_GENERATOR)
        self.counters = set[str]()  # the variables, attributes and keys that it adds to
        self.makes_tail_calls = False  # as far as is known
        self._function, self._routine = function, routine
        self._cells = {*routine.cells, *code.co_freevars}
        self._parameters, signature = _parameters(code)
        self._binder = _binder(self._parameters, signature)
        self._numbers = {name: at for at, name in enumerate([*self._parameters, *code.co_freevars])}
        self._constants: dict[int, Any] = {}
        self._own_cells = [*map(self._register, sorted(routine.cells))]
        self.loops: list[tuple[int, int, int | None]] = []  # first and last step, and iterator
        self.steps = self._lowered()
        self.counters -= self._tested()
        self.loops.sort()  # the outer ones first
        self.names = [None if name[0] in "$." else name for name in self._numbers]
        self._blank = [self._constants.get(at, UNBOUND) for at in range(len(self._numbers))]
        self.live = self._live()

    @property
    def constants(self) -> list[Any]:
        return [*self._constants.values()]

    def blank(self) -> list[Any]:
        return self._blank.copy()

    def registers(self, function: FunctionType, args: Any, keywords: dict[str, Any]) -> list[Any]:
        """The registers at the start of a call."""
        if keywords or not len(args) == self.code.co_argcount == len(self._parameters):
            bind = FunctionType(self._binder, {}, None, function.__defaults__)
            bind.__kwdefaults__, bind.__qualname__ = function.__kwdefaults__, function.__qualname__
            args = bind(*args, **keywords)
        given = *args, *(function.__closure__ or ())
        registers = [*given, *self._blank[len(given) :]]
        for at in self._own_cells:
            registers[at] = CellType() if registers[at] is UNBOUND else CellType(registers[at])
        return registers

    def _lowered(self) -> list[Step]:
        """Every way back to a loop's head goes through one `LOOP` step, after the loop's body."""
        blocks = self._routine.blocks
        ends = {
            head: label
            for label, block in enumerate(blocks)
            for head in ir.successors(block)
            if head <= label
        }
        self._made = {ir.writes(it): it for block in blocks for it in block.statements}
        self._sets = self._comprehended_sets()
        steps, starts, latches = list[tuple[int, Step]](), list[int](), dict[int, int]()
        for label, block in enumerate(blocks):
            starts.append(len(steps))
            for statement in block.statements:
                for kind, target, operands, detail in self._parts(statement):
                    registers = self._register(target), tuple(map(self._register, operands))
                    steps.append(
                        (label, Step(kind, *registers, detail, statement.line, block.handler))
                    )
            for head in sorted((head for head in ends if ends[head] == label), reverse=True):
                first = blocks[head].statements[0]
                iterator = self._register(first.iterator) if isinstance(first, ir.Next) else None
                latches[head] = len(steps)
                self.loops.append((starts[head], len(steps), iterator))
                detail = starts[head], iterator is None
                steps.append((label, Step(LOOP, self._register("$"), (), detail, first.line, None)))

        def linked(label: int, step: Step) -> Step:
            if step.kind in (BRANCH, JUMP, YIELD):
                following = (latches[to] if to <= label else starts[to] for to in step.detail)
                step = step._replace(detail=tuple(following))
            return step if step.handler is None else step._replace(handler=starts[step.handler])

        return [linked(*each) for each in steps]

    def _parts(self, statement: ir.Statement) -> Iterator[tuple[int, str, tuple[str, ...], Any]]:
        constant, code = self._constant, self.code
        is_adding = isinstance(statement, ir.Apply) and statement.function is set.add
        for name in self._sets.intersection(() if is_adding else ir.reads(statement)):
            yield CALL, name, (constant(finish_set), name), ()
        match statement:
            case ir.Const(_, target, value):
                constant(value, target)
            case ir.Global(_, target, name):
                if (value := global_value(self._function, name)) is MISSING:
                    yield DO, "$", (), partial(_give_up, code)
                constant(value, target)
            case ir.Copy(_, target, source):
                self._note_counter(target, source)
                if target in self._cells:
                    yield DO, "$", (target, source), _write_cell
                else:
                    yield (DO if source in self._cells else COPY), target, (source,), _read_cell
            case ir.Unbind(_, name) if name in self._cells:
                yield DO, "$", (name,), _clear_cell
            case ir.Unbind(_, name):
                yield DO, name, (), lambda: UNBOUND
            case ir.NewCell(_, name):
                yield DO, name, (), CellType
            case ir.Apply(_, target, function, arguments):
                yield from self._application(target, function, arguments)
            case ir.Call(_, target, callee, arguments, keywords, star, double_star):
                names, values = tuple(it[0] for it in keywords), tuple(it[1] for it in keywords)
                if star or double_star:
                    more = star or constant(()), double_star or constant(None)
                    callee, arguments = constant(call_starred), (callee, *more, *arguments)
                yield CALL, target, (callee, *arguments, *values), names
            case ir.MakeFunction(_, target, inner, captured, defaults, keywords):
                names = tuple(name for name, _ in keywords)
                operands = defaults or constant(None), *(it[1] for it in keywords), *captured
                yield DO, target, operands, partial(_function, inner, self._function, names)
            case ir.Next(_, target, iterator, body, done):
                if (
                    isinstance(first := self._routine.blocks[body].statements[0], ir.Yield)
                    and first.value == target
                ):
                    # Unlike a loop, `yield from` closes what it reads when it is dropped.
                    yield DO, "$", (), partial(_give_up, code)
                yield NEXT, target, (iterator,), None
                yield DO, "$truth", (target,), partial(operator.is_not, DONE)
                yield BRANCH, "$", ("$truth",), (body, done)
            case ir.Branch(_, condition, if_true, if_false):
                yield CALL, "$truth", (constant(bool), condition), ()
                yield BRANCH, "$", ("$truth",), (if_true, if_false)
            case ir.Jump(_, label):
                yield JUMP, "$", (), (label,)
            case ir.Yield(_, value, label):
                yield YIELD, "$", (value,), (label,)
            case ir.Return(_, value):
                yield RETURN, "$", (value,), None
            case ir.Raise(_, error):
                yield RAISE, "$", (error,), None
            case ir.Caught(_, target):
                yield CAUGHT, target, (), None
            case _:
                yield DO, ir.writes(statement) or "$", (), partial(_give_up, code)

    def _application(
        self, target: str, function: Any, arguments: tuple[str, ...]
    ) -> Iterator[tuple[int, str, tuple[str, ...], Any]]:
        if target in self._sets:
            function = primitives.build_list
        elif function is set.add and arguments[0] in self._sets:
            function = list.append
        elif function is operator.not_:
            yield CALL, "$truth", (self._constant(bool), *arguments), ()
            arguments = ("$truth",)
        elif function in (setattr, operator.setitem):
            self._note_counter(getattr(self._made.get(arguments[1]), "value", None), arguments[2])
        if function in (primitives.build_list, primitives.build_tuple):
            yield DO, target, arguments, function
        else:
            yield CALL, target, (self._constant(function), *arguments), ()

    def _comprehended_sets(self) -> set[str]:
        applied = [it for it in self._made.values() if isinstance(it, ir.Apply)]
        empty = {
            it.target for it in applied if it.function is primitives.build_set and not it.arguments
        }
        added, updated = (
            {it.arguments[0] for it in applied if it.function is method}
            for method in (set.add, set.update)
        )
        return (empty & added) - updated

    def _tested(self) -> set[str]:
        """The variables that decide a branch as they stand, and so cannot be mere counters."""
        tests = [it for block in self._routine.blocks for it in block.statements if _is_test(it)]
        sources = (self._made.get(name) for each in tests for name in ir.reads(each))
        return {each.source for each in sources if isinstance(each, ir.Copy)}

    def _note_counter(self, name: Any, source: str) -> None:
        if isinstance(name, str) and getattr(self._made.get(source), "function", None) in _ADDING:
            self.counters.add(name)

    def _register(self, name: str) -> int:
        return self._numbers.setdefault(name, len(self._numbers))

    def _constant(self, value: Any, name: str | None = None) -> str:
        self._constants[self._register(name := name or f"$c{len(self._numbers)}")] = value
        return name

    def _live(self) -> list[tuple[int, ...]]:
        live, has_changed = [frozenset[int]()] * len(self.steps), True
        while has_changed:
            has_changed = False
            for at, step in reversed([*enumerate(self.steps)]):
                found = set[int]().union(*(live[to] for to in _following(at, step)))
                found = (found - {step.target}).union(step.operands)
                found |= set() if step.handler is None else live[step.handler]
                if found != live[at]:
                    live[at], has_changed = frozenset(found), True
        # Named variables come first, so that an object is known by a name where it has one.
        return [
            tuple(sorted(each.difference(self._constants), key=lambda it: (not self.names[it], it)))
            for each in live
        ]


def _is_test(statement: ir.Statement) -> bool:
    return isinstance(statement, ir.Branch) or getattr(statement, "function", None) in _TESTS


def _following(at: int, step: Step) -> tuple[int, ...]:
    if step.kind in (BRANCH, JUMP, YIELD, LOOP):
        return step.detail[: 1 if step.kind == LOOP else None]  # type: ignore[no-any-return]
    return () if step.kind in (RETURN, RAISE) else (at + 1,)


def _parameters(code: CodeType) -> tuple[list[str], str]:
    """The parameters' names in the order of the signature, and the signature without defaults."""
    positional, named, rest = inspect.getargs(code)
    names, keywords = positional[: code.co_argcount], positional[code.co_argcount :]
    parts = list(names)
    if code.co_posonlyargcount:
        parts.insert(code.co_posonlyargcount, "/")
    if named or keywords:
        parts += [f"*{named or ''}", *keywords]
    if rest:
        parts.append(f"**{rest}")
    return [*filter(None, [*names, named, *keywords, rest])], ", ".join(parts)


def _binder(names: list[str], signature: str) -> CodeType:
    """The code of a function with this signature, which returns its arguments in order."""
    text = f"lambda {signature}: ({''.join(f'{name}, ' for name in names)})"
    binder: Callable[..., Any] = eval(text.replace(".", "implicit"))  # a comprehension takes ".0"
    return binder.__code__


def _function(
    code: CodeType, outer: FunctionType, names: tuple[str, ...], defaults: Any, *rest: Any
) -> FunctionType:
    function = FunctionType(code, outer.__globals__, None, defaults, rest[len(names) :])
    function.__kwdefaults__ = dict(zip(names, rest, strict=False)) or None
    return function


def _read_cell(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        raise UnboundLocalError("a variable is read before it has a value") from None


def _write_cell(cell: CellType, value: Any) -> None:
    cell.cell_contents = value


def _clear_cell(cell: CellType) -> None:
    del cell.cell_contents


def _give_up(code: CodeType) -> None:
    raise Refuted(pausable(code))
