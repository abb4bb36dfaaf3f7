"""Explores a chain to its end, or until the unexplored probability is negligible."""

from collections import deque
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.solver.budget import RUN
from oddsmith.solver.chains.chain import Chain
from oddsmith.solver.chains.convergence import ConvergenceMonitor, Measurement
from oddsmith.solver.chains.waves import NEGLIGIBLE, Waves
from oddsmith.solver.machine.batches import Batch, Failed
from oddsmith.solver.signals import TooLarge

# The work that is done before a game is cut short, in case it is finite. That is likelier if it has
# stopped giving new outcomes.
_PATIENCE, _LONG_PATIENCE = 700 * RUN, 10_000 * RUN
_BEFORE_PRUNING = 2000 * RUN  # after which very unlikely states are deferred
_STEADY_WAVES = 15
_WORTH_MEASURING = 1e-4  # the chance of the waiting nodes
_SETTLED = np.array([[1e-10], [1e-8]])  # by how much means and mean squares may still move


class Extent(NamedTuple):
    """How many of the chain's `edges` to solve, and which of `Measurement.moments` converged."""

    edges: int
    settled: NDArray[np.bool_] | None = None  # None if the chain is complete


class Faulty(Exception):
    """The model fails on a path that is not too rare to matter. `args[0]` is the `Failed`."""


def explore(waves: Waves) -> Extent:
    """Expand nodes breadth first, measuring the chain whenever the work has grown by a quarter."""
    chain, budget = waves.chain, waves.chain.budget
    monitor, deferred, width, enough = ConvergenceMonitor(chain), list[Batch](), 0, 0.0
    sizes = deque[int](maxlen=_STEADY_WAVES)
    while True:
        goal = 1.25 * budget.work + 4 * RUN
        try:
            while chain.waiting and budget.work < goal:
                waves.expand()
                _check_faults(chain, chain.reach)
                sizes.append(chain.size)
                _check_growth(sizes, budget.most_states)
        except TooLarge:
            if not enough:
                raise
            return _extent(monitor)
        chain.waiting, deferred = deferred + chain.waiting, []
        if not chain.waiting:
            if fault := first_fault(chain):
                raise Faulty(fault)
            if not chain.faults:
                return Extent(len(chain.edges))
        if sum(chain.reach[each.table.sources].sum() for each in chain.waiting) > _WORTH_MEASURING:
            continue
        left = monitor.measure().left
        _check_faults(chain, monitor.arrivals)
        before, width = width, sum(len(each.table) for each in chain.waiting)
        if budget.work > _BEFORE_PRUNING and chain.waiting:
            deferred = _defer(chain, monitor)
        if left <= NEGLIGIBLE:
            enough = enough or max(1.5 * budget.work, _PATIENCE)
            if budget.work < _LONG_PATIENCE and chain.waiting and _has_every_outcome(monitor):
                continue
            is_settled = _settled(monitor).all() or left < 1e-100 or budget.work > 4 * enough
            if not chain.waiting or (budget.work > enough and width >= before and is_settled):
                return _extent(monitor)
        elif not chain.waiting:
            raise TooLarge("a trial that grows too long to follow")


def first_fault(chain: Chain) -> Failed | None:
    """Faults of size are left out, since any endless game may reach one on a rare enough path."""
    return next((each for each in chain.faults.values() if not each.is_of_size), None)


def _has_every_outcome(monitor: ConvergenceMonitor) -> bool:
    return len({each.found for each in monitor.history[-3:]}) == 1


def _check_growth(sizes: deque[int], most_states: int) -> None:
    """Refuse a few waves early if the nodes keep multiplying, as in a game that keeps a history."""
    if len(sizes) == sizes.maxlen:
        factor = min(after / before for before, after in pairwise(sizes))
        if factor > 1.3 and sizes[-1] * factor**4 > most_states:
            raise TooLarge(
                f"states that multiply with every round, towards max_states={most_states:,}"
            )


def _check_faults(chain: Chain, chances: NDArray[np.float64]) -> None:
    for node, fault in chain.faults.items():
        if chances[node] > NEGLIGIBLE:
            if isinstance(fault.error, RecursionError):
                raise TooLarge("a trial that grows too long to follow")
            raise Faulty(fault)


def _defer(chain: Chain, monitor: ConvergenceMonitor) -> list[Batch]:
    """Set aside the waiting states that are very unlikely."""
    chances = [monitor.arrivals[each.table.sources] for each in chain.waiting]
    least, parts = 1e-6 * np.concatenate(chances).mean(), (list[Batch](), list[Batch]())
    for batch, each in zip(chain.waiting, chances, strict=True):
        for part, is_in in zip(parts, (each >= least, each < least), strict=True):
            if is_in.any():
                part.append(batch._replace(table=batch.table.take(np.flatnonzero(is_in))))
    chain.waiting, deferred = parts
    return deferred


def _settled(monitor: ConvergenceMonitor) -> NDArray[np.bool_]:
    """Which moments have hardly moved since 1000 times as much probability was unexplored."""
    latest = monitor.history[-1]
    settled: NDArray[np.bool_] = latest.near_cap <= _SETTLED * latest.moments
    if earlier := _well_before(latest, monitor.history):
        settled &= earlier.agrees(latest, _SETTLED)
        if earliest := _well_before(earlier, monitor.history):
            settled &= ~monitor.is_growing(earliest, earlier)
    return settled


def _well_before(measurement: Measurement, history: list[Measurement]) -> Measurement | None:
    return next((each for each in reversed(history) if each.left > 1000 * measurement.left), None)


def _extent(monitor: ConvergenceMonitor) -> Extent:
    """The earliest measurement that is as good as the last, since depth makes fractions long."""
    settled, history = _settled(monitor), monitor.history
    return next(
        Extent(each.edges, settled)
        for each in history
        if each.left <= NEGLIGIBLE and each.agrees(history[-1], 1e-13)[settled].all()
    )
