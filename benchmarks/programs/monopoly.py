"""Share of rolls ending on each square (Project Euler 84 rules).

Jail 6.24 %, Illinois (24) 3.18 %, Go 3.09 %.
"""

from collections import deque

CHANCE = [0, 10, 11, 24, 39, 5, "rail", "rail", "utility", "back"] + [None] * 6
CHEST = [0, 10] + [None] * 14


def visits(rng, rolls):
    chance, chest = list(CHANCE), list(CHEST)
    rng.shuffle(chance)
    rng.shuffle(chest)
    chance, chest = deque(chance), deque(chest)
    counts = [0] * 40
    pos = doubles = 0
    for _ in range(rolls):
        a, b = rng.die(6), rng.die(6)
        doubles = doubles + 1 if a == b else 0
        pos = (pos + a + b) % 40
        if doubles == 3:
            pos, doubles = 10, 0
        if pos in (7, 22, 36):
            card = chance[0]
            chance.rotate(-1)
            if card == "rail":
                pos = {7: 15, 22: 25, 36: 5}[pos]
            elif card == "utility":
                pos = 28 if pos == 22 else 12
            elif card == "back":
                pos -= 3
            elif card is not None:
                pos = card
        if pos in (2, 17, 33):
            card = chest.popleft()
            chest.append(card)
            if card is not None:
                pos = card
        if pos == 30:
            pos = 10
        counts[pos] += 1
    return counts


def as_list(rng, rolls=1000):
    return [n / rolls for n in visits(rng, rolls)]


def model(rng, rolls=1000):
    return tuple(n / rolls for n in visits(rng, rolls))
