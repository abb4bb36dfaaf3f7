"""The methods of lists, and those that tuples share with them."""

import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, ClassVar

from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import CHANGES_SHARED, Fault
from oddsmith.compiler.core.intrinsics import rare, require, unchecked
from oddsmith.compiler.core.kinds import NONE, Kind, Value
from oddsmith.compiler.core.llvm import Word
from oddsmith.compiler.core.members import comparisons, has_member, plain
from oddsmith.compiler.core.merging import choose, splitting
from oddsmith.compiler.values import ranges, sequences, tuples
from oddsmith.compiler.values.hashing import same
from oddsmith.compiler.values.iterators import Iterator, OnDone, OnItem, fork, unpack_iterable
from oddsmith.compiler.values.memory import field, fresh, move, stride
from oddsmith.compiler.values.numbers import BOOL, INT, index
from oddsmith.compiler.values.ranges import Range, Slice
from oddsmith.compiler.values.sequences import FROZEN, Seq, check_changeable, in_range, kind_of
from oddsmith.compiler.values.tuples import Tuple, as_sequence
from oddsmith.model.bytecode import MISSING
from oddsmith.model.reading import primitives

_FIRST_ROOM = 8
_LONGEST = 2**32


def classify(compilation: Compilation, thing: Any) -> Kind | None:
    return Seq(compilation.admit(compilation.cell(), thing), list) if type(thing) is list else None


class Indexing(Iterator):
    """An iterator over a list or a tuple.

    Its parts are the sequence, the next position and the length at the start. Its form says whether
    the length is fixed.
    """

    has_subject: ClassVar[bool] = True
    is_short: ClassVar[bool] = True

    def left(self, code: Emitter, value: Value) -> Word | None:
        return value.parts[2].word if self.form else None

    def step(self, code: Emitter, value: Value, on_item: OnItem, on_done: OnDone) -> None:
        items, position, size = value.parts

        def take() -> None:
            following = Value.of(INT, code.op("add nsw", position.word, 1))
            on_item(
                tuples.item(code, items, position.word),
                Indexing.of(items, following, size, form=self.form),
            )

        end = size.word if self.form else tuples.length(code, items)
        fork(code, code.compare("slt", position.word, end), take, on_done)


class Reversing(Iterator):
    """A reversed iterator over a list or a tuple. It holds the sequence and the next position."""

    has_subject: ClassVar[bool] = True
    is_short: ClassVar[bool] = True

    def step(self, code: Emitter, value: Value, on_item: OnItem, on_done: OnDone) -> None:
        items, position = value.parts

        def take() -> None:
            following = Value.of(INT, code.op("sub nsw", position.word, 1))
            on_item(tuples.item(code, items, position.word), Reversing.of(items, following))

        fork(code, code.compare("ult", position.word, tuples.length(code, items)), take, on_done)


def _iterate(code: Emitter, items: Value, /) -> Value:
    is_constant = items.constant is not MISSING
    size = Value.of(INT, tuples.length(code, items))
    items = as_sequence(code, items) if is_constant else items
    is_steady = is_constant or isinstance(items.kind, Tuple)
    return Indexing.of(items, code.constant(0), size, form=is_steady)


def _reversed(code: Emitter, items: Value, /) -> Value:
    return Reversing.of(items, Value.of(INT, code.op("sub", tuples.length(code, items), 1)))


def new_list(code: Emitter, *items: Value) -> Value:
    code.compilation.note_labels([each.constant for each in items])
    return Seq(code.cell(), list).of(code, items, len(items) + 2 if items else _FIRST_ROOM)


@Rule
def unfilled(code: Emitter, like: Value, size: Value) -> Value:
    """A sequence of the same kind, whose items are yet to be set."""
    code.guard(code.compare("ult", size.word, _LONGEST), "makes a huge list")
    return kind_of(like).new(code, size.word)


def _as_form(sequence: Value, form: type) -> Value:
    """View a sequence as another class. This is safe only if it is new, or will only be read.

    The result shares the source's cell, so its items need no converting.
    """
    return Value(Seq(kind_of(sequence).items, form), sequence.words)


@Rule
def reserve(code: Emitter, items: Value, size: Value) -> None:
    """Make room for so many items in all."""
    with code.rarely(code.compare("sgt", size.word, field(code, items, "_capacity"))):
        # Treat the items as plain words, so that one copy of `_grow` serves all lists.
        (words := code.compilation.cell(reserve)).widen(INT)
        width = Value.of(INT, stride(code, kind_of(items).items))
        code.call(_grow, Value(Seq(words, list), items.words), size, width)


@rare
@unchecked
def _grow(items: Any, size: int, width: int) -> None:
    require(items._capacity != FROZEN, CHANGES_SHARED)
    room = max(size, 2 * items._length + _FIRST_ROOM)
    roomier = fresh(items._items, room * width)
    move(roomier, items._items, items._length * width)
    items._items, items._capacity = roomier, room


@Rule
def append(code: Emitter, items: Value, value: Value, /) -> None:
    value, size = code.admit(kind_of(items).items, value), field(code, items, "_length")
    longer = Value.of(INT, code.op("add nsw", size, 1))
    code.call(reserve, items, longer)
    sequences.put(code, items, size, value)
    kind_of(items).set(code, items, "_length", longer.word)


@splitting(2)
def _extend(code: Emitter, items: Value, more: Value, /) -> None:
    more = plain(code, more)
    if isinstance(more.kind, Tuple):
        for part in more.parts:
            code.call(append, items, part)
    else:
        code.call(_extend_by_copying if isinstance(more.kind, Seq) else _append_each, items, more)


@unchecked
def _extend_by_copying(items: Any, more: Any) -> None:
    size, count = len(items), len(more)
    reserve(items, size + count)
    move(items._items + size, more._items, count)
    items._length = size + count


def _append_each(items: list[Any], values: Iterable[Any]) -> None:
    for each in values:
        items.append(each)


@unchecked
def _copied(items: Any, start: int, size: int) -> Any:
    copy = unfilled(items, size)
    move(copy._items, items._items + start, size)
    return copy


def _copy(code: Emitter, items: Value, /) -> Value:
    return code.call(_copied, items, 0, Value.of(INT, sequences.length(code, items)))


@splitting()
def _to_list(code: Emitter, source: Value | None = None, /) -> Value:
    if source is None:
        return new_list(code)
    source = plain(code, source)
    if isinstance(source.kind, Seq):
        return _copy(code, _as_form(source, list))
    if isinstance(source.kind, Tuple):
        return new_list(code, *source.parts)
    items = new_list(code)
    if isinstance(source.kind, Range):
        code.guard(code.compare("ult", source.words[3], _LONGEST), "makes a huge list")
        code.call(reserve, items, source.parts[3])
    code.call(_append_each, items, source)
    return items


@splitting()
def _to_tuple(code: Emitter, source: Value | None = None, /) -> Value:
    if source is None or isinstance(source.kind, Tuple):
        return Tuple.of(*source.parts if source else ())
    return source if source.form is tuple else _as_form(code.call(list, source), tuple)


@splitting(2)
def _joined(code: Emitter, first: Value, more: Value) -> Value:
    parts = tuples.parts_of(code, more)
    if isinstance(first.kind, Tuple) and parts is not None:
        return Tuple.of(*first.parts, *parts)
    if isinstance(first.kind, Tuple) and not first.parts:
        return code.call(tuple, more)
    return code.call(operator.add, first, code.call(tuple, more))


def _is_alike(code: Emitter, items: Value, other: Value) -> bool:
    base = tuple if issubclass(items.kind.python_type, tuple) else list
    return isinstance(other.kind, Tuple | Seq) and issubclass(other.kind.python_type, base)


def _add(code: Emitter, items: Value, other: Value, /) -> Any:
    if not _is_alike(code, items, other := plain(code, other)):
        return NotImplemented
    if isinstance(items.kind, Tuple) and isinstance(other.kind, Tuple):
        return Tuple.of(*items.parts, *other.parts)
    return code.call(_concatenated, as_sequence(code, items), as_sequence(code, other))


@unchecked
def _concatenated(first: Any, second: Any) -> Any:
    items = unfilled(first, len(first) + len(second))
    move(items._items, first._items, len(first))
    move(items._items + len(first), second._items, len(second))
    return items


def _multiply(code: Emitter, items: Value, times: Value, /) -> Any:
    if not has_member(times, "__index__"):
        return NotImplemented
    count = code.call(max, Value.of(INT, index(code, times)), 0)
    items = as_sequence(code, items)
    return code.call(_repeated, items, code.call(operator.mul, code.call(len, items), count))


@unchecked
def _repeated(source: Any, total: int) -> Any:
    items, size = unfilled(source, total), len(source)
    if size == 1:
        target, only = items._items, source._items[0]
        for position in range(total):
            target[position] = only
        return items
    start = 0
    while start < total:
        move(items._items + start, source._items, size)
        start += size
    return items


@splitting(2)
def get_item(code: Emitter, items: Value, key: Value, /) -> Value:
    thing, fixed = items.constant, key.constant
    if thing is not MISSING and type(fixed) is int and -len(thing) <= fixed < len(thing):
        return code.constant(thing[fixed])
    if (
        isinstance(items.kind, Tuple)
        and type(fixed) is int
        and fixed < 0 <= fixed + len(items.parts)
    ):
        return items.parts[fixed]
    size = tuples.length(code, items)
    if type(key.kind) is not Slice:
        return tuples.item(code, items, in_range(code, index(code, key), size))
    ends = [part.constant for part in key.parts]
    if (
        isinstance(items.kind, Tuple)
        and all(isinstance(it, int | None) for it in ends)
        and ends[2] != 0
    ):
        return Tuple.of(*items.parts[slice(*ends)])
    items, taken = as_sequence(code, items), ranges.positions(code, key, Value.of(INT, size))
    if key.parts[2].kind == NONE:
        return code.call(_copied, items, taken.parts[0], taken.parts[3])
    return code.call(_picked, items, taken)


def _picked(source: Any, positions: range) -> Any:
    items = unfilled(source, len(positions))
    for target, position in enumerate(positions):
        items._items[target] = source._items[position]
    return items


@splitting(2)
def set_item(code: Emitter, items: Value, key: Value, value: Value, /) -> None:
    check_changeable(code, items)
    if type(key.kind) is Slice:
        code.call(_assign_slice, items, key, code.call(list, value))
    else:
        position = in_range(code, index(code, key), sequences.length(code, items))
        sequences.put(code, items, position, value)


@unchecked
def _assign_slice(items: Any, part: slice, values: Any) -> None:
    positions = range(len(items))[part]
    if positions.step != 1:
        if len(positions) != len(values):
            raise ValueError
        for at, position in enumerate(positions):
            items._items[position] = values[at]
        return
    start, end, size = positions.start, positions.start + len(positions), len(items)
    reserve(items, size + len(values) - len(positions))
    move(items._items + (start + len(values)), items._items + end, size - end)
    move(items._items + start, values._items, len(values))
    items._length = size + len(values) - len(positions)


@splitting(2)
def _delete_item(code: Emitter, items: Value, key: Value, /) -> None:
    code.call(_delete_slice if type(key.kind) is Slice else _pop, items, key)


@unchecked
def _delete_slice(items: Any, part: slice) -> None:
    require(items._capacity != FROZEN, CHANGES_SHARED)
    positions, kept = range(len(items))[part], 0
    if positions.step == 1:
        _assign_slice(items, part, unfilled(items, 0))
        return
    for position in range(len(items)):
        if position not in positions:
            items._items[kept] = items._items[position]
            kept += 1
    items._length = kept


@Rule
def _pop(code: Emitter, items: Value, position: Any = -1, /) -> Value:
    check_changeable(code, items)
    wanted, size = index(code, code.constant(position)), field(code, items, "_length")
    at = in_range(code, wanted, size)
    value = sequences.item(code, items, at)
    if wanted.integer == -1:
        kind_of(items).set(code, items, "_length", at)
    else:
        code.call(close_gap, items, Value.of(INT, at))
    return value


@unchecked
def close_gap(items: Any, position: int) -> None:
    last = len(items) - 1
    if position == 0:  # dealing from the front then takes no longer than from the back
        items._items, items._capacity = items._items + 1, items._capacity - 1
    else:
        move(items._items + position, items._items + (position + 1), last - position)
    items._length = last


@unchecked
def insert(items: Any, position: int, value: Any, /) -> None:
    size, position = len(items), operator.index(position)
    position = max(position + size, 0) if position < 0 else min(position, size)
    reserve(items, size + 1)
    move(items._items + (position + 1), items._items + position, size - position)
    items._items[position] = value
    items._length = size + 1


def _remove(items: list[Any], value: Any, /) -> None:
    items.pop(items.index(value))


def find(items: Any, value: Any, start: int = 0, stop: int = _LONGEST, /) -> int:
    for position in range(len(items))[operator.index(start) : operator.index(stop)]:
        if same(items[position], value):
            return position
    raise ValueError


@unchecked
def count(items: Any, value: Any, /) -> int:
    total = 0
    for each in items:
        total += same(each, value)
    return total


def search(values: Iterable[Any], wanted: Any, /) -> bool:
    for each in values:  # noqa: SIM110
        if same(each, wanted):
            return True
    return False


def _contains(code: Emitter, items: Value, wanted: Value, /) -> Value:
    parts = tuples.parts_of(code, items)
    if parts is None or not all(tuples.is_simple(each.kind) for each in (*parts, wanted)):
        return code.call(search, items, wanted)
    found = code.constant(False).word
    for part in parts:
        found = code.op("or", found, code.call(same, part, wanted).word)
    return Value.of(BOOL, found)


@unchecked
def reverse(items: Any, /) -> None:
    require(items._capacity != FROZEN, CHANGES_SHARED)
    data, last = items._items, len(items) - 1
    for low in range(len(items) >> 1):
        data[low], data[last - low] = data[last - low], data[low]


def clear(items: Any, /) -> None:
    require(items._capacity != FROZEN, CHANGES_SHARED)
    items._length = 0


def _compare(op: Callable[..., Any], code: Emitter, items: Value, other: Value, /) -> Any:
    if not _is_alike(code, items, other := plain(code, other)):
        return NotImplemented
    mine, theirs = tuples.parts_of(code, items), tuples.parts_of(code, other)
    if mine is not None and theirs is not None:
        return tuples.compare(code, op, same, mine, theirs)
    if op not in (operator.eq, operator.ne):
        return code.call(in_order, op, items, other)
    is_as_long = code.compare("eq", tuples.length(code, items), tuples.length(code, other))
    equal = choose(code, is_as_long, partial(code.call, same_items, items, other), lambda: False)
    return equal if op is operator.eq else code.call(operator.not_, equal)


def same_items(a: Any, b: Any) -> bool:
    for x, y in zip(a, b):  # noqa: B905, SIM110
        if not same(x, y):
            return False
    return True


def in_order(op: Callable[..., Any], a: Any, b: Any) -> Any:
    for x, y in zip(a, b):  # noqa: B905
        if not same(x, y):
            return op(x, y)
    return op(len(a), len(b))


@splitting()
def _unpack(code: Emitter, values: Value, count: Value) -> Value:
    if not isinstance(values.kind, Tuple | Seq):
        return code.call(unpack_iterable, values, count)
    size, wrong = tuples.length(code, values), "unpacks the wrong number of values"
    if size.integer not in (None, count.constant):
        raise Fault(wrong, ValueError)
    code.guard(code.compare("eq", size, count.word), wrong, ValueError)
    if parts := tuples.parts_of(code, values):
        return Tuple.of(*parts)
    return Tuple.of(*(sequences.item(code, values, at) for at in range(count.constant)))


@splitting()
def _unpack_starred(code: Emitter, values: Value, before: Value, after: Value) -> Value:
    items = values if isinstance(values.kind, Tuple) else code.call(list, values)
    is_enough = code.compare("sge", tuples.length(code, items), before.constant + after.constant)
    code.guard(is_enough, "unpacks too few values", ValueError)
    middle = code.call(operator.getitem, items, code.call(slice, before, -after.constant or None))
    ends = (range(before.constant), range(-after.constant, 0))
    first, last = ([code.call(operator.getitem, items, at) for at in each] for each in ends)
    return Tuple.of(*first, code.call(list, middle), *last)


def _add_in_place(items: list[Any], more: Iterable[Any], /) -> list[Any]:
    items.extend(more)
    return items


def _multiply_in_place(items: list[Any], times: int, /) -> list[Any]:
    items[:] = items * times
    return items


def _initialise(items: list[Any], values: Iterable[Any] = (), /) -> None:
    items.clear()
    items.extend(values)


def _length(code: Emitter, items: Value, /) -> Any:
    size = tuples.length(code, items)
    return Value.of(INT, size) if size.integer is None else size.integer


_READING: dict[str, Any] = {
    **comparisons(_compare),
    "__add__": Rule(_add),
    "__contains__": Rule(_contains),
    "__getitem__": get_item,
    "__iter__": Rule(_iterate),
    "__len__": Rule(_length),
    "__mul__": Rule(_multiply),
    "__reversed__": Rule(_reversed),
    "__rmul__": Rule(_multiply),
    "count": count,
    "index": find,
}
METHODS: dict[type, dict[str, Any]] = {
    tuple: _READING,
    list: {
        **_READING,
        "__delitem__": _delete_item,
        "__iadd__": _add_in_place,
        "__imul__": _multiply_in_place,
        "__init__": _initialise,
        "__setitem__": set_item,
        "append": append,
        "clear": clear,
        "copy": Rule(_copy),
        "extend": _extend,
        "insert": insert,
        "pop": _pop,
        "remove": _remove,
        "reverse": reverse,
    },
}
FUNCTIONS: dict[Any, Any] = {
    list: _to_list,
    primitives.build_list: Rule(new_list),
    primitives.joined: _joined,
    primitives.unpack: _unpack,
    primitives.unpack_starred: _unpack_starred,
    tuple: _to_tuple,
}
