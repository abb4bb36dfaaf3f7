"""Each model here must compile, and give the interpreter's outcomes."""

import bisect
import enum
import functools
import math
from collections import Counter, namedtuple
from dataclasses import dataclass
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest
from twins import assert_compiles

import oddsmith as od

MODELS = []


def model(function):
    MODELS.append(function)
    return function


class Suit(enum.Enum):
    CLUBS = "c"
    HEARTS = "h"
    SPADES = "s"

    def is_black(self):
        return self is not Suit.HEARTS

    @property
    def worth(self):
        return 2 if self.is_black() else 5


class Tier(enum.IntEnum):
    LOW = 1
    MID = 5
    TOP = 20


class Colour(enum.StrEnum):
    RED = "red"
    BLUE = "blue"


class Round(NamedTuple):
    win: float
    spins: int = 1

    @property
    def per_spin(self):
        return self.win / self.spins


@dataclass(frozen=True)
class Monster:
    name: str
    health: int
    dodge: float

    def survives(self, damage):
        return damage < self.health


Card = namedtuple("Card", "rank suit")
DECK = [Card(rank, suit) for rank in range(2, 15) for suit in Suit]
LOOT = od.Discrete({"common": 70, "rare": 25, "epic": 5})
SUITS = od.Discrete({Suit.CLUBS: 1, Suit.HEARTS: 2, Suit.SPADES: 4})
TIERS = od.Discrete({Tier.LOW: 5, Tier.MID: 2, Tier.TOP: 1})
PRIZES = od.Discrete({0: 0.5, 1.5: 0.3, 10: 0.2})
INDICES = od.Discrete([1, 0, 2, 3])
MAYBE = od.Discrete({None: 1, "sword": 1})
PAIRS = od.Discrete({(1, "a"): 1, (2, "b"): 3})
WORTH = {"common": 1, "rare": 2.5, "epic": 50}
PAYS = {("A", 3): 5, ("A", 2): 1, ("B", 3): 20}
RULES = {"name": "brawl", "sides": 8, "crit": 0.1, "table": [1, 2, 3]}
FOES = [{"name": "rat", "dice": 1, "miss": 0.5}, {"name": "orc", "dice": 3, "miss": 0}]
MONSTERS = [Monster("rat", 3, 0.5), Monster("orc", 9, 0.1)]
SETTINGS = SimpleNamespace(sides=12, bonus=0.5)
RAGGED = ((1, 2), (3, 4, 5), (6,), (7, 8, 9, 10, 11))
GRID = np.arange(24).reshape(2, 3, 4)
FLOATS = np.linspace(0.1, 2.3, 21)
BYTES = np.array([1, 5, 9], np.uint8)
NAMES = np.array(["A", "B", "C"])
JUMPS = {number * 7: number for number in range(500)}


@model
def every_draw(rng):
    return (
        rng.die(6),
        rng.below(2**62 + 2**61) % 1000,
        rng.chance(0.3),
        rng.chance(1),
        rng.chance(0),
        rng.draw(INDICES),
        rng.choice((2, 3, 5.5)),
        rng.choice(range(3, 30, 4)),
        rng.uniform(),
        rng.uniform(-2, high=5),
        rng.normal(),
        rng.normal(mean=1e9, sd=2),
        rng.exponential(3),
        rng.die(sides=20),
    )


@model
def named_streams(rng):
    bonus = rng.stream("bonus")
    extra = bonus.die(100) if rng.chance(0.5) else 0
    return extra, rng.stream("bonus").die(100), rng.stream("other").die(100), rng.die(100)


@model
def labels(rng):
    loot, suit, tier = rng.draw(LOOT), rng.draw(SUITS), rng.draw(TIERS)
    number, letter = rng.draw(PAIRS)
    return (
        WORTH[loot],
        loot == "rare",
        loot in ("rare", "epic"),
        loot not in {"common"},
        suit is Suit.HEARTS,
        suit.worth + suit.is_black(),
        suit.value == "s" or suit.name == "CLUBS",
        tier * 2 + tier.value + (tier > Tier.LOW),
        Tier(rng.choice([1, 20])) is Tier.TOP,
        rng.choice(list(Colour)) == "red",
        rng.draw(PRIZES),
        rng.draw(MAYBE) is None,
        number + (letter == "b"),
        rng.choice("HT") == "H",
        rng.choice(NAMES) in "AB",
        PAYS.get((rng.choice("AB"), rng.die(3)), 0),
    )


@model
def integers(rng):
    a, b = rng.below(2001) - 1000, rng.die(9) * rng.choice((-1, 1))
    return (
        *(a + b, a - b, a * b, a / b, a // b, a % b, a**2, b ** abs(b), 2**-3 * a),
        *(a << abs(b), a >> abs(b), a >> 70, a & b, a | b, a ^ b, ~a, -a, +a, abs(a)),
        *divmod(a, b),
        *(min(a, b), max(a, b, 3), pow(b, 3), (a > 0) + (b > 0), (a > 0) & (b > 0), -(a > 0)),
        *(math.gcd(a, b), math.comb(abs(b) + 9, 4), math.factorial(abs(b)), round(a, 1)),
    )


@model
def floats(rng):
    x, y = rng.normal(0, 30), rng.uniform(0.1, 3) * rng.choice((-1, 1))
    half = rng.below(2000) / 200
    return (
        *(x + y, x - y, x * y, x / y, x // y, x % y, x**2, abs(x) ** y, x % 1, half // 0.5),
        *(int(x), round(x), round(half), round(x, 2), round(half, 2), round(-half, 1)),
        *(math.floor(x), math.ceil(x), math.trunc(x), math.fabs(x), min(x, 0), max(x, y)),
        *(math.sqrt(abs(x)), math.exp(y), math.log(abs(x)), math.log(abs(x), 2), math.log2(9)),
        *(math.sin(x), math.cos(x), math.tanh(y), math.erf(y), math.pow(2, y), math.pi * x),
        *(x < math.inf, x > float("-inf"), math.isfinite(x), math.isnan(x), 0 < x <= 20),
    )


@model
def sums_of_floats(rng):
    values = [rng.normal(0, 10.0 ** rng.die(8)) for _ in range(6)]
    return sum(values), sum(x * x for x in values), sum(values, 0.1), math.prod(values[:3])


@model
def loops(rng):
    total = turns = 0
    while True:
        turns += 1
        roll = rng.die(6)
        if roll == 1:
            break
        if roll == 2:
            continue
        for step in range(roll, 0, -2):
            total += step
            if total > 30:
                break
        else:
            total += 0.5
    return total, turns


@model
def swaps(rng):
    a, b, c = rng.die(6), rng.die(8), rng.die(10)
    for _ in range(rng.die(5)):
        a, b, c = b, c, a + b
        a, b = b, a
    d = a + (a := rng.die(4)) + a
    return a, b, c, d


@model
def none_until_found(rng):
    best = None
    for _ in range(4):
        roll = rng.die(6)
        if best is None or roll > best:
            best = roll
    if best > 3:
        prize = 10
    elif best > 0:
        prize = 1
    return best, prize


@model
def lists(rng):
    hand = [rng.die(6) for _ in range(rng.die(40))]
    hand.append(7)
    hand.insert(rng.below(60) - 30, 9)
    hand += [1, 2]
    hand.extend(hand)
    hand.remove(7)
    last, third = hand.pop(), hand.pop(-3)
    del hand[0]
    hand.reverse()
    twin = hand
    twin[-1] += 100
    other = hand.copy()
    other.clear()
    digest = sum(position * value for position, value in enumerate(hand + [0] * 2 + other, 1))
    return digest, last, third, len(hand), hand.count(6), hand.index(9), 5 in hand, not other


@model
def slices(rng):
    items = list(range(rng.below(8)))
    start, stop, step = rng.below(19) - 9, rng.below(19) - 9, rng.choice((-3, -1, 1, 2))
    parts = [items[start:stop:step], items[start:], items[:stop], items[::step], items[:]]
    return tuple([sum((i + 1) * 9**n for n, i in enumerate(part)) for part in parts])


@model
def sorting(rng):
    pairs = [(rng.die(5), position) for position in range(rng.die(90))]
    orders = [
        sorted(pairs),
        sorted(pairs, key=lambda pair: pair[0]),
        sorted(pairs, key=lambda pair: pair[0], reverse=True),
    ]
    digests = [sum(n * pair[1] for n, pair in enumerate(order)) for order in orders]
    best = max(pairs, key=lambda pair: pair[0])
    return *digests, best[1], min(pairs)[1], max((n for n, _ in pairs if n > 4), default=-1)


@model
def widening_lists(rng):
    wins, grid = [0] * 3, [[0] * 2 for _ in range(2)]
    wins[rng.below(3)] += 0.5
    grid[rng.below(2)][rng.below(2)] = rng.uniform()
    collect(wins, None)
    return sum(win or 0 for win in wins), grid[0][1], grid == [[0, 0], [0, 0]]


def collect(items, item):
    items.append(item)


@model
def cards(rng):
    deck = list(DECK)
    rng.shuffle(deck)
    hand = deck[:5]
    ranks = Counter(card.rank for card in hand)
    return (
        len({card.suit for card in hand}),
        max(ranks.values()),
        sorted(ranks.values()) == [1, 1, 1, 2],
        ranks[14],
        any(card.rank == 14 for card in hand),
        all(suit.is_black() for _, suit in hand),
        sorted(set(ranks))[0],
        hand[0]._replace(rank=1).rank,
    )


@model
def early_exits_stop_drawing(rng):
    return (
        any(rng.chance(0.3) for _ in range(9)),
        all(rng.chance(0.7) for _ in range(9)),
        rng.die(99),
    )


@model
def dicts_and_sets(rng):
    counts, seen = {}, set()
    for _ in range(rng.die(60)):
        day = rng.below(50)
        counts[day] = counts.get(day, 0) + 1
        seen.add((day % 5, day % 3))
    first = next_key(counts)
    del counts[first]
    seen.discard((0, 0))
    squares = {n: n * n for n in range(5)}
    digest = sum(n * key * count for n, (key, count) in enumerate(counts.items()))
    return digest, len(seen), first in counts, squares[rng.below(5)], JUMPS.get(rng.below(99), -1)


def next_key(table):
    for key in table:
        return key
    return -1


@model
def records(rng):
    foe, monster = rng.choice(FOES), rng.choice(MONSTERS)
    damage = sum(rng.die(RULES["sides"]) for _ in range(foe["dice"]))
    damage *= 2 if rng.chance(RULES["crit"]) else 1
    return (
        damage + rng.choice(RULES["table"]) + rng.die(SETTINGS.sides),
        rng.chance(foe["miss"]),
        monster.survives(damage) and monster.name == foe["name"],
        rng.choice(rng.choice(RAGGED)),
        Round(damage, spins=2).per_spin,
    )


@model
def named_outputs(rng):
    if rng.chance(0.5):
        return Round(0)
    return Round(spins=rng.die(4), win=rng.uniform())


@model
def tuples(rng):
    roll = rng.die(3), rng.die(3)
    path = ()
    for _ in range(rng.below(4)):
        path += (rng.die(2),)
    return (
        roll == (1, 1),
        roll < (2, 2),
        roll in [(1, 2), (3, 3)],
        roll[rng.below(2)],
        path == (1, 2),
        path > (1, 1),
        sum(roll[::-1] * 2),
        sum(a * b for a, b in zip(roll, reversed(roll), strict=True)),
        rng.die(30) in range(4, 20, 3),
    )


def explode(rng, sides=6, *, bonus=0):
    roll = rng.die(sides)
    return roll + (explode(rng, sides) if roll == sides else bonus)


def rolls(rng, count):
    for _ in range(count):
        yield rng.die(6)


def total(*values):
    return sum(values)


EXPLODE_D4 = functools.partial(explode, sides=4)


@model
def helpers(rng):
    sides = 4

    def roll():
        return rng.die(sides)

    first = roll()
    sides = 100
    pair = first, roll()
    return total(*pair, 1), explode(rng, bonus=0.5), max(rolls(rng, 3)), EXPLODE_D4(rng)


@model
def constant_arrays(rng):
    i, j = rng.below(2), rng.below(6) - 3
    return (
        GRID[i, j, -1] + GRID[i][j][0],
        GRID[:, j, 1].sum() + GRID[i, 1:, ::2].max(),
        GRID.shape[1] * GRID.size * len(GRID),
        FLOATS[: rng.die(21)].sum(),
        sum(FLOATS[: rng.die(21)]),
        round(rng.choice(FLOATS) * 1.05, 2),
        int(rng.choice(BYTES)) * 1000,
        np.count_nonzero(GRID[i] > 7 * j),
    )


@model
def scratch_arrays(rng):
    window, counts = np.zeros((2, 3), dtype=np.int64), np.full(4, 0.5)
    window[rng.below(2), :] = rng.die(9)
    window[:, rng.below(3)] += 2
    counts[rng.below(4)] += 1
    order = np.arange(30)
    rng.shuffle(order)
    order[1:] = order[:-1]
    dice = np.sort(np.array([rng.die(6) for _ in range(4)]))
    return window.sum(), (counts * dice).sum(), order[3], dice[1:].sum(), (dice == 6).any()


@model
def order_of_evaluation(rng):
    initiative = sorted(range(4), key=lambda player: rng.die(4), reverse=True)
    owned, pack = [], [rng.die(4) for _ in range(3)]
    owned.extend(card for card in pack if card not in owned)
    return initiative[0], initiative[1], len(owned)


@functools.cache
def worth(level):
    return level * level


@model
def yahtzee(rng):
    dice = list(map(abs, [rng.die(6) for _ in range(5)]))
    faces, pairs = set(dice), Counter(dice).most_common(2)
    return (
        *(faces == {1, 2, 3, 4, 5}, {2, 3} <= faces, faces > {6}, faces != {1, 2}, max(faces)),
        *(pairs[0][0], pairs[-1][1], {1: 5, 2: 7}.pop(dice[0], 0), worth(dice[1])),
        *(bisect.bisect([1, 3, 3, 5], dice[2]), bisect.bisect_left([1, 3, 3, 5], dice[2])),
        1 if rng.choice(MONSTERS) else 0,
    )


@model
def changing_slices(rng):
    items = list(range(8))
    items[rng.below(19) - 9 : rng.below(19) - 9] = [9] * rng.below(4)
    del items[rng.below(19) - 9 :]
    return sum(value * 10**position for position, value in enumerate(items))


@model
def loops_that_skip(rng):
    hits = sum(1 for _ in range(3) if rng.die(6) > 2)
    for _ in range(10):
        if rng.chance(0.5):
            continue
        if rng.chance(0.2):
            hits += 1
    return hits


@model
def matches_constants(rng):
    match rng.choice([True, False, None]):
        case True:
            return 50
        case False:
            return 10
        case None:
            return 1


@model
def rare_errors_do_not_matter(rng):
    roll = rng.die(6)
    if roll > 6:
        raise ValueError(f"impossible roll {roll:.2f} {roll!r}")
    assert roll > 0, "a die starts at 1"
    return roll


@pytest.mark.parametrize("function", MODELS, ids=lambda function: function.__name__)
def test_compiled_code_agrees_with_the_interpreter(function, capfd):
    assert_compiles(function)
    assert capfd.readouterr() == ("", "")


def test_parameters_of_every_kind():
    def game(rng, sides, chance, label, tier, table, prizes, rules, foe, grid, helper, cap=None):
        outcome = rng.die(sides) + rng.chance(chance) + (rng.draw(table) == label) + tier
        outcome += rng.choice(prizes) + rng.die(rules["sides"]) + foe.health + grid[1, 2, 3]
        return helper(rng) + (outcome if cap is None else min(outcome, cap))

    params = {"sides": 6, "chance": 0.2, "label": "rare", "tier": Tier.MID, "table": LOOT}
    params |= {"prizes": [1, 2.5], "rules": RULES, "foe": MONSTERS[1], "grid": GRID}
    assert_compiles(game, **params, helper=explode)
    assert_compiles(game, **params, helper=lambda rng: rng.uniform(), cap=45)


def test_closures_methods_and_callable_objects():
    class Game:
        sides = 10

        def __init__(self, bonus):
            self.bonus = bonus

        def __call__(self, rng):
            return self.attack(rng) * 2

        def attack(self, rng):
            return rng.die(self.sides) + self.bonus

    def with_bonus(bonus):
        return lambda rng: rng.die(6) + bonus

    for function in (Game(1), Game(2).attack, with_bonus(3), with_bonus(4)):
        assert_compiles(function)


def test_a_generator_over_a_long_expression():
    """From Python 3.14, the jump around it needs two bytes."""
    sides = ", ".join(["SETTINGS.sides + SETTINGS.sides"] * 12)
    assert_compiles(eval(f"lambda rng: any(rng.die(n) == 1 for n in [{sides}])"))
