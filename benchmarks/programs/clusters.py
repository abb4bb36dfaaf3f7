"""7x7 cluster pays with tumbles and multiplier spots.

The strips are made up, and the return is untuned.
"""

import random
from typing import NamedTuple


def strips(seed):
    symbols = (
        ["H1"] * 14
        + ["H2"] * 18
        + ["H3"] * 22
        + ["H4"] * 26
        + ["L1"] * 32
        + ["L2"] * 36
        + ["L3"] * 44
        + ["L4"] * 48
    )
    symbols += ["W"] * 3 + ["S"] * 3
    return [random.Random(seed + reel).sample(symbols, len(symbols)) for reel in range(7)]


BASE, FREE = strips(0), strips(10)
PAYS = {
    "H1": (5, 12.5, 25, 60),
    "H2": (2, 5, 10, 40),
    "H3": (1.3, 3.2, 7, 30),
    "H4": (1, 2.5, 6, 20),
    "L1": (0.6, 1.5, 4, 10),
    "L2": (0.4, 1.2, 3.5, 8),
    "L3": (0.2, 0.8, 2.5, 5),
    "L4": (0.1, 0.5, 1.5, 4),
}
AWARD = {4: 10, 5: 12, 6: 15, 7: 18, 8: 20}
RETRIGGER = {3: 5, 4: 8, 5: 10, 6: 12, 7: 15, 8: 18}
N, CAP = 7, 5000


class Round(NamedTuple):
    win: float
    base: float
    free: float
    triggered: bool


def clusters(grid):
    seen, found = set(), []
    for x in range(N):
        for y in range(N):
            symbol = grid[x][y]
            if (x, y) in seen or symbol not in PAYS:
                continue
            cells, todo = {(x, y)}, [(x, y)]
            while todo:
                a, b = todo.pop()
                for c, d in ((a + 1, b), (a - 1, b), (a, b + 1), (a, b - 1)):
                    if (
                        0 <= c < N
                        and 0 <= d < N
                        and (c, d) not in cells
                        and grid[c][d] in (symbol, "W")
                    ):
                        cells.add((c, d))
                        todo.append((c, d))
            seen |= cells
            if len(cells) >= 5:
                found.append((symbol, cells))
    return found


def spin(rng, reels, spots, free):
    stops = [rng.below(len(reel)) for reel in reels]
    grid = [[reel[(stop + y) % len(reel)] for y in range(N)] for reel, stop in zip(reels, stops)]
    win = 0.0
    while found := clusters(grid):
        gone = set()
        for symbol, cells in found:
            n = len(cells)
            win += PAYS[symbol][(n >= 6) + (n >= 9) + (n >= 13)] * max(
                1, sum(spots[x][y] for x, y in cells)
            )
            gone |= cells
        for x in range(N):
            kept = [grid[x][y] for y in range(N) if (x, y) not in gone]
            stops[x] -= N - len(kept)
            grid[x] = [
                reels[x][(stops[x] + y) % len(reels[x])] for y in range(N - len(kept))
            ] + kept
        if free:
            for x, y in gone:
                spots[x][y] = min(512, spots[x][y] + 1)
    return win, sum(reel.count("S") for reel in grid)


def model(rng):
    spots = [[0] * N for _ in range(N)]
    base, scatters = spin(rng, BASE, spots, False)
    left, free = AWARD.get(min(scatters, 8), 0), 0.0
    triggered = left > 0
    while left and base + free < CAP:
        win, scatters = spin(rng, FREE, spots, True)
        free += win
        left += RETRIGGER.get(min(scatters, 8), 0) - 1
    win = min(CAP, base + free)
    return Round(win, base, win - base, triggered)
