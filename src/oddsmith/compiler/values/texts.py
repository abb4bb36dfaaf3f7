"""Strings. Each is one word, and equal strings have equal words, so they compare like ints.

A string of up to seven characters below 256 is held in the word itself: twice its length plus one
in the lowest byte, and then the characters. Any other is interned, and held as its address.

A trial builds a string only if something in the model reads it. So a log costs next to
nothing, and may show things that compiled code could not format.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.core import intrinsics
from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.image import Datum, Image
from oddsmith.compiler.core.intrinsics import likely, rare, require, text_of, unchecked
from oddsmith.compiler.core.kinds import Cell, Facts, Kind, Value
from oddsmith.compiler.core.llvm import I64, POINTER, Word
from oddsmith.compiler.core.members import plain
from oddsmith.compiler.core.merging import cases, choose
from oddsmith.compiler.values import text_methods
from oddsmith.compiler.values.memory import Buffer, address_of, at_address, fresh
from oddsmith.compiler.values.numbers import INT, index, word
from oddsmith.model.reading import primitives

_SHORT, EMPTY = 7, 1
# The words of a long string. Those that a trial makes form a tree, by the bits of their digests.
_DIGEST, _LENGTH, _CHILDREN, _CHARACTERS = 0, 1, 2, 4
_MIXER = 0x2545F4914F6CDD1D
_COLLISION = "makes two strings with the same digest"
WORDS = Buffer(None, "text")


class Demand:
    """Whether a variable's strings are ever read. If so, all that flow into it must be built."""

    def __init__(self, facts: Facts) -> None:
        self.flag, self._sources = Cell(facts), set[Demand]()
        self._is_made = False

    def add_source(self, source: "Demand") -> None:
        self._sources.add(source)
        if self._is_made:
            source.make()

    def make(self) -> None:
        pending = [self]
        while pending:
            if not (each := pending.pop())._is_made:
                each._is_made = True
                each.flag.raise_flag()
                pending += each._sources


@dataclass(frozen=True)
class Text(Kind):
    """A string, held in one word."""

    demand: Demand | None = None  # None for a string that is always built, such as a constant

    layout: ClassVar[tuple[str, ...]] = (I64,)
    python_type: ClassVar[type] = str
    family: ClassVar[type] = str

    @property
    def shape(self) -> Any:
        return str, self.demand is None

    def joined(self, other: Any, facts: Facts) -> Kind:
        if not self.demand:
            return other.adopted(facts)
        if other.demand:
            self.demand.add_source(other.demand)
        return self

    def adopted(self, facts: Facts) -> Kind:
        return Text(Demand(facts)).joined(self, facts) if self.demand else self

    def holds(self, thing: Any) -> bool:
        return type(thing) in (str, np.str_)

    def freeze(self, image: Image, thing: Any) -> Sequence[Datum]:
        return (text_word(image, str(thing)),)

    def __str__(self) -> str:
        return "a string"


TEXT = Text()


def classify(compilation: Compilation, thing: Any) -> Kind | None:
    if type(thing) is np.str_:
        compilation.cell(np.str_).raise_flag()
    return TEXT if TEXT.holds(thing) else None


def text_word(image: Image, text: str) -> int:
    if len(text) <= _SHORT and max(text, default="") < "\u0100":
        held = bytes([2 * len(text) + 1, *map(ord, text)]).ljust(8, b"\0")
        return int.from_bytes(held, "little", signed=True)
    if text not in image.texts:
        codes, digest = [*map(ord, text)], 0
        for each in codes:
            digest = (digest + each + 1) * _MIXER % 2**64
        image.texts[text] = np.array([digest >> 8, len(text), 0, 0, *codes], np.int64)
    return int(image.texts[text].ctypes.data)


def known_texts(image: Image) -> NDArray[np.int64]:
    """A mask, and then a hash table of the long strings that exist before any trial."""
    mask = 2 ** (1 + len(image.texts).bit_length()) - 1
    slots = [0] * (mask + 1)
    for text in image.texts.values():
        slot = int(text[_DIGEST]) >> 16
        while slots[slot & mask]:
            slot += 1
        slots[slot & mask] = text.ctypes.data
    return np.array([mask, *slots], np.int64)


def read(code: Emitter, value: Value) -> Word:
    """The word of a string. Code that inspects a string must call this, or it is never built."""

    def demand(each: Value) -> Value:
        each = plain(code, each)
        if not isinstance(each.kind, Text):
            if issubclass(each.kind.python_type, str):
                raise Unsupported(f"uses {each.kind} as a string", "use a plain str")
            raise Fault(f"uses {each.kind} as a string")
        if each.kind.demand:
            each.kind.demand.make()
        return Value.of(INT, each.word)

    return cases(code, value, demand).word


def made(code: Emitter, build: Callable[[], Value]) -> Value:
    """A new string. `build` runs only if it is read, so it must neither fail nor have effects."""
    position, code.position = code.position, code.spot(made)
    try:
        demand = code.spots.setdefault(code.position, Demand(code.facts))
        return Value.of(Text(demand), read(code, build()) if demand.flag.is_set else EMPTY)
    finally:
        code.position = position


def unreadable(code: Emitter, what: str) -> Value:
    """A string that compiled code cannot build. It is an obstacle only if something reads it."""

    def refuse() -> Value:
        raise Unsupported(f"reads the text of {what}", "work with its parts instead")

    return made(code, refuse)


def is_text(code: Emitter, value: Value) -> bool:
    return isinstance(plain(code, value).kind, Text)


@Rule
def bits_of(code: Emitter, text: Value) -> Value:
    return code.call(word, Value.of(INT, read(code, text)))


@Rule
def from_bits(code: Emitter, bits: Value) -> Value:
    return Value.of(TEXT, bits.word)


def _by_size(code: Emitter, bits: Word, short: Callable[[], Word], at: Callable[[], Any]) -> Value:
    """An int from a short string's word, or from this position in a long one."""

    def long() -> Value:
        return WORDS.get(code, Value.of(WORDS, code.cast("inttoptr", bits, POINTER)), at())

    is_short = code.cast("trunc", bits, "i1")
    return choose(code, is_short, lambda: Value.of(INT, short()), long)


def length_of(code: Emitter, text: Value, /) -> Any:
    if isinstance(text.constant, str):
        return len(text.constant)
    bits = read(code, text)
    return _by_size(
        code, bits, lambda: code.op("and", code.op("lshr", bits, 1), 7), lambda: _LENGTH
    )


def _code_at(code: Emitter, text: Value, position: Value) -> Value:
    bits, at = read(code, text), index(code, position)

    def short() -> Word:
        return code.op("and", code.op("lshr", bits, code.op("add", code.op("shl", at, 3), 8)), 255)

    return _by_size(code, bits, short, lambda: code.op("add", at, _CHARACTERS))


@unchecked
def character(point: int) -> Any:
    return from_bits(point << 8 | 3) if likely(point < 256) else _interned([point])


@unchecked
def _text_of(codes: list[int]) -> Any:
    if len(codes) <= _SHORT:
        bits, widest = word(2 * len(codes) + 1), 0
        for position, point in enumerate(codes):
            bits |= word(point) << 8 * position + 8
            widest |= point
        if widest < 256:
            return from_bits(bits)
    return _interned(codes)


@Rule
def _tables(code: Emitter) -> Value:
    """The hash table of `known_texts`, and the word that holds the root of this trial's tree."""
    known = Value.of(WORDS, code.get("texts", POINTER))
    root = code.load_word(I64, code.slot("new texts", is_cleared=True), "context")
    return code.call(primitives.build_tuple, known, Value.of(INT, root))


@Rule
def _set_root(code: Emitter, address: Value) -> None:
    code.store_word(address.word, code.slot("new texts", is_cleared=True), "context")


@rare
@unchecked
def _interned(codes: list[int]) -> Any:
    """The one copy of a long string."""
    mixed = word(0)
    for point in codes:
        mixed = (mixed + point + 1) * _MIXER
    digest, (known, address) = int(mixed >> 8), _tables()
    slot = digest >> 16
    while found := known[1 + (slot & known[0])]:
        if at_address(found, known)[_DIGEST] == digest:
            return _confirmed(at_address(found, known), codes)
        slot += 1
    parent, side, path = known, -1, digest
    while address:
        parent, side, path = (
            at_address(address, known),
            _CHILDREN + (path >> 55 & 1),
            path << 1 & 2**56 - 1,
        )
        if parent[_DIGEST] == digest:
            return _confirmed(parent, codes)
        address = parent[side]
    text = fresh(known, _CHARACTERS + len(codes))
    text[_DIGEST], text[_LENGTH], text[_CHILDREN], text[_CHILDREN + 1] = digest, len(codes), 0, 0
    for position, point in enumerate(codes):
        text[_CHARACTERS + position] = point
    if side < 0:
        _set_root(address_of(text))
    else:
        parent[side] = address_of(text)
    return from_bits(address_of(text))


@unchecked
def _confirmed(text: Any, codes: list[int]) -> Any:
    require(text[_LENGTH] == len(codes), _COLLISION)
    for position, point in enumerate(codes):
        require(text[_CHARACTERS + position] == point, _COLLISION)
    return from_bits(address_of(text))


@unchecked
def _joined(first: str, second: str) -> Any:
    a, b = bits_of(first), bits_of(second)
    if likely(a & b & 1 and (a & 14) + (b & 14) <= 2 * _SHORT):
        return from_bits(a + (b & 14) | (b >> 8 << 8) << ((a & 14) << 2))
    return _joined_long(first, second)


@rare
def _joined_long(first: str, second: str) -> str:
    return text_of(text_methods.codes_of(first) + text_methods.codes_of(second))


def concatenated(code: Emitter, *pieces: Value) -> Value:
    if all(type(each.constant) is str for each in pieces):
        return code.constant("".join(each.constant for each in pieces))
    text = made(code, lambda: reduce(partial(code.call, _joined), pieces))
    return text._replace(made_from=pieces)


FUNCTIONS: dict[Any, Any] = {
    intrinsics.code_at: Rule(_code_at),
    intrinsics.text_of: _text_of,
    primitives.build_text: Rule(concatenated),
}
