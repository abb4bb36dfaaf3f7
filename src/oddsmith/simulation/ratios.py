"""The ratio of two outputs' totals, such as the win per spin where rounds vary in length."""

import math
from dataclasses import dataclass

from oddsmith.model.recipe import Recipe
from oddsmith.report.result import Result
from oddsmith.simulation.estimates import Estimate, Output
from oddsmith.stats.moments import Interval

_STEPS = 200


@dataclass(frozen=True, repr=False)
class Ratio(Estimate, Result):
    """The ratio estimator ΣY / ΣD, where Y is the output `above` and D is the output `below`.

    The trial is the independent unit, so the spins within a round may depend on each other. This is
    not the average of each trial's own ratio.
    """

    result_kind = "ratio"

    above: Output
    below: Output

    @classmethod
    def of(cls, above: Output, below: Output) -> "Ratio":
        return cls(
            f"{above.name} / {below.name}", above.seed, above.trials, above.sample, above, below
        )

    @property
    def mean(self) -> float:
        return self._average(self.above) / self._average(self.below)

    @property
    def standard_error(self) -> float:
        return self._error_of_excess(self.mean) / abs(self._average(self.below))

    def interval(self, level: float = 0.95) -> Interval:
        """The ratios r for which the mean of Y - r·D may be 0 (Fieller's method)."""
        low, high = self.sample.interval(self.below.row, level)
        if low <= 0 <= high:
            return -math.inf, math.inf
        return self._end(-1, level), self._end(1, level)

    @property
    def method(self) -> str:
        return "by round, t widened by the range"

    @property
    def caveat(self) -> str | None:
        return self.above.caveat or self.below.caveat

    @property
    def has_unknown_prize(self) -> bool:
        return self.above.has_unknown_prize or self.below.has_unknown_prize

    @property
    def recipe(self) -> Recipe | None:
        return self.above.recipe

    def _average(self, output: Output) -> float:
        return self.sample.summary.mean(output.row)

    def _error_of_excess(self, ratio: float) -> float:
        """The standard error of the mean of Y - ratio·D."""
        covariance, y, d = self.sample.summary.moments.covariance, self.above.row, self.below.row
        variance = covariance[y, y] - 2 * ratio * covariance[y, d] + ratio**2 * covariance[d, d]
        return math.sqrt(max(variance, 0) / self.sample.count)

    def _end(self, side: int, level: float) -> float:
        """One end of the interval, by fixed-point iteration: the margin depends on the ratio."""
        scale, reach = self._average(self.below), 0.0
        for _ in range(_STEPS):
            ratio = self.mean + side * reach
            factors = {self.above.row: 1, self.below.row: -ratio}
            error = self._error_of_excess(ratio)
            margins = self.sample.margins(factors, error, self.sample.count - 1, level)
            reach, before = margins[side * scale > 0] / abs(scale), reach
            if not before * (1 + 1e-6) < reach < 1e100:
                return self.mean + side * (max(reach, before) if reach < 1e100 else math.inf)
        return side * math.inf
