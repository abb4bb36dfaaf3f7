"""A 6x5 tumble game: 8+ anywhere pays, multiplier bombs in free spins."""

from collections import Counter
from typing import NamedTuple

import oddsmith as od

PAYS = {
    "heart": (10, 25, 50),
    "square": (2.5, 10, 25),
    "pentagon": (2, 5, 15),
    "oval": (1.5, 2, 12),
    "apple": (1, 1.5, 10),
    "plum": (0.8, 1.2, 8),
    "melon": (0.5, 1, 5),
    "grapes": (0.4, 0.9, 4),
    "banana": (0.25, 0.75, 2),
}
SCATTER_PAYS = {4: 3, 5: 5, 6: 100}
WEIGHTS = dict(
    heart=45,
    square=60,
    pentagon=70,
    oval=80,
    apple=105,
    plum=120,
    melon=140,
    grapes=165,
    banana=195,
    lolly=17,
)
BASE = od.Discrete(WEIGHTS)
FREE = od.Discrete({**WEIGHTS, "bomb": 42})
BOMB = od.Discrete({2: 300, 3: 200, 4: 150, 5: 120, 8: 80, 10: 60, 15: 35, 25: 25, 50: 12, 100: 6})
MAX_WIN = 21100


class Round(NamedTuple):
    win: float
    base: float
    free: float
    triggered: bool
    capped: bool


def pay(symbol, count):
    return PAYS[symbol][0 if count < 10 else 1 if count < 12 else 2]


def tumble(rng, table):
    grid = [[rng.draw(table) for _ in range(5)] for _ in range(6)]
    win = 0.0
    while True:
        counts = Counter(symbol for reel in grid for symbol in reel)
        winners = {s for s, n in counts.items() if n >= 8 and s in PAYS}
        if not winners:
            return win, counts["lolly"], counts["bomb"]
        win += sum(pay(s, counts[s]) for s in winners)
        for i, reel in enumerate(grid):
            kept = [s for s in reel if s not in winners]
            grid[i] = [rng.draw(table) for _ in range(5 - len(kept))] + kept


def free_spins(rng):
    left, total = 10, 0.0
    while left and total < MAX_WIN:
        left -= 1
        win, scatters, bombs = tumble(rng, FREE)
        if win and bombs:
            win *= sum(rng.draw(BOMB) for _ in range(bombs))
        total += win + SCATTER_PAYS.get(min(scatters, 6), 0)
        if scatters >= 3:
            left += 5
    return total


def model(rng):
    base, scatters, _ = tumble(rng, BASE)
    base += SCATTER_PAYS.get(min(scatters, 6), 0)
    free = free_spins(rng) if scatters >= 4 else 0.0
    win = min(base + free, MAX_WIN)
    return Round(win, base, win - base, scatters >= 4, win >= MAX_WIN)


def buy(rng):
    return min(3 + free_spins(rng), MAX_WIN) / 100
