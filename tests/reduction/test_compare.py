"""Tolerances on gains and coefficients are five standard errors or more."""

import json

import pytest

import oddsmith as od
from examples.attack import attack
from examples.free_spins import play_round


def die(rng, sides=6):
    return rng.die(sides)


def upside_down(rng):
    return 7 - rng.die(6)


def test_against_the_outcomes_of_each(odds):
    options = {"trials": 300_000, "seed": 1}
    change = od.compare(attack, params={"bonus": 4}, params_b={"armour": 17}, **options)
    a, b = (od.play(attack, params={"bonus": 4, "armour": n}, **options) for n in (15, 17))
    difference = b["damage"] - a["damage"]
    assert change.compiled
    assert change.mean == pytest.approx(difference.mean())
    assert change.standard_error == pytest.approx(difference.std(ddof=1) / 300_000**0.5)
    assert change.variance_ratio == pytest.approx(
        (a["damage"].var() + b["damage"].var()) / difference.var()
    )
    assert (change.a.mean, change.b["hit"].mean) == pytest.approx(
        (a["damage"].mean(), b["hit"].mean())
    )
    odds.mean(change["hit"], -0.1)


def test_a_gain_below_1_is_reported():
    change = od.compare(die, upside_down, seed=1)
    assert change.variance_ratio == pytest.approx(0.5)
    assert "worth 0.5 times" in str(change)


def test_named_streams_keep_designs_in_step():
    def game(rng, extra, named):
        bonus = rng.stream("bonus") if named else rng
        return sum(bonus.chance(0.5) for _ in range(extra)) + rng.die(100)

    ratios = [
        od.compare(game, params={"named": named, "extra": 1}, params_b={"extra": 2}, seed=1).gain
        for named in (False, True)
    ]
    assert ratios[0] < 1.1
    assert ratios[1] > 6000


@pytest.mark.parametrize(
    "options", [{}, {"antithetic": True}, {"stratify": "jackpot"}, {"importance": "jackpot"}]
)
def test_the_same_bits_however_it_is_played(odds, options):
    def change(**how):
        return od.compare(play_round, params_b={"jackpot": 30_000}, seed=1, **options, **how)

    assert change(trials=2048) == change(trials=2048, compile=False)
    result = change(workers=3)
    assert result == change(workers=1)
    assert od.check.mean(result, 0.01).status != "fail"  # wrongly once in a million


def test_one_model_that_does_not_compile():
    def texty(rng):
        return int(b"%d0" % rng.die(6))

    with pytest.warns(od.InterpretedWarning, match="texty"):
        change = od.compare(die, texty, trials=600_000, seed=1)
    assert change.mean == pytest.approx(9 * change.a.mean)


def test_a_fault_names_its_model():
    def faulty(rng):
        return 1 // rng.below(10**5)

    with pytest.raises(od.ModelError, match=r"(?s)faulty raised Zero.*od.replay\(faulty"):
        od.compare(die, faulty, trials=1e8, seed=1)


@pytest.mark.parametrize(
    ("b", "decision"),
    [
        (lambda rng: rng.die(7), "higher"),
        (lambda rng: rng.die(5), "lower"),
        (upside_down, "equivalent"),
    ],
)
def test_the_sequential_test(b, decision):
    change = od.compare(die, b, detect=0.05, alpha=1e-6, beta=1e-6, seed=1)
    assert change.decision == decision
    assert change.trials < 10**6


def test_a_limit_leaves_the_test_undecided():
    change = od.compare(die, upside_down, detect=1e-4, alpha=1e-6, trials=10**4, seed=1)
    assert (change.decision, change.trials) == ("undecided", 10**4)


def test_precision():
    low, high = od.compare(die, params_b={"sides": 8}, precision=0.001, seed=1).interval()
    assert 0.0009 < (high - low) / 2 <= 0.001


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((die,), {}, "nothing to compare"),
        ((die, attack), {}, "the same outputs"),
        ((die, die), {"detect": 0}, "above 0"),
        ((die, die), {"detect": 1, "precision": 1}, "not both"),
        ((die, die), {"detect": 1, "alpha": 5}, "error rate"),
        ((die,), {"params_b": {"side": 8}}, "Did you mean 'sides'"),
    ],
)
def test_mistakes(arguments, options, message):
    with pytest.raises(od.InputError, match=message):
        od.compare(*arguments, **options)


def test_the_command(oddsmith):
    status, out, _ = oddsmith(
        "compare", "examples/attack.py", "-b", "armour=17", "--seed", 1, "--json"
    )
    record, expected = json.loads(out), od.compare(attack, params_b={"armour": 17}, seed=1)
    assert (status, record["mean"], record["variance_ratio"]) == (0, expected.mean, expected.gain)
    assert record["b"]["mean"] == expected.b.mean
    limited = "--detect", 1e-6, "--alpha", 1e-6, "-n", 100
    status, out, _ = oddsmith("compare", "examples/attack.py", "examples/attack.py", *limited)
    assert (status, "Undecided" in out) == (3, True)


def test_the_options_of_run(oddsmith):
    options = "--control", "base=16/25", "--importance", "jackpot", "--ratio", "win/spins"
    record = json.loads(
        oddsmith("run", "examples/free_spins.py", *options, "--seed", 1, "--json").out
    )
    run = od.simulate(play_round, controls={"base": 0.64}, importance="jackpot", seed=1)
    assert (record["mean"], record["gain"]) == (run.mean, run.gain)
    assert record["ratios"]["win / spins"]["mean"] == run.ratio("win", "spins").mean
    status, out, err = oddsmith("run", "examples/free_spins.py", "--control", "base=0.66")
    assert (status, "mean" in out, "A wrong mean" in err) == (2, True, True)
    assert (
        oddsmith("run", "examples/free_spins.py", "--ratio", "win/spin", "-n", "1e14").status == 2
    )


def test_the_caveat_has_the_prize_of_each_design():
    def game(rng, most):
        return most * rng.chance(1e-7) + rng.die(6)

    change = od.compare(game, params_a={"most": 1e7}, params_b={"most": 1e8}, trials=1000, seed=1)
    assert "100,000,000" in change.b.caveat
    assert change.caveat == f"Of a: {change.a.caveat} Of b: {change.b.caveat}"
