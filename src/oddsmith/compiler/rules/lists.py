"""Making and changing lists."""

import bisect
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from numba.core import cgutils

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.kinds import (
    CAPACITY,
    DATA,
    FROZEN,
    I64,
    LENGTH,
    Record,
    Seq,
    Unsupported,
    Value,
)
from oddsmith.compiler.core.merging import ITEMS, convert, item_address, make_sequence
from oddsmith.compiler.rules.numbers import require
from oddsmith.compiler.rules.sequences import is_indexed, item, length, slice_positions

_FIRST_ROOM = 16
_MOST_SORTED = 2000  # up to here, insertion beats the interpreter
_SHORT = 24  # the items of a constant tuple that are worth keeping apart


def make_list(code: Emitter, items: list[Value]) -> Value:
    return make_sequence(code, Seq(code.items(), list), items, None if items else I64(_FIRST_ROOM))


def _changeable(code: Emitter, items: Value) -> Seq:
    if not isinstance(items.kind, Seq) or items.form is not list:
        raise Unsupported(f"changes {items.kind}")
    capacity = code.builder.load(code.offset(items.word, CAPACITY))
    code.guard(code.builder.icmp_signed("!=", capacity, I64(FROZEN)), CHANGES_SHARED)
    return items.kind


CHANGES_SHARED = "changes data that all trials share"


def put(code: Emitter, items: Value, position: Any, value: Value) -> None:
    """Store at a position that is known to be in range."""
    held = _changeable(code, items).items
    code.facts.widen(held, value.kind)
    code.store(convert(code, value, held.kind), item_address(code, items, position))


@Rule
def _unfilled(code: Emitter, size: Value) -> Value:
    """A list whose items are yet to be set."""
    return _with_length(code, Seq(code.items(), list), size.word)


def _with_length(code: Emitter, kind: Seq, size: Any) -> Value:
    code.guard(code.builder.icmp_unsigned("<", size, I64(2**32)), "makes a huge list")
    items = make_sequence(code, kind, [], size)
    code.builder.store(size, code.offset(items.word, LENGTH))
    return items


@Rule
def _set_length(code: Emitter, items: Value, size: Value) -> None:
    _changeable(code, items)
    code.builder.store(size.word, code.offset(items.word, LENGTH))


@Rule
def as_tuple(code: Emitter, items: Value) -> Value:
    assert isinstance(items.kind, Seq)
    return Value(Seq(items.kind.items, tuple), items.words)


@Rule
def _append(code: Emitter, items: Value, value: Value, /) -> None:
    builder, kind, size = code.builder, _changeable(code, items), length(code, items)
    code.facts.widen(kind.items, value.kind)
    capacity = code.offset(items.word, CAPACITY)
    with builder.if_then(builder.icmp_signed("==", size, builder.load(capacity)), likely=False):
        room = builder.add(builder.add(size, size), I64(_FIRST_ROOM))
        roomier = _with_length(code, kind, room)
        with cgutils.for_range(builder, size) as loop:
            code.store(item(code, items, loop.index), item_address(code, roomier, loop.index))
        code.store(code.load(ITEMS, code.offset(roomier.word, DATA)), code.offset(items.word, DATA))
        builder.store(room, capacity)
    code.store(convert(code, value, kind.items.kind), item_address(code, items, size))
    builder.store(builder.add(size, I64(1)), code.offset(items.word, LENGTH))


def _to_list(code: Emitter, source: Value | None = None, /) -> Value:
    if source is not None and is_indexed(source):
        return code.call(_copy, source)
    items = make_list(code, [])
    if source is not None:
        _extend(code, items, source)
    return items


def _extend(code: Emitter, items: Value, more: Value, /) -> None:
    if more.form is list:  # it may be `items` itself
        more = code.call(_copy, more)
    code.fold(more, None, lambda _, each: code.call(_append, items, each))


def _copy(source: Any, /) -> Any:
    items = _unfilled(len(source))
    for position, each in enumerate(source):
        items[position] = each
    return items


def joined(first: Any, second: Any) -> Any:
    items = _unfilled(len(first) + len(second))
    for position, each in enumerate(first):
        items[position] = each
    for position, each in enumerate(second, len(first)):
        items[position] = each
    return items


def repeated(source: Any, times: int) -> Any:
    size, times = len(source), max(operator.index(times), 0)
    items = _unfilled(size * times)
    for turn in range(times if size else 0):
        for position in range(size):
            items[turn * size + position] = source[position]
    return items


def sliced(source: Any, part: slice) -> Any:
    positions = slice_positions(part, len(source))
    items = _unfilled(len(positions))
    for target, position in enumerate(positions):
        items[target] = source[position]
    return items


def _pop(items: list[Any], position: int = -1, /) -> Any:
    item, last = items[position], len(items) - 1
    for later in range(position + len(items) if position < 0 else position, last):
        items[later] = items[later + 1]
    _set_length(items, last)
    return item


def _insert(items: list[Any], position: int, item: Any, /) -> None:
    size = len(items)
    position = max(position + size, 0) if position < 0 else min(position, size)
    items.append(item)
    for later in range(size, position, -1):
        items[later] = items[later - 1]
    items[position] = item


def _remove(items: list[Any], item: Any, /) -> None:
    items.pop(items.index(item))


def _index(items: Any, item: Any, /) -> int:
    for position, each in enumerate(items):
        if each == item:
            return position
    raise ValueError


def _count(items: Any, item: Any, /) -> int:
    count = 0
    for each in items:
        count += bool(each == item)
    return count


def _reverse(items: list[Any], /) -> None:
    for low in range(len(items) // 2):
        items[low], items[-1 - low] = items[-1 - low], items[low]


def sort(items: Any, /, *, key: Any = None, reverse: bool = False) -> None:
    """Stable, as Python's is, also in reverse."""
    if key is None:
        _insertion_sort(items, lambda each: each, reverse)
    else:
        rated = [(key(each), each) for each in items]
        _insertion_sort(rated, lambda pair: pair[0], reverse)
        for position, pair in enumerate(rated):
            items[position] = pair[1]


def _insertion_sort(items: Any, key: Any, reverse: bool) -> None:
    require(len(items) <= _MOST_SORTED, "sorts a long list")
    for position, each in enumerate(items):
        mine = key(each)
        require(mine == mine, "sorts NaN")
        while position and (
            key(items[position - 1]) < mine if reverse else mine < key(items[position - 1])
        ):
            items[position] = items[position - 1]
            position -= 1
        items[position] = each


def assign_slice(items: list[Any], part: slice, values: Any) -> None:
    require(part.step is None, "assigns to a slice with a step")
    positions, others = slice_positions(part, len(items)), list(values)
    others.extend(items[positions.start + len(positions) :])
    _set_length(items, positions.start)
    items.extend(others)


def _bisect(is_right: bool, items: Any, wanted: Any, /) -> int:
    low, high = 0, len(items)
    while low < high:
        middle = (low + high) // 2
        if wanted < items[middle] if is_right else not items[middle] < wanted:
            high = middle
        else:
            low = middle + 1
    return low


def _sorted(code: Emitter, source: Value, /, **options: Value) -> Value:
    items = _to_list(code, source.parts[0] if source.form is set else source)
    if source.form is set and "key" in options:
        raise Unsupported("sorts a set by a key, which leaves ties in arbitrary order")
    code.call(sort, items, **options)
    return items


def _to_tuple(code: Emitter, source: Value, /) -> Value:
    if type(source.constant) is tuple and len(source.constant) <= _SHORT:
        return Value.record(tuple, *map(code.constant, source.constant))
    if isinstance(source.kind, Record) and source.kind.is_tuple:
        return Value.record(tuple, *source.parts)
    return code.call(as_tuple, _to_list(code, source))


TUPLE_METHODS: dict[str, Callable[..., Any]] = {"count": _count, "index": _index}
METHODS: dict[str, Callable[..., Any]] = TUPLE_METHODS | {
    "append": _append,
    "clear": lambda items, /: _set_length(items, 0),
    "copy": _copy,
    "extend": Rule(_extend),
    "insert": _insert,
    "pop": _pop,
    "remove": _remove,
    "reverse": _reverse,
    "sort": sort,
}
FUNCTIONS: dict[Any, Callable[..., Any]] = {
    bisect.bisect_left: partial(_bisect, False),
    bisect.bisect_right: partial(_bisect, True),
    list: Rule(_to_list),
    sorted: Rule(_sorted),
    tuple: Rule(_to_tuple),
}
