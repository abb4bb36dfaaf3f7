"""Generators, closures, `match`, exceptions and recursion, and whole games that use them."""

import inspect
from functools import cache
from importlib import import_module

import pytest
from random_programs.pieces import (
    BadBet,
    Bust,
    Card,
    Foul,
    Point,
    Suit,
    blame,
    counter,
    descend,
    digest,
    first_of,
    fragile,
    insist,
    leaves,
    noted,
    risky,
    rolls,
    tidy,
)
from twins import assert_compiles, compare_twins

import oddsmith as od
from benchmarks.natural import GAMES, LONG_PROGRAMS
from benchmarks.programs import idioms

IDIOMS = [
    each
    for _, each in inspect.getmembers(idioms, inspect.isfunction)
    if each.__module__ == idioms.__name__
]
PROGRAMS = GAMES | LONG_PROGRAMS


def flood(grid, row, column):
    if not (0 <= row < len(grid) and 0 <= column < len(grid[0]) and grid[row][column]):
        return 0
    grid[row][column] = False
    steps = (0, 1), (1, 0), (0, -1), (-1, 0)
    return 1 + sum(flood(grid, row + down, column + across) for down, across in steps)


def attack(rng, health):
    return 0 if health <= 0 else 1 + defend(rng, health - rng.die(4))


def defend(rng, health):
    return attack(rng, health + rng.chance(0.3))


@cache
def ways(total):
    return int(total == 0) if total <= 0 else ways(total - 1) + ways(total - 2)


def turn(deck):
    yield deck.pop()
    return 5


def with_bonus(steps):
    bonus = yield from steps
    yield bonus or 0


def test_generators_are_stored_shared_and_partly_consumed():
    @assert_compiles
    def model(rng):
        trace = []
        dice = alias = rolls(rng, trace, 2 + rng.die(6))
        doubled = (noted(trace, 2 * die) for die in dice)
        opening = next(dice), next(doubled), first_of(alias)
        found = 6 in dice
        pairs = list(zip(dice, doubled, strict=False))
        return digest(opening), found, digest(pairs), next(alias, -1), digest(trace)


def test_generators_in_a_list_take_turns():
    @assert_compiles
    def model(rng):
        trace = []
        players = [rolls(rng, trace, rng.below(4)), leaves(rng, 3), iter([7, 8])]
        order = []
        while players:
            player = players.pop(0)
            try:
                order.append(next(player))
            except StopIteration:
                continue
            players.append(player)
        return digest(order), digest(trace)


def test_a_generator_that_has_raised_is_finished():
    def model(rng, is_resumed):
        dice, total = fragile(rng, [rng.die(6) for _ in range(5)]), 0
        try:
            for die in dice:
                total += die
        except Bust as bust:
            total -= bust.cost
        return total, next(dice, -1) if is_resumed else 0

    assert_compiles(model, is_resumed=False)
    assert len(compare_twins(model, is_resumed=True)) < 250


def test_what_a_generator_returns_is_not_lost():
    def model(rng):
        deck = [1, 2, 3]
        rng.shuffle(deck)
        return sum(with_bonus(turn(deck))) if rng.chance(0.05) else 0

    compare_twins(model)
    assert set(od.play(model, trials=1000, seed=1, workers=1).tolist()) == {0, 6, 7, 8}


def test_closures_share_their_variables_and_bind_late():
    @assert_compiles
    def model(rng):
        score = rng.die(6)

        def gain(points):
            nonlocal score
            score += points
            return score

        late = [lambda: n + score for n in range(rng.die(3))]  # noqa: B023
        early = [lambda n=n: n + score for n in range(3)]
        one, other = counter(0), counter(10)
        steps = [rng.choice((one, other, gain))(2) for _ in range(4)]
        total = score + gain(3) + score
        return total, digest(steps), digest([call() for call in late + early]), one(), other()


def test_match_on_values_and_classes():
    @assert_compiles
    def model(rng):
        events = [None, True, 1, 7, 2.5, "pass", "raise", Suit.CLUBS, Point(rng.below(2), 3)]
        match rng.choice([*events, Card(rng.die(3), rng.choice("SH"))]):
            case None | "pass":
                return 0
            case True:
                return 1
            case 1 | Suit.CLUBS:
                return 2
            case int(number) | float(number) if number > rng.die(6):
                return number
            case Point(0, y) | Card(rank=y, suit="H"):
                return 10 + y
            case str() as word:
                return len(word)
        return -1


def test_match_on_sequences_and_mappings():
    @assert_compiles
    def model(rng):
        match sorted(rng.die(3) for _ in range(rng.below(5))):
            case []:
                order = {}
            case [one] | [1, one]:
                order = {"move": one}
            case [1, *middle, 3]:
                order = {"move": len(middle), "say": "run"}
            case [*_, last]:
                order = {"say": "stay", "wait": last}
        match order:
            case {"move": 1, **rest}:
                return digest(rest)
            case {"move": steps} | {"wait": steps}:
                return steps
            case _:
                return -1


def test_the_errors_of_builtins_are_caught():
    @assert_compiles
    def model(rng):
        items, codes = [1] * rng.below(2), []
        attempts = [
            lambda: items[0],
            lambda: {1: 2}[rng.die(2)],
            lambda: 6 // len(items),
            lambda: items.index(1),
            lambda: max(items),
            lambda: int(rng.choice(("3", "x"))),
            lambda: next(iter(items)),
            lambda: set(items).pop(),
            lambda: rng.choice((Point(1), None)).x,
        ]
        for attempt in attempts:
            try:
                codes.append(attempt())
            except (LookupError, ValueError) as error:
                codes.append(-blame(error))
            except ZeroDivisionError:
                codes.append(-10)
            except Exception as error:
                codes.append(-20 - blame(error))
        return digest(codes)


def test_own_exceptions_with_else_finally_and_raising_again():
    @assert_compiles
    def model(rng):
        trace = []
        try:
            try:
                trace.append(risky(rng, rng.die(10)))
                insist(rng.chance(0.8))
            except Bust as bust:
                if bust.cost == 3:
                    raise
                raise BadBet(f"{bust.cost} over") from bust
            except ZeroDivisionError:
                trace.append(-1)
            else:
                trace.append(tidy(rng, trace, 1) if rng.chance(0.5) else 0)
            finally:
                trace.append(-2)
        except Foul as foul:
            trace.append(foul.cost)
        except (ValueError, AssertionError) as error:
            trace.append(blame(error))
        return digest(trace)


def test_an_exception_passes_up_through_recursion():
    @assert_compiles
    def model(rng):
        trace = []
        try:
            result = descend(rng, trace, rng.die(7))
        except Exception as error:
            result = -blame(error)
        return digest(result), digest(trace)


def test_recursion_as_deep_as_a_flood_fill():
    def model(rng):
        grid = [[rng.chance(0.9) for _ in range(15)] for _ in range(15)]
        return flood(grid, 7, 7), attack(rng, 200), ways(rng.die(50))

    assert_compiles(model, trials=50)


def test_a_list_may_change_during_a_loop_over_it():
    @assert_compiles
    def model(rng):
        dice, seen = [rng.die(6) for _ in range(5)], []
        for die in dice:
            seen.append(die)
            if die == 6:
                dice.append(rng.die(6))
            elif die == 1:
                dice.remove(die)
        for die in reversed(dice):
            seen.append(die)
            if die == 2:
                del dice[:2]
        return digest(dice), digest(seen)


@pytest.mark.parametrize("idiom", IDIOMS)
def test_everyday_idioms(idiom):
    assert_compiles(idiom)


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_benchmarks_games(name):
    module, function = PROGRAMS[name]
    assert_compiles(getattr(import_module(module), function), trials=60)
