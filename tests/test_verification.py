"""A quick, seeded slice of the slow suite."""

import pytest

from verification import coverage


@pytest.mark.parametrize("case", coverage.QUICK, ids=str)
def test_coverage(case):
    """Fails wrongly with probability at most 1e-4, were the coverage only 94 %."""
    assert coverage.measure(case, experiments=300).holds


def test_the_textbook_interval_would_fail():
    assert not coverage.measure(
        coverage.QUICK[0], experiments=300, interval=coverage.textbook
    ).holds
