"""The rare outcomes at one end of a distribution, and how an interval allows for them.

An interval that allows for every outcome up to the top prize is sound, but far too wide if that
prize is very rare. So outcomes are clipped at a value called the cut, and the interval is widened
by the excess: what the clipped parts are known to add to the mean. The cut depends only on the tail
and the number of trials.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from oddsmith.stats.moments import Floats

_REFUTING = 1e-3  # the p-value below which a run shows that a tail is heavier than estimated
_TRIFLE = 0.05  # of a sum of two rare outcomes


class Unreached(NamedTuple):
    """A prize that is written in the model, and that no trial reached."""

    place: str
    prize: float | None  # None if the code does not show it
    outcome: float  # the outcome of a trial that wins the prize, or a lower bound on that outcome


class Allowance(NamedTuple):
    """Where an interval clips the outcomes, and how much it widens to make up for that."""

    cut: float
    excess: float  # the most that the outcomes beyond the cut add to the mean


@dataclass(frozen=True)
class Tail:
    """A distribution's greatest outcomes. For the lower tail, the outcomes are negated."""

    values: tuple[float, ...]  # rising; the first is a common outcome, where the tail starts
    chances: tuple[float, ...]  # the probability of each value
    log_errors: tuple[float, ...]  # the standard deviation of the logarithm of each chance
    unreached: Unreached | None = None
    least_cut: float = -math.inf  # the lowest cut allowed, as the chances below it are unreliable
    vague_from: float = math.inf  # from this value on, the chances are only upper bounds

    @classmethod
    def of(cls, values: Floats, chances: Floats, log_errors: Floats | float) -> "Tail":
        distinct, positions = np.unique(values + 0.0, return_inverse=True)
        greatest = np.zeros(len(distinct))
        np.maximum.at(greatest, positions, log_errors)
        columns = distinct, np.bincount(positions, chances), greatest
        return cls(*(tuple(each.tolist()) for each in columns))  # type: ignore[arg-type]

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats, Floats]:
        return np.array(self.values), np.array(self.chances), np.array(self.log_errors)

    def at_least(self, outcomes: Floats, miss: float = 0.5) -> Floats:
        """P(outcome >= x) for each x in `outcomes`: a bound that is too low with chance `miss`."""
        values, chances, log_errors = self._arrays
        most = chances * np.exp(-special.ndtri(miss) * log_errors)
        return np.append(np.cumsum(most[::-1])[::-1], 0)[np.searchsorted(values, outcomes)]

    def ceiling(self, tolerance: float) -> float:
        """The least cut whose excess is at most `tolerance`."""
        values, excesses = self.cuts(0.5)
        return float(values[np.argmax(excesses <= tolerance)])

    def allowance(self, trials: int, miss: float) -> Allowance:
        """The cut that gives the tightest end to an interval that may miss with chance `miss`.

        An outcome that has not come up moves Gaffke's bound by its size times -ln(miss) / trials.
        """
        values, excesses = self.cuts(miss)
        best = np.argmin(excesses - math.log(miss) / trials * (values - values[0]))
        return Allowance(float(values[best]), float(excesses[best]))

    def square(self, cut: float) -> float:
        """The mean square of how far outcomes reach into the tail, if they are clipped at `cut`."""
        values, chances, _ = self._arrays
        return float(chances @ (np.minimum(values, cut) - values[0]) ** 2)

    def is_refuted(self, outcomes: Floats, counts: np.ndarray, cut: float, miss: float) -> bool:
        """Whether a run's sorted outcomes exceed the cut more often than this tail allows."""
        is_beyond = outcomes > cut
        seen = np.cumsum(counts[is_beyond][::-1])[::-1]
        expected = self.at_least(outcomes[is_beyond], miss) * counts.sum()
        return bool((special.gammainc(seen, expected) < _REFUTING).any())

    def plus(self, other: "Tail") -> "Tail":
        """A tail for the sum of two outcomes, however they depend on each other.

        It takes them to be comonotonic (rising together), which gives the greatest possible excess.
        """
        both = self.mapped(0, 1, 1), other.mapped(0, 1, 1)
        reaches = [each.at_least(np.array(each.values)) for each in both]
        steps = np.unique(np.concatenate(reaches))[::-1]
        parts, errors = np.zeros((2, 2, len(steps)))
        for side, (each, reach) in enumerate(zip(both, reaches, strict=True)):
            at = np.maximum(np.searchsorted(-reach, -steps, "right") - 1, 0)
            parts[side], errors[side] = each._arrays[0][at], each._arrays[2][at]
        # A noisy chance of a trifle must not cast doubt on a prize that is just as rare.
        distances = parts - [[each.values[0]] for each in both]
        matters = distances >= _TRIFLE * distances.sum(axis=0)
        values, log_errors = parts.sum(axis=0), (errors * matters).max(axis=0)
        total = self.of(values, -np.diff(steps, append=0), log_errors)
        return replace(total, unreached=both[0].unreached or both[1].unreached)

    def mapped(self, start: float, scale: float, times: float) -> "Tail":
        """The tail of `start + scale * outcome`, with every chance multiplied by `times`."""
        values, chances, log_errors = self._arrays
        moved = self.of(start + scale * np.maximum(values, self.floor), chances * times, log_errors)
        if self.unreached and self.has_unknown_prize:
            return replace(moved, unreached=self.unreached._replace(outcome=-math.inf))
        return moved

    @property
    def has_unknown_prize(self) -> bool:
        """Whether the model has an unreached prize of unknown size."""
        return bool(self.unreached and self.unreached.prize is None)

    @property
    def floor(self) -> float:
        """The lowest cut allowed. A prize whose chance is unknown must not be clipped."""
        return max(self.least_cut, self.unreached.outcome if self.unreached else -math.inf)

    def cuts(self, miss: float) -> tuple[Floats, Floats]:
        """The cuts worth trying, each with its excess."""
        values = np.unique(np.maximum(self._arrays[0], self.floor))
        steps = self.at_least(values[1:], miss) * np.diff(values)
        return values, np.append(np.cumsum(steps[::-1])[::-1], 0)


Tails = tuple[Tail, Tail]  # of the least outcomes, and of the greatest


def rare_outcomes(tails: Tails) -> tuple[Floats, Floats]:
    """The outcomes beyond the start of either tail, and their chances."""
    low, high = tails
    outcomes = [*(-each for each in low.values[1:]), *high.values[1:]]
    return np.array(outcomes), np.array([*low.chances[1:], *high.chances[1:]])
