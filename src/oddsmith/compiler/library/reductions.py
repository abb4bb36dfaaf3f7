"""The builtins that go through an iterable and give one value."""

import math
import operator
import sys
from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.intrinsics import require
from oddsmith.compiler.core.kinds import NONE, Value, members_of
from oddsmith.compiler.core.members import STAR
from oddsmith.compiler.core.merging import select
from oddsmith.compiler.values.iterators import stepped
from oddsmith.compiler.values.numbers import INT
from oddsmith.compiler.values.sets import Set
from oddsmith.compiler.values.texts import Text
from oddsmith.compiler.values.tuples import Tuple
from oddsmith.model.bytecode import MISSING
from oddsmith.model.reading import primitives

_COMPENSATES_INTS = sys.version_info >= (3, 14)


def _plain_sum(values: Iterable[Any], /, start: Any = 0) -> Any:
    require(not isinstance(start, str), "sums strings; use join")
    for each in values:
        start = start + each
    return start


def _compensated_sum(values: Iterable[Any], /, start: Any = 0) -> Any:
    """`sum` from Python 3.12, which uses compensated summation until it meets another type."""
    require(not isinstance(start, str), "sums strings; use join")
    total, lost, is_plain = start, 0.0, type(start) is int or type(start) is float
    for each in values:
        is_float = type(each) is float
        if type(total) is float and is_plain and (is_float or isinstance(each, int)):
            before, term = float(total), float(each)
            total = after = before + term
            if is_float or _COMPENSATES_INTS:
                lost += before - after + term if abs(before) >= abs(term) else term - after + before
        else:
            if type(total) is float and lost and math.isfinite(lost):
                total = float(total) + lost
            lost, is_plain = 0.0, is_plain and (is_float or type(each) is int or type(each) is bool)
            total = total + each
    return float(total) + lost if type(total) is float and lost and math.isfinite(lost) else total


def _product(values: Iterable[Any], /, *, start: Any = 1) -> Any:
    for each in values:
        start = start * each
    return start


def _any(values: Iterable[Any], /) -> bool:
    for each in values:  # noqa: SIM110
        if each:
            return True
    return False


def _all(values: Iterable[Any], /) -> bool:
    for each in values:  # noqa: SIM110
        if not each:
            return False
    return True


def in_any_order(code: Emitter, values: Value, key: Value) -> Value:
    """`values`, for a caller whose result does not depend on their order.

    A set of ints or strings is then iterated in any order, provided that there is no `key`.
    """
    if isinstance(values.kind, Set) and key.kind == NONE:
        members = members_of(values.kind.items.kind)
        if all(each is INT or isinstance(each, Text) for each in members):
            return code.call(_unordered, values)
    return values


def _unordered(items: Any) -> Any:
    return items._unordered()


def _extreme(
    beats: Callable[..., Any],
    code: Emitter,
    /,
    *values: Value,
    key: Any = None,
    default: Any = MISSING,
    **rest: Value,
) -> Value:
    """min or max. Of equal items, the first wins."""
    key = code.constant(key)
    if rest.keys() == {STAR} and default is MISSING:
        items = code.call(primitives.joined, Tuple.of(*values), rest[STAR])
        code.call(
            require,
            code.call(operator.gt, code.call(len, items), 1),
            "calls min or max on one item with *",
        )
        return code.call(_best, beats, items, key, default)
    if rest:
        raise Unsupported("calls min or max with keywords that do not compile")
    if len(values) == 1:
        return code.call(_best, beats, in_any_order(code, values[0], key), key, default)
    if not values or default is not MISSING:
        raise Fault("calls min or max with the wrong arguments")

    def rated(each: Value) -> Value:
        return Tuple.of(each) if key.kind == NONE else Tuple.of(each, code.call(_rate, key, each))

    def better(best: Value, other: Value) -> Value:
        wins = code.call(bool, code.call(beats, other.parts[-1], best.parts[-1]))
        if isinstance(wins.constant, bool):
            return other if wins.constant else best
        return select(code, wins.word, other, best)

    return reduce(better, map(rated, map(code.shared, values))).parts[0]


@Rule
def _rate(code: Emitter, key: Value, item: Value) -> Value:
    return item if key.kind == NONE else code.call(key, item)


def _best(beats: Callable[..., Any], values: Iterable[Any], key: Any, default: Any) -> Any:
    first = stepped(primitives.iterate(values))
    if first is None:
        if default is MISSING:
            raise ValueError
        return default
    best, others = first
    highest = _rate(key, best)
    for each in others:
        if beats(rating := _rate(key, each), highest):
            best, highest = each, rating
    return best


FUNCTIONS: dict[Any, Any] = {
    all: _all,
    any: _any,
    math.prod: _product,
    max: Rule(partial(_extreme, operator.gt)),
    min: Rule(partial(_extreme, operator.lt)),
    sum: _plain_sum if sys.version_info < (3, 12) else _compensated_sum,
}
