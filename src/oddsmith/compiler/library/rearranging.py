"""NumPy's functions that join, cut and reshape arrays. Where NumPy gives a view, so do these."""

import math
import operator
from functools import partial
from typing import Any

import numpy as np

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Unsupported
from oddsmith.compiler.core.intrinsics import require
from oddsmith.compiler.core.kinds import Value
from oddsmith.compiler.core.merging import splitting
from oddsmith.compiler.values import tuples
from oddsmith.compiler.values.arrays import (
    BY_COLUMNS,
    Array,
    all_uncaught,
    as_row,
    item_of,
    item_type,
    like,
    shape_of,
    size_from,
    unfilled,
)
from oddsmith.compiler.values.numbers import Number
from oddsmith.compiler.values.tuples import Tuple


def _line_of(takes_numbers: bool, code: Emitter, value: Value) -> Value:
    is_number = takes_numbers and isinstance(value.kind, Number)
    array = code.call(np.asarray, Tuple.of(value) if is_number else value)
    if not isinstance(array.kind, Array) or array.form.ndim > 1:
        raise Unsupported("joins arrays of several axes or types", "join lists")
    return array


def _concatenate(takes_numbers: bool, code: Emitter, sources: Value, /) -> Value:
    if not (parts := tuples.parts_of(code, sources)):
        raise Unsupported("joins a list of arrays", "give them as a tuple")
    lines = [_line_of(takes_numbers, code, each) for each in parts]
    item = item_of(np.result_type(*(each.form.item.python_type for each in lines)))
    joined = unfilled(code, code.call(sum, Tuple.of(*(it.parts[2] for it in lines))), item)
    start = code.constant(0)
    for each in lines:
        start = code.call(_place, joined, start, each)
    return joined


def _place(array: Any, start: int, values: Any) -> int:
    array[start : start + len(values)] = values
    return start + len(values)


def _resolved(size: int, shape: Any, total: int) -> int:
    """The size of one axis in `reshape`, where -1 stands for whatever the other axes leave."""
    known = math.prod([each for each in shape if each != -1])
    require(
        known > 0 and size >= -1 and shape.count(-1) < 2,
        "reshapes an array to an empty or invalid shape",
    )
    return total // known if size == -1 else size


@splitting(2)
def _reshape(code: Emitter, source: Value, first: Value, /, *rest: Value) -> Value:
    array = code.call(np.asarray, source)
    if array.form.ndim > 1 and code.compilation.cell(BY_COLUMNS).is_set:
        raise Unsupported("reshapes an array that may be transposed", "flatten it first")
    given = (not rest and tuples.parts_of(code, first)) or (first, *rest)
    wanted = Tuple.of(*(size_from(code, each) for each in given))
    total = code.call(len, code.call(as_row, array))
    shape = [code.call(_resolved, each, wanted, total) for each in wanted.parts]
    steps = [Tuple.of(code.constant(1), *shape[axis + 1 :]) for axis in range(len(shape))]
    fits = code.call(operator.eq, code.call(math.prod, Tuple.of(*shape)), total)
    code.guard(fits.word, "gives an array a shape of another size")
    words = (each.word for each in (*shape, *(code.call(math.prod, it) for it in steps)))
    return Value(Array.having(array.form.item, len(shape)), (*array.words[:2], *words))


def _flatten(array: Any, /) -> Any:
    return as_row(np.array(array)) if array.size else np.empty(0, item_type(array))


@splitting()
def _diagonal(code: Emitter, source: Value, /) -> Value:
    if (array := code.call(np.asarray, source)).form.ndim != 2:
        raise Unsupported("takes the diagonal of an array that is not 2-D", "write a loop")
    data, _, _, _, down, across = array.words
    size, is_writable = code.call(min, *shape_of(array)).word, code.constant(False).word
    words = data, is_writable, size, code.op("add", down, across)
    return Value(Array.having(array.form.item, 1), words)


def _row(source: Any) -> Any:
    array = np.asarray(source)
    require(array.ndim == 1, "rearranges an array that is not 1-D; do it for each row")
    return array


def _delete(source: Any, unwanted: Any, /) -> Any:
    require(
        not isinstance(unwanted, (bool, np.bool_)), "calls `np.delete` with a bool as the position"
    )
    is_kept = np.ones(len(array := _row(source)), np.bool_)
    is_kept[np.asarray(unwanted).flatten() if isinstance(unwanted, tuple) else unwanted] = False
    return array[is_kept]


def _roll(source: Any, shift: int, /) -> Any:
    array, steps = _row(source), operator.index(shift)
    return like(array, [array[(at - steps) % len(array)] for at in range(len(array))])


def _differences(source: Any, /) -> Any:
    array = _row(source)
    return array[1:] - array[:-1]


def _repeat(source: Any, counts: Any, /) -> Any:
    array = _row(source)
    times = [counts] * len(array) if isinstance(counts, (int, np.integer)) else list(counts)
    require(len(times) == len(array) and min(times) >= 0, "gives `repeat` counts that do not fit")
    return like(array, [each for at, each in enumerate(array) for _ in range(times[at])])


def _tile(source: Any, count: int, /) -> Any:
    require(count >= 0, "repeats a negative number of times")
    return like(array := _row(source), [each for _ in range(count) for each in array])


_SHARED: dict[str, Any] = {  # each is a function and a method
    "diagonal": _diagonal,
    "ravel": Rule(lambda code, array, /: code.call(_reshape, array, -1)),
    "repeat": _repeat,
    "reshape": _reshape,
    "trace": lambda array, /: np.diagonal(array).sum(),
    "transpose": Rule(lambda code, it, /: code.call(getattr, code.call(np.asarray, it), "T")),
}
METHODS: dict[type, dict[str, Any]] = {np.ndarray: all_uncaught(_SHARED) | {"flatten": _flatten}}
FUNCTIONS: dict[Any, Any] = all_uncaught(
    {
        **{getattr(np, name): compiled for name, compiled in _SHARED.items()},
        np.append: lambda array, values, /: np.hstack((array, values)),
        np.concatenate: Rule(partial(_concatenate, False)),
        np.delete: _delete,
        np.diag: _diagonal,
        np.diff: _differences,
        np.flip: lambda array, /: _row(array)[::-1],
        np.fliplr: lambda array, /: np.asarray(array)[:, ::-1],
        np.flipud: lambda array, /: np.asarray(array)[::-1],
        np.hstack: Rule(partial(_concatenate, True)),
        np.reshape: Rule(lambda code, array, shape, /: code.call(_reshape, array, shape)),
        np.roll: _roll,
        np.tile: _tile,
    }
)
