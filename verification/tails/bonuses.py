"""Games in which a rare trigger leads to a prize that is computed, with their true means."""

import math
import random
from collections import Counter
from dataclasses import dataclass
from functools import cache
from math import comb

PRIZES = {3: 10, 4: 100, 5: 2500, 6: 8_000_000}
TICKET = {4, 8, 15, 16, 23, 42}
LEGS = [
    (0.3, 3.2),
    (0.25, 3.8),
    (0.2, 4.7),
    (0.1, 9.5),
    (0.15, 6.3),
    (0.2, 4.8),
    (0.1, 9.4),
    (0.3, 3.1),
]
DECK = [(rank, suit) for rank in range(2, 15) for suit in "shdc"]


def lotto_by_sets(rng):
    return PRIZES.get(len(TICKET & set(rng.sample(range(1, 50), 6))), 0)


class Machine:
    STRIP = ("S",) + ("7",) * 4 + ("BAR",) * 10 + ("bell",) * 20 + ("cherry",) * 25
    PAYS = {"7": 200, "BAR": 30, "bell": 5, "cherry": 3}  # noqa: RUF012

    def spin(self, rng):
        line = [rng.choice(self.STRIP) for _ in range(3)]
        return (self.PAYS.get(line[0], 0) if line[0] == line[1] == line[2] else 0), line.count("S")

    def play(self, rng):
        win, scatters = self.spin(rng)
        if scatters == 3:
            left = 50
            while left:
                left -= 1
                free_win, scatters = self.spin(rng)
                win += free_win * 500
                if scatters >= 1:
                    left += 10
        return win


MACHINE = Machine()


def rare_retriggers(rng):
    return MACHINE.play(rng)


def powers_of_four(rng):
    steps = 0
    while steps < 12 and rng.chance(0.25):
        steps += 1
    return 0.2 * 4**steps if steps else 0


@dataclass(frozen=True)
class Item:
    name: str
    weight: float
    value: float


BANNER = [
    Item("common", 90, 0.1),
    Item("rare", 9, 1),
    Item("epic", 0.99995, 20),
    Item("mythic", 0.00005, 400_000),
]


def banner():
    pulled = random.choices(BANNER, weights=[item.weight for item in BANNER], k=10)
    return sum(item.value for item in pulled)


def mystery_respins(rng):
    win = 3 if rng.below(5) == 0 else 0
    if rng.below(250_000) == 0:
        coins, lives, total = 6, 3, 6 * 2000
        while lives and coins < 15:
            new = 0
            for _ in range(15 - coins):
                if rng.chance(0.08):
                    new += 1
                    total += rng.choice([1000, 2000, 5000, 10_000])
            coins += new
            lives = 3 if new else lives - 1
        if coins == 15:
            total *= 10
        win += total
    return win


def parlay_book(rng):
    owed = 1.0
    for chance, odds in LEGS:
        if not rng.chance(chance):
            return 1.0
        owed *= odds
    return 1.0 - owed


def progressive_stud(rng):
    hand = rng.sample(DECK, 5)
    ranks = sorted(rank for rank, _ in hand)
    flush = len({suit for _, suit in hand}) == 1
    straight = len(set(ranks)) == 5 and (ranks[4] - ranks[0] == 4 or ranks == [2, 3, 4, 5, 14])
    shape = sorted(Counter(ranks).values())
    if flush and straight:
        meter = rng.uniform(100_000, 300_000)
        return meter - 1 if ranks[0] == 10 else 0.1 * meter - 1
    if shape == [1, 4]:
        return 499
    if shape == [2, 3]:
        return 99
    return 49 if flush else -1


@cache
def _respins_pay(coins, lives):
    if coins == 15 or not lives:
        return (12_000 + (coins - 6) * 4500) * (10 if coins == 15 else 1)
    empty = 15 - coins
    return sum(
        comb(empty, new)
        * 0.08**new
        * 0.92 ** (empty - new)
        * _respins_pay(coins + new, 3 if new else lives - 1)
        for new in range(empty + 1)
    )


_SPIN_PAYS = sum(pay * (Machine.STRIP.count(it) / 60) ** 3 for it, pay in Machine.PAYS.items())
_FREE_SPINS = 50 / (1 - 10 * (1 - (59 / 60) ** 3))
MEANS = {
    lotto_by_sets: sum(pay * comb(6, k) * comb(43, 6 - k) for k, pay in PRIZES.items())
    / comb(49, 6),
    rare_retriggers: _SPIN_PAYS * (1 + 500 * _FREE_SPINS / 60**3),
    powers_of_four: 0.2 * (11 * 0.75 + 1),
    banner: 10 * sum(item.weight * item.value for item in BANNER) / 100,
    mystery_respins: 0.6 + _respins_pay(6, 3) / 250_000,
    parlay_book: 1 - math.prod(chance * odds for chance, odds in LEGS),
    progressive_stud: (4 * 2e5 + 36 * 2e4 + 624 * 500 + 3744 * 100 + 5108 * 50) / comb(52, 5) - 1,
}
