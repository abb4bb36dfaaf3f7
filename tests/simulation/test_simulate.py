"""Each statistical assertion here fails wrongly about once in a million seeds."""

import pickle
import tracemalloc
from collections import Counter
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest

import oddsmith as od
from examples.attack import attack
from examples.craps import craps
from examples.loot_chest import open_chest
from examples.poker import full_house
from examples.soft_pity import pulls_needed
from examples.two_dice import larger_of_two
from oddsmith.execution.blocks import BLOCK


class Both(NamedTuple):
    best: int
    total: float
    double: bool


def both(rng):
    a, b = rng.die(6), rng.die(6)
    return Both(max(a, b), a + b + rng.normal(), a == b)


@pytest.mark.parametrize(
    ("model", "mean"),
    [
        (craps, Fraction(244, 495)),
        (larger_of_two, Fraction(161, 36)),
        (pulls_needed, 62.29733204),
        (full_house, Fraction(6, 4165)),
        (attack, (10 * 7.5 + 12) / 20),
        (open_chest, 3 * (800 + 1700 + 29 * 75 + 2000) / 1000),
    ],
)
def test_examples_meet_their_known_answers(odds, model, mean):
    run = od.simulate(model, trials=2 * 10**6, seed=1)
    assert run.compiled
    odds.mean(run, mean, detect=0.25 * mean)


def test_results_are_the_same_for_any_worker_count():
    first, *others = (
        od.simulate(both, trials=5 * BLOCK + 17, seed=5, workers=n) for n in (1, 2, 7)
    )
    assert all(run == first and run.interval() == first.interval() for run in others)
    assert first != od.simulate(both, trials=5 * BLOCK + 17, seed=6)
    assert first == pickle.loads(pickle.dumps(first))


def test_a_run_summarises_the_trials_that_play_gives():
    trials = 2 * BLOCK + 5
    run, played = od.simulate(both, trials=trials, seed=2), od.play(both, trials=trials, seed=2)
    assert [played.dtype[name].kind for name in run.names] == ["i", "f", "b"]
    assert dict(run.histogram) == Counter(played["best"].tolist())
    assert run.mean == run["best"].mean == run[0].mean == played["best"].mean()
    assert run.quantile(0.5) == np.median(played["best"])
    total = run["total"]
    assert total.mean == pytest.approx(played["total"].mean(), rel=1e-13)
    assert total.standard_error == pytest.approx(played["total"].std(ddof=1) / trials**0.5)
    assert total.greatest == (played["total"].max(), played["total"].argmax())
    assert total.least == (played["total"].min(), played["total"].argmin())
    assert run.covariance("best", "total") == pytest.approx(
        np.cov(played["best"], played["total"])[0, 1]
    )
    assert od.replay(both, seed=2, trial=total.greatest.trial).value.total == total.greatest.value
    with pytest.raises(od.InputError, match="Did you mean 'total'"):
        run["totl"]


def test_any_trial_can_be_played_at_once():
    played = od.play(larger_of_two, trials=1000, seed=3, first=10**12)
    assert played.dtype == np.int64
    assert played[700] == od.replay(larger_of_two, seed=3, trial=10**12 + 700).value
    assert np.array_equal(
        played[500:], od.play(larger_of_two, trials=500, seed=3, first=10**12 + 500)
    )


def test_play_keeps_every_digit_of_large_integers():
    played = od.play(lambda rng: 2**62 + rng.die(6), trials=400, seed=1)
    assert set(played.tolist()) == {2**62 + side for side in range(1, 7)}
    assert od.play(lambda rng: (rng.die(6), 0.5), trials=3, seed=1).shape == (3, 2)


def test_a_replay_lists_its_draws():
    def model(rng):
        cards = [1, 2, 3]
        rng.shuffle(cards)
        return rng.die(sides=6) + rng.stream("bonus").below(10) + cards[0]

    replay = od.replay(model, seed=1, trial=5)
    shuffle, die, bonus = replay.draws
    assert (shuffle.arguments, die.arguments, bonus.arguments) == (([1, 2, 3],), (6,), (10,))
    assert (bonus.method, bonus.stream, die.stream) == ("below", "bonus", None)
    assert replay.value == shuffle.value[0] + die.value + bonus.value
    assert die.place.line == model.__code__.co_firstlineno + 3


def test_a_named_stream_ignores_what_others_draw():
    def model(rng, extra):
        for _ in range(extra):
            rng.die(6)
        return rng.stream("a").below(10**9), rng.stream("a").below(10**9)

    few, many = (od.play(model, params={"extra": n}, trials=500, seed=1) for n in (0, 9))
    assert np.array_equal(few, many)
    assert (few[:, 0] != few[:, 1]).all()


def test_a_mean_of_a_billion_with_an_sd_of_one(odds):
    run = od.simulate(lambda rng: 1e9 + rng.normal(), trials=10**7, seed=1)
    low, high = odds.mean(run, 1e9, alpha=1e-6).interval
    assert high - low == pytest.approx(2 * 4.8916 / 10**3.5, rel=0.02)
    assert run.variance == pytest.approx(1, abs=4.9 * (2 / 10**7) ** 0.5)


def test_memory_does_not_grow_with_trials():
    def peak(trials):
        tracemalloc.start()
        od.simulate(larger_of_two, trials=trials, workers=1)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(10**6)
    assert peak(10**8) - peak(10**6) < 2**22


def test_runs_without_a_seed_differ_and_can_be_repeated():
    first, second = (od.simulate(both, trials=1000) for _ in range(2))
    assert first != second
    assert first == od.simulate(both, trials=1000, seed=first.seed)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trials": 0}, "at least 1"),
        ({"trials": 1.5}, "whole number"),
        ({"trials": 1e30}, "at most"),
        ({"trials": 10, "precision": 0.1}, "not both"),
        ({"precision": 0}, "above 0"),
        ({"precision": 1e-12}, "more than the limit"),
        ({"seed": -1}, "seed is -1"),
        ({"workers": 0}, "workers is 0"),
        ({"bounds": (5, 1)}, "in that order"),
        ({"bounds": {"damages": (0, 99)}}, "Did you mean 'damage'"),
        ({"params": {"armor": 1}}, "Did you mean 'armour'"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(od.InputError, match=message):
        od.simulate(attack, **options)
