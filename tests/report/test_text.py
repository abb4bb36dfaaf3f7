import math

import numpy as np
import pytest

import oddsmith as od
from oddsmith.report.bar_chart import bars
from oddsmith.report.numbers import share, with_interval
from oddsmith.stats.histogram import Histogram


@pytest.mark.parametrize(
    ("mean", "interval", "shown"),
    [
        (0.49292929, (0.4928313, 0.4930273), ("0.492929", "0.492831", "0.493028")),
        (
            1e9 + 0.00012,
            (1e9 - 0.0019, 1e9 + 0.0021),
            ("1,000,000,000.0001", "999,999,999.9981", "1,000,000,000.0021"),
        ),
        (12345.6, (11000.1, 99999.0), ("12,300", "11,000", "100,000")),
        (0.0, (0.0, 3.689e-9), ("0", "0", "3.7e-9")),
        (5.0, (5.0, 5.0), ("5", "5", "5")),
        (5.0, (-math.inf, math.inf), ("5", "-inf", "inf")),
    ],
)
def test_only_meaningful_digits_are_shown_and_ends_round_outward(mean, interval, shown):
    assert with_interval(mean, interval) == shown


@pytest.mark.parametrize(
    ("fraction", "shown"),
    [(0.5, "50.00 %"), (1, "100.00 %"), (1e-7, "1 in 10,000,000"), (1 - 1e-7, "99.99999")],
)
def test_a_share_never_rounds_to_certainty(fraction, shown):
    assert share(fraction).startswith(shown)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: 1e9 + rng.normal(size=9999),
        lambda rng: rng.standard_cauchy(9999),
        lambda rng: rng.pareto(0.3, 9999),
        lambda rng: rng.integers(-40, 40, 9999) * 1.0,
        lambda rng: np.append(np.zeros(99_999), -rng.random(30)),
        lambda rng: 1e-200 * rng.random(9999),
    ],
)
def test_a_chart_stays_short_with_distinct_rows(draw):
    rows = bars(Histogram.of(draw(np.random.default_rng(1))))
    assert 2 <= len(rows) <= 26
    assert len({row.strip().split("  ")[0] for row in rows}) == len(rows)
    assert max(map(len, rows)) <= 100


def test_a_single_trial_can_be_printed():
    assert "1 trial, seed 1" in str(od.simulate(lambda rng: rng.normal(), trials=1, seed=1))


def test_labels_cannot_steer_the_terminal():
    class Sly:
        def __repr__(self):
            return "\x1b[2J"

    shown = str(od.replay(lambda rng: bool(rng.choice([Sly()])), seed=1, trial=0))
    assert "\x1b" not in shown
    assert r"\x1b[2J" in shown
