"""Making and changing lists."""

import operator
from collections.abc import Callable
from typing import Any

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.kinds import (
    CAPACITY,
    DATA,
    FROZEN,
    I64,
    INT,
    LENGTH,
    Record,
    Seq,
    Unsupported,
    Value,
)
from oddsmith.compiler.core.merging import ITEMS, convert, item_address, make_sequence
from oddsmith.compiler.rules.numbers import require
from oddsmith.compiler.rules.sequences import is_indexed, length, slice_positions

_FIRST_ROOM = 16
_SHORT = 24  # up to here, insertion sort beats merging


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
def _unfilled(code: Emitter, size: Value, like: Value | None = None) -> Value:
    """A list whose items are yet to be set, optionally of the same kind as another."""
    kind = Seq(code.items(), list) if like is None else _changeable(code, like)
    code.guard(code.builder.icmp_unsigned("<", size.word, I64(2**32)), "makes a huge list")
    items = make_sequence(code, kind, [], size.word)
    code.builder.store(size.word, code.offset(items.word, LENGTH))
    return items


@Rule
def _set_length(code: Emitter, items: Value, size: Value) -> None:
    _changeable(code, items)
    code.builder.store(size.word, code.offset(items.word, LENGTH))


@Rule
def _capacity(code: Emitter, items: Value) -> Value:
    return Value.of(INT, code.builder.load(code.offset(items.word, CAPACITY)))


@Rule
def _move_into(code: Emitter, items: Value, roomier: Value) -> None:
    code.store(code.load(ITEMS, code.offset(roomier.word, DATA)), code.offset(items.word, DATA))
    code.builder.store(length(code, roomier), code.offset(items.word, CAPACITY))


@Rule
def as_tuple(code: Emitter, items: Value) -> Value:
    assert isinstance(items.kind, Seq)
    return Value(Seq(items.kind.items, tuple), items.words)


def _append(items: list[Any], item: Any, /) -> None:
    size = len(items)
    if size == _capacity(items):
        roomier = _unfilled(2 * size + _FIRST_ROOM, items)
        for position in range(size):
            roomier[position] = items[position]
        _move_into(items, roomier)
    _set_length(items, size + 1)
    items[size] = item


def _to_list(code: Emitter, source: Value | None = None, /) -> Value:
    if source is not None and is_indexed(source):
        return code.call(_copy, source)

    def step(items: Value, each: Value) -> Value:
        code.call(_append, items, each)
        return items

    items = make_list(code, [])
    return items if source is None else code.fold(source, items, step)


def _copy(source: Any, /) -> Any:
    items = _unfilled(len(source))
    for position, each in enumerate(source):
        items[position] = each
    return items


def _extend(items: list[Any], more: Any, /) -> None:
    for each in list(more):  # a copy, as `more` may be `items`
        items.append(each)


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
    if reverse:
        _reverse(items)
    if key is None:
        _merge_sort(items, lambda each: each)
    else:
        rated = [(key(each), each) for each in items]
        _merge_sort(rated, lambda pair: pair[0])
        for position, pair in enumerate(rated):
            items[position] = pair[1]
    if reverse:
        _reverse(items)


def _merge_sort(items: Any, key: Any) -> None:
    size = len(items)
    for unsorted in range(size):
        item, position = items[unsorted], unsorted
        require(key(item) == key(item), "sorts NaN")
        while position % _SHORT and key(item) < key(items[position - 1]):
            items[position] = items[position - 1]
            position -= 1
        items[position] = item
    run = _SHORT
    while run < size:
        before = list(items)
        for start in range(0, size - run, 2 * run):
            left, right, end = start, start + run, min(start + 2 * run, size)
            for target in range(start, end):
                if left == start + run or (right < end and key(before[right]) < key(before[left])):
                    items[target], right = before[right], right + 1
                else:
                    items[target], left = before[left], left + 1
        run *= 2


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
    "extend": _extend,
    "insert": _insert,
    "pop": _pop,
    "remove": _remove,
    "reverse": _reverse,
    "sort": sort,
}
FUNCTIONS: dict[Any, Callable[..., Any]] = {
    list: Rule(_to_list),
    sorted: Rule(_sorted),
    tuple: Rule(_to_tuple),
}
