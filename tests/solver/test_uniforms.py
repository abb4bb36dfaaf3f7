"""A uniform that is only compared, or rounded, is solved as a chance."""

import bisect
import math
import operator
import random
from fractions import Fraction as F
from random import random as unit

import numpy as np
import pytest

import oddsmith as od

GEN, CHANCES = np.random.default_rng(), np.array([0.1, 0.3, 0.6])


def tiers():
    roll = unit()
    return 0 if roll < 0.006 else 1 if roll <= 0.006 + 0.051 else 2 if roll < 0.5 else 3


def by_subtracting():
    left = random.uniform(0, 10)
    for at, weight in enumerate((1, 2.5, 6.5)):
        if (left := left - weight) < 0:
            return at
    return -1


def rising():
    pulls = 1
    while unit() >= 0.4 * pulls:  # which passes 1
        pulls += 1
    return pulls


def ruin():
    bank = 5
    while 0 < bank < 10:
        bank += 1 if np.random.rand() < 18 / 38 else -1
    return bank == 10


def kept_for_later():
    luck, total = unit(), 0
    for _ in range(3):
        total += luck < random.choice([0.25, 0.5])
    return total == 3


TABLE = {0: F(1, 10), 1: F(3, 10), 2: F(3, 5)}
GAMES = [
    (tiers, {0: F(6, 1000), 1: F(51, 1000), 2: F(443, 1000), 3: F(1, 2)}),
    (by_subtracting, {0: F(1, 10), 1: F(1, 4), 2: F(13, 20)}),
    (rising, {1: F(2, 5), 2: F(12, 25), 3: F(3, 25)}),
    (ruin, {0: F(100000, 159049), 1: F(59049, 159049)}),
    (kept_for_later, {0: F(23, 32), 1: F(9, 32)}),
    (lambda: (unit() < 1.5) + (unit() > -1) + (unit() < math.inf), {3: 1}),
    (lambda rng: rng.uniform() * 100 < 2.5, {0: F(39, 40), 1: F(1, 40)}),
    (lambda: 1 - unit() < F(1, 3), {0: F(2, 3), 1: F(1, 3)}),
    (lambda: 0.2 < abs(random.uniform(-1, 1)) < 0.3, {0: F(9, 10), 1: F(1, 10)}),
    (lambda: int(random.uniform(-1.5, 2)), {-1: F(1, 7), 0: F(4, 7), 1: F(2, 7)}),
    (lambda: round(unit() * 2), {0: F(1, 4), 1: F(1, 2), 2: F(1, 4)}),
    (lambda: math.ceil(unit() * 2), {1: F(1, 2), 2: F(1, 2)}),
    (lambda: bisect.bisect([0.1, 0.4], unit()), TABLE),
    (lambda: random.choices(range(3), [0.1, 0.3, 0.6])[0], TABLE),
    (lambda: GEN.choice(3, p=CHANCES), TABLE),
    (lambda: (CHANCES.cumsum() < unit()).sum(), TABLE),
    (lambda: CHANCES[0] > unit(), {0: F(9, 10), 1: F(1, 10)}),
    (lambda: (GEN.random(2) < 0.1).sum(), {0: F(81, 100), 1: F(18, 100), 2: F(1, 100)}),
    (lambda: bool(~(GEN.random(1)[0] < 0.1)), {0: F(1, 10), 1: F(9, 10)}),
    (lambda: bool(~(unit() < CHANCES[0])), {0: F(1, 10), 1: F(9, 10)}),
    (lambda: operator.add(*(it < 0.5 for it in GEN.random(2))), {0: F(1, 4), 1: F(3, 4)}),
    (lambda: (unit() < 0.5) + (unit() < 0.5), {0: F(1, 4), 1: F(1, 2), 2: F(1, 4)}),
    (lambda: GEN.binomial(2, 0.1), {0: F(81, 100), 1: F(18, 100), 2: F(1, 100)}),
    (lambda: GEN.hypergeometric(2, 2, 2), {0: F(1, 6), 1: F(2, 3), 2: F(1, 6)}),
    (lambda: sum(random.sample(range(3), 2)), dict.fromkeys((1, 2, 3), F(1, 3))),
    (lambda: GEN.integers(2, size=2).sum(), {0: F(1, 4), 1: F(1, 2), 2: F(1, 4)}),
]


@pytest.mark.parametrize(("game", "chances"), GAMES)
def test_it_is_solved(game, chances):
    result = od.exact(game)
    assert (result.probabilities, result.is_exact, result.notes) == (chances, True, ())


def test_a_geometric_wait_is_an_endless_game():
    assert od.exact(lambda: GEN.geometric(0.25)).mean == pytest.approx(4)


@pytest.mark.parametrize(
    "game",
    [
        unit,
        lambda: unit() < unit(),
        lambda: unit() ** 2 < 0.5,
        lambda: math.log(unit()) < -1,
        lambda: np.log(unit()) < -1,
        lambda: np.log(GEN.random(2))[0] < -1,
        lambda rng: rng.chance(unit()),
        lambda: len(str(unit())),
        lambda: GEN.poisson(2),
        lambda: random.gauss() > 0,
    ],
)
def test_any_other_use_is_continuous(game):
    with pytest.raises(od.Unsolvable, match="continuous"):
        od.exact(game)


@pytest.mark.parametrize(
    "game",
    [
        lambda: type(unit()) is float,
        lambda: operator.add(*(it < 0.5 for it in GEN.random(2).tolist())),
        lambda: (np.array([unit()])[0] < 0.3) is True,
    ],
)
def test_a_model_that_can_tell_it_from_a_float_is_refused(game):
    with pytest.raises(od.Unsolvable, match="does more with a uniform"):
        od.exact(game)


@pytest.mark.parametrize("compile", [True, False])
def test_the_scout_knows_all_of_a_small_game(compile):
    odds = (3, 10**7, 7)

    def game():
        roll = unit() * 11
        return 10**6 if odds[0] <= roll < odds[0] + 1 / odds[1] * odds[2] else roll < 2

    run = od.simulate(game, trials=1000, seed=1, compile=compile)
    assert run.range.source == "complete"
    assert "1,000,000, about 1 in 20 million" in run.caveat
