"""Sets and frozensets. They use their slots just as CPython's do, so they have its order.

A bit for each slot says whether it was ever taken. An item that is removed leaves a hash of -1.
"""

import ctypes
import dataclasses
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import CHANGES_SHARED, Unsupported
from oddsmith.compiler.core.image import Data, Datum, Image
from oddsmith.compiler.core.intrinsics import likely, rare, require, unchecked
from oddsmith.compiler.core.kinds import NOTHING, Cell, Kind, Record, Union, Value, members_of
from oddsmith.compiler.core.llvm import Operand
from oddsmith.compiler.core.members import Method, plain
from oddsmith.compiler.core.merging import splitting
from oddsmith.compiler.values.hashing import Hashed, key_hash, same
from oddsmith.compiler.values.iterators import Iterator, OnDone, OnItem, fork
from oddsmith.compiler.values.memory import (
    Buffer,
    Container,
    clear,
    field,
    fresh,
    move,
    stride,
)
from oddsmith.compiler.values.numbers import INT, Number, trailing_zeros, word
from oddsmith.compiler.values.sequences import FROZEN
from oddsmith.compiler.values.texts import Text
from oddsmith.compiler.values.tuples import Tuple
from oddsmith.model import set_order
from oddsmith.model.reading import primitives

_FIRST_SLOTS, _NEIGHBOURS, _DELETED = 8, 9, -1
_CHANGES_IN_LOOP = "changes a set in a loop over it; loop over a list of its items"
_ORDER = "the order of sets is seen"  # a flag for the whole program


@dataclass(frozen=True)
class Set(Container):
    """A set or a frozenset. `is_ordered` is set if the model observes the order of any set."""

    items: Cell
    form: type
    is_ordered: Cell

    FIELDS: ClassVar = (
        *("_length", "_filled", "_mask", "_finger", "_changes"),
        *("_taken", "_hashes", "_items"),
    )

    @property
    def cells(self) -> dict[str, Cell]:
        return {"items": self.items}

    def buffer(self, name: str) -> Buffer | None:
        if name == "_items":
            return Buffer(self.items, "member")
        return Buffer(None, name) if name in ("_taken", "_hashes") else None

    def attribute(self, code: Emitter, value: Value, name: str) -> Value | None:
        if code.is_twin and name == "_unordered":
            return Method.of(value, form=_unordered)
        return super().attribute(code, value, name)

    def freeze(self, image: Image, thing: Any) -> Sequence[Datum]:
        def header() -> Data:
            is_exact, kind = self.is_ordered.is_set, self.items.kind
            slots = _slots_of(thing if is_exact else {Hashed(image, each) for each in thing})
            taken, hashes = (
                np.zeros(len(slots) // 64 + 1, np.uint64),
                np.zeros(len(slots), np.int64),
            )
            items: list[Datum] = [0] * (len(slots) * (width := len(kind.layout)))
            for slot, (code, *held) in ((at, it) for at, it in enumerate(slots) if it):
                taken[slot // 64] |= np.uint64(1 << slot % 64)
                hashes[slot] = code
                for each in held:
                    items[slot * width : (slot + 1) * width] = kind.freeze(
                        image, each if is_exact else each.key
                    )
            return (
                *(len(thing), sum(map(bool, slots)), len(slots) - 1, 0, FROZEN),
                *(image.chunk(partial(each.view, np.int64)) for each in (taken, hashes)),
                image.chunk(lambda: items),
            )

        return (image.shared(thing, header),)


def _slots_of(items: Any) -> list[tuple[Any, ...]]:
    """What each slot of a real set holds: nothing, the hash -1, or a hash and its item."""
    _, size, mask, table = (ctypes.c_int64 * 4).from_address(id(items) + object.__basicsize__)
    if size != len(items):
        raise Unsupported("reads a set that this Python lays out unusually")
    words, by_address = (
        (ctypes.c_int64 * (2 * mask + 2)).from_address(table),
        {id(x): x for x in items},
    )
    return [
        () if not address else (code,) if code == _DELETED else (code, by_address[address])
        for address, code in zip(words[::2], words[1::2], strict=True)
    ]


def classify(compilation: Compilation, thing: Any) -> Kind | None:
    if type(thing) not in (set, frozenset):
        return None
    return Set(compilation.admit(compilation.cell(), thing), type(thing), compilation.cell(_ORDER))


def _kind(items: Value) -> Set:
    assert isinstance(items.kind, Set)
    return items.kind


def _empty(code: Emitter, form: type, cell: Cell | None = None) -> Value:
    kind = Set(cell or code.cell(), form, code.compilation.cell(_ORDER))
    starts = len(Set.FIELDS), len(Set.FIELDS) + 1, len(Set.FIELDS) + 1 + _FIRST_SLOTS
    size = code.op("add", code.op("mul", stride(code, kind.items), _FIRST_SLOTS), starts[2])
    items = Value.of(kind, code.allocate(size))
    buffers = [code.offset(items.word, each) for each in starts]
    header: list[Operand] = [0, 0, _FIRST_SLOTS - 1, 0, 0, *buffers]
    for name, each in zip(Set.FIELDS, header, strict=True):
        kind.set(code, items, name, each)
    code.store_word(0, buffers[0], "_taken")
    return items


@Rule
def empty_like(code: Emitter, items: Value) -> Value:
    return _empty(code, items.form, _kind(items).items)


@Rule
def hash_of(code: Emitter, key: Value) -> Value:
    return code.call(key_hash, key, code.compilation.cell(_ORDER).is_set)


@Rule
def _is_taken(code: Emitter, items: Value, slot: Value) -> Value:
    bits = Buffer(None, "_taken").get(
        code, _kind(items).get(code, items, "_taken"), code.op("lshr", slot.word, 6)
    )
    return Value.of(
        INT, code.op("and", code.op("lshr", bits.word, code.op("and", slot.word, 63)), 1)
    )


@unchecked
def find_slot(items: Any, key: Any, code: int) -> int:
    """The slot of a key, or the bitwise inverse of the one where it would go."""
    mask, perturbation, reusable = items._mask, word(code), -1
    start = slot = code & mask
    while _is_taken(items, slot):
        if items._hashes[slot] == code:
            if same(items._items[slot], key):
                return slot
        elif items._hashes[slot] == _DELETED:
            reusable = slot
        if slot < start + _NEIGHBOURS <= mask:
            slot += 1
        else:
            perturbation >>= 5
            start = slot = int(perturbation + (5 * start + 1)) & mask
    return ~(slot if reusable < 0 else reusable)


@unchecked
def _take_free_slot(items: Any, code: int) -> int:
    """Claim a slot for a new key, in a set from which nothing has been removed."""
    mask, perturbation = items._mask, word(code)
    start = slot = code & mask
    while _is_taken(items, slot):
        if slot < start + _NEIGHBOURS <= mask:
            slot += 1
        else:
            perturbation >>= 5
            start = slot = int(perturbation + (5 * start + 1)) & mask
    items._taken[slot >> 6] |= int(word(1) << (slot & 63))
    items._hashes[slot] = code
    return slot


@unchecked
def insert(items: Any, key: Any, code: int) -> None:
    require(items._changes != FROZEN, CHANGES_SHARED)
    if (slot := ~find_slot(items, key, code)) < 0:
        return
    is_new = not _is_taken(items, slot)
    items._taken[slot >> 6] |= int(word(1) << (slot & 63))
    items._hashes[slot], items._items[slot] = code, key
    items._length, items._filled, items._changes = (
        len(items) + 1,
        items._filled + is_new,
        items._changes + 1,
    )
    if not likely(5 * items._filled < 3 * items._mask or not is_new):
        resize(items, len(items) * (2 if len(items) > 50_000 else 4))


@rare
@unchecked
def resize(items: Any, least: int) -> None:
    slots = _FIRST_SLOTS
    while slots <= least:
        slots *= 2
    if slots == _FIRST_SLOTS == items._mask + 1 and items._filled == len(items):
        return
    taken, hashes, keys, words = items._taken, items._hashes, items._items, (items._mask >> 6) + 1
    items._taken, items._hashes = fresh(taken, (slots + 63) >> 6), fresh(hashes, slots)
    items._items, items._mask, items._filled = fresh(keys, slots), slots - 1, len(items)
    items._changes += 1
    clear(items._taken, (slots + 63) >> 6)
    for at in range(words):
        bits = word(taken[at])
        while bits:
            slot, bits = 64 * at + trailing_zeros(bits), bits & bits - 1
            if hashes[slot] != _DELETED:
                move(items._items + _take_free_slot(items, hashes[slot]), keys + slot, 1)


@unchecked
def _next_slot(items: Any, slot: int) -> int:
    """The first slot from `slot` on that holds an item, or a position past the last slot."""
    while slot <= items._mask:
        bits = word(items._taken[slot >> 6]) >> (slot & 63)
        if not bits:
            slot = (slot | 63) + 1
        elif items._hashes[slot := slot + trailing_zeros(bits)] == _DELETED:
            slot += 1
        else:
            break
    return slot


class Members(Iterator):
    """An iterator over a set.

    Its parts are the set, the next slot, and the set's count of changes at the start. Its form says
    whether it yields slots instead of items.
    """

    has_subject: ClassVar[bool] = True
    is_short: ClassVar[bool] = True

    def step(self, code: Emitter, value: Value, on_item: OnItem, on_done: OnDone) -> None:
        items, start, changes = value.parts
        is_unchanged = code.compare("eq", field(code, items, "_changes"), changes.word)
        code.guard(is_unchanged, _CHANGES_IN_LOOP)
        slot = code.call(_next_slot, items, start)

        def take() -> None:
            rest = Members.of(
                items, Value.of(INT, code.op("add nsw", slot.word, 1)), changes, form=self.form
            )
            held = _kind(items).get(code, items, "_items")
            on_item(slot if self.form else code.call(operator.getitem, held, slot), rest)

        fork(code, code.compare("sle", slot.word, field(code, items, "_mask")), take, on_done)


def _members(gives_slots: bool, code: Emitter, items: Value) -> Value:
    changes = _kind(items).get(code, items, "_changes")
    return Members.of(items, code.constant(0), changes, form=gives_slots)


taken_slots, _unordered = Rule(partial(_members, True)), Rule(partial(_members, False))


@Rule
def _see_order(code: Emitter, items: Value) -> None:
    if _hashes_by_address(_kind(items).items.kind, set()):
        raise Unsupported(
            "goes through a set of objects, whose order is arbitrary",
            "keep them in a list or a dict",
        )
    _kind(items).is_ordered.raise_flag()


def _hashes_by_address(kind: Kind, seen: set[int]) -> bool:
    for part in (each for member in members_of(kind) for each in member.within()):
        classes = getattr(part, "classes", ())
        if any(cls.__hash__ is object.__hash__ for cls in classes):
            return True
        # An object that defines its hash could work it out from any of its attributes.
        for cell in part.cells.values():
            if id(cell.root) not in seen and not classes:
                seen.add(id(cell.root))
                if _hashes_by_address(cell.kind, seen):
                    return True
    return False


def _may_vary(kind: Kind) -> bool:
    """Whether the hash of such an item may differ between processes."""
    leaves = (it for it in kind.reachable() if not (it.cells or isinstance(it, Union | Record)))
    return not all(
        isinstance(it, Number)
        or it is NOTHING
        or issubclass(it.python_type, int)
        or hasattr(it, "classes")
        for it in leaves
    )


def _iterate(code: Emitter, items: Value, /) -> Value:
    kind = _kind(items).items.kind
    if isinstance(kind, Text):
        return code.call(_while_unchanged, items, code.call(sorted, code.call(_unordered, items)))
    code.call(_see_order, items)
    if _may_vary(kind):
        return code.call(_while_unchanged, items, code.call(_in_one_order, items))
    return code.call(_unordered, items)


def _in_one_order(items: Any) -> list[Any]:
    listed = list(items._unordered())
    return set_order.in_order(listed) if _varies(items) else listed


def _varies(items: Any) -> bool:
    return len(items) > 1 and any(set_order.varies(each) for each in items._unordered())


def _while_unchanged(items: Any, listed: list[Any]) -> Any:
    return _checked(items, items._changes, listed)


def _checked(items: Any, changes: int, listed: list[Any]) -> Any:
    for each in listed:
        require(items._changes == changes, _CHANGES_IN_LOOP)
        yield each
    require(items._changes == changes, _CHANGES_IN_LOOP)


@splitting()
def _parts_of(code: Emitter, item: Value) -> Value:
    def parts(each: Value, cls: type) -> Value:
        if not dataclasses.is_dataclass(cls):
            if _may_vary(each.kind):
                raise Unsupported(f"goes through a set that holds {each.kind}", "sort it first")
            return Tuple.of()
        names = (it.name for it in dataclasses.fields(cls) if it.compare)
        return Tuple.of(*(code.call(getattr, each, name) for name in names))

    return item.kind.by_class(code, item, lambda cls: cls, parts)


@unchecked
def _merge(items: Any, other: Any) -> None:
    require(items._changes != FROZEN, CHANGES_SHARED)
    if other is items or not other:
        return
    if 5 * (items._filled + len(other)) >= 3 * items._mask:
        resize(items, 2 * (len(items) + len(other)))
    if items._filled:
        for slot in taken_slots(other):
            insert(items, other._items[slot], other._hashes[slot])
        return
    is_alike = items._mask == other._mask and other._filled == len(other)
    if is_alike:
        move(items._taken, other._taken, (other._mask >> 6) + 1)
        move(items._hashes, other._hashes, other._mask + 1)
        move(items._items, other._items, other._mask + 1)
    else:
        for slot in taken_slots(other):
            items._items[_take_free_slot(items, other._hashes[slot])] = other._items[slot]
    items._length, items._filled, items._changes = len(other), len(other), items._changes + 1


@splitting(2)
def absorb(code: Emitter, items: Value, values: Value) -> None:
    twin = (
        _merge if isinstance(values.kind, Set) else _add_keys if values.form is dict else add_each
    )
    code.call(twin, items, values)


def _add_keys(items: Any, table: dict[Any, Any]) -> None:
    require(items._changes != FROZEN, CHANGES_SHARED)
    if 5 * (items._filled + len(table)) >= 3 * items._mask:
        resize(items, 2 * (len(items) + len(table)))
    add_each(items, table)


def add_each(items: Any, values: Iterable[Any]) -> None:
    for each in values:
        add_item(items, each)


def add_item(items: Any, key: Any, /) -> None:
    insert(items, key, hash_of(key))


def _slot_of(items: Any, key: Any) -> int:
    if isinstance(key, set):  # which is looked for as a frozenset
        return _slot_of(items, frozenset(key))
    return find_slot(items, key, hash_of(key))


@unchecked
def delete_slot(items: Any, slot: int) -> bool:
    require(items._changes != FROZEN, CHANGES_SHARED)
    if slot >= 0:
        items._hashes[slot], items._length, items._changes = (
            _DELETED,
            len(items) - 1,
            items._changes + 1,
        )
    return slot >= 0


def _discard(items: Any, key: Any, /) -> None:
    delete_slot(items, _slot_of(items, key))


def _remove(items: Any, key: Any, /) -> None:
    if not delete_slot(items, _slot_of(items, key)):
        raise KeyError


_is_ever_varied = Rule(lambda code, items: _may_vary(_kind(items).items.kind))


def _pop(items: Any, /) -> Any:
    _see_order(items)
    if not items:
        raise KeyError
    if _is_ever_varied(items) and _varies(items):
        _remove(items, first := _in_one_order(items)[0])
        return first
    if (slot := _next_slot(items, items._finger & items._mask)) > items._mask:
        slot = _next_slot(items, 0)
    delete_slot(items, slot)
    items._finger = slot + 1
    return items._items[slot]


def take_contents(items: Any, other: Any) -> None:
    require(items._changes != FROZEN, CHANGES_SHARED)
    items._length, items._filled, items._mask = len(other), other._filled, other._mask
    items._taken, items._hashes, items._items = other._taken, other._hashes, other._items
    items._changes += 1


def make_empty(items: Any, /) -> None:
    take_contents(items, empty_like(items))


def copy_of(items: Any, /) -> Any:
    copy = empty_like(items)
    _merge(copy, items)
    return copy


def _new(form: type, code: Emitter, source: Value | None = None, /) -> Value:
    if source and source.form is frozenset is form:
        return source
    items = _empty(
        code, form, source.kind.items if source and isinstance(source.kind, Set) else None
    )
    if source:
        code.call(absorb, items, plain(code, source))
    return items


def _display(code: Emitter, *keys: Value) -> Value:
    items = _empty(code, set)
    for key in keys:
        code.call(add_item, items, key)
    return items


FUNCTIONS: dict[Any, Any] = {
    **{form: splitting()(partial(_new, form)) for form in (set, frozenset)},
    primitives.build_set: Rule(_display),
    set_order.goes_by_address: Rule(lambda code, item: False),  # as `_see_order` has made sure
    set_order.parts_of: _parts_of,
}

_READING: dict[str, Any] = {
    "__contains__": lambda items, key, /: _slot_of(items, key) >= 0,
    "__iter__": Rule(_iterate),
    "__len__": Rule(lambda code, items, /: _kind(items).get(code, items, "_length")),
}
METHODS: dict[type, dict[str, Any]] = {
    frozenset: _READING | {"copy": Rule(lambda code, items, /: items)},
    set: {
        **_READING,
        "add": add_item,
        "clear": make_empty,
        "copy": copy_of,
        "discard": _discard,
        "pop": _pop,
        "remove": _remove,
    },
}
