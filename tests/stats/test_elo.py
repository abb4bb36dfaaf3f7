import csv
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oddsmith as od
from oddsmith.stats import sprt
from oddsmith.stats.elo import pairing_gain, rating
from oddsmith.stats.sprt import Sprt

DATA = Path(__file__).parents[3] / "shared" / "data"
CELLS = "ll", "ld", "dd_wl", "wd", "ww"


def rows_of(name):
    if not (DATA / name).exists():
        pytest.skip("needs the reference data")
    with open(DATA / name, newline="") as file:
        return [(row, [int(row[cell]) for cell in CELLS]) for row in csv.DictReader(file)]


def llr_of(row, counts):
    return Sprt(float(row["elo0"]), float(row["elo1"]), model=row["model"]).llr(counts)


def test_every_row_of_fishtests_own_figures():
    for row, counts in rows_of("sprt_reference.csv"):
        found = rating(counts)._asdict() | {"llr": llr_of(row, counts)}
        for name in ("llr", "elo", "elo_error95", "nelo", "nelo_error95", "los"):
            assert found[name] == pytest.approx(float(row[name]), rel=1e-6, abs=1e-6), (name, row)


def is_as_printed(value, text):
    return abs(value - float(text)) <= 0.5001 * 10 ** -len(text.partition(".")[2])


def test_every_published_test():
    for row, counts in rows_of("published_results.csv"):
        assert is_as_printed(llr_of(row, counts), row["published_llr"]), row


def test_every_published_match():
    for row, counts in rows_of("published_elo.csv"):
        found = rating(counts)._asdict() | {"los_percent": 100 * rating(counts).los}
        for name in ("elo", "elo_error95", "los_percent", "nelo", "nelo_error95"):
            assert not row[name] or is_as_printed(found[name], row[name]), (name, row)


@pytest.mark.parametrize(
    ("test", "counts", "llr"),
    [
        (Sprt(0.5, 2.5), [91, 19652, 65314, 19849, 79], -2.941702),
        (Sprt(0, 5, model="logistic"), [759, 1863, 880], 2.947224),
        (Sprt(0, 5), [759, 1863, 880], 2.182962),
        (Sprt(0, 5, model="bayesian"), [759, 1863, 880], 2.271379),
        (Sprt(-1500, -500), [144, 3, 1, 0, 0], -6.72126),
        (Sprt(-1000, -500), [77, 1, 0, 0, 0], -2.952426),
    ],
)
def test_known_ratios(test, counts, llr):
    assert test.llr(counts) == pytest.approx(llr, abs=5e-6)


@given(
    st.lists(st.sampled_from([0, 0, 1, 7, 1000, 10**9]), min_size=5, max_size=5),
    st.floats(-3000, 2000),
    st.floats(0.01, 1000),
    st.sampled_from(["normalized", "logistic"]),
)
def test_any_result_gives_finite_figures(counts, elo0, width, model):
    figures = rating(counts)
    llr = Sprt(elo0, elo0 + width, model=model).llr(counts)
    assert all(map(math.isfinite, [llr, *figures[:2], *figures[3:]]))


def test_unpaired_elo():
    found = rating([759, 1863, 880])
    assert (found.elo, found.elo_error95, found.los) == pytest.approx(
        (12.009265, 7.872896, 0.998617), abs=1e-6
    )


def test_independent_games_gain_nothing_from_pairing():
    assert pairing_gain([100, 400, 600, 400, 100], [800, 1600, 800]) == pytest.approx(1)


@pytest.mark.parametrize(
    ("elo1", "elo", "chance", "games"),
    [(2, 0, 0.05, 159_942), (2, 1, 0.5, 261_634), (5, 10, 0.99985, 9475), (1, -3000, 0, 118)],
)
def test_plans(elo1, elo, chance, games):
    assert Sprt(0, elo1).plan(elo) == (pytest.approx(chance, abs=1e-5), pytest.approx(games, abs=1))


def test_overshoot_moves_the_bounds_in():
    path = sprt.Path().then(1).then(-1).then(2.5)  # rises of 1 and 1.5 give 3.25 / 5
    corrected = Sprt(0, 5, overshoot=True)
    assert [corrected.decide(llr, path) for llr in (2.29, 2.30, -2.44, -2.45)] == [
        None,
        "H1",
        None,
        "H0",
    ]
    assert Sprt(0, 5).decide(2.9, path) is None


@pytest.mark.parametrize(
    "arguments", [(5, 0), (0, math.nan), (0, 5, 0.6, 0.6), (0, 5, 0.05, 0.05, "elo")]
)
def test_mistakes(arguments):
    with pytest.raises(od.InputError):
        Sprt(*arguments)


def test_the_interval_of_normalized_elo_covers_in_a_lopsided_match():
    """2,000 matches. True coverage of 95 % would fail with a chance under 1e-4."""
    shares = np.array([96, 1426, 13277, 30130, 5071]) / 50_000
    truth = rating((shares * 10**12).round().astype(int).tolist()).nelo
    matches = np.random.default_rng(1).multinomial(1000, shares, 2000)
    found = [rating(counts) for counts in matches.tolist()]
    assert 1860 <= sum(abs(it.nelo - truth) <= it.nelo_error95 for it in found) <= 1940
    plain = 1.96 * 800 / np.log(10) / np.sqrt(2000)  # as fastchess has it
    assert sum(abs(it.nelo - truth) <= plain for it in found) < 1700
