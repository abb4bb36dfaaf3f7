"""The user's classes and dataclasses, and places that hold values of several types."""

import copy
from abc import ABC, abstractmethod
from collections import namedtuple
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, auto
from functools import cached_property
from types import SimpleNamespace
from typing import ClassVar

import pytest
from random_programs.pieces import (
    Card,
    Chips,
    Gold,
    Hand,
    Healer,
    Knight,
    Node,
    Paladin,
    Point,
    Rank,
    Unit,
    digest,
)
from twins import assert_compiles, compare_catching, compare_twins

HERO = {"name": "Fighter", "hp": 31, "speed": 1.5, "shield": None, "bag": ["rope"]}
DECK = [Card(rank, suit) for rank in range(1, 6) for suit in "SH"]
TEMPLATE = Hand(2, DECK[:2])


class Phase(Enum):
    DRAW = auto()
    FIGHT = auto()
    REST = auto()

    def following(self):
        return Phase(self.value % 3 + 1)


class Tier(IntEnum):
    LOW = 1
    HIGH = 5


class Bet(ABC):
    __slots__ = ("stake",)

    def __init__(self, stake):
        self.stake = stake

    @abstractmethod
    def wins(self, roll): ...

    def settle(self, roll):
        return self.stake * self.odds if self.wins(roll) else -self.stake


class Even(Bet):
    __slots__ = ()
    odds = 1

    def wins(self, roll):
        return roll % 2 == 0


class Single(Bet):
    __slots__ = ("number",)
    odds = 4.5

    def __init__(self, stake, *, number):
        super().__init__(stake)
        self.number = number

    def wins(self, roll):
        return roll == self.number


@dataclass(slots=True)
class Creature:
    MOST: ClassVar[int] = 20
    name: str
    health: int = 10
    effects: dict = field(default_factory=dict)
    target: "Creature | None" = field(default=None, compare=False)


@dataclass(kw_only=True)
class Boss(Creature):
    rage: float = 0.5
    full: int = field(init=False)

    def __post_init__(self):
        self.full = min(self.health, self.MOST)


class Shoe:
    def __init__(self, rng):
        self.cards, self.looks = list(DECK), 0
        rng.shuffle(self.cards)

    def __iter__(self):
        yield from self.cards

    def __contains__(self, rank):
        return any(card.rank == rank for card in self.cards[:3])

    def __delitem__(self, index):
        del self.cards[index]

    def __str__(self):
        return f"{len(self.cards)} cards"

    @cached_property
    def top(self):
        self.looks += 1
        return self.cards[-1]


class Countdown:
    def __init__(self, start):
        self.left = start

    def __iter__(self):
        return self

    def __next__(self):
        if self.left == 0:
            raise StopIteration
        self.left -= 1
        return self.left


class Table:
    def __init__(self, rng, seats):
        self.rng, self.pot = rng, 0
        self.seats = [Seat(self) for _ in range(seats)]


class Seat:
    def __init__(self, table):
        self.table, self.paid = table, []

    def pay(self):
        self.paid.append(self.table.rng.die(6))
        self.table.pot += self.paid[-1] * self.table.seats.index(self)
        return self


def test_properties_class_attributes_and_attributes_that_may_be_unset():
    @assert_compiles
    def model(rng):
        unit, other = Unit(rng, rng.die(9)), Unit.fresh(rng)
        unit.health -= rng.die(6)
        if rng.chance(0.5):
            unit.armour += 2
        if hasattr(unit, "charm") and rng.chance(0.5):
            del unit.charm
        armours = unit.armour, other.armour, Unit.armour
        return digest(unit), digest(armours), Unit.half(unit.health), getattr(unit, "charm", -1)


def test_inheritance_follows_the_order_of_the_bases():
    @assert_compiles
    def model(rng):
        party = [rng.choice((Unit, Knight, Healer, Paladin))(rng, rng.die(9)) for _ in range(4)]
        blows = [unit.strike(rng.choice(party)) for unit in party if unit]
        kinds = [(isinstance(unit, Healer), type(unit) is Knight) for unit in party]
        party.sort(key=lambda unit: unit.health)
        return digest(party), digest(blows), digest(kinds), digest(type(party[0]).__name__)


def test_abstract_classes_with_slots():
    @assert_compiles
    def model(rng):
        bets = [Even(rng.die(3)), Single(2, number=rng.die(6))]
        rng.shuffle(bets)
        bets[0].stake *= 2
        return digest([bet.settle(rng.die(6)) for bet in bets])


def test_objects_that_refer_to_each_other_and_hold_the_rng():
    @assert_compiles
    def model(rng):
        table = Table(rng, rng.die(4))
        last = rng.choice(table.seats).pay().pay()
        turns = [seat.pay for seat in table.seats]
        purses = {turn(): index for index, turn in enumerate(turns)}
        return table.pot, purses[last], last.table is table, digest(last.paid)


def test_dataclasses():
    @assert_compiles
    def model(rng):
        rat, boss = Creature("rat", rng.die(3)), Boss("ogre", 17 + rng.die(6), rage=rng.uniform())
        rat.target, boss.target = boss, rng.choice([rat, None])
        rat.target.effects["bleed"] = rng.die(2)
        same = rat == Creature("rat", 2), rat != boss, boss.target is rat
        return boss.full, boss.rage, digest(same), digest([rat.effects, boss.effects])


def test_frozen_dataclasses_are_ordered_and_hashed_by_their_fields():
    @assert_compiles
    def model(rng):
        cards = [replace(rng.choice(DECK), note=index) for index in range(6)]
        places = {card: card.note for card in cards}
        ends = min(cards), max(cards), cards[0] <= cards[1], cards.index(cards[-1])
        return digest(sorted(cards)), digest(places), digest(ends), digest(repr(cards[0]))


def test_a_hash_beyond_61_bits_is_kept_whole():
    @assert_compiles
    def model(rng):
        cards = {Card(rng.die(9), "S") for _ in range(4)}
        return digest(cards), digest(cards.pop().__hash__())


def test_operators_and_their_reflections():
    @assert_compiles
    def model(rng):
        left, right = (rng.choice((Chips, Gold))(rng.die(8)) for _ in range(2))
        alias = left
        results = [left + right, 3 + left, left + 3, 9 - right, -left, left * 2, sum([left, right])]
        left += right
        tests = left == right, left != 3, left < right, left > right, alias is left
        return digest(results), digest(tests), digest(alias), int(left)


def test_partial_orders_and_hashes_that_collide():
    @assert_compiles
    def model(rng):
        stacks = [Chips(rng.die(24)) for _ in range(rng.die(20))]
        ranks = [Rank(rng.die(9)) for _ in range(5)]
        orders = sorted(stacks), sorted(stacks, reverse=True), sorted(ranks), max(stacks)
        tests = ranks[0] >= ranks[1], ranks[0] <= ranks[1], Chips(4) in stacks
        return digest(orders), digest(tests), digest(set(stacks)), digest(dict.fromkeys(stacks))


def test_objects_that_act_as_containers_and_functions():
    @assert_compiles
    def model(rng):
        shoe, hand = Shoe(rng), Hand(rng.die(3))
        top = shoe.top
        del shoe[-1]
        hand.cards += [card for card in shoe if card.rank == rng.die(5)]
        if hand:
            hand[0] = shoe.top
        clock = Countdown(rng.die(5))
        seen = 3 in shoe, top is shoe.top, shoe.looks, str(shoe), next(clock), list(clock)
        return digest(seen), digest(list(hand)), len(hand), hand(), hand(times=3)


def test_copies_share_what_they_do_in_python():
    @assert_compiles
    def model(rng):
        ring = Node(rng.die(6), Node("tail"))
        ring.link.link = ring
        if rng.chance(0.5):
            ring.link.marks = ring.marks
        shallow, deep = copy.copy(ring), copy.deepcopy(ring)
        ring.marks.append(1)
        deep.marks.append(2)
        hand = copy.deepcopy(TEMPLATE)
        hand.cards.append(rng.choice(DECK))
        raised = replace(hand, stake=0.5)
        hand.cards.pop(0)
        return digest([ring, shallow, deep]), digest([hand, raised]), deep.link.link is deep


def test_enums_named_tuples_and_namespaces_as_state():
    @assert_compiles
    def model(rng):
        state = SimpleNamespace(phase=Phase.DRAW, at=Point(0), tier=rng.choice(list(Tier)))
        visits = dict.fromkeys(Phase, 0)
        for _ in range(rng.die(7)):
            state.phase = state.phase.following()
            state.at = state.at._replace(x=state.at.x + state.tier)
            visits[state.phase] += 1
        return digest(state.phase.name), digest(state.at), visits[Phase.REST]


def test_dicts_with_values_of_several_types():
    @assert_compiles
    def model(rng):
        hero, twin = copy.deepcopy(HERO), dict(HERO, hp=5)
        hero["hp"] -= rng.die(6)
        hero["bag"].append(hero["name"][:3])
        if rng.chance(0.5):
            hero["shield"] = {"name": "oak", "block": rng.die(4)}
        if hero["shield"] is not None:
            twin["hp"] += hero["shield"]["block"] * twin["speed"]
        return digest(hero), digest(twin), digest(hero[rng.choice(list(hero))])


def test_lists_and_variables_that_mix_types():
    @assert_compiles
    def model(rng):
        cards = [0, 24, "jail", None, "back", 2.5, True]
        rng.shuffle(cards)
        place, last = rng.die(6), None
        for card in cards[:4]:
            if card == "jail":
                place = 10
            elif isinstance(card, str):
                place -= len(card)
            elif card is not None:
                place += card
            last = card or last
        keys = dict.fromkeys([rng.choice((1, 1.0, True)), 1, "1", None])
        return digest(place), digest(last), digest(cards), cards.index(None), digest(keys)


class Army:
    reserve = 5

    def __init__(self, **units):
        self.foot = 3
        self.__dict__.update(units)


def test_attributes_are_reached_by_name_through_the_dict():
    @assert_compiles
    def model(rng):
        army = Army(horse=rng.die(4), guns=2)
        army.__dict__[rng.choice(["foot", "horse"])] -= 1
        vars(army)["guns"] *= rng.die(3)
        own = army.__dict__.get(rng.choice(["reserve", "guns"]), -1)
        return army.foot, army.horse, army.guns, own, isinstance(army.__dict__, dict)


class Tile:
    def __new__(cls, pips):
        if not pips:
            return None
        tile = super().__new__(Double if pips == 2 else cls)
        tile.pips = pips
        return tile


class Double(Tile):
    def __init__(self, pips):
        self.pips += pips


def test_a_class_may_make_its_own_objects_and_a_model_its_own_named_tuples():
    @assert_compiles
    def model(rng):
        tile = Tile(rng.below(4))
        play = namedtuple("Play", "pips is_double")(tile.pips if tile else 0, type(tile) is Double)
        return play.pips, play.is_double


Bet = namedtuple("Bet", "stake odds", defaults=[5])


class FixedBet(Bet):
    stake = 77


class FirmBet(Bet):
    def _replace(self, **changes):
        return self


class LooseBet(Bet):
    def __getattr__(self, name):
        return 3


class ShortBet(Bet):
    def __len__(self):
        return 1


@pytest.mark.parametrize(
    "play",
    [
        lambda n: FixedBet(n).stake,
        lambda n: FirmBet(n)._replace(stake=9).stake,
        lambda n: LooseBet(n).bonus,
        lambda n: sum(reversed(ShortBet(n))),
        lambda n: Bet(*[1] * n).odds,
    ],
)
def test_a_named_tuple_may_replace_its_members_and_use_its_defaults(play):
    compare_catching(play)


class Doubling:
    def __set__(self, owner, value):
        owner.__dict__["gold"] = 2 * value


class Capped(property):
    def __get__(self, owner, cls=None):
        return 6


class Purse:
    gold = Doubling()

    def __getattr__(self, name):
        return 3

    @cached_property
    def gems(self):
        raise AttributeError


class Meter:
    level = Capped(lambda self: 1)


class BustError(Exception):
    pass


def through_a_setter(n):
    purse = Purse()
    purse.gold = n
    return purse.gold == 2 * n


def deleting_nothing(n):
    del Purse().rubies
    return n


def setting_args(n):
    error = BustError()
    error.args = [n]
    return isinstance(error.args, tuple)


@pytest.mark.parametrize(
    "play",
    [
        through_a_setter,
        deleting_nothing,
        setting_args,
        lambda n: Purse().gems,
        lambda n: Meter().level,
        lambda n: object.__new__(BustError) is None,
    ],
)
def test_attributes_follow_pythons_rules_for_descriptors(play):
    compare_catching(play)


def test_a_shared_namespace_is_not_filled_again():
    shared = SimpleNamespace(gold=1)

    def model(rng):
        shared.__init__(gold=rng.die(6))
        return shared.gold

    assert len(compare_twins(model, trials=20)) == 20
