"""Chances and quantiles from a histogram, with intervals that hold whatever the distribution.

`group` is the number of consecutive trials that depend on each other. A group is then counted as
one trial, which can only widen an interval.
"""

import math

import numpy as np
from scipy import special

from oddsmith.stats.histogram import Counted, Histogram
from oddsmith.stats.intervals import clopper_pearson, tail_of
from oddsmith.stats.measured import Measured, measured
from oddsmith.stats.moments import Interval


def share(hits: Counted, trials: int, group: int) -> Measured:
    def interval(level: float) -> Interval:
        low, high = (clopper_pearson(it / group, trials / group, level) for it in hits[::2])
        return low[0], high[1]

    return measured(hits.estimate / trials, interval)


def reciprocal(chance: Measured) -> Measured:
    def interval(level: float) -> Interval:
        low, high = chance.interval(level)
        return 1 / high, 1 / low if low else math.inf

    return measured(1 / chance if chance else math.inf, interval)


def quantile(histogram: Histogram, q: float, ends: Interval, group: int) -> Measured:
    """The interval runs between two order statistics, or to `ends` where there are too few."""

    def interval(level: float) -> Interval:
        running, miss = np.cumsum(histogram.counts), tail_of(level)
        units, reached = running[-1] / group, running / group
        before = reached - histogram.counts / group
        # A bin is ruled out if too few trials lie at or below it, or too many lie below it.
        is_too_low = special.betainc(units - reached, reached + 1, 1 - q) < miss
        is_too_high = special.betainc(before, units - before + 1, q) < miss
        kept = np.flatnonzero(~is_too_low & ~is_too_high)
        is_open_below, is_open_above = (1 - q) ** units >= miss, q**units >= miss
        return (
            min(ends[0], histogram.lows[0]) if is_open_below else float(histogram.lows[kept[0]]),
            max(ends[1], histogram.highs[-1])
            if is_open_above
            else float(histogram.highs[kept[-1]]),
        )

    return measured(histogram.quantile(q), interval)
