"""`reduce="auto"`."""

import dataclasses
import random
import subprocess
import sys
from pathlib import Path

import pytest

import oddsmith as od
from examples.craps import craps
from oddsmith.simulation.scouting import scout
from verification import games
from verification.tails import basic, matching, pastimes


@pytest.mark.parametrize("game", [basic.slot, basic.lotto, basic.cascade, basic.crash])
def test_it_learns_where_the_rare_prizes_are(game, odds):
    run = od.simulate(game, reduce="auto", seed=odds.seed)
    assert od.check.mean(run, basic.MEANS[game]).status != "fail"  # wrongly once in a million
    assert run.compiled
    assert run.gain > 20  # each is worth hundreds, though one heavy trial can lower that tenfold
    assert run.method.startswith("learnt importance sampling")
    assert "chose learnt importance sampling" in str(run)


@pytest.mark.parametrize("game", [matching.quick_pick, matching.bookmaker])
def test_it_splits_where_draws_must_match(game, odds):
    run = od.simulate(game, reduce="auto", trials=300_000, seed=odds.seed)
    odds.mean(run, matching.MEANS[game], detect=0.3)
    assert run.compiled
    assert "chose splitting" in str(run)
    assert run.gain > 1000  # each is worth over 10,000


def test_it_does_not_split_if_that_would_miss_a_prize():
    run = od.simulate(matching.side_jackpot, reduce="auto", trials=1000, seed=1)
    assert "splitting" not in run.method


def test_splitting_gives_the_same_bits_however_it_is_played(tmp_path):
    def play(trials=2000, **how):
        return od.simulate(matching.bookmaker, trials=trials, seed=1, reduce="auto", **how)

    run = play(workers=1)
    assert run == play(workers=2) == play(compile=False)
    play(700, checkpoint=tmp_path / "run.ckpt")
    assert play(checkpoint=tmp_path / "run.ckpt") == run
    run.save(tmp_path / "run.json")
    loaded = od.load(tmp_path / "run.json")
    assert (loaded, loaded.interval()) == (run, run.interval())
    trial = od.replay(matching.bookmaker, seed=1, trial=run.least.trial, reduce=loaded)
    dice = [each.value for each in trial.draws]
    matches = sum(a == b for a, b in zip(dice[:8], dice[8:], strict=True))
    assert trial.value == run.least.value == 1 - matching.PAIRS[matches]
    assert trial.weight < 1


@pytest.mark.parametrize("style", games.STYLES)
def test_it_steers_every_kind_of_draw(style, odds):
    run = od.simulate(games.B.model(style), reduce="auto", seed=odds.seed)
    odds.mean(run, games.RETURN, detect=0.05)


@pytest.mark.parametrize("scout_seed", range(10, 13))
def test_a_jackpot_on_a_uniform_draw_gets_a_narrow_interval(scout_seed, monkeypatch):
    """Neither an unsampled stretch of the prize nor a lucky hit may leave it its whole weight."""
    monkeypatch.setattr(scout, "SEED", scout_seed)
    run = od.simulate(games.B.model("uniform"), reduce="auto", seed=1)
    low, high = run.interval()
    assert high - low < 8 * run.standard_error


def test_it_finds_a_prize_in_the_middle_of_a_draws_range(odds):
    run = od.simulate(pastimes.hole_in_one, reduce="auto", seed=odds.seed)
    assert "learnt importance sampling" in run.method
    odds.mean(run, pastimes.MEANS[pastimes.hole_in_one], detect=5)


def test_other_outputs_and_losses_stay_unbiased(odds):
    def game(rng):
        return basic.martingale(rng), rng.die(6), rng.normal(5)

    run = od.simulate(game, reduce="auto", seed=odds.seed)
    for output, mean in zip(run, (basic.MEANS[basic.martingale], 3.5, 5), strict=True):
        odds.mean(output, mean, detect=0.05)


def decided_by_one_draw(rng):
    first = rng.uniform()
    return (first - 0.5) ** 2 + sum(rng.uniform() ** 2 for _ in range(3)) / 1000


@pytest.mark.parametrize(
    ("game", "mean", "choice"),
    [
        (craps, 244 / 495, "plain trials"),
        (
            lambda rng: rng.die(6) + rng.die(8) - rng.die(10) + rng.uniform() ** 2,
            17 / 6,
            "controls",
        ),
        (decided_by_one_draw, 1 / 12 + 0.001, "stratification"),
    ],
)
def test_it_chooses_what_suits_the_game(game, mean, choice, odds):
    run = od.simulate(game, reduce="auto", seed=odds.seed)
    odds.mean(run, mean)
    assert choice in run.notes[0]
    assert run.gain == 1 if choice == "plain trials" else run.gain > 10
    assert (
        od.replay(game, seed=odds.seed, trial=run.least.trial, reduce="auto").value
        == run.least.value
    )


def test_the_same_bits_however_it_is_played(tmp_path):
    def play(trials=3000, **how):
        return od.simulate(basic.slot, trials=trials, seed=1, reduce="auto", **how)

    run = play(workers=1)
    assert run == play(workers=2) == play(compile=False)
    play(1000, checkpoint=tmp_path / "run.ckpt")
    assert play(checkpoint=tmp_path / "run.ckpt") == run
    with pytest.raises(od.InputError, match="way of drawing"):
        od.simulate(basic.slot, seed=1, checkpoint=tmp_path / "run.ckpt")
    run.save(tmp_path / "run.json")
    loaded = od.load(tmp_path / "run.json")
    assert (loaded, loaded.interval()) == (run, run.interval())
    for reduce in ("auto", loaded):
        trial = od.replay(basic.slot, seed=1, trial=run.greatest.trial, reduce=reduce)
        assert (trial.value, trial.weight < 1e-3) == (100_000, True)


def test_another_process_makes_the_same_choice():
    command = ["run", "verification/tails/basic.py:cascade", "--seed", "1", "--reduce", "auto"]
    printed = subprocess.run(
        [sys.executable, "-m", "oddsmith", *command, "--json"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert repr(od.simulate(basic.cascade, seed=1, reduce="auto").mean) in printed


def test_a_comparison_sees_the_prize_in_a_short_run(odds):
    def design(rng, top=100_000):
        pay = basic.slot(rng)
        return top if pay == 100_000 else pay

    change = od.compare(design, params_b={"top": 200_000}, reduce="auto", seed=odds.seed)
    odds.mean(change, 100_000 / 2**20, detect=0.01)
    trial = change.b.greatest.trial
    again = od.replay(design, params={"top": 200_000}, seed=odds.seed, trial=trial, reduce=change.b)
    assert again.value == 200_000


def test_a_plain_run_says_when_it_would_gain_tenfold():
    assert 'reduce="auto"' in str(od.simulate(basic.slot, trials=1000, seed=1))
    assert "reduce" not in str(od.simulate(games.retriggering, trials=1000, seed=1))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"reduce": True}, "must be 'auto'"), ({"reduce": "auto", "antithetic": True}, "Keep one")],
)
def test_bad_options(options, message):
    with pytest.raises(od.InputError, match=message):
        od.simulate(craps, **options)


@dataclasses.dataclass
class Spin:
    luck: float = dataclasses.field(default_factory=random.random)


def test_a_draw_in_generated_code_is_favoured_alike_compiled_and_interpreted():
    def game():
        return 1e6 * (Spin().luck < 1e-6)

    run = od.simulate(game, trials=1000, seed=1, reduce="auto")
    assert run.compiled
    assert run.gain > 100
