import json
from collections import deque
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oddsmith as od
from examples.attack import attack
from examples.two_dice import larger_of_two
from oddsmith import check


@pytest.mark.parametrize(
    ("a", "b", "agree"),
    [
        (0.1 + 0.2, Fraction(3, 10), True),
        (np.float32(0.1), 0.1, True),
        ({1: 0.5, 2: 0.25}, {2: Fraction(1, 4), 1: 0.5}, True),
        (np.inf, np.inf, True),
        (1, 1 + 1e-10, False),
        (1e-30, 0, False),
        (np.inf, 1e308, False),
        (np.nan, np.nan, False),
        ([1, 1], 1, False),
        ([], [], False),
        ({1: 1}, {2: 1}, False),
    ],
)
def test_close(a, b, agree):
    assert bool(check.close(a, b)) == agree


def test_close_refuses_a_simulation():
    with pytest.raises(od.InputError, match="`mean`"):
        check.close(od.simulate(larger_of_two, trials=10), 4.47)


@pytest.mark.parametrize(
    ("a", "b", "says"),
    [
        (np.array([1, 0.0]), np.array([1, -0.0]), "trial 1: 0.0 against -0.0"),
        (np.zeros(2, np.int32), np.zeros(2, np.int64), "int32 and int64"),
        (np.zeros((2, 1)), np.zeros(2), "shapes"),
        (np.eye(3), np.eye(3) * [1, 1, 2], "trial 2 [2]"),
        ([1, (2, 3.0)], [1, (2, 3)], "trial 1 [1]: 3.0 is a float"),
        ([1], [1, 2], "lengths"),
        (np.array([2**70, 1]), np.array([2**70, 2]), "trial 1"),
        ([], [], "nothing to compare"),
    ],
)
def test_identical_names_the_first_difference(a, b, says):
    verdict = check.identical(a, b)
    assert not verdict
    assert says in verdict.reason


def test_identical_outputs():
    assert check.identical(np.array([np.nan, 1])[::-1], np.array([1, np.nan]))
    a, b = (od.play(attack, trials=100, seed=1) for _ in range(2))
    assert check.identical(a, b)
    b["hit"][40] ^= True
    b["damage"][60] += 1
    assert check.identical(a, b).first_difference == 40


def test_a_replay_file_pins_the_order_of_draws(tmp_path):
    def before(rng):
        return rng.die(6) + rng.die(20) / 3

    def after(rng):
        return rng.die(20) / 3 + rng.die(6)

    check.record(before, path := tmp_path / "pin.json", seed=5)
    assert check.replays(before, path)
    verdict = check.replays(after, path)
    assert (verdict.status, verdict.first_difference) == ("fail", 0)
    assert "seed=5, trial=0" in verdict.repeat
    assert set(json.loads(path.read_text())["made_by"]) == {"oddsmith", "python", "platform"}
    with pytest.raises(od.InputError, match="exists"):
        check.record(after, path)


def test_named_outputs_are_recorded(tmp_path):
    check.record(attack, path := tmp_path / "pin.json")
    assert check.replays(attack, path)
    assert not check.replays(attack, path, params={"armour": 16})


def test_version_1_of_a_replay_file_opens():
    assert check.replays(larger_of_two, Path(__file__).parents[2] / "examples/two_dice.replay.json")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: text.replace('"seed"', '"s"'), "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "Upgrade"),
    ],
)
def test_a_damaged_or_newer_file(tmp_path, damage, message):
    check.record(attack, path := tmp_path / "pin.json")
    path.write_text(damage(path.read_text()))
    with pytest.raises(od.InputError, match=message):
        check.replays(attack, path)


@dataclass
class Box:
    value: object


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (np.ma.array([1, 2], mask=[0, 1]), np.ma.array([1, 2], mask=[0, 0])),
        (pd.DataFrame({"a": [1], "b": [0.5]}), pd.DataFrame({"a": [1.0], "b": [0.5]})),
        (pd.Series([1, 2], ["a", "b"]), pd.Series([1, 2], ["b", "a"])),
        (Box(np.array([1.0, 0.0])), Box(np.array([1.0, -0.0]))),
        (deque([1]), deque([1.0])),
        ({1: 2}, {1.0: 2}),
        ({1}, {True}),
        (0j, -0j),
    ],
)
def test_a_container_hides_no_difference(a, b):
    assert check.identical(a, a)
    assert check.identical(a, b).status == "fail"


def test_a_data_frame_names_its_first_trial_that_differs():
    a = pd.DataFrame({"x": [0.5] * 3, "n": [2**60] * 3})
    b = pd.DataFrame({"x": [0.5, 0.5, 1], "n": [2**60, 2**60 + 1, 2**60]})
    assert check.identical(a, b).first_difference == 1


def test_close_matches_series_by_label():
    a = pd.Series([1, 2], ["a", "b"])
    assert check.close(a, a[::-1])
    assert not check.close(a, pd.Series([1, 2], ["b", "a"]))
