"""The exact absorption probabilities of a Markov chain: how likely it is to end at each node."""

import heapq
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from gmpy2 import mpq
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from oddsmith.solver.chains.chain import Chain
from oddsmith.solver.game import TooLarge

Flow = dict[int, mpq]  # by node

MOST_WORK = 2 * 10**10  # in bits multiplied, while cycles are solved; about a minute
# Waiting for a 1 in 1000 event takes 35,000 turns to explore, and each turn adds 10 bits to every
# later fraction, so the total size of the fractions needs a limit.
MOST_BITS = 2**30  # in the exact chances of all outcomes
_LONG, _ROUNDED = 1024, 128  # bits of a numerator before and after it is rounded


class Trapped(Exception):
    """A trial that reaches the node `args[0]` never ends."""


class _TooLong(Exception):
    """The exact fractions would fill the memory."""


def absorbed(chain: Chain, rows: int, is_complete: bool) -> Flow:
    """The probability of ending at each node, using only the chain's first `rows` rows.

    If the chain is incomplete, or its exact fractions would be too long, long fractions are rounded
    down. The probability that they lose counts as unexplored.
    """
    longest = MOST_BITS // max(len(chain.outcomes), 1)

    def unrounded(chance: mpq) -> mpq:
        if chance.numerator.bit_length() > longest:
            raise _TooLong
        return chance

    with suppress(_TooLong):
        if is_complete:
            return _flow(chain, rows, unrounded)
    return _flow(chain, rows, _rounded_down)


def _rounded_down(chance: mpq) -> mpq:
    top, bottom = chance.numerator, chance.denominator
    if top.bit_length() <= _LONG:
        return chance
    scale = 1 << max(_ROUNDED + bottom.bit_length() - top.bit_length(), 0)
    return mpq(top * scale // bottom, scale)


def _flow(chain: Chain, rows: int, shortened: Callable[[mpq], mpq]) -> Flow:
    """The probability of each node at which a trial stops.

    Probability flows from the start through the strongly connected components, here called groups,
    in topological order. `shortened` is applied to each state's expected number of visits.
    """
    ends, size, chances = chain.row_ends[: rows + 1], len(chain), [*chain.chances]
    row_of = {node: row for row, node in enumerate(chain.expanded[:rows])}
    sources = np.repeat(chain.expanded[:rows], np.diff(ends))
    targets = np.array(chain.targets[: ends[-1]])
    graph = sparse.csr_array((np.ones(len(targets), bool), (sources, targets)), (size, size))
    count, labels = connected_components(graph, connection="strong")
    crossing = labels[sources] != labels[targets]
    awaited = np.bincount(labels[targets[crossing]], minlength=count).tolist()
    group_of, members = labels.tolist(), defaultdict(list)
    for node in row_of:
        members[group_of[node]].append(node)

    def edges(node: int) -> Flow:
        span = slice(ends[row_of[node]], ends[row_of[node] + 1])
        numbers = chain.chance_numbers[span]
        return dict(zip(chain.targets[span], map(chances.__getitem__, numbers), strict=True))

    flow, ready, cycles = {0: mpq(1)}, [group_of[0]], _Cycles()
    for group in ready:
        table = {node: edges(node) for node in members.pop(group, ())}
        inflow = {node: flow.pop(node) for node in table if node in flow}
        is_cyclic = len(table) > 1 or any(node in row for node, row in table.items())
        for node, in_full in (cycles.visits(table, inflow) if is_cyclic else inflow).items():
            visits = shortened(in_full)
            for target, chance in table[node].items():
                if (later := group_of[target]) != group:
                    share = visits * chance
                    flow[target] = flow[target] + share if target in flow else share
                    awaited[later] -= 1
                    if not awaited[later]:
                        ready.append(later)
    return flow


class _Cycles:
    """Solves strongly connected components, and limits the total work spent on them."""

    def __init__(self) -> None:
        self._work = 0

    def visits(self, table: dict[int, Flow], inflow: Flow) -> Flow:
        """The expected number of visits to each state of a strongly connected component.

        This is Gaussian elimination: each state is removed in turn, and its predecessors are joined
        to its successors. The state with the fewest such pairs goes first (the Markowitz rule),
        which keeps the rest sparse.
        """
        zero, inflow = mpq(0), dict(inflow)
        outs = {
            node: {to: p for to, p in row.items() if to in table} for node, row in table.items()
        }
        ins: dict[int, set[int]] = {node: set() for node in table}
        for node, row in outs.items():
            for target in row:
                ins[target].add(node)

        def ways(node: int) -> tuple[int, int]:
            return len(ins[node]) * len(outs[node]), node

        queue, removed = sorted(map(ways, table)), []
        while outs:
            entry = heapq.heappop(queue)
            if (node := entry[1]) not in outs or entry != ways(node):
                continue
            row, before = outs.pop(node), ins.pop(node) - {node}
            leaving = 1 - row.pop(node, zero)
            if not leaving:
                raise Trapped(node)
            arriving = inflow.pop(node, zero) / leaving
            through = {source: outs[source].pop(node) / leaving for source in before}
            self._count_work(len(row) * len(before), leaving)
            for target, chance in row.items():
                inflow[target] = inflow.get(target, zero) + arriving * chance
                ins[target] |= before
                ins[target].remove(node)
                for source, share in through.items():
                    outs[source][target] = outs[source].get(target, zero) + share * chance
            removed.append((node, arriving, through))
            for neighbour in {*row, *before}:
                heapq.heappush(queue, ways(neighbour))
        visits: Flow = {}
        for node, arriving, through in reversed(removed):
            visits[node] = sum((visits[each] * share for each, share in through.items()), arriving)
        return visits

    def _count_work(self, products: int, typical: mpq) -> None:
        self._work += products * (500 + typical.denominator.bit_length())
        if self._work > MOST_WORK:
            raise TooLarge("a loop through so many states that the exact fractions grow too long")
