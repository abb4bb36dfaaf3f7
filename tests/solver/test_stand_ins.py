"""What is stored in place of a list, a set or an iterator behaves as the real one does."""

import contextlib
import copy
import functools
import heapq
import inspect
from dataclasses import dataclass
from fractions import Fraction
from math import comb

import numpy as np
import pytest
from every_path import every_path

import oddsmith as od

MODELS = []


def case(model):
    """A short way to every outcome keeps the solver's own replays from noticing a mistake."""

    def with_shortcuts(rng):
        return rng.below(10) if rng.chance(0.5) else model(rng) % 10

    MODELS.append(pytest.param(with_shortcuts, id=model.__name__))
    return model


def shuffled(rng, *cards):
    deck = list(cards)
    rng.shuffle(deck)
    return deck


@case
def dealt_onto_a_hand(rng):
    def deal(hand, deck):
        hand += deck[:2]

    deal(hand := [], shuffled(rng, 1, 2, 3))
    return sum(hand)


@case
def added_to_a_hand(rng):
    deck = shuffled(rng, 1, 2, 3)
    both = [0] + deck  # noqa: RUF005
    return both[1] + 2 * deck[0] + sum([deck, deck], [])[4]  # noqa: RUF017


@case
def sorted_by_a_key_that_reads_it(rng):
    hand = shuffled(rng, 1, 1, 2, 3)[:3]
    hand.sort(key=lambda rank: (hand.count(rank), rank), reverse=True)
    return hand[0]


@case
def sorted_by_a_key_that_fills_it(rng):
    hand = shuffled(rng, 1, 2, 3)
    try:
        hand.sort(key=lambda rank: hand.append(rank) or rank)
    except ValueError:
        return 1 + len(hand) + hand[0]
    return 0


@case
def sorted_by_a_key_that_fails(rng):
    def sort(hand):
        with contextlib.suppress(ZeroDivisionError):
            hand.sort(key=lambda rank: 1 / (rank - 2))

    sort(hand := shuffled(rng, 1, 2, 3))
    return hand[0] + len(hand)


def turn(rng):
    yield rng.die(2)
    yield 1
    return rng.die(3)


@case
def value_returned_by_a_generator(rng):
    def game(first):
        bonus = yield from first
        yield bonus or 0

    return sum(game(turn(rng)))


@case
def value_returned_only_once(rng):
    def ending(steps):
        try:
            while True:
                next(steps)
        except StopIteration as stop:
            return stop.value or 0

    steps = turn(rng)
    return ending(steps) + 2 * ending(steps)


@case
def closed_with_the_generator_that_reads_it(rng):
    def game(steps):
        yield from steps

    return next(game(steps := turn(rng))) + len(list(steps))


@case
def not_closed_while_that_is_kept(rng):
    def game(steps):
        yield from steps

    kept = game(steps := turn(rng))
    return next(kept) + len(list(steps))


@case
def sent_a_value(rng):
    def doubler():
        yield 2 * (yield)

    next(steps := doubler())
    return steps.send(rng.die(3))


@case
def asked_if_it_is_a_generator(rng):
    steps = turn(rng)
    return inspect.isgenerator(steps) + 2 * (inspect.getgeneratorstate(steps) == "GEN_CREATED")


@case
def stopped_by_an_empty_iterator(rng):
    def total(steps):
        try:
            return sum(steps)
        except RuntimeError:
            return 7

    return total(next(iter(range(rng.below(2)))) for _ in range(2))


@case
def resumed_while_it_runs(rng):
    def total():
        try:
            return sum(steps)
        except ValueError:
            return 7

    steps = (rng.die(2) + next(steps, 0) for _ in range(2))  # noqa: F821
    return total()


@case
def deep_copy(rng):
    deck = shuffled(rng, 1, 2, 3)
    first = deck[0]
    return first + 3 * (copy.deepcopy(deck)[2] == deck[1])


@case
def extended_by_what_it_lacks(rng):
    deck = shuffled(rng, 1, 2)
    deck.extend(card for card in (5, 5) if card not in deck)
    return len(deck)


@case
def repeated_in_place(rng):
    deck = shuffled(rng, 1, 2, 3)
    deck *= 2
    deck = deck[:4]
    rng.shuffle(deck)
    return deck[0] * deck[1]


@case
def shuffled_inside_its_loop(rng):
    deck, total = [1, 2, 3], 0
    for card in deck:
        total = 2 * total + card
        if total == 1:
            rng.shuffle(deck)
    return total


@case
def shuffled_again_inside_its_loop(rng):
    deck, total = shuffled(rng, 1, 2, 3), 0
    for card in reversed(deck):
        total = 2 * total + card
        if total == 1:
            rng.shuffle(deck)
    return total


@case
def refusal_that_is_caught(rng):
    deck = shuffled(rng, 1, 2, 3)

    def least():
        try:
            heapq.heapify(deck)
        except TypeError:
            return 0
        return deck[0]

    return least()


@case
def setback_that_is_caught(rng):
    def take(items):
        try:
            return items.pop()
        except:  # noqa: E722
            return 0

    items = {1, 2}
    return rng.die(2) * rng.die(2) + take(items)


def passes_on_its_order(copy_of):
    def set_order_in_a_copy(rng):
        items = {8}
        items.add(0)
        rng.die(2), rng.die(2)
        return next(iter(copy_of(items)))

    return case(set_order_in_a_copy)


def updated(items):
    (fresh := set()).update(items)
    return fresh


def joined(items):
    fresh = set()
    fresh |= items
    return fresh


def unpausable(copy_of):
    def in_a_try(items):
        try:
            return copy_of(items)
        finally:
            pass

    return in_a_try


def in_a_callback(copy_of):
    return lambda items: next(map(copy_of, [items]))


def in_a_constructor(copy_of):
    class Holder:
        def __init__(self, items):
            self.items = copy_of(items)

    return lambda items: Holder(items).items


def in_a_property(copy_of):
    @dataclass
    class Holder:
        items: set

        @property
        def copied(self):
            return copy_of(self.items)

    return lambda items: Holder(items).copied


for copier in (lambda items: {*items}, lambda items: set().union(items), updated, joined, set):
    passes_on_its_order(copier)
    for hidden in (unpausable, in_a_callback, in_a_constructor, in_a_property):
        passes_on_its_order(hidden(copier))


@case
def list_that_shrinks_and_grows(rng):
    monsters, fights = [1], 0
    for monster in monsters:
        monsters.remove(monster)
        fights += rng.die(2)
        if rng.chance(0.5) and fights < 3:
            monsters.append(2)
    return fights


@case
def list_that_shrinks_in_reverse(rng):
    monsters, fights = [1, 2, 3], 0
    for _ in reversed(monsters):
        del monsters[1:]
        fights += rng.die(2) * rng.die(2)
    return fights


@case
def list_that_holds_its_iterator(rng):
    turns = [[1], [2], [3]]
    turns[0].append(iter(turns))
    next(turns[0][1])
    return rng.die(2) * rng.die(2) + next(turns[0][1])[0]


def same(number):
    return number


@case
def wrapper_with_a_memory(rng):
    total = 0

    def remembering(function):
        @functools.wraps(function)
        def wrapper(number):
            nonlocal total
            total += number
            return function(total)

        return wrapper

    add = remembering(same)
    return [add(rng.die(2)) for _ in range(3)][-1]


@case
def class_of_one_trial(rng):
    def make():
        class Hero:
            health = 0

        return Hero

    hero = make()
    for _ in range(3):
        roll = rng.die(2)
        hero.health += roll
    return hero.health


@pytest.mark.parametrize("model", MODELS)
def test_against_every_path(model):
    assert od.exact(model).probabilities == every_path(model)


@dataclass(frozen=True, slots=True)
class Card:
    rank: int


def pair(rng):
    deck = shuffled(rng, *(Card(rank // 4) for rank in range(20)))
    return deck.pop() == deck.pop()


def mulligan(rng):
    deck = ["land"] * 24 + ["spell"] * 36
    for _ in range(2):
        rng.shuffle(deck)
        if "land" in deck[:7]:
            return False
    return True


@pytest.mark.parametrize(
    ("model", "mean"),
    [
        (pair, Fraction(3, 19)),
        (mulligan, Fraction(comb(36, 7), comb(60, 7)) ** 2),
        (lambda rng: len(set(rng.die(4) for _ in range(20))), 4 - 4 * Fraction(3, 4) ** 20),  # noqa: C401
        (lambda rng: sorted((rng.below(2) for _ in range(20)), reverse=True)[0], 1 - 0.5**20),
    ],
)
def test_these_merge(model, mean):
    assert od.exact(model, compile=False, max_states=2000).mean == mean


def test_a_long_shoe_is_stored_in_few_bytes(monkeypatch):
    monkeypatch.setattr("oddsmith.solver.budget.MOST_CELLS", 10**6)

    def tens(rng):
        shoe = shuffled(rng, *[0, 0, 0, 1] * 100)
        return sum(shoe.pop() for _ in range(20))

    assert od.exact(tens, compile=False).mean == 5


def test_arrays_count_towards_the_memory(monkeypatch):
    monkeypatch.setattr("oddsmith.solver.budget.MOST_CELLS", 10**5)

    def hits(rng):
        board = np.zeros(10_000)
        for _ in range(4):
            board[rng.below(5)] += 1
        return board.max()

    with pytest.raises(od.Unsolvable, match="GiB"):
        od.exact(hits, compile=False)


@pytest.mark.parametrize("bonus", [[0], {0: 0}, np.zeros(1)])
def test_data_that_is_changed_and_put_back_is_refused(bonus):
    def attack(rng):
        if rng.chance(0.25):
            return rng.chance(0.5)
        bonus[0] = rng.die(2)
        is_hit = rng.die(2) + rng.die(2) > 1 + bonus[0]
        bonus[0] = 0
        return bool(is_hit)

    with pytest.raises(od.ModelError, match="changes `bonus`"):
        od.exact(attack)
