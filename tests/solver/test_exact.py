import math
import pickle
import random
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

import oddsmith as od
from examples.two_dice import larger_of_two


def chance_of(p):
    return od.exact(lambda rng: rng.chance(p))


@pytest.mark.parametrize(
    ("p", "meant"),
    [
        (0.006, Fraction(3, 500)),
        (18 / 38, Fraction(9, 19)),
        (0.6659999999999999, Fraction(333, 500)),
        (1 - 0.994, Fraction(3, 500)),
        (1e-7, Fraction(1, 10**7)),
        (1e-300, Fraction(1, 10**300)),
        (0.123456789, Fraction(123456789, 10**9)),
        (Fraction(1, 3**40), Fraction(1, 3**40)),
        (Decimal("0.1234567890123456789"), Fraction("0.1234567890123456789")),
        (0, 0),
        (1.0, 1),
    ],
)
def test_what_a_chance_means(p, meant):
    result = chance_of(p)
    assert (result.mean, result.notes) == (meant, ())


@given(st.integers(1, 10**5), st.integers(1, 10**5))
def test_any_ratio_of_small_counts_is_recovered(a, b):
    assert chance_of(a / (a + b)).mean == Fraction(a, a + b)


def test_a_chance_with_no_simple_fraction_is_taken_in_binary():
    result = chance_of(1 / math.pi)
    assert result.mean == Fraction(1 / math.pi)
    assert "binary" in result.notes[0]
    assert "binary" in str(result)


def test_float_weights_and_outcomes_are_read_alike():
    table = od.Discrete({0.1: 0.2, 0.2: 0.7, 5: 0, 0.3: 0.1})
    result = od.exact(lambda rng: rng.draw(table) + rng.choice([0, 0.1]))
    assert result.probabilities == {
        0.1: Fraction(1, 10),
        0.2: Fraction(9, 20),
        0.3: Fraction(2, 5),
        0.4: Fraction(1, 20),
    }
    assert result.mean == Fraction(6, 25)


def test_what_designers_ask_for():
    result = od.exact(larger_of_two)
    assert result.variance == Fraction(2555, 1296)
    assert result.standard_deviation == pytest.approx(math.sqrt(2555 / 1296))
    assert [result.quantile(q) for q in (0, 0.25, 0.2501, 4 / 9, 1)] == [1, 3, 4, 4, 6]
    assert (result.at_least(5), result.at_most(2.5)) == (Fraction(5, 9), Fraction(1, 9))
    assert (result.one_in(1), result.one_in(7)) == (36, math.inf)
    assert pickle.loads(pickle.dumps(result)) == result


def test_parameters():
    def attack(rng, armour):
        return 0 if rng.die(20) < armour else rng.die(8) + 2

    assert od.exact(attack, params={"armour": 15}).mean == Fraction(39, 20)


def test_named_outputs():
    class Dice(NamedTuple):
        best: int
        double: bool

    def dice(rng):
        a, b = rng.die(6), rng.die(6)
        return Dice(max(a, b), a == b)

    result = od.exact(dice)
    assert result.mean == result["best"].mean == Fraction(161, 36)
    assert result["double"].one_in() == 6
    assert result.joint[6, True] == Fraction(1, 36)
    with pytest.raises(od.InputError, match="Did you mean 'best'"):
        result["bets"]


@pytest.mark.parametrize("draw", ["uniform", "normal", "exponential"])
def test_a_continuous_draw_is_refused_however_rare(draw):
    def game(rng):
        return getattr(rng, draw)() if rng.below(5000) == 1234 else 0

    with pytest.raises(od.Unsolvable, match=r"(?s)continuous.*test_exact.py:\d+.*od.simulate"):
        od.exact(game)


def rolls(rng):
    return len(set(rng.die(20) for _ in range(20)))  # noqa: C401


def drifts(rng):
    place = 1
    while place:
        place += 1 if rng.chance(0.6) else -1
    return 0


@pytest.mark.parametrize("model", [rolls, drifts, lambda rng: rng.below(2**64)])
def test_a_game_past_the_limits_is_refused(model):
    with pytest.raises(od.Unsolvable, match=r"(?s)too large.*Simulate"):
        od.exact(model, max_states=2000)


def test_a_loop_with_no_way_out_is_an_error():
    def stuck(rng):
        if rng.below(1000) == 7:
            while rng.die(6) != 7:
                pass
        return 0

    with pytest.raises(od.ModelError, match=r"(?s)never ends.*while rng.die"):
        od.exact(stuck)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda: [][0], "raised IndexError"),
        (lambda: None, "returned None"),
        (lambda: (1, 2), "same"),
    ],
)
def test_a_fault_is_found_however_rare(fault, message):
    def game(rng):
        return fault() if all(rng.die(6) == 6 for _ in range(30)) else 0

    with pytest.raises(od.ModelError, match=message):
        od.exact(game)


def test_impure_models_are_refused():
    deck = [1, 2, 3]

    def deals_from_a_global(rng):
        if rng.below(1000) == 7:
            deck.append(4)
        return len(deck)

    with pytest.raises(od.ModelError, match="changes `deck`"):
        od.exact(deals_from_a_global)
    with pytest.raises(od.ModelError, match="draws from"):
        od.exact(lambda rng: random.SystemRandom().randint(1, 6))


def test_a_rare_drop_keeps_its_fractions_short():
    def kills(rng):
        count = 1
        while not rng.chance(1 / 200):
            count += 1
        return count

    result = od.exact(kills)
    assert result.mean == pytest.approx(200, rel=1e-11)
    assert result.probabilities[3] == Fraction(199**2, 200**3)
    assert 0 <= Fraction(199**4999, 200**5000) - result.probabilities[5000] < 1e-40
    assert max(p.denominator.bit_length() for p in result.probabilities.values()) < 1200


def test_a_finite_game_whose_fractions_outgrow_the_memory_is_not_shown_as_exact(monkeypatch):
    def kills(rng):
        return next((count for count in range(300) if rng.chance(1 / 200)), 300)

    exact = od.exact(kills)
    monkeypatch.setattr("oddsmith.solver.chains.absorbing.MOST_BITS", 10**5)
    rounded = od.exact(kills)
    assert exact.is_exact
    assert 0 < rounded.unexplored < 1e-30
    assert rounded.mean == float(exact.mean)


def test_a_mean_does_not_settle_however_rare_the_endless_prize():
    def side_bet(rng, factor):
        if not rng.chance(1e-9):
            return 1000
        prize = 1
        while rng.chance(0.5):
            prize *= factor
        return prize

    assert od.exact(side_bet, params={"factor": 2}).settles == (False, False)
    assert od.exact(side_bet, params={"factor": 1.5}).settles == (True, False)
    assert od.exact(side_bet, params={"factor": 1.25}).settles == (True, True)
