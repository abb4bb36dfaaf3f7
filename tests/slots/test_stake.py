"""Stake Engine's index, lookup tables and books."""

import json
from fractions import Fraction
from pathlib import Path
from random import Random

import numpy as np
import pytest
import zstandard
from scipy import optimize

from oddsmith.slots import reweight

PAYOUTS = [0, 0, 0, 0, 20, 50, 100, 250, 1000, 10_000, 500_000]


def table(seed, scale=1):
    random = Random(seed)
    payouts = [scale * random.choice(PAYOUTS) for _ in range(300)]
    weights = [random.randint(1, 9) * 10**15 // (1 + (it // scale // 60) ** 2) for it in payouts]
    return list(zip(range(1, 301), weights, payouts, strict=True))


def write_mode(name, rows, books=None):
    Path(f"game/lookUpTable_{name}_0.csv").write_text("".join(f"{a},{b},{c}\n" for a, b, c in rows))
    lines = (
        json.dumps({"id": it[0], "events": [{}], "payoutMultiplier": it[2]}) for it in books or rows
    )
    Path(f"game/books_{name}.jsonl.zst").write_bytes(zstandard.compress("\n".join(lines).encode()))


@pytest.fixture
def published(here):
    Path("game").mkdir()
    modes = [
        {
            "name": name,
            "cost": cost,
            "events": f"books_{name}.jsonl.zst",
            "weights": f"lookUpTable_{name}_0.csv",
        }
        for name, cost in (("base", 1.0), ("bonus", 100.0))
    ]
    Path("game/index.json").write_text(json.dumps({"modes": modes}))
    write_mode("base", table(1))
    write_mode("bonus", table(2, 100))
    return here


def share(rows, worth):
    return Fraction(sum(weight * worth(pay) for _, weight, pay in rows), sum(it[1] for it in rows))


def read(path):
    return [tuple(map(int, line.split(","))) for line in Path(path).read_text().splitlines()]


def test_each_mode_has_its_sheet_at_its_own_cost(published):
    for words, rows, cost in (([], table(1), 1), (["--bet", "bonus"], table(2, 100), 100)):
        record = json.loads(published("slot", "game/index.json", *words, "--json").out)
        assert Fraction(record["fractions"]["mean"]) == share(rows, int) / 100 / cost


def test_correct_books_pass_against_their_own_table(published):
    assert published("audit", "game/index.json").status == 0
    words = "game/books_bonus.jsonl.zst", "--table", "game/lookUpTable_bonus_0.csv"
    assert published("audit", *words).status == 0


def test_a_log_of_books_as_they_were_played_is_in_hundredths(published):
    rows = table(1)
    played = Random(1).choices(rows, [each[1] for each in rows], k=20_000)
    Path("log.jsonl").write_text(
        "\n".join(json.dumps({"id": a, "events": [], "payoutMultiplier": c}) for a, _, c in played)
    )
    words = "--table", "game/lookUpTable_base_0.csv", "--alpha", "1e-6", "--cost", "1"
    out = published("audit", "log.jsonl", *words).out
    assert f"won {sum(pay for *_, pay in played) / 100:,g}: " in out
    assert "tiers: PASS" in out


ROWS = table(1)


@pytest.mark.parametrize(
    ("rows", "books", "message"),
    [
        (ROWS, [*ROWS[:9], (10, 0, 70), *ROWS[10:]], "Book 10 has id 10 and pays 70"),
        (ROWS, ROWS[:-1], "has 299 books"),
        (ROWS[:-1], ROWS, "more books"),
        ([*ROWS, (301, 1, 25)], None, "The first is 25, for id 301"),
        ([*ROWS, (301, 2**64 - 1, 0)], None, "from 1 to 2^64 - 1"),
        ([*ROWS, ROWS[4]], None, "Id 5 has several rows"),
    ],
)
def test_each_of_the_platforms_checks_can_fail(published, rows, books, message):
    write_mode("base", rows, books)
    status, out, _ = published("audit", "game")
    assert (status, message in " ".join(out.split()), out.count("FAIL")) == (1, True, 1)


def test_a_mode_is_reweighted_in_a_copy_that_passes_the_checks(published):
    words = (
        "--bet",
        "bonus",
        "--rtp",
        "96%",
        "--hit-rate",
        "0.4",
        "--range",
        "100:=1/2000",
        "--json",
    )
    figures = json.loads(published("tune", "game/index.json", *words).out)["variants"][0]["figures"]
    rows = read("game-96/lookUpTable_bonus_0.csv")
    assert read("game/lookUpTable_bonus_0.csv") == table(2, 100)
    assert float(share(rows, int) / 10_000) == figures["rtp"] == pytest.approx(0.96, 1e-9)
    assert share(rows, bool) == pytest.approx(0.4, 1e-9)
    assert share(rows, lambda pay: pay >= 10**6) == pytest.approx(1 / 2000, 1e-9)
    assert published("audit", "game-96").status == 0


def test_the_change_is_the_least(tmp_path):
    wins, old = np.array([0, 0.5, 2, 10, 100]), np.array([7000, 1800, 1000, 180, 20]) / 10**4
    rows = zip(range(5), np.rint(old * 10**4).astype(int), (100 * wins).astype(int), strict=True)
    (path := tmp_path / "table.csv").write_text("".join(f"{a},{b},{c}\n" for a, b, c in rows))
    reweight(path, rtp=0.9, hit_rate=0.28)
    weights = np.array([each[1] for each in read(tmp_path / "table-90.csv")])
    best = optimize.minimize(
        lambda q: (1 + wins) @ (q * np.log(q / old) - q + old),
        old,
        bounds=[(1e-9, 1)] * 5,
        constraints={"type": "eq", "fun": lambda q: [q.sum() - 1, q @ wins - 0.9, q[0] - 0.72]},
        tol=1e-14,
    )
    assert weights / weights.sum() == pytest.approx(best.x, 1e-4)


def test_targets_that_no_weights_can_meet_are_said_to_be_missed(published):
    words = "--rtp", "1%", "--hit-rate", "50%", "--cost", "1"
    status, out, _ = published("tune", "game/lookUpTable_base_0.csv", *words)
    assert (status, "MISSED" in out, "What binds" in out) == (1, True, True)
    assert all(weight for _, weight, _ in read("game/lookUpTable_base_0-1.csv"))
