"""The means, medians and modes of `statistics`."""

import statistics
from collections.abc import Callable, Iterable
from enum import Enum
from statistics import StatisticsError
from typing import Any

import numpy as np

from oddsmith.compiler.core.intrinsics import product_error, require
from oddsmith.compiler.library.arithmetic import fsum, moderate, two_sum
from oddsmith.compiler.values.counters import tally

_INEXACT = "takes a mean that needs exact fractions"


def _listed(data: Iterable[Any]) -> list[Any]:
    values = list(data)
    if not values:
        raise StatisticsError
    return values


def mean(data: Iterable[Any]) -> Any:
    values = _listed(data)
    total: float = 0
    for value in values:
        # CPython converts the mean to the type of the values.
        require(
            isinstance(value, (int, float)) and not isinstance(value, (Enum, np.generic)),
            "takes the mean of something other than ints and floats",
        )
        total += value
    if isinstance(total, float):
        return _mean_of_floats(values)
    return total / len(values) if total % len(values) else total // len(values)


def _mean_of_floats(values: list[float]) -> float:
    """The correctly rounded mean, from a sum that two floats hold exactly."""
    high = low = 0.0
    for value in values:
        high, lost = two_sum(high, moderate(value))
        low, lost = two_sum(low, lost)
        require(lost == 0 and float(value) == value, _INEXACT)
    high, low = two_sum(high, low)
    count = float(len(values))
    quotient = high / count
    remainder, lost = two_sum(high - quotient * count - product_error(quotient, count), low)
    correction = remainder / count
    # Rounding the correction matters only if it makes a false tie. A tie has so few bits that its
    # product with the count is exact.
    is_safe = correction * count == remainder or product_error(correction, count) != 0
    require(lost == 0 and is_safe, _INEXACT)
    return quotient + correction


def fmean(data: Iterable[float], weights: Iterable[float] | None = None) -> float:
    require(weights is None, "calls fmean with weights; write the two sums")
    values = _listed(data)
    return fsum(values) / len(values)


def _sorted(data: Iterable[Any]) -> list[Any]:
    values = _listed(data)
    values.sort()
    return values


def median(data: Iterable[Any]) -> Any:
    values = _sorted(data)
    middle = len(values) // 2
    return values[middle] if len(values) % 2 else (values[middle - 1] + values[middle]) / 2


def median_low(data: Iterable[Any]) -> Any:
    values = _sorted(data)
    return values[(len(values) - 1) // 2]


def median_high(data: Iterable[Any]) -> Any:
    values = _sorted(data)
    return values[len(values) // 2]


def multimode(data: Iterable[Any]) -> list[Any]:
    counts: dict[Any, int] = {}
    for value in data:
        tally(counts, value, 1)
    highest = max(counts.values()) if counts else 0
    return [value for value, count in counts.items() if count == highest]


def mode(data: Iterable[Any]) -> Any:
    modes = multimode(data)
    if not modes:
        raise StatisticsError
    return modes[0]


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    statistics.fmean: fmean,
    statistics.mean: mean,
    statistics.median: median,
    statistics.median_high: median_high,
    statistics.median_low: median_low,
    statistics.mode: mode,
    statistics.multimode: multimode,
}
