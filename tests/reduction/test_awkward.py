"""Games that suit a method badly. Its answer may be vague, but never confident and wrong."""

import pickle

import pytest
from scipy import stats

import oddsmith as od


def die(rng):
    return rng.die(6)


def with_jackpot(rng):
    return rng.die(6) + 10**6 * rng.stream("jackpot").chance(1e-7)


def misses(model, truth, runs, **options):
    intervals = (od.simulate(model, seed=seed, **options).interval() for seed in range(runs))
    return sum(not low <= truth <= high for low, high in intervals)


@pytest.mark.parametrize("trials", [64, 128])
def test_a_few_groups_of_strata(trials):
    def coin(rng):
        rng.die(6)
        return rng.chance(0.5)

    assert misses(coin, 0.5, 20, trials=trials, stratify=True) <= 1


def test_a_poorly_favoured_prize_on_top_of_a_base_game():
    def game(rng):
        return rng.die(6) + 10**8 * (rng.normal() - rng.normal() > 8)

    truth = 3.5 + 1e8 * stats.norm.sf(8 / 2**0.5)
    assert misses(game, truth, 20, trials=10**4, importance=True) <= 1


@pytest.mark.parametrize("option", ["stratify", "importance"])
def test_a_bankroll_changes_neither_error_nor_gain(option):
    def game(rng, bankroll):
        is_hit = rng.chance(0.1) and rng.stream("loss").chance(1e-4)
        return bankroll + rng.die(6) - 10**4 * is_hit

    poor, rich = (
        od.simulate(game, params={"bankroll": n}, trials=10**5, seed=1, **{option: "loss"})
        for n in (0, 10**9)
    )
    assert rich.mean - 10**9 == pytest.approx(poor.mean, abs=1e-5)
    assert (rich.standard_error, rich.variance) == pytest.approx(
        (poor.standard_error, poor.variance), rel=1e-4
    )
    assert rich.gain > 10


def test_a_near_certainty_is_as_sharp_as_its_opposite():
    run = od.simulate(lambda rng: not rng.chance(1e-9), trials=10**6, seed=1, importance=True)
    assert run.interval() == pytest.approx((1 - 1e-9, 1 - 1e-9), abs=5e-11)


def test_a_rare_draw_that_never_hit_is_no_control():
    """Less its mean it is a tiny multiple of the spins, which a fit would blow up."""

    def spins(rng):
        win = 0
        while True:
            win += rng.die(6)
            win += 1000 * rng.chance(1e-9)
            if rng.die(3) == 1:
                return win

    run = od.simulate(spins, trials=10**4, seed=1, controls="draws")
    assert run.mean == pytest.approx(10.5, abs=0.25)
    assert 2 < run.gain < 10


@pytest.mark.parametrize("option", ["stratify", "importance"])
def test_only_one_design_has_the_rare_draw(odds, option):
    change = od.compare(die, with_jackpot, seed=1, **{option: "jackpot"})
    odds.mean(change, 0.1)
    assert change.interval() == pytest.approx((0.1, 0.1), abs=0.01)
    with pytest.raises(od.InputError, match=r"no draw was seen there.*'jackpot'"):
        od.compare(die, with_jackpot, **{option: "jakpot"})


def test_no_gain_is_claimed_for_a_jackpot_that_has_not_come_up():
    assert "not measured" in str(od.compare(die, with_jackpot, trials=100, seed=1))


@pytest.mark.parametrize(
    "options", [{"antithetic": True}, {"stratify": True}, {"importance": True}]
)
def test_one_trial_of_a_constant(options):
    run = od.simulate(lambda rng: (5, rng.uniform()), trials=1, seed=1, **options)
    assert run.mean == 5
    assert "Declare bounds" in str(run)
    assert pickle.loads(pickle.dumps(run)) == run


def test_the_effective_size_is_not_rounded_up_past_the_trials():
    assert "effective size  2,816 trials" in str(od.simulate(die, trials=2816, stratify=True))


def test_the_correlation_of_huge_outputs():
    def huge(rng):
        roll = rng.die(6)
        return 1e90 * roll, 2e90 * roll

    run = od.simulate(huge, trials=1000, seed=1, controls={1: 7e90})
    assert run.correlation == pytest.approx(1)


def test_parameters_that_are_no_mapping():
    with pytest.raises(od.InputError, match="params_b is 3"):
        od.compare(die, params_b=3)
