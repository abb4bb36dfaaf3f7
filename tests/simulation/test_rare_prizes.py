"""Intervals, caveats and verdicts where the large prize takes many draws."""

import math
import re
from math import comb

import pytest

import oddsmith as od
from examples.craps import craps
from oddsmith.simulation import caveats
from oddsmith.simulation.scouting import rounds
from oddsmith.stats.tails import Tail
from verification import scouting
from verification.tails import basic, casino, pastimes, scripts

ALL_MEANS = basic.MEANS | casino.MEANS


@pytest.mark.parametrize(
    ("game", "prize", "chance"),
    [
        (basic.slot, 100_000, 2**-20),
        (basic.lotto, 5_000_000, 1 / comb(49, 6)),
        (basic.plinko, 1000, 2**-15),
        (basic.martingale, -16_383, (19 / 37) ** 14),
    ],
)
def test_the_scout_finds_the_top_prize_and_about_its_chance(game, prize, chance):
    tail = od.simulate(game, trials=10, seed=1).sample.tails[0][prize > 0]
    assert tail.values[-1] == abs(prize)
    # The stated noise is a standard deviation, so this fails wrongly 6 times in 100,000.
    assert abs(math.log(tail.chances[-1] / chance)) < 4 * tail.log_errors[-1] < 3


@pytest.mark.parametrize(
    "game",
    [basic.slot, basic.lotto, basic.cascade, casino.triple_match],
    ids=lambda it: it.__name__,
)
def test_intervals_cover_and_are_of_use(game):
    """Fails wrongly with probability at most 1e-4, were the coverage only 94 %."""
    found = scouting.intervals(game, scouts=4, runs={10**5: 12})[10**5]
    assert scouting.holds(found, ALL_MEANS[game])
    assert scouting.width(found) <= scouting.WIDEST.get(game, math.inf)


@pytest.mark.parametrize("game", [basic.lotto, basic.stud, basic.hold_and_win])
def test_a_search_in_python_allows_for_the_prize_too(game):
    run = od.simulate(game, trials=300, seed=1, compile=False)
    assert run.range.high >= {basic.lotto: 5e6, basic.stud: 20_000, basic.hold_and_win: 5000}[game]
    assert run.interval()[1] > basic.MEANS[game]


@pytest.mark.parametrize("bounds", [(0, 100_000), (0, 10**9), (0, None)])
def test_bounds_do_not_throw_away_what_the_scout_knows(bounds):
    declared, scouted = (
        od.simulate(basic.slot, trials=10**5, seed=1, bounds=each) for each in (bounds, None)
    )
    assert declared.interval() == pytest.approx(scouted.interval())


def test_bounds_that_a_rare_prize_breaks_are_not_believed():
    run = od.simulate(basic.lotto, trials=1000, seed=1, bounds=(0, 2500))
    assert run.interval()[1] > basic.MEANS[basic.lotto]
    assert "can be 5000000, which is outside its bounds" in run.notes[0]


def test_odds_that_the_run_itself_refutes_are_not_printed():
    tail = Tail((0.0, 500.0), (0.02, 1e-4), (0.0, 1.0))
    assert "1 in 10,000" in caveats._unseen(tail, 1, 10, 10**3, 0)
    assert "1 in" not in caveats._unseen(tail, 1, 10, 10**6, 0)


@pytest.mark.parametrize(
    ("sign", "outcome", "words"),
    [
        (1, 1289, "A prize of 1,200 or more"),
        (1, -1211, "An outcome of -1,300 or more"),
        (-1, -1289, "A loss of 1,200 or more"),
        (-1, 1211, "An outcome of 1,300 or less"),
    ],
)
def test_a_rounded_amount_still_includes_the_outcome(sign, outcome, words):
    tail = Tail((-5000.0, sign * outcome), (0.02, 1e-4), (0.0, 0.3))
    assert caveats._unseen(tail, sign, -5000, 10**3, 0).startswith(words)


def test_a_chance_that_was_raised_for_safety_is_not_printed():
    """Two jackpots in one game are 1 in 46 billion, but the interval allows for far more."""
    caveat = od.simulate(pastimes.pachinko, trials=10**6, seed=1).caveat or ""
    assert not re.search(r"prize of [5-9]\d\d,\d+.* 1 in", caveat)
    tail = Tail((0.0, 500.0), (0.02, 1e-4), (0.0, 0.3), vague_from=500.0)
    assert caveats._unseen(tail, 1, 10, 10**3, 0).startswith("The scout found a prize of 500,")


def test_a_weighted_run_names_a_loss_that_has_not_come_up():
    run = od.simulate(pastimes.harvest, trials=100, seed=1, reduce="auto")
    assert run.least.value > 0
    assert re.search(r"loss of [45],\d{3},\d{3}", run.caveat)


def test_a_difference_is_about_as_wide_as_its_sides_imply():
    def game(rng, times):
        points = pastimes.bracket(rng)
        return points * times if points > 100 else points

    change = od.compare(game, params_a={"times": 1}, params_b={"times": 2}, trials=10**4, seed=1)
    (low, high), a, b = change.interval(), change.a.interval(), change.b.interval()
    assert high - low < 1.2 * (a[1] - a[0] + b[1] - b[0])


@pytest.mark.parametrize("game", [basic.slot, basic.martingale], ids=lambda it: it.__name__)
def test_the_trials_that_a_verdict_asks_for_allow_for_the_unseen_prize(game, odds):
    def verdict(trials):
        run, mean = od.simulate(game, trials=trials, seed=odds.seed), basic.MEANS[game]
        return od.check.mean(run, mean, detect=abs(mean) / 2)

    needed = verdict(1000).trials_needed
    assert verdict(needed)  # fails wrongly about as seldom as alpha, 1e-6
    assert not verdict(needed // 30)


def test_the_caveat_names_the_prize_that_has_not_come_up():
    run = od.simulate(basic.slot, trials=10**4, seed=1)
    chance, trials = "about 1 in (a million|2 million|[5-9]00,000)", r"\de7 trials"
    expected = f"A prize of 100,000, {chance}, has not come up; {trials} would show its share."
    assert re.fullmatch(expected, run.caveat)
    assert "A loss of 16,000 or more" in od.simulate(basic.martingale, trials=100, seed=1).caveat
    assert od.simulate(basic.slot, trials=3 * 10**7, seed=1).caveat is None


@pytest.mark.parametrize("compile", [True, False])
@pytest.mark.parametrize("trials", [30, 3000])
@pytest.mark.parametrize(
    "game",
    [
        craps,
        lambda rng: sum(rng.die(6) for _ in range(5)),
        lambda rng: sum(sorted(rng.die(20) for _ in range(12))[-3:]),
        lambda rng: all(rng.die(6) == 6 for _ in range(12)),
    ],
)
def test_dice_and_events_get_no_caveat_and_no_advice(game, trials, compile):
    run = od.simulate(game, trials=trials, seed=1, compile=compile)
    assert (run.caveat, run.notes) == (None, ())


def test_a_run_that_the_scout_underrated_falls_back_on_the_whole_range():
    run = od.simulate(basic.slot, trials=10**5, seed=1)
    low, high = run.sample.tails[0]
    blind = od.simulate(lambda rng: rng.die(6), trials=10).sample.tails[0][1]
    sample = type(run.sample)(run.summary, run.sample.ranges, {0: (low, blind)})
    whole = type(run.sample)(run.summary, run.sample.ranges)
    assert sample.interval(0, 0.95) == whole.interval(0, 0.95)
    assert run.interval()[1] < whole.interval(0, 0.95)[1] - 2 < high.values[-1]


@pytest.mark.parametrize("compile", [True, False])
def test_an_unchanged_model_is_scouted_once(compile, monkeypatch):
    pays, searches, play = [0, 10**6], [], rounds.Rounds._play
    monkeypatch.setattr(rounds.Rounds, "_play", lambda self: searches.append(play(self)))

    def game(rng):
        return pays[rng.uniform() < 1e-7] + rng.normal()

    for trials in (100, 2000):
        assert 10**6 - 9 < od.simulate(game, trials=trials, compile=compile).range.high < 2e6
    assert len(searches) == 1
    pays[1] = 10**7
    assert od.simulate(game, trials=100, compile=compile).range.high > 10**7 - 9


def design(rng, top=100_000, small=3):
    pay = basic.slot(rng)
    return top if pay == 100_000 else small if pay == 3 else pay


def test_a_comparison_does_not_decide_before_the_prize_that_decides_it(odds):
    """b - a is 0.0624, though b is the lower without the top prize."""
    changes = {"top": 200_000, "small": 2}
    change = od.compare(design, params_b=changes, detect=0.01, alpha=1e-6, seed=odds.seed)
    assert change.decision == "higher"


def test_precision_waits_for_the_prize(odds):
    run = od.simulate(basic.slot, precision=0.05, seed=odds.seed)
    assert run.trials > 10**7  # the prize alone has a standard deviation of 98
    odds.mean(run, basic.MEANS[basic.slot])


@pytest.mark.parametrize("number", range(8))
def test_a_correct_slot_passes_and_a_wrong_one_fails(odds, number):
    run = od.simulate(basic.slot, seed=odds.seed)
    odds.mean(run, basic.MEANS[basic.slot])
    assert od.check.mean(run, 0.6).status == "fail"


@pytest.mark.parametrize("goal", [{"target": 0.96, "tolerance": 0.03}, {"maximize": True}])
@pytest.mark.parametrize("most", [10**5, 10**7])
def test_a_tune_keeps_to_its_trials_and_its_estimate_holds(goal, most):
    tuned = od.tune(design, {"small": (3.0, 0.0, 20.0)}, **goal, seed=0, max_trials=most)
    assert tuned.trials <= most
    truth = basic.MEANS[basic.slot] + (tuned.parameters["small"] - 3) * (12 / 32) ** 3 * 20 / 32
    low, high = tuned.estimate.interval(1 - 1e-6)
    assert low <= truth <= high


def test_a_streak_of_compared_uniforms_is_climbed_as_one_of_chances_is():
    run = od.simulate(scripts.parlay, trials=1000, seed=2)
    assert re.match("A prize of 1,500,000, (about|perhaps) 1 in", run.caveat)
    assert run.interval()[1] < 10


def test_a_rare_weight_in_the_middle_of_choices_is_found():
    weights = [5e9, 1, 4e9]
    run = od.simulate(
        lambda rng: rng.choices((0, 10**9, 1), weights)[0] + rng.normal(), trials=1000
    )
    assert "A prize of 1,000,000,00" in run.caveat
    assert run.interval()[1] < 2
