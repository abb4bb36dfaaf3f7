"""Chances, quantiles and the SD of a run, with their intervals."""

import math
import pickle

import numpy as np
import pytest
from scipy import stats

import oddsmith as od
from oddsmith.stats.histogram import Histogram
from verification.tails import basic


def two_dice(rng):
    return rng.die(6) + rng.die(6)


def mixed(rng):
    return rng.choice([1, 1 / 3]) if rng.chance(0.02) else rng.exponential(1)


def test_they_count_the_trials():
    run, outcomes = (verb(two_dice, trials=5000, seed=1) for verb in (od.simulate, od.play))
    assert run.at_least(10) == (outcomes >= 10).mean() == run.at_least(9.5)
    assert run.at_most(4) == (outcomes <= 4).mean()
    assert run.one_in(12) == pytest.approx(1 / (outcomes == 12).mean())
    assert (run.one_in(13), run.one_in(13).interval()[1]) == (math.inf, math.inf)
    expected = stats.binomtest(int((outcomes >= 10).sum()), 5000).proportion_ci(0.99)
    assert run.at_least(10).interval(0.99) == pytest.approx(tuple(expected))
    assert repr(pickle.loads(pickle.dumps(run.quantile(0.5)))) == repr(run.quantile(0.5)) == "7"


def test_a_sum_of_floats_counts_as_the_number_that_it_stands_for():
    run = od.simulate(lambda rng: 0.1 + 0.2 if rng.chance(0.5) else 0.7 + 0.1, trials=99)
    assert run.at_most(0.3) + run.at_least(0.8) == 1


def test_a_common_value_keeps_its_count_among_bins(tmp_path):
    run, outcomes = (verb(mixed, trials=600_000, seed=1) for verb in (od.simulate, od.play))
    run.save(tmp_path / "run.json")
    for histogram in (run.histogram, od.load(tmp_path / "run.json").histogram):
        assert not histogram.exact
        assert [histogram[it] for it in (1, 1 / 3)] == [(outcomes == it).sum() for it in (1, 1 / 3)]
        assert sum(histogram.values()) == len(outcomes)
    assert run.at_least(1) + run.at_most(1) - 1 == pytest.approx(1 / run.one_in(1))
    assert run.at_least(1) == pytest.approx((outcomes >= 1).mean(), abs=1e-4)
    assert run.quantile(float(run.at_most(1)) - 0.005) == 1
    with pytest.raises(od.InputError, match="too rare"):
        run.one_in(np.sort(outcomes)[100_000])


def test_a_common_value_is_dropped_rather_than_miscounted():
    spread = np.random.default_rng(0).random(30_000)
    with_ones, with_one = np.append([0.5] * 9, spread), np.append(spread + 1e-9, 0.5)
    assert Histogram.of(with_ones).count(0.5) == 9
    assert Histogram.of(with_ones).merge(Histogram.of(with_one)).count(0.5) is None


@pytest.mark.parametrize("trials", [30, 6000])
def test_the_intervals_cover(trials):
    """Each fails wrongly at most once in a million, if its true coverage is 95 %."""
    runs = [
        od.simulate(lambda rng: rng.exponential(2), trials=trials, seed=it) for it in range(120)
    ]
    figures = [
        (lambda run: run.standard_deviation, 2),
        (lambda run: run.quantile(0.5), 2 * math.log(2)),
        (lambda run: run.quantile(0.99), 2 * math.log(100)),
        (lambda run: run.at_least(3), math.exp(-1.5)),
    ]
    for figure, truth in figures:
        lows, highs = np.array([figure(run).interval() for run in runs]).T
        assert ((lows <= truth) & (truth <= highs)).sum() >= stats.binom.ppf(1e-6, len(runs), 0.95)
        assert trials < 100 or np.median(highs - lows) < 0.3 * truth


def test_the_sd_allows_for_a_prize_that_has_not_come_up():
    run = od.simulate(basic.lotto, trials=10**4, seed=1)  # 1 run in 1,400 sees the jackpot
    assert (
        run.standard_deviation
        < 100
        < 5e6 / math.sqrt(13_983_816)
        < run.standard_deviation.interval()[1]
    )
