"""What `compare` returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from oddsmith.model.recipe import Recipe
from oddsmith.report.result import Result
from oddsmith.simulation.estimates import Estimate, Output, variance_gain
from oddsmith.simulation.results import Run
from oddsmith.simulation.samples import Point
from oddsmith.stats.intervals import tail_of
from oddsmith.stats.moments import Interval

Decision = Literal["higher", "lower", "equivalent", "undecided"]


@dataclass(frozen=True, repr=False)
class Difference(Estimate, Result):
    """The mean of b - a, for one output."""

    result_kind = "difference"

    row: int  # the difference's row in the sample
    a: Output
    b: Output
    share: float  # of the error rate, for this look of a sequential test; 1 without a test

    @property
    def mean(self) -> float:
        return self.sample.summary.mean(self.row)

    @property
    def standard_error(self) -> float:
        return self.sample.standard_error(self.row)

    def interval(self, level: float = 0.95) -> Interval:
        return self.sample.interval(self.row, 1 - 2 * tail_of(level) * self.share)

    @property
    def method(self) -> str:
        scheme = [self.a.scheme.title] if self.a.scheme else []
        looks = ["allowing for every look"] if self.share < 1 else []
        return ", ".join(["paired", *scheme, self.sample.method(self.row), *looks])

    @property
    def caveat(self) -> str | None:
        a, b = self.a.caveat, self.b.caveat
        if a == b:
            return a
        return " ".join(f"Of {side}: {text}" for side, text in (("a", a), ("b", b)) if text)

    @property
    def has_unknown_prize(self) -> bool:
        return self.a.has_unknown_prize or self.b.has_unknown_prize

    @property
    def convergence(self) -> tuple[Point, ...]:
        """The mean and its error at roughly geometric counts of trials."""
        return self.sample.convergence(self.row, self.trials)

    @property
    def recipe(self) -> Recipe | None:
        return self.a.recipe

    @property
    def variance_ratio(self) -> float:
        """The variance that two independent plain runs would give, over this estimate's."""
        return variance_gain((self.a.variance + self.b.variance) / self.trials, self.standard_error)

    @property
    def gain(self) -> float:
        return self.variance_ratio


@dataclass(frozen=True, repr=False)
class Test:
    """The settings of a sequential test of b against a, and its decision."""

    detect: float
    alpha: float
    beta: float
    decision: Decision


@dataclass(frozen=True, repr=False)
class Comparison(Difference):
    """The result of `compare`. `comparison[name]` is one output's difference, b - a.

    Its own attributes, such as `mean`, are those of the first output. `a` and `b` are the two runs.
    """

    result_kind = "comparison"

    a: Run
    b: Run
    differences: tuple[Difference, ...]
    test: Test | None = None

    @property
    def decision(self) -> Decision | None:
        return self.test.decision if self.test else None

    @property
    def compiled(self) -> bool:
        return self.a.compiled

    @property
    def names(self) -> tuple[str, ...]:
        return self.a.outputs.columns

    @property
    def variance_ratio(self) -> float:
        return self.differences[0].variance_ratio

    def __getitem__(self, output: str | int) -> Difference:
        is_item = self.a.outputs.is_one_list and isinstance(output, int)
        return self.differences[int(output) if is_item else self.a.outputs.index(output)]

    def __iter__(self) -> Iterator[Difference]:
        return iter(self.differences)
