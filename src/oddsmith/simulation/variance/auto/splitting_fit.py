"""Chooses the levels of splitting from the scout's tail, and measures the result in a pilot run."""

import math
from typing import NamedTuple

import numpy as np

from oddsmith.simulation.scouting.subset_simulation import Goal
from oddsmith.simulation.scouting.weighted_trials import Trials
from oddsmith.simulation.variance.auto.pilot import Pilot
from oddsmith.simulation.variance.splitting import Levels, Splitting
from oddsmith.stats.moments import Floats
from oddsmith.stats.tails import Tail

_MOST_LEVELS, _MOST_STEPS, _MOST_DRAWS = 8, 200, 400
_RARER = 5  # a level is at least so many times rarer than the one before
_PILOT_DRAWS = 30_000_000
_SAMPLES = 5e-6  # a run does not show outcomes rarer than this, unless splitting reaches them
_MOST_STUCK = 0.005  # the share of such trials that may stay rare by luck
_LEAST_HITS = 20  # trials of the pilot that must reach a prize
_NOISE = 0.25  # the least, of a chance that the pilot measures


class Design(NamedTuple):
    """Levels, with the variance of a weighted outcome and the plays in an average trial."""

    levels: Levels
    variance: float
    plays: float


def design(pilot: Pilot, draws: float) -> Design | None:
    """Levels for the tail that has more of the variance, if the scout knows that tail well.

    Each level gets plays in proportion to the standard deviation that it adds. A chain is taken to
    forget its state in as many steps as a trial has `draws`.
    """
    assert pilot.tails
    sides = zip((-1, 1), pilot.tails, strict=True)
    sign, tail = max(sides, key=lambda it: _square(it[1], it[0] * pilot.centre))
    values, chances, centre = np.array(tail.values), np.array(tail.chances), sign * pilot.centre
    if tail.unreached or tail.least_cut > values[0] or 2 * draws > _MOST_DRAWS:
        return None
    scores, reached = list[float](), [1.0]
    for value, chance in zip(values[1:-1], tail.at_least(values[1:-1]), strict=True):
        if value > centre and chance * _RARER < reached[-1] and len(scores) < _MOST_LEVELS:
            scores, reached = [*scores, float(value)], [*reached, float(chance)]
    if not scores:
        return None
    squares = []
    for low, high, chance in zip([-math.inf, *scores], [*scores, math.inf], reached, strict=True):
        is_above = values >= high
        above = np.average(values[is_above], weights=chances[is_above]) if is_above.any() else 0
        distances = np.where(is_above, above, values) - centre
        squares.append(chance * float((chances * distances**2)[values >= low].sum()))
    added = np.array(squares) * [1, *[draws] * len(scores)]
    ideal = np.sqrt(added[1:] / added[:-1]) * np.array(reached[:-1]) / reached[1:]
    steps = np.clip(np.rint(ideal), 2, _MOST_STEPS)
    plays = np.cumprod([1, *steps]) * reached
    levels = Levels(sign, centre, tuple(scores), tuple(map(int, steps)), int(2 * draws) + 8)
    return Design(levels, float((added / plays).sum()), float(plays.sum()))


def measured(pilot: Pilot, planned: Design) -> tuple[Splitting, float] | None:
    """The scheme with its tail, and its variance. None if it might miss a prize."""
    levels, targeted = planned.levels, pilot.targeted
    assert pilot.tails
    scouted = pilot.tails[levels.sign > 0]
    if not targeted or _has_isolated_prize(pilot, targeted, levels, scouted):
        return None
    count = int(_PILOT_DRAWS / planned.plays / levels.most_draws * 2)
    if (rows := pilot.played(Splitting(levels), count)) is None:
        return None
    scores = levels.sign * rows[0]
    weighted = levels.centre + (scores - levels.centre) * rows[1]
    # A prize that the pilot seldom reached may still come up with its whole weight.
    values, chances, log_errors = map(
        np.array, (scouted.values, scouted.chances, scouted.log_errors)
    )
    is_missed = values > np.partition(scores, -_LEAST_HITS)[-_LEAST_HITS]
    missed = values[is_missed], chances[is_missed], log_errors[is_missed]
    tail = Tail.of(*map(np.append, _upper_tail(weighted), missed))
    variance = weighted.var() + missed[1] @ (missed[0] - levels.centre) ** 2
    return Splitting(levels, tail), float(variance)


def _square(tail: Tail, centre: float) -> float:
    return float(np.array(tail.chances) @ (np.array(tail.values) - centre) ** 2)


def _has_isolated_prize(pilot: Pilot, trials: Trials, levels: Levels, tail: Tail) -> bool:
    """Whether the scout found rare trials that chains cannot climb to, such as a one-draw jackpot.

    The chains are reversible. So they climb to a trial if, run from that trial at each level in
    turn, they come down from it.
    """
    goal = Goal(0, levels.sign)
    rare = trials.chosen(tail.at_least(goal.scores(trials.rows)) < _SAMPLES)
    if not rare.size:
        return False
    scores = goal.scores(rare.rows)
    if rare.rows[-1].max() > levels.most_draws:
        return True
    for level in reversed(levels.scores):
        floors = np.minimum(level, goal.scores(rare.rows))
        rare = pilot.mixed(rare, lambda rows, floors=floors: goal.scores(rows) >= floors)  # type: ignore[misc]
    return bool((goal.scores(rare.rows) >= scores).mean() > _MOST_STUCK)


def _upper_tail(sample: Floats) -> tuple[Floats, Floats, Floats]:
    """The values, chances and errors of a sample's top fiftieth, in groups of growing size.

    The greatest value is doubled, to stand for those that a longer run would show.
    """
    ordered = np.sort(sample)[::-1]
    ranks = np.unique(np.geomspace(1, len(sample) // 50, 60).astype(int))
    sizes = np.diff(ranks, prepend=0)
    means = np.add.reduceat(ordered[: ranks[-1]], ranks - sizes) / sizes
    means[0] += means[0] - means[-1]
    return means, sizes / len(sample), np.maximum(ranks**-0.5, _NOISE)
