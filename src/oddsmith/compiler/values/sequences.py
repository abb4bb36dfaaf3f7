"""The memory layout of lists, deques and tuples of unknown length, and access to their items."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.emitter import Emitter
from oddsmith.compiler.core.errors import CHANGES_SHARED
from oddsmith.compiler.core.image import Chunk, Data, Datum, Image
from oddsmith.compiler.core.kinds import Cell, Facts, Kind, Record, Value
from oddsmith.compiler.core.llvm import I64, UNLIKELY, Operand, Word, literal
from oddsmith.compiler.core.merging import choose
from oddsmith.compiler.values.memory import Buffer, Container, field
from oddsmith.compiler.values.numbers import INT, Number, Rank

FROZEN = -1  # the capacity of a list that all trials share


@dataclass(frozen=True)
class Seq(Container):
    """A list, a deque or a tuple of unknown length, as `form` says. Its items are in memory."""

    items: Cell
    form: type

    # Only a deque has the last three. `_front` is the room before its first item.
    FIELDS: ClassVar = ("_length", "_capacity", "_items", "_front", "_maxlen", "_changes")

    @property
    def cells(self) -> dict[str, Cell]:
        return {"items": self.items}

    def buffer(self, name: str) -> Buffer | None:
        return Buffer(self.items) if name == "_items" else None

    def joined(self, other: Any, facts: Facts) -> Kind:
        if not isinstance(other, Record):
            return super().joined(other, facts)
        for part in other.parts:  # of a tuple whose length is fixed
            self.items.widen(part)
        return self

    def convert(self, code: Emitter, value: Value) -> Value:
        if isinstance(value.kind, Record):
            return self.of(code, value.parts)
        return Value(self, value.words)

    def admit_constants(self, compilation: Compilation, things: Sequence[Any]) -> bool:
        if self.form is list:
            compilation.admit(self.items, [each for items in things for each in items])
        return self.form is list

    def freeze(self, image: Image, thing: Any) -> Sequence[Datum]:
        def header() -> Data:
            maxlen = getattr(thing, "maxlen", None)
            rest = (0, -1 if maxlen is None else maxlen, 0) if self.form is deque else ()
            return len(thing), FROZEN, frozen_items(image, self.items, thing), *rest

        return (image.shared(thing, header, id(self.items.root) if self.form is tuple else None),)

    def new(self, code: Emitter, length: Operand, room: Operand | None = None) -> Value:
        """Allocate a sequence whose items are yet to be set."""
        room, header = length if room is None else room, 6 if self.form is deque else 3
        words = code.op("add", Buffer(self.items).words(code, room), header)
        value = Value.of(self, code.allocate(words))
        data = code.offset(value.word, header)
        for name, word in zip(self.FIELDS[:header], (length, room, data, 0, -1, 0), strict=False):
            self.set(code, value, name, word)
        return value

    def of(self, code: Emitter, items: Sequence[Value], room: int | None = None) -> Value:
        items = [code.admit(self.items, each) for each in items]
        value = self.new(code, len(items), room)
        for position, each in enumerate(items):
            put(code, value, position, each)
        return value


def frozen_items(image: Image, cell: Cell, things: Any) -> Chunk:
    def fill() -> Data:
        kind = cell.kind
        if isinstance(things, np.ndarray) and things.dtype == np.uint64:
            return things.view(np.int64)
        if isinstance(kind, Number):
            return np.array([*things], float if kind.rank == Rank.FLOAT else np.int64)
        return [datum for each in things for datum in kind.freeze(image, each)]

    return image.chunk(fill)


def kind_of(sequence: Value) -> Seq:
    assert isinstance(sequence.kind, Seq)
    return sequence.kind


def length(code: Emitter, sequence: Value) -> Word:
    if isinstance(sequence.constant, list | tuple | deque):
        return literal(len(sequence.constant))
    return field(code, sequence, "_length")


def buffer_of(code: Emitter, sequence: Value) -> Value:
    return kind_of(sequence).get(code, sequence, "_items")


def item(code: Emitter, sequence: Value, position: Operand) -> Value:
    """The item at a position that is known to be in range."""
    return Buffer(kind_of(sequence).items).get(code, buffer_of(code, sequence), position)


def put(code: Emitter, sequence: Value, position: Operand, value: Value) -> None:
    Buffer(kind_of(sequence).items).set(code, buffer_of(code, sequence), position, value)


def check_changeable(code: Emitter, sequence: Value) -> None:
    code.guard(code.compare("ne", field(code, sequence, "_capacity"), FROZEN), CHANGES_SHARED)


def in_range(code: Emitter, position: Word, size: Word) -> Word:
    """Check an index, and return it counted from the start. A negative one counts from the end."""

    def checked(word: Word) -> Value:
        code.guard(
            code.compare("ult", word, size), "uses an index that is out of range", IndexError
        )
        return Value.of(INT, word)

    def from_end() -> Value:
        return checked(code.op("add", position, size))

    if position.integer is not None:
        return (checked(position) if position.integer >= 0 else from_end()).word
    is_outside = code.compare("uge", Word(I64, position.text), size)
    return choose(code, is_outside, from_end, lambda: Value.of(INT, position), UNLIKELY).word
