"""Explores a chain to its end, or until the unexplored probability is negligible."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.solver.chains.chain import Chain, State
from oddsmith.solver.chains.convergence import ConvergenceMonitor, Measurement
from oddsmith.solver.game import TooLarge

NEGLIGIBLE = 1e-15
STEPS_A_STATE, MOST_BYTES = 8, 2**30

_PATIENCE = 30_000  # always do this much work before cutting a game short, in case it is finite
_BEFORE_PRUNING = 300_000  # steps, after which very unlikely states are deferred
_TOO_LONG = "a trial that grows too long to follow"
_SETTLED = np.array([[1e-10], [1e-8]])  # by how much means and mean squares may still move


class Extent(NamedTuple):
    """How many of the chain's rows to solve, and which of `Measurement.moments` have converged."""

    rows: int
    settled: NDArray[np.bool_] | None = None  # None if the chain is complete


def explore(chain: Chain, most_states: int, progress: Callable[[int, int], None]) -> Extent:
    """Expand states breadth first, measuring the chain whenever the work has grown by a quarter."""
    monitor, most_steps = ConvergenceMonitor(chain), STEPS_A_STATE * most_states
    deferred, width, deadline = list[tuple[int, State]](), 0, None
    while True:
        goal, rows, steps = 1.25 * _work(chain) + 50, len(chain.expanded), chain.steps
        while chain.waiting and _work(chain) < goal and len(chain) <= most_states:
            if not chain.expand(most_steps):
                raise TooLarge(f"a draw with over {most_steps:,} options")
            if not len(chain.expanded) % 256:
                progress(len(chain.expanded), len(chain.expanded) + len(chain.waiting))
        options = (chain.steps - steps) / (len(chain.expanded) - rows)
        chain.waiting.extendleft(reversed(deferred))
        if not chain.waiting:
            if error := chain.first_fault():
                raise error
            if not chain.faults:
                return Extent(len(chain.expanded))
        measurement = monitor.measure()
        for node, fault in chain.faults.items():
            if monitor.arrivals[node] > NEGLIGIBLE:
                raise chain.fault_at(node) if fault else TooLarge(_TOO_LONG)
        is_narrowing, width = len(chain.waiting) < width, len(chain.waiting)
        deferred = _defer(chain, monitor) if chain.steps > _BEFORE_PRUNING else []
        excess = _excess(chain, most_states, chain.steps + options * len(chain.waiting))
        if measurement.left <= NEGLIGIBLE:
            deadline = deadline or 4 * max(_work(chain), _PATIENCE)
            settled = _settled(monitor)
            is_enough = _work(chain) > _PATIENCE and not is_narrowing
            is_enough &= bool(settled.all() or measurement.left < 1e-100 or _work(chain) > deadline)
            if is_enough or excess or not chain.waiting:
                return Extent(_shortest(monitor.history, settled).rows, settled)
        elif excess or not chain.waiting:
            raise TooLarge(excess or _TOO_LONG)


def _work(chain: Chain) -> float:
    return chain.steps + chain.bytes / 200


def _excess(chain: Chain, most_states: int, steps_in_sight: float) -> str | None:
    if len(chain) > most_states:
        return f"over {most_states:,} states, the limit set by max_states"
    if steps_in_sight > STEPS_A_STATE * most_states:
        most_steps = STEPS_A_STATE * most_states
        return f"over {most_steps:,} steps between its states, the limit set by max_states"
    return f"over {MOST_BYTES >> 30} GiB of states" if chain.bytes > MOST_BYTES else None


def _defer(chain: Chain, monitor: ConvergenceMonitor) -> list[tuple[int, State]]:
    """Once most trials have ended, set aside the waiting states that are very unlikely."""
    if monitor.history[-1].left > 0.5 or not chain.waiting:
        return []
    chances = monitor.arrivals[[node for node, _ in chain.waiting]]
    is_worth = (chances >= 1e-6 * chances.mean()).tolist()
    pairs = [*zip(chain.waiting, is_worth, strict=True)]
    chain.waiting = deque(state for state, keep in pairs if keep)
    return [state for state, keep in pairs if not keep]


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


def _shortest(history: list[Measurement], settled: NDArray[np.bool_]) -> Measurement:
    """The earliest measurement that is as good as the last, since depth makes fractions long."""
    return next(
        measurement
        for measurement in history
        if measurement.left <= NEGLIGIBLE and measurement.agrees(history[-1], 1e-13)[settled].all()
    )
