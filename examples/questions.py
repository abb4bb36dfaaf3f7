"""Models that return labels, named outputs and a list, and one with settings to sweep."""

import random
from collections import Counter

HANDS = {
    (5,): "five of a kind",
    (4, 1): "four of a kind",
    (3, 2): "full house",
    (3, 1, 1): "three of a kind",
    (2, 2, 1): "two pairs",
    (2, 1, 1, 1): "one pair",
}


def poker_dice():
    counts = Counter(random.randint(1, 6) for _ in range(5))
    return HANDS.get(tuple(sorted(counts.values(), reverse=True)), "nothing")


def two_dice():
    return random.randint(1, 6) + random.randint(1, 6)


def craps():
    point, rolls = two_dice(), 1
    if point in (2, 3, 7, 11, 12):
        return {"won": point in (7, 11), "rolls": rolls}
    while True:
        total, rolls = two_dice(), rolls + 1
        if total in (7, point):
            return {"won": total == point, "rolls": rolls}


def landings(turns=3):
    visits, square = [0] * 20, 0
    for _ in range(turns):
        square = (square + two_dice()) % 20
        visits[square] += 1
    return visits


def damage(armour=15, bonus=3):
    roll = random.randint(1, 20)
    if roll < 20 and roll + bonus < armour:
        return 0
    return sum(random.randint(1, 8) for _ in range(2 if roll == 20 else 1)) + bonus
