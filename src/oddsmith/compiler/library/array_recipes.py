"""NumPy functions written in a few lines of other NumPy functions, with identical results."""

import math
import operator
from typing import Any

import numpy as np

from oddsmith.compiler.core.intrinsics import require
from oddsmith.compiler.values.arrays import all_uncaught, item_type, like


def _row(source: Any) -> Any:
    array = np.asarray(source)
    require(
        array.ndim == 1, "gives this NumPy function an array that is not 1-D; do it for each row"
    )
    return array


def _variance(source: Any, /, *, ddof: int = 0) -> Any:
    deviations = (array := _row(source)) - np.mean(array)
    require(len(array) > ddof, "takes the variance of too few numbers")
    return (deviations * deviations).sum() / (len(array) - ddof)


def _median(source: Any, /) -> Any:
    ordered = np.sort(_row(source))
    return np.mean(ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1])


def _order(source: Any, /) -> Any:
    array = _row(source)
    order = sorted(range(len(array)), key=lambda at: array[at])
    is_strict = all(array[order[at - 1]] < array[order[at]] for at in range(1, len(order)))
    require(is_strict, "calls `argsort` on ties, whose order is arbitrary; use `sorted` with a key")
    return like(np.empty(0, np.int64), order)


def _running_products(source: Any, /) -> Any:
    array = _row(source)
    products = np.array(array, type(array[:0].sum()))
    for position in range(1, len(products)):
        products[position] *= products[position - 1]
    return products


def _insert(source: Any, position: int, value: Any, /) -> Any:
    array, at = _row(source), operator.index(position)
    require(abs(at) <= len(array), "inserts beyond the end of an array")
    return np.concatenate((array[:at], np.full(1, value, item_type(array)), array[at:]))


def _difference(source: Any, unwanted: Any, /) -> Any:
    distinct = np.unique(source)
    return distinct[~np.isin(distinct, unwanted)]


def _intersection(first: Any, second: Any, /) -> Any:
    both = np.unique(np.concatenate((first, second)))
    return both[np.isin(both, first) & np.isin(both, second)]


def _is_close(a: float, b: float, /, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    require(math.isfinite(a) and math.isfinite(b), "compares infinities with `isclose`")
    return np.bool_(abs(a - b) <= atol + rtol * abs(b))


_SHARED: dict[str, Any] = {  # each is a function and a method
    "argsort": _order,
    "cumprod": _running_products,
    "std": lambda source, /, *, ddof=0: np.sqrt(_variance(source, ddof=ddof)),
    "var": _variance,
}
METHODS: dict[type, dict[str, Any]] = {np.ndarray: all_uncaught(_SHARED)}
FUNCTIONS: dict[Any, Any] = all_uncaught(
    {
        **{getattr(np, name): compiled for name, compiled in _SHARED.items()},
        np.average: lambda source, /: np.mean(source),
        np.flatnonzero: lambda source, /: np.nonzero(np.asarray(source).flatten())[0],
        np.insert: _insert,
        np.intersect1d: _intersection,
        np.isclose: _is_close,
        np.median: _median,
        np.setdiff1d: _difference,
        np.vstack: lambda rows, /: np.array([_row(each) for each in rows]),
    }
)
