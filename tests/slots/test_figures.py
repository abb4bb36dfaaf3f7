import json
import math
from collections import Counter
from fractions import Fraction
from pathlib import Path
from random import Random

import pytest
from plain_slot import line_win, round_moments, some_game, spin_odds
from scipy import stats

import oddsmith as od
from oddsmith.slots import Simulated, Slot
from oddsmith.slots.counting import combinations
from oddsmith.slots.counting.spins import Spins
from oddsmith.slots.play.game import spin_model

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared" / "data"
LIGHTHOUSE = ROOT / "examples/lighthouse/game.toml"


def reference(name):
    if not (path := DATA / f"slot_{name}.json").exists():
        pytest.skip("the reference games are not here")
    game = json.loads(path.read_text())
    wild, feature = game.get("wild") or {}, game.get("free_spins")
    return game, Slot(
        **{key: game[key] for key in ("reels", "lines", "scatter", "scatter_pays")},
        rows=3,
        pays=game["line_pays"],
        wild=wild.get("symbol"),
        wild_multiplier=wild.get("multiplier", 1),
        free_spins=feature
        and {"reels": game["free_reels"]}
        | {key: feature[key] for key in ("trigger", "spins", "multiplier")},
    )


@pytest.mark.parametrize("name", ["sizzling_hot", "dolphins_pearl"])
def test_reference_games_have_their_published_return(name):
    game, slot = reference(name)
    figures, computed = slot.exact(), game["computed"]
    assert f"{float(100 * figures.mean):.6f}" == game["published"]["rtp_pct"]
    assert figures.mean == Fraction(computed["rtp"])
    assert figures.hit_rate == Fraction(computed["hit_rate"])
    assert figures.standard_deviation == pytest.approx(computed["sd_per_round_in_bets"], 1e-12)
    assert figures.cycle == computed["cycle"]


def test_the_feature_and_the_band_of_dolphins_pearl():
    game, slot = reference("dolphins_pearl")
    figures, computed = slot.exact(), game["computed"]
    assert 100 * figures.line_rtp == pytest.approx(computed["line_pct"], 1e-12)
    assert 100 * figures.scatter_rtp == pytest.approx(computed["scatter_pct"], 1e-12)
    assert figures.feature_chance == pytest.approx(computed["trigger_p"], 1e-12)
    assert figures.feature_spins == pytest.approx(computed["spins_per_feature"], 1e-12)
    assert figures.feature_win == pytest.approx(computed["mean_feature_win"], 1e-12)
    assert figures.top_win == computed["max_paid_spin_win_in_bets"]
    assert figures.band(1000) == pytest.approx((0.59, 1.52), abs=0.01)


@pytest.mark.parametrize("number", range(120))
def test_generated_games_match_plain_enumeration(number):
    game = some_game(Random(number))
    slot, odds = Slot(**game), spin_odds(game)
    figures, wins = slot.exact(), Counter()
    for (win, _), chance in odds.items():
        wins[win] += chance
    assert (figures.mean, figures.variance) == round_moments(game)
    assert figures.probabilities == wins
    assert figures.hit_rate == 1 - odds[0, 0]
    assert sum(each.chance for each in figures.win_ranges) == 1 - wins[0]
    rows = figures.combinations() + (figures.combinations(True) if "free_spins" in game else [])
    assert sum(row.rtp for row in rows) == figures.mean

    random = Random(number)  # any window, whether or not the strips can show it
    for _ in range(20):
        window = [random.choices("AABCWVS-", k=rows) for rows in game["rows"]]
        numbers = [[slot.number(name) for name in reel] for reel in window]
        assert slot.line_win(numbers) == float(line_win(game, window))
        cells = slot.winning_cells(numbers)
        left = [
            [name if wins else "-" for name, wins in zip(*reel, strict=True)]
            for reel in zip(window, cells, strict=True)
        ]
        assert any(map(any, cells)) == (line_win(game, window) > 0)
        assert game.get("ways") or line_win(game, left) >= min(line_win(game, window), 1e-9)


@pytest.mark.parametrize("number", range(30))
def test_the_variance_is_exact_without_the_outcomes(number, monkeypatch):
    game = some_game(Random(number))
    monkeypatch.setattr(Spins, "_counted", None)
    assert Slot(**game).exact().variance == round_moments(game)[1]


@pytest.mark.parametrize("number", range(200, 206))
def test_the_compiled_model_plays_the_game_that_is_solved(number, odds):
    game = some_game(Random(number))
    slot = Slot(**game)
    run = od.simulate(slot.model, trials=1e6, seed=odds.seed)
    assert run.compiled
    odds.mean(run, float(round_moments(game)[0]))
    spins = od.play(
        spin_model(slot.game.paid, slot.reels.paid), trials=1e5, seed=odds.seed
    ).tolist()
    seen = Counter((Fraction(int(units), slot.rules.per_bet), int(n)) for units, n, _ in spins)
    expected = spin_odds(game)
    assert seen.keys() <= expected.keys()
    if len(expected) > 1:
        odds.distribution(
            {str(key): count for key, count in seen.items()},
            {str(key): chance for key, chance in expected.items()},
        )


def test_whole_rounds_have_the_exact_return(odds):
    slot = Slot.read(LIGHTHOUSE)
    figures, run = slot.exact(), od.simulate(slot.model, trials=2e7, seed=odds.seed)
    odds.mean(run, float(figures.mean))
    odds.mean(run["spins"], float(1 + figures.feature_chance * figures.feature_spins))


def coin(pay=2, weights=(1, 1), **more):
    return Slot(
        reels=[["A", "B"]],
        weights=[weights],
        rows=1,
        ways=True,
        pays={"A": {1: pay}, "B": {}},
        **more,
    )


@pytest.mark.parametrize("rounds", [1, 10, 1000, 10**5, 10**7])
@pytest.mark.parametrize(("pay", "losses"), [(2, 1), (950, 999), (Fraction(31, 7), 4)])
def test_bands_are_the_quantiles_of_a_binomial(rounds, pay, losses):
    law = stats.binom(rounds, 1 / (1 + losses))
    figures = coin(pay, (1, losses)).exact()
    expected = law.ppf([0.05, 0.95]) * float(pay) / rounds
    spread = figures.standard_deviation / math.sqrt(rounds)
    assert figures.band(rounds) == pytest.approx(expected, abs=0.005 * spread)


@pytest.mark.parametrize("rounds", [1000, 10**7])
@pytest.mark.parametrize("level", [0.9, 0.999])
def test_a_remote_jackpot_does_not_blur_the_bands(rounds, level):
    figures = Slot(
        reels=[["A", "B", "J"]],
        weights=[[45 * 10**12, 55 * 10**12, 1]],
        rows=1,
        ways=True,
        pays={"A": {1: 2}, "B": {}, "J": {1: 5 * 10**12}},
    ).exact()
    expected = stats.binom(rounds, 0.45).ppf([(1 - level) / 2, (1 + level) / 2]) * 2 / rounds
    assert figures.band(rounds, level) == pytest.approx(expected, abs=0.005 / math.sqrt(rounds))


@pytest.mark.parametrize(("bankroll", "rounds"), [(2, 5), (5, 30), (20, 1000)])
def test_a_rare_fine_prize_does_not_move_the_chance_of_lasting(bankroll, rounds):
    def chance(fine):
        return (
            Slot(
                reels=[["A", "B", "C", "D"]],
                weights=[[10**12, 10**12, 10**12, 1]],
                rows=1,
                ways=True,
                cost=3,
                pays={"A": {1: 1}, "B": {1: 2}, "C": {1: 6}, "D": {1: fine}},
            )
            .exact()
            .survival(bankroll, rounds)
        )

    assert chance(Fraction(1, 10_007)) == pytest.approx(chance(1), abs=1e-8)


def plain_round(paid, free, most):
    """A round's odds, by playing out one free spin at a time."""
    done, going = Counter(), Counter({key: float(p) for key, p in paid.items()})
    while going:
        before, going = going, Counter()
        for (win, left), chance in before.items():
            if not left or win >= most:
                done[min(win, most)] += chance
            elif chance > 1e-16:
                for (more, spins), p in free.items():
                    going[win + more, left - 1 + spins] += chance * float(p)
    return done


def test_survival_and_bands_follow_a_feature_with_retriggers():
    game = {
        **{"reels": [list("AAS----"), list("AA-S-")], "rows": [1, 1], "lines": [[0, 0]]},
        **{"cost": 2, "pays": {"A": {1: 1, 2: 7}}, "wild": {}, "wilds_multiply": False},
        **{"scatter": "S", "scatter_pays": {2: 1}, "blanks": ["-"]},
    }
    game["free_spins"] = {
        "spins": {2: 4},
        "multiplier": 2,
        "retrigger": True,
        "reels": game["reels"],
    }
    figures, wins = Slot(**game).exact(), plain_round(spin_odds(game), spin_odds(game, True), 70)
    for bankroll in (0.5, 1, 3.5, 10, 69, 70):
        balances = Counter({Fraction(bankroll): 1.0})
        for left in range(70, 0, -1):
            before, balances = balances, Counter()
            for balance, chance in before.items():
                for win, p in wins.items() if balance >= 1 else ():
                    balances[min(float(balance) - 1 + float(win), left)] += chance * p
        assert figures.survival(bankroll, 70) == pytest.approx(balances.total(), abs=1e-9)
    for edge in (1, 5, 20, 69):
        tail = sum(chance for win, chance in wins.items() if win >= edge)
        assert figures.round.at_least(edge) == pytest.approx(tail, abs=1e-12)
    capped = Slot(**game, max_win=70).exact()
    assert capped.mean == pytest.approx(sum(win * p for win, p in wins.items()), abs=1e-11)
    assert capped.round.top_win_chance == pytest.approx(wins[70], abs=1e-12)
    top = next(w for w in sorted(wins) if sum(p for x, p in wins.items() if x <= w) >= 0.995)
    assert figures.band(1, 0.99) == (0, top)


def test_figures_that_are_simulated_say_so_and_hold_the_truth(monkeypatch):
    """Each 95 % interval is tripled, which a right one then misses once in 5,000 at most."""
    slot = Slot.read(LIGHTHOUSE)
    truth = slot.exact()
    expected = truth.hit_rate, truth.band(1000)[1], truth.survival(20, 100)
    variance = truth.variance
    monkeypatch.setattr(combinations, "MOST_PAIRS", 20_000)
    figures = slot.exact(seed=1, trials=1e6, max_paths=1)
    assert not figures.is_exact
    assert (figures.mean, figures.variance) == (truth.mean, variance)
    found = figures.hit_rate, figures.band(1000)[1], figures.survival(20, 100)
    for estimate, value in zip(found, expected, strict=True):
        assert isinstance(estimate, Simulated)
        assert abs(estimate.mean - value) < 1.5 * (estimate.high - estimate.low) < 0.1
    text = " ".join(str(figures).split())
    assert "A figure with a range in brackets is simulated" in text
    rare = (each for each in truth.combinations() if each.one_in > 1e6)
    assert figures.unseen_rtp >= sum(each.rtp for each in rare) > truth.unseen_rtp == 0
    assert "Prizes too rare for those rounds" in text


@pytest.mark.parametrize("is_counted", [True, False])
def test_free_spins_on_the_paid_strips_keep_their_own_multiplier_and_awards(
    is_counted, monkeypatch
):
    game = {
        **{"reels": [list("AAS-W"), list("AA-S-")], "rows": [2, 2], "cost": 3},
        **{"lines": [[0, 0], [1, 1], [0, 1]], "pays": {"A": {1: 1, 2: 7}}, "blanks": ["-"]},
        **{"wild": {"W": 2}, "wilds_multiply": False, "scatter": "S", "scatter_pays": {2: 1}},
    }
    feature = {"spins": {2: 4}, "multiplier": 3, "retrigger": False, "reels": game["reels"]}
    game["free_spins"] = feature
    if not is_counted:
        monkeypatch.setattr(Spins, "_counted", None)
    figures = Slot(**game).exact()
    assert (figures.mean, figures.variance) == round_moments(game)


def test_a_users_model_compiles_with_the_slots_own_evaluation(oddsmith):
    finished = oddsmith("run", "examples/cascades.py", "-n", "1e5", "-p", "cap=20", "--json")
    record = json.loads(finished.out)
    assert record["compiled"]
    assert record["greatest"]["value"] == 20


def test_an_interpreted_model_takes_its_slot_to_other_processes():
    slot = coin(3, (1, 2))
    arguments = {"trials": 300_000, "seed": 1}
    interpreted = od.simulate(slot.model, compile=False, workers=2, **arguments)
    assert interpreted == od.simulate(slot.model, **arguments)
    assert od.exact(slot.model).mean == slot.exact().mean == 1
