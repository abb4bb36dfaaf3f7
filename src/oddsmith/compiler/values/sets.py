"""Sets and frozensets. They use their slots just as CPython's do, so they have its order.

A bit for each slot says whether it was ever taken. An item that is removed leaves a hash of -1.
"""

import ctypes
import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import CHANGES_SHARED, Unsupported
from oddsmith.compiler.core.facts import Cell
from oddsmith.compiler.core.image import Data, Datum, Image
from oddsmith.compiler.core.kinds import Kind, Value, members_of
from oddsmith.compiler.core.knowledge import Knowledge
from oddsmith.compiler.core.llvm import Operand
from oddsmith.compiler.core.members import Method, comparisons, plain
from oddsmith.compiler.core.merging import splitting
from oddsmith.compiler.library.intrinsics import likely, rare, require, unchecked
from oddsmith.compiler.reading import primitives
from oddsmith.compiler.values.dicts import View
from oddsmith.compiler.values.hashing import Hashed, key_hash, same
from oddsmith.compiler.values.iterators import Iterator, OnDone, OnItem, fork
from oddsmith.compiler.values.memory import Buffer, Struct, clear, field, fresh, move, stride
from oddsmith.compiler.values.numbers import INT, trailing_zeros, word
from oddsmith.compiler.values.sequences import FROZEN

_FIRST_SLOTS, _NEIGHBOURS, _DELETED = 8, 9, -1
_SETS: Any = set, frozenset
_SET_VIEWS: Any = type({}.keys()), type({}.items())
_ORDER = "the order of sets is seen"  # a flag for the whole program


@dataclass(frozen=True)
class Set(Struct):
    items: Cell
    form: type
    is_ordered: Cell

    FIELDS: ClassVar = (
        *("_length", "_filled", "_mask", "_finger", "_changes"),
        *("_taken", "_hashes", "_items"),
    )

    @property
    def python_type(self) -> type:
        return self.form

    @property
    def family(self) -> Hashable:
        return self.form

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

        return (image.shared(thing, (self.form, id(self.items.root)), header),)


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


def classify(knowledge: Knowledge, thing: Any) -> Kind | None:
    if type(thing) not in (set, frozenset):
        return None
    return Set(knowledge.admit(knowledge.cell(), thing), type(thing), knowledge.cell(_ORDER))


def _kind(items: Value) -> Set:
    assert isinstance(items.kind, Set)
    return items.kind


def _empty(code: Emitter, form: type, cell: Cell | None = None) -> Value:
    kind = Set(cell or code.cell(), form, code.knowledge.cell(_ORDER))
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
def _empty_like(code: Emitter, items: Value) -> Value:
    return _empty(code, items.form, _kind(items).items)


@Rule
def _hash(code: Emitter, key: Value) -> Value:
    return code.call(key_hash, key, code.knowledge.cell(_ORDER).is_set)


@Rule
def _is_taken(code: Emitter, items: Value, slot: Value) -> Value:
    bits = Buffer(None, "_taken").get(
        code, _kind(items).get(code, items, "_taken"), code.op("lshr", slot.word, 6)
    )
    return Value.of(
        INT, code.op("and", code.op("lshr", bits.word, code.op("and", slot.word, 63)), 1)
    )


@unchecked
def _find(items: Any, key: Any, code: int) -> int:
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
    """For a key that is not there, in a set from which nothing was removed."""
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
def _insert(items: Any, key: Any, code: int) -> None:
    require(items._changes != FROZEN, CHANGES_SHARED)
    if (slot := ~_find(items, key, code)) < 0:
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
        _resize(items, len(items) * (2 if len(items) > 50_000 else 4))


@rare
@unchecked
def _resize(items: Any, least: int) -> None:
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
    """The first from here on that holds an item, or one past the last."""
    while slot <= items._mask:
        bits = word(items._taken[slot >> 6]) >> (slot & 63)
        if not bits:
            slot = (slot | 63) + 1
        elif items._hashes[slot := slot + trailing_zeros(bits)] == _DELETED:
            slot += 1
        else:
            break
    return slot


@dataclass(frozen=True)
class Members(Iterator):
    """A set, the next slot, and its count of changes. The form says whether it gives slots."""

    has_subject: ClassVar[bool] = True
    is_finite: ClassVar[bool] = True

    def step(self, code: Emitter, value: Value, on_item: OnItem, on_done: OnDone) -> None:
        items, start, changes = value.parts
        is_unchanged = code.compare("eq", field(code, items, "_changes"), changes.word)
        code.guard(is_unchanged, "changes a set in a loop over it; loop over a list of its items")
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


_slots, _unordered = Rule(partial(_members, True)), Rule(partial(_members, False))


@Rule
def _see_order(code: Emitter, items: Value) -> None:
    if _goes_by_address(_kind(items).items.kind, set()):
        raise Unsupported(
            "goes through a set of objects, whose order is arbitrary",
            "keep them in a list or a dict",
        )
    _kind(items).is_ordered.raise_flag()


def _goes_by_address(kind: Kind, seen: set[int]) -> bool:
    for part in (each for member in members_of(kind) for each in member.within()):
        classes = getattr(part, "classes", ())
        if any(cls.__hash__ is object.__hash__ for cls in classes):
            return True
        # An object that defines its hash could work it out from any of its attributes.
        for cell in part.cells.values():
            if id(cell.root) not in seen and not classes:
                seen.add(id(cell.root))
                if _goes_by_address(cell.kind, seen):
                    return True
    return False


def _iterate(code: Emitter, items: Value, /) -> Value:
    code.call(_see_order, items)
    return code.call(_unordered, items)


@unchecked
def _merge(items: Any, other: Any) -> None:
    require(items._changes != FROZEN, CHANGES_SHARED)
    if other is items or not other:
        return
    if 5 * (items._filled + len(other)) >= 3 * items._mask:
        _resize(items, 2 * (len(items) + len(other)))
    if items._filled:
        for slot in _slots(other):
            _insert(items, other._items[slot], other._hashes[slot])
        return
    is_alike = items._mask == other._mask and other._filled == len(other)
    if is_alike:
        move(items._taken, other._taken, (other._mask >> 6) + 1)
        move(items._hashes, other._hashes, other._mask + 1)
        move(items._items, other._items, other._mask + 1)
    else:
        for slot in _slots(other):
            items._items[_take_free_slot(items, other._hashes[slot])] = other._items[slot]
    items._length, items._filled, items._changes = len(other), len(other), items._changes + 1


@splitting(2)
def _absorb(code: Emitter, items: Value, values: Value) -> None:
    twin = (
        _merge if isinstance(values.kind, Set) else _add_keys if values.form is dict else _add_each
    )
    code.call(twin, items, values)


def _add_keys(items: Any, table: dict[Any, Any]) -> None:
    require(items._changes != FROZEN, CHANGES_SHARED)
    if 5 * (items._filled + len(table)) >= 3 * items._mask:
        _resize(items, 2 * (len(items) + len(table)))
    _add_each(items, table)


def _add_each(items: Any, values: Iterable[Any]) -> None:
    for each in values:
        _add(items, each)


def _add(items: Any, key: Any, /) -> None:
    _insert(items, key, _hash(key))


def _slot_of(items: Any, key: Any) -> int:
    if isinstance(key, set):  # which is looked for as a frozenset
        return _slot_of(items, frozenset(key))
    return _find(items, key, _hash(key))


@unchecked
def _vacate(items: Any, slot: int) -> bool:
    require(items._changes != FROZEN, CHANGES_SHARED)
    if slot >= 0:
        items._hashes[slot], items._length, items._changes = (
            _DELETED,
            len(items) - 1,
            items._changes + 1,
        )
    return slot >= 0


def _discard(items: Any, key: Any, /) -> None:
    _vacate(items, _slot_of(items, key))


def _remove(items: Any, key: Any, /) -> None:
    if not _vacate(items, _slot_of(items, key)):
        raise KeyError


def _pop(items: Any, /) -> Any:
    _see_order(items)
    if not items:
        raise KeyError
    if (slot := _next_slot(items, items._finger & items._mask)) > items._mask:
        slot = _next_slot(items, 0)
    _vacate(items, slot)
    items._finger = slot + 1
    return items._items[slot]


def _become(items: Any, other: Any) -> None:
    require(items._changes != FROZEN, CHANGES_SHARED)
    items._length, items._filled, items._mask = len(other), other._filled, other._mask
    items._taken, items._hashes, items._items = other._taken, other._hashes, other._items
    items._changes += 1


def _clear(items: Any, /) -> None:
    _become(items, _empty_like(items))


def _copy(items: Any, /) -> Any:
    copy = _empty_like(items)
    _merge(copy, items)
    return copy


def _has(items: Any, other: Any, slot: int) -> bool:
    """Whether it holds the item in this slot of another set."""
    return _find(items, other._items[slot], other._hashes[slot]) >= 0


def _keep(result: Any, source: Any, other: Any, if_shared: bool) -> Any:
    for slot in _slots(source):
        if _has(other, source, slot) == if_shared:
            _insert(result, source._items[slot], source._hashes[slot])
    return result


def _intersection(items: Any, other: Any) -> Any:
    if other is items:
        return _copy(items)
    result = _empty_like(items)
    if isinstance(other, _SETS):
        if len(other) > len(items):
            return _keep(result, items, other, True)
        return _keep(result, other, items, True)
    for key in other:
        if _find(items, key, _hash(key)) >= 0:
            _add(result, key)
            if len(result) >= len(items):
                break
    return result


def _subtract(items: Any, other: Any) -> None:
    if other is items:
        _clear(items)
        return
    if isinstance(other, _SETS):
        for slot in _slots(other):
            _vacate(items, _find(items, other._items[slot], other._hashes[slot]))
    else:
        for key in other:
            _vacate(items, _find(items, key, _hash(key)))
    if items._filled - len(items) > items._mask // 4:
        _resize(items, len(items) * (2 if len(items) > 50_000 else 4))


def _difference(items: Any, other: Any) -> Any:
    if isinstance(other, _SETS) and len(items) >> 2 <= len(other):
        return _keep(_empty_like(items), items, other, False)
    if type(other) is dict and len(items) >> 2 <= len(other):
        result = _empty_like(items)
        _add_each(result, (key for key in items._unordered() if key not in other))
        return result
    result = _copy(items)
    _subtract(result, other)
    return result


def _toggle(items: Any, other: Any) -> None:
    if other is items:
        _clear(items)
    elif type(other) is dict:
        for key in other:
            if not _vacate(items, _find(items, key, _hash(key))):
                _add(items, key)
    elif isinstance(other, _SETS):
        for slot in _slots(other):
            if not _vacate(items, _find(items, other._items[slot], other._hashes[slot])):
                _insert(items, other._items[slot], other._hashes[slot])
    else:
        _toggle(items, set(other))


def _symmetric_difference(items: Any, other: Any, /) -> Any:
    result = _empty_like(items)
    _absorb(result, other)
    _toggle(result, items)
    return result


def _is_subset(items: Any, other: Any, /) -> bool:
    if not isinstance(other, _SETS):
        return len(_intersection(items, other)) == len(items)
    return len(items) <= len(other) and all(_has(other, items, slot) for slot in _slots(items))


def _is_superset(items: Any, other: Any, /) -> bool:
    if isinstance(other, _SETS):
        return _is_subset(other, items)
    return all(key in items for key in other)


def _is_disjoint(items: Any, other: Any, /) -> bool:
    if isinstance(other, _SETS):
        return not any(_has(other, items, slot) for slot in _slots(items))
    return not any(key in items for key in other)


def _as_set(code: Emitter, value: Value) -> Value | None:
    """The keys and the items of a dict compare as sets do."""
    if isinstance(value.kind, View) and value.form != "values":
        return code.call(set, value)
    return value if isinstance(value.kind, Set) else None


def _compare(op: Callable[..., Any], code: Emitter, items: Value, other: Value, /) -> Any:
    if not (theirs := _as_set(code, other)):
        return NotImplemented
    pair = (_as_set(code, items), theirs)[:: -1 if op in (operator.gt, operator.ge) else 1]
    sizes = {
        operator.lt: operator.lt,
        operator.gt: operator.lt,
        operator.le: operator.le,
        operator.ge: operator.le,
    }
    holds = code.call(_is_within, sizes.get(op, operator.eq), *pair)
    return code.call(operator.not_, holds) if op is operator.ne else holds


def _is_within(sizes: Callable[[int, int], bool], items: Any, other: Any) -> bool:
    return sizes(len(items), len(other)) and _is_subset(items, other)


def _each_in_turn(twin: Any) -> Rule:
    """A method that changes a set, by each of its arguments."""

    def emit(code: Emitter, items: Value, /, *others: Value) -> None:
        for other in others:
            code.call(splitting(2)(lambda code, a, b: code.call(twin, a, b)), items, other)

    return Rule(emit)


_update, _subtract_all, _toggle_all = map(_each_in_turn, (_absorb, _subtract, _toggle))


def _union(items: Any, other: Any) -> Any:
    result = _copy(items)
    if other is not items:
        _absorb(result, other)
    return result


def _derive(first: Any, later: Any, code: Emitter, items: Value, /, *others: Value) -> Value:
    """A method that makes a set. `later` changes it, or makes another, by further arguments."""
    result = code.call(first, items, others[0]) if others else code.call(_copy, items)
    for other in others[1:]:
        changed = code.call(later, result, other)
        result = changed if later is _intersection else result
    return result


def _narrow(items: Any, other: Any) -> None:
    _become(items, _intersection(items, other))


def _operator(twin: Any, is_in_place: bool, code: Emitter, items: Value, other: Value, /) -> Any:
    if not isinstance(other.kind, Set):
        return NotImplemented
    result = code.call(twin, items, other)
    return items if is_in_place else result


def _of_view(twin: Any, is_reflected: bool, code: Emitter, view: Value, other: Value, /) -> Value:
    first, second = (other, view) if is_reflected else (view, other)
    is_keys = isinstance(first.kind, View) and first.form == "keys" and first.parts[0].form is dict
    result = code.call(set, first.parts[0] if is_keys else first)
    code.call(twin, result, second)
    return result


def _view_intersection(view: Any, other: Any) -> Any:
    if type(other) is set and len(view) <= len(other):
        return _intersection(other, view)
    result: set[Any] = set()
    if isinstance(other, _SET_VIEWS) and len(other) > len(view):
        _add_each(result, (key for key in view if key in other))
    else:
        _add_each(result, (key for key in other if key in view))
    return result


def _new(form: type, code: Emitter, source: Value | None = None, /) -> Value:
    if source and source.form is frozenset is form:
        return source
    items = _empty(
        code, form, source.kind.items if source and isinstance(source.kind, Set) else None
    )
    if source:
        code.call(_absorb, items, plain(code, source))
    return items


def _display(code: Emitter, *keys: Value) -> Value:
    items = _empty(code, set)
    for key in keys:
        code.call(_add, items, key)
    return items


_ALGEBRA = {
    "or": (_union, _absorb),
    "and": (_intersection, _narrow),
    "sub": (_difference, _subtract),
    "xor": (_symmetric_difference, _toggle),
}
_READING: dict[str, Any] = {
    **comparisons(_compare),
    **{f"__{name}__": Rule(partial(_operator, new, False)) for name, (new, _) in _ALGEBRA.items()},
    **{f"__r{name}__": Rule(lambda code, items, other, /: NotImplemented) for name in _ALGEBRA},
    "__contains__": lambda items, key, /: _slot_of(items, key) >= 0,
    "__iter__": Rule(_iterate),
    "__len__": Rule(lambda code, items, /: _kind(items).get(code, items, "_length")),
    "difference": Rule(partial(_derive, _difference, _subtract)),
    "intersection": Rule(partial(_derive, _intersection, _intersection)),
    "isdisjoint": _is_disjoint,
    "issubset": _is_subset,
    "issuperset": _is_superset,
    "symmetric_difference": _symmetric_difference,
    "union": Rule(partial(_derive, _union, _absorb)),
}
_OF_VIEWS = {
    **comparisons(_compare),
    **{
        f"__{'r' * is_reflected}{name}__": Rule(partial(_of_view, change, is_reflected))
        for name, (_, change) in _ALGEBRA.items()
        for is_reflected in (False, True)
    },
    "__and__": _view_intersection,
    "__rand__": _view_intersection,
    "isdisjoint": lambda view, other, /: not any(key in view for key in other),
}
METHODS: dict[type, dict[str, Any]] = {
    frozenset: _READING | {"copy": Rule(lambda code, items, /: items)},
    set: {
        **_READING,
        **{
            f"__i{name}__": Rule(partial(_operator, it, True)) for name, (_, it) in _ALGEBRA.items()
        },
        "add": _add,
        "clear": _clear,
        "copy": _copy,
        "difference_update": _subtract_all,
        "discard": _discard,
        "intersection_update": _each_in_turn(_narrow),
        "pop": _pop,
        "remove": _remove,
        "symmetric_difference_update": _toggle_all,
        "update": _update,
    },
    **dict.fromkeys(_SET_VIEWS, _OF_VIEWS),
}
FUNCTIONS: dict[Any, Any] = {
    **{form: splitting()(partial(_new, form)) for form in (set, frozenset)},
    primitives.build_set: Rule(_display),
}
