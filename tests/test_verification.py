"""A quick, seeded slice of the slow suite."""

import pytest

from verification import checks, coverage, reduction, sprt


@pytest.mark.parametrize("case", coverage.QUICK, ids=str)
def test_coverage(case):
    """Fails wrongly with probability at most 1e-4, were the coverage only 94 %."""
    assert coverage.measure(case, experiments=300).holds


def test_the_textbook_interval_would_fail():
    assert not coverage.measure(
        coverage.QUICK[0], experiments=300, interval=coverage.textbook
    ).holds


@pytest.mark.parametrize("name", ["game B, control", "game B, importance", "free spins, ratio"])
def test_reduced_variance(name):
    case = next(each for each in reduction.EVERY if each.name == name)
    assert reduction.measure(case, trials=1000, experiments=100).holds


def test_checks():
    rows = [*checks.fixed_tolerances(), *checks.jackpot_games(experiments=100, sizes=[10**7])]
    assert [name for name, _, _, holds in rows if not holds] == []


def test_the_sprt():
    assert sprt.measure(sprt.Sprt(0, 100), "H0", sprt.LEVEL["sharp"], experiments=150)[-1]
