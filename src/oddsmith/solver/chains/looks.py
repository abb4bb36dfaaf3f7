"""A quick look at a chain, in floats: how much is left, and whether the moments still move."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import splu

from oddsmith.model.outputs import LARGEST
from oddsmith.solver.chains.chain import Chain
from oddsmith.stats.moments import Floats

_LEAK = 1e-14  # keeps the equations solvable where a cycle has no way out


class Look(NamedTuple):
    rows: int  # the states that had been expanded
    left: float  # the chance of not having reached an outcome
    moments: Floats  # the sums of p·|x| and of p·x², with a column for each output
    near_cap: Floats  # the part of those from outcomes so large that larger ones may be cut off

    def agrees(self, later: "Look", tolerance: float | Floats) -> NDArray[np.bool_]:
        return np.abs(later.moments - self.moments) <= tolerance * later.moments


class Lookout:
    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self.looks: list[Look] = []
        self.arrivals = np.ones(1)  # how often each node is reached, at the latest look
        self._outcomes: list[list[float]] = []

    def look(self) -> Look:
        chain = self._chain
        size, expanded = len(chain), np.array(chain.expanded)
        chances = np.array([*map(float, chain.chances)])[np.array(chain.chance_numbers)]
        sources = np.repeat(expanded, np.diff(chain.row_ends))
        flow = sparse.csc_array((chances, (np.array(chain.targets), sources)), (size, size))
        start = np.zeros(size)
        start[0] = 1
        system = sparse.eye_array(size, format="csc") * (1 + _LEAK) - flow
        # In the order of finding, the system is triangular but for cycles, and needs no pivots.
        solver = splu(system, permc_spec="NATURAL", diag_pivot_thresh=0)
        self.arrivals = arrivals = np.abs(solver.solve(start))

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
        huge = powers * (sizes > LARGEST**0.7)
        self.looks.append(Look(len(expanded), left, ended @ powers, ended @ huge))
        return self.looks[-1]
