"""One conformance suite for every method."""

import pickle
from collections import Counter
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from twins import assert_compiles

import oddsmith as od
from oddsmith.random.streams import Stream, stream_key
from oddsmith.sampling.methods import METHODS, alias, tree
from oddsmith.sampling.methods.common import BLOCK

F = Fraction
VARIANTS = [{"method": name} for name in METHODS] + [{"builder": "heap"}, {"builder": "scan"}]
every_variant = pytest.mark.parametrize(
    "variant", VARIANTS, ids=lambda each: next(iter(each.values()))
)
quick = settings(derandomize=True, deadline=None, max_examples=60)
SMALL = st.lists(st.integers(0, 6), min_size=1, max_size=6).filter(any)
LARGE = st.lists(st.integers(0, 2**57) | st.integers(0, 3), min_size=1, max_size=64).filter(any)


class NeedsMore(Exception):
    pass


class Script:
    """A stream that gives these values, and then says what it was asked for next."""

    def __init__(self, *values):
        self.values = list(values)

    def below(self, n):
        if not self.values:
            raise NeedsMore(n)
        return self.values.pop(0)

    def word(self):
        return self.below(2**64)


def outcome_of(table, *values):
    try:
        return table.pick(Script(*values))
    except NeedsMore as asked:
        return asked


def stretches(function, low, high):
    """(value, length) for each run of a function on low..high that never returns to a value."""
    first, last = function(low), function(high)
    if first == last:
        return [(first, high - low + 1)]
    middle = (low + high) // 2
    return stretches(function, low, middle) + stretches(function, middle + 1, high)


def measured(table):
    """The chances that `pick` gives, found by feeding it every value of every draw it makes.

    Values are taken in runs that lead to the same place. An attempt that fails is simply
    repeated, so the first attempt's successes give the proportions.
    """
    found, most_draws = Counter(), {"alias": 1, "darts": 2}.get(table.method, len(table))

    def explore(values, chance):
        outcome = outcome_of(table, *values)
        if not isinstance(outcome, NeedsMore):
            found[outcome] += chance
        elif len(values) < most_draws:
            (n,) = outcome.args
            columns = len(table.table) - alias.HEADER if table.method == "alias" else 1
            columns = n if table.method in ("darts", "table") and not values else columns
            position = 0
            for column in range(columns):
                ends = column * n // columns, (column + 1) * n // columns - 1
                for _, length in stretches(lambda v: repr(outcome_of(table, *values, v)), *ends):
                    explore([*values, position], chance * F(length, n))
                    position += length

    explore([], F(1))
    return [found[index] / sum(found.values()) for index in range(len(table))]


def shares(weights):
    return [F(weight) / sum(map(F, weights)) for weight in weights]


@every_variant
@quick
@given(SMALL)
def test_every_random_value_leads_to_the_exact_chances(variant, weights):
    table = od.Discrete(weights, **variant)
    assert measured(table) == shares(weights) == list(table.probabilities)


@pytest.mark.parametrize(
    "variant", [each for each in VARIANTS if each != {"method": "table"}], ids=str
)
@settings(quick, max_examples=15)
@given(st.lists(st.integers(0, 2**60), min_size=1, max_size=5).filter(any))
def test_so_it_is_with_weights_of_sixty_bits(variant, weights):
    assert measured(od.Discrete(weights, **variant)) == shares(weights)


@pytest.mark.parametrize(
    "variant", [each for each in VARIANTS if each != {"method": "table"}], ids=str
)
@quick
@given(LARGE)
def test_larger_tables_report_exact_chances(variant, weights):
    table = od.Discrete(weights, **variant)
    assert table.exact
    assert list(table.probabilities) == shares(weights)


@every_variant
def test_a_table_reports_what_it_holds_not_what_it_was_given(variant):
    table = od.Discrete([1, 3], **variant)
    table.table = od.Discrete([2, 5], **variant).table
    assert list(table.probabilities) == [F(2, 7), F(5, 7)]


@every_variant
def test_bulk_draws_are_picks_from_a_stream_for_each_block(variant):
    table = od.Discrete([5, 0, 1, 7, 3, 0], **variant)
    streams = [Stream(stream_key(9, "sample"), block) for block in range(2)]
    expected = [table.pick(stream) for stream in streams for _ in range(BLOCK)]
    assert table.sample(2 * BLOCK, seed=9).tolist() == expected
    assert pickle.loads(pickle.dumps(table)).sample(99, seed=9).tolist() == expected[:99]


def test_prefetching_in_a_large_table_changes_no_draw():
    # Over a third of the words mean "draw again", so the stream that runs ahead falls out of step.
    table = od.Discrete([2**63 * 2 // 3 // 50_000 + index % 2 for index in range(52_000)])
    stream = Stream(stream_key(9, "sample"), 0)
    assert table.sample(BLOCK, seed=9).tolist() == [table.pick(stream) for _ in range(BLOCK)]


@every_variant
def test_inside_a_model(variant):
    labelled = od.Discrete({"a": 5, "never": 0, "b": 1, "c": 7}, **variant)
    floats = od.Discrete([0.25, 0.125, 0.0, 0.625], **variant)
    assert_compiles(lambda rng, table: (rng.draw(labelled) == "b", rng.draw(table)), table=floats)


@every_variant
def test_samples_follow_the_weights(odds, variant):
    weights = [F(1, 4), F(1, 5), F(1, 8), F(1, 8), F(1, 10), F(1, 10), F(1, 10)]
    counts = np.bincount(od.Discrete(weights, **variant).sample(400_000, seed=1))
    odds.distribution(counts, weights)


def test_the_published_check_cases():
    weights = [F(1, 2), F(1, 3), F(1, 12), F(1, 12)]
    assert len(od.Discrete(weights, method="table").table) == 12
    assert len(od.Discrete([F(1, 15), F(1, 10), F(5, 6)], method="table").table) == 30
    coins = od.Discrete(weights, method="coins").table.reshape(-1, 2).tolist()
    assert [F(*coin) for coin in coins] == [F(1, 2), F(2, 3), F(1, 2), 1]
    *bars, height = od.Discrete(weights, method="darts").table.tolist()
    assert F(len(bars) * height, sum(bars)) == 2
    lopsided = od.Discrete([F(99, 100)] + [F(1, 600)] * 6, method="tree")
    assert lopsided.table[tree.ROOT + tree.OUTCOME] == 0


@settings(quick, max_examples=150)
@given(
    st.lists(
        st.integers(1, 2**58) | st.integers(1, 4) | st.integers(2**58 - 3, 2**58),
        min_size=1,
        max_size=24,
    )
)
def test_the_tree_is_the_best_of_all_trees(weights):
    @cache
    def least_cost(start, stop):
        below = (
            least_cost(start, root) + least_cost(root + 1, stop) for root in range(start, stop)
        )
        return sum(weights[start:stop]) + min(below, default=0)

    words = od.Discrete(weights, method="tree").table.tolist()

    def cost(node, depth):
        children = (words[node + side] for side in (tree.LEFT, tree.RIGHT))
        own = depth * weights[words[node + tree.OUTCOME]]
        return own + sum(cost(child, depth + 1) for child in children if child)

    assert cost(tree.ROOT, 1) == least_cost(0, len(weights))


@pytest.mark.parametrize(
    ("variant", "weights"),
    [
        ({"method": "table"}, [1, 10**12]),
        ({"method": "table"}, [0.1, 0.7]),
        ({"method": "table"}, np.linspace(1, 2, 10**6)),
        ({"method": "coins"}, np.ones(10**6)),
        ({"method": "tree"}, np.ones(10**6)),
        ({"method": "darts"}, [10**9] + [1] * 10**5),
        ({"builder": "scan"}, np.ones(10**6)),
    ],
)
def test_a_method_that_would_blow_up_names_one_that_will_not(variant, weights):
    with pytest.raises(od.InputError, match="method='alias'"):
        od.Discrete(weights, **variant)
    assert len(od.Discrete(weights, method="alias")) == len(weights)


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ({"method": "rulette"}, "Did you mean 'roulette'"),
        ({"builder": "x"}, "vose, heap, scan"),
        ({"method": "tree", "builder": "heap"}, "only"),
    ],
)
def test_unknown_names(variant, message):
    with pytest.raises(od.InputError, match=message):
        od.Discrete([1], **variant)


@every_variant
def test_a_seed_keeps_its_draws(variant):
    pinned = {
        "alias": "4431443002402424",
        "table": "4220442012404424",
        "coins": "2033244020443223",
        "roulette": "4220442012404424",
        "tree": "4220442012404424",
        "darts": "1424402124224242",
        "heap": "4431423000404424",
        "scan": "4431443002402424",
    }
    drawn = od.Discrete([3, 1, 4, 1, 5], **variant).sample(16, seed=1)
    assert "".join(map(str, drawn)) == pinned[next(iter(variant.values()))]
