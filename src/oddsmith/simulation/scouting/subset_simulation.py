"""Markov chains on trials that stay at or above a level, and the choice of the next level.

This is the method of subset simulation (Au and Beck, 2001). Every one of the `moves` keeps the
game's own distribution among the trials above the level, so the share of them that passes the next
level estimates its chance.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler import tapes
from oddsmith.simulation.scouting import moves
from oddsmith.simulation.scouting.probe import Probe
from oddsmith.simulation.scouting.weighted_trials import Integers, Trials
from oddsmith.stats.moments import Floats

_KEPT = 0.12  # the share of the trials at one level that should pass the next


class Goal(NamedTuple):
    """A score for a climb to raise: one row of the trials, times a sign of 1 or -1."""

    row: int
    sign: int

    def scores(self, rows: Floats) -> Floats:
        return rows[self.row] * self.sign  # type: ignore[no-any-return]

    def reaches(self, level: float, rows: Floats) -> NDArray[np.bool_]:
        return self.scores(rows) >= level


class Walk(NamedTuple):
    """The trials from running a set of Markov chains."""

    visited: Trials  # the chains' states, weighted by how long each was held
    refused: Trials  # the proposals that were rejected
    last: Trials  # each chain's final state


def new_orders(random: np.random.Generator, count: int) -> Integers:
    """Orders with fresh seeds and no parents, which give plain trials."""
    orders = np.zeros((count, tapes.COLUMNS), np.int64)
    orders[:, tapes.SEED] = random.bit_generator.random_raw(count).view(np.int64)
    return orders


def next_level(trials: Trials, goal: Goal) -> float:
    """The least score that only a small share of the trials reach, or else the greatest."""
    scores, positions = np.unique(goal.scores(trials.rows), return_inverse=True)
    at_least = np.cumsum(np.bincount(positions, trials.weights)[::-1])[::-1]
    return float(scores[min(np.searchsorted(-at_least, -_KEPT * at_least[0]), len(scores) - 1)])


def systematic(weights: Floats, count: int, random: np.random.Generator) -> Integers:
    """Systematic resampling: `count` positions, each about as often as its share of weight."""
    running = np.cumsum(weights)
    points = (np.arange(count) + random.random()) / count * running[-1]
    return np.array(np.searchsorted(running[:-1], points), np.int64)


def resampled(trials: Trials, goal: Goal, count: int, random: np.random.Generator) -> Trials:
    """Resample to `count` trials with the same total weight.

    High scores are oversampled and weighted down, so that a single hit on a larger prize is not
    lost.
    """
    order = np.argsort(-goal.scores(trials.rows), kind="stable")
    scores, weights = goal.scores(trials.rows)[order], trials.weights[order]
    at_least = np.cumsum(weights)[np.searchsorted(-scores, -scores, "right") - 1]
    wanted = weights / np.sqrt(at_least)
    picked, total = systematic(wanted, count, random), np.cumsum(wanted)[-1]
    chosen = trials.chosen(order[picked])
    return chosen._replace(weights=np.sqrt(at_least[picked]) * total / count).copied()


def walk(
    probe: Probe,
    seeds: Trials,
    is_allowed: Callable[[Floats], NDArray[np.bool_]],
    steps: int,
    random: np.random.Generator,
    new_endings: float | None = None,
) -> Walk:
    """Run a Metropolis-Hastings chain from each seed, for `steps` steps or until out of room.

    `is_allowed` takes the rows of the proposed trials, and says which of them may be accepted.
    `new_endings` is their share of the moves, if it is not to suit the seeds.
    """
    count, length = seeds.size, len(seeds.tape)
    probe.load(seeds.tape)
    current, held = np.zeros((2, steps + 1, count), np.int64)
    current[0] = np.arange(count)  # each chain's trial at each step, as a position in `spans`
    spans, rows = np.empty((2, held.size), np.int64), np.empty((len(seeds.rows), steps + 1, count))
    spans[:, :count], rows[:, 0] = (seeds.starts, seeds.ends), seeds.rows
    key, mix = tuple(random.bit_generator.random_raw(4)), moves.Moves.suiting(seeds, new_endings)
    orders, done = np.zeros((count, tapes.COLUMNS), np.int64), 0
    while done < steps and probe.spent < probe.limit and probe.room > 2 * length:
        moves.propose(key, done, probe.tape, spans, current[done], orders, held[done], *mix)
        rows[:, done + 1] = tried = probe.play(orders)
        moves.accept(key, done, orders, is_allowed(tried), spans, current)
        done += 1
    size, held[done] = (done + 1) * count, 1
    shares = seeds.weights / held.sum(axis=0)
    weights = np.bincount(current[: done + 1].ravel(), (held[: done + 1] * shares).ravel(), size)
    every = Trials(
        *(probe.tape, spans[0, :size], spans[1, :size]),
        rows[:, : done + 1].reshape(len(rows), size),
        np.where(weights > 0, weights, np.tile(shares, done + 1)),
        np.tile(seeds.origins, done + 1),
    )
    refused = every.chosen((weights == 0) & ~np.isnan(every.rows[0]))
    last = every.chosen(current[done])._replace(weights=seeds.weights)
    return Walk(every.chosen(weights > 0), refused, last)
