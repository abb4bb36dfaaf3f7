"""A Yahtzee in three rolls, keeping the commonest face. Right answer: 347897/7558272 = 4.6029 %."""

from collections import Counter


def model(rng):
    kept = []
    for _ in range(3):
        dice = kept + [rng.die(6) for _ in range(5 - len(kept))]
        face, count = Counter(dice).most_common(1)[0]
        kept = [face] * count
    return count == 5
