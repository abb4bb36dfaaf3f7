import random
from collections import Counter


def yahtzee():
    """Five of a kind within three rolls, always keeping the commonest face."""
    kept = []
    for _ in range(3):
        dice = kept + [random.randint(1, 6) for _ in range(5 - len(kept))]
        face, count = Counter(dice).most_common(1)[0]
        kept = [face] * count
    return count == 5
