"""What scouting found, and the range that it supports."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from oddsmith.model.places import Place
from oddsmith.stats.moments import Floats, Interval

# Outcomes beyond the range may move the mean by this share of a standard error.
_TOLERANCE = 0.01


class Scouted(NamedTuple):
    """Outcomes, a row for each output, with weights that estimate their probabilities."""

    outcomes: Floats
    weights: Floats


@dataclass(frozen=True)
class Findings:
    samples: tuple[Scouted, ...] = ()
    complete: bool = False  # whether every outcome is accounted for
    trouble: str | None = None  # the first error that a rare path ran into
    cost: float = 1.0  # of a trial, in draws; ten lines of code count as one
    seen: frozenset[tuple[str, Place]] = frozenset()  # under a scheme: streams and lines that drew
    extremes: tuple[Scouted, ...] = ()  # of trials played as a run's are, whose chances are unknown

    def weighted(self, centre: float) -> "Findings":
        """What a scheme makes of these, where the last row is its weights."""

        def weigh(samples: tuple[Scouted, ...]) -> tuple[Scouted, ...]:
            return tuple(
                Scouted(centre + (rows - centre) * rows[-1], chances / rows[-1])
                for rows, chances in samples
            )

        return replace(self, samples=weigh(self.samples), extremes=weigh(self.extremes))

    def hits(self, output: int, centre: float, end: float) -> float:
        """How many hits of equal weight a trial is worth, on the prizes far beyond `end` that only
        their small weights keep short of it. It is infinite if there are none.
        """
        total = squares = 0.0
        for rows, chances in self.samples if end != centre else ():
            sizes, weights = (rows[output] - centre) / (end - centre), rows[-1]
            is_prize = (sizes > 2) & (sizes * weights <= 1 + 1e-9)
            shares = (chances * sizes)[is_prize]
            total = max(total, math.fsum(shares))
            squares = max(squares, math.fsum(shares * (sizes * weights)[is_prize]))
        return total * total / squares if squares else math.inf

    def range(self, output: int, seen: Interval, standard_error: float) -> Interval:
        """The narrowest range around what a run has seen that leaves out nothing that matters."""
        low, high = seen
        tolerance = _TOLERANCE * standard_error if standard_error > 0 else 0.0
        for outcomes, weights in self.samples + self.extremes:
            high = _ceiling(outcomes[output], weights, high, tolerance)
            low = -_ceiling(-outcomes[output], weights, -low, tolerance)
        return low, high


def _ceiling(values: Floats, weights: Floats, least: float, tolerance: float) -> float:
    """The lowest value from `least` at which capping the outcomes costs the mean `tolerance`."""
    above = values > least
    order = np.argsort(-values[above])
    falling = np.append(values[above][order], least)
    cost = np.cumsum(np.cumsum(weights[above][order]) * -np.diff(falling))
    return float(falling[np.searchsorted(cost, tolerance, side="right")])
