"""Independent units, and intervals for the mean of one of their rows or of a weighted sum."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from oddsmith.stats import intervals
from oddsmith.stats.moments import Interval
from oddsmith.stats.summary import Summary

RangeSource = Literal["declared", "complete", "scouted"]


class Range(NamedTuple):
    """The outcomes that an interval allows for.

    The source is "declared" by the user, "complete" where every path of the game was played, and
    otherwise "scouted": a rarer, larger outcome may exist.
    """

    low: float
    high: float
    source: RangeSource


class Point(NamedTuple):
    """How an estimate stood part of the way through a run."""

    trials: int
    mean: float
    standard_error: float


@dataclass(frozen=True, eq=False)
class Sample:
    """A unit is a trial, or the average or difference of trials that depend on each other."""

    summary: Summary
    ranges: Mapping[int, Range]  # by row

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sample) and self._identity == other._identity

    @property
    def _identity(self) -> object:
        """Without the ranges' sources, since compiling can vouch for one that scouting cannot."""
        return self.summary, {row: ends[:2] for row, ends in self.ranges.items()}

    @property
    def count(self) -> int:
        return self.summary.trials

    def variance(self, row: int) -> float:
        return float(self.summary.moments.covariance[row, row])

    def standard_error(self, row: int) -> float:
        return math.sqrt(self.variance(row) / self.count)

    def convergence(self, row: int, trials: int) -> tuple[Point, ...]:
        """The path of a row's mean, where these units were made from so many trials."""
        group = trials // self.count
        earlier = (
            Point(size * group, means[row], errors[row])
            for size, means, errors in self.summary.path
            if size < self.count
        )
        return (*earlier, Point(trials, self.summary.mean(row), self.standard_error(row)))

    def is_yes_or_no(self, row: int) -> bool:
        histogram = self.summary.histograms[row]
        return self.ranges[row][:2] == (0, 1) and histogram.exact and set(histogram) <= {0, 1}

    def method(self, row: int) -> str:
        source = self.ranges[row].source
        if self.is_yes_or_no(row) and source != "scouted":
            return "Clopper-Pearson"
        name = "Clopper-Pearson" if self.is_yes_or_no(row) else "Gaffke"
        return f"{name}, {source} range"

    def interval(self, row: int, level: float) -> Interval:
        histogram, (low, high, source) = self.summary.histograms[row], self.ranges[row]
        if self.is_yes_or_no(row):
            return intervals.clopper_pearson(histogram.get(1, 0), self.count, level)
        values = histogram.middles
        ends = intervals.gaffke(values, histogram.counts.astype(float), (low, high), level)
        if histogram.exact:
            return (-math.inf, math.inf) if low == high and source == "scouted" else ends
        # Bins lose a little of the mean and of the spread. The exact moments restore both.
        mean = self.summary.mean(row)
        shift = mean - float(values @ histogram.counts) / self.count
        student = intervals.student(mean, self.standard_error(row), self.count - 1, level)
        return (
            max(low, min(ends[0] + shift, student[0])),
            min(high, max(ends[1] + shift, student[1])),
        )

    def margins(
        self, factors: Mapping[int, float], standard_error: float, degrees: int, level: float
    ) -> Interval:
        """How far below and above its average the mean of a weighted sum of rows may lie."""
        below = above = 0.0
        for row, factor in factors.items():
            (low, high, source), mean = self.ranges[row], self.summary.mean(row)
            if factor and low == high and source == "scouted":
                return math.inf, math.inf
            down, up = sorted((factor * (low - mean), factor * (high - mean)))
            below, above = below - down, above + up
        return intervals.margins(standard_error, self.count, degrees, (below, above), level)
