"""Alias analysis: what the code may do to the containers that a lasting name leads to.

The analysis follows them through variables, attributes, copies and calls of the user's functions,
and ignores the order of statements. Wherever it loses track of a container, it assumes a change.
"""

import operator
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from types import FunctionType
from typing import Any, NamedTuple

from oddsmith.model.reading import ir, primitives
from oddsmith.model.state.code import CHANGING_METHODS, IN_PLACE, Code, Unit

GIVEN = ""  # the lasting name under which parameters and defaults are filed, at depth 1
_DEEPEST = 6


class Use(Enum):
    """Something that code may do to a container."""

    CHANGED = auto()
    CHANGED_IN_A_SLICE = auto()  # a slice of a list is a copy, but that of an array is a view
    ITERATED = auto()
    MEASURED = auto()  # by `len` or `in`
    INDEXED = auto()  # by a subscript, `get`, or a draw such as `choice`


class _Alias(NamedTuple):
    """How a variable's value relates to the lasting name that is being followed."""

    depth: int  # how many subscripts below the name
    wraps: int = 0  # how many new containers are around it
    is_slice: bool = False

    @property
    def item(self) -> "_Alias":
        if self.wraps:
            return self._replace(wraps=self.wraps - 1)
        return self._replace(depth=self.depth + 1)

    def wrapped(self, times: int = 1) -> "_Alias":
        return self._replace(wraps=self.wraps + times)


# Functions that only read their operands. The numbers say how many new containers may surround an
# operand's items in the result: 0 for `max`, 1 for `sorted` and 2 for `zip`.
_READERS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(
        ("all", "any", "count", "index", "deepcopy", "bisect_left", "bisect_right"), ()
    ),
    **dict.fromkeys(("choice", "get", "next", "max", "min"), (0,)),
    **dict.fromkeys(("add", "mul", "iterate", "unpack", "list", "tuple", "sorted"), (1,)),
    **dict.fromkeys(("set", "frozenset", "reversed", "copy", "keys", "values"), (1,)),
    **dict.fromkeys(("choices", "sample", "searchsorted"), (1,)),
    **dict.fromkeys(("enumerate", "zip", "items"), (2,)),
    **dict.fromkeys(("dict", "Counter", "deque", "sum"), (1,)),
}
_READING_METHODS = {"copy", "count", "get", "index", "items", "keys", "values"}
_DRAWS = {"choice", "choices", "sample"}
_LIBRARIES = ("builtins", "collections", "copy", "random", "_bisect", "numpy")
_TESTS = (operator.eq, operator.ne, operator.is_, operator.is_not, operator.not_)
_BUILDERS = (primitives.build_tuple, primitives.build_list)

_Variable = tuple[object, str]  # its scope and its name. A lasting name has no scope.
_Reading = tuple[Unit, ir.Statement, int]  # with the operand's position
_Step = tuple[_Variable | Use, _Alias]


class Aliases:
    """Answers what a model's code may do to the containers under each lasting name."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._uses: dict[str, set[tuple[Use, int]]] = {}

    def uses(self, name: str, depth: int) -> set[Use]:
        """What may be done to a container that lies `depth` subscripts below a name."""
        base, depth = name.partition("[")[0], depth + name.count("[")
        if base not in self._uses:
            self._uses[base] = self._follow(base)
        changes = (Use.CHANGED, Use.CHANGED_IN_A_SLICE)  # these also apply at greater depths
        found = {it for it, at in self._uses[base] if at == depth or (at < depth and it in changes)}
        return found | {Use.CHANGED} if depth > _DEEPEST or self._code.has_reflection else found

    def _follow(self, name: str) -> set[tuple[Use, int]]:
        pending: list[_Step] = [((None, name), _Alias(0))] if name != GIVEN else [*self._given()]
        seen, uses = set[_Step](), set[tuple[Use, int]]()
        while pending:
            goal, alias = step = pending.pop()
            if step in seen or alias.depth > _DEEPEST:
                continue
            seen.add(step)
            if alias.wraps > _DEEPEST or goal is Use.CHANGED:
                uses.add((Use.CHANGED_IN_A_SLICE if alias.is_slice else Use.CHANGED, alias.depth))
            elif not isinstance(goal, Use):
                pending += ((each, alias) for each in self._loads.get(goal, ()))
                pending += (it for at in self._readings[goal] for it in self._steps(*at, alias))
            elif not alias.wraps:
                uses.add((goal, alias.depth))
        return uses

    def _given(self) -> Iterator[_Step]:
        model = self._code.inventory.model
        if not isinstance(model.function, FunctionType):
            yield Use.CHANGED, _Alias(1)
        for unit in (it for it in self._code.units if it.routine.code is it.function.__code__):
            function, positional = unit.function, _parameters(unit, with_keywords=False)
            names = [*positional[len(positional) - len(function.__defaults__ or ()) :]]
            names += function.__kwdefaults__ or ()
            names += model.params if function is model.function else ()
            yield from ((_parameter(unit, each), _Alias(1)) for each in names)

    @cached_property
    def _readings(self) -> defaultdict[_Variable, list[_Reading]]:
        found = defaultdict(list)
        for unit in self._code.units:
            for statement in unit.statements:
                for position, name in enumerate(ir.reads(statement)):
                    found[_variable(unit, name)].append((unit, statement, position))
        return found

    @cached_property
    def _loads(self) -> dict[_Variable, list[_Variable]]:
        """The temporaries that each lasting name is read into."""
        found = defaultdict[_Variable, list[_Variable]](list)
        for unit in self._code.units:
            for statement in unit.statements:
                if name := unit.name_read(statement):
                    found[None, name].append(_variable(unit, str(ir.writes(statement))))
        return found

    def _steps(
        self, unit: Unit, statement: ir.Statement, position: int, alias: _Alias
    ) -> Iterator[_Step]:
        """Where a statement takes an alias that is one of its operands."""
        target = _variable(unit, ir.writes(statement) or "")
        stored = [it.name for it in unit.writes(statement) if it.depth < 0 and "[" not in it.name]
        match statement:
            case ir.Copy() | ir.SetGlobal():
                yield from ((each, alias) for each in (target, *((None, it) for it in stored)))
            case ir.Apply() if stored and position == 2:
                yield (None, stored[0]), alias
            case ir.Next():
                yield target, alias.item
            case ir.Apply():
                yield from _operated(unit, statement, position, alias)
            case ir.Call():
                yield from self._called(unit, statement, position, alias)
            case ir.MakeFunction(captured=captured) if position < len(captured):
                pass  # the inner function has the same variable
            case ir.Branch():
                yield Use.MEASURED, alias
            case _:
                yield Use.CHANGED, alias

    def _called(self, unit: Unit, call: ir.Call, position: int, alias: _Alias) -> Iterator[_Step]:
        target, callee = _variable(unit, call.target), unit.constant(call.callee)
        name = unit.name_read(unit.source(call.callee)) or ""
        is_method = bool(unit.method_call(call)) and not callable(callee)
        if getattr(callee, "__module__", None) in _LIBRARIES:
            name = callee.__name__
        elif not is_method or name not in _DRAWS | _READING_METHODS:
            name = ""
        keywords = [key for key, _ in call.keywords]
        if call.star or call.double_star:
            yield Use.CHANGED, alias
        elif not position:  # the callee: `_operated` has treated a reading method as its result
            yield target if name in _READING_METHODS else Use.CHANGED, alias
        elif name == "len":
            yield Use.MEASURED, alias
        elif name in _READERS:
            yield from _read(name, target, alias)
            yield from [(target, alias)] * (name in ("get", "next", "max", "min"))
            yield from [(Use.CHANGED, alias.item)] * ("key" in keywords)
            yield from [(target, alias.wrapped())] * (name == "dict" and bool(keywords))
        elif not name:
            at = position - 1 - len(call.arguments)
            keyword = keywords[at] if at >= 0 else None
            goals = [
                _parameter(each, keyword or _positional(each, position - 1 + bound))
                for each, bound in self._callees(unit, call)
            ]
            yield from ((each, alias) for each in goals or [Use.CHANGED])
        else:
            yield Use.CHANGED, alias
        if name and position:  # the user may have a method of that name too
            own = (each for each, _ in self._callees(unit, call))
            yield from [(Use.CHANGED, alias)] * any(own)

    def _callees(self, unit: Unit, call: ir.Call) -> Iterator[tuple[Unit, int]]:
        """The user's functions that it may call, each with its number of bound arguments."""
        callee, made = unit.constant(call.callee), unit.source(call.callee)
        is_class = type(callee) is type and callee.__new__ is object.__new__  # type: ignore[comparison-overlap]
        function = callee.__init__ if is_class else callee
        code = made.code if isinstance(made, ir.MakeFunction) else None
        code = function.__code__ if isinstance(function, FunctionType) else code
        method = None if callable(callee) else unit.method_call(call)
        for each in self._code.units:
            if each.routine.code is code:
                yield each, int(is_class)
            elif method and each.routine.code.co_name == method[1] not in CHANGING_METHODS:
                is_bound = each.routine.code.co_varnames[:1] in (("self",), ("cls",))
                yield from ((each, bound) for bound in (0, 1)[is_bound:])


def _operated(unit: Unit, apply: ir.Apply, position: int, alias: _Alias) -> Iterator[_Step]:
    target, function = _variable(unit, apply.target), apply.function
    if function is operator.getitem:
        if not position:
            yield from _subscripted(unit, apply.arguments[1], target, alias)
    elif function is getattr and (method := unit.name_read(apply)) in _READING_METHODS:
        yield from _read(str(method), target, alias)
    elif function is operator.contains:
        yield Use.MEASURED, alias
    elif function in _BUILDERS:
        yield target, alias.wrapped()
    elif function in (operator.add, operator.mul, primitives.iterate, primitives.unpack):
        yield from _read(function.__name__, target, alias)
    elif function in IN_PLACE and position:
        yield from ((Use.ITERATED, alias), (Use.CHANGED, alias.item))
    elif function not in _TESTS:
        yield Use.CHANGED, alias


def _subscripted(unit: Unit, key: str, target: _Variable, alias: _Alias) -> Iterator[_Step]:
    made: Any = unit.source(key)
    if getattr(made, "function", None) is slice or isinstance(getattr(made, "value", None), slice):
        yield from _read("list", target, alias)
        yield from [(target, alias._replace(is_slice=True))] * (not alias.wraps)
    else:
        yield from ((Use.INDEXED, alias), (target, alias.item))


def _read(name: str, target: _Variable, alias: _Alias) -> Iterator[_Step]:
    yield Use.INDEXED if name in ("get", *_DRAWS) else Use.ITERATED, alias
    yield from ((target, alias.item.wrapped(times)) for times in _READERS[name])
    if name in ("dict", "sum"):  # of pairs, or of lists
        yield target, alias.item.item.wrapped()


def _variable(unit: Unit, name: str) -> _Variable:
    """A name from the source is shared with the inner functions, which may capture it."""
    return unit if name.startswith("$") else unit.function, name


def _parameters(unit: Unit, with_keywords: bool) -> tuple[str, ...]:
    code = unit.routine.code
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount * with_keywords]


def _positional(unit: Unit, position: int) -> str:
    return (*_parameters(unit, with_keywords=False)[position:], "*")[0]


def _parameter(unit: Unit, name: str) -> _Variable | Use:
    return _variable(unit, name) if name in _parameters(unit, with_keywords=True) else Use.CHANGED
