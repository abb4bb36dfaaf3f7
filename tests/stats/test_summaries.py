from collections import Counter
from fractions import Fraction
from functools import reduce

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddsmith.stats.histogram import MOST_BINS, Histogram
from oddsmith.stats.summary import Summary

NUMBERS = st.integers(-5, 5).map(float) | st.floats(-1e9, 1e9).map(lambda x: x + 0.0)


def merged(values, size):
    starts = range(0, values.shape[1], size)
    return reduce(
        Summary.merge, (Summary.of(values[:, at : at + size].copy(), at) for at in starts)
    )


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(NUMBERS, min_size=2, max_size=80), st.integers(1, 30))
def test_merged_summaries_match_plain_arithmetic(numbers, size):
    summary = merged(np.array([numbers]), size)
    mean = sum(map(Fraction, numbers)) / len(numbers)
    variance = sum((Fraction(x) - mean) ** 2 for x in numbers) / (len(numbers) - 1)
    assert summary.mean(0) == float(mean)
    assert summary.moments.covariance[0, 0] == pytest.approx(float(variance), rel=1e-9, abs=1e-200)
    assert dict(summary.histograms[0]) == Counter(numbers)
    assert summary.least[0] == (min(numbers), numbers.index(min(numbers)))
    assert summary.greatest[0] == (max(numbers), numbers.index(max(numbers)))


def test_co_moments_survive_a_huge_mean():
    noise = np.random.default_rng(1).normal(size=(2, 50_001))
    values = np.array([1e9 + noise[0], -1e9 + noise[0] + noise[1]])
    centred = values - [[1e9], [-1e9]]
    summary = merged(values, 777)
    assert summary.moments.covariance == pytest.approx(np.cov(centred), rel=1e-10)
    assert summary.mean(0) == pytest.approx(1e9 + centred[0].mean(), abs=2e-7)


@pytest.mark.parametrize("draw", ["normal", "standard_cauchy", "exponential"])
def test_bins_depend_only_on_the_values(draw):
    values = getattr(np.random.default_rng(2), draw)(size=(1, 60_000))
    whole, pieces = Histogram.of(values[0]), merged(values, 4321).histograms[0]
    backward = Histogram.of(values[0, ::-1].copy(), Histogram.of(values[0, :5000].copy()))
    assert not whole.exact
    assert MOST_BINS / 2 < len(whole) <= MOST_BINS
    assert whole == pieces == backward
    ordered = np.sort(values[0])
    assert np.array_equal(whole.highs, ordered[np.cumsum(whole.counts) - 1])
    for q in (0, 0.01, 0.3, 0.999, 1):
        assert whole.quantile(q) == pytest.approx(
            np.quantile(ordered, q, method="inverted_cdf"), rel=0.02
        )


def test_a_histogram_is_exact_up_to_its_limit():
    assert Histogram.of(np.arange(MOST_BINS, dtype=float)).exact
    assert not Histogram.of(np.arange(MOST_BINS + 1, dtype=float)).exact


def test_exact_quantiles():
    histogram = Histogram.of(np.arange(1.0, 101.0))
    assert [histogram.quantile(q) for q in (0, 0.07, 0.071, 0.5, 1)] == [1, 7, 8, 50, 100]
    with pytest.raises(ValueError, match="median is"):
        histogram.quantile(50)


@pytest.mark.parametrize("stray", [None, 7.0, 2.0000000000000004, 33.0, -2.0, 0.1])
@pytest.mark.parametrize("known", [[0, 1], [-1, 2, 2.5, 32, 1e6 + 1], [0.1, 2]])
def test_an_earlier_histogram_never_changes_the_counts(known, stray):
    values = np.random.default_rng(1).choice(np.array(known[:4], float), 70_001)
    values[-1 if stray == 7 else 3000] = values[0] if stray is None else stray
    outcomes, counts = np.unique(values, return_counts=True)
    histogram = Histogram.of(values, Histogram.of(np.array(known, float)))
    assert dict(histogram) == dict(zip(outcomes, counts, strict=True))
