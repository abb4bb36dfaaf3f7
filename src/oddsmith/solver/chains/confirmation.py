"""Checks a solution against plain Python. Any disagreement refutes the way that it was found."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from oddsmith.model.drawing.basic import TooManyDraws
from oddsmith.model.drawing.rng import Rng
from oddsmith.model.drawing.script import Menu
from oddsmith.model.drawing.seeded import SeededTrial
from oddsmith.solver.budget import Budget
from oddsmith.solver.chains.chain import Chain, Ending
from oddsmith.solver.chains.waves import Waves
from oddsmith.solver.game import Game, Outcome, Solution
from oddsmith.solver.machine.batches import START, Batch, Ended
from oddsmith.solver.machine.machine import Machine
from oddsmith.solver.signals import Refuted

_FALSE_ALARM = 1e-9
_LONGEST_PROBE, _LONGEST_TRIAL = 1000, 10_000  # draws
_LEAST_DRAWS, _MOST_TRIALS = 1000, 2000


def confirm(chain: Chain, start: Callable[[Machine], Any], solution: Solution) -> None:
    """Takes a small share of the time that solving did, and at least a few milliseconds."""
    chain.attempt.game.confirm_uniforms()
    draws = _LEAST_DRAWS + chain.budget.work // 1500
    _follow_probes(chain, start, solution, draws // 10)
    _compare_with_trials(chain.attempt.game, solution, draws)


def _follow_probes(chain: Chain, start: Any, solution: Solution, draws: int) -> None:
    """The machine must end as Python does on paths that take rare options too."""
    game = chain.attempt.game
    single = Chain(chain.attempt, Budget(10**9), are_floats=False, counts=False)
    machine = Waves(single, start, game.outcome, None).machine
    machine.uses_tables, machine.may_stop = False, False
    is_whole = sum(solution.chances.values()) == 1 and not solution.error
    for path, outcome, _ in game.probes(_LONGEST_PROBE, is_whole):
        if (draws := draws - len(path) - 10) < 0 and single.endings:
            return
        if isinstance(outcome, Menu):
            if draws < -3 * _LONGEST_PROBE:
                return
            continue
        stop = machine.run(Batch(single.with_path(START, path), single.waiting[0].table))
        is_same = type(stop) is Ended and stop.table.columns == [single.ending(Ending(outcome, ()))]
        if (
            not is_same
            or game.script.draws != len(path)
            or (is_whole and outcome not in solution.chances)
        ):
            raise Refuted


def _compare_with_trials(game: Game, solution: Solution, draws: int) -> None:
    """Seeded trials must have the solution's outcomes, and about as often as it says.

    The limit is that of Dvoretzky, Kiefer and Wolfowitz, on each output's distribution function.
    """
    seen = list[Outcome]()
    while draws > 0 and len(seen) < _MOST_TRIALS:
        trial = SeededTrial(0, len(seen), _LONGEST_TRIAL)
        try:
            seen.append(game.outcome(game.context.play(Rng(trial))))
        except TooManyDraws:
            return
        except Exception:
            raise Refuted from None
        draws -= 3 + _LONGEST_TRIAL - trial.draws_left
    unexplored = float(1 - sum(solution.chances.values()))
    if unexplored * len(seen) < _FALSE_ALARM and not all(map(solution.chances.__contains__, seen)):
        raise Refuted
    limit = unexplored + math.sqrt(math.log(2 * len(seen[0]) / _FALSE_ALARM) / (2 * len(seen)))
    for output in range(len(seen[0])):
        chances = defaultdict[Any, float](float)
        for outcome, chance in solution.chances.items():
            chances[outcome[output]] += float(chance)
        values, found = sorted(chances), sorted(each[output] for each in seen)
        for value, below in zip(values, accumulate(map(chances.__getitem__, values)), strict=True):
            if abs(bisect_right(found, value) / len(found) - below) > limit:
                raise Refuted
