"""Games whose large prizes are rare. MEANS has each one's true mean."""

import math
from math import comb

import numpy as np

import oddsmith as od

STRIPS = np.random.default_rng(5).permuted(
    [[0] * 12 + [1] * 9 + [2] * 6 + [3] * 3 + [4] * 2] * 5, axis=1
)
PAYS = np.array([[3, 8, 20], [5, 15, 50], [10, 50, 200], [50, 300, 2000], [100, 1000, 100_000]])
KENO = (0, 0, 0, 0, 0, 2, 20, 130, 1000, 4500, 100_000)
LOTTO = (0, 0, 0, 10, 100, 2500, 5_000_000)
PLINKO = (1000, 130, 26, 9, 4, 2, 0.2, 0.2, 0.2, 0.2, 0.2, 2, 4, 9, 26, 130, 1000)
COIN = od.Discrete({1: 400, 2: 250, 3: 150, 5: 100, 10: 50, 20: 30, 50: 8, 500: 0.1})


def slot(rng):
    line = [strip[rng.below(32)] for strip in STRIPS]
    run = 1
    while run < 5 and line[run] == line[0]:
        run += 1
    return PAYS[line[0]][run - 3] if run >= 3 else 0


def keno(rng):
    balls = list(range(80))
    rng.shuffle(balls)
    return KENO[sum(1 for ball in balls[:20] if ball < 10)]


def lotto(rng):
    balls = list(range(1, 50))
    rng.shuffle(balls)
    return LOTTO[sum(1 for ball in balls[:6] if ball in (4, 8, 15, 16, 23, 42))]


def stud(rng):
    deck = list(range(52))
    rng.shuffle(deck)
    ranks = sorted(card % 13 for card in deck[:5])
    matches = sum(ranks.count(rank) for rank in ranks)
    if matches > 5:
        return {7: 0, 9: 6, 11: 9, 13: 200, 17: 400}[matches]
    flush = all(card // 13 == deck[0] // 13 for card in deck[:5])
    straight = ranks[4] - ranks[0] == 4 or ranks == [0, 1, 2, 3, 12]
    if straight and flush:
        return 20_000 if ranks[0] == 8 else 2000
    return 50 if flush else 25 if straight else 0


def hold_and_win(rng):
    grid = [rng.draw(COIN) if rng.chance(0.12) else 0 for _ in range(15)]
    if sum(cell > 0 for cell in grid) < 6:
        return 0
    respins = 3
    while respins and not all(grid):
        respins -= 1
        for i in range(15):
            if not grid[i] and rng.chance(0.04):
                grid[i] = rng.draw(COIN)
                respins = 3
    return sum(grid) + (5000 if all(grid) else 0)


def cascade(rng):
    win, times = 0.0, 1
    while rng.chance(0.4):
        win += 0.5 * times
        times = min(2 * times, 2**20)
    return win


def crash(rng):
    return min(0.99 / (1 - rng.uniform()), 1e6)


def plinko(rng):
    return PLINKO[sum(rng.below(2) for _ in range(16))]


def martingale(rng):
    bet, net = 1, 0
    for _ in range(14):
        if rng.below(37) < 18:
            return net + bet
        net, bet = net - bet, 2 * bet
    return net


MEANS = {
    slot: 0.9369699656963348,
    keno: sum(KENO[k] * comb(20, k) * comb(60, 10 - k) for k in range(11)) / comb(80, 10),
    lotto: sum(LOTTO[k] * comb(6, k) * comb(43, 6 - k) for k in range(7)) / comb(49, 6),
    stud: (
        4 * 20_000
        + 36 * 2000
        + 624 * 400
        + 3744 * 200
        + 5108 * 50
        + 10_200 * 25
        + 54_912 * 9
        + 123_552 * 6
    )
    / comb(52, 5),
    hold_and_win: 0.16622135,
    cascade: sum(0.4**k * 0.5 * min(2 ** (k - 1), 2**20) for k in range(1, 200)),
    crash: 0.99 * (1 + math.log(1e6 / 0.99)),
    plinko: sum(PLINKO[k] * comb(16, k) for k in range(17)) / 2**16,
    martingale: 1 - (38 / 37) ** 14,
}
