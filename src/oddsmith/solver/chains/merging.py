"""Finds a game's distribution from its Markov chain of states."""

from collections.abc import Callable
from contextlib import suppress
from types import CodeType

from oddsmith.errors import ModelError
from oddsmith.solver.chains.absorbing import Trapped, absorbed
from oddsmith.solver.chains.chain import Chain
from oddsmith.solver.chains.exploration import NEGLIGIBLE, explore
from oddsmith.solver.game import UNREPEATABLE, Game, Solution, TooLarge
from oddsmith.solver.states.errors import Opaque, UnsafeToMerge
from oddsmith.solver.states.machine import Machine

_CONFIRMED = 50  # about this many outcomes are replayed in plain Python, as a check


def merged(game: Game, most_states: int, progress: Callable[[int, int], None]) -> Solution:
    """Solve a game by merging its equal states.

    Whenever merging proves unsafe, the search starts again with less of it: first without the
    stand-ins for sets and shuffled lists, and then with no merging at all. A function that turns
    out to be impossible to pause restarts the search too, and from then on runs unchanged.
    """
    opaque = set[CodeType]()
    machines = [(opaque, True), (opaque, False), (None, False)]
    # A snapshot does not hold globals, so a model that sets them is followed path by path.
    for machine in machines[-1:] if game.context.watch.scratch else machines:
        with suppress(UnsafeToMerge):
            while True:
                try:
                    return _solve(Chain(game, Machine(game, *machine)), most_states, progress)
                except Opaque as found:
                    opaque.add(found.args[0])
    raise ModelError(f"{game.model.name} {UNREPEATABLE}")


def _solve(chain: Chain, most_states: int, progress: Callable[[int, int], None]) -> Solution:
    rows, settled = explore(chain, most_states, progress)
    outcomes = list(chain.outcomes)
    for outcome in outcomes[:: len(outcomes) // _CONFIRMED + 1]:
        chain.confirm(outcome)
    chain.game.confirm_uniforms()
    try:
        flow = absorbed(chain, rows, is_complete=settled is None)
    except Trapped as trap:
        raise chain.game.endless(chain.path_to(trap.args[0])) from None
    chances = {outcome: flow[node] for outcome, node in chain.outcomes.items() if node in flow}
    if 1 - sum(chances.values()) > 1000 * NEGLIGIBLE:  # the estimate in floats was wrong
        raise TooLarge("a loop that ends too rarely to be solved")
    fault = chain.first_fault()
    return Solution(
        chances, "states", len(chain), settled, str(fault).splitlines()[0] if fault else None
    )
