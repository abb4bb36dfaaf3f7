"""The intervals of `roulette`, in an optimal binary search tree (Knuth, 1971).

The table is the total mass, then the nodes, root first. A node holds its interval's two ends, the
positions of its two children, and its outcome.
"""

from typing import Any

import numpy as np

from oddsmith.jit import jitable, kernel
from oddsmith.sampling.masses import Words
from oddsmith.sampling.methods.common import Indices, Key, fill_with, refuse

MOST_OUTCOMES = 5000
ROOT, NODE_SIZE = 1, 5
LOW, HIGH, LEFT, RIGHT, OUTCOME = range(NODE_SIZE)


def build(masses: Words) -> Words:
    possible = np.flatnonzero(masses)
    if len(possible) > MOST_OUTCOMES:
        refuse(
            "method='tree'",
            f"takes n² steps, so it allows {MOST_OUTCOMES:,} outcomes, not {len(possible):,}",
        )
    edges = np.append(np.uint64(0), np.cumsum(masses[possible]))
    roots, words = _best_roots(edges), [int(edges[-1])]
    pending = [(0, len(possible), 0)]  # a span of outcomes, and the word that must point to it
    for start, stop, link in pending:
        node, root = len(words), int(roots[stop - start, start])
        if link:
            words[link] = node
        words += int(edges[root]), int(edges[root + 1]), 0, 0, int(possible[root])
        children = (start, root, node + LEFT), (root + 1, stop, node + RIGHT)
        pending += [child for child in children if child[0] < child[1]]
    return np.array(words, np.uint64)


@kernel
def _best_roots(edges: Words) -> Any:
    """The best root of each span of outcomes, indexed by the span's length and start.

    A span's best root lies between those of its two spans that are one shorter, so the search takes
    n² steps. A cost can exceed 64 bits, so it is kept exactly as high * 2**32 + low.
    """
    count = len(edges) - 1
    roots = np.zeros((count + 1, count + 1), np.int16)
    costs = np.zeros((count + 1, count + 1, 2), np.int64)
    for size in range(1, count + 1):
        for start in range(count - size + 1):
            first = start if size == 1 else roots[size - 1, start]
            last = start if size == 1 else roots[size - 1, start + 1]
            best = (2**62, 0)
            for root in range(first, last + 1):
                left, right = costs[root - start, start], costs[start + size - root - 1, root + 1]
                low = left[1] + right[1]
                cost = (left[0] + right[0] + (low >> 32), low & 0xFFFFFFFF)
                if cost < best:
                    best, roots[size, start] = cost, root
            mass = edges[start + size] - edges[start]
            costs[size, start, 0] = best[0] + np.int64(mass >> np.uint64(32))
            costs[size, start, 1] = best[1] + np.int64(mass & np.uint64(0xFFFFFFFF))
    return roots


@jitable
def pick(table: Any, stream: Any) -> Any:
    ball, node = stream.below(table[0]), np.int64(ROOT)
    while True:
        if ball < table[node + LOW]:
            node = np.int64(table[node + LEFT])
        elif ball >= table[node + HIGH]:
            node = np.int64(table[node + RIGHT])
        else:
            return table[node + OUTCOME]


def implied(table: Words, outcomes: int) -> Words:
    nodes, masses = table[ROOT:].reshape(-1, NODE_SIZE), np.zeros(outcomes, np.uint64)
    masses[nodes[:, OUTCOME]] = nodes[:, HIGH] - nodes[:, LOW]
    return masses


@kernel
def fill(table: Words, key: Key, first_block: int, indices: Indices) -> None:
    fill_with(pick, table, key, first_block, indices)
