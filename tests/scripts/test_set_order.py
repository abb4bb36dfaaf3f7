"""A set of strings has one order in every process."""

import enum
import inspect
import json
import os
import random
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from twins import assert_compiles

import oddsmith as od

ROLES = ["wolf", "seer", "witch", "a villager"]
ALL = frozenset(ROLES)
Suit = enum.Enum("Suit", "SPADES HEARTS CLUBS DIAMONDS")


@dataclass(frozen=True)
class Card:
    rank: int
    suit: str


class Player:
    def __init__(self, name):
        self.name = name


@dataclass
class Village:
    alive: set = field(default_factory=set)


class Pack(set):
    pass


def in_a_field():
    (village := Village()).alive.update(random.sample(ROLES, 3))
    return ROLES.index(next(iter(village.alive)))


def votes():
    return random.choices(ROLES, k=6)


def mode():
    cast = votes()
    return ROLES.index(max(set(cast), key=cast.count))


def first_in_a_loop():
    for role in {*votes()}:
        return ROLES.index(role)
    return -1


def extended():
    roles = []
    roles.extend(set(votes()))
    return ROLES.index(roles[0])


def added():
    roles, count = ["seer"], 0
    for _ in range(2):
        try:
            count += 1 // random.randint(0, 1)
        except ZeroDivisionError:
            roles += set(votes())
        roles += {*votes()}
    return ROLES.index(roles[1]) + 4 * ROLES.index(roles[-1]) + 16 * count


COMPILED = [
    lambda: ROLES.index([0, *set(votes())][1]),
    lambda: ROLES.index(next((*ALL, each)[each] for each in (random.randint(0, 3),))),
    *(added, mode, first_in_a_loop, extended, in_a_field),
    lambda: ROLES.index(random.choice(list(ALL - {"wolf"}))),
    lambda: ROLES.index(set(votes()).pop()),
    lambda: ROLES.index(sorted(set(votes()), key=len)[0]),
    lambda: ROLES.index(next(iter(dict.fromkeys(ALL)))),
    lambda: "".join({each[0] for each in votes()})[0] == "s",
    lambda: tuple({(random.randint(1, 9), each) for each in votes()})[-1][0],
    lambda: next(iter({random.choice([1, 20, "J", None]) for _ in range(3)})) == 1,
    lambda: next(iter(set(random.choices(list(Suit), k=3)))).value,
    lambda: next(iter({Card(random.randint(1, 9), each) for each in votes()})).rank,
]
MODELS = [
    *COMPILED,
    lambda: ROLES.index(next(iter({Player(it) for it in votes()})).name),
    lambda: ROLES.index(next(iter(Pack(votes())))),
]


def outcomes(compile):
    return [od.play(it, trials=400, seed=1, compile=compile).tolist() for it in MODELS]


def test_every_process_gives_the_same_outcomes():
    answers = set()
    for hash_seed, compile in enumerate([False, False, False, True]):
        folders = os.pathsep.join(map(str, Path(__file__).parents[:2]))
        settings = os.environ | {"PYTHONHASHSEED": str(hash_seed), "PYTHONPATH": folders}
        code = f"import test_set_order as it; print(it.outcomes({compile}))"
        answers.add(subprocess.check_output([sys.executable, "-Wignore", "-c", code], env=settings))
    assert len(answers) == 1


@pytest.mark.parametrize("model", COMPILED)
def test_they_compile(model):
    assert_compiles(model)


def test_the_order_is_the_sorted_one_for_exact_too():
    def tie():
        cast = random.choices(["wolf", "seer"], k=4)
        return max(set(cast), key=cast.count) == "wolf"

    assert od.exact(tie).mean == 5 / 16


def test_a_set_of_numbers_keeps_pythons_order_and_so_does_any_set_outside_a_trial():
    numbers, before = {8, 1, 16, 3}, list(ALL)
    assert (
        od.replay(lambda: tuple(numbers), seed=1, trial=0).value == tuple(numbers) != (1, 3, 8, 16)
    )
    assert list(ALL) == before
    assert set.__iter__.__objclass__ is set


def test_a_set_that_changes_in_a_loop_still_raises():
    def model():
        roles = set(ROLES)
        for role in roles:
            roles.discard(role)
        return 0

    with pytest.raises(od.ModelError, match="changed size"):
        od.simulate(model)


SUITS = 'SUITS = {"spades", "hearts", "clubs", "diamonds"}\n'
FIRST = (
    "def trial():\n    deck = list(DECK)\n    shuffle(deck)\n    return 'clubs' in str(deck[0])\n"
)
FROM_A_SET = [
    "DECK = list(SUITS)  # here",
    "DECK = tuple({'clubs', 'hearts'}) * 2  # here",
    "DECK = [(rank, suit) for rank in range(3) for suit in SUITS]  # here",
    "NAMES = [*SUITS - {'hearts'}]  # here\nDECK = [each.lower() for each in NAMES]",
    "DECK = []\nfor suit in SUITS:  # here\n    DECK.append(suit)",
    "DECK = dict.fromkeys(SUITS, 1)  # here",
    "def new():\n    own = set(['clubs', 'x'])\n    return list(own)  # here\nDECK = new()",
]


@pytest.mark.parametrize("table", FROM_A_SET)
def test_a_table_that_an_import_took_from_a_set_gets_an_error_at_that_line(script, table):
    module = script(f"{SUITS}{table}\n{FIRST}")
    line = inspect.getsource(module).split("# here")[0].count("\n") + 1
    importer = script(f"from {module.__name__} import DECK\n{FIRST}")
    for each in (module, importer):
        with pytest.raises(od.ModelError, match=rf"`DECK`.*{module.__name__}.py:{line}\. .*sorted"):
            od.simulate(each.trial, trials=1000)


@pytest.mark.parametrize(
    "text",
    [
        "NAMES = list(SUITS)\ndef trial(): return random() < 1e-9 and len(NAMES[0])",
        "class Rules:\n  NAMES = list(SUITS)\ndef trial(): return len(next(iter(Rules().NAMES)))",
        "NAMES = [list(SUITS) for _ in range(2)]\ndef trial(): return len(NAMES[0][0])",
    ],
)
def test_so_does_one_in_a_rare_branch_a_class_or_a_row(script, text):
    with pytest.raises(od.ModelError, match="order of `NAMES`"):
        od.simulate(script('SUITS = {"a", "bb", "ccc"}\n' + text).trial, trials=1000)


@pytest.mark.parametrize(
    "text",
    [
        f"DECK = sorted(SUITS)\n{FIRST}",
        f"DECK = list(SUITS)\nDECK.sort()\n{FIRST}",
        f"DECK = [f'clubs {{n}}' * n for n in {{0, 1, 2}}]\n{FIRST}",
        f"SIZE = {{it: len(it) for it in SUITS}}\nDECK = ['clubs', SIZE['clubs']]\n{FIRST}",
        "NAMES = list(SUITS)\ndef trial(): return sum(len(it) for it in NAMES) * randint(1, 2)",
        "SIZE = {it: len(it) for it in SUITS}\ndef trial(): return SIZE['clubs'] * randint(1, 2)",
    ],
)
def test_a_table_whose_order_is_fixed_or_does_not_matter_runs(script, text):
    assert od.simulate(script(SUITS + text).trial, trials=1000).trials == 1000


def test_a_command_gives_such_a_table_the_sorted_order(here):
    Path("suit_table.py").write_text(f"{SUITS}NAMES = list(SUITS)")
    Path("game.py").write_text("from suit_table import NAMES\ndef trial(): return len(NAMES[1])")
    assert json.loads(here("run", "game.py", "--json").out)["mean"] == len("diamonds")


@pytest.mark.parametrize("verb", [od.simulate, od.exact])
@pytest.mark.parametrize(
    "model",
    [
        lambda: hash(random.choice(ROLES)) % 2,
        lambda: hash(Card(1, random.choice(ROLES))) > 0,
        lambda: len(min(random.sample(ROLES, 2), key=hash)),
        lambda: hash(random.choice(ROLES)),
    ],
)
def test_computing_with_the_hash_of_a_string_is_an_error_at_its_line(verb, model):
    with pytest.raises(od.ModelError, match=r"differs from process to process(.|\n)*hash"):
        verb(model)


def test_a_rare_use_of_a_hash_is_caught_too():
    with pytest.raises(od.ModelError, match="crc32"):
        od.simulate(lambda: random.random() < 1e-4 and hash(random.choice(ROLES)) % 2, seed=1)


@pytest.mark.filterwarnings("ignore::oddsmith.InterpretedWarning")
def test_hashes_may_be_mixed_in_a_hash_method_or_compared():
    class Role:
        def __init__(self, name):
            self.name = name

        def __hash__(self):
            return 31 * hash(self.name) ^ 7

        def __eq__(self, other):
            return hash(self) == hash(other)

    def model():
        return len({Role(random.choice(ROLES)) for _ in range(2)}) + hash((1, 2.5)) % 1

    assert od.exact(model).mean == 7 / 4
    assert set(od.play(model, trials=500, seed=1)) == {1, 2}
