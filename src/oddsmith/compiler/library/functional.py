"""Functions that `functools` and `operator` make: partials, keys and getters."""

import functools
import operator
from functools import partial
from typing import Any, ClassVar, NamedTuple, get_origin

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Unsupported
from oddsmith.compiler.core.kinds import Value
from oddsmith.compiler.core.members import Method, comparisons
from oddsmith.compiler.library.caches import cached_call
from oddsmith.compiler.values.tuples import Tuple
from oddsmith.model.bytecode import MISSING

_GETTERS = (operator.attrgetter, operator.itemgetter, operator.methodcaller)


class Partial(Method):
    """A `functools.partial`. Its parts are the function and arguments; its form is their rule."""

    python_type: ClassVar[type] = partial


def equivalent(code: Emitter, callee: Any) -> Any:
    """What compiled code calls in place of a cached function, a getter or a generic alias.

    Returns None for any other object.
    """
    if isinstance(callee, functools._lru_cache_wrapper):
        return partial(cached_call, callee)
    if type(callee) not in _GETTERS:
        return get_origin(callee)  # the class of an alias such as `Stack[int]`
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
        return code.compilation.once((cls, things), lambda: cls(*things))
    if cls is operator.attrgetter:
        raise Unsupported("computes the name for an attrgetter", "use a lambda")
    return Method.of(Tuple.of(first, *others), form=_GETTING[cls])


def _partial(code: Emitter, function: Value, /, *values: Value, **named: Value) -> Value:
    count, names = len(values), tuple(named)

    def call(code: Emitter, function: Value, /, *given: Value, **more: Value) -> Value:
        kept = dict(zip(names, given[count:], strict=False))
        return code.call(function, *given[:count], *given[count + len(names) :], **kept | more)

    if not all(map(str.isidentifier, names)):
        raise Unsupported("calls `partial` with * or **", "use a lambda")
    rule = code.compilation.once((_partial, count, names), lambda: Rule(call))
    return Partial.of(function, *values, *named.values(), form=rule)


class _Compared(NamedTuple):
    """A key that `cmp_to_key` makes."""

    compare: Any
    item: Any


def _to_key(mycmp: Any) -> Any:
    return lambda obj: _Compared(mycmp, obj)


def _by_comparing(op: Any, code: Emitter, key: Value, other: Value, /) -> Value:
    return code.call(op, code.call(*key.parts, code.call(getattr, other, "item")), 0)


METHODS: dict[type, dict[str, Any]] = {_Compared: comparisons(_by_comparing)}
FUNCTIONS: dict[Any, Any] = {
    **{cls: Rule(partial(_getter, cls)) for cls in _GETTERS},
    functools.cmp_to_key: _to_key,
    functools.partial: Rule(_partial),
}
