"""Games of the slotopol catalogue, each against its published return."""

import json
from pathlib import Path

import pytest

from oddsmith.slots import Slot

DATA = Path(__file__).parents[3] / "shared" / "data" / "slots"


def by_count(row):
    return dict(enumerate(row, 1)) if isinstance(row, list) else {3: row}


def free(spins, **others):
    return {"free_spins": {"trigger": 3, "spins": spins, **others}}


RULES = {
    "aislot": {"wild": 1, "scatter": 1, **free(12)},
    "bigjoker": {"wild": 1, "scatter": 2, "expanding_wild": True, "lines": [[1] * 5]},
    "bookofra": {
        **{"wild": 10, "scatter": 10},
        **free(10, expanding_symbol=range(1, 10), expanding_symbol_replaces=True),
    },
    "captainstreasure": {"wild": 1, "wild_multiplier": 2, "scatter": 2, "both_ways": True},
    "diamonddogs": {
        **{"wild": 10, "scatter": 11, **free(10, multiplier=3)},
        "bonus": {
            "photos": {
                **{"symbol": 9, "trigger": 3, "on_line": True, "safe": 1},
                "pick": [10, 20, 20, 40, 40, 80, 120, 120, 450, *["collect"] * 3],
            }
        },
    },
    "doublediamond": {
        **{"wild": 1, "wild_multiplier": 2, "wilds_multiply": True, "blanks": [0]},
        "groups": {
            "any bar": {"symbols": [3, 4, 5], "pays": {3: 5}},
            "cherry": {"symbols": [6], "pays": {1: 2, 2: 5}, "anywhere": True, "wilds": "multiply"},
        },
    },
    "gonzosquest": {
        **{"wild": 1, "scatter": 2, **free(10, multiplier=3)},
        "cascade": {"multipliers": [1, 2, 3, 4, 5], "scatters": "go"},
    },
    "justjewels": {"scatter": 8, "any_reel": True},
    "shiningstars": {
        **{"wild": 1, "expanding_wild": True, "scatter": [2, 3], "lines": [[1] * 5]},
        "scatter_pays": {2: {3: 5, 4: 20, 5: 100}, 3: {3: 20}},
    },
    "sugartown": {
        **{"wild": 2, "scatter": 1, "anywhere": True, "cost": 40, "cascade": {"scatters": "go"}},
        "scatter_pays": {3: 20, 4: 50, 5: 500},
    },
    "ultrahot": {"full_screen": {symbol: {"multiplier": 2} for symbol in (4, 5, 6, 7)}},
    "wildhills": {
        "wild": 1,
        "wild_multiplier": 2,
        "scatter": 2,
        **free(15, multiplier=3, exempt={1: 5}),
    },
}


def entered(name, **changes):
    if not (path := DATA / f"{name}.json").exists():
        pytest.skip("the reference games are not here")
    data = json.loads(path.read_text())
    pays = dict(enumerate(map(by_count, data.get("line_pays") or data["symbol_pays"]), 1))
    game = {key: data[key] for key in ("rows", "reels", "lines") if key in data}
    game |= {"pays": pays | {1: {}} if name == "sugartown" else pays}
    game |= {"scatter_pays": by_count(data["scatter_pays"])} if "scatter_pays" in data else {}
    if name == "gonzosquest":  # it is played on the first 20 of the catalogue's 30 lines
        game["lines"] = game["lines"][:20]
    game |= RULES[name] | changes
    if "free_reels" in data:
        game["free_spins"] = game["free_spins"] | {"reels": data["free_reels"]}
    return Slot(**game), data


@pytest.mark.parametrize("name", sorted(RULES.keys() - {"sugartown"}))
def test_the_return_is_the_published_one_to_every_digit(name):
    slot, data = entered(name)
    assert f"{float(100 * slot.exact().mean):.6f}" == f"{data['published_rtp_percent']:.6f}"


def test_a_cycle_of_a_billion_cascades_is_simulated(odds):
    slot, data = entered("sugartown")
    sheet = slot.exact(seed=odds.seed, trials=4e6)
    odds.mean(sheet._sample.run, data["published_rtp_percent"] / 100)


@pytest.mark.parametrize(
    ("name", "rtp"), [("bigjoker", "95.838471"), ("shiningstars", "95.353270")]
)
def test_an_expanding_wild_returns_another_figure_on_all_lines_than_on_the_middle_one(name, rtp):
    """A wild hides its neighbours on the strip, and which of them depends on the line's row."""
    slot, _ = entered(name, lines=entered(name)[1]["lines"])
    assert f"{float(100 * slot.exact().mean):.6f}" == rtp
