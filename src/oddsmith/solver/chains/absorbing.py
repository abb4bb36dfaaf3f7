"""The absorption probabilities of a Markov chain: how likely it is to end at each node."""

import heapq
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from gmpy2 import mpq
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from oddsmith.solver.budget import LONG_BITS, Budget
from oddsmith.solver.chains.chain import Chain
from oddsmith.solver.signals import TooLarge
from oddsmith.solver.tables.table import Array, Weights, distinct, ragged

Flow = dict[int, Any]  # by node

# Waiting for a 1 in 1000 event takes 35,000 turns to explore, and each turn adds 10 bits to every
# later fraction, so the total size of the fractions needs a limit.
MOST_BITS = 2**30  # in the exact chances of all outcomes
_ROUNDED = 128  # bits of a long numerator, once it is rounded


class Trapped(Exception):
    """A trial that reaches the node `args[0]` never ends."""


class _TooLong(Exception):
    """The exact fractions would fill the memory."""


def absorbed(chain: Chain, count: int, is_complete: bool) -> tuple[Array, float]:
    """The probability of ending at each node, using the first `count` of `edges`, and its error.

    If the chain is incomplete, or its exact fractions would be too long, long fractions are rounded
    down, and what they lose counts as unexplored. The error is relative, and 0 for fractions.
    """
    if chain.are_floats:
        solver = Visits(chain.budget, chain.size, *chain.joined(count, Weights.floats))
        # Only positive numbers are added, multiplied and divided, so each rounding moves a result
        # by at most twice the unit roundoff, in proportion.
        most = np.zeros(chain.size)
        for edges in chain.edges[:count]:
            np.maximum.at(most, edges.sources, edges.weights.roundings + 2)
        roundings = most.sum() + sum(len(edges.sources) for edges in chain.edges[:count])
        return solver.solved(), (roundings + 4 * solver.products) * 2.0**-51
    longest = MOST_BITS // max(len(chain.endings), 1)

    def unrounded(chance: mpq) -> mpq:
        if chance.numerator.bit_length() > longest:
            raise _TooLong
        return chance

    solver = Visits(chain.budget, chain.size, *chain.joined(count, Weights.fractions))
    with suppress(_TooLong):
        if is_complete:
            return solver.solved(unrounded), 0
    return solver.solved(_rounded_down), 0


def _rounded_down(chance: mpq) -> mpq:
    top, bottom = chance.numerator, chance.denominator
    if top.bit_length() <= LONG_BITS:
        return chance
    scale = 1 << max(_ROUNDED + bottom.bit_length() - top.bit_length(), 0)
    return mpq(top * scale // bottom, scale)


def components(size: int, sources: Array, targets: Array) -> tuple[int, Array]:
    """The number of strongly connected components, and each node's."""
    if not sources.any():  # as in a game without a loop, for which SciPy would take longest
        return size, np.arange(size)
    graph = sparse.csr_array((np.ones(len(targets), bool), (sources, targets)), (size, size))
    return connected_components(graph, connection="strong")


class Visits:
    """Solves for the expected visits to each node, starting from node 0.

    They flow through the strongly connected components, here called groups, in topological order.
    Unless `is_stochastic`, the edges may have any weights.
    """

    def __init__(
        self,
        budget: Budget,
        size: int,
        sources: Array,
        targets: Array,
        chances: Array,
        is_stochastic: bool = True,
    ) -> None:
        self._size, self._sources, self._targets, self._chances = size, sources, targets, chances
        self._adds_exits = is_stochastic and chances.dtype != object
        self._budget, self.products = budget, 0

    def solved(self, shortened: Callable[[mpq], mpq] | None = None) -> Array:
        """Those of the nodes that no edge leaves. `shortened` is applied to those of the others."""
        sources, targets, chances = self._sources, self._targets, self._chances
        count, groups = components(self._size, sources, targets)
        is_crossing = groups[sources] != groups[targets]
        is_cyclic = np.bincount(groups[sources[~is_crossing]], minlength=count) > 0
        awaited = np.bincount(groups[targets[is_crossing]], minlength=count)
        order, sizes = np.argsort(groups[sources]), np.bincount(groups[sources], minlength=count)
        starts = np.cumsum(sizes) - sizes
        visits = np.full(self._size, mpq(0) if chances.dtype == object else 0.0)
        visits[0] += 1
        ready = np.flatnonzero((awaited == 0) & (sizes > 0))
        while len(ready):
            for group in ready[is_cyclic[ready]].tolist():
                edges = order[starts[group] : starts[group] + sizes[group]]
                self._solve_cycles(edges, is_crossing[edges], visits)
            edges = order[ragged(starts[ready], sizes[ready])[1]]
            nodes = sources[edges][distinct([sources[edges]], len(edges))[0]]
            edges = edges[is_crossing[edges]]
            if shortened:
                visits[nodes] = [*map(shortened, visits[nodes])]
            np.add.at(visits, targets[edges], visits[sources[edges]] * chances[edges])
            visits[nodes] = 0
            np.subtract.at(awaited, later := groups[targets[edges]], 1)
            ready = np.unique(later[(awaited[later] == 0) & (sizes[later] > 0)])
        return visits

    def _solve_cycles(self, edges: Array, is_crossing: Array, visits: Array) -> None:
        """Turn the arrivals at the nodes of one group into visits.

        This is Gaussian elimination: each node is removed in turn, and its predecessors are joined
        to its successors. The node with the fewest such pairs goes first (the Markowitz rule),
        which keeps the rest sparse. A node's chance of leaving itself is found by adding, so that
        floats lose nothing to cancellation (Grassmann, Taksar and Heyman, 1985).
        """
        outs, ins, exits = defaultdict[int, Flow](dict), defaultdict[int, set[int]](set), Flow()
        columns = self._sources[edges], self._targets[edges], self._chances[edges], is_crossing
        for source, target, chance, crosses in zip(*(it.tolist() for it in columns), strict=True):
            exits.setdefault(source, 0 if self._adds_exits else 1)
            if crosses == self._adds_exits:
                exits[source] += chance if crosses else -chance
            if not crosses:
                outs[source][target] = outs[source].get(target, 0) + chance
                ins[target].add(source)
        inflow = {node: visits[node] for node in outs}

        def ways(node: int) -> tuple[int, int]:
            return len(ins[node]) * len(outs[node]), node

        queue, removed = sorted(map(ways, outs)), []
        while outs:
            entry = heapq.heappop(queue)
            if (node := entry[1]) not in outs or entry != ways(node):
                continue
            row, before = outs.pop(node), ins.pop(node) - {node}
            row.pop(node, None)
            if not (leaving := sum(row.values(), exits[node])):
                raise Trapped(node)
            arriving = inflow.pop(node) / leaving
            through = {source: outs[source].pop(node) / leaving for source in before}
            self._count_work((len(row) + 1) * (len(before) + 1), leaving, len(outs))
            for source, share in through.items():
                exits[source] += share * exits[node]
            for target, chance in row.items():
                inflow[target] += arriving * chance
                ins[target] |= before
                ins[target].remove(node)
                for source, share in through.items():
                    outs[source][target] = outs[source].get(target, 0) + share * chance
            removed.append((node, arriving, through))
            for neighbour in {*row, *before}:
                heapq.heappush(queue, ways(neighbour))
        for node, arriving, through in reversed(removed):
            visits[node] = sum((visits[each] * share for each, share in through.items()), arriving)

    def _count_work(self, products: int, typical: Any, nodes_left: int) -> None:
        """The cheapest node was just removed, so the others will cost at least a third as much."""
        self.products += products
        bits = 0 if type(typical) is float else 500 + typical.denominator.bit_length()
        try:
            self._budget.spend(work := products * (1 + bits // 40))
            self._budget.foresee(work * nodes_left / 3)
        except TooLarge:
            raise TooLarge(
                "a loop through so many states that it takes too long to solve"
            ) from None
