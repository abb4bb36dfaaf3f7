"""Runs chains down from a prize, to tell how much of its chance the climbs may have missed.

A prize may be added to a score that says little about it, such as the gold of a hero who survives.
A climb raises that score, and so meets only the few winners whose score is high. The other winners
leave the ladder at low levels, where a chain stands for so much that no chain may find one. The
climb's estimate is then too low, and its hits give no sign of that.

The chains are reversible. So chains that start from typical winners, and take the levels in falling
order, show where the ways to the prize branch off.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.tapes import DrawKind, sizes_of
from oddsmith.simulation.scouting.probe import CAPACITY, Probe
from oddsmith.simulation.scouting.subset_simulation import Goal, new_orders, systematic, walk
from oddsmith.simulation.scouting.weighted_trials import Trials, joined
from oddsmith.stats.moments import Floats

_KEPT = 24  # trials from each level
_CHAINS, _FEWEST_CHAINS = 48, 4
_RELABELLINGS = 4
_MIXING = 4  # steps for each draw of a trial, in which a winner forgets how the climb found it
MISS = 0.025  # the chance that `greatest_chance` is too low
_TILTS = np.geomspace(1e-3, 100, 40)  # Chernoff's parameter, times the estimate


class Rung(NamedTuple):
    """One level of a climb."""

    level: float
    weight: float  # the share of all trials that each chain stood for
    steps: int


class Ladder:
    """The levels of the latest climb into one tail, and some of the trials that any climb met."""

    def __init__(self, goal: Goal) -> None:
        self._goal, self._plain_weight = goal, 1.0
        self._rungs, self._kept = list[Rung](), list[Trials]()

    def start_climb(self, plain: Trials) -> None:
        self._rungs, self._plain_weight = [], float(plain.weights[0])

    def add_level(self, rung: Rung, above: Trials) -> None:
        """`above` has the seeds of the next level, with the best trial first."""
        self._rungs.append(rung)
        self._kept.append(above.chosen(np.arange(0, above.size, above.size // _KEPT + 1)).copied())

    def hit_weights(
        self, prize: float, probe: Probe, budget: float, random: np.random.Generator
    ) -> Floats | None:
        """For some typical winners, what one hit on such a trial would add to the climb's estimate.

        None if no winner was kept.
        """
        is_winner = partial(self._goal.reaches, prize)
        kept = [each.chosen(is_winner(each.rows) & (each.rows[-1] > 0)) for each in self._kept]
        if not any(each.size for each in kept):
            return None
        winners, rungs = joined(kept), [each for each in self._rungs if each.level < prize]
        draws = winners.rows[-1].mean() + 1
        mixing = int(_MIXING * draws)
        steps = mixing + sum(each.steps for each in rungs)
        count = int(np.clip(probe.affordable(budget, winners) / steps, _FEWEST_CHAINS, _CHAINS))
        chains = winners.chosen(systematic(winners.weights, count, random))
        chains = chains._replace(weights=np.ones(count), origins=np.arange(count))
        end, at_once = probe.spent + budget, int(CAPACITY / 3 / draws / count) + 1
        probe.limit, weights = probe.spent + budget * mixing / steps, np.zeros(count)
        for _ in range(_RELABELLINGS):
            chains = _relabelled(chains.copied(), probe, is_winner, random)
        for left in range(mixing, 0, -at_once):
            chains = walk(probe, chains.copied(), is_winner, min(left, at_once), random).last
        probe.limit = end
        for level, weight, length in reversed(rungs):
            is_above = partial(self._goal.reaches, level)
            visited, _, chains = walk(probe, chains.copied(), is_above, length, random)
            won = visited.weights * is_winner(visited.rows)
            weights += weight * np.bincount(visited.origins, won, count)
            if not is_winner(chains.rows).any():
                break
        return np.minimum(weights, self._plain_weight)


def _relabelled(
    trials: Trials,
    probe: Probe,
    is_allowed: Callable[[Floats], NDArray[np.bool_]],
    random: np.random.Generator,
) -> Trials:
    """Turn all of a trial's dice of one size by the same number of faces, where that is allowed.

    That keeps its chance. Moves of one draw at a time cannot get from five sixes to five ones.
    """
    tape, lengths = trials.tape.copy(), trials.ends - trials.starts
    sizes = sizes_of(tape[:, 1]) * (tape[:, 1] % len(DrawKind) == DrawKind.BELOW)
    faces = np.maximum(sizes[trials.starts + random.integers(lengths)], 1)
    turns = (np.floor(random.random(trials.size) * faces) / faces * 2.0**64).astype(np.uint64)
    tape.view(np.uint64)[:, 0] += np.repeat(turns, lengths) * (sizes == np.repeat(faces, lengths))
    turned = probe.replay(trials._replace(tape=tape), new_orders(random, trials.size))
    is_taken = is_allowed(turned.rows)
    return joined([turned.chosen(is_taken).copied(), trials.chosen(~is_taken)])


def greatest_chance(estimate: float, weights: Floats) -> float:
    """An upper bound on a prize's chance, given `hit_weights` and the climbs' estimate.

    The estimate is a sum of such weights, each met a Poisson number of times. This is Chernoff's
    bound for that sum.
    """
    tilts, weights = _TILTS[:, None] / estimate, np.maximum(weights, estimate / _TILTS[-1])
    rates = (-np.expm1(-tilts * weights) / weights).mean(axis=1)
    return float(((_TILTS - math.log(MISS)) / rates).min())
