import json
import math
from fractions import Fraction

import numpy as np
import pytest

import oddsmith as od
from examples.attack import attack
from examples.rare_bonus import spin
from examples.st_petersburg import st_petersburg
from oddsmith.execution.blocks import BLOCK
from oddsmith.slots import Slot


def dice(rng, sides=6):
    first, second = rng.die(sides), rng.die(sides)
    return max(first, second), first + second


@pytest.fixture
def again(tmp_path):
    def saved_and_loaded(result):
        result.save(tmp_path / "result.json")
        loaded = od.load(tmp_path / "result.json")
        assert (loaded, type(loaded), str(loaded)) == (result, type(result), str(result))
        return loaded

    return saved_and_loaded


@pytest.mark.parametrize(
    "options",
    [{"controls": "draws"}, {"antithetic": True}, {"stratify": True}, {"importance": True}],
    ids=lambda options: next(iter(options)),
)
def test_a_run_under_each_scheme(again, options):
    run = od.simulate(spin, trials=20_000, seed=1, **options)
    loaded = again(run)
    assert (loaded.interval(0.999), loaded.convergence) == (run.interval(0.999), run.convergence)
    assert run.convergence[-1].trials == run.trials


def test_a_loaded_run_is_a_whole_run(again):
    run = od.simulate(dice, trials=5000, seed=2**80 + 1, controls={1: 7})
    loaded = again(run)
    assert loaded.seed == 2**80 + 1
    assert (loaded.histogram, loaded.quantile(0.9)) == (run.histogram, run.quantile(0.9))
    assert loaded.ratio(0, 1).interval() == run.ratio(0, 1).interval()
    assert loaded.estimate(0, controls={1: 7}).mean == run.mean
    assert again(run[1]).mean == run[1].mean


def test_one_trial_and_binned_outcomes(again):
    assert math.isnan(again(od.simulate(dice, trials=1, seed=1)).standard_error)
    assert not again(od.simulate(lambda rng: rng.normal(), trials=9000, seed=1)).histogram.exact


@pytest.mark.parametrize("options", [{"detect": 0.1}, {"antithetic": True, "trials": 3000}])
def test_a_comparison(again, options):
    comparison = od.compare(attack, params_b={"armour": 16}, seed=1, **options)
    assert again(comparison)[1].interval(0.9) == comparison[1].interval(0.9)
    assert again(comparison.b).mean == comparison.b.mean


def test_exact_odds(again):
    huge = 7**6000  # of more digits than Python will print
    assert again(od.exact(lambda rng: rng.chance(Fraction(1, huge)))).mean == Fraction(1, huge)
    assert again(od.exact(st_petersburg)).unexplored > 0
    assert again(od.exact(dice)[1]).mean == 7


def test_verdicts(again):
    labels = ["a", 2, 2.5, ("b", 1)]
    tiers = od.check.distribution(dict.fromkeys(labels, 100), dict.fromkeys(labels, 0.25))
    batch = od.check.batch([tiers, od.check.rate(0, 1, 0.5), od.check.identical([1], [2])])
    assert {tier.label for tier in again(batch)[0].tiers} == set(labels)
    assert again(od.check.mean([1.0, 2.0], 1.5)).trials == 2


def test_a_tuning(again):
    tuning = od.tune(dice, {"sides": (6, 2, 8)}, maximize=True, seed=1, max_trials=10**5)
    assert again(tuning).improvement.interval() == tuning.improvement.interval()


def test_a_slot_of_ways_with_weights_and_two_wilds(again):
    slot = Slot(
        reels=[["a", "w", "v", "s", "-"]] * 2,
        weights=[[3, 1, 1, 1, 9]] * 2,
        rows=[1, 2],
        ways=True,
        cost=2.5,
        pays={"a": {2: 0.5}},
        wild={"v": 3, "w": 1},
        scatter="s",
        blanks=["-"],
        free_spins={"spins": 3, "trigger": 2, "retrigger": 1, "reels": [["a", "s", "-"]] * 2},
    )
    assert again(slot.exact()).slot.rules == slot.rules


def test_the_recipe_repeats_a_result(again):
    def drop(rng, prizes):
        return prizes[rng.below(3)]

    run = od.simulate(drop, params={"prizes": np.array([0, 0.1, 9])}, precision=0.1, bounds=(0, 9))
    recipe = again(run).recipe
    assert eval(recipe.call, {"od": od, "np": np, "drop": drop}) == run
    assert recipe.keywords["params"] == {"prizes": [0, 0.1, 9]}
    assert recipe.made_by["oddsmith"] == od.__version__


def test_the_path_is_that_of_shorter_runs_whatever_the_workers_and_pauses():
    run = od.simulate(dice, precision=0.002, seed=1, workers=1)
    assert run.trials > 4 * BLOCK
    assert od.simulate(dice, trials=run.trials, seed=1, workers=3).convergence == run.convergence
    for trials, mean, error in run.convergence[::13]:
        shorter = od.simulate(dice, trials=trials, seed=1)
        assert (mean, error) == pytest.approx((shorter.mean, shorter.standard_error))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda record: record.update(version=3), "Upgrade oddsmith"),
        (lambda record: record.update(kind="poem"), "does not know"),
        (lambda record: record.pop("format"), "not an oddsmith result"),
        (lambda record: record["result"].pop("seed"), "is damaged"),
        (lambda record: record["result"]["estimates"][0].update(row=9), "is damaged"),
        (lambda record: record["result"]["summary"].update(count=9), "is damaged"),
    ],
)
def test_damaged_and_newer_files(tmp_path, change, message):
    od.simulate(dice, trials=10, seed=1).save(path := tmp_path / "run.json")
    change(record := json.loads(path.read_text()))
    path.write_text(json.dumps(record))
    with pytest.raises(od.InputError, match=message):
        od.load(path)
