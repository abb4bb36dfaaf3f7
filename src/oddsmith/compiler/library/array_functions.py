"""NumPy's functions of a whole array: sums in its own order, extremes, sorts and joins."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Unsupported
from oddsmith.compiler.core.kinds import Value
from oddsmith.compiler.core.merging import splitting
from oddsmith.compiler.library.intrinsics import require
from oddsmith.compiler.values import tuples
from oddsmith.compiler.values.arrays import Array, item_of, new_array, rows_of, unfilled
from oddsmith.compiler.values.numbers import (
    INT,
    Number,
    Rank,
    as_float,
    number_kind,
    numpy_result,
)


def _elements(array: Any) -> Iterator[Any]:
    if array.ndim == 1:
        return rows_of(array)
    return (each for row in array for each in _elements(row))


def _as_array(code: Emitter, source: Value, /) -> Value:
    return source if isinstance(source.kind, Array) else code.call(new_array, source)


_asarray = splitting()(_as_array)


@splitting()
def _sum(code: Emitter, source: Value, /) -> Value:
    item, ndim = (array := _as_array(code, source)).form
    if item.rank != Rank.FLOAT:
        total = code.call(_whole_sum, array).word
        return Value.of(number_kind(type(np.ones(1, item.python_type).sum())), total)
    if ndim > 1:
        raise Unsupported("sums floats over several axes", "sum each row")
    return Value.of(item, as_float(code, code.call(_pairwise_sum, array)))


def _whole_sum(array: Any) -> int:
    return sum(int(each) for each in _elements(array))


def _pairwise_sum(array: Any) -> float:
    """NumPy adds up to 128 floats in eight lanes, and splits more in two."""
    if len(array) > 128:
        half = len(array) // 2 - len(array) // 2 % 8
        return _pairwise_sum(array[:half]) + _pairwise_sum(array[half:])
    total, whole = 0.0, len(array) - len(array) % 8
    if whole:
        lanes = [float(each) for each in array[:8]]
        for position in range(8, whole):
            lanes[position % 8] += float(array[position])
        a, b, c, d, e, f, g, h = lanes
        total = ((a + b) + (c + d)) + ((e + f) + (g + h))
    for position in range(whole, len(array)):
        total += float(array[position])
    return total


def _mean(source: Any, /) -> Any:
    array = _asarray(source)
    require(array.size and array.size <= 8192, "takes the mean of nothing, or of a long array")
    return np.array(array, dtype=float).sum() / array.size


def _count_nonzero(source: Any, /) -> Any:
    return np.int64(sum(1 for each in _elements(_asarray(source)) if each))


def _numbers(source: Any) -> Iterator[Any]:
    for each in _elements(_asarray(source)):
        require(each == each, "compares NaN in an array")
        yield each


def _where_is(pick: Callable[..., Any], source: Any, /) -> Any:
    return np.int64(pick(enumerate(_numbers(source)), key=lambda pair: pair[1])[0])


def _sort(array: Any, /) -> None:
    require(array.ndim == 1, "sorts an array of several axes; sort each row")
    for position, each in enumerate(sorted(array)):
        array[position] = each


def _sorted(source: Any, /) -> Any:
    array = np.array(source)
    array.sort()
    return array


def _to_list(array: Any, /) -> Any:
    return [each.item() if array.ndim == 1 else each.tolist() for each in array]


@splitting()
def _square_root(code: Emitter, value: Value, /) -> Value:
    if not isinstance(value.kind, Number) or numpy_result(np.sqrt, value.kind).rank != Rank.FLOAT:
        raise Unsupported(f"takes the square root of {value.kind}", "use math.sqrt in a loop")
    return code.call(np.float64, code.call(math.sqrt, value))


def _arange(code: Emitter, *ends: Value) -> Value:
    if any(each.kind is not INT for each in ends):
        raise Unsupported("calls `arange` with what may not be an int", "use a list comprehension")
    return code.call(new_array, code.call(range, *ends))


def _line_of(takes_numbers: bool, code: Emitter, value: Value) -> Value:
    is_number = takes_numbers and isinstance(value.kind, Number)
    array = code.call(_asarray, tuples.Tuple.of(value) if is_number else value)
    if not isinstance(array.kind, Array) or array.form.ndim > 1:
        raise Unsupported("joins arrays of several axes or types", "join lists")
    return array


def _concatenate(takes_numbers: bool, code: Emitter, sources: Value, /) -> Value:
    if not (parts := tuples.parts_of(code, sources)):
        raise Unsupported("joins a list of arrays", "give them as a tuple")
    lines = [_line_of(takes_numbers, code, each) for each in parts]
    item = item_of(np.result_type(*(each.form.item.python_type for each in lines)))
    joined = unfilled(code, code.call(sum, tuples.Tuple.of(*(it.parts[2] for it in lines))), item)
    start = code.constant(0)
    for each in lines:
        start = code.call(_place, joined, start, each)
    return joined


def _place(array: Any, start: int, values: Any) -> int:
    array[start : start + len(values)] = values
    return start + len(values)


def _nonzero(source: Any, /) -> tuple[Any]:
    array = _asarray(source)
    require(array.ndim == 1, "asks for positions in a table; write a loop")
    positions = np.empty(np.count_nonzero(array), np.int64)
    for number, position in enumerate(at for at, each in enumerate(array) if each):
        positions[number] = position
    return (positions,)


def _running_sums(source: Any, /) -> Any:
    array = _asarray(source)
    require(array.ndim == 1, "takes running sums of a table; do it for each row")
    sums = np.array(array, type(array[:0].sum()))
    for position in range(1, len(sums)):
        sums[position] += sums[position - 1]
    return sums


_REDUCING: dict[str, Any] = {
    "all": lambda array, /: np.count_nonzero(array) == _asarray(array).size,
    "any": lambda array, /: np.count_nonzero(array) > 0,
    "argmax": lambda array, /: _where_is(max, array),
    "argmin": lambda array, /: _where_is(min, array),
    "copy": new_array,
    "cumsum": _running_sums,
    "max": lambda array, /: max(_numbers(array)),
    "mean": _mean,
    "min": lambda array, /: min(_numbers(array)),
    "nonzero": _nonzero,
    "sum": _sum,
}
METHODS: dict[type, dict[str, Any]] = {
    np.ndarray: {
        **_REDUCING,
        "astype": lambda array, dtype, /: np.array(array, dtype),
        "sort": _sort,
        "tolist": _to_list,
    }
}
FUNCTIONS: dict[Any, Any] = {
    **{getattr(np, name): compiled for name, compiled in _REDUCING.items()},
    np.append: lambda array, values, /: np.hstack((array, values)),
    np.arange: Rule(_arange),
    np.asarray: _asarray,
    np.concatenate: Rule(partial(_concatenate, False)),
    np.count_nonzero: _count_nonzero,
    np.hstack: Rule(partial(_concatenate, True)),
    np.sort: _sorted,
    np.sqrt: _square_root,
}
