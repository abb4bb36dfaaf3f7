"""What `exact` returns."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from numbers import Real
from types import MappingProxyType
from typing import Any

from gmpy2 import mpq

from oddsmith.errors import InputError, Unsolvable
from oddsmith.model.outputs import Outputs
from oddsmith.model.recipe import Recipe
from oddsmith.report.registry import presentation
from oddsmith.report.result import Result
from oddsmith.solver.game import Moments, Outcome
from oddsmith.stats.histogram import check_quantile
from oddsmith.stats.rationals import Rationals, as_fraction

Number = int | float | Fraction
_KNOWN = 1e-9  # the unexplored chance below which quantiles are given


@dataclass(frozen=True, repr=False)
class Distribution(Result):
    """The probability distribution of one output of a solved game.

    If `unexplored` is not 0, each probability may be too low by that much. The mean and the
    variance are then floats, unless `has_exact_moments`. If `error` is not 0, all figures are
    floats. A mean or a variance that does not converge raises `Unsolvable`.
    Convergence is judged from the explored paths, so it cannot allow for a vast prize that lies
    wholly beyond them.
    """

    result_kind = "distribution"

    name: str
    position: int  # this output's index in each key of `chances`
    chances: Mapping[Outcome, mpq]  # the joint distribution of all the game's outputs
    settles: tuple[bool, bool]  # whether the mean converges, and whether the variance does
    keeps_fractions: bool  # whether outcomes that are not whole are Fractions, not floats
    recipe: Recipe | None = field(default=None, compare=False, kw_only=True)
    moments: Moments | None = field(default=None, kw_only=True)  # if not those of `chances`
    # The most by which a probability may be off, in proportion to itself. 0 for fractions.
    error: float = field(default=0, kw_only=True)

    @cached_property
    def probabilities(self) -> Mapping[Any, Fraction | float]:
        """Each outcome, in rising order, with its chance."""
        return MappingProxyType({self._shown(x): self._chance(p) for x, p in self._table.items()})

    @property
    def unexplored(self) -> Fraction | float:
        """The chance of the paths that were not followed to their end."""
        return self._chance(1 - self._cumulative[-1])

    @property
    def is_exact(self) -> bool:
        return bool(self._cumulative[-1] == 1) and not self.error

    @property
    def has_quantiles(self) -> bool:
        """False for a game so long that only its moments and its first outcomes were solved."""
        return self.unexplored < _KNOWN

    @property
    def has_exact_moments(self) -> bool:
        """Whether the mean and the variance are exact, as they may be even in an endless game."""
        return self.is_exact or (self.moments is not None and not self.error)

    @property
    def mean(self) -> Fraction | float:
        return self._moment("mean", self.settles[0], self._mean)

    @property
    def variance(self) -> Fraction | float:
        return self._moment("variance", all(self.settles), self._mean_square - self._mean**2)

    @property
    def standard_deviation(self) -> float:
        return math.sqrt(self.variance)

    def quantile(self, q: float) -> Number:
        """The least outcome x for which `at_most(x)` is `q` or more."""
        check_quantile(q)
        position = bisect_left(self._cumulative, Rationals().of(q, "q"), 1) - 1
        if position == len(self._table) or (q == 0 and self.unexplored) or not self.has_quantiles:
            raise Unsolvable(
                f"The {q} quantile of {self.name} may be among the unexplored outcomes. Ask for a "
                "less extreme quantile."
            )
        return self._shown(self._outcomes[position])

    def at_least(self, outcome: Number) -> Fraction | float:
        below = self._cumulative[bisect_left(self._outcomes, _exactly(outcome))]
        return self._chance(self._cumulative[-1] - below)

    def at_most(self, outcome: Number) -> Fraction | float:
        return self._chance(self._cumulative[bisect_right(self._outcomes, _exactly(outcome))])

    def one_in(self, outcome: Number = True) -> Fraction | float:
        """The N for which this outcome comes up 1 time in N. Infinite if it was never found.

        For a yes or no output, leave out the outcome.
        """
        chance = self._table.get(_exactly(outcome))
        return self._chance(1 / chance) if chance else math.inf

    @cached_property
    def _table(self) -> dict[mpq, mpq]:
        table: dict[mpq, mpq] = defaultdict(mpq)
        for outcome, chance in self.chances.items():
            table[outcome[self.position]] += chance
        return dict(sorted(table.items()))

    @cached_property
    def _outcomes(self) -> list[mpq]:
        return list(self._table)

    @cached_property
    def _cumulative(self) -> list[mpq]:
        return list(accumulate(self._table.values(), initial=mpq(0)))

    @cached_property
    def _mean(self) -> mpq:
        if self.moments:
            return self.moments[self.position][0]
        return sum(x * p for x, p in self._table.items()) / self._cumulative[-1]

    @cached_property
    def _mean_square(self) -> mpq:
        if self.moments:
            return self.moments[self.position][1]
        return sum(x * x * p for x, p in self._table.items()) / self._cumulative[-1]

    def _moment(self, name: str, settles: bool, value: mpq) -> Fraction | float:
        if not settles:
            raise Unsolvable(
                f"The {name} of {self.name} does not settle: ever rarer outcomes keep moving it, "
                "so it may be infinite. Use quantiles, or cap the outcome."
            )
        return as_fraction(value) if self.has_exact_moments else float(value)

    def _chance(self, chance: mpq) -> Fraction | float:
        return float(chance) if self.error else as_fraction(chance)

    def _shown(self, outcome: mpq) -> Number:
        """An outcome as the model would write it."""
        if outcome.denominator == 1:
            return int(outcome)
        return as_fraction(outcome) if self.keeps_fractions else float(outcome)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {presentation(self.result_kind, 'text').one_line(self)}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


@dataclass(frozen=True, repr=False)
class Exact(Distribution):
    """A solved game, with a `Distribution` for each output.

    `result[name]` is one output's distribution. Attributes such as `mean` are the first output's.
    """

    result_kind = "exact"

    outputs: Outputs
    every_settles: tuple[tuple[bool, bool], ...]  # `settles` for each output
    model: str = field(compare=False)
    method: str = field(compare=False)  # such as "12 states" or "46,656 paths"
    compiled: bool = field(compare=False)
    notes: tuple[str, ...] = field(compare=False)
    seconds: float = field(compare=False)

    @property
    def names(self) -> tuple[str, ...]:
        return self.outputs.names

    @cached_property
    def joint(self) -> Mapping[tuple[Any, ...], Fraction | float]:
        """Each combination of the outputs, with its chance."""
        pairs = sorted(self.chances.items())
        return MappingProxyType({tuple(map(self._shown, x)): self._chance(p) for x, p in pairs})

    def __getitem__(self, output: str | int) -> Distribution:
        at = self.outputs.index(output)
        settles = self.every_settles[at]
        return Distribution(
            self.names[at],
            at,
            self.chances,
            settles,
            self.keeps_fractions,
            recipe=self.recipe,
            moments=self.moments,
            error=self.error,
        )

    def __iter__(self) -> Iterator[Distribution]:
        return map(self.__getitem__, self.names)


def _exactly(outcome: Number) -> mpq:
    if not isinstance(outcome, Real) or not math.isfinite(outcome):
        raise InputError(f"outcome is {outcome!r}, but must be a finite number.")
    return Rationals().of(outcome, "outcome")
