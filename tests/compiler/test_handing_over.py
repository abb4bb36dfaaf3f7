"""Where machine arithmetic would differ from Python's, the answer is Python's or an error."""

import math
import warnings
from fractions import Fraction

import numpy as np
import pytest
from twins import assert_compiles, compare_twins

import oddsmith as od
from oddsmith.compiler.values import numbers

PRIZES = [1, 2, 3]
BIG = np.array([2**40, 3])
SMALL = np.array([100, 120], np.int8)

BYTES = np.array([1, 2, 100, 200], np.uint8)
ARMED, UNARMED = {"health": 10, "weapon": "sword"}, {"health": 4, "weapon": None}


def resizes_a_dict(rng):
    health = {0: rng.die(2), 1: 5}
    for fighter in health:
        if health[fighter] == 1:
            del health[fighter]
    return len(health)


def catches_an_overflow(rng):
    cell = np.zeros(1, np.uint8)
    try:
        cell[0] = 254 + rng.die(2)
    except OverflowError:
        return -1
    return cell[0]


def keeps_a_closure(rng):
    if rng.chance(0.5):
        return 0
    i = rng.die(6)
    return [lambda: i for i in range(3)][0]() + i  # noqa: B023, RUF015


def nests_without_end(rng):
    tree = None
    for _ in range(rng.below(2) * 12):
        tree = tree, tree
    return tree is None


UNLIKE_C = {
    "resized dict": resizes_a_dict,
    "caught overflow": catches_an_overflow,
    "nesting": nests_without_end,
    "small sum": lambda rng: rng.choice(BYTES) + rng.choice(BYTES),
    "small shift": lambda rng: rng.choice(BYTES) << 4,
    "unsigned total": lambda rng: BYTES[:2].sum() - rng.die(6),
    "number in a string": lambda rng: rng.below(2) and rng.die(6) in "123",
    "sum": lambda rng: (2**62 + 2**62 * rng.below(2)) % 1000,
    "difference": lambda rng: (-(2**62) - 2**61 * rng.die(3)) % 1000,
    "product": lambda rng: (10**10 * 10 ** rng.die(12)) % 997,
    "power": lambda rng: 3 ** rng.die(60) % 1000,
    "negative power": lambda rng: 2 ** (rng.die(6) - 3),
    "shift": lambda rng: (1 << rng.die(70)) % 1000,
    "negation": lambda rng: abs(-(2**62) - 2**62 + rng.below(2)) % 1000,
    "quotient": lambda rng: (-(2**62) - 2**62 + rng.below(2)) // -1 % 1000,
    "int of a float": lambda rng: int(10.0 ** rng.die(25)) % 997,
    "true division": lambda rng: (2**53 + rng.die(99) - 50) / 3,
    "comparison": lambda rng: 2**53 + rng.below(2) == 2.0**53,
    "factorial": lambda rng: math.factorial(rng.die(25)) % 1_000_003,
    "huge die": lambda rng: rng.die(2**63 if rng.chance(0.5) else 6) % 1000,
    "index": lambda rng: PRIZES[rng.below(4)],
    "negative index": lambda rng: PRIZES[-rng.die(4)],
    "local index": lambda rng: [1, 2][rng.below(3)],
    "tuple index": lambda rng: (rng.die(2), 2)[rng.below(3)],
    "array index": lambda rng: BIG[rng.below(3)],
    "key": lambda rng: {1: 5}[rng.die(2)],
    "zero": lambda rng: 1 / rng.below(2) + 1.0 % rng.below(2),
    "domain": lambda rng: math.sqrt(rng.below(3) - 1),
    "complex power": lambda rng: abs((rng.below(3) - 1.0) ** 0.5),
    "empty": lambda rng: max([1] * rng.below(2)),
    "bad chance": lambda rng: rng.chance(rng.die(3) / 2),
    "library": lambda rng: float(Fraction(1, 3)) if rng.chance(0.5) else 0,
}

MIXED = {
    "closure": keeps_a_closure,
    "dicts of two kinds": lambda rng: (
        rng.below(2) and (ARMED if rng.below(2) else UNARMED).get("health")
    ),
    "bool or int": lambda rng: (rng.choice(BIG) > 5 if rng.chance(0.5) else 0) + (BIG[0] > 1),
    "int among floats": lambda rng: ((2**53 - 3 if rng.chance(0.5) else 0.5) + 4) % 2,
    "numpy bools": lambda rng: (BIG[rng.below(2)] > 5) + (BIG[rng.below(2)] > 5),
}


@pytest.mark.parametrize("case", MIXED)
def test_values_that_share_a_place_keep_their_own_types(case):
    assert_compiles(MIXED[case])


@pytest.mark.parametrize("case", UNLIKE_C)
def test_only_the_doubtful_trials_are_handed_over(case):
    assert 0 < len(compare_twins(UNLIKE_C[case], trials=200)) < 200


def test_a_rare_overflow_gives_pythons_answer_and_stays_compiled():
    def doubling(rng):
        stake = 2**50
        while rng.chance(0.5):
            stake *= 2
        return stake % 1_000_003

    run = od.simulate(doubling, trials=60_000, seed=1)
    assert run.compiled
    assert run.summary == od.simulate(doubling, trials=60_000, seed=1, compile=False).summary


def test_frequent_overflows_move_the_run_to_the_interpreter():
    with pytest.warns(od.InterpretedWarning, match=r"test_handing_over.py:\d+ .* beyond 64 bits"):
        run = od.simulate(lambda rng: 7 ** (30 + rng.die(2)) % 10, trials=2000, seed=1)
    assert not run.compiled
    assert set(run.histogram) == {3, 1}


@pytest.mark.parametrize(
    "model",
    [
        lambda rng: BIG[0] * BIG[0] * rng.die(2),
        lambda rng: BIG[1] ** (50 + rng.die(2)),
        lambda rng: BIG[0] << 30 + rng.die(2),
        lambda rng: SMALL[0] + SMALL[rng.below(2)],
        lambda rng: (BIG * BIG * rng.die(2)).sum(),
    ],
)
def test_numpy_never_wraps_silently(model):
    with pytest.raises(od.ModelError, match=r"int\(x\)"):
        od.simulate(model, trials=1000, seed=1)


def test_the_cross_check_catches_a_wrong_compiler(monkeypatch):
    monkeypatch.setitem(numbers._BITWISE, numbers.operator.xor, "or")
    with pytest.warns(od.InterpretedWarning, match="another outcome"):
        often = od.simulate(lambda rng: rng.die(6) ^ 3, trials=1000, seed=1)
    assert set(often.histogram) == {side ^ 3 for side in range(1, 7)}
    with warnings.catch_warnings(), pytest.raises(od.ModelError, match="cannot be trusted"):
        od.simulate(lambda rng: 7 ^ rng.die(1) if rng.chance(1e-5) else 0, trials=10**7, seed=1)
