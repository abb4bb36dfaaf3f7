"""NumPy's functions of a whole array: sums (in NumPy's order), extremes, sorts and searches."""

import math
import operator
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Unsupported
from oddsmith.compiler.core.intrinsics import require
from oddsmith.compiler.core.kinds import Value
from oddsmith.compiler.core.merging import splitting
from oddsmith.compiler.values.arrays import (
    Array,
    all_uncaught,
    item_type,
    like,
    new_array,
    rows_of,
    size_from,
    transposed_view,
)
from oddsmith.compiler.values.numbers import (
    INT,
    Number,
    Rank,
    as_float,
    number_kind,
    numpy_result,
)

_NUMBERS = (int, float, np.number)


def _elements(array: Any) -> Iterator[Any]:
    if array.ndim == 1:
        return rows_of(array)
    return (each for row in array for each in _elements(row))


def _as_array(code: Emitter, source: Value, /) -> Value:
    return (
        source if issubclass(source.kind.python_type, np.ndarray) else code.call(new_array, source)
    )


@splitting()
def _asarray(code: Emitter, source: Value, /) -> Value:
    if not isinstance((array := _as_array(code, source)).kind, Array):
        raise Unsupported(f"gives NumPy {array.kind}", "use a list")
    return array


@splitting()
def _sum(code: Emitter, source: Value, /) -> Value:
    item, ndim = (array := code.call(_asarray, source)).form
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
        total += ((a + b) + (c + d)) + ((e + f) + (g + h))
    for position in range(whole, len(array)):
        total += float(array[position])
    return total


def _mean(source: Any, /) -> Any:
    array = _asarray(source)
    require(
        array.size and array.size <= 8192,
        "takes the mean of an empty array, or of over 8,192 numbers",
    )
    return np.array(array, dtype=float).sum() / array.size


def _count_nonzero(source: Any, /) -> Any:
    return np.int64(sum(1 for each in _elements(_asarray(source)) if each))


def _numbers(source: Any) -> Iterator[Any]:
    for each in _elements(_asarray(source)):
        require(each == each, "compares NaN in an array")
        yield each


def _check_zeros(array: Any) -> None:
    """Hand over if the array has both 0.0 and -0.0, as NumPy's order for them varies by machine."""
    if item_type(array) is np.float64:
        signs = sum(math.copysign(1, each) for each in _elements(array) if each == 0)
        zeros = array.size - np.count_nonzero(array)
        require(abs(signs) == zeros, "compares zeros of both signs in an array")


def _extreme(pick: Callable[..., Any], source: Any, /) -> Any:
    found = pick(_numbers(array := _asarray(source)))
    if found == 0:
        _check_zeros(array)
    return found


def _position_of_extreme(pick: Callable[..., Any], source: Any, /) -> Any:
    return np.int64(pick(enumerate(_numbers(source)), key=lambda pair: pair[1])[0])


def _lines(array: Any, axis: int) -> Any:
    """The 1-D views of a 1-D or 2-D array that run along this axis."""
    require(
        array.ndim <= 2 and -array.ndim <= axis < array.ndim,
        "uses an axis that is out of range, or of an array with over two axes",
    )
    return [array] if array.ndim == 1 else list(array if axis % 2 else transposed_view(array))


def _sort(array: Any, /, axis: int = -1) -> None:
    _check_zeros(array)
    for line in _lines(array, axis):
        for position, each in enumerate(sorted(line)):
            line[position] = each


def _sorted(source: Any, /, axis: int = -1) -> Any:
    array = np.array(source)
    array.sort(axis)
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
        raise Unsupported(
            "calls `arange` with a value that may not be an int", "use a list comprehension"
        )
    return code.call(new_array, code.call(range, *ends), np.int64)


def _nonzero(source: Any, /) -> tuple[Any, ...]:
    array = _asarray(source)
    found = [position for position, each in enumerate(_elements(array)) if each]
    positions = like(np.empty(0, np.int64), found)
    if array.ndim == 1:
        return (positions,)
    require(array.ndim == 2, "asks for positions in an array with over two axes; write a loop")
    places = np.empty((len(found), 2), np.int64)  # NumPy also returns columns of one array
    places[:, 0], places[:, 1] = positions // array.shape[1], positions % array.shape[1]
    return places[:, 0], places[:, 1]


def _argwhere(source: Any, /) -> Any:
    axes = _nonzero(source)
    places = np.empty((len(axes), len(axes[0])), np.int64)
    for axis, positions in enumerate(axes):
        places[axis] = positions
    return places.T


def _whole_numbers(source: Any) -> Any:
    array = _asarray(source)
    is_whole = issubclass(item_type(array), np.integer)
    require(
        is_whole and array.ndim == 1,
        "calls a NumPy function that compiles only for 1-D arrays of integers",
    )
    return array


def _bincount(source: Any, /, *, minlength: int = 0) -> Any:
    values = _whole_numbers(source)
    require(values.min() >= 0 and minlength >= 0, "calls `bincount` with a negative number")
    counts = np.zeros(max(int(values.max()) + 1, operator.index(minlength)), np.int64)
    for each in values:
        counts[each] += 1
    return counts


def _distinct(source: Any) -> Any:
    values = _whole_numbers(_asarray(source).flatten())
    return like(values, sorted(set(values.tolist())))


def _with_counts(source: Any) -> tuple[Any, Any]:
    counts, values = Counter(_asarray(source).flatten().tolist()), _distinct(source)
    return values, like(np.empty(0, np.int64), [counts[each] for each in values.tolist()])


def _unique(code: Emitter, source: Value, /, *, return_counts: Any = False) -> Value:
    if not isinstance(is_counted := code.constant(return_counts).constant, bool):
        raise Unsupported(
            "calls `unique` with a `return_counts` that varies", "write True or False"
        )
    return code.call(_with_counts if is_counted else _distinct, source)


def _isin(source: Any, wanted: Any, /) -> Any:
    choices = _asarray([wanted] if isinstance(wanted, _NUMBERS) else wanted)
    require(not isinstance(source, _NUMBERS), "calls `isin` on one number; use `in`")
    array = _asarray(source)
    require(array.ndim == 1, "calls `isin` on an array that is not 1-D; do it for each row")
    return like(np.empty(0, np.bool_), [each in choices for each in array])


def _dot(a: Any, b: Any, /) -> Any:
    products = _whole_numbers(a) * _whole_numbers(b)
    return np.array([products.sum()], item_type(products))[0]


def _product(source: Any, /) -> Any:
    values = _whole_numbers(source)
    return np.array([math.prod(values.tolist())], type(values[:0].sum()))[0]


def _is_equal(a: Any, b: Any, /) -> bool:
    a, b = _asarray(a), _asarray(b)
    return a.shape == b.shape and bool((a == b).all())


def _search(source: Any, value: Any, /, side: str = "left") -> Any:
    values = list(_numbers(array := _asarray(source)))
    require(array.ndim == 1, "searches an array that is not 1-D; do it for each row")
    require(not isinstance(value, np.ndarray), "searches for many values; write a loop")
    require(
        value == value and side in ("left", "right"),
        "calls `searchsorted` with NaN or an invalid `side`",
    )
    return np.int64((bisect_left if side == "left" else bisect_right)(values, value))


def _along(reduce: Callable[[Any], Any], source: Any, axis: Any) -> Any:
    array = _asarray(source)
    require(
        array.ndim == 2 and -2 <= axis < 2,
        "reduces along an axis that is out of range, or of an array that is not 2-D",
    )
    rows = array if axis % 2 else transposed_view(array)
    # From eight floats up, the order of adding depends on how NumPy has laid the array out.
    is_ordered = item_type(array) is not np.float64 or rows.shape[1] < 8
    require(is_ordered, "reduces floats along an axis; do it for each row")
    return np.array([reduce(row) for row in rows])


def _reduce(reduce: Any, code: Emitter, source: Value, /, axis: Value | None = None) -> Value:
    if axis is None or axis.constant is None:
        return code.call(reduce, source)
    return code.call(_along, reduce, source, size_from(code, axis))


def _running_sums(source: Any, /, axis: int | None = None) -> Any:
    array = _asarray(source).flatten() if axis is None else _asarray(source)
    sums = np.array(array, type(np.zeros(0, item_type(array)).sum()))
    for line in _lines(sums, 0 if axis is None else axis):
        for position in range(1, len(line)):
            line[position] += line[position - 1]
    return sums


_REDUCING: dict[str, Any] = {
    "all": lambda array, /: np.count_nonzero(array) == _asarray(array).size,
    "any": lambda array, /: np.count_nonzero(array) > 0,
    "argmax": lambda array, /: _position_of_extreme(max, array),
    "argmin": lambda array, /: _position_of_extreme(min, array),
    "max": lambda array, /: _extreme(max, array),
    "mean": _mean,
    "min": lambda array, /: _extreme(min, array),
    "prod": _product,
    "sum": _sum,
}
_SHARED: dict[str, Any] = {  # each is a function and a method
    **{name: Rule(partial(_reduce, reduce)) for name, reduce in _REDUCING.items()},
    "copy": new_array,
    "cumsum": _running_sums,
    "dot": _dot,
    "nonzero": _nonzero,
    "searchsorted": _search,
}
METHODS: dict[type, dict[str, Any]] = {
    np.ndarray: all_uncaught(
        {
            **_SHARED,
            "astype": lambda array, dtype, /: np.array(array, dtype),
            "sort": _sort,
            "tolist": _to_list,
        }
    )
}
FUNCTIONS: dict[Any, Any] = all_uncaught(
    {
        **{getattr(np, name): compiled for name, compiled in _SHARED.items()},
        np.amax: _SHARED["max"],
        np.amin: _SHARED["min"],
        np.argwhere: _argwhere,
        np.array_equal: _is_equal,
        np.bincount: _bincount,
        np.isin: _isin,
        np.unique: Rule(_unique),
        np.arange: Rule(_arange),
        np.asarray: splitting()(_as_array),
        np.count_nonzero: Rule(partial(_reduce, _count_nonzero)),
        np.sort: _sorted,
        np.sqrt: _square_root,
    }
)
