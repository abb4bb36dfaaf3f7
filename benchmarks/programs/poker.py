"""Five-card categories 0..8. Of 2,598,960: 1302540 1098240 123552 54912 10200 5108 3744 624 40."""

from collections import Counter

RANKS = "23456789TJQKA"
DECK = [r + s for r in RANKS for s in "SHDC"]


def evaluate(hand):
    ranks = sorted((RANKS.index(c[0]) for c in hand), reverse=True)
    if ranks == [12, 3, 2, 1, 0]:
        ranks = [3, 2, 1, 0, -1]
    groups = Counter(ranks).most_common()
    shape = [n for _, n in groups]
    order = [r for r, _ in groups]
    flush = len({c[1] for c in hand}) == 1
    straight = len(groups) == 5 and ranks[0] - ranks[4] == 4
    if straight and flush:
        return 8, order
    if shape == [4, 1]:
        return 7, order
    if shape == [3, 2]:
        return 6, order
    if flush:
        return 5, order
    if straight:
        return 4, order
    if shape == [3, 1, 1]:
        return 3, order
    if shape == [2, 2, 1]:
        return 2, order
    if shape[0] == 2:
        return 1, order
    return 0, order


def model(rng):
    deck = DECK[:]
    rng.shuffle(deck)
    return evaluate(deck[:5])[0]


def ranks_only(rng):  # suits dropped by hand; full house = 6/4165
    deck = list(range(13)) * 4
    rng.shuffle(deck)
    return sorted(Counter(deck[:5]).values()) == [2, 3]
