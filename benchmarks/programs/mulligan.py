"""P(1CC on turn 3 | 3 lands), 60 cards, 25 lands, London mulligan.

Right answer: P(cast) = 0.83868793; about 92.5 % given the lands.
"""

from collections import Counter
from typing import NamedTuple


class Game(NamedTuple):
    cast: bool
    enough_lands: bool


def model(rng, sources=18, lands=25, turn=3, pips=2):
    decklist = {"Island": sources, "Mountain": lands - sources, "Spell": 60 - lands}
    for size in (7, 6, 5, 4):
        library = [card for card, n in decklist.items() for _ in range(n)]
        rng.shuffle(library)
        hand = Counter(library[:7])
        library = library[7:]
        for _ in range(7 - size):
            if hand["Spell"] > size // 2:
                hand["Spell"] -= 1
            elif hand["Mountain"]:
                hand["Mountain"] -= 1
            else:
                hand["Island"] -= 1
        if 2 <= hand["Island"] + hand["Mountain"] <= (5 if size == 7 else 4):
            break
    hand.update(library[: turn - 1])
    enough = hand["Island"] + hand["Mountain"] >= turn
    return Game(enough and hand["Island"] >= pips, enough)
