"""Weights of every type and size, including those that break other samplers."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oddsmith as od
from oddsmith.sampling.methods import METHODS

F = Fraction
quick = settings(derandomize=True, deadline=None, max_examples=300)


def exactly(weight):
    return F(weight.item() if isinstance(weight, np.generic) else weight)


def assert_within_the_bound(table, weights):
    masses = METHODS[table.method].implied(table.table, len(table)).tolist()
    total, all_masses = sum(map(exactly, weights)), sum(masses)
    for mass, weight in zip(masses, weights, strict=True):
        assert abs(F(mass, all_masses) - exactly(weight) / total) < F(1, 2**62)
        assert weight or not mass


def read_only(array):
    array.flags.writeable = False
    return array


AWKWARD = [
    [1e308, 1e308, 1e308, 0],
    [5e-324, 5e-324, 0],
    [0, 1, 2],
    [1e-320, 3e-320],
    np.array([200, 100], np.uint8),
    np.array([2**62] * 5),
    np.array([2**64 - 1, 2**64 - 2, 0], np.uint64),
    [2**63, 1.5, 2**53 + 1],
    [2**63 + 1, 1],
    [10**400, 1],
    np.full(3, 1 / 3, np.float32),
    [33.3, 33.3, 33.3],
    [F(1, 3), Decimal("0.25"), 2, 0.5, True],
    [1] * 1533,
    [1 / 1533] * 1533,
    [1.0],
    [0, 4, 0],
    [-0.0, 1.0],
    read_only(np.array([1.0, 2.0])),
    np.arange(10.0)[::-3],
    np.array([1, 2], ">i4"),
    range(4),
]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("weights", AWKWARD, ids=lambda each: str(each)[:30])
def test_awkward_weights_give_the_right_chances(weights, method):
    try:
        table = od.Discrete(weights, method=method)
    except od.InputError:
        whole = od.Discrete(list(map(exactly, weights))).probabilities
        assert method == "table"
        assert not isinstance(whole[0], F) or max(each.denominator for each in whole) > 10**7
        return
    assert_within_the_bound(table, weights)
    assert all(weights[index] for index in set(table.sample(500, seed=1).tolist()))


def test_subnormal_weights_keep_their_ratio():
    assert od.Discrete([1e-320, 3e-320]).probabilities == (0.25, 0.75)


@quick
@given(
    st.lists(
        st.floats(0, allow_infinity=False) | st.floats(0, 1) | st.floats(0, 1e-305), min_size=1
    ).filter(any)
)
def test_floats_are_within_the_bound(weights):
    assert_within_the_bound(od.Discrete(weights), weights)


def test_the_bound_does_not_grow_with_the_number_of_weights():
    weights = [1.0] + [4e-20] * 20_000
    assert_within_the_bound(od.Discrete(weights), weights)
    harmonic = [F(1, k) for k in range(1, 500)]
    assert_within_the_bound(od.Discrete(harmonic), harmonic)


@quick
@given(
    st.lists(
        st.fractions(0) | st.decimals(0, 10**9, places=6) | st.integers(0, 10**40), min_size=1
    ).filter(any)
)
def test_ratios_are_exact_if_they_fit_and_else_within_the_bound(weights):
    table, total = od.Discrete(weights), sum(map(F, weights))
    shares = [F(weight) / total for weight in weights]
    fits = np.lcm.reduce(np.array([share.denominator for share in shares], object)) <= 2**63
    assert table.exact == fits
    assert not fits or list(table.probabilities) == shares
    assert_within_the_bound(table, weights)


def test_exactness_reaches_to_63_bits():
    assert od.Discrete([2**63 - 2, 1]).probabilities[1] == F(1, 2**63 - 1)
    assert od.Discrete([F(1, 10**400), F(2, 10**400)]).probabilities == (F(1, 3), F(2, 3))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([2, -1, 1], r"weights\[1\] is -1, but a weight cannot be negative"),
        (np.array([2.0, -1e-300]), r"weights\[1\] is -1e-300"),
        ({"x": 1, "y": float("nan")}, r"weights\['y'\] is nan, but a weight must be finite"),
        (np.array([1, np.inf]), r"weights\[1\] is inf"),
        ([Decimal("NaN")], "finite"),
        ([Decimal("1e999999999")], "must lie between"),
        ([1, "2"], r"weights\[1\] is '2', but a weight must be a number"),
        (pd.Series({"a": 1, "b": None}, dtype="Int64"), r"weights\['b'\]"),
        (np.ma.array([1, 2], mask=[0, 1]), r"weights\[1\]"),
        ([0, 0.0], "Every weight is 0"),
        ([], "empty"),
        (np.ones((2, 2)), "flat sequence"),
        ({1, 2}, "flat sequence"),
    ],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(od.InputError, match=message):
        od.Discrete(weights)
