from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import oddsmith as od
from oddsmith.sampling.alias import HEADER


def words_by_outcome(table):
    """How many of the 2**64 words give each outcome, read from the cells."""
    shift, mask, again, *cells = table.tolist()
    words = [0] * len(cells)
    for column, cell in enumerate(cells):
        words[column] += cell & mask
        words[cell >> shift] += 2**shift - (cell & mask)
    assert len(cells) + HEADER == len(table)
    assert not any(words[again + 1 :])
    return words[:again]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.integers(0, 10**15), min_size=1, max_size=40).filter(any))
def test_whole_weights_are_met_exactly(weights):
    table = od.Discrete(weights)
    words = words_by_outcome(table.table)
    expected = [Fraction(weight, sum(weights)) for weight in weights]
    assert [Fraction(each, sum(words)) for each in words] == expected == list(table.probabilities)


def test_samples_follow_the_weights():
    """Fails wrongly once in a million seeds."""
    drawn = list(od.Discrete({"a": 0.6, "never": 0, "b": 0.3, "c": 0.1}).sample(100_000, seed=1))
    counts = [drawn.count(label) for label in "abc"]
    assert stats.chisquare(counts, [60_000, 30_000, 10_000]).pvalue > 1e-6


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([2, -1], r"weights\[1\] is -1"),
        ({"x": float("nan")}, "finite"),
        ([0, 0], "positive"),
        ([], "empty"),
    ],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(od.InputError, match=message):
        od.Discrete(weights)
