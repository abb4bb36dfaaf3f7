"""Ranges and slices."""

import operator
from collections.abc import Sequence
from typing import Any, ClassVar

from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.intrinsics import require, unchecked
from oddsmith.compiler.core.kinds import NONE, Kind, Record, Value
from oddsmith.compiler.core.llvm import I64, Word
from oddsmith.compiler.core.merging import cases, splitting
from oddsmith.compiler.values.iterators import Iterator, OnDone, OnItem, fork
from oddsmith.compiler.values.numbers import INT, index
from oddsmith.compiler.values.sequences import in_range

_ENDS = ("start", "stop", "step")


class Slice(Record):
    """A slice, whose parts are its start, stop and step."""

    python_type: ClassVar[type] = slice

    def parts_of(self, thing: Any) -> Sequence[Any]:
        return thing.start, thing.stop, thing.step

    def constant(self, code: Emitter, thing: Any) -> Value:
        return type(self).of(*map(code.constant, self.parts_of(thing)))._replace(constant=thing)

    def attribute(self, code: Emitter, value: Value, name: str) -> Value | None:
        return value.parts[_ENDS.index(name)] if name in _ENDS else None


class Range(Slice):
    """A range, whose parts are its start, stop, step and length."""

    python_type: ClassVar[type] = range

    def parts_of(self, thing: Any) -> Sequence[Any]:
        return *super().parts_of(thing), len(thing)


def classify(compilation: Compilation, thing: Any) -> Kind | None:
    if type(thing) is slice:
        return Slice(tuple(compilation.kind_of(getattr(thing, name)) for name in _ENDS))
    if type(thing) is range and all(abs(getattr(thing, name)) < 2**62 for name in _ENDS):
        return Range((INT,) * 4)
    return None


class Counting(Iterator):
    """An iterator over a range. Its parts are the next number, the step and the count left."""

    def left(self, code: Emitter, value: Value) -> Word | None:
        return value.words[2]

    def step(self, code: Emitter, value: Value, on_item: OnItem, on_done: OnDone) -> None:
        number, step, left = value.words

        def take() -> None:
            words = code.op("add", number, step), step, code.op("sub nsw", left, 1)
            on_item(Value.of(INT, number), Value(self, words))

        fork(code, code.compare("sgt", left, 0), take, on_done)


class CountingUp(Counting):
    """An iterator over a range of step 1. Its parts are the next number and the stop.

    This form lets LLVM drop the bounds checks on an index.
    """

    def left(self, code: Emitter, value: Value) -> Word | None:
        start, stop = value.words
        if start.integer is not None and stop.integer is not None:
            return Word(I64, str(stop.integer - start.integer))
        return code.op("sub", stop, start)

    def step(self, code: Emitter, value: Value, on_item: OnItem, on_done: OnDone) -> None:
        number, stop = value.words

        def take() -> None:
            on_item(Value.of(INT, number), Value(self, (code.op("add nsw", number, 1), stop)))

        fork(code, code.compare("slt", number, stop), take, on_done)


def _range(code: Emitter, first: Value, stop: Value | None = None, step: Any = 1, /) -> Any:
    given = (0, first, 1) if stop is None else (first, stop, step)
    ends = [Value.of(INT, index(code, code.constant(each))) for each in given]
    start, end, stride = (each.word.integer for each in ends)
    if start is not None and end is not None and stride and max(abs(start), abs(end)) < 2**62:
        return range(start, end, stride)
    if stride == 1:
        span = ends[1] if start == 0 else code.call(operator.sub, ends[1], ends[0])
        return Range.of(*ends, Value.of(INT, code.native("llvm.smax.i64", I64, span.word, 0)))
    return Range.of(*ends, code.call(_range_length, *ends))


def _range_length(start: int, stop: int, step: int) -> int:
    span = stop - start if step > 0 else start - stop
    if step == 0:
        raise ValueError
    return (span - 1) // abs(step) + 1 if span > 0 else 0


def _iterate(code: Emitter, numbers: Value, /) -> Value:
    start, stop, step, size = numbers.parts
    return CountingUp.of(start, stop) if step.word.integer == 1 else Counting.of(start, step, size)


@unchecked
def _clipped(end: Any, size: int, low: int, default: int) -> int:
    if end is None:
        return default
    position = operator.index(end)
    return max(position + size, low) if position < 0 else min(position, size + low)


def positions(code: Emitter, part: Value, size: Value) -> Value:
    """The range of positions that a slice takes from a sequence."""
    start, stop, step = part.parts
    if step.kind != NONE:
        return code.call(_stepping, part, size)
    first = code.constant(0) if start.kind == NONE else code.call(_clipped, start, size, 0, 0)
    last = size if stop.kind == NONE else code.call(_clipped, stop, size, 0, size)
    return code.call(range, first, last)


def _stepping(part: slice, size: int) -> range:
    step = 1 if part.step is None else operator.index(part.step)
    low = 0 if step > 0 else -1
    start, stop = (0, size) if step > 0 else (size - 1, -1)
    return range(_clipped(part.start, size, low, start), _clipped(part.stop, size, low, stop), step)


@splitting(2)
def _get_item(code: Emitter, numbers: Value, key: Value, /) -> Value:
    start, _, step, size = numbers.parts
    if type(key.kind) is not Slice:
        offset = code.op("mul", in_range(code, index(code, key), size.word), step.word)
        return Value.of(INT, code.op("add", start.word, offset))
    taken = positions(code, key, size)
    is_identity = start.word.integer == 0 and step.word.integer == 1
    return taken if is_identity else code.call(_mapped, numbers, taken)


def _mapped(numbers: range, taken: range) -> range:
    start, step = numbers.start, numbers.step
    return range(start + taken.start * step, start + taken.stop * step, taken.step * step)


def _contains(code: Emitter, numbers: Value, wanted: Value, /) -> Value:
    def search(each: Value) -> Value:
        return code.call(_has_int if each.kind is INT else _has_any, numbers, each)

    return cases(code, wanted, search)


def _has_int(numbers: range, wanted: int) -> bool:
    steps, rest = divmod(wanted - numbers.start, numbers.step)
    return not rest and 0 <= steps < len(numbers)


def _has_any(numbers: range, wanted: Any) -> bool:
    return any(each == wanted for each in numbers)


def _index(numbers: range, wanted: Any, /) -> int:
    require(wanted in numbers, "looks for a number that is not in a range")
    return (int(wanted) - numbers.start) // numbers.step


def _slice(code: Emitter, first: Value, stop: Value | None = None, step: Any = None, /) -> Value:
    ends = (None, first, None) if stop is None else (first, stop, step)
    return Slice.of(*map(code.constant, ends))


METHODS: dict[type, dict[str, Any]] = {
    range: {
        "__bool__": lambda numbers: len(numbers) > 0,
        "__contains__": Rule(_contains),
        "__getitem__": _get_item,
        "__iter__": Rule(_iterate),
        "__len__": Rule(lambda code, numbers: numbers.parts[3]),
        "__reversed__": Rule(
            lambda code, it: _iterate(code, code.call(operator.getitem, it, slice(None, None, -1)))
        ),
        "index": _index,
    }
}
FUNCTIONS: dict[Any, Any] = {range: Rule(_range), slice: Rule(_slice)}
