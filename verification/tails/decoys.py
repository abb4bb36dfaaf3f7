"""Games whose prize comes with a score that says little about it, with their true means.

A climb raises the score, and so it misses most of the ways to win.
"""

import numpy as np
from scipy.stats import binom

from verification.tails import pastimes

PRIZE = 10_000_000


def crawl(rng):
    """The roguelike again, but every die is rolled, so a trial's length gives no hint either."""
    health, gold = pastimes.MAX_HP, 0
    for room in range(2 * pastimes.FLOORS):
        depth, kind = room // 2 + 1, rng.choice(pastimes.ROOMS)
        attack, bite, fall = rng.die(20), rng.die(8), rng.die(6)
        if health <= 0:
            continue
        if kind == "monster":
            health -= bite + depth if attack < 8 + depth // 2 else 0
            gold += 2
        elif kind == "trap":
            health -= fall + depth
        elif kind == "fountain":
            health = min(pastimes.MAX_HP, health + 3)
        else:
            gold += 5
    return gold + (pastimes.AMULET if health > 0 else 0)


def race(rng):
    square, coins = 0, 0
    for _ in range(12):
        square += (roll := rng.die(6))
        if roll % 2 == 0:
            coins += rng.die(4)
    return coins + (PRIZE if square >= 68 else 0)


def tower(rng):
    health, loot = 30, 0
    for _ in range(25):
        health -= (monster := rng.die(6)) - 1
        loot += monster**2 if rng.chance(0.5) else 0
        if health <= 0:
            return loot
    return loot + PRIZE


def all_odd(rng):
    rolls = [rng.die(6) for _ in range(18)]
    return sum(rolls) + (PRIZE if all(each % 2 for each in rolls) else 0)


def margin_call(rng):
    cash, bad_days = 0, 0
    for _ in range(30):
        cash += rng.die(6) - 3
        bad_days += rng.chance(0.2)
    return cash - (PRIZE if bad_days >= 19 else 0)


def _sum_below(dice, limit):
    """The chance that so many dice, numbered from 0 to 5, add up to less than the limit."""
    return float(np.polynomial.polynomial.polypow(np.full(6, 1 / 6), dice, 30)[:limit].sum())


MEANS = {
    crawl: pastimes.MEANS[pastimes.roguelike],
    race: 12 * 2.5 / 2 + PRIZE * _sum_below(12, 5),
    tower: 91 / 12 * sum(_sum_below(it, 30) for it in range(25)) + PRIZE * _sum_below(25, 30),
    all_odd: 63 + PRIZE / 2**18,
    margin_call: 15 - PRIZE * binom.sf(18, 30, 0.2),
}
