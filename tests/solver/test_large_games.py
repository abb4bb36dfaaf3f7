"""Games that are solved only because of their structure, against formulas and plain recursions."""

import itertools
import random
from collections import Counter
from fractions import Fraction
from functools import cache
from math import comb, perm

import pytest

import oddsmith as od
from benchmarks.programs import baccarat, encounter, gacha, mulligan, risk
from examples.exploding_die import exploding_die
from examples.poker import full_house


def test_a_full_house():
    assert od.exact(full_house).mean == Fraction(6, 4165)


def test_baccarat_from_cards_that_are_strings():
    assert od.exact(baccarat.strings).mean == Fraction(-114753351728, 10847218479825)


def test_a_mulligan():
    assert float(od.exact(mulligan.model).mean) == pytest.approx(0.83868793, abs=1e-8)


def test_risk_against_a_recursion():
    @cache
    def losses(attack, defence):
        rolls = Counter()
        for dice in itertools.product(range(6), repeat=attack + defence):
            pairs = zip(sorted(dice[:attack])[::-1], sorted(dice[attack:])[::-1], strict=False)
            rolls[sum(x <= y for x, y in pairs)] += Fraction(1, 6 ** len(dice))
        return rolls

    @cache
    def wins(attackers, defenders):
        if not (attackers and defenders):
            return int(not defenders)
        attack, defence = min(3, attackers), min(2, defenders)
        return sum(
            chance * wins(attackers - lost, defenders - min(attack, defence) + lost)
            for lost, chance in losses(attack, defence).items()
        )

    assert od.exact(risk.model).mean == wins(30, 30)


def test_the_best_three_of_ten_dice_whose_first_is_read_afterwards():
    def best(rng):
        dice = [rng.die(6) for _ in range(10)]
        return sum(sorted(dice)[-3:]), dice[0]

    expected = Counter()
    for rest in itertools.combinations_with_replacement(range(1, 7), 9):
        ways, left = 1, 9
        for count in Counter(rest).values():
            ways, left = ways * comb(left, count), left - count
        for first in range(1, 7):
            expected[sum(sorted((first, *rest))[-3:]), first] += Fraction(ways, 6**10)
    assert od.exact(best, compile=False).joint == expected


class Card:
    def __init__(self, rank, suit):
        self.rank, self.suit = rank, suit

    def is_ace(self):
        return self.rank == "A"


def test_a_deck_of_objects_that_the_trial_makes():
    def aces():
        deck = [Card(rank, suit) for suit in "SHDC" for rank in "A23456789TJQK"]
        return sum(card.is_ace() for card in random.sample(deck, 13))

    expected = {k: Fraction(comb(4, k) * comb(48, 13 - k), comb(52, 13)) for k in range(5)}
    assert od.exact(aces).probabilities == expected


def test_a_deck_that_is_shuffled_again_without_its_first_cards():
    def aces(rng):
        deck = ["ace"] * 4 + ["other"] * 48
        rng.shuffle(deck)
        first = [deck.pop(), deck.pop()]
        rng.shuffle(deck)
        return (first + deck[:3]).count("ace")

    expected = {k: Fraction(comb(4, k) * comb(48, 5 - k), comb(52, 5)) for k in range(5)}
    assert od.exact(aces).probabilities == expected


def test_a_helper_is_solved_once():
    def score(rng):
        return sum(sorted(rng.die(6) for _ in range(4))[1:])

    def best_of_six(rng):
        scores = [score(rng) for _ in range(6)]
        return max(scores)

    assert od.exact(best_of_six).at_least(18) == 1 - (1 - Fraction(21, 1296)) ** 6


@pytest.mark.parametrize(
    ("model", "params"), [(encounter.duel, {}), (gacha.within, {"pulls": 150}), (exploding_die, {})]
)
def test_floats_are_within_their_stated_error(model, params, tmp_path):
    exact, floats = (od.exact(model, params=params, fractions=it) for it in (True, False))
    assert 0 < floats.error < 1e-8
    assert (type(floats.mean), floats.is_exact) == (float, False)
    for outcome, chance in exact.probabilities.items():
        slack = floats.error * chance + floats.unexplored + exact.unexplored
        assert abs(floats.probabilities.get(outcome, 0) - chance) <= slack
    for result in exact, floats:
        result.save(tmp_path / "odds.json")
        assert od.load(tmp_path / "odds.json") == result


def test_floats_keep_a_vast_prize_in_the_far_tail():
    def streak(rng):
        hits = total = 0
        for _ in range(60):
            hits += rng.chance(0.25)
            total += rng.below(3)
        return 4**60 * (hits == 60) + (total < 0)

    assert od.exact(streak, fractions=False).mean == pytest.approx(1, rel=1e-9)


def test_counters_that_are_joined_scaled_and_subtracted():
    def game(rng):
        total = 0
        for _ in range(3):
            total += exploding_die(rng)
        misses = 0
        while rng.chance(0.5):
            misses += 1
        return 2 * total - misses, misses

    result = od.exact(game)
    assert (result.mean, result.variance) == (Fraction(126, 5) - 1, 12 * Fraction(266, 25) + 2)
    assert (result[1].mean, result[1].variance) == (1, 2)
    assert result.joint[6, 0] == Fraction(1, 2 * 6**3)


def test_a_counter_that_is_read_has_no_exact_mean():
    def capped(rng):
        return min(exploding_die(rng), 1000)

    assert od.exact(capped).mean == pytest.approx(4.2, abs=1e-12)
    assert not od.exact(capped).has_exact_moments


def test_a_wait_too_long_to_list_still_has_its_mean(monkeypatch):
    monkeypatch.setattr("oddsmith.solver.chains.counters.MOST_STEPS", 10**4)

    def tickets(rng):
        bought = 1
        while not rng.chance(1e-7):
            bought += 1
        return bought

    result = od.exact(tickets)
    assert (result.mean, result.has_quantiles) == (10**7, False)
    assert "10000000" in str(result)
    with pytest.raises(od.Unsolvable, match="unexplored"):
        result.quantile(0.5)


def test_a_refusal_names_the_variable_and_the_line():
    def rises(rng):
        history = [0]
        for _ in range(30):
            history.append(history[-1] + rng.die(6))
        return history[5] * history[-1] > 2000

    with pytest.raises(od.Unsolvable, match=r"(?s)`history` has [\d,]+ values at.*history.append"):
        od.exact(rises, max_states=10**4)


def test_a_wrong_solution_is_not_returned(monkeypatch):
    monkeypatch.setattr("oddsmith.solver.machine.twins.in_order", lambda items: [*items])

    def lowest(rng):
        deck = [1, 2, 3]
        rng.shuffle(deck)
        return sorted(deck)[0]

    assert od.exact(lowest).probabilities == {1: 1}


def test_a_lottery_in_sets():
    def matches():
        drawn = set(random.sample(range(1, 70), 5))
        return len({7, 14, 23, 41, 62} & drawn), len(drawn - {1}), len(drawn.intersection({2, 7}))

    result = od.exact(matches)
    expected = {k: Fraction(comb(5, k) * comb(64, 5 - k), comb(69, 5)) for k in range(6)}
    assert result.probabilities == expected
    assert (result[1].mean, result[2].mean) == (5 - Fraction(5, 69), Fraction(10, 69))


def test_a_lottery_with_a_random_ticket():
    def matches():
        ticket, drawn = (set(random.sample(range(1, 50), 6)) for _ in range(2))
        return len(ticket & drawn)

    expected = {k: Fraction(comb(6, k) * comb(43, 6 - k), comb(49, 6)) for k in range(7)}
    assert od.exact(matches).probabilities == expected


def birthdays_in_a_list():
    days = [random.randint(1, 365) for _ in range(23)]
    return len(set(days)) < len(days)


def birthdays_one_by_one(rng):
    seen = set()
    for _ in range(23):
        if (day := rng.die(365)) in seen:
            return True
        seen.add(day)
    return False


@pytest.mark.parametrize("model", [birthdays_in_a_list, birthdays_one_by_one])
def test_shared_birthdays(model):
    assert od.exact(model).mean == 1 - Fraction(perm(365, 23), 365**23)


def test_fifty_coupons():
    def boxes(rng):
        seen, bought = set(), 0
        while len(seen) < 50:
            seen.add(rng.below(50))
            bought += 1
        return bought

    assert od.exact(boxes).mean == sum(Fraction(50, k) for k in range(1, 51))


def test_a_history_that_grows_is_refused_before_it_fills_the_limit():
    def penney(rng):
        flips = ""
        while not flips.endswith(("THH", "HHT")):
            flips += rng.choice("HT")
        return flips.endswith("THH")

    with pytest.raises(od.Unsolvable, match=r"multiply with every round.*`flips`"):
        od.exact(penney, max_states=10**5, compile=False)
