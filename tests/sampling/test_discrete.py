"""Each statistical assertion here fails wrongly about once in a million seeds."""

import pickle
from collections import Counter
from fractions import Fraction
from itertools import islice, permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import oddsmith as od

TABLE = od.Discrete([5, 0, 3, 2])


@pytest.mark.parametrize(
    "labels",
    [
        ["a", "007"],
        [(1, 2), (3, 4)],
        [None, 1.5],
        [1, "1"],
        [2**63, -1],
        [10**30, 2],
        [False, True],
        [1, 2.5],
    ],
)
def test_labels_come_back_as_they_were_given(labels):
    table = od.Discrete(dict.fromkeys(labels, 1))
    typed = {(type(label), label) for label in labels}
    for drawn in (table.sample(99, seed=1).tolist(), list(islice(table.draws(seed=1), 99))):
        assert {(type(label), label) for label in drawn} == typed
    assert table.sample(seed=1) in labels
    assert list(table.counts(10, seed=1)) == labels


def test_a_series_gives_its_index():
    table = od.Discrete(pd.Series([1, 0, 3], index=["x", "y", "x"]))
    assert table.counts(8, seed=1) == {"x": 8, "y": 0}
    assert set(table.sample(50)) == {"x"}


def test_later_edits_to_the_weights_do_not_reach_the_table():
    weights = np.array([1.0, 0.0])
    table = od.Discrete(weights)
    weights[:] = 0, 1
    assert table.sample(1, replace=False)[0] == 0


def test_shapes():
    flat = TABLE.sample(24, seed=1)
    assert np.array_equal(TABLE.sample((2, 3, 4), seed=1), flat.reshape(2, 3, 4))
    assert TABLE.sample(seed=1) == flat[0]
    assert TABLE.sample(0).shape == TABLE.sample(0, replace=False).shape == (0,)
    assert TABLE.sample(1e3).shape == (1000,)
    with pytest.raises(od.InputError, match="size is -1"):
        TABLE.sample((2, -1))


def test_draws_do_not_depend_on_workers_or_size():
    many = TABLE.sample(20_000_001, seed=1, workers=1)
    assert np.array_equal(many, TABLE.sample(20_000_001, seed=1, workers=3))
    assert list(islice(TABLE.draws(seed=1), 10_000)) == many[:10_000].tolist()


def test_seeds():
    assert not np.array_equal(TABLE.sample(99), TABLE.sample(99))
    generator, twin = np.random.default_rng(1), np.random.default_rng(1)
    first = TABLE.sample(99, seed=generator)
    assert np.array_equal(first, TABLE.sample(99, seed=twin))
    assert not np.array_equal(first, TABLE.sample(99, seed=generator))


def test_pickling_keeps_everything():
    table = od.Discrete({"a": Fraction(1, 3), "b": 1}, method="tree")
    copy = pickle.loads(pickle.dumps(table))
    assert (copy.probabilities, copy.method) == (table.probabilities, "tree")
    assert list(copy.sample(2, seed=1, replace=False)) == list(
        table.sample(2, seed=1, replace=False)
    )


def test_counts_follow_the_multinomial_law(odds):
    outcomes = Counter(tuple(TABLE.counts(3, seed=seed).tolist()) for seed in range(6000))
    assert len(outcomes) == 10
    odds.distribution(
        outcomes, {x: stats.multinomial.pmf(x, 3, [0.5, 0, 0.3, 0.2]) for x in outcomes}
    )


def test_counts_of_a_quadrillion_draws_keep_tiny_chances(odds):
    table = od.Discrete([10**16, 1, 10**16, 0, 0])
    counts = np.array([table.counts(10**15, seed=seed) for seed in range(2000)])
    assert (counts.sum(axis=1) == 10**15).all()
    assert not counts[:, 3:].any()
    odds.rate(counts[:, 1].sum(), 10**9, 100 / 10**9)
    fifths = 5 * stats.norm.cdf(counts[:, 0], 5e14, 2.5e14**0.5)
    odds.distribution(fifths.astype(int), [1] * 5)


@pytest.mark.parametrize(
    "weights", [[5, 3, 2, 0], [Fraction(5, 10**400), Fraction(3, 10**400), Fraction(2, 10**400)]]
)
def test_without_replacement_follows_the_law_of_successive_draws(odds, weights):
    table, total = od.Discrete(weights), sum(weights)
    seen = Counter(
        tuple(table.sample(2, seed=seed, replace=False).tolist()) for seed in range(6000)
    )
    pairs = list(permutations(range(3), 2))
    odds.distribution(
        seen,
        {(a, b): Fraction(weights[a] * weights[b], total * (total - weights[a])) for a, b in pairs},
    )


@pytest.mark.parametrize("first", [4e-5, 1e300])
def test_without_replacement_keeps_the_odds_among_tiny_weights(odds, first):
    table = od.Discrete([first, 3.7e-9, 2e-8])
    drawn = np.array([table.sample(2, seed=seed, replace=False) for seed in range(3000)])
    assert (drawn[:, 0] != drawn[:, 1]).all()
    seconds = drawn[drawn[:, 0] == 0, 1]
    odds.rate((seconds == 1).sum(), len(seconds), 3.7 / 23.7)


def test_without_replacement_cannot_draw_a_zero():
    with pytest.raises(od.InputError, match="only 3 outcomes have a positive weight"):
        TABLE.sample(4, replace=False)


def test_a_seed_keeps_its_counts_and_successive_draws():
    assert TABLE.counts(1000, seed=1).tolist() == [509, 0, 300, 191]
    assert od.Discrete(range(9)).sample(8, seed=1, replace=False).tolist() == [
        2,
        3,
        5,
        8,
        7,
        6,
        4,
        1,
    ]


def test_fractions_of_numpy_integers_do_not_overflow():
    weights = [Fraction(np.int64(2**40), np.int64(3)), Fraction(1, 2**30)]
    assert od.Discrete(weights).probabilities[0] == 1
    assert od.DynamicDiscrete(weights).probability(1) == Fraction(3, 2**70 + 3)


def test_chances_cannot_be_edited():
    with pytest.raises(ValueError, match="read-only"):
        TABLE.chances[0] = 1
