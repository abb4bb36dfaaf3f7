"""Solves a partial chain in floats, to see how much is unexplored and what has converged."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from oddsmith.model.outputs import LARGEST
from oddsmith.solver.chains.chain import Chain
from oddsmith.solver.tables.table import Weights
from oddsmith.stats.moments import Floats

_LEAK = 1e-14  # keeps the equations solvable where a cycle has no way out


class Measurement(NamedTuple):
    """The approximate solution of a chain at one point of its exploration."""

    edges: int  # how many of the chain's `edges` there were
    found: int  # the number of outcomes reached
    left: float  # the chance of not having reached an outcome
    moments: Floats  # the sums of p·|x| and of p·x², with a column for each output
    near_cap: Floats  # the part of `moments` from outcomes near the largest that a model may return

    def agrees(self, later: "Measurement", tolerance: float | Floats) -> NDArray[np.bool_]:
        return np.abs(later.moments - self.moments) <= tolerance * later.moments


class ConvergenceMonitor:
    """Measures a chain as it grows, and keeps the measurements for comparison."""

    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self.history: list[Measurement] = []
        self.arrivals = np.ones(1)  # the expected visits to each node, as last measured
        self._outcomes: list[list[float]] = []
        self._ended, self._powers = np.empty(0), np.empty(0)  # p, and |x| and x², by outcome

    def measure(self) -> Measurement:
        chain = self._chain
        size, count = chain.size, len(chain.edges)
        sources, targets, chances = chain.joined(count, Weights.floats)
        flow = sparse.csc_array((chances, (targets, sources)), (size, size))
        self.arrivals = arrivals = _arrivals(flow)

        nodes = np.array([*chain.endings.values()], int)
        for outcome, _ in [*chain.endings][len(self._outcomes) :]:
            self._outcomes.append([abs(float(each)) for each in outcome])
        sizes, ended = (
            np.array(self._outcomes).reshape(len(nodes), -1 if len(nodes) else 1),
            arrivals[nodes],
        )
        is_unexplored = np.ones(size, bool)
        is_unexplored[sources] = is_unexplored[nodes] = False
        left = max(arrivals[is_unexplored].sum(), 1 - ended.sum() - 1e-6)
        powers = np.stack([sizes, sizes**2])
        self._ended, self._powers = ended, powers
        huge = powers * (sizes > LARGEST**0.7)
        self.history.append(Measurement(count, len(nodes), left, ended @ powers, ended @ huge))
        return self.history[-1]

    def is_growing(self, first: Measurement, second: Measurement) -> NDArray[np.bool_]:
        """Which moments seem to diverge, judging by two earlier measurements and the latest.

        A moment diverges if its newest outcomes are far larger than those before and still add
        about as much, as in the St Petersburg game. That shows even where they are a tiny part of
        the moment. What they add is measured per factor of e by which the unexplored probability
        has fallen.
        """
        rates, sizes = [], []
        with np.errstate(all="ignore"):
            for before, after in ((first, second), (second, self.history[-1])):
                new = slice(before.found, after.found)
                added = self._ended[new] @ self._powers[:, new]
                rates.append(added / np.log(np.float64(before.left) / after.left))
                sizes.append(added / self._ended[new].sum())
        return np.array((rates[0] > 0) & (rates[1] > rates[0] / 2) & (sizes[1] > 10 * sizes[0]))


def _arrivals(flow: sparse.csc_array) -> Floats:
    """The expected number of visits to each node, starting from node 0."""
    # SciPy numbers the strongly connected components in topological order. In that order the
    # system is triangular but for cycles, so its factors stay sparse, and it needs no pivots.
    order = np.argsort(connected_components(flow, connection="strong")[1], kind="stable")
    system = sparse.eye_array(len(order), format="csc") * (1 + _LEAK) - flow[:, order][order]
    solver = splu(system, permc_spec="NATURAL", diag_pivot_thresh=0, relax=1, panel_size=1)
    arrivals = np.empty(len(order))
    arrivals[order] = np.abs(solver.solve((order == 0).astype(float)))
    return arrivals
