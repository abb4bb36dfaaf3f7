"""Foresees whether a call of NumPy would wrap an integer around.

Each check takes the function and its arguments, changes none of them, and gives a `Misfit` or None.
Most do the work twice, as asked and in floats. A result that wrapped is off by a multiple of
2**bits, which is far more than floats are off by rounding.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Call = Callable[..., Any]

_NUMPY = (np.ndarray, np.generic)
_ARRAY_LIKE = (*_NUMPY, list, tuple, range)

# Each ufunc whose result can outgrow its operands, with a ufunc and a dtype that have room for it.
_GROWING = "add subtract multiply negative absolute square power matmul vecdot matvec vecmat"
_ROOMY: dict[Any, tuple[Any, Any]] = {
    **{vars(np)[name]: (vars(np)[name], float) for name in _GROWING.split() if name in vars(np)},
    np.lcm: (np.lcm, object),
    np.left_shift: (np.frompyfunc(lambda x, bits: x << min(max(bits, 0), 65), 2, 1), object),
}

# Those that cannot make 64-bit integers wrap if each fits in 31 bits, by method.
_MODEST: dict[str, set[Any]] = {
    "__call__": {np.add, np.subtract, np.multiply},
    "reduce": {np.add},
    "accumulate": {np.add},
}

# For each method of a ufunc: how many operands it takes, if that is fixed, and what follows them.
UFUNC_METHODS = {
    "__call__": (None, ("out",)),
    "outer": (2, ()),
    "reduce": (1, ("axis", "dtype", "out", "keepdims", "initial", "where")),
    "accumulate": (1, ("axis", "dtype", "out")),
    "reduceat": (2, ("axis", "dtype", "out")),
}


class Misfit(NamedTuple):
    number: Any
    dtype: Any


def in_ufunc(method: str, call: Call, ufunc: Any, /, *args: Any, **options: Any) -> Misfit | None:
    if (
        ufunc in _MODEST.get(method, ())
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
    # A ufunc of one loop may be `frompyfunc`, which must not call the model's code twice.
    may_wrap = ufunc in _ROOMY or (_is_integer(out) and ufunc.ntypes > 1)
    if not (may_wrap and all(map(_holds_integers, operands))):
        return None
    if method == "__call__" and "where" in options:
        operands = _selected(operands, options.pop("where"))
    if "dtype" in names and out is not None and options.get("dtype") is None:
        options["dtype"] = np.result_type(out, np.asarray(operands[0]))  # as NumPy chooses it
    with np.errstate(all="ignore"):
        result, misfit = call(ufunc, *operands, **options), None
        if ufunc in _ROOMY and _is_integer(result):
            roomy, options["dtype"] = _ROOMY[ufunc]
            misfit = _difference(result, call(roomy, *operands, **options))
    return misfit or (_outside(result, out.dtype) if _is_integer(out) else None)


def in_operator(ufunc: Any, is_reflected: bool, _: Call, /, *operands: Any) -> Misfit | None:
    """A scalar's operator, which has code of its own and does not call the ufunc."""
    return in_ufunc("__call__", _call, ufunc, *operands[:2][:: -1 if is_reflected else 1])


def in_total(ufunc: Any, _: Call, array: Any, /, *args: Any, **options: Any) -> Misfit | None:
    """An array's `sum` or `prod`, which holds on to the ufunc's original `reduce`."""
    options = options if args else {"axis": None} | options
    return in_ufunc("reduce", np.ufunc.reduce, ufunc, array, *args, **options)


def in_function(call: Call, /, *args: Any, **options: Any) -> Misfit | None:
    """A function that gives the same for floats as for integers, such as `dot`."""
    if not all(isinstance(each, str) or _holds_integers(each) for each in args):
        return None
    out = options.pop("out", None)
    with np.errstate(all="ignore"):
        result = call(*map(_copy, args), **options)  # one of which may be an `out`
        options.pop("dtype", None)
        floats = (np.array(each, float) if isinstance(each, _ARRAY_LIKE) else each for each in args)
        misfit = _difference(result, call(*floats, **options))
    return misfit or (_outside(result, out.dtype) if _is_integer(out) else None)


def in_update(call: Call, target: Any, /, *args: Any, **options: Any) -> Misfit | None:
    """A function that writes into its first argument, such as `put`."""
    if not _is_integer(target):
        return None
    result, expected = np.array(target), np.array(target, float)
    with np.errstate(all="ignore"):
        call(result, *args, **options)
        call(expected, *args, **options)
        return _difference(result, expected)


def in_ufunc_at(call: Call, ufunc: Any, target: Any, /, *args: Any) -> Misfit | None:
    if not (ufunc in _ROOMY and _is_integer(target)):
        return None
    roomy, dtype = _ROOMY[ufunc]
    result, expected = np.array(target), np.array(target, dtype)
    with np.errstate(all="ignore"):
        call(ufunc, result, *args)
        call(roomy, expected, *args)
        return _difference(result, expected)


def in_astype(_: Call, array: Any, /, dtype: Any, *args: Any, **options: Any) -> Misfit | None:
    return _outside(array, np.dtype(dtype))


def in_constructor(_: Call, /, *args: Any, **options: Any) -> Misfit | None:
    """A function such as `array`, which takes values and then a dtype."""
    dtype = args[1] if len(args) > 1 else options.get("dtype")
    values = args[0] if args else options.get("object", options.get("a"))
    return None if dtype is None else _outside(values, np.dtype(dtype))


def in_assignment(_: Call, target: Any, key: Any, values: Any, /) -> Misfit | None:
    misfit = _outside(values, (target.base if isinstance(target, np.flatiter) else target).dtype)
    return misfit if misfit and np.size(target[key]) else None


def in_conversion(_: Call, scalar: Any, value: Any = 0, /) -> Misfit | None:
    return _outside(value, scalar.dtype)


def _call(ufunc: Any, *operands: Any, **options: Any) -> Any:
    return ufunc(*operands, **options)


def _copy(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) else value


def _is_small(value: Any) -> bool:
    """A quick test, for the few numbers that games mostly work with."""
    if type(value) is np.ndarray and value.dtype == np.int64 and 0 < value.size <= 100:
        listed: list[int] = value.ravel().tolist()
        return min(listed) > -(2**31) and max(listed) < 2**31
    return type(value) in (int, np.int64) and -(2**31) < int(value) < 2**31


def _is_integer(value: Any) -> bool:
    return isinstance(value, _NUMPY) and value.dtype.kind in "iu"


def _holds_integers(value: Any) -> bool:
    return isinstance(value, (int, *_ARRAY_LIKE)) and np.asarray(value).dtype.kind in "iub"


def _selected(operands: tuple[Any, ...], where: Any) -> tuple[Any, ...]:
    """Python's ints are left alone, since they take the type of the other operand."""
    mask, *spread = np.broadcast_arrays(np.asarray(where, bool), *operands)
    pairs = zip(operands, spread, strict=True)
    return tuple(each if isinstance(each, int) else whole[mask] for each, whole in pairs)


def _difference(result: Any, expected: Any) -> Misfit | None:
    if not _is_integer(result) or (result.size < 100 and _is_equal(result, expected)):
        return None
    expected = np.asarray(expected, None if isinstance(expected, _NUMPY) else object)
    # NaN passes. It comes of infinity times zero, for which the integers rightly give zero.
    error = abs(expected - np.asarray(result).astype(expected.dtype))
    wrapped = error >= 256.0**result.itemsize / 2
    return Misfit(expected[wrapped][0], result.dtype) if np.count_nonzero(wrapped) else None


def _is_equal(result: Any, expected: Any) -> bool:
    """For a few numbers, this is several times faster than any arithmetic on arrays."""
    return bool(result.tolist() == np.asarray(expected).tolist())


def _outside(values: Any, dtype: Any) -> Misfit | None:
    if dtype.kind in "iu" and isinstance(values, list | tuple):
        return next(filter(None, (_outside(each, dtype) for each in values)), None)
    if dtype.kind not in "iu" or not isinstance(values, _NUMPY):
        return None  # NumPy itself checks Python's numbers
    if values.dtype != dtype and values.dtype.kind in "iuf" and values.size:
        limits = np.iinfo(dtype)
        for extreme in values.min().item(), values.max().item():
            if extreme <= limits.min - 1 or extreme >= limits.max + 1:  # fractions are cut off
                return Misfit(extreme, dtype)
    return None
