"""A quick look at a chain, in floats: how much is left, and whether the moments still move."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from oddsmith.model.outputs import LARGEST
from oddsmith.solver.chains.chain import Chain
from oddsmith.stats.moments import Floats

_LEAK = 1e-14  # keeps the equations solvable where a cycle has no way out


class Look(NamedTuple):
    rows: int  # the states that had been expanded
    found: int  # the outcomes that had been reached
    left: float  # the chance of not having reached an outcome
    moments: Floats  # the sums of p·|x| and of p·x², with a column for each output
    near_cap: Floats  # the part of those from outcomes so large that larger ones may be cut off

    def agrees(self, later: "Look", tolerance: float | Floats) -> NDArray[np.bool_]:
        return np.abs(later.moments - self.moments) <= tolerance * later.moments


class ConvergenceMonitor:
    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self.looks: list[Look] = []
        self.arrivals = np.ones(1)  # how often each node is reached, at the latest look
        self._outcomes: list[list[float]] = []
        self._ended, self._powers = np.empty(0), np.empty(0)  # by outcome, at the latest look

    def look(self) -> Look:
        chain = self._chain
        size, expanded = len(chain), np.array(chain.expanded)
        chances = np.array([*map(float, chain.chances)])[np.array(chain.chance_numbers)]
        sources = np.repeat(expanded, np.diff(chain.row_ends))
        flow = sparse.csc_array((chances, (np.array(chain.targets), sources)), (size, size))
        self.arrivals = arrivals = _arrivals(flow)

        nodes = np.array([*chain.outcomes.values()], int)
        for outcome in [*chain.outcomes][len(self._outcomes) :]:
            self._outcomes.append([abs(float(each)) for each in outcome])
        sizes, ended = (
            np.array(self._outcomes).reshape(len(nodes), -1 if len(nodes) else 1),
            arrivals[nodes],
        )
        is_open = np.ones(size, bool)
        is_open[expanded] = is_open[nodes] = False
        left = max(arrivals[is_open].sum(), 1 - ended.sum() - 1e-6)
        powers = np.stack([sizes, sizes**2])
        self._ended, self._powers = ended, powers
        huge = powers * (sizes > LARGEST**0.7)
        self.looks.append(Look(len(expanded), len(nodes), left, ended @ powers, ended @ huge))
        return self.looks[-1]

    def is_growing(self, first: Look, second: Look) -> NDArray[np.bool_]:
        """The moments whose newest outcomes are far larger than those before, and add as much.

        So it goes in the St Petersburg game, however small a part of the whole it is. What they add
        is counted for each factor of e by which the chance that is left has fallen.
        """
        rates, sizes = [], []
        with np.errstate(all="ignore"):
            for before, after in ((first, second), (second, self.looks[-1])):
                new = slice(before.found, after.found)
                added = self._ended[new] @ self._powers[:, new]
                rates.append(added / np.log(np.float64(before.left) / after.left))
                sizes.append(added / self._ended[new].sum())
        return np.array((rates[0] > 0) & (rates[1] > rates[0] / 2) & (sizes[1] > 10 * sizes[0]))


def _arrivals(flow: sparse.csc_array) -> Floats:
    """How often each node is reached from node 0."""
    # SciPy numbers the groups of states that reach each other along the flow. In that order the
    # system is triangular but for cycles, so its factors stay sparse, and it needs no pivots.
    order = np.argsort(connected_components(flow, connection="strong")[1], kind="stable")
    system = sparse.eye_array(len(order), format="csc") * (1 + _LEAK) - flow[:, order][order]
    solver = splu(system, permc_spec="NATURAL", diag_pivot_thresh=0, relax=1, panel_size=1)
    arrivals = np.empty(len(order))
    arrivals[order] = np.abs(solver.solve((order == 0).astype(float)))
    return arrivals
