"""Checks the weights that a user gives, and separates them from their labels."""

import reprlib
from collections.abc import Iterable, Mapping, Sequence, Set
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.errors import InputError

MOST_OUTCOMES = 2**28
_MOST_DIGITS = 5000  # before or after a Decimal's point; far more would take minutes to convert
_NUMBERS: Any = (Real, Decimal, np.bool_)

Labels = tuple[Any, ...] | None
Ratio = int | Fraction


class Weights(NamedTuple):
    """Checked weights. `values` holds them unrounded, as uint64, doubles, or ints and Fractions."""

    labels: Labels
    values: NDArray[Any]
    has_floats: bool


def read_weights(weights: Any) -> Weights:
    labels, given = split_labels(weights)
    if not 1 <= len(given) <= MOST_OUTCOMES:
        size = f"has {len(given):,} entries" if len(given) else "is empty"
        raise InputError(f"weights {size}, but needs from 1 to {MOST_OUTCOMES:,}.")
    array = _as_machine_numbers(given)
    if array is not None and array.min() >= 0 and array.max() < np.inf:
        has_floats = array.dtype.kind == "f"
        values = array.astype(float if has_floats else np.uint64)
    else:  # convert one by one, so that an error can name the bad entry
        values = np.array(list(map(ratio, given, labels or range(len(given)))), object)
        has_floats = any(isinstance(weight, float | np.floating) for weight in given)
    if not values.any():
        raise InputError("Every weight is 0, but at least one must be positive.")
    return Weights(labels, values, has_floats)


def split_labels(weights: Any) -> tuple[Labels, Sequence[Any] | NDArray[Any]]:
    """The labels (None for a plain sequence) and the weights."""
    if isinstance(weights, Mapping):
        return tuple(weights), list(weights.values())
    is_text = isinstance(weights, str | bytes)
    if (
        is_text
        or isinstance(weights, Set)
        or not isinstance(weights, Iterable)
        or getattr(weights, "ndim", 1) != 1
    ):
        raise InputError(
            f"weights is {reprlib.repr(weights)}, but must be a flat sequence of numbers or a "
            "mapping from labels to numbers."
        )
    if hasattr(weights, "index") and hasattr(weights, "to_numpy"):  # a pandas Series
        return tuple(weights.index), weights.to_numpy()
    return None, weights if type(weights) is np.ndarray else list(weights)


def _as_machine_numbers(given: Sequence[Any] | NDArray[Any]) -> NDArray[Any] | None:
    """An array of integers or floats, if one holds the weights without rounding."""
    if isinstance(given, np.ndarray) and given.dtype != object:
        return given if given.dtype.kind in "biuf" and given.itemsize <= 8 else None
    types = set(map(type, given))
    if not all(
        each in (bool, int, float) or issubclass(each, np.integer | np.float64) for each in types
    ):
        return None
    array = np.array(list(given))
    if array.dtype.kind == "f" and not all(issubclass(each, float) for each in types):
        is_rounded = np.abs(array).max() >= 2**53 or not any(
            issubclass(each, float) for each in types
        )
        return None if is_rounded else array
    return None if array.dtype == object else array


def ratio(weight: Any, label: object) -> Ratio:
    """One weight's exact value. Raises InputError, naming `label`, if the weight is invalid."""
    if not isinstance(weight, _NUMBERS):
        rule = "must be a number."
    elif isinstance(weight, Decimal) and weight and abs(weight.adjusted()) > _MOST_DIGITS:
        rule = f"must lie between 1e-{_MOST_DIGITS} and 1e{_MOST_DIGITS}."
    elif (value := _exactly(weight)) is None:
        rule = "must be finite."
    elif value < 0:
        rule = "cannot be negative. Use 0 for an outcome that never comes up."
    else:
        return value
    shown = weight.item() if isinstance(weight, np.generic) else weight
    raise InputError(f"weights[{label!r}] is {reprlib.repr(shown)}, but a weight {rule}")


def _exactly(weight: Any) -> Ratio | None:
    if isinstance(weight, Fraction):
        if type(weight.numerator) is type(weight.denominator) is int:
            return weight
        # A Fraction made from NumPy's integers keeps them, and they can overflow.
        return Fraction(int(weight.numerator), int(weight.denominator))
    if isinstance(weight, Integral | np.bool_):
        return int(weight)
    try:
        return Fraction(*weight.as_integer_ratio())
    except (ValueError, OverflowError):
        return None
