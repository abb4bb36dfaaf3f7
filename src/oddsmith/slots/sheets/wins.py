"""The distribution of a win, in total bets."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from oddsmith.slots.counting.round_table import RAREST
from oddsmith.slots.sheets.figures import Figure
from oddsmith.stats.moments import Floats

EDGES = (0, *(digit * 10**power for power in range(100) for digit in (1, 2, 5)))


class WinRange(NamedTuple):
    """The wins of at least `low` bets and less than `high`. The first range leaves out 0."""

    low: int
    high: float  # infinite for a last range that has no end
    chance: Figure
    rtp: Figure  # their share of the return


class Wins(ABC):
    """The wins of a round, or of a paid spin."""

    top_win: Fraction | float  # infinite if there is no limit; if simulated, the greatest found

    @property
    @abstractmethod
    def mean(self) -> Figure: ...

    @property
    @abstractmethod
    def variance(self) -> Figure: ...

    @property
    @abstractmethod
    def top_win_chance(self) -> Figure: ...

    @property
    @abstractmethod
    def probabilities(self) -> Mapping[Any, Any]:
        """The chance of each win, or its frequency if it was simulated."""

    @abstractmethod
    def between(self, low: float, high: float) -> tuple[Figure, Figure]:
        """The chance and the return of the wins above 0, from `low` to under `high`."""

    @abstractmethod
    def is_resolved(self, low: float) -> bool:
        """Whether anything is known about the wins from `low` up."""

    @property
    def hit_rate(self) -> Figure:
        """The chance of winning anything."""
        return self.between(0, math.inf)[0]

    def at_least(self, bets: float) -> Figure:
        return self.between(bets, math.inf)[0] if bets > 0 else Fraction(1)

    @cached_property
    def win_ranges(self) -> list[WinRange]:
        ranges = []
        for low, high in pairwise(EDGES):
            is_last = high > self.top_win or not self.is_resolved(high)
            end = math.inf if is_last and not self._ends_below(high) else high
            ranges.append(WinRange(low, end, *self.between(low, end)))
            if is_last:
                break
        return ranges

    def _ends_below(self, bets: int) -> bool:
        return self.top_win < bets

    def arrays(self) -> tuple[Floats, Floats]:
        """The wins and their chances."""
        wins, chances = np.array([*self.probabilities.items()], float).T
        return wins, chances


class KnownWins(Wins):
    """Wins whose chances are exact fractions, or floats that are exact but for rounding."""

    def __init__(
        self, weights: Mapping[Any, Any], per_bet: int, top: tuple[float, Figure] | None = None
    ) -> None:
        """Wins are in units. `top` is the greatest with its chance, by default the last."""
        self.weights, self.per_bet = {it: n for it, n in sorted(weights.items()) if n}, per_bet
        self._units, self._total = list(self.weights), sum(self.weights.values())
        self.top = top or (self._units[-1], self._ratio(self.weights[self._units[-1]]))
        self.top_win = self.top[0] if math.isinf(self.top[0]) else Fraction(self.top[0]) / per_bet

    @classmethod
    def of(cls, chances: Mapping[Any, Any], cost: Fraction = Fraction(1)) -> "KnownWins":
        """From wins in bets, each with a fraction or a whole number as its weight."""
        wins = [Fraction(win) / cost for win in chances]
        per_bet = math.lcm(*(each.denominator for each in wins))
        scale = math.lcm(*(each.denominator for each in chances.values()))
        pairs = zip(wins, chances.values(), strict=True)
        return cls({int(win * per_bet): int(weight * scale) for win, weight in pairs}, per_bet)

    def _ratio(self, part: Any, scale: int = 1) -> Any:
        is_exact = isinstance(self._total, int)
        return Fraction(part, self._total * scale) if is_exact else part / self._total / scale

    def _moment(self, power: int, units: list[Any]) -> Any:
        return self._ratio(sum(it**power * self.weights[it] for it in units), self.per_bet**power)

    @cached_property
    def mean(self) -> Any:
        return self._moment(1, self._units)

    @cached_property
    def variance(self) -> Any:
        return max(0 * self.mean, self._moment(2, self._units) - self.mean**2)

    @property
    def top_win_chance(self) -> Figure:
        return self.top[1]

    @cached_property
    def probabilities(self) -> dict[Fraction, Any]:
        return {Fraction(it) / self.per_bet: self._ratio(n) for it, n in self.weights.items()}

    def between(self, low: float, high: float) -> tuple[Any, Any]:
        start, stop = (
            bisect_left(self._units, Fraction(str(it)) * self.per_bet) if it < math.inf else None
            for it in (low, high)
        )
        units = [each for each in self._units[start:stop] if each]
        return self._moment(0, units), self._moment(1, units)

    def is_resolved(self, low: float) -> bool:
        return isinstance(self._total, int) or self.between(low, math.inf)[0] > 10 * RAREST

    def arrays(self) -> tuple[Floats, Floats]:
        chances = np.array([each / self._total for each in self.weights.values()])
        return np.array([each / self.per_bet for each in self._units]), chances
