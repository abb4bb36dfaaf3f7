"""Functions that `functools` and `operator` make: partials, caches and getters."""

import functools
import inspect
import operator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple, get_origin

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Unsupported
from oddsmith.compiler.core.kinds import Value
from oddsmith.compiler.core.llvm import I64, POINTER
from oddsmith.compiler.core.members import Method, comparisons
from oddsmith.compiler.library.copying import frozen
from oddsmith.compiler.values.objects import Instance
from oddsmith.compiler.values.tuples import Tuple
from oddsmith.model.bytecode import MISSING

_GETTERS = (operator.attrgetter, operator.itemgetter, operator.methodcaller)


@dataclass(frozen=True)
class Partial(Method):
    """A function and its first arguments. The form is the rule that calls it."""

    python_type: ClassVar[type] = partial


def equivalent(code: Emitter, callee: Any) -> Any:
    """What compiled code calls in place of one of these objects, or None for any other."""
    if isinstance(callee, functools._lru_cache_wrapper):
        return partial(_cached, callee)
    if type(callee) not in _GETTERS:
        return get_origin(callee)  # of an alias such as `Stack[int]`
    cls, arguments = callee.__reduce__()
    return partial(_GETTING[cls], arguments) if cls in _GETTING else None


def _one_or_all(values: list[Value]) -> Value:
    return values[0] if len(values) == 1 else Tuple.of(*values)


def _parts(code: Emitter, values: Value) -> list[Value]:
    return [*values.parts] if values.constant is MISSING else [*map(code.constant, values.constant)]


@Rule
def _get_items(code: Emitter, keys: Value, source: Value, /) -> Value:
    return _one_or_all([code.call(operator.getitem, source, key) for key in _parts(code, keys)])


@Rule
def _get_attributes(code: Emitter, paths: Value, source: Value, /) -> Value:
    follow = partial(functools.reduce, partial(code.call, getattr))
    return _one_or_all([follow(path.split("."), source) for path in paths.constant])


@Rule
def _call_method(code: Emitter, arguments: Value, source: Value, /) -> Value:
    name, *others = _parts(code, arguments)
    return code.call(code.call(getattr, source, name), *others)


_GETTING = dict(zip(_GETTERS, (_get_attributes, _get_items, _call_method), strict=True))


def _getter(cls: Any, code: Emitter, first: Value, /, *others: Value) -> Any:
    things = tuple(each.constant for each in (first, *others))
    if all(type(each) in (int, str) for each in things):
        return code.knowledge.once((cls, things), lambda: cls(*things))
    if cls is operator.attrgetter:
        raise Unsupported("works out the name for an attrgetter", "use a lambda")
    return Method.of(Tuple.of(first, *others), form=_GETTING[cls])


def _partial(code: Emitter, function: Value, /, *values: Value, **named: Value) -> Value:
    count, names = len(values), tuple(named)

    def call(code: Emitter, function: Value, /, *given: Value, **more: Value) -> Value:
        kept = dict(zip(names, given[count:], strict=False))
        return code.call(function, *given[:count], *given[count + len(names) :], **kept | more)

    if not all(map(str.isidentifier, names)):
        raise Unsupported("calls `partial` with * or **", "use a lambda")
    rule = code.knowledge.once((_partial, count, names), lambda: Rule(call))
    return Partial.of(function, *values, *named.values(), form=rule)


class _Compared(NamedTuple):
    """A key that `cmp_to_key` makes."""

    compare: Any
    item: Any


def _to_key(mycmp: Any) -> Any:
    return lambda obj: _Compared(mycmp, obj)


def _by_comparing(op: Any, code: Emitter, key: Value, other: Value, /) -> Value:
    return code.call(op, code.call(*key.parts, code.call(getattr, other, "item")), 0)


class _Answer:
    """What a cache without arguments holds, as an attribute, so that it is looked at again."""

    def __init__(self, cache: Any) -> None:
        self._cache = cache

    @property
    def value(self) -> Any:
        return self._cache() if self._cache.cache_info().currsize else None


@Rule
def _cached(code: Emitter, cache: Value, /, *values: Value, **named: Value) -> Any:
    """Compiled code keeps its own answers, for one trial."""
    knowledge, function, given = code.knowledge, cache.constant, (*values, *named.values())
    usage = function.cache_info()
    if not given and usage.currsize == 1 and not inspect.signature(function).parameters:
        return knowledge.read(
            knowledge.once((_Answer, function), lambda: _Answer(function)), "value"
        )
    if not all(map(str.isidentifier, named)):
        raise Unsupported("calls a cached function with * or **", "pass the arguments one by one")
    answers = _answers(code, (function, len(values), *named))
    key = Tuple.of(*given, *(code.call(type, each) for each in given))
    if usage.maxsize is not None and any(isinstance(it, Instance) for it in key.kind.within()):
        # What Python has forgotten, it works out again, from objects that may have changed.
        fits = code.call(operator.lt, code.call(len, answers), usage.maxsize)
        code.guard(fits.word, "fills a cache of objects; give it maxsize=None")
    work = code.call(functools.partial, function.__wrapped__, *values, **named)
    return code.call(_remembered, answers, key, work)


def _answers(code: Emitter, key: Any) -> Value:
    """A dict that lasts for the trial."""
    slot, cell = code.slot((_answers, key), is_cleared=True), code.knowledge.cell((_answers, key))
    with code.rarely(code.compare("eq", code.load_word(I64, slot, "context"), 0)):
        code.store_word(code.admit(cell, code.call(dict)).word, slot, "context")
    return Value.of(cell.kind, code.load_word(POINTER, slot, "context"))


def _remembered(answers: dict[Any, Any], key: Any, work: Any) -> Any:
    if key not in answers:
        answer = work()
        frozen(answer)
        answers[key] = answer
    return answers[key]


METHODS: dict[type, dict[str, Any]] = {_Compared: comparisons(_by_comparing)}
FUNCTIONS: dict[Any, Any] = {
    **{cls: Rule(partial(_getter, cls)) for cls in _GETTERS},
    functools.cmp_to_key: _to_key,
    functools.partial: Rule(_partial),
}
