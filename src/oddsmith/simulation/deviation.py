"""The interval of a standard deviation, which allows for unseen prizes as a mean's does."""

import math
from dataclasses import replace

import numpy as np

from oddsmith.simulation.samples import Range, Sample
from oddsmith.stats.moments import Interval
from oddsmith.stats.summary import Summary
from oddsmith.stats.tails import Tail, Tails


def deviation_interval(sample: Sample, row: int, level: float) -> Interval:
    """From the interval for the mean squared distance from the sample's mean.

    That exceeds the variance by the square of the mean's own error, which the lower end leaves out.
    """
    if sample.count < 2 or math.isinf((means := sample.interval(row, level))[1]):
        return 0.0, math.inf
    histogram, mean = sample.summary.histograms[row], sample.summary.mean(row)
    squares = (histogram.middles - mean) ** 2
    if seen := float(squares @ histogram.counts) / sample.count:
        squares *= sample.variance(row) / seen  # for the bins, and for the fitted mean
    low, high, _ = sample.ranges[row]
    tails = {0: _squared(sample.tails[row], mean)} if row in sample.tails else {}
    most = max((low - mean) ** 2, (high - mean) ** 2, squares.max())
    most = max(most, tails[0][1].values[-1]) if tails else most
    summary = Summary.of_counts(squares, histogram.counts)
    least, greatest = Sample(summary, {0: Range(0, most, "declared")}, tails).interval(0, level)
    error = max(mean - means[0], means[1] - mean)
    return math.sqrt(max(least - error**2, 0)), math.sqrt(greatest)


def _squared(tails: Tails, mean: float) -> Tails:
    """The tails of the squared distance from `mean`, to which both ends of the outcomes add."""
    low, high = (each.mapped(sign * mean, 1, 1) for sign, each in zip((1, -1), tails, strict=True))
    values = np.maximum([*low.values, *high.values], 0) ** 2
    start = max(values[0], values[len(low.values)])
    chances, errors = (
        np.append(low.chances, high.chances),
        np.append(low.log_errors, high.log_errors),
    )
    upper = Tail.of(np.maximum(values, start), chances, errors)
    return Tail((0.0,), (1.0,), (0.0,)), replace(upper, least_cut=start)
