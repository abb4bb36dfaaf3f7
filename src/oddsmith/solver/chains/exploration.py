"""Explores a chain to its end, or until what is left is negligible."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.solver.chains.chain import Chain, State
from oddsmith.solver.chains.convergence import ConvergenceMonitor, Look
from oddsmith.solver.game import TooLarge

NEGLIGIBLE = 1e-15
STEPS_A_STATE, MOST_BYTES = 8, 2**30

_PATIENCE = 30_000  # the work that a game gets to come to an end, however little is left
_BEFORE_PRUNING = 300_000
_TOO_LONG = "a trial that grows too long to follow"
_SETTLED = np.array([[1e-10], [1e-8]])  # by how much means and mean squares may still move


class Extent(NamedTuple):
    """How many of the chain's rows to solve, and which moments those settle, as in `Look`."""

    rows: int
    settled: NDArray[np.bool_] | None = None  # None if the chain is complete


def explore(chain: Chain, most_states: int, progress: Callable[[int, int], None]) -> Extent:
    """Breadth first, with a look whenever the work has grown by a quarter."""
    lookout, most_steps = ConvergenceMonitor(chain), STEPS_A_STATE * most_states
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
        look = lookout.look()
        for node, fault in chain.faults.items():
            if lookout.arrivals[node] > NEGLIGIBLE:
                raise chain.fault_at(node) if fault else TooLarge(_TOO_LONG)
        is_narrowing, width = len(chain.waiting) < width, len(chain.waiting)
        deferred = _defer(chain, lookout) if chain.steps > _BEFORE_PRUNING else []
        excess = _excess(chain, most_states, chain.steps + options * len(chain.waiting))
        if look.left <= NEGLIGIBLE:
            deadline = deadline or 4 * max(_work(chain), _PATIENCE)
            settled = _settled(lookout)
            is_enough = _work(chain) > _PATIENCE and not is_narrowing
            is_enough &= bool(settled.all() or look.left < 1e-100 or _work(chain) > deadline)
            if is_enough or excess or not chain.waiting:
                return Extent(_shortest(lookout.looks, settled).rows, settled)
        elif excess or not chain.waiting:
            raise TooLarge(excess or _TOO_LONG)


def _work(chain: Chain) -> float:
    return chain.steps + chain.bytes / 200


def _excess(chain: Chain, most_states: int, steps_in_sight: float) -> str | None:
    if len(chain) > most_states:
        return f"over {most_states:,} states"
    if steps_in_sight > STEPS_A_STATE * most_states:
        return f"over {STEPS_A_STATE * most_states:,} steps between its states"
    return f"over {MOST_BYTES >> 30} GiB of states" if chain.bytes > MOST_BYTES else None


def _defer(chain: Chain, lookout: ConvergenceMonitor) -> list[tuple[int, State]]:
    """Set aside the states that are a tiny part of what is left, once most trials have ended."""
    if lookout.looks[-1].left > 0.5 or not chain.waiting:
        return []
    chances = lookout.arrivals[[node for node, _ in chain.waiting]]
    is_worth = (chances >= 1e-6 * chances.mean()).tolist()
    pairs = [*zip(chain.waiting, is_worth, strict=True)]
    chain.waiting = deque(state for state, keep in pairs if keep)
    return [state for state, keep in pairs if not keep]


def _settled(lookout: ConvergenceMonitor) -> NDArray[np.bool_]:
    """Which moments have hardly moved since a look at which far more was left."""
    latest = lookout.looks[-1]
    settled: NDArray[np.bool_] = latest.near_cap <= _SETTLED * latest.moments
    if earlier := _well_before(latest, lookout.looks):
        settled &= earlier.agrees(latest, _SETTLED)
        if earliest := _well_before(earlier, lookout.looks):
            settled &= ~lookout.is_growing(earliest, earlier)
    return settled


def _well_before(look: Look, looks: list[Look]) -> Look | None:
    return next((each for each in reversed(looks) if each.left > 1000 * look.left), None)


def _shortest(looks: list[Look], settled: NDArray[np.bool_]) -> Look:
    """The first look that is as good as the last. Fractions grow long with depth."""
    return next(
        look
        for look in looks
        if look.left <= NEGLIGIBLE and look.agrees(looks[-1], 1e-13)[settled].all()
    )
