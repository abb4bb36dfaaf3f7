"""Which interval a run gets, and what it says about it."""

import math

import pytest
from scipy import stats

import oddsmith as od
from examples.craps import craps
from examples.two_dice import larger_of_two
from verification import games


def test_yes_or_no_gets_clopper_pearson():
    run = od.simulate(craps, trials=1000, seed=1)
    expected = stats.binomtest(run.histogram[1], 1000).proportion_ci(0.9, "exact")
    assert (run.method, run.caveat) == ("Clopper-Pearson", None)
    assert run.interval(0.9) == pytest.approx(tuple(expected))


def test_an_event_never_seen_still_has_an_interval():
    run = od.simulate(lambda rng: int(rng.below(10**9) ** 2 % 10**9 == 2), trials=1000, seed=1)
    assert run.interval() == pytest.approx((0, 1 - 0.025 ** (1 / 1000)))


def test_on_dice_the_interval_costs_next_to_nothing():
    run = od.simulate(larger_of_two, trials=10**6, seed=1)
    low, high = run.interval()
    assert (run.range, run.caveat) == ((1, 6, "complete"), None)
    assert (high - low) / (2 * 1.959964 * run.standard_error) == pytest.approx(1, abs=0.02)


def ten_sixes(rng):
    return 10**9 if all(rng.die(6) == 6 for _ in range(10)) else rng.die(6)


def jackpot_in_a_bonus(rng):
    if rng.chance(1e-4) and rng.uniform() > 1 - 1e-4:
        return 10**9
    return rng.normal()


def jackpot_in_a_session(rng):
    return sum(10**9 if rng.below(10**10) == 0 else rng.die(6) for _ in range(100))


def lucky_number(rng):
    return 10**9 if rng.die(10**8) == 777_777 else rng.die(6)


def jackpot_mid_table(rng):
    roll = rng.uniform()
    for pay, chance in ((1, 0.3), (10**9, 1e-8), (2, 0.2)):
        if roll < chance:
            return pay
        roll -= chance
    return 0


def four_of_a_kind(rng):
    return 10**9 if all(rng.choice(range(64)) == 29 for _ in range(4)) else rng.die(6)


def matching_ticket(rng):
    return 10**9 if rng.below(10**7) == rng.below(10**7) else rng.die(6)


def jackpot_after_a_long_game(rng):
    heads = sum(rng.chance(0.5) for _ in range(12_000))
    return 10**9 if rng.chance(1e-7) else heads / 12_000


def uncompiled_jackpot(rng):
    return int(str(10**9)) if rng.chance(1e-8) else rng.chance(0.5)


def ruinous(rng):
    return -(10**9) if rng.chance(1e-8) else rng.normal()


@pytest.mark.parametrize(
    "model",
    [
        ten_sixes,
        jackpot_in_a_bonus,
        jackpot_in_a_session,
        lucky_number,
        jackpot_mid_table,
        ruinous,
        four_of_a_kind,
        matching_ticket,
        jackpot_after_a_long_game,
        uncompiled_jackpot,
    ],
)
def test_scouting_finds_a_prize_that_the_run_has_not_met(model):
    run = od.simulate(model, trials=200, seed=1)
    assert max(-run.least.value, run.greatest.value) < 1000
    assert max(-run.range.low, run.range.high) >= 10**9


@pytest.mark.parametrize("style", games.STYLES)
def test_scouting_finds_the_jackpot_however_it_is_written(style):
    assert od.simulate(games.B.model(style), trials=1000, seed=1).range[:2] == (0, 192_000)


@pytest.mark.parametrize("trials", [10**4, 10**6])
def test_retriggers_do_not_make_the_interval_useless(trials):
    run = od.simulate(games.retriggering, trials=trials, seed=1)
    low, high = run.interval()
    assert high - low < (2 if trials < 10**6 else 1.1) * 2 * 1.96 * run.standard_error


def test_a_declared_range_says_so_and_may_leave_one_end_open():
    assert "scouted" in od.simulate(games.retriggering, trials=1000, seed=1).method
    declared = od.simulate(games.retriggering, trials=1000, seed=1, bounds=(0, 10**6))
    assert (declared.method, declared.range) == ("Gaffke, declared range", (0, 10**6, "declared"))
    assert od.simulate(games.retriggering, trials=99, bounds=(-5, None)).range.low == -5


def test_an_outcome_that_never_varied_claims_nothing():
    run = od.simulate(lambda rng: 5 + (rng.below(10**9) ** 2 % 10**9 == 2), trials=1000, seed=1)
    assert run.interval() == (-math.inf, math.inf)
    assert "Declare bounds" in run.caveat


def test_scouting_reports_a_fault_on_a_rare_path():
    run = od.simulate(lambda rng: [1][rng.chance(1e-12)], trials=1000, seed=1)
    assert "raised IndexError at" in run.notes[0]


def test_scouting_survives_an_endless_loop_on_a_rare_path():
    def model(rng):
        stuck = rng.chance(1e-15)
        while stuck:
            pass
        return rng.die(6)

    assert od.simulate(model, trials=1000, seed=1).range.source == "scouted"


@pytest.mark.parametrize("model", [games.retriggering, games.lognormal, craps])
def test_compiling_does_not_change_the_run(model):
    compiled, interpreted = (
        od.simulate(model, trials=200, seed=1, compile=each) for each in (True, False)
    )
    assert compiled == interpreted


def test_precision_runs_until_the_interval_is_narrow_enough():
    run = od.simulate(larger_of_two, precision=0.002, seed=1, workers=2)
    low, high = run.interval()
    assert 0.0019 < (high - low) / 2 <= 0.002
    assert run == od.simulate(larger_of_two, trials=run.trials, seed=1, workers=1)
    assert run == od.simulate(larger_of_two, precision=0.002, seed=1, workers=1)


def test_a_prize_in_an_exception_handler_widens_the_interval():
    def model(rng):
        try:
            return [1][rng.chance(1e-7)] > rng.below(2)
        except IndexError:
            return 10**6

    run = od.simulate(model, trials=1000, seed=1)
    assert run.compiled
    assert run.range == (0, 10**6, "complete")
