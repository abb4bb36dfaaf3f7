"""The path of a run's means, for plots of convergence.

It has a point at four counts per doubling, so about 200 points in 1e15 trials. The counts are fixed
in advance, so neither workers nor pauses can change a path.
"""

from typing import NamedTuple

import numpy as np

from oddsmith.stats.moments import Floats, Moments

_COUNTS = tuple(digit << power for power in range(1, 60) for digit in (4, 5, 6, 7))
_IS_KEPT = frozenset(_COUNTS)


class Milestone(NamedTuple):
    """Each output's mean and standard error after `size` observations."""

    size: int
    means: tuple[float, ...]
    standard_errors: tuple[float, ...]


def opening_path(values: Floats) -> tuple[Milestone, ...]:
    """The path through a run's first `values`, which has a row for each output."""
    counts = np.array([count for count in _COUNTS if count <= values.shape[1]])
    if not len(counts):
        return ()
    distances, starts = values[:, : counts[-1]] - values[:, :1], [0, *counts[:-1]]
    with np.errstate(over="ignore", invalid="ignore"):  # rows that hold squares may overflow
        sums = np.add.reduceat(distances, starts, axis=1).cumsum(axis=1)
        squares = np.add.reduceat(np.square(distances, out=distances), starts, axis=1)
        spreads = np.fmax(squares.cumsum(axis=1) - sums * sums / counts, 0)
    means, errors = values[:, :1] + sums / counts, np.sqrt(spreads / counts / (counts - 1))
    rows = zip(counts.tolist(), means.T.tolist(), errors.T.tolist(), strict=True)
    return tuple(Milestone(count, tuple(mean), tuple(error)) for count, mean, error in rows)


def extended(path: tuple[Milestone, ...], moments: Moments) -> tuple[Milestone, ...]:
    """The path, with a point added for these moments if their count is one that is kept."""
    if not path or moments.count not in _IS_KEPT:
        return path
    errors = np.sqrt(np.fmax(moments.covariance.diagonal(), 0) / moments.count)
    return (*path, Milestone(moments.count, tuple(moments.means.tolist()), tuple(errors.tolist())))
