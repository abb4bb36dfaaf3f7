"""Proven bounds on a mean: a betting confidence sequence, and Chernoff's bound."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp

from oddsmith.stats.moments import Floats, Interval

_STAKES = np.array([0.9, 0.75, *(2.0**-power for power in range(1, 23))])[:, None]


def betting(
    lows: Floats, highs: Floats, counts: Floats, bounds: Interval, alpha: float
) -> Interval:
    """A confidence sequence: an interval that holds at all sample sizes at once.

    A mean is rejected once betting against it, averaged over 24 fixed stakes, has multiplied the
    bettor's wealth by 2 / alpha. Each side uses the outer ends of the histogram's bins, which can
    only widen the interval.
    """
    return (
        _lower_bound(lows, counts, bounds[0], alpha),
        -_lower_bound(-highs, counts, -bounds[1], alpha),
    )


def _lower_bound(values: Floats, counts: Floats, floor: float, alpha: float) -> float:
    heights = values - floor

    def is_rejected(height: float) -> bool:
        wealth = (counts * np.log1p(_STAKES * (heights / height - 1))).sum(axis=1)
        return bool(logsumexp(wealth) > math.log(2 * len(_STAKES) / alpha))

    top = float(np.average(heights, weights=counts))
    return floor + bisect_boundary(is_rejected, 0, top) if top > 0 else floor


def chernoff(values: Floats, chances: Floats, trials: int, alpha: float) -> Interval:
    """How far below and above a known distribution's mean the average of `trials` can lie.

    Past either margin, N · sup[t·x - ln Σ p·exp(t·v)] exceeds ln(2 / alpha).
    """
    deviations, rate = values - values @ chances, math.log(2 / alpha) / trials
    return _upper_margin(-deviations, chances, rate), _upper_margin(deviations, chances, rate)


def _upper_margin(deviations: Floats, chances: Floats, rate: float) -> float:
    if (top := deviations.max()) <= 0:
        return 0.0

    def tilted(log_tilt: float) -> tuple[float, float]:
        """The mean under this exponential tilt, and the rate function at that mean."""
        exponents = math.exp(log_tilt) * deviations / top
        shift = max(0.0, exponents.max() - 300)
        weights = chances * np.exp(exponents - shift)
        mean = (weights * deviations).sum() / weights.sum()
        # Without a shift, expm1 keeps the digits of a tiny rate.
        log_total = (
            shift + math.log(weights.sum()) if shift else math.log1p(chances @ np.expm1(exponents))
        )
        return float(mean), math.exp(log_tilt) * mean / top - log_total

    reach = tilted(bisect_boundary(lambda log_tilt: tilted(log_tilt)[1] < rate, -40, 25))[0]
    return reach * (1 + 1e-9)  # so that rounding cannot reject trials that all gave the maximum


def bisect_boundary(
    holds: Callable[[float], bool], low: float, high: float, steps: int = 52
) -> float:
    """Bisect for the point between `low` and `high` where `holds` turns from true to false."""
    for _ in range(steps):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
