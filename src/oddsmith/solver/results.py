"""What `exact` returns."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from types import MappingProxyType
from typing import Any

from gmpy2 import mpq

from oddsmith.errors import Unsolvable
from oddsmith.model.labels import ByLabel, Label, not_a_number, number_among
from oddsmith.model.outputs import Field, Outputs, not_one_number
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
    given: str | None = field(default=None, kw_only=True)  # the condition that `chances` are under
    is_label: bool = field(default=False, kw_only=True)
    labels: tuple[Label, ...] = field(default=(), compare=False, kw_only=True)  # or an IntEnum's

    def as_number(self) -> "Distribution":
        """This output, after checking that it is a single number."""
        if self.is_label:
            raise not_a_number(self.name, self.labels)
        return self

    @cached_property
    def probabilities(self) -> Mapping[Any, Fraction | float]:
        """Each outcome, in rising order, or each label, with its chance."""
        chances = {self._shown(x): self._chance(p) for x, p in self._table.items()}
        return ByLabel(self.labels, chances) if self.labels else MappingProxyType(chances)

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
        self.as_number()
        position = bisect_left(self._cumulative, Rationals().of(q, "q"), 1) - 1
        if position == len(self._table) or (q == 0 and self.unexplored) or not self.has_quantiles:
            raise Unsolvable(
                f"The {q} quantile of {self.name} may be among the unexplored outcomes. Ask for a "
                "less extreme quantile."
            )
        return self._shown(self._outcomes[position])

    def at_least(self, outcome: Number) -> Fraction | float:
        """The chance of this outcome or a higher one."""
        below = self._cumulative[bisect_left(self._outcomes, self.as_number()._exactly(outcome))]
        return self._chance(self._cumulative[-1] - below)

    def at_most(self, outcome: Number) -> Fraction | float:
        """The chance of this outcome or a lower one."""
        return self._chance(
            self._cumulative[bisect_right(self._outcomes, self.as_number()._exactly(outcome))]
        )

    def chance(self, outcome: Any) -> Fraction | float:
        """The chance of a label or of an outcome."""
        return self._chance(self._table.get(self._exactly(outcome), mpq(0)))

    def one_in(self, outcome: Any = True) -> Fraction | float:
        """The N for which this outcome comes up 1 time in N. Infinite if it was never found.

        For a yes or no output, leave out the outcome.
        """
        chance = self._table.get(self._exactly(outcome))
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
        self.as_number()
        if not settles:
            raise Unsolvable(
                f"The {name} of {self.name} does not settle: ever rarer outcomes keep moving it, "
                "so it may be infinite. Use quantiles, or cap the outcome."
            )
        return as_fraction(value) if self.has_exact_moments else float(value)

    def _exactly(self, outcome: Any) -> mpq:
        return Rationals().of(
            number_among(self.labels, outcome, self.name, self.is_label), "outcome"
        )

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
    If that is a list, they are lists.
    """

    result_kind = "exact"

    outputs: Outputs
    every_settles: tuple[tuple[bool, bool], ...]  # `settles` for each column
    every_labels: tuple[tuple[Label, ...], ...] = field(compare=False)
    condition: Distribution | None  # whether the condition that was `given` is met
    model: str = field(compare=False)
    method: str = field(compare=False)  # such as "12 states" or "46,656 paths"
    compiled: bool = field(compare=False)
    notes: tuple[str, ...] = field(compare=False)
    seconds: float = field(compare=False)

    @classmethod
    def of(
        cls,
        outputs: Outputs,
        settles: tuple[tuple[bool, bool], ...],
        labels: tuple[tuple[Label, ...], ...],
        condition: Distribution | None,
        **others: Any,
    ) -> "Exact":
        """A result whose own attributes are those of its first output, other than its condition."""
        given = condition.name if condition else None
        at = next((at for at, name in enumerate(outputs.columns) if name != given), 0)
        return cls(
            *(outputs.columns[at], at),
            settles=settles[at],
            given=given,
            is_label=outputs.owners[at].is_label,
            labels=labels[at],
            outputs=outputs,
            every_settles=settles,
            every_labels=labels,
            condition=condition,
            **others,
        )

    @property
    def names(self) -> tuple[str, ...]:
        return self.outputs.names

    @cached_property
    def joint(self) -> Mapping[tuple[Any, ...], Fraction | float]:
        """Each combination of the outputs, with its chance."""
        keys: list[dict[Any, Any]] = [
            {label.number: label.key for label in each} for each in self.every_labels
        ]

        def shown(outcome: Outcome) -> tuple[Any, ...]:
            values = [
                own.get(x := self._shown(it), x) for own, it in zip(keys, outcome, strict=True)
            ]
            parts = zip(self.outputs.fields, self.outputs.spans, strict=True)
            return tuple(
                tuple(values[at.start : at.stop]) if it.size else values[at[0]] for it, at in parts
            )

        return MappingProxyType(
            {shown(x): self._chance(p) for x, p in sorted(self.chances.items())}
        )

    def __getitem__(self, output: Any) -> Distribution:
        """An output. A list is a result of its own, in which a position gives an item."""
        if self.outputs.is_one_list and isinstance(output, int):
            return self.items[output]
        span = self.outputs.span(output)
        first, owner = self._column(span[0]), self.outputs.owners[span[0]]
        if owner.size == len(span) and output != first.name:
            return self._list(owner, slice(span.start, span.stop))
        is_condition = first.name == self.given and [*first.probabilities] == [1]
        return (is_condition and self.condition) or first

    def __iter__(self) -> Iterator[Distribution]:
        return iter(self.items) if self.outputs.is_one_list else map(self.__getitem__, self.names)

    @cached_property
    def items(self) -> list[Distribution]:
        """The distributions of the first output's items, if that is a list."""
        size = self.outputs.owners[self.position].size or 0
        return [*map(self._column, range(self.position, self.position + size))]

    def as_number(self) -> Distribution:
        if self.items:
            raise not_one_number(self.outputs.owners[self.position])
        return super().as_number()

    @property
    def mean(self) -> Any:
        return [each.mean for each in self.items] or super().mean

    @property
    def variance(self) -> Any:
        return [each.variance for each in self.items] or super().variance

    @property
    def standard_deviation(self) -> Any:
        return [each.standard_deviation for each in self.items] or super().standard_deviation

    @cached_property
    def probabilities(self) -> Mapping[Any, Fraction | float]:
        """Each outcome with its chance. The outcomes of a list are tuples."""
        if not self.items:
            return self._column(self.position).probabilities
        whole: Any = self[self.outputs.owners[self.position].name]
        return MappingProxyType({outcome[0]: chance for outcome, chance in whole.joint.items()})

    def _column(self, at: int) -> Distribution:
        return Distribution(
            *(
                self.outputs.columns[at],
                at,
                self.chances,
                self.every_settles[at],
                self.keeps_fractions,
            ),
            recipe=self.recipe,
            moments=self.moments,
            error=self.error,
            given=self.given,
            is_label=self.outputs.owners[at].is_label,
            labels=self.every_labels[at],
        )

    def _list(self, output: Field, columns: slice) -> "Exact":
        chances = defaultdict[Outcome, mpq](mpq)
        for outcome, chance in self.chances.items():
            chances[outcome[columns]] += chance
        kept = (
            "keeps_fractions",
            "recipe",
            "error",
            "model",
            "method",
            "compiled",
            "notes",
            "seconds",
        )
        return Exact.of(
            *(
                Outputs((output,)),
                self.every_settles[columns],
                self.every_labels[columns],
                self.condition,
            ),
            chances=dict(chances),
            moments=self.moments and self.moments[columns],
            **{name: getattr(self, name) for name in kept},
        )
