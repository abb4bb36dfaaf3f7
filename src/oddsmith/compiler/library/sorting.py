"""`sorted` and `list.sort`.

All stable sorts agree on a total order, so built-in values get the quickest algorithm. Where the
user's own `<` decides, the comparisons are made just as CPython makes them.
"""

import sys
from collections.abc import Callable, Iterable, Set
from typing import Any

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import CHANGES_SHARED
from oddsmith.compiler.core.intrinsics import hand_over, likely, rare, require, unchecked
from oddsmith.compiler.core.kinds import Kind, Value, members_of
from oddsmith.compiler.core.members import Builtin, find
from oddsmith.compiler.library.reductions import in_any_order
from oddsmith.compiler.values import lists
from oddsmith.compiler.values.memory import fresh, move
from oddsmith.compiler.values.numbers import INT, Number, Rank
from oddsmith.compiler.values.sequences import FROZEN, Seq

_RUN = 16  # up to this many items are sorted by insertion
_ONE_RUN = 64  # below this, CPython sorts by insertion alone
_EXTENDS_RUNS = sys.version_info >= (3, 13)
_FAILS = "raises an exception while it sorts a list"

Before = Callable[[Any, Any], Any]


def _kinds_in(kind: Kind, seen: set[int]) -> Iterable[Kind]:
    for part in (each for member in members_of(kind) for each in member.within()):
        yield part
        if isinstance(part, Seq) and id(part.items.root) not in seen:
            yield from _kinds_in(part.items.kind, seen | {id(part.items.root)})


@Rule
def _has_own_order(code: Emitter, keys: Value) -> bool:
    kinds = [*_kinds_in(keys.kind, set())]
    classes = (cls for it in kinds for cls in getattr(it, "classes", [it.python_type]))
    members = (find(code, cls, name) for cls in classes for name in ("__lt__", "__gt__"))
    is_partial = any(
        not isinstance(it, Seq) and issubclass(it.python_type, list | dict | Set) for it in kinds
    )
    owners = (each.owner.__module__ if isinstance(each, Builtin) else None for each in members)
    return is_partial or not all(each in ("builtins", "numpy") for each in owners)


@Rule
def _has_floats(code: Emitter, keys: Value) -> bool:
    return any(
        isinstance(it, Number) and it.rank == Rank.FLOAT for it in _kinds_in(keys.kind, set())
    )


@Rule
def _are_ints(code: Emitter, items: Value) -> bool:
    return items.kind.cells["items"].kind is INT


@unchecked
def _sort(items: Any, /, *, key: Any = None, reverse: bool = False) -> None:
    require(items._capacity != FROZEN, CHANGES_SHARED)
    if key is None and not _has_own_order(items):
        try:
            _sort_plain(items, reverse)
        except TypeError:
            hand_over(_FAILS)
        return
    # While the user's code runs, CPython shows the list as empty, and raises if it changes.
    hidden = lists.unfilled(items, 0)
    hidden._items, hidden._length, capacity = items._items, len(items), items._capacity
    items._length = items._capacity = 0
    try:
        _sort_new(hidden, key, reverse)
    except BaseException:
        hand_over(_FAILS)
    require(items._capacity == 0 and not items, "changes a list while it sorts it")
    items._items, items._length, items._capacity = hidden._items, len(hidden), capacity


@unchecked
def _sort_plain(items: Any, reverse: bool) -> None:
    if _are_ints(items) and likely(len(items) <= _RUN):
        data = items._items
        for end in range(1, len(items)):  # without a branch to mispredict
            moving = data[end]
            for at in range(end):
                low, high = min(data[at], moving), max(data[at], moving)
                data[at], moving = (high, low) if reverse else (low, high)
            data[end] = moving
        return
    if _has_floats(items):
        for each in items:
            require(each == each, "sorts NaN; leave those items out")
    _merge_sort(items._items, len(items), lambda a, b: b < a if reverse else a < b)


@unchecked
def _sort_new(items: Any, key: Any, reverse: bool) -> None:
    """Sort a list that no other code can see."""
    if key is None:
        if _has_own_order(items):
            _sort_as_python(items, lambda a, b: a < b, reverse)
        else:
            _sort_plain(items, reverse)
        return
    keys = [key(each) for each in items]
    rated: Any = list(zip(keys, items))  # noqa: B905
    if _has_own_order(keys):
        _sort_as_python(rated, lambda a, b: a[0] < b[0], reverse)
    else:
        if _has_floats(keys):
            for each in keys:
                require(each == each, "sorts NaN; leave those items out")
        _merge_sort(rated._items, len(rated), lambda a, b: b[0] < a[0] if reverse else a[0] < b[0])
    for position, pair in enumerate(rated):
        items._items[position] = pair[1]


def _merge_sort(data: Any, size: int, before: Before) -> None:
    if likely(size <= _RUN):
        _insertion_sort(data, size, before)
    else:
        _merge_halves(data, size, before)


@unchecked
def _insertion_sort(data: Any, size: int, before: Before) -> None:
    for end in range(1, size):
        moving, at = data[end], end
        while at and before(moving, data[at - 1]):
            data[at] = data[at - 1]
            at -= 1
        data[at] = moving


@rare
@unchecked
def _merge_halves(data: Any, size: int, before: Before) -> None:
    if size <= _RUN:
        _insertion_sort(data, size, before)
        return
    half = size >> 1
    _merge_halves(data, half, before)
    _merge_halves(data + half, size - half, before)
    first, left, right = fresh(data, half), 0, half
    move(first, data, half)
    while left < half:
        if right < size and before(data[right], first[left]):
            data[left + right - half] = data[right]
            right += 1
        else:
            data[left + right - half] = first[left]
            left += 1


@unchecked
def _sort_as_python(items: Any, less: Before, reverse: bool) -> None:
    require(len(items) < _ONE_RUN, "sorts over 63 objects by their own `<`; give `sort` a key")
    if reverse:
        items.reverse()
    data = items._items
    for end in range(_first_run(data, len(items), less) if len(items) > 1 else 1, len(items)):
        moving, low, high = data[end], 0, end
        while low < high:
            middle = (low + high) >> 1
            if less(moving, data[middle]):
                high = middle
            else:
                low = middle + 1
        move(data + (low + 1), data + low, end - low)
        data[low] = moving
    if reverse:
        items.reverse()


@unchecked
def _reverse(data: Any, start: int, end: int) -> None:
    for step in range((end - start) >> 1):
        data[start + step], data[end - 1 - step] = data[end - 1 - step], data[start + step]


@unchecked
def _rising_until(data: Any, end: int, size: int, less: Before) -> int:
    while end < size and not less(data[end], data[end - 1]):
        end += 1
    return end


@unchecked
def _first_run(data: Any, size: int, less: Before) -> int:
    """The length of the sorted run at the start. A descending run is reversed in place first."""
    end = _rising_until(data, 1, size, less)
    if end == size or (end > 1 and (not _EXTENDS_RUNS or less(data[0], data[end - 1]))):
        return end
    _reverse(data, 0, end)
    ties, end = end, end + 1  # where the equal items at the end start
    while end < size:
        if less(data[end], data[end - 1]):
            _reverse(data, ties, end)
            ties = end
        elif not _EXTENDS_RUNS or less(data[end - 1], data[end]):
            break
        end += 1
    _reverse(data, ties, end)
    _reverse(data, 0, end)
    return _rising_until(data, end, size, less) if _EXTENDS_RUNS else end


def _sorted(code: Emitter, values: Value, /, *, key: Any = None, reverse: Any = False) -> Value:
    items = code.call(list, in_any_order(code, values, key := code.constant(key)))
    code.call(_sort_new, items, key, code.call(bool, reverse))
    return items


METHODS: dict[type, dict[str, Any]] = {list: {"sort": _sort}}
FUNCTIONS: dict[Any, Any] = {sorted: Rule(_sorted)}
