"""9/6 Jacks or Better with a crude strategy.

Optimal play returns 99.54 %; this one somewhat less.
"""

from collections import Counter

from benchmarks.programs.poker import DECK, RANKS, evaluate

PAYS = {8: 50, 7: 25, 6: 9, 5: 6, 4: 4, 3: 3, 2: 2}


def pay(hand):
    kind, order = evaluate(hand)
    if kind == 8 and order[0] == 12:
        return 800
    if kind == 1:
        return int(order[0] >= RANKS.index("J"))
    return PAYS.get(kind, 0)


def hold(hand):
    if pay(hand) >= 4:
        return hand
    suit, n = Counter(c[1] for c in hand).most_common(1)[0]
    suited = [c for c in hand if c[1] == suit]
    royal = [c for c in suited if c[0] in "TJQKA"]
    ranks = Counter(c[0] for c in hand)
    paired = [c for c in hand if ranks[c[0]] > 1]
    if len(royal) == 4:
        return royal
    if pay(hand):
        return paired
    if len(royal) == 3:
        return royal
    if n == 4:
        return suited
    if paired:
        return paired
    return sorted((c for c in hand if c[0] in "JQKA"), key=lambda c: RANKS.index(c[0]))[:2]


def model(rng):
    deck = DECK.copy()
    rng.shuffle(deck)
    kept = hold(deck[:5])
    return pay(kept + deck[5 : 10 - len(kept)])
