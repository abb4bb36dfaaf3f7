import math
from fractions import Fraction
from math import comb

import numpy as np
import pytest

import oddsmith as od
from examples import chutes_and_ladders
from examples.ability_score import ability_score
from examples.chuck_a_luck import chuck_a_luck
from examples.craps import craps, roll
from examples.exploding_die import exploding_die
from examples.gamblers_ruin import reaches_goal
from examples.many_dice import total
from examples.opening_hand import lands_in_hand
from examples.soft_pity import pulls_needed
from examples.st_petersburg import st_petersburg
from examples.two_dice import larger_of_two


def rolls_of_craps(rng):
    point, rolls = roll(rng), 1
    if point in (2, 3, 7, 11, 12):
        return rolls
    while roll(rng) not in (point, 7):
        rolls += 1
    return rolls + 1


@pytest.mark.parametrize(
    ("model", "mean"),
    [
        (larger_of_two, Fraction(161, 36)),
        (craps, Fraction(244, 495)),
        (chuck_a_luck, Fraction(-17, 216)),
        (ability_score, Fraction(15869, 1296)),
    ],
)
def test_published_means(model, mean):
    result = od.exact(model)
    assert (result.mean, type(result.mean)) == (mean, Fraction)
    assert result.is_exact
    assert result.unexplored == 0
    assert sum(result.probabilities.values()) == 1


def test_the_pity_timer():
    chances, alive = {}, Fraction(1)
    for pull in range(1, 91):
        chances[pull] = alive * min(1, Fraction(6, 1000) + Fraction(6, 100) * max(0, pull - 73))
        alive -= chances[pull]
    result = od.exact(pulls_needed)
    assert result.probabilities == chances
    assert float(result.mean) == pytest.approx(62.29733204, abs=5e-9)
    assert not result.notes


@pytest.mark.parametrize(("bank", "goal"), [(20, 100), (500, 3000)])
def test_gamblers_ruin(bank, goal):
    odds = Fraction(20, 18)
    result = od.exact(reaches_goal, params={"bank": bank, "goal": goal})
    assert result.mean == (odds**bank - 1) / (odds**goal - 1)


def test_a_hundred_dice():
    ways = np.array([1], object)
    for _ in range(100):
        ways = np.convolve(ways, np.ones(6, object))
    expected = {100 + extra: Fraction(count, 6**100) for extra, count in enumerate(ways)}
    assert od.exact(total).probabilities == expected


def card_by_card(rng):
    deck, lands = [1] * 24 + [0] * 36, 0
    for _ in range(7):
        lands += deck.pop(rng.below(len(deck)))
    return lands


def off_the_top(rng):
    deck = [1] * 24 + [0] * 36
    rng.shuffle(deck)
    hand, deck = deck[:7], deck[7:]
    return sum(hand)


@pytest.mark.parametrize("model", [lands_in_hand, card_by_card, off_the_top])
def test_a_hand_is_hypergeometric(model):
    expected = {k: Fraction(comb(24, k) * comb(36, 7 - k), comb(60, 7)) for k in range(8)}
    assert od.exact(model).probabilities == expected


def test_a_full_house_with_an_array_as_state():
    def full_house(rng):
        held = np.zeros(13, int)
        for drawn in range(5):
            card = rng.below(52 - drawn)
            held[np.searchsorted(np.cumsum(4 - held), card, side="right")] += 1
            held.sort()
        return held[-1] == 3 and held[-2] == 2

    assert od.exact(full_house).mean == Fraction(6, 4165)


def test_the_exploding_die():
    result = od.exact(exploding_die)
    assert (result.mean, result.variance) == (Fraction(21, 5), Fraction(266, 25))
    assert result.probabilities[7] == Fraction(1, 36)
    assert 0 < result.unexplored < 1e-15
    assert result.unexplored + sum(result.probabilities.values()) == 1
    assert not result.is_exact
    assert "21/5" in str(result)
    assert "unexplored" in repr(result)


def test_chutes_and_ladders():
    result = od.exact(chutes_and_ladders.turns_needed)
    assert result.mean == pytest.approx(39.22512230823, abs=1e-9)


def test_the_rolls_of_craps():
    assert od.exact(rolls_of_craps).mean == Fraction(557, 165)


def test_a_coupon_collector_with_a_set():
    def boxes(rng):
        seen, bought = set(), 0
        while len(seen) < 4:
            seen.add(rng.choice(["ace", "king", "queen", "jack"]))
            bought += 1
        return bought

    assert od.exact(boxes).mean == Fraction(25, 3)


def test_st_petersburg_has_no_mean():
    result = od.exact(st_petersburg)
    with pytest.raises(od.Unsolvable, match=r"mean .* does not settle"):
        _ = result.mean
    assert result.quantile(0.75) == 4
    assert "does not settle" in str(result)


@pytest.mark.parametrize(("growth", "mean"), [(1.5, 2), (1.8, 5), (2, None), (3, None)])
def test_a_mean_can_settle_where_the_variance_does_not(growth, mean):
    def pot(rng):
        size = 1.0
        while rng.chance(0.5):
            size *= growth
        return size

    result = od.exact(pot)
    assert result.settles == (mean is not None, False)
    if mean:
        assert result.mean == pytest.approx(mean, rel=1e-9)


def test_a_prize_far_down_an_endless_game_still_counts():
    def streak(rng):
        sixes = 0
        while rng.die(6) == 6:
            sixes += 1
        return 1 + 6**30 * (sixes >= 30)

    assert od.exact(streak).mean == pytest.approx(2, rel=1e-12)


def test_recursion_in_the_last_call_is_a_cycle():
    def deuce(rng, lead=0):
        if abs(lead) == 2:
            return lead > 0
        return deuce(rng, lead + (1 if rng.chance(0.6) else -1))

    assert od.exact(deuce).mean == Fraction(9, 13)


def test_other_recursion_is_explored():
    def explode(rng):
        face = rng.die(6)
        return face + explode(rng) if face == 6 else face

    assert od.exact(explode).mean == pytest.approx(4.2, abs=1e-12)


def test_a_walk_on_a_grid_against_linear_algebra():
    def leaves_east(rng):
        x, y = 2, 3
        while 0 < x < 9 and 0 < y < 9:
            dx, dy = rng.choice([(1, 0), (-1, 0), (0, 1), (0, -1)])
            x, y = x + dx, y + dy
        return x == 9

    line = np.eye(8, k=1) + np.eye(8, k=-1)
    moves = (np.kron(line, np.eye(8)) + np.kron(np.eye(8), line)) / 4
    chances = np.linalg.solve(np.eye(64) - moves, np.repeat([0] * 7 + [1 / 4], 8))
    result = od.exact(leaves_east)
    assert result.is_exact
    assert math.isclose(result.mean, chances[1 * 8 + 2], rel_tol=1e-12)
