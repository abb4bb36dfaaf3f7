"""Tolerances on gains and coefficients are five standard errors or more."""

from typing import NamedTuple

import numpy as np
import pytest

import oddsmith as od
from examples.craps import craps
from examples.free_spins import play_round
from examples.two_dice import larger_of_two
from verification import games


class Dice(NamedTuple):
    best: int
    total: int
    first: int
    double_total: int
    seven: int


def dice(rng):
    a, b = rng.die(6), rng.die(6)
    return Dice(max(a, b), a + b, a * a, 2 * (a + b) + 1, 7)


@pytest.fixture(scope="module")
def run():
    return od.simulate(dice, trials=10**6, seed=1)


def test_the_sum_of_two_dice_as_a_control(odds, run):
    estimate = run.estimate("best", controls={"total": 7})
    assert estimate.coefficients["total"] == pytest.approx(0.5, abs=0.002)
    assert estimate.gain == pytest.approx(73 / 19, abs=0.03)
    assert estimate.correlation == pytest.approx((1 - 19 / 73) ** 0.5, abs=0.002)
    odds.mean(estimate, 161 / 36)
    low, high = estimate.interval()
    assert (high - low) / (2 * 1.96 * estimate.standard_error) == pytest.approx(1, abs=0.02)
    assert "worth 3.8" in str(estimate)


def test_several_controls_against_least_squares():
    rows = od.play(dice, trials=500, seed=2)
    design = np.column_stack([np.ones(500), rows["total"] - 7, rows["first"] - 91 / 6])
    solution, (squares,), *_ = np.linalg.lstsq(design, rows["best"])
    error = (squares / 497 * np.linalg.inv(design.T @ design)[0, 0]) ** 0.5
    estimate = od.simulate(dice, trials=500, seed=2, controls={"total": 7, "first": 91 / 6})
    assert [estimate.mean, *estimate.coefficients.values()] == pytest.approx(solution, rel=1e-10)
    assert estimate.standard_error == pytest.approx(error, rel=1e-10)


def test_a_given_coefficient():
    rows = od.play(dice, trials=500, seed=2)
    adjusted = rows["best"] - 0.3 * (rows["total"] - 7)
    run = od.simulate(dice, trials=500, seed=2)
    estimate = run.estimate("best", controls={"total": 7}, coefficients={"total": 0.3})
    assert estimate.mean == pytest.approx(adjusted.mean())
    assert estimate.standard_error == pytest.approx(adjusted.std(ddof=1) / 500**0.5)


def test_constant_and_collinear_controls_add_nothing(run):
    alone = run.estimate(controls={"total": 7})
    many = run.estimate(controls={"seven": 7, "total": 7, "double_total": 15})
    assert (many.mean, many.interval()) == (alone.mean, alone.interval())
    assert many.coefficients["seven"] == many.coefficients["double_total"] == 0


@pytest.mark.parametrize(
    "controls", [{"total": 7.05}, {"seven": 8}, {"total": 7, "double_total": 15.002}]
)
def test_a_mean_that_the_run_refutes(run, controls):
    with pytest.raises(od.Refuted, match="A wrong mean would shift the answer"):
        run.estimate(controls=controls)


def test_a_refuted_run_is_not_lost():
    with pytest.raises(od.Refuted) as raised:
        od.simulate(dice, seed=1, controls={"total": 7.05})
    assert raised.value.run == od.simulate(dice, seed=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"controls": {"best": 4.5}}, "its own control"),
        ({"controls": {"totl": 7}}, "Did you mean 'total'"),
        ({"controls": {"total": float("nan")}}, "must map outputs to numbers"),
        ({"controls": ["total"]}, "must map outputs to numbers"),
        ({"controls": "auto"}, "must be 'draws'"),
        ({"controls": {"total": 7}, "coefficients": {"first": 1}}, "one for each control"),
        ({"coefficients": {"total": 1}}, "need controls"),
        ({"controls": "draws", "antithetic": True}, "controls='draws' and antithetic do not go"),
    ],
)
def test_mistakes_are_refused_before_the_run(options, message):
    with pytest.raises(od.InputError, match=message):
        od.simulate(dice, trials=1e14, **options)


def test_a_control_does_not_hide_an_unseen_jackpot():
    run = od.simulate(games.B.with_parts(), trials=10**4, seed=1)
    estimate = run.estimate(controls={1: games.B.small_mean})
    assert run.greatest.value < games.B.jackpot
    assert estimate.interval()[1] > games.RETURN > estimate.mean + 1000 * estimate.standard_error
    assert "rare ones that have not come up" in str(estimate)


def test_a_rare_event_is_not_fitted():
    run = od.simulate(games.A.with_parts(), trials=10**6, seed=1, controls={2: 1e-5})
    assert run[2].mean > 0
    assert run.mean == run.estimate().mean


def test_the_draws_as_controls():
    run = od.simulate(larger_of_two, seed=1, controls="draws")
    assert run.compiled
    assert run.gain == pytest.approx(73 / 19, abs=0.03)
    assert run.histogram == od.simulate(larger_of_two, seed=1).histogram


def test_the_draws_as_controls_where_their_number_varies(odds):
    def until_six(rng):
        total = 0
        while (face := rng.die(6)) < 6:
            total += face + rng.exponential() * rng.chance(0.25)
        return total

    run = od.simulate(until_six, trials=10**7, seed=1, controls="draws")
    assert run.gain > 1.05
    odds.mean(run, 5 * 3.25)
    odds.mean(od.simulate(craps, seed=1, controls="draws"), 244 / 495)


def test_precision_counts_the_gain():
    plain, adjusted = (
        od.simulate(dice, precision=0.002, seed=1, controls=each) for each in (None, {"total": 7})
    )
    assert plain.trials / adjusted.trials == pytest.approx(3.84, rel=0.1)


def test_a_ratio_by_round(odds):
    rows = od.play(play_round, trials=10**5, seed=1, params={"jackpot": 0})
    ratio = od.simulate(play_round, trials=10**5, seed=1, params={"jackpot": 0}).ratio(
        "win", "spins"
    )
    mean = rows["win"].sum() / rows["spins"].sum()
    error = (rows["win"] - mean * rows["spins"]).std(ddof=1) / rows["spins"].mean() / 10**2.5
    assert (ratio.mean, ratio.standard_error) == pytest.approx((mean, error))
    low, high = ratio.interval()
    assert 1 <= (high - low) / (2 * 1.96 * error) < 1.3
    odds.mean(ratio, 0.832 / 1.1)


def test_a_ratio_over_what_may_be_0():
    run = od.simulate(lambda rng: (rng.die(6), rng.die(7) - 4, 0), trials=1000, seed=1)
    assert run.ratio(0, 1).interval(1 - 1e-6) == (-np.inf, np.inf)
    with pytest.raises(od.InputError, match="totals 0"):
        run.ratio(0, 2)
