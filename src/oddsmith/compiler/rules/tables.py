"""Dicts, Counters and sets: lists of keys and of values, and a hash table of positions in them."""

import operator
from collections import Counter
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.kinds import (
    I64,
    NO_TABLE,
    NONE,
    WORD,
    Fields,
    Maybe,
    Member,
    Number,
    Record,
    Text,
    Unsupported,
    Value,
)
from oddsmith.compiler.core.merging import choose, plain
from oddsmith.compiler.rules.lists import make_list, repeated
from oddsmith.compiler.rules.numbers import require, to_int
from oddsmith.compiler.rules.sequences import DICT_VIEW, TABLES, unpack
from oddsmith.random.streams import GOLDEN

_FIRST_SLOTS = 16


def as_table(value: Value) -> Value | None:
    if isinstance(value.form, Fields) and value.form.owner is dict:
        if value.parts[-1].kind == NO_TABLE:
            raise Unsupported("uses a dict whose values differ in type, other than by a fixed key")
        return value.parts[-1]
    return value if value.form in TABLES else None


def make_table(code: Emitter, form: type) -> Value:
    values = code.constant(None) if form is set else make_list(code, [])
    slots = code.call(repeated, (-1,), _FIRST_SLOTS)
    return Value.record(form, make_list(code, []), values, slots)


@Rule
def _parts(code: Emitter, table: Value) -> Value:
    return Value.record(tuple, *table.parts)


def key_hash(code: Emitter, key: Value) -> Value:
    """The twin of the hash by which `core.freezing` lays out a constant table."""
    builder = code.builder
    if isinstance(key.kind, Maybe):
        inner = Value(key.kind.present, key.words[1:])
        return choose(code, key.word, lambda: key_hash(code, inner), lambda: Value.blank(WORD))
    key = plain(code, key)

    def mix(total: Value, part: Value) -> Value:
        word = builder.xor(builder.lshr(total.word, I64(29)), total.word)
        word = builder.xor(word, key_hash(code, part).word)
        return Value.of(WORD, builder.mul(word, I64(GOLDEN)))

    if isinstance(key.kind, Record) and key.kind.is_tuple:
        return reduce(mix, key.parts, Value.blank(WORD))
    if key.form is tuple:
        return code.fold(key, Value.blank(WORD), mix)
    if isinstance(key.kind, Number):
        word = to_int(code, key).word
    elif isinstance(key.kind, Text | Member) or key.kind == NONE:
        word = key.word if key.words else I64(0)
    else:
        raise Unsupported(f"uses {key.kind} as a key")
    return Value.of(WORD, builder.mul(word, I64(GOLDEN)))


_hash = Rule(key_hash)


def _find(table: Any, key: Any) -> tuple[int, int]:
    """A key's slot, and its position or -1."""
    keys, _, slots = _parts(table)
    slot = int(_hash(key) >> 32)
    while True:
        slot &= len(slots) - 1
        position = slots[slot]
        if position < 0 or keys[position] == key:
            return slot, position
        slot += 1


def _index_afresh(table: Any, more: int) -> None:
    keys, _, slots = _parts(table)
    for _ in range(more):
        slots.append(-1)
    for slot in range(len(slots)):
        slots[slot] = -1
    for position, key in enumerate(keys):
        slots[_find(table, key)[0]] = position


def has(table: Any, key: Any) -> bool:
    return _find(table, key)[1] >= 0


def look_up(table: Any, key: Any) -> Any:
    position = _find(table, key)[1]
    require(position >= 0, "looks up a key that is not there")
    return _parts(table)[1][position]


def get(table: Any, key: Any, default: Any = None, /) -> Any:
    position = _find(table, key)[1]
    return _parts(table)[1][position] if position >= 0 else default


def store(table: Any, key: Any, value: Any = None, /) -> None:
    keys, values, slots = _parts(table)
    slot, position = _find(table, key)
    if position < 0:
        slots[slot] = len(keys)
        keys.append(key)
        if values is not None:
            values.append(value)
        if 2 * len(keys) > len(slots):
            _index_afresh(table, 3 * len(slots))
    elif values is not None:
        values[position] = value


def remove(table: Any, key: Any, /) -> Any:
    keys, values, _ = _parts(table)
    position = _find(table, key)[1]
    require(position >= 0, "removes a key that is not there")
    keys.pop(position)
    _index_afresh(table, 0)
    return None if values is None else values.pop(position)


def _discard(table: Any, key: Any, /) -> None:
    if key in table:
        remove(table, key)


def _pop(table: Any, key: Any, /, *default: Any) -> Any:
    return default[0] if len(default) and key not in table else remove(table, key)


def compare_sets(op: Any, a: Any, b: Any) -> Any:
    shared = sum(key in b for key in _parts(a)[0])
    only_a, only_b = len(a) > shared, len(b) > shared
    return op is operator.ne if only_a and only_b else op(only_a, only_b)


def _most_common(counter: Any, n: int | None = None) -> Any:
    ranked = sorted(counter.items(), key=lambda pair: pair[1], reverse=True)
    return ranked if n is None else ranked[: max(n, 0)]


def _set_default(table: Any, key: Any, default: Any = None, /) -> Any:
    if key not in table:
        table[key] = default
    return table[key]


def _view(which: str, code: Emitter, table: Value, /) -> Value:
    keys, values, _ = table.parts
    inner = {"keys": keys, "values": values, "items": Value.record(zip, keys, values)}[which]
    return Value.record(DICT_VIEW, inner)


def _fill(code: Emitter, table: Value, source: Value, /) -> None:
    """Add the items of an iterable to a set, or count them, or store them as pairs in a dict."""
    other = as_table(source)
    if other and other.form is set:
        if table.form is not set:
            raise Unsupported("makes a dict from a set, whose order is arbitrary")
        source = other.parts[0]
    elif other and table.form is not set:
        source = _view("items", code, other)
    elif table.form is Counter:
        code.fold(source, None, lambda _, key: code.call(_tally, table, key))
        return

    def add(_: Value, each: Value) -> Value:
        pair = (each,) if table.form is set else unpack(code, each, 2).parts
        return code.call(store, table, *pair)

    code.fold(source, None, add)


def _tally(counter: Any, key: Any) -> None:
    counter[key] += 1


def _make(form: type, code: Emitter, source: Value | None = None, /) -> Value:
    table = make_table(code, form)
    if source is not None:
        _fill(code, table, source)
    return table


def _copy(code: Emitter, table: Value, /) -> Value:
    return _make(table.form, code, table)


_MAPPING: dict[str, Callable[..., Any]] = {
    **{which: Rule(partial(_view, which)) for which in ("keys", "values", "items")},
    "__setitem__": store,
    "copy": Rule(_copy),
    "get": get,
    "pop": _pop,
    "setdefault": _set_default,
}
METHODS: dict[type, dict[str, Callable[..., Any]]] = {
    dict: _MAPPING | {"update": Rule(_fill), "_update_from_bytecode": Rule(_fill)},
    Counter: _MAPPING | {"most_common": _most_common},
    set: {
        "add": lambda table, key, /: store(table, key),
        "copy": Rule(_copy),
        "discard": _discard,
        "remove": remove,
        "update": Rule(_fill),
    },
}
FUNCTIONS: dict[Any, Callable[..., Any]] = {form: Rule(partial(_make, form)) for form in TABLES}
