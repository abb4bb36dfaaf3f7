"""Raw memory, from which twins build containers. Nothing here is checked."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, ClassVar

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.kinds import Cell, Kind, Value
from oddsmith.compiler.core.llvm import I64, POINTER, Operand, Word
from oddsmith.compiler.values.numbers import INT

_SLOT = "i32"


def stride(code: Emitter, cell: Cell) -> Word:
    """The number of words in each item. It is filled in after inference, so the cell may widen."""
    return code.compilation.later(lambda: len(cell.kind.layout), (stride, id(cell.root)))


@dataclass(frozen=True)
class Buffer(Kind):
    """The address of a row of items, or of ints if it has no cell."""

    items: Cell | None = None
    region: str = "item"

    layout: ClassVar[tuple[str, ...]] = (POINTER,)

    @property
    def python_type(self) -> type:
        return Buffer

    @property
    def family(self) -> Any:
        return type(self), self.region

    @property
    def cells(self) -> dict[str, Cell]:
        return {"items": self.items} if self.items else {}

    def words(self, code: Emitter, count: Operand) -> Operand:
        return code.op("mul nsw", count, stride(code, self.items)) if self.items else count

    def address(self, code: Emitter, buffer: Value, position: Operand) -> Word:
        return code.offset(buffer.word, self.words(code, position))

    def get(self, code: Emitter, buffer: Value, position: Operand) -> Value:
        kind = self.items.kind if self.items else INT
        return code.load(kind, self.address(code, buffer, position), self.region)

    def set(self, code: Emitter, buffer: Value, position: Operand, value: Value) -> None:
        value = code.admit(self.items, value) if self.items else value
        code.store(value, self.address(code, buffer, position), self.region)


class Slots(Buffer):
    """A buffer of 32-bit ints, which a new hash table clears in half the time of whole words."""

    def words(self, code: Emitter, count: Operand) -> Operand:
        return code.op("lshr", count, 1)

    def get(self, code: Emitter, buffer: Value, position: Operand) -> Value:
        word = code.load_word(_SLOT, code.offset(buffer.word, position, _SLOT), self.region)
        return Value.of(INT, code.cast("zext", word, I64))

    def set(self, code: Emitter, buffer: Value, position: Operand, value: Value) -> None:
        address = code.offset(buffer.word, position, _SLOT)
        code.store_word(code.cast("trunc", value.word, _SLOT), address, self.region)


class Struct(Kind):
    """The address of a header. Twins read and set its fields as attributes."""

    layout: ClassVar[tuple[str, ...]] = (POINTER,)
    FIELDS: ClassVar[tuple[str, ...]]

    def buffer(self, name: str) -> Buffer | None:
        """The kind of a field that points to a buffer, or None for a field that is an int."""
        return None

    def get(self, code: Emitter, value: Value, name: str) -> Value:
        kind, address = self.buffer(name), code.offset(value.word, self.FIELDS.index(name))
        if kind:
            return Value.of(kind, code.load_word(POINTER, address, self._region(name)))
        is_size = name in ("_length", "_filled", "_mask")
        word = code.load_word(I64, address, self._region(name), ", !range !3" * is_size)
        return Value.of(INT, word)

    def set(self, code: Emitter, value: Value, name: str, word: Operand) -> None:
        code.store_word(word, code.offset(value.word, self.FIELDS.index(name)), self._region(name))

    def attribute(self, code: Emitter, value: Value, name: str) -> Value | None:
        return self.get(code, value, name) if code.is_twin and name in self.FIELDS else None

    def _region(self, name: str) -> str:
        return type(self).__name__ + name


class Container(Struct):
    """A struct that stands for one of Python's classes, which is its form."""

    form: type

    @property
    def python_type(self) -> type:
        return self.form

    @property
    def family(self) -> Hashable:
        return self.form


def field(code: Emitter, value: Value, name: str) -> Word:
    assert isinstance(value.kind, Struct)
    return value.kind.get(code, value, name).word


def _kind(buffer: Value) -> Buffer:
    assert isinstance(buffer.kind, Buffer)
    return buffer.kind


@Rule
def fresh(code: Emitter, like: Value, count: Value) -> Value:
    """A new buffer of the same kind, with room for so many items."""
    return Value.of(like.kind, code.allocate(_kind(like).words(code, count.word)))


@Rule
def move(code: Emitter, target: Value, source: Value, count: Value) -> None:
    """Copy items between buffers of one kind, which may overlap."""
    code.facts.join(target.kind, source.kind)
    code.copy_words(target.word, source.word, _kind(source).words(code, count.word))


@Rule
def clear(code: Emitter, buffer: Value, count: Value) -> None:
    code.clear_bytes(buffer.word, code.op("shl", _kind(buffer).words(code, count.word), 3))


@Rule
def address_of(code: Emitter, thing: Value) -> Value:
    return Value.of(INT, code.cast("ptrtoint", thing.word, I64))


@Rule
def at_address(code: Emitter, address: Value, like: Value) -> Value:
    return Value.of(like.kind, code.cast("inttoptr", address.word, POINTER))


METHODS: dict[type, dict[str, Any]] = {
    Buffer: {
        "__add__": Rule(lambda code, it, n: Value.of(it.kind, _kind(it).address(code, it, n.word))),
        "__getitem__": Rule(lambda code, it, n: _kind(it).get(code, it, n.word)),
        "__setitem__": Rule(lambda code, it, n, value: _kind(it).set(code, it, n.word, value)),
    }
}
