"""Tuning strips and weights. Each result is checked by a solve or a count of its own."""

import json
import shutil
from collections import Counter
from itertools import groupby
from pathlib import Path

import openpyxl
import pytest
from plain_slot import round_moments

import oddsmith as od
from oddsmith.compiler.program import Program
from oddsmith.slots import Simulated, Slot

LIGHTHOUSE = Path(__file__).parents[2] / "examples/lighthouse"
STRIPS = ["AABCCCDS-BDD-CWB-DDC", "BCDD-AWCCC-SDB-DABDC", "CD-BAADS-CCCWDB-DBCD"]
SMALL = {
    **{"reels": [list(each) for each in STRIPS], "rows": [3, 3, 3], "cost": 3, "blanks": ["-"]},
    **{"lines": [[0, 0, 0], [1, 1, 1], [2, 2, 2]], "scatter": "S", "scatter_pays": {3: 5}},
    **{"wild": {"W": 1}, "wilds_multiply": False},
    "pays": {"A": {3: 70}, "B": {3: 23}, "C": {2: 1, 3: 9}, "D": {3: 7}, "W": {3: 200}},
}


def test_several_targets_are_met_at_once_and_a_seed_repeats_them():
    slot = Slot.read(LIGHTHOUSE / "game.toml")
    targets = {"rtp": 0.94, "hit_rate": 0.485, "feature_odds": 190, "seed": 1}
    tuned = slot.tune(**targets)
    sheet = tuned.slot.exact()
    assert tuned.is_met
    assert abs(sheet.rtp - 0.94) <= 1e-4
    assert abs(sheet.hit_rate - 0.485) <= 0.0025
    assert abs(1 / sheet.feature_chance / 190 - 1) <= 0.02
    assert len(tuned.variants[0].changes) < 25
    assert slot.tune(**targets) == tuned


def stacks(strip, symbol):
    runs = [(each, len(list(run))) for each, run in groupby(strip)]
    return sorted(length for each, length in runs if each == symbol and length > 1)


def test_the_designers_rules_are_kept():
    rtp = float(round_moments(SMALL)[0]) - 0.05
    tuned = Slot(**SMALL).tune(
        **{"rtp": rtp, "tolerances": {"rtp": 0.003}, "locked": ["A", "W"], "locked_reels": [2]},
        **{"counts": {"B": (3, 4)}, "lengths": (19, 23), "spacing": {"B": 3}, "stacks": ["C"]},
        seed=1,
    )
    reels = tuned.slot.settings["reels"]
    assert abs(round_moments(SMALL | {"reels": reels})[0] - rtp) <= 0.003
    assert reels[1] == SMALL["reels"][1]
    for old, new in zip(STRIPS, map("".join, reels), strict=True):
        assert (new.count("A"), new.count("W"), set(new)) == (
            old.count("A"),
            old.count("W"),
            set(old),
        )
        assert 3 <= new.count("B") <= 4
        assert 19 <= len(new) <= 23
        assert all((new * 2)[at : at + 3].count("B") < 2 for at in range(len(new)))
        assert stacks(new * 3, "C").count(3) >= 3


def test_a_target_out_of_reach_gives_the_nearest_and_what_binds():
    tuned = Slot(**SMALL).tune(rtp=0.2, locked=list("ACDW"), locked_reels=[1, 2], seed=1)
    assert not tuned.is_met
    assert 0.2 < tuned.figures["rtp"] < round_moments(SMALL)[0]
    assert "What binds: the lock" in " ".join(str(tuned).split())


def test_weights_are_tuned_where_reels_have_them():
    game = SMALL | {"weights": [[20 + stop for stop in range(20)]] * 3}
    tuned = Slot(**game).tune(rtp=0.9, seed=1).slot.settings
    assert tuned["reels"] == game["reels"]
    assert abs(round_moments(tuned)[0] - 0.9) <= 1e-4


def test_ctrl_c_keeps_the_best_so_far():
    def interrupt(done, *_):
        if done == 1:
            raise KeyboardInterrupt

    tuned = Slot(**SMALL).tune(rtp=[0.5, 0.6], progress=interrupt, seed=1)
    assert (tuned.interrupted, len(tuned.variants)) == (True, 1)
    assert abs(tuned.slot.exact().rtp - 0.5) < abs(round_moments(SMALL)[0] - 0.5)


def test_a_simulated_game_is_tuned_without_compiling_for_each_try(monkeypatch):
    slot, compiled, build = Slot(**SMALL, cascade=True), [], Program.__init__
    monkeypatch.setattr(
        Program, "__init__", lambda *it, **more: (compiled.append(1), build(*it, **more))[1]
    )
    rtp = float(slot.exact().rtp) - 0.1
    tuned = slot.tune(rtp=rtp, trials=4e6, seed=1)
    assert abs(tuned.slot.exact().rtp - rtp) < 0.02  # over ten times the noise of its last measure
    assert not isinstance(tuned.figures["rtp"], Simulated)  # the fresh solve plays every spin
    assert len(compiled) < 10


def write_game(reels):
    pays = "\n".join(f"{it} = {{ 3 = {prizes[3]} }}" for it, prizes in SMALL["pays"].items())
    Path("game.toml").write_text(
        f"# my game\nrows = 3\nlines = {SMALL['lines']}\nwild = 'W'\nblanks = ['-', 'S']\n"
        f"reels = {reels}  # strips\n[pays]\n{pays}\n"
    )


def as_csv():
    rows = [["Stop", "R1", "R2", "R3", "Notes"]]
    rows += [
        [at, *map(str.lower, row), "é" * (at == 2)]
        for at, row in enumerate(zip(*STRIPS, strict=True), 1)
    ]
    Path("reels.csv").write_bytes(
        "".join(";".join(map(str, it)) + "\r\n" for it in rows).encode("utf-8-sig")
    )
    return '"reels.csv"'


def as_workbook():
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    for row in [["R1", "R2", "R3"], *zip(*STRIPS, strict=True)]:
        (book["Reels"] if "Reels" in book else book.create_sheet("Reels")).append(row)
    book.save("reels.xlsx")
    return '{ file = "reels.xlsx", sheet = "Reels" }'


@pytest.mark.parametrize("layout", [as_csv, as_workbook, lambda: json.dumps(SMALL["reels"])])
@pytest.mark.parametrize("rule", [("--length", "15:26"), ("--change", "weights")])
def test_variants_are_written_in_the_users_layout_and_never_over_a_file(here, layout, rule):
    write_game(layout())
    Path("game-60.toml").write_text("mine")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    words = (
        "--rtp",
        "60%,95%",
        "--tolerance",
        "rtp=0.2%",
        *rule,
        "--seed",
        1,
        "--json",
        "--save",
        "saved.json",
    )
    record = json.loads(here("tune", "game.toml", *words).out)
    assert before == {path: path.read_bytes() for path in before}
    for variant, rtp, name in zip(record["variants"], (0.6, 0.95), ("60-2", "95"), strict=True):
        assert float(Slot.read(f"game-{name}.toml").exact().rtp) == variant["figures"]["rtp"]
        assert variant["figures"]["rtp"] == pytest.approx(rtp, abs=0.002)
    text = Path("game-95.toml").read_text()
    assert text.startswith("# my game\n")
    assert "# strips" in text
    assert od.load("saved.json").slot.rules == Slot.read("game-60-2.toml").rules
    if layout is as_csv and "--length" in rule:
        data = Path("reels-95.csv").read_bytes()
        assert data.startswith("\ufeffStop;R1;R2;R3;Notes\r\n".encode())
        assert set(data.decode().partition("\n")[2]) <= set("abcdws-é;0123456789\r\n")
        assert Counter(data.decode())["é"] == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "needs a target"),
        (["--rtp", "96"], "Write 0.96 or 96%"),
        (["--rtp", "96%", "--lock", "Wale"], "Whale"),
        (["--rtp", "96%", "--spacing", "Rope=20"], "reel 1 already breaks the rule on the spacing"),
    ],
)
def test_a_bad_request_is_refused(here, words, message):
    shutil.copytree(LIGHTHOUSE, "game")
    status, _, err = here("tune", "game/game.toml", *words)
    assert (status, message in err) == (2, True)


def test_a_feature_is_made_far_likelier_at_the_same_return():
    """One more scatter takes the return far off, so no single step is an improvement."""
    sheet = (
        Slot.read(LIGHTHOUSE / "game.toml").tune(rtp=0.96, feature_odds=140, seed=1).slot.exact()
    )
    assert abs(sheet.rtp - 0.96) <= 1e-4
    assert abs(1 / sheet.feature_chance / 140 - 1) <= 0.02


@pytest.mark.parametrize("row", [0, 1])
def test_a_locked_symbol_keeps_its_weights_and_those_that_put_it_on_the_line(row):
    game = SMALL | {"weights": [[30] * 20] * 3, "lines": [[row] * 3], "cost": 1}
    weights = Slot(**game).tune(rtp=0.7, locked=["A"], seed=1).slot.settings["weights"]
    assert abs(round_moments(game | {"weights": weights})[0] - 0.7) <= 1e-4
    for strip, new in zip(STRIPS, weights, strict=True):
        assert {new[at - up] for at, it in enumerate(strip) if it == "A" for up in (0, row)} == {30}
