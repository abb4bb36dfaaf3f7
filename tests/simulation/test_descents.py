"""Prizes that come with a score that says little about them, so that a climb misses most ways."""

import math

import numpy as np
import pytest
from scipy import stats

from oddsmith.model.interpreter import Interpreter
from oddsmith.model.model import Model
from oddsmith.model.purity import Purity
from oddsmith.simulation.scouting.descents import MISS, _relabelled, greatest_chance
from oddsmith.simulation.scouting.probe import Probe
from oddsmith.simulation.scouting.subset_simulation import new_orders
from oddsmith.simulation.scouting.tail_estimator import LeastHits, TailEstimator
from verification import scouting
from verification.tails import decoys


def test_intervals_cover_a_prize_that_a_climb_meets_only_in_rare_ways():
    """Fails wrongly with probability at most 1e-4, were the coverage only 94 %."""
    found = scouting.intervals(decoys.crawl, scouts=12, runs={1000: 1})[1000]
    assert scouting.holds(found, decoys.MEANS[decoys.crawl])


def five_alike(rng):
    dice = [rng.die(6) for _ in range(5)]
    return dice[0] * (len(set(dice)) == 1) + rng.die(2) / 4


def test_relabelling_takes_five_sixes_to_every_face_equally_often(odds):
    interpreter = Interpreter(Model.of(five_alike, {}), seed=1, max_draws=100)
    interpreter.outcomes(0, 1)
    probe, count = Probe(interpreter, Purity(interpreter.model).inventory, True), 200_000
    plain = probe.trials_of(new_orders(odds.rng, count), np.ones(count), np.arange(count))
    winners = plain.chosen(np.resize(np.flatnonzero(plain.rows[0] > 6), 600))
    for _ in range(12):  # one move in six turns the coin instead
        winners = _relabelled(winners.copied(), probe, lambda rows: rows[0] > 1, odds.rng)
    odds.distribution(np.floor(winners.rows[0]), dict.fromkeys(range(1, 7), 1))


@pytest.mark.parametrize("hits", [1, 3, 30])
def test_with_equal_weights_the_bound_is_a_little_above_the_exact_poisson_one(hits):
    exact = stats.gamma.isf(MISS, hits + 1)
    assert exact < greatest_chance(hits * 1e-8, np.full(40, 1e-8)) / 1e-8 < 1.2 * exact


def test_ways_that_were_too_heavy_to_be_met_raise_the_bound_in_proportion():
    light, heavy = np.full(10, 1e-10), np.full(30, 1e-3)
    bounds = [greatest_chance(1e-8, each) for each in (light, np.append(light, heavy))]
    assert bounds[1] == pytest.approx(4 * bounds[0], rel=1e-3)


def test_a_prize_whose_chance_seems_negligible_is_unmeasured_if_its_typical_hit_is_not():
    estimator, hits = TailEstimator(0.0), LeastHits(1, 1, 1)
    climbed = estimator.exceedances(np.full(5, 100.0), np.full(5, 1e-14), np.arange(5))
    estimator.start_climb(climbed, 1)
    (threshold,) = estimator.doubtful()
    assert estimator.unmeasured(-math.inf, hits) == -math.inf
    assert estimator.allow_for_missed_ways(threshold, np.full(10, 1e-8))
    assert estimator.unmeasured(-math.inf, hits) == 100


def test_no_way_is_known_to_no_prize():
    estimator, outcomes = TailEstimator(0.0), np.full(50, 100.0)
    estimator.add_bound(estimator.exceedances(outcomes, np.full(50, 1e-6), np.arange(50)))
    assert estimator.has_known_way_to(100.0)
    assert not estimator.has_known_way_to(-math.inf)
