"""Solves a finite chain whose edges add to counters, although the counters have no last value.

Their moments satisfy linear equations, so they are exact. Their distribution is followed step by
step until little is left.
"""

import itertools
import math
from collections import defaultdict
from typing import Any

import numpy as np
from gmpy2 import mpq, mpz

from oddsmith.solver.budget import LONG_BITS
from oddsmith.solver.chains.absorbing import Trapped, Visits, components
from oddsmith.solver.chains.chain import Chain, Terms
from oddsmith.solver.chains.waves import NEGLIGIBLE
from oddsmith.solver.game import Moments, Outcome
from oddsmith.solver.signals import Refuted
from oddsmith.solver.tables.table import Weights

_FIELD = 128  # bits for each counter, in the one int that holds them all
_ROUNDED = 256  # bits of a long denominator, once it is rounded
_DROPPED = 10**30  # a state is not followed further if its chance is one in so many
MOST_STEPS = 10**7  # along edges, which takes a few seconds


def cycles(chain: Chain) -> tuple[bool, bool]:
    """Whether the chain has a cycle, and whether it has one that adds to a counter."""
    groups = components(chain.size, *chain.joined(len(chain.edges), Weights.floats)[:2])[1]
    inner = [(it, groups[it.sources] == groups[it.targets]) for it in chain.edges]
    counts = (rewards[is_inner].any() for edges, is_inner in inner for rewards in edges.rewards)
    return any(is_inner.any() for _, is_inner in inner), any(counts)


def moments(chain: Chain, given: int | None) -> tuple[Moments, mpq]:
    """Each output's mean and mean square where the output `given` is true, and the chance of that.

    With x[0] = 1 and the counters x[1:], each node has an unknown for each product x[i]·x[j]: its
    expected sum over the visits to the node. Those flow along the edges as the visits do.
    """
    width = 1 + max(len(edges.terms) for edges in chain.edges)
    slots = {
        it: at for at, it in enumerate(itertools.combinations_with_replacement(range(width), 2))
    }
    parts, count = [], len(slots)
    for edges in chain.edges:
        chances = edges.weights.floats() if chain.are_floats else edges.weights.fractions()
        forms: list[Any] = [[(0, 1)]]
        for terms, rewards in zip(edges.terms, edges.rewards, strict=True):
            forms.append([(0, rewards.astype(chances.dtype)), *((at + 1, it) for at, it in terms)])
        for first, second in itertools.combinations_with_replacement(range(len(forms)), 2):
            for (i, one), (j, other) in itertools.product(forms[first], forms[second]):
                kept = np.flatnonzero(weights := chances * one * other)
                sources = edges.sources[kept] * count + slots[min(i, j), max(i, j)]
                parts.append(
                    (sources, edges.targets[kept] * count + slots[first, second], weights[kept])
                )
    sources, targets, weights = map(np.concatenate, zip(*parts, strict=True))
    try:
        sums = Visits(
            chain.budget, chain.size * count, sources, targets, weights, is_stochastic=False
        ).solved()
    except Trapped as trap:
        raise Trapped(trap.args[0] // count) from None
    totals: Any = 0
    met = mpq(0)
    for (outcome, counted), node in chain.endings.items():
        if given in counted:
            raise Refuted(*chain.counters)
        if given is not None and not outcome[given]:
            continue
        met, found = met + mpq(sums[node * count]), []
        for at, value in enumerate(outcome):
            factor, i = (1, counted.index(at) + 1) if at in counted else (value, 0)
            mean, square = (mpq(sums[node * count + slots[it]]) for it in ((0, i), (i, i)))
            found.append((factor * mean, factor**2 * square))
        totals = totals + np.array(found, object)
    return tuple(map(tuple, totals / met)) if met else (), met


def distribution(chain: Chain, is_endless: bool) -> dict[Outcome, mpq]:
    """The chance of each outcome. An endless game is followed until little is left."""
    size, (steps, common) = chain.size, _steps(chain, is_endless)
    endings = {node: ending for ending, node in chain.endings.items()}
    chances, frontier = defaultdict[Outcome, mpq](mpq), {0: mpz(1)}
    denominator, work = mpz(1), 0
    while frontier:
        if not is_endless:
            chain.budget.spend(work * (3 + denominator.bit_length() // 2000))
            work = 0
        elif 2 * sum(frontier.values()) < mpq(NEGLIGIBLE) * denominator or work > MOST_STEPS:
            break
        following, least = defaultdict[int, mpz](int), denominator // _DROPPED if is_endless else 0
        # A state is its counters times `size`, plus its node.
        for state, weight in frontier.items():
            if weight > least:
                counters, node = divmod(state, size)
                work += len(steps[node])
                for terms, change, numerator in steps[node]:
                    start = state if terms is None else _combined(counters, terms) * size + node
                    following[start + change] += weight * numerator
        denominator, frontier, work = denominator * common, following, work + 50
        for state in [each for each in following if each % size in endings]:
            counters, node = divmod(state, size)
            outcome, counted = endings[node]
            values = {at: mpq(_counter(counters, number)) for number, at in enumerate(counted)}
            key = tuple(values.get(at, each) for at, each in enumerate(outcome))
            chances[key] += mpq(frontier.pop(state), denominator)
        if is_endless and denominator.bit_length() > LONG_BITS:
            frontier = {it: (weight << _ROUNDED) // denominator for it, weight in frontier.items()}
            denominator = mpz(1) << _ROUNDED
    return {outcome: chance for outcome, chance in chances.items() if chance}


def _steps(
    chain: Chain, may_round: bool
) -> tuple[dict[int, list[tuple[Terms | None, int, mpz]]], mpz]:
    """Each node's edges, with their numerators over one denominator. Most keep their counters."""
    widths = np.zeros(chain.size, int)
    for edges in chain.edges:
        widths[edges.targets] = len(edges.terms)
    common = math.lcm(*{edges.weights.denominator for edges in chain.edges})
    common = (
        mpz(1) << _ROUNDED
        if chain.are_floats or (may_round and common >> LONG_BITS)
        else mpz(common)
    )
    steps = defaultdict[int, list[tuple[Terms | None, int, mpz]]](list)
    for edges in chain.edges:
        are_kept = all(terms == ((at, 1),) for at, terms in enumerate(edges.terms))
        added = sum(it.astype(object) << _FIELD * at for at, it in enumerate(edges.rewards))
        changes = added * chain.size + (edges.targets - edges.sources).astype(object)
        columns = edges.sources.tolist(), changes, edges.weights.numerators.tolist()
        for source, change, weight in zip(*columns, strict=True):
            terms = None if are_kept and widths[source] == len(edges.terms) else edges.terms
            steps[source].append(
                (terms, change, mpz(mpq(weight) * common / edges.weights.denominator))
            )
    return steps, common


def _counter(counters: int, number: int) -> int:
    half = 1 << _FIELD - 1
    for _ in range(number):
        counters = counters + half >> _FIELD
    return (counters + half) % (1 << _FIELD) - half


def _combined(counters: int, terms: Terms) -> int:
    return sum(
        factor * _counter(counters, number) << _FIELD * at
        for at, each in enumerate(terms)
        for number, factor in each
    )
