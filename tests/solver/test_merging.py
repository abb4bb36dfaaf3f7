"""States merge only where they are the same. Each model is checked against every path."""

import functools
import heapq
import itertools
import weakref
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest
from every_path import every_path

import oddsmith as od


class Card(NamedTuple):
    rank: int
    suit: str


class Coin(Enum):
    HEADS = 1
    TAILS = 2


@dataclass
class Fighter:
    health: int

    def hit(self, rng):
        self.health -= rng.die(2)
        return self.health

    @property
    def is_down(self):
        return self.health <= 0


class Slotted:
    __slots__ = ("total",)


class Forgetful:
    def __reduce__(self):
        return Forgetful, ()


JOKER, OTHER_JOKER = Card(0, "none"), Card(*[0, "none"])
ROWS = [[1, 2], [1, 2]]
GRID = np.arange(6).reshape(2, 3)
COINS = od.Discrete({Coin.HEADS: 1, Coin.TAILS: 2})
MERGING, OTHERS = [], []


def merges(model):
    """These must also merge: they take `rounds`, and are solved for far too many paths."""
    MERGING.append(model)
    return model


def case(model):
    OTHERS.append(model)
    return model


@merges
def half_evaluated(rng, rounds):
    total = 0
    for _ in range(rounds):
        total = (total + rng.die(2) * (rng.die(2) - rng.die(2))) % 5
    return total


@merges
def iterators(rng, rounds):
    total = 0
    for n, (a, b) in enumerate(zip(range(rounds), reversed(list(range(rounds))), strict=True)):
        total = (total * 2 + rng.below(2) * (n + a * b)) % 7
    return total


@merges
def iterator_advanced_by_chance(rng, rounds):
    items, total = iter([1, 5, 2, 7] * 3), 0
    for _ in range(rounds):
        if rng.chance(0.5):
            total = (total + next(items, 0)) % 3
    return total


@merges
def closure_counter(rng, rounds):
    count = 0

    def step(by=1):
        nonlocal count
        count += by * rng.below(2)

    for _ in range(rounds):
        step()
    return count


@merges
def own_objects(rng, rounds):
    pair, state = [Fighter(rounds), Fighter(rounds)], Slotted()
    state.total = 0
    while not pair[state.total].is_down:
        pair[1 - state.total].hit(rng)
        state.total = 1 - state.total
    return state.total


@merges
def own_generator(rng, rounds):
    def rolls(sides):
        while True:
            yield rng.die(sides)

    total = 0
    for _, face in zip(range(rounds), range(rounds), strict=True):
        total += face % 2
    for face in rolls(3):
        total += face
        if total > 2 * rounds:
            return total


@merges
def patterns_stars_and_text(rng, rounds):
    total = 0
    for _ in range(rounds):
        first, *rest = rng.die(2), rng.die(2)
        match {"rolls": (*rest, first)}:
            case {"rolls": [1, other]}:
                total += len(f"{other:{first}}")
            case _:
                total = add(rng, total, *rest, **{"scale": 2})
    return total


@case
def closures_of_a_comprehension(rng):
    made = [[lambda *, scale=2: scale * x for x in [rng.die(2)]] for _ in range(2)]  # noqa: B023
    return made[0][0]() + made[1][0](scale=5)


@merges
def consumers(rng, rounds):
    return max(rng.die(2) for _ in range(rounds)) + any(rng.chance(0.25) for _ in range(rounds))


@merges
def halves(rng, rounds):
    return sum(rng.choice([0.5, 1.25]) for _ in range(rounds))


@merges
def containers(rng, rounds):
    counts, queue, table = Counter(a=0, b=0), deque([0, 0], maxlen=2), defaultdict(int, x=0)
    for _ in itertools.count():
        counts[side := rng.choice("ab")] += 1
        queue.append(side == "a")
        table["x"] = sum(queue)
        if counts.total() == rounds:
            return counts["a"] + table["x"]


@merges
def opaque_helper(rng, rounds):
    def roll():
        try:
            return 6 // rng.below(3)
        except ZeroDivisionError:
            return 0

    total = 0
    for _ in range(rounds):
        total += roll()
    return total


def add(rng, total, /, *extras, scale=1, **named):
    return total + scale * sum(extras) + len(named) * rng.stream("a").die(sides=2)


@merges
def streams_and_keywords(rng, rounds):
    total, twice = 0, functools.partial(add, rng, scale=2)
    for _ in range(rounds):
        total = twice(total, rng.draw(COINS) is Coin.HEADS, one=1)
    return total


@merges
def sorted_set(rng, rounds):
    seen = frozenset()
    for _ in range(rounds):
        seen |= {8 * rng.below(3)}
    return sorted(seen)[0] + max(seen)


@case
def aliased_lists(rng):
    a = [0]
    b = a if rng.chance(0.5) else [0]
    a[0] += rng.die(2)
    return b[0]


@case
def aliased_rows(rng):
    rows = [[0]] * 2 if rng.chance(0.25) else [[0], [0]]
    rows[rng.below(2)][0] += 1
    return rows[0][0] + rows[1][0]


@case
def array_views(rng):
    board = np.zeros((2, 2), int)
    row = board[0] if rng.chance(0.5) else board[0].copy()
    column = board.T[::-1][1]
    row[rng.below(2)] += 1
    return board.sum() + 10 * column[0] + GRID[1][rng.below(2)]


@case
def closures_of_one_factory(rng):
    def adder(n):
        return lambda x: x + n

    add = adder(rng.die(2))
    return add(rng.die(2) * 10)


@case
def shared_cells(rng):
    def counter():
        box = 0

        def bump():
            nonlocal box
            box += 1
            return box

        return bump

    first = counter()
    second = first if rng.chance(0.5) else counter()
    rng.die(2)
    return first() + second()


@case
def equal_numbers_of_other_types(rng):
    x = rng.choice([1, 1.0, True, Fraction(1), np.int64(1), 0.0, -0.0])
    rng.die(2)
    return len(repr(x))


@case
def equal_constants(rng):
    card, row = rng.choice([JOKER, OTHER_JOKER]), rng.choice(ROWS)
    rng.die(2)
    return (card is JOKER) + 2 * (row is ROWS[0])


@case
def dict_order(rng):
    table = {}
    for _ in range(2):
        table[rng.die(2)] = 0
    rng.die(2)
    return next(iter(table))


@case
def dict_changed_while_iterating(rng):
    table, total = {"a": 1, "b": 2, "c": 3}, 0
    values = table.values()
    for _, value in table.items():
        total += value
        table["c"] += rng.die(2)
    return total + 100 * sum(values)


@case
def list_changed_while_iterating(rng):
    items = [1, 2]
    for item in items:
        if len(items) < 5 and rng.chance(0.5):
            items.append(item * 3)
    return sum(items)


@case
def set_order(rng):
    seen = set()
    for _ in range(2):
        seen.add(8 * rng.below(2))
        if rng.chance(1 / 3):
            seen.add(0)
    rng.die(2)
    return next(iter(seen))


@case
def aliased_sets(rng):
    a = set()
    b = a if rng.chance(0.5) else set()
    a.add(rng.die(2))
    return len(b)


@case
def unstorable_state(rng):
    thing, pairs = Forgetful(), itertools.product((1, 2), repeat=2)
    thing.n = rng.die(2)
    return sum(a * b * rng.below(2) for a, b in pairs) + thing.n


@case
def generator_used_by_a_library(rng):
    return sum(itertools.accumulate(rng.die(2) for _ in range(3))) + max(
        (1, 2), key=lambda x: rng.die(2) * x
    )


@case
def unsupported_syntax(rng):
    first, *rest = (rng.die(2) for _ in range(3))
    return len(f"{first * 9:>1}") + sum(rest) + len({**{rng.die(2): 0}, 1: 1}) + max(*rest, 0)


@case
def displays(rng):
    base = (rng.die(2), *range(rng.die(2)), 5)
    other = [*base, rng.die(2)]
    return (
        len({*other})
        + sum({x: rng.below(2) for x in base[:2]}.values())
        + len({x // 2 for x in base})
    )


@case
def comprehension_shadows_a_variable(rng):
    x = rng.die(2)
    return sum([x + rng.die(2) for x in range(2)]) + 10 * x


@case
def cached_on_rng(rng):
    return once(rng) * 10 + once(rng)


@functools.cache
def once(rng):
    return rng.die(2)


@case
def shuffled_and_aliased(rng):
    deck = [Card(1, "a"), Card(1, "a"), Card(2, "a"), Card(3, "b")]
    same, copy = deck, list(deck)
    rng.shuffle(deck)
    top, rest = same[0], deck[1:]
    deck.append(rest.pop())
    return top.rank + 10 * deck[-1].rank + 100 * deck[3].rank + 1000 * (deck[:4] == copy)


@case
def shuffled_as_a_list(rng):
    deck = [1, 2, 2, 3]
    rng.shuffle(deck)
    deck[0], deck[1] = deck[1], deck[0]
    del deck[2]
    a, b, c = deck
    more = [9, *deck] + deck[::-1] * 2 + deck
    return a * b + c + more[5] + deck.index(b) + isinstance(deck, list) + int(np.array(deck)[1])


@case
def shuffled_twice(rng):
    deck = [1, 1, 2, 3]
    rng.shuffle(deck)
    first, under = deck.pop(), deck[:2]
    rng.shuffle(deck)
    return first + 10 * (deck[0] == under[0])


@case
def shuffled_for_a_library(rng):
    deck = [3, 1, 2]
    rng.shuffle(deck)
    return heapq.heappop(deck)


@case
def shuffled_objects(rng):
    team = [Fighter(3), Fighter(3), Fighter(3)]
    captain = team[0]
    rng.shuffle(team)
    team[0].hit(rng)
    return captain.health


@case
def shuffled_array(rng):
    deck = np.arange(3)
    rng.shuffle(deck)
    return int(deck[0] * 3 + deck[1])


@pytest.mark.parametrize("model", OTHERS)
def test_against_every_path(model):
    assert od.exact(model).probabilities == every_path(model)


@pytest.mark.parametrize("model", MERGING)
def test_merging_against_every_path(model):
    assert od.exact(model, params={"rounds": 4}).probabilities == every_path(model, rounds=4)
    assert od.exact(model, params={"rounds": 25}, compile=False, max_states=20_000).is_exact


def test_cost_follows_states_not_depth():
    played = []

    def walk(rng, steps):
        place = 0
        for _ in range(steps):
            place = (place + rng.below(2)) % 3
        return place

    for steps in (100, 1000):
        played.append(
            int(od.exact(walk, params={"steps": steps}).method.split()[0].replace(",", ""))
        )
    assert played[1] <= 3 * 1000


def test_an_endless_game_that_cannot_merge_is_explored_by_paths():
    def explode(rng):
        try:
            total = 0
            while (face := rng.die(6)) == 6:
                total += face
            return total + face
        except KeyError:
            return 0

    assert od.exact(explode).mean == pytest.approx(4.2, abs=1e-12)


def test_a_dead_weak_proxy_in_a_cache_does_no_harm():
    @functools.cache
    def remembered(key):
        return weakref.proxy(set()) if key == "earlier" else 1

    remembered("earlier")
    assert od.exact(lambda rng: rng.die(2) + remembered("now")).mean == 2.5
