"""Truth, equality and order, and the builtins that rest on them."""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.kinds import (
    BIT,
    BOOL,
    NONE,
    STREAM,
    TEXT,
    Array,
    Fields,
    Known,
    Maybe,
    Member,
    Number,
    Rank,
    Record,
    Text,
    Unsupported,
    Value,
    rank_of,
)
from oddsmith.compiler.core.merging import choose, plain, present, select
from oddsmith.compiler.rules.numbers import Operator, compare
from oddsmith.compiler.rules.sequences import is_tuple
from oddsmith.model.bytecode import MISSING


def truth(code: Emitter, value: Value) -> Value:
    if isinstance(value.constant, bool | int | float | str | None):
        return code.constant(bool(value.constant))
    if isinstance(value.kind, Maybe):
        inner = Value(value.kind.present, value.words[1:])
        return choose(code, value.word, lambda: truth(code, inner), lambda: code.constant(False))
    value = plain(code, value)
    owner = value.form.owner if isinstance(value.form, Fields) else dict
    is_plain_object = not hasattr(owner, "__bool__") and not hasattr(owner, "__len__")
    if isinstance(value.kind, Member) or value.kind == STREAM or is_plain_object:
        return code.constant(True)
    if isinstance(value.kind, Number | Text):
        nothing = code.constant("" if value.kind == TEXT else 0)
        return negate(code, equal(code, value, nothing))
    if isinstance(value.form, Array) or value.form is np.ndarray:
        raise Unsupported("asks whether a whole array is true")
    return truth(code, code.call(len, value))


def negate(code: Emitter, value: Value) -> Value:
    if isinstance(value.constant, bool):
        return code.constant(not value.constant)
    return Value.of(BOOL, code.builder.not_(value.word))


def identical(code: Emitter, a: Value, b: Value) -> Value:
    """`is`, for the values whose identity the language fixes."""
    if isinstance(a.kind, Maybe) or isinstance(b.kind, Maybe):
        return _unless_none(code, identical, a, b)
    if isinstance(a.kind, Known) or isinstance(b.kind, Known):
        return code.constant(a.kind == b.kind)
    if a.kind == b.kind and (isinstance(a.kind, Member) or a.kind == BOOL):
        return Value.of(BOOL, code.builder.icmp_unsigned("==", a.word, b.word))
    raise Unsupported(f"compares {a.kind} with `is`")


def equal(code: Emitter, a: Value, b: Value) -> Value:
    if isinstance(a.kind, Maybe) or isinstance(b.kind, Maybe):
        return _unless_none(code, equal, a, b)
    if isinstance(a.constant, str) and isinstance(b.constant, str):
        return code.constant(bool(a.constant == b.constant))
    a, b = plain(code, a), plain(code, b)
    families = _family(a), _family(b)
    if None in families:
        raise Unsupported(f"compares {a.kind} with {b.kind}")
    if families[0] != families[1] or a.kind == NONE:
        return code.constant(families[0] == families[1])
    if isinstance(a.kind, Number):
        return compare(code, operator.eq, a, b)
    if isinstance(a.kind, Text | Member):
        return Value.of(BOOL, code.builder.icmp_unsigned("==", a.word, b.word))
    if not (isinstance(a.kind, Record) and isinstance(b.kind, Record)):
        return code.call(_same_items, a, b)
    word = BIT(len(a.parts) == len(b.parts))
    for pair in zip(a.parts, b.parts, strict=False):
        word = code.builder.and_(word, equal(code, *pair).word)
    return Value.of(BOOL, word)


def _family(value: Value) -> Any:
    """Values of different families are never equal. None where equality is not supported."""
    if isinstance(value.kind, Number):
        return Number
    if isinstance(value.kind, Text | Member) or value.kind == NONE:
        return value.kind
    return tuple if is_tuple(value) else list if value.form is list else None


def _unless_none(code: Emitter, test: Callable[..., Value], a: Value, b: Value) -> Value:
    if not isinstance(a.kind, Maybe):
        return _unless_none(code, test, b, a)
    inner, absent = Value(a.kind.present, a.words[1:]), Value(a.kind.absent)
    return choose(code, a.word, lambda: test(code, inner, b), lambda: test(code, absent, b))


def _same_items(a: Any, b: Any) -> bool:
    return len(a) == len(b) and all(x == y for x, y in zip(a, b, strict=False))


def ordered(code: Emitter, op: Operator, a: Value, b: Value) -> Value:
    """<, <=, > or >=."""
    a, b = plain(code, a), plain(code, b)
    if _family(a) != _family(b) or _family(a) not in (Number, tuple, list):
        raise Unsupported(f"puts {a.kind} and {b.kind} in order")
    if isinstance(a.kind, Number):
        return compare(code, op, a, b)
    if not (isinstance(a.kind, Record) and isinstance(b.kind, Record)):
        return code.call(_in_order, op, a, b)
    if not a.parts or not b.parts:
        return code.constant(op(len(a.parts), len(b.parts)))
    (x, *xs), (y, *ys) = a.parts, b.parts
    later = partial(ordered, code, op, Value.record(tuple, *xs), Value.record(tuple, *ys))
    return choose(code, equal(code, x, y).word, later, partial(ordered, code, op, x, y))


def _in_order(op: Operator, a: Any, b: Any) -> Any:
    for x, y in zip(a, b, strict=False):
        if x != y:
            return op(x, y)
    return op(len(a), len(b))


def contains(code: Emitter, values: Value, wanted: Value) -> Value:
    """`in`, for anything but a dict or a set."""
    if isinstance(values.constant, str):  # this looks for substrings
        text, ends = values.constant, range(len(values.constant) + 1)
        if len(text) > 100 or plain(code, wanted).kind != TEXT:
            raise Unsupported("searches a long string, or for something that is no string")
        pieces = code.knowledge.once((set, text), lambda: {text[a:b] for a in ends for b in ends})
        return code.call(operator.contains, pieces, wanted)
    if isinstance(values.kind, Record) and values.kind.is_tuple:
        word = BIT(0)
        for part in values.parts:
            word = code.builder.or_(word, equal(code, part, wanted).word)
        return Value.of(BOOL, word)
    if isinstance(values.kind, Known):
        raise Unsupported(f"searches {values.kind}")
    if values.form is range and rank_of(wanted.kind) == Rank.INT:
        return code.call(_in_range, wanted, *values.parts)
    return code.fold(
        values, False, lambda _, each: truth(code, equal(code, each, wanted)), until=True
    )


def _in_range(wanted: int, start: int, step: int, size: int) -> bool:
    steps, rest = divmod(int(wanted) - start, step)
    return not rest and 0 <= steps < size


def _extreme(
    op: Operator, code: Emitter, *values: Value, key: Any = None, default: Any = MISSING
) -> Value:
    """min or max. Of equal items, the first wins."""

    def rated(each: Value) -> Value:
        each = present(code, each)
        return Value.record(
            tuple, each, each if key is None or key.kind == NONE else code.call(key, each)
        )

    def better(best: Value, other: Value) -> Value:
        return select(code, ordered(code, op, other.parts[1], best.parts[1]).word, other, best)

    def step(best: Value, each: Value) -> Value:
        other = rated(each)
        if not isinstance(best.kind, Maybe):
            return other
        so_far = Value(best.kind.present, best.words[1:])
        return choose(code, best.word, lambda: better(so_far, other), lambda: other)

    if len(values) > 1 and default is MISSING:
        return reduce(better, map(rated, values)).parts[0]
    if len(values) != 1:
        raise Unsupported("calls min or max with the wrong arguments")
    is_unordered = values[0].form is set and key is None
    best = code.fold(values[0].parts[0] if is_unordered else values[0], None, step)
    if default is not MISSING:
        return code.call(_or_default, best, default)
    if best.kind == NONE:
        raise Unsupported("takes the min or max of nothing")
    return present(code, best).parts[0]


def _or_default(best: Any, default: Any) -> Any:
    return default if best is None else best[0]


def _all_or_any(until: bool, code: Emitter, values: Value, /) -> Value:
    return code.fold(values, not until, lambda _, each: truth(code, each), until)


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    all: Rule(partial(_all_or_any, False)),
    any: Rule(partial(_all_or_any, True)),
    bool: Rule(lambda code, value, /: truth(code, value)),
    max: Rule(partial(_extreme, operator.gt)),
    min: Rule(partial(_extreme, operator.lt)),
}
