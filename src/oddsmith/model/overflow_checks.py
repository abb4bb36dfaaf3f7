"""Predicts whether a NumPy call would make an integer wrap around.

Each `in_...` check takes the function and its arguments, changes none of them, and returns an
`Overflow` or None. Most do the work twice, once as asked and once in floats. A result that wrapped
is off by a multiple of 2**bits, which is far more than the rounding error of floats.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Call = Callable[..., Any]

_NUMPY = (np.ndarray, np.generic)
_ARRAY_LIKE = (*_NUMPY, list, tuple, range)

# Each ufunc whose result can outgrow its operands, with a ufunc and a dtype that have room for it.
_GROWING = "add subtract multiply negative absolute square power matmul vecdot matvec vecmat"
_WIDER: dict[Any, tuple[Any, Any]] = {
    **{vars(np)[name]: (vars(np)[name], float) for name in _GROWING.split() if name in vars(np)},
    np.lcm: (np.lcm, object),
    np.left_shift: (np.frompyfunc(lambda x, bits: x << min(max(bits, 0), 65), 2, 1), object),
}

# By method, the ufuncs that cannot overflow 64 bits on a few operands that fit in 31 bits.
_SAFE_FOR_SMALL_INTS: dict[str, set[Any]] = {
    "__call__": {np.add, np.subtract, np.multiply},
    "reduce": {np.add},
    "accumulate": {np.add},
}

# For each method of a ufunc: its number of operands, if fixed, and its later positional arguments.
UFUNC_METHODS = {
    "__call__": (None, ("out",)),
    "outer": (2, ()),
    "reduce": (1, ("axis", "dtype", "out", "keepdims", "initial", "where")),
    "accumulate": (1, ("axis", "dtype", "out")),
    "reduceat": (2, ("axis", "dtype", "out")),
}


class Overflow(NamedTuple):
    """A number, and the integer dtype that it does not fit in."""

    number: Any
    dtype: Any


def in_ufunc(method: str, call: Call, ufunc: Any, /, *args: Any, **options: Any) -> Overflow | None:
    if (
        ufunc in _SAFE_FOR_SMALL_INTS.get(method, ())
        and options.keys() <= {"axis"}
        and len(args) <= (ufunc.nin if method == "__call__" else 1)
        and all(map(_is_small, args))
    ):
        return None
    count, names = UFUNC_METHODS[method]
    count = count or ufunc.nin
    operands = args[:count]
    options.update(zip(names, args[count:], strict=False))
    out = options.pop("out", None)
    out = out[0] if isinstance(out, tuple) else out
    # A ufunc with one signature may come from `frompyfunc`, and would run the model's code twice.
    may_wrap = ufunc in _WIDER or (_is_integer(out) and ufunc.ntypes > 1)
    if not (may_wrap and all(map(_holds_integers, operands))):
        return None
    if method == "__call__" and "where" in options:
        operands = _selected(operands, options.pop("where"))
    if "dtype" in names and out is not None and options.get("dtype") is None:
        options["dtype"] = np.result_type(out, np.asarray(operands[0]))  # as NumPy chooses it
    with np.errstate(all="ignore"):
        result, overflow = call(ufunc, *operands, **options), None
        if ufunc in _WIDER and _is_integer(result):
            wider, options["dtype"] = _WIDER[ufunc]
            overflow = _difference(result, call(wider, *operands, **options))
    return overflow or (_outside(result, out.dtype) if _is_integer(out) else None)


def in_operator(ufunc: Any, is_reflected: bool, _: Call, /, *operands: Any) -> Overflow | None:
    """Check a scalar's operator, which has code of its own and does not call the ufunc."""
    return in_ufunc("__call__", _call, ufunc, *operands[:2][:: -1 if is_reflected else 1])


def in_total(ufunc: Any, _: Call, array: Any, /, *args: Any, **options: Any) -> Overflow | None:
    """Check an array's `sum` or `prod`, which call the ufunc's unpatched `reduce`."""
    options = options if args else {"axis": None} | options
    return in_ufunc("reduce", np.ufunc.reduce, ufunc, array, *args, **options)


def in_function(call: Call, /, *args: Any, **options: Any) -> Overflow | None:
    """Check a function that gives the same result for floats as for integers, such as `dot`."""
    if not all(isinstance(each, str) or _holds_integers(each) for each in args):
        return None
    out = options.pop("out", None)
    with np.errstate(all="ignore"):
        result = call(*map(_copy, args), **options)  # copied, as one may be an `out`
        options.pop("dtype", None)
        floats = (np.array(each, float) if isinstance(each, _ARRAY_LIKE) else each for each in args)
        overflow = _difference(result, call(*floats, **options))
    return overflow or (_outside(result, out.dtype) if _is_integer(out) else None)


def in_update(call: Call, target: Any, /, *args: Any, **options: Any) -> Overflow | None:
    """Check a function that writes into its first argument, such as `put`."""
    if not _is_integer(target):
        return None
    result, expected = np.array(target), np.array(target, float)
    with np.errstate(all="ignore"):
        call(result, *args, **options)
        call(expected, *args, **options)
        return _difference(result, expected)


def in_ufunc_at(call: Call, ufunc: Any, target: Any, /, *args: Any) -> Overflow | None:
    if not (ufunc in _WIDER and _is_integer(target)):
        return None
    wider, dtype = _WIDER[ufunc]
    result, expected = np.array(target), np.array(target, dtype)
    with np.errstate(all="ignore"):
        call(ufunc, result, *args)
        call(wider, expected, *args)
        return _difference(result, expected)


def in_astype(_: Call, array: Any, /, dtype: Any, *args: Any, **options: Any) -> Overflow | None:
    return _outside(array, np.dtype(dtype))


def in_constructor(_: Call, /, *args: Any, **options: Any) -> Overflow | None:
    """Check a function such as `array`, which takes values and then a dtype."""
    dtype = args[1] if len(args) > 1 else options.get("dtype")
    values = args[0] if args else options.get("object", options.get("a"))
    return None if dtype is None else _outside(values, np.dtype(dtype))


def in_assignment(_: Call, target: Any, key: Any, values: Any, /) -> Overflow | None:
    overflow = _outside(values, (target.base if isinstance(target, np.flatiter) else target).dtype)
    return overflow if overflow and np.size(target[key]) else None


def in_conversion(_: Call, scalar: Any, value: Any = 0, /) -> Overflow | None:
    return _outside(value, scalar.dtype)


def _call(ufunc: Any, *operands: Any, **options: Any) -> Any:
    return ufunc(*operands, **options)


def _copy(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) else value


def _is_small(value: Any) -> bool:
    """Whether `value` is an int, or an int64 array of at most 100 items, that fits in 31 bits."""
    if type(value) is np.ndarray and value.dtype == np.int64 and 0 < value.size <= 100:
        listed: list[int] = value.ravel().tolist()
        return min(listed) > -(2**31) and max(listed) < 2**31
    return type(value) in (int, np.int64) and -(2**31) < int(value) < 2**31


def _is_integer(value: Any) -> bool:
    return isinstance(value, _NUMPY) and value.dtype.kind in "iu"


def _holds_integers(value: Any) -> bool:
    return isinstance(value, (int, *_ARRAY_LIKE)) and np.asarray(value).dtype.kind in "iub"


def _selected(operands: tuple[Any, ...], where: Any) -> tuple[Any, ...]:
    """The operands' items where the mask is true.

    Python's ints are left as they are, since they take the type of the other operand.
    """
    mask, *spread = np.broadcast_arrays(np.asarray(where, bool), *operands)
    pairs = zip(operands, spread, strict=True)
    return tuple(each if isinstance(each, int) else whole[mask] for each, whole in pairs)


def _difference(result: Any, expected: Any) -> Overflow | None:
    if not _is_integer(result) or (result.size < 100 and _is_equal(result, expected)):
        return None
    expected = np.asarray(expected, None if isinstance(expected, _NUMPY) else object)
    # NaN is no overflow: it comes from infinity times zero, where integers rightly give zero.
    error = abs(expected - np.asarray(result).astype(expected.dtype))
    wrapped = error >= 256.0**result.itemsize / 2
    return Overflow(expected[wrapped][0], result.dtype) if np.count_nonzero(wrapped) else None


def _is_equal(result: Any, expected: Any) -> bool:
    """For a few numbers, this is several times faster than any arithmetic on arrays."""
    return bool(result.tolist() == np.asarray(expected).tolist())


def _outside(values: Any, dtype: Any) -> Overflow | None:
    if dtype.kind in "iu" and isinstance(values, list | tuple):
        return next(filter(None, (_outside(each, dtype) for each in values)), None)
    if dtype.kind not in "iu" or not isinstance(values, _NUMPY):
        return None  # NumPy itself checks Python's numbers
    if values.dtype != dtype and values.dtype.kind in "iuf" and values.size:
        limits = np.iinfo(dtype)
        for extreme in values.min().item(), values.max().item():
            if extreme <= limits.min - 1 or extreme >= limits.max + 1:  # fractions are cut off
                return Overflow(extreme, dtype)
    return None
