"""The constants and parameters that a model reads, as blocks of memory.

Addresses inside a block are relative, so that it can be compiled in or passed at run time.
"""

import hashlib
import math
import struct
from collections.abc import Collection, Iterable
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.core.facts import plain_kind
from oddsmith.compiler.core.kinds import (
    DATA,
    EXACT,
    FROZEN,
    INT,
    WORD,
    Array,
    Fields,
    Items,
    Kind,
    Maybe,
    Member,
    Number,
    Rank,
    Record,
    Sampler,
    Seq,
    Unsupported,
)
from oddsmith.random.streams import GOLDEN, MASK


def text_id(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def freeze(value: Any, kind: Kind) -> NDArray[np.int64]:
    """A block of memory that starts with `value`."""
    block = _Block()
    block.put(block.reserve(len(kind.layout) or 1), value, kind)
    return np.frombuffer(block.memory, np.int64)


def scalar_word(value: Any, kind: Kind) -> int | float:
    """What a number, a string or a member of an enum is held as."""
    if isinstance(kind, Member):
        return list(kind.enum).index(value)
    if not isinstance(kind, Number):
        return text_id(value)
    if kind.rank in (Rank.MIXED, Rank.FLOAT):
        if isinstance(value, float) or abs(int(value)) <= EXACT:
            return float(value)
    elif -(2**63) <= int(value) < 2**63:
        return int(value)
    raise Unsupported(f"reads the huge integer {value}")


class _Block:
    def __init__(self) -> None:
        self.memory = bytearray()
        self._written: dict[tuple[int, int], tuple[int, Any]] = {}  # holds each, to keep its id

    def reserve(self, words: int) -> int:
        self.memory += bytes(8 * words)
        return len(self.memory) - 8 * words

    def put(self, at: int, value: Any, kind: Kind) -> None:
        if isinstance(kind, Maybe):
            if value is not None:
                self._write(at, 1)
                self.put(at + 8, value, kind.present)
        elif isinstance(kind, Seq):
            self._write(at, self._sequence(value, kind.items) - at)
        elif isinstance(kind, Record) and isinstance(kind.form, Array):
            self._array(at, value, kind.form)
        elif isinstance(kind, Record):
            for part, part_kind in zip(_parts(value, kind), kind.parts, strict=True):
                self.put(at, part, part_kind)
                at += 8 * len(part_kind.layout)
        elif kind.layout:
            self._write(at, scalar_word(value, kind))

    def _write(self, at: int, *words: float) -> None:
        codes = "".join("d" if isinstance(word, float) else "q" for word in words)
        struct.pack_into(codes, self.memory, at, *words)

    def _sequence(self, values: Any, items: Items) -> int:
        key = id(values), id(items.root)
        if key not in self._written:
            header = self.reserve(DATA + 1)
            self._written[key] = header, values
            self._write(header, len(values), FROZEN, 8)
            if items.kind == WORD:
                self.memory += values.tobytes()
            else:
                size = len(items.kind.layout)
                start = self.reserve(size * len(values))
                for index, value in enumerate(values):
                    self.put(start + 8 * size * index, value, items.kind)
        return self._written[key][0]

    def _array(self, at: int, array: NDArray[Any], form: Array) -> None:
        if array.dtype == np.uint64 and array.size:
            scalar_word(array.max(), INT)
        strides = [math.prod(array.shape[axis + 1 :]) for axis in range(array.ndim)]
        self._write(at, len(self.memory) - at, False, *array.shape, *strides)
        self.memory += array.astype(float if form.item.rank == Rank.FLOAT else np.int64).tobytes()


def _parts(value: Any, kind: Record) -> Iterable[Any]:
    if isinstance(kind.form, Fields):
        if kind.form.owner is dict:
            return *(value[name] for name in kind.form.names), value
        return (getattr(value, name) for name in kind.form.names)
    if kind.form is range:
        return value.start, value.step, len(value)
    if kind.form is slice:
        return value.start, value.stop, value.step
    if isinstance(kind.form, Sampler):
        return value.table, value.labels, *([value.ladder] if kind.parts[2:] else ())
    if kind.is_tuple:
        return tuple(value)
    return list(value), None if kind.form is set else list(value.values()), _slots(value)


def _slots(keys: Collection[Any]) -> list[int]:
    """An open hash table of the keys' positions, as `rules.tables` searches it."""
    slots = [-1] * 2 ** (2 + len(keys).bit_length())
    for position, key in enumerate(keys):
        slot = _hash(key) >> 32
        while slots[slot % len(slots)] >= 0:
            slot += 1
        slots[slot % len(slots)] = position
    return slots


def _hash(key: Any) -> int:
    """The twin of `rules.tables.key_hash`. Keys that are equal hash alike."""
    if isinstance(key, tuple):
        word = 0
        for part in key:
            word = (word >> 29 ^ word ^ _hash(part)) * GOLDEN & MASK
        return word
    if isinstance(key, str):
        word = text_id(key)
    elif isinstance(key, Enum) and isinstance(plain_kind(Member(type(key))), Member):
        word = list(type(key)).index(key)
    elif isinstance(key, int | float | np.number | np.bool_) and abs(float(key)) <= 2**63:
        word = int(key)
    else:
        word = 0
    return word * GOLDEN & MASK
