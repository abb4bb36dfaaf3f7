"""The deterministic checks: `close` allows for rounding, and `identical` compares bits."""

import reprlib
import struct
from collections import deque
from collections.abc import Iterable, Mapping, Set
from dataclasses import fields, is_dataclass
from numbers import Number
from typing import Any

import numpy as np

from oddsmith.check.decision import number
from oddsmith.check.inputs import is_series
from oddsmith.check.verdicts import Verdict
from oddsmith.errors import InputError
from oddsmith.simulation.estimates import Estimate

# The keys that lead to a difference, and a description of it.
Difference = tuple[tuple[Any, ...], str]


def close(
    a: Any, b: Any, *, relative: float | None = None, absolute: float = 0, name: str = "close"
) -> Verdict:
    """Check that two formulas agree apart from rounding: numbers, arrays, or mappings of them.

    By default they may differ in the last quarter of their digits, which for doubles is 1.8e-12 of
    the larger value. `relative` sets another share, and a figure that should be 0 needs `absolute`.
    """
    if isinstance(a, Estimate) or isinstance(b, Estimate):
        raise InputError(
            "A simulation has noise, but `close` allows only for rounding. Check it with `mean`."
        )
    keys = None
    if all(is_series(each) and each.index.is_unique for each in (a, b)):
        a, b = a.to_dict(), b.to_dict()  # two Series are matched by label, not by position
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        if odd := a.keys() ^ b.keys():
            return Verdict("fail", "close", name, f"Only one has {next(iter(odd))!r:.60}.")
        keys, a, b = list(a), list(a.values()), [b[key] for key in a]
    x, y = _floats(a), _floats(b)
    if x.shape != y.shape:
        return Verdict("fail", "close", name, f"The shapes differ: {x.shape} and {y.shape}.")
    if not x.size:
        return Verdict("inconclusive", "close", name, "There is nothing to compare.")
    rounding = max(float(np.finfo(each.dtype).eps) for each in (x, y)) ** 0.75
    share = rounding if relative is None else number("relative", relative)
    x, y = x.astype(float), y.astype(float)
    with np.errstate(invalid="ignore", over="ignore"):
        allowed = np.maximum(share * np.maximum(abs(x), abs(y)), number("absolute", absolute))
        agrees = (x == y) | ((abs(x - y) <= allowed) & np.isfinite(x - y))
    within = f"{share:.2g} of the larger" + f", or {absolute:.2g}" * bool(absolute)
    if agrees.all():
        return Verdict("pass", "close", name, f"They agree to {within}.")
    at = np.unravel_index(agrees.argmin(), x.shape)
    where = f"At {keys[at[0]] if keys else [*map(int, at)]!r}, " if at else ""
    reason = f"{where}{float(x[at])!r} and {float(y[at])!r} differ by more than {within}."
    return Verdict("fail", "close", name, reason, first_difference=int(at[0]) if at else None)


def _floats(given: Any) -> np.ndarray:
    try:
        if np.ma.is_masked(given):
            raise TypeError
        array = np.asarray(given)
        if array.dtype.kind in "biu" or all(isinstance(each, Number) for each in array.flat[:1000]):
            return (
                array
                if array.dtype.kind == "f"
                else array.astype(float, casting="unsafe" if array.dtype.kind != "c" else "safe")
            )
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"close takes real numbers, not {reprlib.repr(given)}.")


def identical(a: Any, b: Any, *, name: str = "identical") -> Verdict:
    """Check that two outputs have the same types, shapes and bits. Row i of an array is trial i.

    By their bits, 0.0 differs from -0.0, and a NaN equals the same NaN. A failure names the first
    trial that differs.
    """
    if difference := _difference(a, b):
        path, what = difference
        trial = (
            path[0] if path and isinstance(path[0], int) and not isinstance(a, Mapping) else None
        )
        rest = "".join(f"[{key!r}]" for key in path[trial is not None :])
        where = " ".join(filter(None, [f"trial {trial}" * (trial is not None), rest]))
        reason = (
            f"The first difference is at {where}: {what}." if where else f"They differ: {what}."
        )
        return Verdict("fail", "identical", name, reason, first_difference=trial)
    if (a.size if isinstance(a, np.ndarray) else len(a) if hasattr(a, "__len__") else 1) == 0:
        return Verdict("inconclusive", "identical", name, "There is nothing to compare.")
    return Verdict("pass", "identical", name, "They are the same to the bit.")


def _difference(a: Any, b: Any) -> Difference | None:
    if type(a) is not type(b):
        return (
            (),
            (
                f"{reprlib.repr(a)} is a {type(a).__name__}, and {reprlib.repr(b)} a "
                f"{type(b).__name__}"
            ),
        )
    if (parts := _parts(a)) is not None:
        return _difference(parts, _parts(b))
    # A data frame: one array of it would merge its columns' types.
    if hasattr(a, "to_numpy") and hasattr(a, "columns"):
        names = {"columns": list(a.columns)}
        if found := _difference(names, {"columns": list(b.columns)}):
            return found
        if len(set(a.columns)) == len(a.columns):
            return _earliest(a, b, a.columns)
    if hasattr(a, "to_numpy"):
        return _difference(a.to_numpy(), b.to_numpy()) or _difference(_labels(a), _labels(b))
    if isinstance(a, np.ndarray | np.generic):
        return _array_difference(np.asarray(a), np.asarray(b))
    if isinstance(a, Mapping) and _difference(list(a), list(b)):
        return (), f"the keys are {reprlib.repr(list(a))} and {reprlib.repr(list(b))}"
    if isinstance(a, Mapping | list | tuple | deque):
        for key in a if isinstance(a, Mapping) else range(min(len(a), len(b))):
            if found := _difference(a[key], b[key]):
                return (key, *found[0]), found[1]
        return None if len(a) == len(b) else ((), f"the lengths are {len(a):,} and {len(b):,}")
    is_same = struct.pack("d", a) == struct.pack("d", b) if isinstance(a, float) else a == b
    if not isinstance(is_same, bool | np.bool_):
        raise InputError(f"identical cannot look inside a {type(a).__name__}. Give it arrays.")
    return None if is_same else ((), f"{reprlib.repr(a)} against {reprlib.repr(b)}")


def _parts(given: Any) -> dict[Any, Any] | None:
    """A value's components, for types in which `==` or a plain array would hide a difference."""
    if isinstance(given, np.ma.MaskedArray):
        return {"mask": np.ma.getmaskarray(given), "data": given.filled()}
    if isinstance(given, complex):
        return {"real": float(given.real), "imag": float(given.imag)}
    if isinstance(given, Set):
        return {"members": sorted(given, key=repr)}
    if is_dataclass(given) and not type(given).__module__.startswith("oddsmith."):
        return {each.name: getattr(given, each.name) for each in fields(given) if each.compare}
    return None


def _earliest(a: Any, b: Any, names: Iterable[Any]) -> Difference | None:
    """The difference in the earliest row, among the columns called `names`."""
    found = [(each, name) for name in names if (each := _difference(a[name], b[name]))]
    if not found:
        return None
    (path, what), name = min(found, key=lambda pair: [at for at in pair[0][0] if type(at) is int])
    return (*path, name), what


def _labels(column: Any) -> dict[str, Any]:
    """A Series' index, which must match too."""
    return {"index": column.index.to_numpy()} if is_series(column) else {}


def _array_difference(a: np.ndarray, b: np.ndarray) -> Difference | None:
    if a.dtype != b.dtype:
        return (), f"the types are {a.dtype} and {b.dtype}"
    if a.shape != b.shape:
        return (), f"the shapes are {a.shape} and {b.shape}"
    if a.dtype.names:
        return _earliest(a, b, a.dtype.names)
    if a.dtype.hasobject:
        return _difference(a.tolist(), b.tolist())
    x, y = (np.ascontiguousarray(each).reshape(-1).view(np.uint8) for each in (a, b))
    if not (differs := x != y).any():
        return None
    at = np.unravel_index(differs.argmax() // a.itemsize, a.shape)
    return tuple(map(int, at)), f"{a[at].item()!r} against {b[at].item()!r}"
