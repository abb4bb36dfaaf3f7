"""From users' weights to whole numbers, which every sampling method can meet exactly."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate, pairwise
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.errors import InputError

Words = NDArray[np.uint64]

_NUMBERS: Any = (Real, Decimal, np.bool_)
# Rounded masses total just under 2**64. The gap leaves room to give each tiny weight a mass of 1.
_ROUNDED_TOTAL = 2**64 - 2**34


class Masses(NamedTuple):
    """Whole numbers, totalling under 2**64, in the ratio of the weights or very nearly."""

    values: Words
    exact: bool


def split_labels(weights: Any) -> tuple[tuple[Any, ...] | None, Any]:
    """The labels, or None where indices serve, and the weights alone."""
    if isinstance(weights, Mapping):
        return tuple(weights), list(weights.values())
    if hasattr(weights, "index") and hasattr(weights, "to_numpy"):  # a pandas Series
        return tuple(weights.index), weights.to_numpy()
    if isinstance(weights, str | bytes | Set) or not isinstance(weights, Iterable):
        raise InputError(
            f"weights is {weights!r}, but must be a sequence of numbers or a mapping from "
            "labels to numbers."
        )
    return None, weights if isinstance(weights, np.ndarray) else list(weights)


def to_masses(weights: Any, labels: Sequence[Any] | None) -> Masses:
    """Check the weights, and turn them into masses."""
    shares = [
        _fraction(weight, index if labels is None else labels[index])
        for index, weight in enumerate(weights)
    ]
    if not shares:
        raise InputError("weights is empty, but needs at least one entry.")
    if not any(shares):
        raise InputError("Every weight is 0, but at least one must be positive.")
    denominator = math.lcm(*(share.denominator for share in shares))
    whole = [share.numerator * (denominator // share.denominator) for share in shares]
    divisor, total = math.gcd(*whole), sum(whole)
    if total // divisor <= 2**63:
        exact = not any(isinstance(weight, float | np.floating) for weight in weights)
        return Masses(np.array([part // divisor for part in whole], np.uint64), exact)
    marks = [running * _ROUNDED_TOTAL // total for running in accumulate(whole, initial=0)]
    steps = [max(b - a, part > 0) for (a, b), part in zip(pairwise(marks), whole, strict=True)]
    return Masses(np.array(steps, np.uint64), exact=False)


def _fraction(weight: Any, label: object) -> Fraction:
    entry = f"weights[{label!r}] is {weight.item() if isinstance(weight, np.generic) else weight!r}"
    if not isinstance(weight, _NUMBERS):
        raise InputError(f"{entry}, but a weight must be a number.")
    try:
        whole = isinstance(weight, Integral | np.bool_)
        share = Fraction(int(weight)) if whole else Fraction(*weight.as_integer_ratio())
    except (ValueError, OverflowError):
        raise InputError(f"{entry}, but a weight must be finite.") from None
    if share < 0:
        raise InputError(
            f"{entry}, but a weight cannot be negative. Use 0 for an outcome that never comes up."
        )
    return share
