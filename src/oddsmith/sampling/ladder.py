"""A table's outcomes from low to high, for ways of drawing that need them in order."""

from bisect import bisect_right
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_BITS = 56  # leaves room to multiply a total by a number of strata


class Ladder(NamedTuple):
    """The possible outcomes by rising label if those are numbers, and else with the rarest last."""

    indices: list[int]  # in the table, of each rung
    tops: list[int]  # running totals of the rungs' masses
    rungs: list[int]  # of each index
    chances: list[float]  # of each index
    deviations: list[float]  # of each index: its label, or else its rung, less the mean of those


def outcome_at(ladder: Ladder, point: int) -> int:
    """The index in the table of the rung that holds a point, from 0 to below the last top."""
    return ladder.indices[bisect_right(ladder.tops, point)]


def ladder_of(masses: NDArray[np.uint64], labels: tuple[Any, ...] | None) -> Ladder:
    chances = masses / float(masses.sum())
    are_numbers = labels and all(isinstance(x, Real) and abs(float(x)) < 1e50 for x in labels)
    heights = np.array(labels, float) if are_numbers else -chances
    order = np.argsort(heights, kind="stable")
    indices = order[masses[order] > 0]
    tops = np.cumsum(masses[indices])
    tops >>= np.uint64(max(0, int(tops[-1]).bit_length() - _BITS))
    rungs = np.zeros(len(masses), int)
    rungs[indices] = np.arange(len(indices))
    values = heights if are_numbers else rungs
    deviations = values - (values * chances).sum()
    return Ladder(*(each.tolist() for each in (indices, tops, rungs, chances, deviations)))
