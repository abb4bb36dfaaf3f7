"""NumPy's arrays, as models use them: tables to look things up in, and small scratch space."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from oddsmith.compiler.core.emitter import Cause, Emitter, Rule
from oddsmith.compiler.core.kinds import (
    BIT,
    I64,
    INT,
    Array,
    Kind,
    NoItem,
    Number,
    Rank,
    Record,
    Unsupported,
    Value,
    rank_of,
)
from oddsmith.compiler.rules.comparisons import equal, truth
from oddsmith.compiler.rules.lists import CHANGES_SHARED, sort
from oddsmith.compiler.rules.numbers import (
    SYMBOLS,
    Operator,
    arithmetic,
    index,
    keep_within,
    number,
    require,
    to_float,
    to_int,
)
from oddsmith.compiler.rules.sequences import (
    array_row,
    in_range,
    indexed,
    item,
    length,
    slice_positions,
)

_DEFAULT_TYPES = {Rank.BOOL: np.bool_, Rank.INT: np.int64, Rank.FLOAT: np.float64}


def shape_of(array: Value) -> list[Value]:
    return array.parts[2 : 2 + array.form.ndim]


def _keys(key: Value) -> list[Value]:
    return key.parts if isinstance(key.kind, Record) and key.form is tuple else [key]


def _position(code: Emitter, array: Value, axis: int, key: Value) -> Any:
    if not isinstance(array.form, Array) or axis >= array.form.ndim:
        raise Unsupported("gives an array too many indices")
    if rank_of(key.kind) == Rank.BOOL or key.form:
        raise Unsupported(f"indexes an array with {key.kind}")
    return in_range(code, index(code, key), shape_of(array)[axis].word)


def take(code: Emitter, array: Value, key: Value) -> Value:
    """An element, or a view."""
    axis, builder = 0, code.builder
    for each in _keys(key):
        if each.form is slice and isinstance(array.form, Array) and axis < array.form.ndim:
            positions = code.call(slice_positions, each, shape_of(array)[axis])
            (start, step, size), words = positions.words, list(array.words)
            stride = 2 + array.form.ndim + axis
            words[0] = code.offset(words[0], builder.mul(start, words[stride]))
            words[2 + axis], words[stride] = size, builder.mul(step, words[stride])
            array, axis = Value(array.kind, tuple(words)), axis + 1
        else:
            array = array_row(code, array, axis, _position(code, array, axis, each))
    return array


def assign(code: Emitter, array: Value, key: Value, value: Value) -> None:
    keys, builder = _keys(key), code.builder
    if len(keys) < array.form.ndim or any(each.form is slice for each in keys):
        if value.form:
            value = code.call(_copy, value)  # it may overlap its target
        code.call(_spread if value.form else _fill, take(code, array, key), value)
        return
    row = take(code, array, Value.record(tuple, *keys[:-1]))
    position = _position(code, row, 0, keys[-1])
    data, writable, _, stride = row.words
    code.guard(writable, CHANGES_SHARED)
    code.store(_cast(code, value, row.form), code.offset(data, builder.mul(position, stride)))


def _cast(code: Emitter, value: Value, form: Array) -> Value:
    if form.item.rank == Rank.BOOL:
        return Value(form.item, truth(code, number(code, value)[0]).words)
    if form.item.rank == Rank.FLOAT:
        return Value(form.item, to_float(code, value).words)
    cause = Cause.WRAPPED if number(code, value)[1].numpy else Cause.HAND_OVER
    return Value.of(form.item, keep_within(code, form.item, to_int(code, value).word, cause))


def _fill(array: Any, value: Any, /) -> None:
    for position in range(len(array)):
        array[position] = value


def _spread(array: Any, values: Any) -> None:
    require(_rank(array) == _rank(values) and len(array) == len(values), "broadcasts an array")
    for position, value in enumerate(values):
        array[position] = value


@Rule
def _rank(code: Emitter, array: Value) -> int:
    return int(array.form.ndim)


def _dtype(dtype: Any) -> np.dtype[Any]:
    thing = dtype.constant if isinstance(dtype, Value) else dtype
    if not isinstance(thing, type | str | np.dtype):
        raise Unsupported("makes an array whose dtype is not a constant")
    return np.dtype(thing)


def _unfilled(code: Emitter, shape: Value, dtype: Any = float) -> Value:
    sizes = [Value.of(INT, index(code, each)) for each in _keys(shape)]
    size, strides = code.constant(1), list[Any]()
    for each in reversed(sizes):
        code.guard(
            code.builder.icmp_signed(">=", each.word, I64(0)), "gives an array a negative size"
        )
        strides.insert(0, size.word)
        size = arithmetic(code, operator.mul, size, each)
    words = code.allocate(size.word), BIT(1), *(each.word for each in sizes), *strides
    return Value(Array(_dtype(dtype), len(sizes)).kind, words)


def _full(code: Emitter, shape: Value, fill_value: Any, dtype: Any = None) -> Value:
    value, kind = number(code, code.constant(fill_value))
    array = _unfilled(code, shape, _natural_type(kind) if dtype is None else dtype)
    code.call(_fill, array, value)
    return array


def _filled(value: int, code: Emitter, shape: Value, dtype: Any = float) -> Value:
    return _full(code, shape, value, dtype)


def _natural_type(kind: Kind) -> Any:
    if not isinstance(kind, Number) or kind.rank not in _DEFAULT_TYPES or kind.limits:
        raise Unsupported(f"makes an array of {kind}; giving a dtype may help")
    return _DEFAULT_TYPES[kind.rank]


def _array(code: Emitter, source: Value, /, dtype: Any = None) -> Value:
    source = indexed(code, source)
    if isinstance(source.form, Array):
        shape, natural = Value.record(tuple, *shape_of(source)), source.form.dtype
    else:
        shape = Value.of(INT, length(code, source))
        code.guard(truth(code, shape).word, "makes an array of nothing")
        try:
            natural = dtype or _natural_type(item(code, source, I64(0)).kind)
        except NoItem:  # which is no fault here: the interpreter goes on
            raise Unsupported("makes an array of nothing") from None
    array = _unfilled(code, shape, dtype or natural)
    code.call(_copy_into, array, source)
    return array


_copy = Rule(_array)


def _copy_into(array: Any, source: Any) -> None:
    for position, each in enumerate(source):
        _copy_one(array, position, each)


@Rule
def _copy_one(code: Emitter, array: Value, position: Value, each: Value) -> None:
    if array.form.ndim == 1:
        assign(code, array, position, number(code, each)[0])
    else:
        code.call(_copy_into, take(code, array, position), each)


def _reduce(code: Emitter, array: Value, start: Any, step: Callable[..., Value]) -> Value:
    """Fold every element, whatever the number of axes."""
    if array.form.ndim == 1:
        return code.fold(array, start, step)
    return code.fold(array, start, lambda total, row: _reduce(code, row, total, step))


def _as_array(code: Emitter, source: Value) -> Value:
    return source if isinstance(source.form, Array) else _array(code, source)


def _sum(code: Emitter, source: Value, /) -> Value:
    array = _as_array(code, source)
    if array.form.item.rank != Rank.FLOAT:
        total = _reduce(code, array, np.int64(0), partial(arithmetic, code, operator.add))
        return (
            Value(Array(np.dtype(np.uint64), 0).item, total.words)
            if array.form.dtype.kind == "u"
            else total
        )
    if array.form.ndim > 1:
        raise Unsupported("sums floats over several axes")
    return Value(array.form.item, code.call(_pairwise_sum, array).words)


def _pairwise_sum(array: Any) -> Any:
    """NumPy adds up to 128 floats in eight lanes."""
    require(len(array) <= 128, "sums more than 128 floats with NumPy")
    total, whole = 0.0, len(array) - len(array) % 8
    if whole:
        lanes = list(array[:8])
        for position in range(8, whole):
            lanes[position % 8] += array[position]
        a, b, c, d, e, f, g, h = lanes
        total = ((a + b) + (c + d)) + ((e + f) + (g + h))
    for position in range(whole, len(array)):
        total += array[position]
    return total


def _count_nonzero(code: Emitter, source: Value, /) -> Value:
    def step(total: Value, each: Value) -> Value:
        return arithmetic(code, operator.add, total, truth(code, each))

    return _reduce(code, _as_array(code, source), np.int64(0), step)


def _extreme(pick: Callable[..., Any], code: Emitter, source: Value, /) -> Value:
    array = _as_array(code, source)
    first = take(code, array, Value.record(tuple, *[code.constant(0)] * array.form.ndim))
    return _reduce(code, array, first, lambda best, each: code.call(_not_nan, pick, best, each))


def _not_nan(pick: Callable[..., Any], best: Any, each: Any) -> Any:
    require(each == each, "takes the min or max of NaN")
    return pick(best, each)


def _sort(array: Any, /) -> None:
    require(_rank(array) == 1, "sorts an array of several axes")
    sort(array)


def _sorted(source: Any, /) -> Any:
    array = np.array(source)
    array.sort()
    return array


def elementwise(code: Emitter, op: Operator, a: Value, b: Value) -> Value:
    """An operator on whole arrays, or on an array and a number."""
    arrays = [each for each in (a, b) if isinstance(each.form, Array)]
    narrow = any(each.form.dtype not in _DEFAULT_TYPES.values() for each in arrays)
    others = [each.kind for each in (a, b) if not isinstance(each.form, Array)]
    if not all(isinstance(kind, Number) for kind in others) or op is operator.pow:
        raise Unsupported(f"uses {op.__name__} on {a.kind} and {b.kind}")
    if (narrow and op not in SYMBOLS) or len({each.form.ndim for each in arrays}) > 1:
        raise Unsupported("does arithmetic on whole arrays that are narrow or differ in shape")

    def element(value: Value) -> Value:
        return Value.blank(value.form.item) if isinstance(value.form, Array) else value

    kind = code.call(op, _one(code, element(a)), _one(code, element(b))).kind
    result = _unfilled(code, Value.record(tuple, *shape_of(arrays[0])), _natural_type(kind))
    code.call(_apply, op, result, a, b)
    return result


def _one(code: Emitter, like: Value) -> Value:
    """A harmless operand of the same kind, to learn the kind of a result."""
    return Value.of(like.kind, like.kind.layout[0](int(rank_of(like.kind) != Rank.BOOL)))


@Rule
def _at(code: Emitter, operand: Value, position: Value, size: Value) -> Value:
    if not isinstance(operand.form, Array):
        return operand
    code.guard(equal(code, shape_of(operand)[0], size).word, "broadcasts an array")
    return take(code, operand, position)


def _apply(op: Operator, result: Any, a: Any, b: Any) -> None:
    size = len(result)
    for position in range(size):
        result[position] = op(_at(a, position, size), _at(b, position, size))


def _scalar(dtype: type, code: Emitter, value: Value, /) -> Value:
    return _cast(code, value, Array(np.dtype(dtype), 0))


def _square_root(code: Emitter, value: Value, /) -> Value:
    value, kind = number(code, value)
    if kind.limits or kind.rank == Rank.BOOL:
        raise Unsupported("takes a square root that NumPy works out in fewer bits")
    return code.call(np.float64, code.call(math.sqrt, value))


METHODS: dict[str, Callable[..., Any]] = {
    "all": lambda array, /: np.count_nonzero(array) == np.array(array).size,
    "any": lambda array, /: np.count_nonzero(array) > 0,
    "copy": _copy,
    "fill": _fill,
    "max": Rule(partial(_extreme, max)),
    "min": Rule(partial(_extreme, min)),
    "sort": _sort,
    "sum": Rule(_sum),
}
FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{getattr(np, name): METHODS[name] for name in ("all", "any", "copy", "max", "min", "sum")},
    **{dtype: Rule(partial(_scalar, dtype)) for dtype in _DEFAULT_TYPES.values()},
    np.arange: lambda *ends: np.array(range(*ends)),
    np.array: _copy,
    np.count_nonzero: Rule(_count_nonzero),
    np.empty: Rule(_unfilled),
    np.full: Rule(_full),
    np.ones: Rule(partial(_filled, 1)),
    np.sort: _sorted,
    np.sqrt: Rule(_square_root),
    np.zeros: Rule(partial(_filled, 0)),
}
