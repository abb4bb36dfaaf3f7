"""Unions, intersections and comparisons of sets, each filled in the order that CPython fills it."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Unsupported
from oddsmith.compiler.core.kinds import Value
from oddsmith.compiler.core.members import comparisons
from oddsmith.compiler.core.merging import splitting
from oddsmith.compiler.values.dict_views import View
from oddsmith.compiler.values.sets import (
    Set,
    absorb,
    add_each,
    add_item,
    copy_of,
    delete_slot,
    empty_like,
    find_slot,
    hash_of,
    insert,
    make_empty,
    resize,
    take_contents,
    taken_slots,
)

_SETS: Any = set, frozenset
_SET_VIEWS: Any = type({}.keys()), type({}.items())

# These exclude subclasses: CPython has shortcuts for the exact classes, which change the order.
_is_dict = splitting()(lambda code, value: value.form is dict)
_is_set = splitting()(lambda code, value: value.form is set)


def _has(items: Any, other: Any, slot: int) -> bool:
    """Whether `items` holds the item in this slot of `other`."""
    return find_slot(items, other._items[slot], other._hashes[slot]) >= 0


def _keep(result: Any, source: Any, other: Any, if_shared: bool) -> Any:
    for slot in taken_slots(source):
        if _has(other, source, slot) == if_shared:
            insert(result, source._items[slot], source._hashes[slot])
    return result


def _intersection(items: Any, other: Any) -> Any:
    if other is items:
        return copy_of(items)
    result = empty_like(items)
    if isinstance(other, _SETS):
        if len(other) > len(items):
            return _keep(result, items, other, True)
        return _keep(result, other, items, True)
    for key in other:
        if find_slot(items, key, hash_of(key)) >= 0:
            add_item(result, key)
            if len(result) >= len(items):
                break
    return result


def _subtract(items: Any, other: Any) -> None:
    if other is items:
        make_empty(items)
        return
    if isinstance(other, _SETS):
        for slot in taken_slots(other):
            delete_slot(items, find_slot(items, other._items[slot], other._hashes[slot]))
    else:
        for key in other:
            delete_slot(items, find_slot(items, key, hash_of(key)))
    if items._filled - len(items) > items._mask // 4:
        resize(items, len(items) * (2 if len(items) > 50_000 else 4))


def _difference(items: Any, other: Any) -> Any:
    if isinstance(other, _SETS) and len(items) >> 2 <= len(other):
        return _keep(empty_like(items), items, other, False)
    if _is_dict(other) and len(items) >> 2 <= len(other):
        result = empty_like(items)
        add_each(result, (key for key in items._unordered() if key not in other))
        return result
    result = copy_of(items)
    _subtract(result, other)
    return result


def _toggle(items: Any, other: Any) -> None:
    if other is items:
        make_empty(items)
    elif _is_dict(other):
        for key in other:
            if not delete_slot(items, find_slot(items, key, hash_of(key))):
                add_item(items, key)
    elif isinstance(other, _SETS):
        for slot in taken_slots(other):
            if not delete_slot(items, find_slot(items, other._items[slot], other._hashes[slot])):
                insert(items, other._items[slot], other._hashes[slot])
    else:
        _toggle(items, set(other))


def _symmetric_difference(items: Any, other: Any, /) -> Any:
    result = empty_like(items)
    absorb(result, other)
    _toggle(result, items)
    return result


def _is_subset(items: Any, other: Any, /) -> bool:
    if not isinstance(other, _SETS):
        return len(_intersection(items, other)) == len(items)
    return len(items) <= len(other) and all(_has(other, items, slot) for slot in taken_slots(items))


def _is_superset(items: Any, other: Any, /) -> bool:
    if isinstance(other, _SETS):
        return _is_subset(other, items)
    return all(key in items for key in other)


def _is_disjoint(items: Any, other: Any, /) -> bool:
    if isinstance(other, _SETS):
        return not any(_has(other, items, slot) for slot in taken_slots(items))
    return not any(key in items for key in other)


def _as_set(code: Emitter, value: Value) -> Value | None:
    """The keys and the items of a dict compare as sets do."""
    if isinstance(value.kind, View) and value.form != "values":
        return code.call(set, value)
    return value if isinstance(value.kind, Set) else None


def _compare(op: Callable[..., Any], code: Emitter, items: Value, other: Value, /) -> Any:
    if not (theirs := _as_set(code, other)):
        return NotImplemented
    pair = (_as_set(code, items), theirs)[:: -1 if op in (operator.gt, operator.ge) else 1]
    sizes = {
        operator.lt: operator.lt,
        operator.gt: operator.lt,
        operator.le: operator.le,
        operator.ge: operator.le,
    }
    holds = code.call(_is_within, sizes.get(op, operator.eq), *pair)
    return code.call(operator.not_, holds) if op is operator.ne else holds


def _is_within(sizes: Callable[[int, int], bool], items: Any, other: Any) -> bool:
    return sizes(len(items), len(other)) and _is_subset(items, other)


def _each_in_turn(twin: Any) -> Rule:
    """The rule for a method such as `update`, which applies `twin` to each argument in turn."""

    def emit(code: Emitter, items: Value, /, *others: Value) -> None:
        for other in others:
            code.call(splitting(2)(lambda code, a, b: code.call(twin, a, b)), items, other)

    return Rule(emit)


_update, _subtract_all, _toggle_all = map(_each_in_turn, (absorb, _subtract, _toggle))


def _union(items: Any, other: Any) -> Any:
    result = copy_of(items)
    if other is not items:
        absorb(result, other)
    return result


def _derive(first: Any, later: Any, code: Emitter, items: Value, /, *others: Value) -> Value:
    """A method such as `union`: `first` makes a new set, and `later` applies further arguments."""
    result = code.call(first, items, others[0]) if others else code.call(copy_of, items)
    for other in others[1:]:
        changed = code.call(later, result, other)
        result = changed if later is _intersection else result
    return result


def _narrow(items: Any, other: Any) -> None:
    take_contents(items, _intersection(items, other))


def _operator(twin: Any, is_in_place: bool, code: Emitter, items: Value, other: Value, /) -> Any:
    if not isinstance(other.kind, Set):
        return NotImplemented
    result = code.call(twin, items, other)
    return items if is_in_place else result


def _of_view(twin: Any, is_reflected: bool, code: Emitter, view: Value, other: Value, /) -> Value:
    if twin is _toggle and view.form == other.form == "items":  # a special case in CPython
        raise Unsupported("uses ^ on the items of two dicts", "make a set of each first")
    first, second = (other, view) if is_reflected else (view, other)
    is_keys = isinstance(first.kind, View) and first.form == "keys" and first.parts[0].form is dict
    result = code.call(set, first.parts[0] if is_keys else first)
    code.call(twin, result, second)
    return result


def _view_intersection(view: Any, other: Any) -> Any:
    if _is_set(other) and len(view) <= len(other):
        return _intersection(other, view)
    result: set[Any] = set()
    if isinstance(other, _SET_VIEWS) and len(other) > len(view):
        add_each(result, (key for key in view if key in other))
    else:
        add_each(result, (key for key in other if key in view))
    return result


_ALGEBRA = {
    "or": (_union, absorb),
    "and": (_intersection, _narrow),
    "sub": (_difference, _subtract),
    "xor": (_symmetric_difference, _toggle),
}
_READING: dict[str, Any] = {
    **comparisons(_compare),
    **{f"__{name}__": Rule(partial(_operator, new, False)) for name, (new, _) in _ALGEBRA.items()},
    **{f"__r{name}__": Rule(lambda code, items, other, /: NotImplemented) for name in _ALGEBRA},
    "difference": Rule(partial(_derive, _difference, _subtract)),
    "intersection": Rule(partial(_derive, _intersection, _intersection)),
    "isdisjoint": _is_disjoint,
    "issubset": _is_subset,
    "issuperset": _is_superset,
    "symmetric_difference": _symmetric_difference,
    "union": Rule(partial(_derive, _union, absorb)),
}
_OF_VIEWS = {
    **comparisons(_compare),
    **{
        f"__{'r' * is_reflected}{name}__": Rule(partial(_of_view, change, is_reflected))
        for name, (_, change) in _ALGEBRA.items()
        for is_reflected in (False, True)
    },
    "__and__": _view_intersection,
    "__rand__": _view_intersection,
    "isdisjoint": lambda view, other, /: not any(key in view for key in other),
}
METHODS: dict[type, dict[str, Any]] = {
    frozenset: _READING,
    set: {
        **_READING,
        **{
            f"__i{name}__": Rule(partial(_operator, it, True)) for name, (_, it) in _ALGEBRA.items()
        },
        "difference_update": _subtract_all,
        "intersection_update": _each_in_turn(_narrow),
        "symmetric_difference_update": _toggle_all,
        "update": _update,
    },
    **dict.fromkeys(_SET_VIEWS, _OF_VIEWS),
}
