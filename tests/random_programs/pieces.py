"""The classes and helpers that random programs use, and the digest of what they leave behind."""

import copy  # noqa: F401
import heapq  # noqa: F401
import itertools  # noqa: F401
import logging
import math
import operator  # noqa: F401
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from dataclasses import dataclass, field, replace  # noqa: F401
from enum import Enum
from functools import cmp_to_key, partial, reduce, total_ordering  # noqa: F401
from typing import NamedTuple

import numpy as np

PRIME = 2**31 - 1
SHARED_SET, SHARED_TABLE = frozenset({3, 11, 19, 64, -2}), {"a": 1, 2: "b", "c": None, 0: 2.5}
BYTES, SHORTS = np.array([1, 2, 100, 200], np.uint8), np.array([5, -20, 100, 500], np.int16)
FLAGS, GRID = np.array([True, False, True, True]), np.arange(12, dtype=np.int32).reshape(3, 4)


def mix(total, number):
    return (total * 1_000_003 + number % PRIME + 1) % PRIME


def digest(it):
    """A number that depends on the types, the values and the order of all that `it` holds."""
    if it is None:
        return 1
    if isinstance(it, (bool, np.bool_)):
        return mix(2 + isinstance(it, bool), int(it))
    if isinstance(it, (int, np.integer)):
        return mix(4 + width(it), int(it))
    if isinstance(it, float):
        return mix(20 + (math.copysign(1, it) < 0), hash(float(it))) if it == it else 22
    if isinstance(it, str):
        total = 23
        for letter in it:
            total = mix(total, ord(letter))
        return total
    if isinstance(it, dict):
        total = 24 + isinstance(it, Counter) + 2 * isinstance(it, defaultdict)
        total += 3 * isinstance(it, OrderedDict)
        for key, value in it.items():
            total = mix(mix(total, digest(key)), digest(value))
        return total
    if isinstance(it, (list, tuple, set, frozenset, deque, np.ndarray)):
        total = 30 + isinstance(it, (list, set)) + 2 * isinstance(it, (set, frozenset))
        total += 4 * isinstance(it, tuple) + 5 * isinstance(it, deque)
        for each in it:
            total = mix(total, digest(each))
        return total
    return it.digest()


def width(number):
    signed = isinstance(number, np.int8) + 2 * isinstance(number, np.int16)
    signed += 3 * isinstance(number, np.int32) + 4 * isinstance(number, np.int64)
    return signed + 5 * isinstance(number, np.uint8) + 6 * isinstance(number, np.uint64)


def unordered(items):
    """A digest that leaves the compiler free not to keep the order of a set."""
    return len(items) + sum(100 * (each in items) << each for each in range(20))


class Foul(Exception):
    def __init__(self, cost):
        super().__init__(cost)
        self.cost = cost


class Bust(Foul):
    pass


class BadBet(ValueError):
    pass


def blame(error):
    if isinstance(error, Foul):
        return 10 * error.cost + isinstance(error, Bust)
    lookup = isinstance(error, KeyError) + 2 * isinstance(error, IndexError)
    misuse = 3 * isinstance(error, TypeError) + 4 * isinstance(error, AttributeError)
    value = 5 * isinstance(error, ValueError) + isinstance(error, BadBet)
    return lookup + misuse + value + 7 * isinstance(error, StopIteration)


def noted(trace, value):
    """The value, with a record of when it was asked for."""
    trace.append(digest(value))
    return value


def store(rng, value, items):
    items[0] = value
    return value + rng.die(3)


def risky(rng, number):
    if number % 5 == 0:
        raise Bust(number % 7)
    if rng.chance(0.1):
        raise Foul(3) if number % 2 else BadBet("too high")
    return 12 // (number % 4)


def insist(condition):
    """Here, since pytest rewrites the assertions of a test module."""
    assert condition, "misdeal"


def tidy(rng, trace, number):
    for step in range(3):
        try:
            if risky(rng, number + step) == 4:
                continue
            if step:
                return step
        except Bust:
            break
        finally:
            trace.append(step)
    return None


def descend(rng, trace, depth):
    if depth <= 0:
        return risky(rng, rng.die(9))
    try:
        return descend(rng, trace, depth - 1) + (depth % 3 == 0 and descend(rng, trace, depth - 2))
    except Bust as bust:
        trace.append(depth)
        if bust.cost == depth:
            raise
        return 0.5


def counter(start):
    def step(by=1):
        nonlocal start
        start += by
        return start

    return step


def rolls(rng, trace, count):
    for index in range(count):
        trace.append(index)
        yield rng.die(6)
    trace.append(-1)


def leaves(rng, depth):
    if depth <= 0 or rng.chance(0.2):
        yield depth
        return
    yield from leaves(rng, depth - 1)
    yield rng.die(9)
    for each in leaves(rng, depth - 2):
        yield each + 1


def fragile(rng, items):
    for each in items:
        yield risky(rng, each) if each == 5 else each


def first_of(items):
    for each in items:
        return each
    return -1


class Suit(Enum):
    CLUBS = 1
    HEARTS = 2

    def digest(self):
        return 50 + self.value


class Point(NamedTuple):
    x: int
    y: int = 0


class Unit:
    armour = 1
    title = "unit"

    def __init__(self, rng, health):
        self.rng, self._health, self.friend, self.bag = rng, health, None, [health]
        if health % 3 == 0:
            self.charm = health

    @property
    def health(self):
        return self._health

    @health.setter
    def health(self, value):
        self._health = max(value, 0)

    @classmethod
    def fresh(cls, rng):
        return cls(rng, cls.armour + 3)

    @staticmethod
    def half(number):
        return number // 2

    def strike(self, other, bonus=0):
        other.health -= self.rng.die(4) + bonus - other.armour
        return other.health

    def __bool__(self):
        return self._health > 1

    def digest(self):
        friend = None if self.friend is None else (self.friend._health, self.friend.friend is self)
        charm = getattr(self, "charm", "none")
        return digest((self.title, self._health, self.armour, self.bag, friend, charm))


class Knight(Unit):
    armour = 2
    title = "knight"

    def strike(self, other, bonus=1):
        return super().strike(other, bonus=bonus + 1) + 0.5


class Healer(Unit):
    title = "healer"

    def __init__(self, rng, health):
        super().__init__(rng, health + 1)
        self.mana = 2

    @property
    def health(self):
        return super().health + self.mana

    @health.setter
    def health(self, value):
        self._health = value

    def strike(self, other, bonus=0):
        self.mana -= 1
        return super().strike(other, -bonus)


class Paladin(Knight, Healer):
    title = "paladin"


class Node:
    """Holds no `rng`, so it can be copied deeply."""

    def __init__(self, value, link=None):
        self.value, self.link, self.marks = value, link, []

    def digest(self):
        total, node = 60, self
        for _ in range(4):
            if node is not None:
                total = mix(total, digest((node.value, node.marks, node is self)))
                total, node = mix(total, node.marks is self.marks), node.link
        return total


@dataclass(frozen=True, order=True)
class Card:
    rank: int
    suit: str = "S"
    note: int = field(default=0, compare=False)

    def digest(self):
        return digest((self.rank, self.suit, self.note))


@dataclass
class Hand:
    stake: float
    cards: list = field(default_factory=list)

    def __post_init__(self):
        self.opening = len(self.cards)

    def __len__(self):
        return len(self.cards)

    def __getitem__(self, index):
        return self.cards[index]

    def __setitem__(self, index, card):
        self.cards[index] = card

    def __call__(self, times=2):
        return self.stake * times

    def digest(self):
        return digest((self.stake, self.cards, self.opening))


class Chips:
    def __init__(self, count):
        self.count = count

    def __add__(self, other):
        if isinstance(other, Chips):
            return Chips(self.count + other.count)
        return Chips(self.count + other) if isinstance(other, int) else NotImplemented

    def __radd__(self, other):
        return Chips(other + 2 * self.count)

    def __rsub__(self, other):
        return Chips(other - self.count)

    def __mul__(self, times):
        return Chips(self.count * times)

    def __neg__(self):
        return type(self)(-self.count)

    def __eq__(self, other):
        return self.count == other.count if isinstance(other, Chips) else NotImplemented

    def __hash__(self):
        return int(self.count) % 3 - 1

    def __lt__(self, other):
        """A partial order: by divisibility."""
        return self.count != other.count and self.count != 0 and other.count % self.count == 0

    def __int__(self):
        return int(self.count)

    def digest(self):
        return mix(70 + isinstance(self, Gold), digest(self.count))


class Gold(Chips):
    """As a subclass, it is asked first when it stands on the right."""

    def __radd__(self, other):
        return Gold(int(other) + 100)

    def __iadd__(self, other):
        self.count += int(other)
        return self

    def __gt__(self, other):
        return self.count % 2


@total_ordering
class Rank:
    def __init__(self, level):
        self.level = level

    def __eq__(self, other):
        return self.level // 2 == other.level // 2

    def __lt__(self, other):
        return self.level // 2 < other.level // 2

    def digest(self):
        return mix(80, self.level)


class Token:
    """Its `__new__` hands back a token that it is given, which `__init__` then runs on again."""

    def __new__(cls, worth, like=None):
        if like is not None:
            return like
        token = super().__new__(cls)
        token.minted = worth
        return token

    def __init__(self, worth, like=None):
        self.worth = worth

    def digest(self):
        return digest((self.minted, self.worth))


def trick(first, second):
    Trick = namedtuple("Trick", "led won")
    return Trick(first, won=second)


def quiet_logger():
    logger = logging.getLogger("random programs")
    logger.setLevel(logging.WARNING)
    return logger
