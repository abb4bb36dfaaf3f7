"""All that a run keeps of its trials, in memory that does not grow with their number."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from operator import attrgetter
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from oddsmith.jit import kernel
from oddsmith.stats.convergence import Milestone, extended, opening_path
from oddsmith.stats.histogram import Histogram, plain_number
from oddsmith.stats.moments import Floats, Moments


class Extreme(NamedTuple):
    """A least or greatest outcome, and the first trial that gave it."""

    value: float
    trial: int


class Reducer(Protocol):
    """Adds to the summary of some trials what else their run needs, such as its `units`."""

    def completed(
        self, summary: "Summary", values: Floats, first: int, earlier: "Summary | None"
    ) -> "Summary": ...


@dataclass(frozen=True, eq=False)
class Summary:
    """A summary of consecutive trials. Its tuples have an entry for each output."""

    moments: Moments
    histograms: tuple[Histogram, ...]
    least: tuple[Extreme, ...]
    greatest: tuple[Extreme, ...]
    # Of the groups, if trials come in dependent groups, or of the trials that meet a condition.
    units: "Summary | None" = None
    path: tuple[Milestone, ...] = ()  # the convergence path; empty unless this starts at trial 0
    # For each row of labels and each number in it, a trial that gave that number.
    examples: Mapping[tuple[int, float], int] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        values: Floats,
        first: int,
        earlier: "Summary | None" = None,
        reducer: Reducer | None = None,
    ) -> "Summary":
        """Summarise the trials from `first`. `values` has a row for each output.

        Passing the `earlier` summary that this one will join saves finding its bins again.
        """
        histograms, least, greatest = [], [], []
        for index, row in enumerate(values):
            histogram = Histogram.of(row, earlier.histograms[index] if earlier else None)
            low, high = float(histogram.lows[0]), float(histogram.highs[-1])
            histograms.append(histogram)
            least.append(Extreme(plain_number(low), first + _position(row, low)))
            greatest.append(Extreme(plain_number(high), first + _position(row, high)))
        if len(values) == 1 and histogram.exact:
            moments = Moments.of_counts(histogram.lows, histogram.counts)
        else:
            moments = Moments.of(values)
        path = () if first else opening_path(values)
        summary = cls(moments, tuple(histograms), tuple(least), tuple(greatest), None, path)
        return reducer.completed(summary, values, first, earlier) if reducer else summary

    @classmethod
    def of_counts(cls, values: Floats, counts: NDArray[np.int64]) -> "Summary":
        """Summarise one output from how often each value came up. Trial numbers are given as -1."""
        histogram = Histogram.of_counts(values + 0.0, counts)
        least = Extreme(plain_number(float(values.min())), -1)
        greatest = Extreme(plain_number(float(values.max())), -1)
        return cls(Moments.of_counts(values, counts), (histogram,), (least,), (greatest,))

    def merge(self, later: "Summary") -> "Summary":
        value = attrgetter("value")  # on a tie, min and max keep the earlier trial
        moments = self.moments.merge(later.moments)
        return Summary(
            moments,
            tuple(map(Histogram.merge, self.histograms, later.histograms)),
            tuple(min(pair, key=value) for pair in zip(self.least, later.least, strict=True)),
            tuple(max(pair, key=value) for pair in zip(self.greatest, later.greatest, strict=True)),
            self.units.merge(later.units)
            if self.units and later.units
            else self.units or later.units,
            extended(self.path, moments),
            {**later.examples, **self.examples},
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Summary) and self._contents() == other._contents()

    def _contents(self) -> tuple[object, ...]:
        arrays: list[Any] = [self.moments.means, self.moments.products]
        arrays += [each for h in self.histograms for each in (h.lows, h.highs, h.counts)]
        return (
            self.least,
            self.greatest,
            self.units,
            self.path,
            *(array.tobytes() for array in arrays),
        )

    @property
    def trials(self) -> int:
        return self.moments.count

    def mean(self, output: int) -> float:
        """An output's mean: correctly rounded while its histogram is exact."""
        histogram = self.histograms[output]
        if not histogram.exact:
            return float(self.moments.means[output])
        total = sum(
            count * (value if isinstance(value, int) else Fraction(value))
            for value, count in histogram.items()
        )
        return float(total / self.trials)


@kernel
def _position(values: Floats, wanted: float) -> int:
    position = 0
    while values[position] != wanted:
        position += 1
    return position
