"""`Estimate`, the base of all estimates, and `Output`, the mean of one output of a model."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from oddsmith.errors import InputError
from oddsmith.model.drawing.scheme import Scheme
from oddsmith.model.labels import ByLabel, Label, name_of, not_a_number, number_among
from oddsmith.model.recipe import Recipe
from oddsmith.report.registry import presentation
from oddsmith.report.result import Result
from oddsmith.simulation.caveats import caveat_of
from oddsmith.simulation.deviation import deviation_interval
from oddsmith.simulation.samples import Point, Range, Sample
from oddsmith.stats import frequencies
from oddsmith.stats.controls import Fit, fit
from oddsmith.stats.histogram import Counted, Histogram
from oddsmith.stats.measured import Measured, measured
from oddsmith.stats.moments import Interval
from oddsmith.stats.summary import Extreme, Summary

_ROUNDING = 8  # units in the last place, as `exact` allows
_LEAST_EVENTS = 20  # expected in a run, for an event to be fitted as a control


@dataclass(frozen=True, repr=False)
class Estimate:
    """An estimated value with its uncertainty. `sample` holds the units it is computed from."""

    name: str
    seed: int
    trials: int
    sample: Sample

    @property
    def mean(self) -> float:
        raise NotImplementedError

    @property
    def standard_error(self) -> float:
        """The sample's standard error. Unlike `interval`, it does not allow for unseen prizes."""
        raise NotImplementedError

    def interval(self, level: float = 0.95) -> Interval:
        """An interval that holds the true value with probability `level`."""
        raise NotImplementedError

    @property
    def method(self) -> str:
        """The name of the method behind `interval`."""
        raise NotImplementedError

    @property
    def caveat(self) -> str | None:
        """A warning about rare outcomes that the run lacks, if they matter to the mean."""
        raise NotImplementedError

    @property
    def has_unknown_prize(self) -> bool:
        """Whether the model has code that was never reached, and that may pay any amount."""
        raise NotImplementedError

    @property
    def loosest(self) -> "Estimate":
        """The estimate whose interval `precision` applies to: of several, the least precise."""
        return self

    def __float__(self) -> float:
        return float(self.mean)

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec else str(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {presentation('output', 'text').one_line(self)}>"

    def __str__(self) -> str:
        return str(presentation("output", "text").describe(self))


class Control(NamedTuple):
    """A control variate: a row of the sample whose true mean is known."""

    name: str
    row: int
    mean: float
    coefficient: float | None = None  # fitted, unless given


@dataclass(frozen=True, repr=False)
class Output(Estimate, Result):
    """The estimated mean of one output of a model, with the distribution of its outcomes."""

    result_kind = "output"

    row: int  # this output's row in the sample
    summary: Summary  # of the single trials, before any weighting or grouping
    position: int  # this output's row in the summary
    range: Range = field(compare=False)  # of the outcomes
    scheme: Scheme | None = None
    weights: int | None = None  # the weights' row in the summary, if trials are weighted
    squares: int | None = None  # the sample's row of weighted squares, for the variance
    centre: float = 0.0  # weights apply to an outcome's distance from this value
    controls: tuple[Control, ...] = ()
    recipe: Recipe | None = field(default=None, compare=False, kw_only=True)
    # If it names a condition, `summary` has only the trials that met it.
    given: str | None = field(default=None, kw_only=True)
    is_label: bool = field(default=False, kw_only=True)
    labels: tuple[Label, ...] = field(default=(), compare=False, kw_only=True)  # or an IntEnum's

    def as_number(self) -> "Output":
        """This output, after checking that it is a single number."""
        if self.is_label:
            raise not_a_number(self.name, self.labels)
        return self

    @property
    def mean(self) -> float:
        self.as_number()
        mean = self.sample.summary.mean(self.row)
        return mean + self._fit.correction if self.controls else mean

    @property
    def standard_error(self) -> float:
        self.as_number()
        return self._fit.standard_error if self.controls else self.sample.standard_error(self.row)

    def interval(self, level: float = 0.95) -> Interval:
        self.as_number()
        if not self.controls:
            return self.sample.interval(self.row, level)
        factors = zip((each.row for each in self.controls), -self._fit.coefficients, strict=True)
        below, above = self.sample.margins(
            {self.row: 1, **dict(factors)}, self.standard_error, self._fit.degrees, level
        )
        return float(self.mean - below), float(self.mean + above)

    @property
    def method(self) -> str:
        if self.is_label:
            return "Clopper-Pearson"
        steps = [self.scheme.title] if self.scheme and self.scheme.options else []
        if count := len(self.controls):
            return ", ".join(
                [*steps, f"{count} control{'s' * (count > 1)}, t widened by the range"]
            )
        return ", ".join([*steps, self.sample.method(self.row)])

    @property
    def caveat(self) -> str | None:
        seen = self.least.value, self.greatest.value
        unweighted = None if self.weights is None else self.range
        return (
            None
            if self.is_yes_or_no or self.is_label
            else caveat_of(self.sample, self.row, seen, unweighted)
        )

    @property
    def convergence(self) -> tuple[Point, ...]:
        """The mean and its error at roughly geometric counts of trials, before any controls."""
        return self.sample.convergence(self.row, self.trials)

    @property
    def variance(self) -> float:
        """The variance of a plain trial's outcome."""
        self.as_number()
        if self.squares is None:
            return float(self.summary.moments.covariance[self.position, self.position])
        squares, mean = map(self.sample.summary.mean, (self.squares, self.row))
        noise = self.sample.standard_error(self.row) ** 2 if self.sample.count > 1 else 0.0
        return max(0.0, squares - (mean - self.centre) ** 2 + noise)

    @property
    def standard_deviation(self) -> Measured:
        """That of a plain trial's outcome. Like a quantile, it has `.interval(level)`."""

        def interval(level: float) -> Interval:
            self._check_plain("an interval for the SD")
            return deviation_interval(self.sample, self.row, level)

        return measured(math.sqrt(self.variance), interval)

    @property
    def gain(self) -> float:
        """How many plain trials each trial of this run is worth, by the measured variances."""
        if not self.controls and not self.scheme:
            return 1.0
        return variance_gain(self.variance / self.trials, self.standard_error)

    @property
    def effective_sample_size(self) -> float:
        """(Σw)² / Σw² of the trials' weights, or `trials` if the trials are not weighted."""
        if self.weights is None:
            return self.summary.trials
        moments = self.summary.moments
        spread = moments.products[self.weights, self.weights] / self.trials
        return float(self.trials / (1 + spread / moments.means[self.weights] ** 2))

    @property
    def coefficients(self) -> dict[str, float]:
        """The coefficient of each control, fitted by least squares unless it was given.

        A control gets 0 if it is constant or a linear combination of earlier ones. It also gets 0
        where a rare outcome would bias the fit: if it is an event that the run expects fewer than
        20 times, or if its average is over 5 standard errors from its mean.
        """
        values = self._fit.coefficients.tolist()
        return dict(zip((each.name for each in self.controls), values, strict=True))

    @property
    def correlation(self) -> float:
        """The output's correlation with its control, or with the weighted sum of several."""
        values = self._fit.coefficients
        return self._fit.correlation * (-1 if len(values) == 1 and values[0] < 0 else 1)

    @property
    def histogram(self) -> Histogram | ByLabel[int]:
        """Maps outcomes or labels to counts. A weighted run has no histogram.

        Past 4,096 distinct outcomes, `histogram.exact` is false. The keys are then the common
        outcomes, and the middles of bins for the others.
        """
        return ByLabel(self.labels, self.counts) if self.labels else self.counts

    @property
    def counts(self) -> Histogram:
        """The histogram, in which labels are still numbers."""
        if self.scheme and self.weights is not None:
            raise InputError(
                f"A run with {self.scheme.title} plays rare outcomes too often, so it has no "
                "histogram or quantiles. Return `outcome >= x` as an output to get its chance."
            )
        return self.summary.histograms[self.position]

    @property
    def least(self) -> Extreme:
        """The least outcome as `.value`, and the first trial that gave it as `.trial`."""
        return self.summary.least[self.position]

    @property
    def greatest(self) -> Extreme:
        """The greatest outcome as `.value`, and the first trial that gave it as `.trial`."""
        return self.summary.greatest[self.position]

    def quantile(self, q: float) -> Measured:
        """The least outcome with at least a share `q` of trials at or below it.

        If the histogram has bins, the quantile is interpolated within one. Like `at_least`,
        `at_most` and `one_in`, it gives a number that also has `.interval(level)`.
        """
        low, high, source = self.as_number().range
        ends = (low, high) if source == "declared" else (-math.inf, math.inf)
        return frequencies.quantile(self.counts, q, ends, self._group)

    def at_most(self, outcome: float) -> Measured:
        """The share of trials with this outcome or a lower one."""
        hits = self.as_number().counts.at_most(self._number_of(outcome, 1))
        return frequencies.share(hits, self.summary.trials, self._group)

    def at_least(self, outcome: float) -> Measured:
        """The share of trials with this outcome or a higher one."""
        below = self.as_number().counts.at_most(
            math.nextafter(self._number_of(outcome, -1), -math.inf)
        )
        hits = Counted(*(self.summary.trials - each for each in reversed(below)))  # type: ignore[arg-type]
        return frequencies.share(hits, self.summary.trials, self._group)

    def one_in(self, outcome: Any = True) -> Measured:
        """The N for which this outcome or label came up 1 time in N. Infinite if it never did."""
        hits = Counted(*[self._hits(outcome)] * 3)
        return frequencies.reciprocal(frequencies.share(hits, self.summary.trials, self._group))

    def chance(self, outcome: Any) -> "Output":
        """The chance of a label or of an outcome, as an estimate."""
        self._check_plain("an estimate of one outcome's chance")
        return self._chance(name_of(outcome), self._hits(outcome), self.summary.trials, self.given)

    @property
    def condition(self) -> "Output | None":
        """The chance of the condition that was `given`."""
        return (
            self._chance(self.given, self.summary.trials, self.trials, None) if self.given else None
        )

    @property
    def loosest(self) -> Estimate:
        if not self.is_label:
            return self
        trials, counts = self.summary.trials, self.counts.values()
        return self._chance(
            self.name, min(counts, key=lambda it: abs(2 * it - trials)), trials, None
        )

    def _chance(self, name: str, hits: int, among: int, given: str | None) -> "Output":
        counts = np.array([among - hits, hits])
        summary = Summary.of_counts(np.array([0.0, 1.0])[counts > 0], counts[counts > 0])
        sample = Sample(summary, {0: (ends := Range(0, 1, "declared"))})
        return Output(
            name,
            self.seed,
            self.trials,
            sample,
            0,
            summary,
            0,
            ends,
            recipe=self.recipe,
            given=given,
        )

    def _hits(self, outcome: Any) -> int:
        least, most = (self._number_of(outcome, side) for side in (-1, 1))
        counts = self.counts
        if counts.exact:
            return (
                counts.at_most(most).least - counts.at_most(math.nextafter(least, -math.inf)).least
            )
        if (hits := counts.count(self._number_of(outcome, 0))) is None:
            raise InputError(
                f"{outcome!r} is too rare among the outcomes of {self.name} to have kept a count "
                "of its own. Use at_least or at_most, or return `outcome == x` as an output."
            )
        return hits

    def _number_of(self, outcome: Any, side: int) -> float:
        """An outcome's number. Toward `side`, it takes in rounding errors, as in 0.1 + 0.2."""
        number = number_among(self.labels, outcome, self.name, self.is_label)
        return float(number) + side * _ROUNDING * math.ulp(number) * (
            abs(number) < 2**40 and not self.is_label
        )

    def _check_plain(self, what: str) -> None:
        if self.scheme:
            raise InputError(
                f"A run with {self.scheme.title} cannot give {what}. Simulate without it."
            )

    @property
    def _group(self) -> int:
        return self.scheme.group if self.scheme else 1

    @property
    def is_yes_or_no(self) -> bool:
        plain = Sample(self.summary, {self.position: self.range})
        return plain.is_yes_or_no(self.position) and not self.has_unknown_prize

    @property
    def has_unknown_prize(self) -> bool:
        return self.sample.has_unknown_prize(self.row)

    @cached_property
    def _fit(self) -> Fit:
        rows, means = [each.row for each in self.controls], [each.mean for each in self.controls]
        given = [each.coefficient for each in self.controls if each.coefficient is not None]
        usable = [not self._is_too_rare(each) for each in self.controls]
        return fit(self.sample.summary.moments, self.row, rows, means, usable, given or None)

    def _is_too_rare(self, control: Control) -> bool:
        """Whether a control is an event so rare that fitting it would bias the estimate.

        It would correct only those runs in which the event happens to come up.
        """
        low, high, _ = self.sample.ranges[control.row]
        is_event = set(self.sample.summary.histograms[control.row]) <= {low, high}
        rarer = min(control.mean - low, high - control.mean)
        return is_event and self.sample.count * rarer < _LEAST_EVENTS * (high - low)


def variance_gain(plain_variance: float, standard_error: float) -> float:
    """The variance of a plain estimate over the squared standard error, or 1 if both are 0."""
    if standard_error == 0:
        return math.inf if plain_variance > 0 else 1.0
    return plain_variance / standard_error**2
