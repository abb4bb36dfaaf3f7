"""What a simulation returns."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from oddsmith.model.outputs import Outputs
from oddsmith.simulation.ranges import Range
from oddsmith.stats import intervals
from oddsmith.stats.histogram import Histogram
from oddsmith.stats.moments import Interval
from oddsmith.stats.summary import Extreme, Summary


@dataclass(frozen=True, repr=False, eq=False)
class Estimate:
    """The mean of one output, with its uncertainty and the outcomes behind it."""

    name: str
    seed: int
    range: Range
    summary: Summary
    position: int  # of this output in the summary

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Estimate) and self._identity == other._identity

    @property
    def _identity(self) -> tuple[Any, ...]:
        return self.name, self.seed, self.range[:2], self.summary, self.position

    @property
    def trials(self) -> int:
        return self.summary.trials

    @property
    def mean(self) -> float:
        return self.summary.mean(self.position)

    @property
    def variance(self) -> float:
        """The sample variance of the outcomes."""
        return float(self.summary.moments.covariance[self.position, self.position])

    @property
    def standard_deviation(self) -> float:
        return math.sqrt(self.variance)

    @property
    def standard_error(self) -> float:
        """SD / sqrt(trials). Unlike `interval`, it cannot allow for a prize not yet seen."""
        return math.sqrt(self.variance / self.trials)

    @property
    def histogram(self) -> Histogram:
        return self.summary.histograms[self.position]

    @property
    def least(self) -> Extreme:
        return self.summary.least[self.position]

    @property
    def greatest(self) -> Extreme:
        return self.summary.greatest[self.position]

    def quantile(self, q: float) -> float:
        """The least outcome with at least a share `q` of trials at or below it."""
        return self.histogram.quantile(q)

    @property
    def is_yes_or_no(self) -> bool:
        histogram = self.histogram
        return self.range[:2] == (0, 1) and histogram.exact and set(histogram) <= {0, 1}

    @property
    def method(self) -> str:
        """How `interval` is worked out."""
        if self.is_yes_or_no and self.range.source != "scouted":
            return "Clopper-Pearson"
        source = "declared" if self.range.source == "declared" else "scouted"
        return f"{'Clopper-Pearson' if self.is_yes_or_no else 'Gaffke'}, {source} range"

    @property
    def caveat(self) -> str | None:
        """Why the interval may not hold, and what to do about it."""
        low, high, source = self.range
        if source != "scouted":
            return None
        if low == high:
            return (
                f"Every outcome seen was {low:.15g}, which says nothing of rarer ones. "
                "Declare bounds to get an interval."
            )
        return (
            f"The interval assumes that outcomes beyond {low:.12g} to {high:.12g} are too rare to "
            "matter. That range was scouted and cannot be vouched for: declare bounds to be sure."
        )

    def interval(self, level: float = 0.95) -> Interval:
        """An interval that holds the true mean with probability `level`."""
        histogram, (low, high, source) = self.histogram, self.range
        if self.is_yes_or_no:
            return intervals.clopper_pearson(histogram.get(1, 0), self.trials, level)
        values = histogram.middles
        if histogram.exact:
            ends = intervals.gaffke(values, histogram.counts.astype(float), (low, high), level)
            return (-math.inf, math.inf) if low == high and source == "scouted" else ends
        # Bins lose a little of the mean and of the spread. The exact moments restore both.
        shift = self.mean - float(values @ histogram.counts) / self.trials
        binned = intervals.gaffke(values, histogram.counts.astype(float), (low, high), level)
        student = intervals.student(self.mean, self.standard_error, self.trials, level)
        return max(low, min(binned[0] + shift, student[0])), min(
            high, max(binned[1] + shift, student[1])
        )

    def __repr__(self) -> str:
        from oddsmith.report.text import one_line

        return f"<{type(self).__name__} {one_line(self)}>"

    def __str__(self) -> str:
        from oddsmith.report.text import describe

        return describe(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


@dataclass(frozen=True, repr=False, eq=False)
class Run(Estimate):
    """A simulation. Its own estimate is the first output's, and `run[name]` gives any output's."""

    outputs: Outputs
    ranges: tuple[Range, ...]
    model: str
    compiled: bool
    notes: tuple[str, ...]
    seconds: float  # spent on trials, without compiling and scouting

    @property
    def _identity(self) -> tuple[Any, ...]:
        """Everything but how, and how fast, it was played."""
        return self.outputs, self.seed, [each[:2] for each in self.ranges], self.summary

    @property
    def names(self) -> tuple[str, ...]:
        return self.outputs.names

    @property
    def trials_per_second(self) -> float:
        return self.trials / self.seconds

    def __getitem__(self, output: str | int) -> Estimate:
        position = self.outputs.index(output)
        return Estimate(
            self.names[position], self.seed, self.ranges[position], self.summary, position
        )

    def __iter__(self) -> Iterator[Estimate]:
        return map(self.__getitem__, self.names)

    def covariance(self, first: str | int, second: str | int) -> float:
        """The sample covariance of two outputs."""
        return float(
            self.summary.moments.covariance[self.outputs.index(first), self.outputs.index(second)]
        )


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a simulation. `run` holds the trials so far, if there were any."""

    def __init__(self, where: str, run: Run | None) -> None:
        super().__init__(f"{where} So far: {run!r}" if run else where)
        self.where, self.run = where, run
