"""Deques, which are laid out as lists with spare room before their first item too."""

import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import CHANGES_SHARED, Fault
from oddsmith.compiler.core.intrinsics import likely, rare, require, unchecked
from oddsmith.compiler.core.kinds import Kind, Value
from oddsmith.compiler.core.members import comparisons, plain
from oddsmith.compiler.values import lists
from oddsmith.compiler.values.memory import fresh, move
from oddsmith.compiler.values.sequences import FROZEN, Seq

_ROOM = 16
_CHANGED = "changes a deque in a loop over it; loop over a list of its items"


def classify(compilation: Compilation, thing: Any) -> Kind | None:
    return (
        Seq(compilation.admit(compilation.cell(), thing), deque) if type(thing) is deque else None
    )


def _new(code: Emitter, iterable: Any = (), maxlen: Any = None) -> Value:
    items = Seq(code.cell(), deque).new(code, 0, _ROOM)
    code.call(_initialise, items, iterable, maxlen)
    return items


def _initialise(items: Any, /, iterable: Iterable[Any] = (), maxlen: int | None = None) -> None:
    if maxlen is not None and maxlen < 0:
        raise ValueError
    items.clear()
    items._maxlen = -1 if maxlen is None else operator.index(maxlen)
    for each in iterable:
        items.append(each)


@unchecked
def _note_change(items: Any) -> None:
    require(items._capacity != FROZEN, CHANGES_SHARED)
    items._changes += 1


@rare
@unchecked
def _recentre(items: Any) -> None:
    size = len(items)
    room = size + _ROOM
    data = fresh(items._items, size + 2 * room) + room
    move(data, items._items, size)
    items._items, items._front, items._capacity = data, room, size + room


@unchecked
def _append(items: Any, value: Any, /) -> None:
    _note_change(items)
    if not likely(len(items) < items._capacity):
        _recentre(items)
    items._items[len(items)] = value
    items._length += 1
    if items._length == items._maxlen + 1:
        items.popleft()


@unchecked
def _append_left(items: Any, value: Any, /) -> None:
    _note_change(items)
    if not likely(items._front):
        _recentre(items)
    items._items += -1
    items._items[0] = value
    items._front, items._capacity, items._length = (
        items._front - 1,
        items._capacity + 1,
        len(items) + 1,
    )
    if items._length == items._maxlen + 1:
        items.pop()


@unchecked
def _pop(items: Any, /) -> Any:
    value = items[-1]
    _note_change(items)
    items._length -= 1
    return value


@unchecked
def _pop_left(items: Any, /) -> Any:
    value = items[0]
    _note_change(items)
    items._items += 1
    items._front, items._capacity, items._length = (
        items._front + 1,
        items._capacity - 1,
        len(items) - 1,
    )
    return value


def _rotate(items: Any, steps: int = 1, /) -> None:
    if len(items) < 2:
        return
    _note_change(items)
    steps = operator.index(steps) % len(items)
    if 2 * steps <= len(items):
        for _ in range(steps):
            items.appendleft(items.pop())
    else:
        for _ in range(len(items) - steps):
            items.append(items.popleft())


def _extend(items: Any, values: Iterable[Any], /) -> None:
    for each in values:
        items.append(each)


def _extend_left(items: Any, values: Iterable[Any], /) -> None:
    for each in values:
        items.appendleft(each)


def _insert(items: Any, position: int, value: Any, /) -> None:
    if len(items) == items._maxlen:
        raise IndexError
    _note_change(items)
    if len(items) == items._capacity:
        _recentre(items)
    lists.insert(items, position, value)


@unchecked
def _delete(items: Any, position: int, /) -> None:
    items[position]
    _note_change(items)
    at = position + len(items) if position < 0 else position
    move(items._items + at, items._items + (at + 1), len(items) - at - 1)
    items._length -= 1


def _clear(items: Any, /) -> None:
    if len(items):
        _note_change(items)
        items._length = 0


def _reverse(items: Any, /) -> None:
    _note_change(items)
    lists.reverse(items)


def _walk(items: Any, positions: range, changes: int) -> Iterator[Any]:
    for position in positions:
        require(items._changes == changes, _CHANGED)
        yield items._items[position]
    require(items._changes == changes, _CHANGED)


def _copy(items: Any, /) -> Any:
    copy = lists.unfilled(items, len(items))
    move(copy._items, items._items, len(items))
    copy._maxlen = items._maxlen
    return copy


def _add(items: Any, other: Any, /) -> Any:
    require(isinstance(other, deque), "adds a deque and something else")
    copy = items.copy()
    copy.extend(other)
    return copy


def _add_in_place(items: Any, values: Iterable[Any], /) -> Any:
    items.extend(values)
    return items


def _by_position(rule: Rule) -> Rule:
    def emit(code: Emitter, items: Value, key: Value, /, *value: Value) -> Value:
        if key.kind.python_type is slice:
            raise Fault("slices a deque")
        return code.call(rule, items, code.call(operator.index, key), *value)

    return Rule(emit)


def _compare(op: Callable[..., Any], code: Emitter, items: Value, other: Value, /) -> Any:
    if plain(code, other).form is not deque:
        return NotImplemented
    return code.call(op, code.call(list, items), code.call(list, other))


METHODS: dict[type, dict[str, Any]] = {
    deque: {
        **comparisons(_compare),
        "__add__": _add,
        "__contains__": lists.search,
        "__copy__": _copy,
        "__delitem__": _delete,
        "__getitem__": _by_position(lists.get_item),
        "__iadd__": _add_in_place,
        "__init__": _initialise,
        "__iter__": lambda items: _walk(items, range(len(items)), items._changes),
        "__len__": lambda items: items._length,
        "__reversed__": lambda items: _walk(items, range(len(items))[::-1], items._changes),
        "__setitem__": _by_position(lists.set_item),
        "append": _append,
        "appendleft": _append_left,
        "clear": _clear,
        "copy": _copy,
        "count": lists.count,
        "extend": _extend,
        "extendleft": _extend_left,
        "index": lists.find,
        "insert": _insert,
        "maxlen": property(lambda items: None if items._maxlen < 0 else items._maxlen),
        "pop": _pop,
        "popleft": _pop_left,
        "remove": lambda items, value, /: _delete(items, items.index(value)),
        "reverse": _reverse,
        "rotate": _rotate,
    }
}
FUNCTIONS: dict[Any, Any] = {deque: Rule(_new)}
