"""Proven bounds on a mean: by betting against it, and from the whole of a known distribution."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp

from oddsmith.stats.moments import Floats, Interval

_STAKES = np.array([0.9, 0.75, *(2.0**-power for power in range(1, 23))])[:, None]


def betting(
    lows: Floats, highs: Floats, counts: Floats, bounds: Interval, alpha: float
) -> Interval:
    """An interval that holds at every sample size at once, so it may be looked at any time.

    A mean is rejected once betting against it, at 24 fixed stakes, has on average multiplied one's
    wealth by 2 / alpha. Each side takes the bins' outer ends, which only costs it wealth.
    """
    return (
        _least_unbeaten(lows, counts, bounds[0], alpha),
        -_least_unbeaten(-highs, counts, -bounds[1], alpha),
    )


def _least_unbeaten(values: Floats, counts: Floats, floor: float, alpha: float) -> float:
    heights = values - floor

    def is_beaten(height: float) -> bool:
        wealth = (counts * np.log1p(_STAKES * (heights / height - 1))).sum(axis=1)
        return bool(logsumexp(wealth) > math.log(2 * len(_STAKES) / alpha))

    top = float(np.average(heights, weights=counts))
    return floor + last_true(is_beaten, 0, top) if top > 0 else floor


def chernoff(values: Floats, chances: Floats, trials: int, alpha: float) -> Interval:
    """How far below and above its mean the average of so many trials can lie.

    Past either margin, N · sup[t·x - ln Σ p·exp(t·v)] exceeds ln(2 / alpha).
    """
    deviations, rate = values - values @ chances, math.log(2 / alpha) / trials
    return _reach(-deviations, chances, rate), _reach(deviations, chances, rate)


def _reach(deviations: Floats, chances: Floats, rate: float) -> float:
    if (top := deviations.max()) <= 0:
        return 0.0

    def tilted(log_tilt: float) -> tuple[float, float]:
        """The mean that this tilt gives, and its rate."""
        exponents = math.exp(log_tilt) * deviations / top
        shift = max(0.0, exponents.max() - 300)
        weights = chances * np.exp(exponents - shift)
        mean = (weights * deviations).sum() / weights.sum()
        # Without a shift, expm1 keeps the digits of a tiny rate.
        log_total = (
            shift + math.log(weights.sum()) if shift else math.log1p(chances @ np.expm1(exponents))
        )
        return float(mean), math.exp(log_tilt) * mean / top - log_total

    reach = tilted(last_true(lambda log_tilt: tilted(log_tilt)[1] < rate, -40, 25))[0]
    return reach * (1 + 1e-9)  # an average that is all at the top must not fail by rounding


def last_true(holds: Callable[[float], bool], low: float, high: float, steps: int = 52) -> float:
    for _ in range(steps):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
