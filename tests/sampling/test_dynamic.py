import copy
import pickle
from collections import Counter
from fractions import Fraction

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oddsmith as od

WEIGHTS = st.integers(0, 9) | st.floats(0, 1e300) | st.fractions(0, 5) | st.none()


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.tuples(st.integers(0, 11), WEIGHTS), max_size=40))
def test_any_history_leaves_the_chances_of_a_plain_dict(edits):
    table, plain = od.DynamicDiscrete(seed=1), {}
    for label, weight in edits:
        for each in (table, plain):
            each.pop(label, None) if weight is None else each.update({label: weight})
    assert dict(table) == plain
    if total := sum(map(Fraction, plain.values())):
        chances = {label: Fraction(weight) / total for label, weight in plain.items()}
        assert {label: table.probability(label) for label in plain} == chances
        # By Hoeffding's bound, a share strays this far with a chance under 3e-11, or 1e-7 in all.
        counts = Counter(table.draw() for _ in range(2000))
        assert all(abs(counts[label] / 2000 - chances[label]) < 0.08 for label in plain)
        assert all(plain[label] for label in counts)


def test_a_huge_weight_leaves_no_trace():
    table = od.DynamicDiscrete([0.1, 0.2, 0.0], seed=1)
    before = table.probability(0)
    for _ in range(100):
        table[2] = 1e300
        table[2] = 0
    assert table.probability(0) == before
    assert {table.draw() for _ in range(200)} == {0, 1}


def test_polyas_urn_ends_evenly_anywhere(odds):
    reds = Counter()
    for seed in range(3000):
        urn = od.DynamicDiscrete({"red": 1, "blue": 1}, seed=seed)
        for _ in range(5):
            urn[urn.draw()] += 1
        reds[urn["red"]] += 1
    odds.distribution(reds, dict.fromkeys(range(1, 7), 1))


def test_a_pickle_draws_on_from_where_it_was():
    table = od.DynamicDiscrete(range(100))
    table.draw()
    twin = pickle.loads(pickle.dumps(table))
    assert [twin.draw() for _ in range(20)] == [table.draw() for _ in range(20)]


def test_a_bad_weight_changes_nothing():
    table = od.DynamicDiscrete({"a": 1})
    with pytest.raises(od.InputError, match=r"weights\['b'\] is -1"):
        table["b"] = -1
    assert dict(table) == {"a": 1}
    table["a"] = 0
    with pytest.raises(od.InputError, match="Every weight is 0"):
        table.draw()


def test_a_copy_changes_apart_from_the_original():
    table = od.DynamicDiscrete(range(100))
    twin = copy.copy(table)
    assert [twin.draw() for _ in range(20)] == [table.draw() for _ in range(20)]
    twin.clear()
    assert (len(twin), table.probability(1)) == (0, Fraction(1, 4950))


def test_popitem_takes_the_newest_entry():
    table = od.DynamicDiscrete({"a": 1, "b": 2})
    assert (table.popitem(), table.draw()) == (("b", 2), "a")


def test_a_repeated_label_is_named():
    with pytest.raises(od.InputError, match="the label 'b' twice"):
        od.DynamicDiscrete(pd.Series([1, 2, 3], index=["a", "b", "b"]))
