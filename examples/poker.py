"""Five cards from a shuffled deck. A full house comes up 6 times in 4,165, or 0.144 %.

`exact` needs only the 6,175 combinations of ranks, as the suits and the order are never read.
"""

from collections import Counter

DECK = [(rank, suit) for rank in range(2, 15) for suit in ("clubs", "diamonds", "hearts", "spades")]


def full_house(rng):
    deck = list(DECK)  # a copy, because every trial must start from the same deck
    rng.shuffle(deck)
    ranks = Counter(rank for rank, suit in deck[:5])
    return sorted(ranks.values()) == [2, 3]
