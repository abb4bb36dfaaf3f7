"""Two-sided confidence intervals for a mean."""

import math

import numpy as np
from scipy import special

from oddsmith.errors import InputError
from oddsmith.stats.moments import Floats, Interval


def tail_of(level: float) -> float:
    """The chance of missing on each side, for a confidence level."""
    if not 0.5 <= level < 1:
        raise InputError(
            f"level is {level!r}, but must be at least 0.5 and below 1. For 95 %, use 0.95."
        )
    return (1 - level) / 2


def student(mean: float, standard_error: float, degrees: int, level: float) -> Interval:
    """The t interval. It misses far too often where rare prizes matter."""
    margin = -float(special.stdtrit(degrees, tail_of(level))) * standard_error
    return mean - margin, mean + margin


def clopper_pearson(hits: float, trials: float, level: float) -> Interval:
    """The exact interval for a chance. It covers at least `level`, whatever the chance."""
    tail, misses = tail_of(level), trials - hits
    low = special.betaincinv(hits, misses + 1, tail) if hits else 0.0
    high = special.betainccinv(hits + 1, misses, tail) if misses else 1.0
    return float(low), float(high)


def gaffke(values: Floats, counts: Floats, bounds: Interval, level: float) -> Interval:
    """Gaffke's interval for the mean of outcomes within `bounds`, from their histogram.

    Each side asks how far the mean could move had one more trial landed on that bound, so a prize
    that has not come up yet still widens it. The bound's general validity is a conjecture and
    this is a saddlepoint approximation of it: it is calibrated, not proven.
    """
    miss, (low, high) = tail_of(level), bounds
    return -greatest_mean(-values, counts, -low, miss), greatest_mean(values, counts, high, miss)


def greatest_mean(values: Floats, counts: Floats, top: float, miss: float) -> float:
    """The upper end of Gaffke's interval, for outcomes of at most `top`."""
    centre = float(np.average(values, weights=counts))
    return min(top, centre - _least_mean(centre - values, counts, centre - top, miss))


def margins(
    standard_error: float, count: int, degrees: int, room: Interval, level: float
) -> Interval:
    """How far below and above a sample mean the true mean may lie, without a histogram.

    `room` is how far below and above the sample mean an outcome can be. Each margin is Gaffke's for
    the worst sample with this variance, in which outcomes on that bound cause all the variance. No
    margin is less than the t interval's.
    """
    tail = tail_of(level)
    if degrees < 1:
        return room
    least, variance = student(0, standard_error, degrees, level)[1], count * standard_error**2
    ends = []
    for reach in room:
        share = variance / (variance + reach**2) if reach else 0.0
        values = np.array([-reach, variance / (reach or 1)])
        counts = count * np.array([share, 1 - share])
        ends.append(max(least, -_least_mean(values, counts, -reach, tail) if reach else 0.0))
    return ends[0], ends[1]


def _least_mean(values: Floats, counts: Floats, floor: float, tail: float) -> float:
    """The least mean that the sample does not reject, for outcomes of at least `floor`."""
    heights = values - floor
    scale = float(np.average(heights, weights=counts))
    if scale <= 0:
        return floor
    # The stronger the tilt, the lower the mean it tests, and the smaller the p-value.
    weak, strong, mean = -80.0, 80.0, floor
    for _ in range(56):
        middle = (weak + strong) / 2
        candidate, p_value = _tilted(values, counts, floor, math.exp(middle) / scale)
        if p_value < tail:
            strong, mean = middle, candidate
        else:
            weak = middle
    return mean


def _tilted(values: Floats, counts: Floats, floor: float, tilt: float) -> tuple[float, float]:
    """The mean m that a tilt stands for, and the p-value of rejecting m as too low.

    With y = (v - m) / (m - floor), and one more observation y = -1, the test maximises K = sum n
    ln(1 + stake y). At that maximum the weights n / (1 + stake y) are proportional to n / (1 + tilt
    (v - floor)), so one tilt gives both m and the stake with no inner search.
    """
    total = counts.sum() + 1
    lifts = tilt * (values - floor)
    weights = counts / (1 + lifts)
    weight = weights.sum() + 1
    mean = float(((weights * values).sum() + floor) / weight)
    stake, kept = (weights * lifts).sum() / total, weight / total  # these sum to 1
    height = stake / (kept * tilt)  # m - floor, free of cancellation
    wealth = kept * (1 + lifts)  # 1 + stake y
    gains = np.where(wealth < 0.5, wealth - 1, stake * (values - mean) / height)
    logs = np.where(wealth < 0.5, np.log(wealth), np.log1p(np.maximum(gains, -0.5)))
    w = math.sqrt(max(0.0, 2 * ((counts * logs).sum() + math.log(kept))))
    if w < 0.05:
        return mean, 0.5
    u = math.sqrt((counts * (gains / wealth) ** 2).sum() + (stake / kept) ** 2)
    density = math.exp(-w * w / 2) / math.sqrt(2 * math.pi)
    return mean, math.erfc(w / math.sqrt(2)) / 2 + density * (1 / u - 1 / w)
