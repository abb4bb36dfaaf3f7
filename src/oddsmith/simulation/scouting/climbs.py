"""Measures a far tail by several independent climbs, whose spread gives its error.

The scout makes one search, to bound what a tail adds to a mean. Here the tail's own chances are
wanted, so subset simulation is repeated from fresh plain trials.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from oddsmith.model.interpreter import Interpreter
from oddsmith.model.purity import Purity
from oddsmith.simulation.scouting import subset_simulation
from oddsmith.simulation.scouting.probe import CAPACITY, Probe
from oddsmith.simulation.scouting.subset_simulation import Goal
from oddsmith.simulation.scouting.weighted_trials import Trials
from oddsmith.stats.moments import Floats

CLIMBS = 16
_RAREST, _MOST_LEVELS = 1e-12, 24
_PLAIN, _CHAINS = 20_000, 100  # trials
_BUDGET = 0.08  # of one level, in the probe's budgets
_MOST_STEPS = 100  # of a chain in one walk


def climbs(
    interpreter: Interpreter, is_compiled: bool, row: int
) -> Iterator[tuple[Floats, Floats]]:
    """For each climb, the outputs of weighted trials that stand for the whole game.

    The greater the output in `row`, the more trials stand for the same chance.
    """
    interpreter.outcomes(0, 1)  # shows what the model returns
    probe = Probe(interpreter, Purity(interpreter.model).inventory, is_compiled)
    random = np.random.default_rng(interpreter.seed)
    for _ in range(CLIMBS):
        if parts := [(it.rows, it.weights) for it in _levels(probe, Goal(row, 1), random)]:
            rows, weights = zip(*parts, strict=True)
            yield np.hstack(rows), np.hstack(weights)


def _levels(probe: Probe, goal: Goal, random: np.random.Generator) -> Iterator[Trials]:
    """The trials between each level and the next."""
    probe.load(np.empty((0, 2), np.int64))
    probe.limit, level = probe.spent + 4 * _BUDGET, -np.inf
    orders = subset_simulation.new_orders(random, _PLAIN)
    if not (trials := probe.trials_of(orders, np.ones(_PLAIN), np.arange(_PLAIN))):
        return
    trials = trials._replace(weights=trials.weights / trials.size)
    for _ in range(_MOST_LEVELS):
        scores = goal.scores(trials.rows)
        if scores.max() <= level or trials.weights.sum() < _RAREST:
            break
        level = max(subset_simulation.next_level(trials, goal), scores[scores > level].min())
        yield trials.chosen(scores < level)
        above = trials.chosen(scores >= level)
        picked = subset_simulation.systematic(above.weights, _CHAINS, random)
        seeds = above.chosen(picked)._replace(
            weights=np.full(_CHAINS, above.weights.sum() / _CHAINS)
        )
        trials = _mixed(probe, seeds.copied(), goal, level, random)
    yield trials


def _mixed(
    probe: Probe, seeds: Trials, goal: Goal, level: float, random: np.random.Generator
) -> Trials:
    """Move the trials about above a level: by single draws, and then by new endings."""
    steps = min(_MOST_STEPS, max(1, CAPACITY // 2 // (len(seeds.tape) + 1)))
    is_above = partial(goal.reaches, level)
    probe.limit = probe.spent + _BUDGET / 2
    seeds = subset_simulation.walk(probe, seeds, is_above, steps, random).last.copied()
    probe.limit = probe.spent + _BUDGET / 2
    return subset_simulation.walk(probe, seeds, is_above, steps, random, new_endings=1.0).visited
