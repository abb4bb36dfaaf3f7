"""What is known of a distribution's rare outcomes at one end, and what an interval makes of it.

An interval that allows for every outcome up to the top prize is sound, but far too wide where that
prize is very rare. So outcomes are clipped at a cut, and what lies beyond is allowed for by its
known share of the mean. The cut depends only on the tail and the number of trials.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from oddsmith.stats.moments import Floats

_REFUTING = 1e-3  # the chance below which a run shows that a tail is heavier than was thought


class Unreached(NamedTuple):
    """A prize that is written in the model, and that no trial reached."""

    place: str
    prize: float | None  # None if the code does not show it
    outcome: float  # of a trial that wins it, or else the least that it is known to be


class Allowance(NamedTuple):
    cut: float
    excess: float  # the most that the outcomes beyond the cut add to the mean


@dataclass(frozen=True)
class Tail:
    """The greatest outcomes. The least are the tail of the outcomes with their signs changed."""

    values: tuple[float, ...]  # rising; the first is a common outcome, where the tail starts
    chances: tuple[float, ...]  # of each value
    noises: tuple[float, ...]  # the standard deviation of the logarithm of each chance
    unreached: Unreached | None = None
    least_cut: float = -math.inf  # up to which the chances are not to be relied on

    @classmethod
    def of(cls, values: Floats, chances: Floats, noises: Floats | float) -> "Tail":
        distinct, positions = np.unique(values + 0.0, return_inverse=True)
        greatest = np.zeros(len(distinct))
        np.maximum.at(greatest, positions, noises)
        columns = distinct, np.bincount(positions, chances), greatest
        return cls(*(tuple(each.tolist()) for each in columns))  # type: ignore[arg-type]

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats, Floats]:
        return np.array(self.values), np.array(self.chances), np.array(self.noises)

    def at_least(self, outcomes: Floats, miss: float = 0.5) -> Floats:
        """The chance of each of these outcomes or more, which is too low with the chance `miss`."""
        values, chances, noises = self._arrays
        most = chances * np.exp(-special.ndtri(miss) * noises)
        return np.append(np.cumsum(most[::-1])[::-1], 0)[np.searchsorted(values, outcomes)]

    def ceiling(self, tolerance: float) -> float:
        """The least cut that costs the mean no more than `tolerance`."""
        values, excesses = self._cuts(0.5)
        return float(values[np.argmax(excesses <= tolerance)])

    def allowance(self, trials: int, miss: float) -> Allowance:
        """For an end of an interval that may be wrong with the chance `miss`.

        An outcome that has not come up moves Gaffke's bound by its size times -ln(miss) / trials.
        """
        values, excesses = self._cuts(miss)
        best = np.argmin(excesses - math.log(miss) / trials * (values - values[0]))
        return Allowance(float(values[best]), float(excesses[best]))

    def is_refuted(self, outcomes: Floats, counts: np.ndarray, cut: float, miss: float) -> bool:
        """Whether a run's rising outcomes go beyond the cut more often than this tail allows."""
        is_beyond = outcomes > cut
        seen = np.cumsum(counts[is_beyond][::-1])[::-1]
        expected = self.at_least(outcomes[is_beyond], miss) * counts.sum()
        return bool((special.gammainc(seen, expected) < _REFUTING).any())

    def plus(self, other: "Tail") -> "Tail":
        """A tail for the sum of two outcomes, however they depend on each other.

        No dependence gives a greater excess than rising together does.
        """
        both = self.mapped(0, 1, 1), other.mapped(0, 1, 1)
        reaches = [each.at_least(np.array(each.values)) for each in both]
        steps = np.unique(np.concatenate(reaches))[::-1]
        values, noises = np.zeros((2, len(steps)))
        for each, reach in zip(both, reaches, strict=True):
            at = np.maximum(np.searchsorted(-reach, -steps, "right") - 1, 0)
            values, noises = values + each._arrays[0][at], np.maximum(noises, each._arrays[2][at])
        return self.of(values, -np.diff(steps, append=0), noises)

    def mapped(self, start: float, scale: float, times: float) -> "Tail":
        """For `start + scale * outcome`, where each outcome has `times` the chance."""
        values, chances, noises = self._arrays
        return self.of(start + scale * np.maximum(values, self._floor), chances * times, noises)

    @property
    def is_open(self) -> bool:
        """Whether it may hold a prize of any size."""
        return bool(self.unreached and self.unreached.prize is None)

    @property
    def _floor(self) -> float:
        """No cut may leave out a prize whose chance is unknown."""
        return max(self.least_cut, self.unreached.outcome if self.unreached else -math.inf)

    def _cuts(self, miss: float) -> tuple[Floats, Floats]:
        """The cuts worth trying, each with its excess."""
        values = np.unique(np.maximum(self._arrays[0], self._floor))
        steps = self.at_least(values[1:], miss) * np.diff(values)
        return values, np.append(np.cumsum(steps[::-1])[::-1], 0)


Tails = tuple[Tail, Tail]  # of the least outcomes, and of the greatest


def rare_outcomes(tails: Tails) -> tuple[Floats, Floats]:
    """Those beyond the start of either tail, and their chances."""
    low, high = tails
    outcomes = [*(-each for each in low.values[1:]), *high.values[1:]]
    return np.array(outcomes), np.array([*low.chances[1:], *high.chances[1:]])
