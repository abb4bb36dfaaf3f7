"""A table's cumulative distribution in sorted order, for drawing by inversion.

Antithetic and stratified sampling need an outcome that rises with the random number.
"""

from bisect import bisect_right
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_BITS = 56  # leaves room to multiply a total by a number of strata


class SortedCdf(NamedTuple):
    """A table's possible outcomes in order. A rank is a position in that order.

    Numeric labels are sorted from low to high, and any other outcomes from common to rare.
    """

    indices: list[int]  # for each rank, the outcome's index in the table
    tops: list[int]  # running totals of the ranks' masses
    ranks: list[int]  # for each index, its rank
    chances: list[float]  # for each index, its probability
    deviations: list[float]  # for each index, its numeric label (or else its rank) minus the mean


def outcome_at(cdf: SortedCdf, point: int) -> int:
    """The table index of the outcome that covers `point`, where 0 <= point < cdf.tops[-1]."""
    return cdf.indices[bisect_right(cdf.tops, point)]


def sorted_cdf(masses: NDArray[np.uint64], labels: tuple[Any, ...] | None) -> SortedCdf:
    chances = masses / float(masses.sum())
    are_numbers = labels and all(isinstance(x, Real) and abs(float(x)) < 1e50 for x in labels)
    heights = np.array(labels, float) if are_numbers else -chances
    order = np.argsort(heights, kind="stable")
    indices = order[masses[order] > 0]
    tops = np.cumsum(masses[indices])
    tops >>= np.uint64(max(0, int(tops[-1]).bit_length() - _BITS))
    ranks = np.zeros(len(masses), int)
    ranks[indices] = np.arange(len(indices))
    values = heights if are_numbers else ranks
    deviations = values - (values * chances).sum()
    return SortedCdf(*(each.tolist() for each in (indices, tops, ranks, chances, deviations)))
