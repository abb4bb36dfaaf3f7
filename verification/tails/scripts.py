"""Games with rare large prizes, written on `random` and NumPy. MEANS has each one's true mean."""

import random
from math import comb

import numpy as np

from verification.tails import basic

COINS = {1: 400, 2: 250, 3: 150, 5: 100, 10: 50, 20: 30, 50: 8, 500: 0.1}
LOOT = [("scrap", 0, 7e6), ("relic", 2_000_000, 3), ("coin", 1, 2.9e6), ("gem", 20, 1e5)]
SYMBOLS, WEIGHTS, PAYS = range(5), [12, 9, 6, 3, 2], basic.PAYS.tolist()
GENERATOR = np.random.default_rng()


def coin():
    return random.choices(list(COINS), COINS.values())[0]


def hold_and_win_script():
    grid = [coin() if random.random() < 0.12 else 0 for _ in range(15)]
    if sum(cell > 0 for cell in grid) < 6:
        return 0
    respins = 3
    while respins and not all(grid):
        respins -= 1
        for i in range(15):
            if not grid[i] and random.random() < 0.04:
                grid[i] = coin()
                respins = 3
    return sum(grid) + (5000 if all(grid) else 0)


def cascade_script():
    win, times = 0.0, 1
    while random.random() < 0.4:
        win += 0.5 * times
        times = min(2 * times, 2**20)
    return win


def slot_script():
    line = random.choices(SYMBOLS, WEIGHTS, k=5)
    run = next((at for at in range(5) if line[at] != line[0]), 5)
    return PAYS[line[0]][run - 3] if run >= 3 else 0


def lotto_script():
    return basic.LOTTO[len(set(random.sample(range(1, 50), 6)) & {4, 8, 15, 16, 23, 42})]


def chests():
    """The relic lies in the middle of the range of the draw."""
    total = 0
    for _ in range(12):
        roll = random.uniform(0, sum(weight for _, _, weight in LOOT))
        for _, worth, weight in LOOT:
            if (roll := roll - weight) < 0:
                total += worth
                break
    return total


def parlay():
    """Nothing is paid short of all the legs."""
    legs = sum(random.random() * 100 < 35 for _ in range(14))
    return 1_500_000 if legs == 14 else int(random.random() < 0.3)


def shots():
    return 3.0 ** int(GENERATOR.binomial(12, 0.2))


MEANS = {
    hold_and_win_script: basic.MEANS[basic.hold_and_win],
    cascade_script: basic.MEANS[basic.cascade],
    slot_script: basic.MEANS[basic.slot],
    lotto_script: basic.MEANS[basic.lotto],
    chests: 12 * sum(it * weight for _, it, weight in LOOT) / sum(it for _, _, it in LOOT),
    parlay: 0.35**14 * 1_500_000 + (1 - 0.35**14) * 0.3,
    shots: sum(comb(12, k) * 0.2**k * 0.8 ** (12 - k) * 3**k for k in range(13)),
}
