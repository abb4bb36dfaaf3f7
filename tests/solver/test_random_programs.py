"""Random programs, rich in hidden state, against plain path enumeration."""

import os
import random

import pytest
from every_path import every_path

import oddsmith as od
from oddsmith.model.model import Model
from oddsmith.solver.game import Game
from oddsmith.solver.paths.enumeration import Unsuitable, enumerated, survey

PROGRAMS = int(os.environ.get("ODDSMITH_PROGRAMS", "120"))

PRELUDE = """
def helper(rng, items, n):
    items[n % 2] += 1
    return n + rng.below(2) if n % 3 else items[0]

def model(rng):
    x = y = 0
    a, b = [0, 1], [0, 1]
    table = {0: 0, 1: 1}
"""
# What the compiler takes, and then what only Python does.
NUMBERS = [
    *("x", "y", "1", "2", "a[0]", "b[-1]", "len(a)", "table[1]", "rng.below(2)", "rng.die(3)"),
    *("rng.chance(1 / 3)", "rng.choice(a)", "({n} + {n})", "({n} * {n}) % 3", "max({n}, {n})"),
    *("({n} if {n} else {n})", "({n} and {n})", "({n} < {n} <= {n})", "helper(rng, {l}, {n})"),
    *("sum({n} + i for i in range(2))", "[{n} for _ in range(2)][1]", "min(i - {n} for i in b)"),
]
STATEMENTS = [
    *("x = {n} % 3", "y += {n}", "x, y = y, {n}", "{l}[{n} % 2] = {n} % 2", "{l} = {l}"),
    *("{l} = list({l})", "table[{n} % 2] += 1", "if {n}:{b}\nelse:{b}", "rng.shuffle({l})"),
    *("for _ in range({n} % 3):{b}", "for x in {l}[:2]:{b}", "if {n} > 2:\n    return {n}"),
    *("if len(a) < 3:\n    a.append({n} % 2)", "for y, x in enumerate({l}[:2]):{b}"),
]
PYTHON_PRELUDE = """
    z, items, seen = 0, iter([0, 1, 1, 2]), set()
    def bump(n):
        nonlocal z
        z += n
        return z
    def ticks():
        while True:
            yield x + rng.below(2)
    clock, act = ticks(), bump
"""
PYTHON_NUMBERS = ["z", "next(items, 0)", "act({n})", "next(clock)", "(a is b)", "len(seen)"]
PYTHON_NUMBERS += ["next(iter(seen), 0) // 8", "next(iter(table))", "sorted(i * {n} for i in b)[0]"]
PYTHON_STATEMENTS = [
    *("items = iter({l})", "seen.add({n} % 3 * 8)", "act = lambda n, k={n}: n * k + a[0]"),
    *("clock = ticks()", "table[0] = table.pop(0)", "for x in clock:{b}\n    break"),
    *("{l}.reverse()", "a = b[::-1]", "for x, y in list(table.items()):{b}"),
    *("if len(a) < 4:\n    a += b[:1]", "b = a[1:] + b[:1]", "items = reversed({l})", "{l}.sort()"),
    *("if len(a) > 2:\n    del a[0]", "rng.shuffle({l})", "seen = set(i * 8 for i in {l})"),
]


def program(seed, compilable):
    chooser = random.Random(seed)
    numbers = NUMBERS + ([] if compilable else PYTHON_NUMBERS * 2)
    statements = STATEMENTS + ([] if compilable else PYTHON_STATEMENTS)

    def fill(text, depth):
        while "{l}" in text:
            text = text.replace("{l}", chooser.choice("ab"), 1)
        while "{n}" in text:
            pool = numbers if depth < 2 else [each for each in numbers if "{n}" not in each]
            text = text.replace("{n}", fill(chooser.choice(pool), depth + 1), 1)
        while "{b}" in text:
            text = text.replace("{b}", block(chooser.randint(1, 2), depth + 1), 1)
        return text

    def block(length, depth):
        pool = statements if depth < 2 else [each for each in statements if "{b}" not in each]
        lines = "".join(f"\n{fill(chooser.choice(pool), depth)}" for _ in range(length))
        return lines.replace("\n", "\n    ")

    ending = fill("\n    return x + 3 * y + 9 * a[0] + 27 * b[1] + {n}\n", 1)
    return PRELUDE + ("" if compilable else PYTHON_PRELUDE) + block(7, 0) + ending


def small_game(seed, compilable):
    """The first program from a seed that has a moderate number of paths."""
    for attempt in range(100):
        source, names = program(f"{seed}.{attempt}", compilable), {"__name__": "generated"}
        exec(compile(source, "generated.py", "exec"), names)
        expected = every_path(names["model"], most=3000)
        if expected and len(expected) > 2:
            return source, names["model"], expected
    raise AssertionError("no program is small enough")


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_merged_states(seed):
    source, model, expected = small_game(seed, compilable=False)
    assert od.exact(model, compile=False).probabilities == expected, source


@pytest.mark.parametrize("seed", range(PROGRAMS // 10))
def test_compiled_paths(seed):
    source, model, expected = small_game(seed, compilable=True)
    game = Game(Model.of(model, None))
    try:
        solution = enumerated(game, survey(game), 10**6, 2, lambda done, expected: None)
    except Unsuitable:
        pytest.fail(f"did not compile:\n{source}")
    assert {outcome: chance for (outcome,), chance in solution.chances.items()} == expected, source
