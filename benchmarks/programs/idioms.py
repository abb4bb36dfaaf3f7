"""One everyday idiom each: which compile?"""

import heapq
import itertools
from collections import defaultdict
from dataclasses import dataclass

CARDS = [r + s for r in "23456789TJQKA" for s in "SHDC"]
VALUE = {r: i for i, r in enumerate("23456789TJQKA")}
ROW = "HHSSSH"
HERO = {"name": "Fighter", "hp": 31}


@dataclass(frozen=True)
class Card:
    rank: int
    suit: str


DECK = [Card(r, s) for r in range(13) for s in "SHDC"]


def card_first_letter(rng):
    return VALUE[rng.choice(CARDS)[0]]


def card_unpack(rng):
    r, s = rng.choice(CARDS)
    return s == "S"


def strategy_row(rng):
    return ROW[rng.below(6)] == "S"


def prebuilt_card_objects(rng):
    deck = list(DECK)
    rng.shuffle(deck)
    return deck.pop().rank


def mixed_dict_literal(rng):
    c = {"name": "Fighter", "hp": 31}
    c["hp"] -= rng.die(6)
    return c["hp"]


def mixed_dict_copy(rng):
    c = dict(HERO)
    c["hp"] -= rng.die(6)
    return c["hp"]


def heap(rng):
    h = []
    heapq.heappush(h, (rng.die(20), 1))
    heapq.heappush(h, (rng.die(20), 2))
    return heapq.heappop(h)[1]


def default_dict(rng):
    d = defaultdict(int)
    d[rng.die(6)] += 1
    return d[1]


def product(rng):
    return sum(a < b for a, b in itertools.product([rng.die(6)], [rng.die(6)]))


def fstring_log(rng):
    log = []
    x = rng.die(6)
    log.append(f"rolled {x}")
    return x


def try_except(rng):
    d = [1] * rng.below(2)
    try:
        return d.pop()
    except IndexError:
        return 0


def list_remove(rng):
    d = [1, 2, 3]
    d.remove(rng.die(3))
    return sum(d)
