"""Tolerances on gains and coefficients are five standard errors or more."""

import numpy as np
import pytest
from scipy import stats

import oddsmith as od
from examples.free_spins import play_round
from examples.two_dice import larger_of_two
from oddsmith.slots import Slot
from verification import games

SCHEMES = [{"antithetic": True}, {"stratify": True}, {"importance": True}]
TABLES = [od.Discrete({"a": 1, "b": 0, "c": 900, "d": 99}), od.Discrete({5: 0.999, -3: 0.001})]


def every_kind(rng):
    deck, side = [1, 2, 3], rng.stream("side") if rng.chance(0.5) else rng
    rng.shuffle(deck)
    total = deck[0] + side.below(1000) + (rng.draw(TABLES[0]) == "a") + side.draw(TABLES[1])
    return total + rng.normal() + rng.exponential() + rng.choice((1, 5)), side.uniform() < 0.1


@pytest.mark.parametrize(
    "options", [*SCHEMES, {"controls": "draws"}, {"stratify": "side"}, {"importance": "side"}]
)
def test_the_same_bits_compiled_or_not(odds, options):
    compiled = od.simulate(every_kind, trials=3000, seed=1, **options)
    assert compiled.compiled
    assert compiled == od.simulate(every_kind, trials=3000, seed=1, compile=False, **options)
    one, three = (od.simulate(every_kind, seed=1, workers=n, **options) for n in (1, 3))
    assert one == three
    odds.mean(one, 2 + 499.5 + 0.001 + 4.992 + 1 + 3)
    odds.mean(one[1], 0.1)


def six_cells(e, x):
    return (
        x < e[0],
        e[0] <= x < e[1],
        e[1] <= x < e[2],
        e[2] <= x < e[3],
        e[3] <= x < e[4],
        x >= e[4],
    )


def assert_none_fails(run, chances):
    """Each fails wrongly once in a million. The rarest cannot be told from zero, so do not pass."""
    statuses = [od.check.mean(*pair).status for pair in zip(run, chances, strict=True)]
    assert "pass" in statuses
    assert "fail" not in statuses


@pytest.mark.parametrize("options", SCHEMES)
@pytest.mark.parametrize("n", [6, 65, 10**7])
def test_each_value_keeps_its_chance(options, n):
    edges = [1, 2, n // 2, n - 2, n - 1]
    run = od.simulate(
        lambda rng, n, e: six_cells(e, rng.below(n)), params={"n": n, "e": edges}, seed=1, **options
    )
    assert_none_fails(run, np.diff([0, *edges, n]) / n)


@pytest.mark.parametrize("options", SCHEMES)
def test_each_outcome_of_a_table_keeps_its_chance(options):
    weights = [10**6, 0, 1, 30, 10**5, 2000]
    table = od.Discrete(weights)
    run = od.simulate(lambda rng: six_cells((1, 2, 3, 4, 5), rng.draw(table)), seed=1, **options)
    assert_none_fails(run, np.array(weights) / sum(weights))
    assert run[1].mean == 0


def test_antithetic_trials_mirror_each_other():
    first, second = (od.replay(every_kind, seed=1, trial=n, antithetic=True) for n in (6, 7))
    assert first.draws[0].value != second.draws[0].value
    run = od.simulate(lambda rng: rng.die(6) + rng.normal(), trials=999, seed=1, antithetic=True)
    assert (run.trials, run.mean) == (1000, pytest.approx(3.5, abs=1e-12))


def test_the_gain_of_antithetic_dice():
    rolls = np.arange(1, 7)
    pair = (np.maximum.outer(rolls, rolls) + np.maximum.outer(7 - rolls, 7 - rolls)) / 2
    run = od.simulate(larger_of_two, seed=1, antithetic=True)
    assert run.gain == pytest.approx(2555 / 1296 / (2 * pair.var()), rel=0.02)
    assert sum(run.histogram.values()) == run.trials


@pytest.mark.parametrize("option", ["stratify", "importance"])
@pytest.mark.parametrize("style", games.STYLES)
def test_a_jackpot_gains_at_least_40(odds, style, option):
    run = od.simulate(games.B.model(style), trials=2 * 10**7, seed=1, **{option: True})
    assert run.gain > 40
    assert run.standard_deviation == pytest.approx(61.3, rel=0.2)
    odds.mean(run, games.RETURN)
    low, high = run.interval()
    assert high - low < 1.1 * 2 * 1.96 * run.standard_error


@pytest.mark.parametrize(
    ("model", "chance"),
    [
        (lambda rng: rng.chance(1e-9), 1e-9),
        (lambda rng: rng.below(10**9) == 0, 1e-9),
        (lambda rng: rng.normal() > 6, stats.norm.sf(6)),
        (lambda rng: all(rng.chance(0.1) for _ in range(9)), 1e-9),
        (lambda rng: all(rng.die(6) == 6 for _ in range(12)), 6.0**-12),
    ],
)
def test_one_in_a_billion_to_5_percent(odds, model, chance):
    run = od.simulate(model, trials=10**7, seed=1, importance=True)
    low, high = run.interval()
    assert (high - low) / 2 < 0.05 * chance
    odds.mean(run, chance)
    assert 0.8 * run.trials < run.effective_sample_size < run.trials


@pytest.mark.parametrize("option", ["stratify", "importance"])
def test_replayed_trials_and_weights_add_up_to_the_mean(option):
    options = {"seed": 1, option: "jackpot"}
    run = od.simulate(play_round, trials=128, **options)
    replays = [od.replay(play_round, trial=trial, **options) for trial in range(128)]
    weights = np.array([each.weight for each in replays])
    assert run.mean == pytest.approx(np.mean(weights * [each.value.win for each in replays]))
    assert run.effective_sample_size == pytest.approx(weights.sum() ** 2 / (weights**2).sum())
    assert replays[run.greatest.trial].value.win == run.greatest.value >= 20_000
    with pytest.raises(od.InputError, match="no histogram"):
        run.quantile(0.5)


def test_a_draw_is_named_by_its_stream_or_its_line():
    line = od.replay(play_round, seed=1, trial=0).draws[-1].place.line
    runs = [
        od.simulate(play_round, trials=10**4, seed=1, importance=name)
        for name in ("jackpot", line, f"free_spins.py:{line}")
    ]
    assert all(run.compiled and run.summary == runs[0].summary for run in runs)
    with pytest.raises(od.InputError, match=r"no draw was seen there.*'jackpot'"):
        od.simulate(play_round, trials=1e14, importance="jakpot")


def test_a_fault_replays_with_the_same_option():
    with pytest.raises(od.ModelError, match=r"trial=0, stratify=True"):
        od.simulate(lambda rng: 1 // (not rng.chance(1e-9)), seed=1, stratify=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stratify": True, "importance": True}, "stratify and importance do not go together"),
        ({"importance": 0.5}, "must be the name of a stream"),
        ({"stratify": ""}, "must be the name of a stream"),
        ({"antithetic": "bonus"}, "must be True or False"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(od.InputError, match=message):
        od.simulate(play_round, **options)


SLOT = Slot(reels=[list("ABAAB")] * 3, rows=1, lines=[[0, 0, 0]], pays={"A": {3: 5}, "B": {3: 2}})


def rare_round(rng):
    if not rng.chance(0.002):
        return rng.die(6)
    return SLOT.round(rng).win


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (SLOT.model, {"controls": "draws"}),
        (rare_round, {"importance": rare_round.__code__.co_firstlineno + 3}),
    ],
)
def test_a_slots_draws_are_on_the_line_that_calls_it(model, options):
    compiled = od.simulate(model, trials=20_000, seed=1, **options)
    assert compiled.compiled
    assert compiled == od.simulate(
        model, trials=20_000, seed=1, compile=False, workers=1, **options
    )
