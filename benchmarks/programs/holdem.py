"""AsKs against QhQd, all in before the flop. Right answer: equity 46.21 %."""

from itertools import combinations

from benchmarks.programs.poker import DECK, evaluate


def best(cards):
    return max(evaluate(five) for five in combinations(cards, 5))


def model(rng, hero=("AS", "KS"), villain=("QH", "QD")):
    deck = [c for c in DECK if c not in hero + villain]
    rng.shuffle(deck)
    board = deck[:5]
    a, b = best(list(hero) + board), best(list(villain) + board)
    return 1 if a > b else 0.5 if a == b else 0
