"""Reading anything that has a length and items. Iterators are a sequence and a position in it."""

import operator
from collections import Counter
from collections.abc import Callable, Iterator
from enum import EnumMeta
from functools import partial, reduce
from typing import Any

from llvmlite import ir

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.kinds import (
    BOOL,
    I64,
    INT,
    LENGTH,
    NOTHING,
    Array,
    Fields,
    NoItem,
    Pointer,
    Record,
    Seq,
    Unsupported,
    Value,
)
from oddsmith.compiler.core.merging import choose, item_address, plain, present, select
from oddsmith.compiler.rules.numbers import arithmetic, index, require
from oddsmith.model.bytecode import MISSING

ITERATOR, DICT_VIEW = "an iterator", "a view of a dict"
_STEADY = "a dict"  # its keys, values or items, and how many there were when a loop began
TABLES = (dict, Counter, set)
USED_UP_ONCE = (zip, enumerate, reversed, ITERATOR)


def sequence(code: Emitter, value: Value) -> Value:
    """`value` in a form that `length` and `item` accept."""
    value = plain(code, value)
    thing, form = value.constant, value.form
    if isinstance(thing, str | EnumMeta):
        return code.constant(code.knowledge.once((tuple, thing), lambda: tuple(thing)))
    if isinstance(form, Fields) and form.owner is dict:
        return sequence(code, value.parts[-1])
    if form in (dict, Counter, DICT_VIEW):
        values = value.parts[0]
        return Value.record(_STEADY, values, Value.of(INT, length(code, values)))
    if form is set:
        raise Unsupported("goes through a set, whose order is arbitrary; sorted() would compile")
    if is_indexed(value) or form in (zip, enumerate, reversed, _STEADY):
        return value
    raise Unsupported(f"goes through {value.kind}")


def is_tuple(value: Value) -> bool:
    return value.form is tuple or (isinstance(value.kind, Record) and value.kind.is_tuple)


def is_indexed(value: Value) -> bool:
    return (
        isinstance(value.kind, Seq)
        or is_tuple(value)
        or value.form is range
        or isinstance(value.form, Array)
    )


def indexed(code: Emitter, value: Value) -> Value:
    """A list, tuple, range, array or constant string."""
    if isinstance(value.constant, str):
        return sequence(code, value)
    value = present(code, value)
    if not is_indexed(value):
        raise Unsupported(f"picks an item from {value.kind}")
    return value


def length(code: Emitter, values: Value) -> Any:
    if isinstance(values.constant, list | tuple | range):
        return I64(len(values.constant))
    if isinstance(values.kind, Seq):
        size = code.builder.load(code.offset(values.word, LENGTH))
        module = code.builder.module
        size.set_metadata("range", module.add_metadata([I64(0), I64(2**48)]))
        return size
    parts = values.parts
    if is_tuple(values):
        return I64(len(parts))
    if values.form == _STEADY:
        size = length(code, parts[0])
        code.guard(
            code.builder.icmp_signed("==", size, parts[1].word), "resizes a dict in a loop over it"
        )
        return size
    if values.form is zip:
        lengths = [length(code, part) for part in parts]
        if all(isinstance(each, ir.Constant) for each in lengths):
            return I64(min(each.constant for each in lengths))
        return reduce(partial(code.native, "llvm.smin.i64", I64), lengths)
    if values.form is enumerate:
        return length(code, parts[0])
    return parts[1 if values.form is reversed else 2].word


def item(code: Emitter, values: Value, position: Any) -> Value:
    """The item at a position that is known to be in range."""
    builder = code.builder
    if isinstance(values.kind, Seq):
        if values.kind.items.kind == NOTHING:
            raise NoItem("takes an item from an empty list")
        return code.load(values.kind.items.kind, item_address(code, values, position))
    parts, form = values.parts, values.form
    if isinstance(form, Array):
        return array_row(code, values, 0, position)
    if form == _STEADY:
        return item(code, parts[0], position)
    if form is range:
        return Value.of(INT, builder.add(parts[0].word, builder.mul(position, parts[1].word)))
    if form is zip:
        return Value.record(tuple, *(item(code, part, position) for part in parts))
    if form is enumerate:
        count = arithmetic(code, operator.add, parts[1], Value.of(INT, position))
        return Value.record(tuple, count, item(code, parts[0], position))
    if form is reversed:
        last = builder.sub(parts[1].word, I64(1))
        position = builder.sub(last, position)
        code.guard(builder.icmp_signed("<", position, length(code, parts[0])), "shortens a list")
        return item(code, parts[0], position)
    if not parts:
        raise NoItem("takes an item from an empty tuple")
    chosen = parts[0]
    for number, part in enumerate(parts[1:], 1):
        chosen = select(code, builder.icmp_signed("==", position, I64(number)), part, chosen)
    return chosen


def array_row(code: Emitter, array: Value, axis: int, position: Any) -> Value:
    """An array without one of its axes: a view, or a number."""
    form, (data, writable, *rest) = array.form, array.words
    shape, strides = rest[: form.ndim], rest[form.ndim :]
    data = code.offset(data, code.builder.mul(position, strides.pop(axis)))
    del shape[axis]
    if not shape:
        return code.load(form.item, data)
    return Value(Array(form.dtype, len(shape)).kind, (data, writable, *shape, *strides))


def in_range(code: Emitter, position: Any, size: Any) -> Any:
    """A position counted from the start, as Python reads a negative one."""
    builder, direct = code.builder, code.builder.block
    with builder.if_then(builder.icmp_unsigned(">=", position, size), likely=False):
        wrapped = builder.add(position, size)
        code.guard(builder.icmp_unsigned("<", wrapped, size), "uses an index that is out of range")
        from_end = builder.block
    merged = builder.phi(I64)
    merged.add_incoming(position, direct)
    merged.add_incoming(wrapped, from_end)
    return merged


def iterate(code: Emitter, value: Value) -> Value:
    if value.form == ITERATOR:
        return value
    values, cursor = sequence(code, value), code.local()
    code.builder.store(I64(0), cursor)
    return Value.record(ITERATOR, values, Value.of(Pointer("a position"), cursor))


def advance(code: Emitter, iterator: Value) -> Value:
    """An iterator's next item, and whether there was one."""
    builder, (values, cursor) = code.builder, iterator.parts
    position = builder.load(cursor.word)
    more = builder.icmp_signed("<", position, length(code, values))

    def take() -> Value:
        builder.store(builder.add(position, I64(1), flags=["nsw"]), cursor.word)
        return item(code, values, position)

    return Value.record(
        tuple, choose(code, more, take, lambda: Value(NOTHING)), Value.of(BOOL, more)
    )


def unpack(code: Emitter, value: Value, count: int) -> Value:
    values = sequence(code, value)
    fits = code.builder.icmp_signed("==", length(code, values), I64(count))
    code.guard(fits, "unpacks the wrong number of values")
    if isinstance(values.kind, Record) and values.kind.is_tuple:
        return values
    return Value.record(tuple, *(item(code, values, I64(position)) for position in range(count)))


def make_tuple(code: Emitter, parts: list[Value]) -> Value:
    things = tuple(part.constant for part in parts)
    if any(thing is MISSING for thing in things):
        return Value.record(tuple, *parts)
    plain_types = int, float, str
    key = tuple(repr(thing) if type(thing) in plain_types else id(thing) for thing in things)
    return code.constant(code.knowledge.once((make_tuple, key), lambda: things))


def _length(code: Emitter, value: Value, /) -> Any:
    value = present(code, value)
    if isinstance(value.constant, str | list | tuple | dict | EnumMeta):
        return len(value.constant)
    if value.form in USED_UP_ONCE:
        raise Unsupported(f"takes the length of {value.kind}")
    values = value.parts[0] if value.form is set else sequence(code, value)
    return Value.of(INT, length(code, values))


def _range(code: Emitter, first: Value, stop: Value | None = None, step: Any = 1, /) -> Value:
    ends = (code.constant(0), first) if stop is None else (first, stop)
    start, end, stride = (Value.of(INT, index(code, each)) for each in (*ends, code.constant(step)))
    fixed = [each.constant for each in (*ends, code.constant(step))]
    if all(type(each) is int and abs(each) < 2**62 for each in fixed) and fixed[2]:
        size = code.constant(len(range(*fixed)))
    elif stop is None:
        size = Value.of(INT, code.native("llvm.smax.i64", I64, end.word, I64(0)))
    else:
        size = code.call(_range_length, start, end, stride)
    return Value.record(range, start, stride, size)


def _range_length(start: int, stop: int, step: int) -> int:
    span = stop - start if step > 0 else start - stop
    require(step != 0, "makes a range with a step of 0")
    return (span - 1) // abs(step) + 1 if span > 0 else 0


def slice_positions(part: Any, size: int) -> range:
    """The positions that a slice takes from a sequence."""
    step = 1 if part.step is None else operator.index(part.step)
    low, high = (0, size) if step > 0 else (-1, size - 1)
    start, stop = (low, high) if step > 0 else (high, low)
    if part.start is not None:
        start = max(part.start + size, low) if part.start < 0 else min(part.start, high)
    if part.stop is not None:
        stop = max(part.stop + size, low) if part.stop < 0 else min(part.stop, high)
    return range(start, stop, step)


def _slice(code: Emitter, first: Value, stop: Value, step: Any = None, /) -> Value:
    return Value.record(slice, first, stop, code.constant(step))


def _zip(code: Emitter, first: Value, /, *others: Value, strict: Value | None = None) -> Value:
    parts = [sequence(code, each) for each in (first, *others)]
    if strict is not None and strict.constant is not False:
        for part in parts[1:]:
            alike = code.builder.icmp_signed("==", length(code, part), length(code, parts[0]))
            code.guard(alike, "zips sequences of different lengths")
    return Value.record(zip, *parts)


def _enumerate(code: Emitter, iterable: Value, start: Any = 0) -> Value:
    count = Value.of(INT, index(code, code.constant(start)))
    return Value.record(enumerate, sequence(code, iterable), count)


def _reversed(code: Emitter, value: Value, /) -> Value:
    values = indexed(code, value)
    return Value.record(reversed, values, Value.of(INT, length(code, values)))


def _map(function: Any, values: Any, /) -> Iterator[Any]:
    for each in values:
        yield function(each)


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    enumerate: Rule(_enumerate),
    len: Rule(_length),
    map: _map,
    range: Rule(_range),
    reversed: Rule(_reversed),
    slice: Rule(_slice),
    zip: Rule(_zip),
}
