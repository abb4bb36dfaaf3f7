"""Each mechanic, and each pair, against a plainly written count on small strips."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

import pytest
from plain_mechanics import every_way, round_odds

import oddsmith as od
from oddsmith.slots import Slot
from oddsmith.slots.counting import combinations as counting
from oddsmith.slots.counting.combinations import Uncountable
from oddsmith.slots.counting.rounds import Rounds
from oddsmith.slots.play.game import spin_model

BASE = {
    "reels": [list("AAS-B"), list("AAWBS"), list("AAV-C")],
    "rows": [2, 2, 2],
    "lines": [[0, 0, 0], [1, 1, 1], [0, 1, 0]],
    "cost": 3,
    "pays": {"A": {2: 1, 3: 7}, "B": {2: 2, 3: 11}, "C": {2: 5}, "W": {2: 3, 3: 40}},
    "wild": {"W": 2, "V": 3},
    "scatter": "S",
    "scatter_pays": {2: 1},
    "blanks": ["-"],
    "free_spins": {
        **{"spins": {2: 2}, "multiplier": 3, "retrigger": False},
        "reels": [list("AWB-"), list("B-"), list("V-")],
    },
}
# Nothing on the last reel but blanks and C, so that every cascade ends.
FALLING = {
    "reels": [list("AA-S-B"), list("AWB--S"), list("A--C")],
    "free_spins": {"reels": [list("AW--"), list("A--"), list("-")]},
}


def paint(rng, window):
    if window[2][0] == "-" and window[0][0] == "B":
        window[1][rng.below(2)] = "W"


def gamble(rng, count):
    return count * 0.25 * rng.below(3)


def bonus(**game):
    return {"bonus": {next(iter(game)): {"symbol": "B", "trigger": 2, **game}}}


MECHANICS = {
    "ways": {"lines": None, "ways": True},
    "anywhere": {
        "lines": None,
        "anywhere": True,
        "pays": {"A": {4: 1, 5: 3}, "B": {3: 2}, "C": {}, "W": {2: 9}},
    },
    "clusters": {
        "lines": None,
        "clusters": True,
        "pays": {"A": {3: 1, 5: 4}, "B": {3: 2}, "C": {}, "W": {2: 9}},
    },
    "both ways": {"both_ways": True},
    "any reel": {"any_reel": True},
    "expanding wild": {"expanding_wild": True},
    "wilds multiply": {"wilds_multiply": True},
    "wilds add": {"wilds_add": True},
    "no wild for B": {"wild_except": ["B"]},
    "wild scatter": {"wild": {"W": 2, "V": 3, "S": 1}},
    "two scatters": {"scatter": ["S", "-"], "scatter_pays": {"S": {2: 1}, "-": {1: 2, 2: 5}}},
    "first scatter": {
        "scatter": ["S", "-"],
        "scatter_pays": {"S": {1: 1}, "-": {2: 5}},
        "scatters_add": False,
    },
    "groups": {
        "groups": {
            "AB": {"symbols": ["A", "B"], "pays": {3: 4}},
            "any C": {"symbols": ["C"], "pays": {1: 1}, "anywhere": True, "wilds": "multiply"},
        }
    },
    "full screen": {"full_screen": {"A": {"multiplier": 2, "jackpot": 5}}},
    "heights": {"rows": [2, {1: 1, 2: 2}, 2]},
    "cells": {"reels": None, "cells": [{"A": 3, "S": 1}, {"A": 1, "W": 2}, {"A": 2, "V": 1}]},
    "cascade": FALLING | {"cascade": {"multipliers": [1, 2], "step": 3, "keep": True}},
    "scatters go": FALLING | {"cascade": {"multipliers": [2, 5], "scatters": "go"}},
    "spots": FALLING | {"cascade": {"multipliers": [1], "spots": 2}},
    "random multiplier": {"random_multiplier": {"values": {1: 3, 5: 1}}},
    "bombs": {"random_multiplier": {"values": {2: 2, 7: 1}, "symbol": "C"}},
    "kept bombs": {
        "free_spins": {"random_multiplier": {"values": {2: 1}, "symbol": "-", "keep": True}}
    },
    "exempt": {"free_spins": {"exempt": {"B": 3, "A": 2}}},
    "sticky wild": {"free_spins": {"sticky_wild": True}},
    "expanding symbol": {"free_spins": {"expanding_symbol": {"A": 1, "B": 2}}},
    "replacing symbol": {
        "free_spins": {"expanding_symbol": {"A": 1}, "expanding_symbol_replaces": True}
    },
    "wheel": bonus(wheel={1: 2, 10: 1}, symbol="A", trigger=5, turns={5: 1, 6: 2}),
    "pick": bonus(pick=[2, 5, "collect"], symbol="A", on_line=True, trigger=3, safe=1),
    "hold": bonus(hold={1: 1}, symbol="A", trigger=5, chance=Fraction(1, 5), respins=2, full=20),
    "bonus function": bonus(play=gamble, symbol="A", trigger=5),
    "change": {"change": paint},
    "cap": {"max_win": 12},
    "buy": {"bets": {"buy": {"price": Fraction(25, 2), "buys": {"scatters": 2}}}},
}
_NEEDS = {"heights": "ways", "spots": "clusters"}


def game_with(*names):
    game = BASE
    for name in names:
        for changes in (MECHANICS.get(_NEEDS.get(name), {}), MECHANICS[name]):
            merged = {it: game.get(it, {}) | changes.get(it, {}) for it in ("free_spins", "bonus")}
            game = game | changes | merged
    return {key: value for key, value in game.items() if value is not None}


def goes_together(names):
    game = game_with(*names)
    if "cells" in game and ("cascade" in game or "reels" in game):
        return False  # the cascades of single cells have no last way to fall
    if "scatters go" in names and isinstance(game["scatter"], list):
        return False  # blanks that pay as scatters would go on falling for ever
    try:
        Slot(**game)
    except od.InputError:
        return False
    return not ("change" in names and "heights" in names)


CASES = [it for size in (1, 2) for it in combinations(MECHANICS, size) if goes_together(it)]


def played_odds(slot):
    game, odds = slot.game, Counter()
    for paid, chance in every_way(spin_model(game.paid, slot.reels.paid)).items():
        rest = every_way(lambda rng, paid=paid: game.rest_of_round(rng, slot.reels, paid).win)
        for win, often in rest.items():
            odds[Fraction(round(win * game.per_bet), game.per_bet)] += chance * often
    return odds


def test_few_pairs_are_refused():
    assert {names[0] for names in CASES if len(names) == 1} == set(MECHANICS)
    assert len(CASES) > 0.85 * len(MECHANICS) * (len(MECHANICS) + 1) / 2


@pytest.mark.parametrize("names", CASES, ids=" + ".join)
def test_playing_and_counting_agree_with_a_plain_count(names):
    game = game_with(*names)
    bet = game.get("bets", {}).get("buy")
    expected = round_odds(game, bet)
    slot = Slot(**game, bet=bet and "buy")
    assert played_odds(slot) == expected
    mean = sum(win * chance for win, chance in expected.items())
    sheet, free = slot.exact(), slot.rules.free
    if not free.has_memory:
        assert sheet.round.probabilities == expected
        assert sheet.mean == mean == sum(sheet.shares.values())
        assert sheet.variance == sum((win - mean) ** 2 * it for win, it in expected.items())
        assert (sheet.round.top_win, sheet.round.top_win_chance) == max(expected.items())
    elif not ({"cascade", "change", "clusters", "max_win"} & game.keys() or "kept bombs" in names):
        assert sheet.mean == mean


@pytest.mark.parametrize("name", MECHANICS)
def test_the_moments_are_exact_without_the_outcomes(name, monkeypatch):
    rules = Slot(**game_with(name, "bombs")).rules
    joint = counting.CombinationCounter.joint

    def of_few_tracks(self, tracks):
        if len(tracks) > 2 and self._cycle > 20:  # a full screen has few combinations
            raise Uncountable
        return joint(self, tracks)

    if (truth := Rounds(rules)).paid.is_counted and not rules.free.has_memory:
        expected = truth.mean, truth.variance
        monkeypatch.setattr(counting.CombinationCounter, "joint", of_few_tracks)
        assert ((found := Rounds(rules)).mean, found.variance) == expected
    else:
        with pytest.raises(Uncountable):
            _ = truth.variance


@pytest.mark.parametrize(
    "names",
    [
        ("both ways", "groups", "expanding wild", "expanding symbol", "full screen", "pick", "cap"),
        ("heights", "any reel", "wilds add", "kept bombs", "two scatters", "wheel", "hold"),
        ("spots", "sticky wild", "change", "bonus function", "wilds multiply", "buy"),
        ("anywhere", "scatters go", "random multiplier", "exempt"),
        ("cells", "ways", "both ways"),
    ],
    ids=lambda names: names[0],
)
def test_compiled_games_play_as_the_plain_one(names, odds):
    game = game_with(*names)
    bet = game.get("bets", {}).get("buy")
    run = od.simulate(
        Slot(**game, bet=bet and "buy").model, trials=1e5, seed=odds.seed, bounds=(0, 1e99)
    )
    assert run.compiled
    seen = Counter({round(win, 6): count for win, count in run.histogram.items()})
    expected = {round(float(win), 6): it for win, it in round_odds(game, bet).items()}
    assert seen.keys() <= expected.keys()
    odds.distribution(seen, expected)
