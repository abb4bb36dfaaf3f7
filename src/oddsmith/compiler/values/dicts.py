"""Dicts, with `Counter`, `defaultdict` and `OrderedDict`.

Entries are stored in insertion order, and a hash table holds their positions plus one. An
entry that is deleted stays, with a hash of -1, until the dict next grows.
"""

import operator
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np

from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import CHANGES_SHARED, Fault
from oddsmith.compiler.core.image import Data, Datum, Image
from oddsmith.compiler.core.intrinsics import hand_over, likely, rare, require, unchecked
from oddsmith.compiler.core.kinds import Cell, Facts, Kind, Value, members_of
from oddsmith.compiler.core.members import DOUBLE_STAR, has_member, plain
from oddsmith.compiler.core.merging import choose, narrowed, splitting
from oddsmith.compiler.values import counters
from oddsmith.compiler.values.hashing import GOLDEN, constant_hash, key_hash, same
from oddsmith.compiler.values.memory import (
    Buffer,
    Container,
    Slots,
    clear,
    fresh,
    move,
    stride,
)
from oddsmith.compiler.values.numbers import INT, word
from oddsmith.compiler.values.sequences import FROZEN, frozen_items
from oddsmith.model.bytecode import MISSING
from oddsmith.model.reading import primitives

_FORMS = (dict, Counter, defaultdict, OrderedDict, MappingProxyType)
_FIRST_SLOTS = 32  # twice the entries
_DELETED = -1
_MOST_LABELS = 64


@dataclass(frozen=True)
class Labels(Kind):
    """Records which families of value a dict holds under each constant string key.

    The label None stands for any key. A dict that serves as a record thus gives an int for "hp",
    although it holds strings too.
    """

    pairs: frozenset[tuple[str | None, Hashable]]

    family: ClassVar[str] = "labels"

    @property
    def shape(self) -> Hashable:
        return self.pairs

    def joined(self, other: Any, facts: Facts) -> Kind:
        return Labels(self.pairs | other.pairs)


@dataclass(frozen=True)
class Dict(Container):
    """A dict, or the subclass or proxy of one that `form` names."""

    form: type
    keys: Cell
    values: Cell
    labels: Cell
    factory: Cell  # of a defaultdict

    FIELDS: ClassVar = (
        *("_length", "_filled", "_room", "_mask", "_changes"),
        *("_slots", "_hashes", "_keys", "_values", "_factory"),
    )

    @property
    def cells(self) -> dict[str, Cell]:
        return {name: getattr(self, name) for name in ("keys", "values", "labels", "factory")}

    def buffer(self, name: str) -> Buffer | None:
        if name in ("_keys", "_values", "_factory"):
            return Buffer(getattr(self, name[1:]), name)
        return {"_slots": Slots(None, name), "_hashes": Buffer(None, name)}.get(name)

    def freeze(self, image: Image, thing: Any) -> Sequence[Datum]:
        def header() -> Data:
            hashes = [constant_hash(image, key) for key in thing]
            slots = [0] * 2 ** (2 + len(hashes).bit_length())
            for position, each in enumerate(hashes, 1):
                slot = each * GOLDEN % 2**64 >> 32
                while slots[slot % len(slots)]:
                    slot += 1
                slots[slot % len(slots)] = position
            return (
                *(len(thing), len(thing), 0, len(slots) - 1, FROZEN),
                image.chunk(lambda: np.array(slots, np.int32).view(np.int64), is_index=True),
                image.chunk(lambda: np.array(hashes, np.int64), is_index=True),
                frozen_items(image, self.keys, [*thing]),
                frozen_items(image, self.values, [*thing.values()]),
                frozen_items(image, self.factory, _factories(thing)),
            )

        return (image.shared(thing, header),)


def _factories(thing: Any) -> list[Any]:
    return [thing.default_factory] if type(thing) is defaultdict else []


def classify(compilation: Compilation, thing: Any) -> Kind | None:
    if type(thing) not in _FORMS:
        return None
    contents: tuple[list[Any], ...] = [*thing], [*thing.values()], [], _factories(thing)
    kind = Dict(type(thing), *(compilation.admit(compilation.cell(), each) for each in contents))

    def label() -> None:
        pairs: set[tuple[str | None, Hashable]]
        if len(members := members_of(kind.values.kind)) == 1 or len(thing) > _MOST_LABELS:
            pairs = {(None, each.family) for each in members}
        else:
            pairs = {(_label(key), compilation.kind_of(each).family) for key, each in thing.items()}
        kind.labels.widen(Labels(frozenset(pairs)))

    compilation.classify_later(label)
    return kind


def _label(key: Any) -> str | None:
    return key if type(key) is str else None


def kind_of(table: Value) -> Dict:
    assert isinstance(table.kind, Dict)
    return table.kind


@Rule
def _header(code: Emitter, like: Value) -> Value:
    return Value.of(like.kind, code.allocate(len(Dict.FIELDS)))


def _empty(code: Emitter, form: type) -> Value:
    kind = Dict(form, *(code.cell() for _ in range(4)))
    entries = _FIRST_SLOTS // 2
    sizes = [len(Dict.FIELDS), entries, entries]
    sizes += [code.op("mul", stride(code, each), entries) for each in (kind.keys, kind.values)]  # type: ignore[misc]
    total = code.op("add", code.op("add", sizes[3], sizes[4]), sum(sizes[:3]))
    table = Value.of(kind, address := code.allocate(total))
    for name, number in zip(Dict.FIELDS, (0, 0, entries, _FIRST_SLOTS - 1, 0), strict=False):
        kind.set(code, table, name, number)
    for name, size in zip(Dict.FIELDS[5:9], sizes, strict=False):
        kind.set(code, table, name, address := code.offset(address, size))
    code.clear_bytes(code.offset(table.word, sizes[0]), 4 * _FIRST_SLOTS)
    return table


@unchecked
def _find(table: Any, key: Any, code: int) -> int:
    """The position of a key's entry, or the bitwise inverse of the slot where it would go."""
    slot = int(word(code) * GOLDEN >> 32) & table._mask
    while position := table._slots[slot]:
        if table._hashes[position - 1] == code and same(table._keys[position - 1], key):
            return position - 1
        slot = slot + 1 & table._mask
    return ~slot


def _position(table: Any, key: Any) -> int:
    return _find(table, key, key_hash(key, False))


@unchecked
def _entry(table: Any, key: Any) -> int:
    """The position of a key's entry. A new entry has no value yet, and gives `~position`."""
    require(table._changes != FROZEN, CHANGES_SHARED)
    code = key_hash(key, False)
    found = _find(table, key, code)
    if found >= 0:
        return found
    position = table._filled
    table._slots[~found], table._hashes[position], table._keys[position] = position + 1, code, key
    table._length, table._filled, table._room = len(table) + 1, position + 1, table._room - 1
    table._changes += 1
    return ~position if likely(table._room) else ~(_rebuild(table, table) - 1)


@rare
@unchecked
def _rebuild(table: Any, source: Any) -> int:
    """Give `table` the entries of `source`, without gaps and with room. Returns their number."""
    slots = _FIRST_SLOTS
    while slots < 4 * len(source):
        slots *= 2
    index, hashes = fresh(source._slots, slots), fresh(source._hashes, slots >> 1)
    keys, values, size = fresh(source._keys, slots >> 1), fresh(source._values, slots >> 1), 0
    clear(index, slots)
    for position in range(source._filled):
        if (code := source._hashes[position]) != _DELETED:
            slot = int(word(code) * GOLDEN >> 32) & slots - 1
            while index[slot]:
                slot = slot + 1 & slots - 1
            index[slot], hashes[size] = size + 1, code
            move(keys + size, source._keys + position, 1)
            move(values + size, source._values + position, 1)
            size += 1
    table._slots, table._hashes, table._keys, table._values = index, hashes, keys, values
    table._length, table._filled, table._room, table._mask = (
        size,
        size,
        (slots >> 1) - size,
        slots - 1,
    )
    return size


def _value_at(code: Emitter, table: Value, position: Value, key: Value) -> Value:
    kind = kind_of(table)
    value = code.call(operator.getitem, kind.get(code, table, "_values"), position)
    if (label := _label(key.constant)) is None or not isinstance(
        labels := kind.labels.kind, Labels
    ):
        return value
    families = {family for name, family in labels.pairs if name in (label, None)}
    return narrowed(code, value, (it for it in members_of(value.kind) if it.family in families))


@Rule
def _put(code: Emitter, table: Value, position: Value, value: Value, key: Any = None) -> None:
    kind, label = kind_of(table), _label(code.constant(key).constant)
    stored = code.shared(value)
    code.compilation.note_labels([label])
    kind.labels.widen(Labels(frozenset((label, it.family) for it in members_of(stored.kind))))
    code.call(operator.setitem, kind.get(code, table, "_values"), position, stored)


def _look_up(code: Emitter, table: Value, key: Value, missing: Callable[[], Any]) -> Value:
    thing, fixed = table.constant, key.constant
    if thing is not MISSING and type(fixed) in (str, int) and fixed in thing:
        return code.constant(thing[fixed])
    position = code.call(_position, table, key)
    is_there = code.compare("sge", position.word, 0)
    return choose(code, is_there, lambda: _value_at(code, table, position, key), missing)


def _get_item(code: Emitter, table: Value, key: Value, /) -> Value:
    def missing() -> Any:
        if table.form is defaultdict:
            return code.call(_make_default, table, key)
        if table.form is Counter:
            return 0
        raise Fault("looks up a key that is not there", KeyError)

    return _look_up(code, table, key, missing)


def _make_default(table: Any, key: Any) -> Any:
    if (factory := table._factory[0]) is None:
        raise KeyError
    table[key] = value = factory()
    return value


def _set_item(code: Emitter, table: Value, key: Value, value: Value, /) -> None:
    found = code.call(_entry, table, key).word
    position = code.op("xor", found, code.op("ashr", found, 63))
    code.call(_put, table, Value.of(INT, position), value, key)


def _tally(table: Any, key: Any, amount: Any) -> None:
    position = _entry(table, key)
    if position < 0:
        try:
            _put(table, ~position, 0 + amount)
        except Exception:
            hand_over("adds something other than a number to a Counter")
    else:
        _put(table, position, table._values[position] + amount)


@unchecked
def _delete_at(table: Any, position: int) -> None:
    require(table._changes != FROZEN, CHANGES_SHARED)
    table._hashes[position] = _DELETED
    table._length, table._changes = len(table) - 1, table._changes + 1


def _pop(code: Emitter, table: Value, key: Value, /, *default: Value) -> Value:
    position = code.call(_position, table, key)

    def take() -> Value:
        code.call(_delete_at, table, position)
        return _value_at(code, table, position, key)

    def missing() -> Value:
        if not default:
            raise Fault("removes a key that is not there", KeyError)
        return default[0]

    return choose(code, code.compare("sge", position.word, 0), take, missing)


@unchecked
def next_entry(table: Any, position: int, step: int) -> int:
    while 0 <= position < table._filled and table._hashes[position] == _DELETED:
        position += step
    return position


@unchecked
def _pop_item(table: Any, /, last: bool = True) -> tuple[Any, Any]:
    if not table:
        raise KeyError
    position = next_entry(table, table._filled - 1, -1) if last else next_entry(table, 0, 1)
    _delete_at(table, position)
    if last:
        table._filled = position
    return table._keys[position], table._values[position]


def _set_default(table: Any, key: Any, default: Any = None, /) -> Any:
    if key not in table:
        table[key] = default
    return table._values[_position(table, key)]


def _clear(table: Any, /) -> None:
    require(table._changes != FROZEN, CHANGES_SHARED)
    table._length, table._filled, table._changes = 0, 0, table._changes + 1
    _rebuild(table, table)


def _copy(table: Any, /) -> Any:
    copy = _header(table)
    copy._changes, copy._factory = 0, table._factory
    _rebuild(copy, table)
    return copy


def _move_to_end(table: Any, key: Any, last: bool = True) -> None:
    position = _position(table, key)
    if position < 0:
        raise KeyError
    table[table._keys[position]] = table.pop(key)
    if not last:
        for other in list(table)[:-1]:
            table[other] = table.pop(other)


def _is_dict(code: Emitter, value: Value) -> bool:
    return isinstance(plain(code, value).kind, Dict)


@splitting(2)
def _update(code: Emitter, table: Value, source: Value | None = None, /, **named: Value) -> None:
    for each in (source, named.pop(DOUBLE_STAR, None)):
        if each and _is_dict(code, each):
            kind_of(table).labels.widen(kind_of(each := plain(code, each)).labels.kind)
            code.call(_update_from_dict, table, each)
        elif each:
            is_mapping = has_member(each, "keys")
            code.call(_update_from_mapping if is_mapping else _update_from_pairs, table, each)
    for name, value in named.items():
        _set_item(code, table, code.constant(name), value)


def _update_from_dict(table: Any, source: Any) -> None:
    for key, value in source.items():
        position = _entry(table, key)
        table._values[~position if position < 0 else position] = value


def _update_from_mapping(table: Any, source: Any) -> None:
    for key in list(source.keys()):
        table[key] = source[key]


def _update_from_pairs(table: Any, pairs: Iterable[Any]) -> None:
    for key, value in pairs:
        table[key] = value


def _new(form: type, code: Emitter, source: Value | None = None, /, **named: Value) -> Value:
    if form is dict and source and source.form is dict and not named:
        return code.call(_copy, source)
    table = _empty(code, form)
    if form is Counter and source:
        code.call(counters.update, table, source)
        source = None
    if form is Counter and named:
        code.call(counters.update, table, code.call(dict, **named))
    elif source or named:
        code.call(_update, table, *filter(None, [source]), **named)
    return table


def _new_defaultdict(
    code: Emitter, factory: Any = None, /, *source: Value, **named: Value
) -> Value:
    table = _new(defaultdict, code, *source, **named)
    holder = Buffer(kind_of(table).factory, "_factory")
    buffer = Value.of(holder, code.allocate(holder.words(code, 1)))
    holder.set(code, buffer, 0, code.constant(factory))
    kind_of(table).set(code, table, "_factory", buffer.word)
    return table


def _display(code: Emitter, *keys_and_values: Value) -> Value:
    table = _empty(code, dict)
    for key, value in zip(keys_and_values[::2], keys_and_values[1::2], strict=True):
        _set_item(code, table, key, value)
    return table


def _from_keys(form: type, code: Emitter, keys: Value, value: Any = None, /) -> Value:
    code.call(_fill, table := _empty(code, form), keys, value)
    return table


def _fill(table: Any, keys: Iterable[Any], value: Any) -> None:
    for key in keys:
        table[key] = value


def _equality(op: Callable[..., Any], code: Emitter, table: Value, other: Value, /) -> Any:
    if not _is_dict(code, other):
        return NotImplemented
    other = plain(code, other)
    twins = {Counter: counters.equal, OrderedDict: _equal_in_order}
    equal = code.call(
        twins.get(table.form, _equal) if table.form is other.form else _equal, table, other
    )
    return equal if op is operator.eq else code.call(operator.not_, equal)


def _equal(table: Any, other: Any) -> bool:
    return len(table) == len(other) and all(has_item(other, it) for it in table.items())


def _equal_in_order(table: Any, other: Any) -> bool:
    return _equal(table, other) and list(table) == list(other)


def has_item(table: Any, item: Any) -> bool:
    if not isinstance(item, tuple) or len(item) != 2:
        return False
    position = _position(table, item[0])
    return position >= 0 and same(table._values[position], item[1])


def _merged(table: Any, other: Any, /) -> Any:
    require(
        type(other) is dict or type(other) is type(table), "merges dicts of two classes; use update"
    )
    copy = table.copy()
    copy.update(other)
    return copy


def _merge_in_place(table: Any, other: Any, /) -> Any:
    table.update(other)
    return table


_READING: dict[str, Any] = {
    "__contains__": lambda table, key, /: _position(table, key) >= 0,
    "__eq__": Rule(partial(_equality, operator.eq)),
    "__getitem__": Rule(_get_item),
    "__len__": Rule(lambda code, table, /: kind_of(table).get(code, table, "_length")),
    "__ne__": Rule(partial(_equality, operator.ne)),
    "get": Rule(lambda code, it, key, default=None, /: _look_up(code, it, key, lambda: default)),
}
_CHANGING: dict[str, Any] = {
    **_READING,
    "__delitem__": Rule(_pop),
    "__init__": _update,
    "__ior__": _merge_in_place,
    "__or__": _merged,
    "__setitem__": Rule(_set_item),
    "clear": _clear,
    "copy": _copy,
    "pop": Rule(_pop),
    "popitem": lambda table, /: _pop_item(table),
    "setdefault": _set_default,
    "update": _update,
}
METHODS: dict[type, dict[str, Any]] = {
    dict: _CHANGING,
    Counter: counters.METHODS | {name: _CHANGING[name] for name in ("__eq__", "__ne__", "copy")},
    defaultdict: _CHANGING | {"default_factory": property(lambda table: table._factory[0])},
    OrderedDict: _CHANGING | {"move_to_end": _move_to_end, "popitem": _pop_item},
    MappingProxyType: _READING,
}
FUNCTIONS: dict[Any, Any] = {
    **{form: splitting()(partial(_new, form)) for form in (dict, Counter, OrderedDict)},
    **{f"{it.__name__}.fromkeys": Rule(partial(_from_keys, it)) for it in (dict, OrderedDict)},
    counters.tally: _tally,
    defaultdict: Rule(_new_defaultdict),
    primitives.build_dict: Rule(_display),
}
