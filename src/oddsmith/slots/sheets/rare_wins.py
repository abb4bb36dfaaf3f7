"""The odds of wins that are too rare for a run to count, from the scout's climbs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddsmith.model.interpreter import Interpreter
from oddsmith.simulation.scouting.climbs import CLIMBS, climbs
from oddsmith.slots.sheets.figures import LEVEL, Simulated
from oddsmith.slots.sheets.wins import EDGES
from oddsmith.stats.intervals import student
from oddsmith.stats.moments import Floats

ROUNDING = 1 - 1e-12  # a sum of floats may fall short of its true value by this factor
_AGREEING = 0.75  # the share of climbs that must reach a win


class RareWins(NamedTuple):
    """What each climb found for the wins from each edge up. The last edge is the greatest found."""

    edges: Sequence[float]
    chances: Floats  # by climb and edge
    returns: Floats

    def between(self, low: float, high: float) -> tuple[Simulated, Simulated] | None:
        """The chance and the return of a range, or None if too few climbs reached it."""
        if low not in self.edges or not (high in self.edges or high > self.edges[-1]):
            return None
        chances, returns = (
            it[:, self.edges.index(low)]
            - (it[:, self.edges.index(high)] if high in self.edges else 0)
            for it in (self.chances, self.returns)
        )
        if np.count_nonzero(chances > 0) < _AGREEING * CLIMBS:
            return None
        return _estimate(chances), _estimate(returns)


def _estimate(values: Floats) -> Simulated:
    """A t interval for the logarithm of the mean, doubled above, since most climbs fall short."""
    mean = float(values.mean())
    error = float(values.std(ddof=1)) / mean / math.sqrt(len(values))
    _, margin = student(0, error, len(values) - 1, LEVEL)
    return Simulated(mean, mean * math.exp(-margin), mean * math.exp(2 * margin))


def rare_wins(
    interpreter: Interpreter, is_compiled: bool, row: int, cost: float
) -> tuple[RareWins | None, set[int]]:
    """Also returns the rows that were 1 for the greatest win found, and 0 for every other."""
    found = [
        (rows, rows[row] / cost, chances) for rows, chances in climbs(interpreter, is_compiled, row)
    ]
    if not found:
        return None, set()
    top = max(float(wins.max()) for _, wins, _ in found)
    edges = [*(each for each in EDGES[1:] if each < top * ROUNDING), top]
    sums = np.array(
        [
            [
                [chances @ (wins >= it * ROUNDING), chances @ (wins * (wins >= it * ROUNDING))]
                for it in edges
            ]
            for _, wins, chances in found
        ]
    )
    flags = np.all(
        [(rows == (wins >= top * ROUNDING)).all(axis=1) for rows, wins, _ in found], axis=0
    )
    return RareWins(edges, sums[..., 0], sums[..., 1]), set(np.flatnonzero(flags).tolist())
