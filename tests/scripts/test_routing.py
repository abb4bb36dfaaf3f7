"""A script that draws from `random` or `numpy.random` is a model as it stands."""

import copy
import os
import random
import random as rd
import re
import secrets
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from multiprocessing import get_context
from random import randint
from random import random as unit
from typing import NamedTuple

import numpy as np
import pytest
from numpy.random import default_rng
from numpy.random import randint as below
from twins import assert_compiles

import oddsmith as od

pytestmark = pytest.mark.filterwarnings("ignore::oddsmith.InterpretedWarning")

random.seed(3)
GEN, OWN = np.random.default_rng(42), random.Random(7)
D6, ROLL, TOOLS = partial(randint, 1, 6), GEN.integers, {"rolls": [(6, OWN.randrange)]}


class Cup:
    shake = staticmethod(randint)
    stir = randint

    def __init__(self, rng=None):
        self.rng = rng or random.Random()


@dataclass
class Die:
    face: int = field(default_factory=D6)


class Rules(NamedTuple):
    sides: int
    rng: np.random.Generator


CUP, RULES = Cup(random.Random(1)), Rules(6, default_rng(5))


def by_default(roll=randint):
    return roll(1, 6)


def imported_inside():
    from random import randrange

    return randrange(1, 7)


def in_a_closure(roll):
    return lambda: roll(1, 6)


def without_wraps(function):
    return lambda *args, **options: function(*args, **options)


def seeded_if_asked(seed=None):
    if seed is not None:
        random.seed(seed)
    random.seed()
    np.random.seed(seed)
    return np.random.default_rng(seed).integers(6) + 1


DICE = [
    *(lambda: random.randint(1, 6), lambda: rd.choice(range(1, 7)), lambda: randint(1, 6)),
    *(lambda: np.random.randint(1, 7), lambda: below(6) + 1, lambda: GEN.integers(1, 7)),
    *(lambda: OWN.randint(1, 6), lambda: D6(), D6, lambda: ROLL(6) + 1, by_default),
    lambda: TOOLS["rolls"][0][1](6) + 1,
    *(lambda: Cup.shake(1, 6), lambda: Cup().stir(1, 6), lambda: Cup().rng.randint(1, 6)),
    *(lambda: CUP.rng.randint(1, 6), lambda: Cup(random).rng.randint(1, 6), lambda: Die().face),
    *(lambda: RULES.rng.integers(RULES.sides) + 1, lambda: default_rng().integers(6) + 1),
    *(lambda: np.random.RandomState().randint(6) + 1, imported_inside, in_a_closure(randint)),
    *(without_wraps(lambda: randint(1, 6)), seeded_if_asked),
    lambda rng: random.randint(1, 6),
]


@pytest.mark.parametrize("model", DICE)
def test_every_way_to_a_generator_leads_to_the_trials_own_stream(model):
    expected = od.play(lambda rng: rng.die(6), trials=400, seed=9).tolist()
    assert od.play(model, trials=400, seed=9, compile=False).tolist() == expected
    assert_compiles(model, trials=50)
    assert od.exact(model).probabilities == dict.fromkeys(range(1, 7), Fraction(1, 6))


def test_a_generator_may_be_a_parameter():
    def model(rng, sides):
        return rng.integers(sides)

    run = od.simulate(model, params={"rng": default_rng(1), "sides": 6}, trials=999, seed=2)
    assert run.compiled
    assert run.histogram == od.simulate(model, params={"sides": 6}, trials=999, seed=2).histogram


def test_a_first_parameter_of_a_script_is_a_setting():
    def model(sides):
        return randint(1, sides)

    assert od.exact(model, params={"sides": 3}).mean == 2
    with pytest.raises(od.InputError, match="needs a value for 'sides'"):
        od.simulate(model)


def craps():
    point = randint(1, 6) + randint(1, 6)
    if point in (2, 3, 7, 11, 12):
        return point in (7, 11)
    while (roll := int(unit() * 6) + 1 + int(GEN.integers(1, 7))) not in (7, point):
        pass
    return roll == point


def test_a_script_resumes_and_goes_to_other_processes(tmp_path):
    whole = od.simulate(craps, trials=30_000, seed=4)
    od.simulate(craps, trials=10_000, seed=4, checkpoint=tmp_path / "kept.json")
    random.gauss(), GEN.random()
    assert od.simulate(craps, trials=30_000, checkpoint=tmp_path / "kept.json") == whole
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert od.simulate(craps, trials=30_000, seed=4, executor=pool) == whole
    assert whole.compiled
    assert od.exact(craps).mean == Fraction(244, 495)


def test_outside_a_trial_and_in_other_threads_nothing_changes():
    def draws():
        random.seed(1), np.random.seed(1)
        return randint(1, 99), unit(), random.choices("ab", [1, 2]), below(99), np.random.rand()

    expected, seen, originals = draws(), [], (random.randint, np.random.rand, randint, unit)

    def meanwhile(*_):
        thread = threading.Thread(target=lambda: seen.append(draws()))
        thread.start(), thread.join()

    sys.addaudithook(lambda event, _: event == "oddsmith test" and len(seen) < 2 and meanwhile())
    od.replay(lambda: sys.audit("oddsmith test") or randint(1, 6) + below(6), seed=1, trial=0)
    assert seen == [expected]
    state = random.getstate()
    od.simulate(craps, trials=500, compile=False)
    assert (random.getstate(), draws()) == (state, expected)
    assert (random.randint, np.random.rand, randint, unit) == originals
    assert "random" not in vars(random.Random)


class Game:
    def __init__(self, seed=42):
        self.rng = default_rng(seed)


@pytest.mark.parametrize("compile", [True, False])
@pytest.mark.parametrize(
    "model",
    [
        lambda: random.seed(1) or unit(),
        lambda: np.random.seed(1) or unit(),
        lambda: (OWN.seed(2) if unit() < 1e-3 else None) or unit(),
        lambda: random.Random(5).random(),
        lambda rng: rng.die(6) + np.random.default_rng(42).random(),
        lambda: Game().rng.random(),
        lambda: (own := random.Random()).seed(3) or own.random(),
        lambda: unit() + Game().rng.random(),
    ],
)
def test_a_seed_inside_a_trial_is_an_error(model, compile):
    with pytest.raises(od.ModelError, match=r"(?s)every trial the same draws.*test_routing\.py"):
        od.simulate(model, trials=20_000, seed=1, compile=compile, workers=1)


def test_a_generator_that_is_seeded_from_the_trials_draws_is_left_to_itself():
    seeds = od.play(lambda rng: rng.below(2**32), trials=300, seed=1).tolist()

    def seeded_later():
        own = random.Random()
        own.seed(random.getrandbits(32))
        return own.randint(1, 99)

    for model in (
        seeded_later,
        lambda: random.Random(random.getrandbits(32)).randint(1, 99),
        lambda rng: random.Random(rng.below(2**32)).randint(1, 99),
    ):
        expected = [random.Random(each).randint(1, 99) for each in seeds]
        assert od.play(model, trials=300, seed=1).tolist() == expected


@pytest.mark.parametrize("original", [CUP, GEN])
def test_a_copy_of_a_generator_is_refused_since_it_would_repeat_its_draws(original):
    with pytest.raises(od.ModelError, match="cannot be copied"):
        od.simulate(lambda: unit() < 1e-3 and bool(copy.deepcopy(original)), seed=1)


def in_a_thread():
    found = []
    thread = threading.Thread(target=lambda: found.append(unit()))
    thread.start(), thread.join()
    return found[0]


@pytest.mark.parametrize(
    "model",
    [
        lambda: secrets.randbelow(6),
        lambda: random.SystemRandom().random() if unit() < 1e-9 else 0,
        lambda: os.urandom(1)[0],
        lambda: np.random.Generator(np.random.PCG64()).random(),
        lambda: GEN.bit_generator.random_raw() % 1000,
        in_a_thread,
    ],
)
def test_randomness_that_cannot_be_routed_is_refused(model):
    with pytest.raises(od.ModelError, match="Draw from `random`"):
        od.simulate(model, trials=2000, seed=1)


SCRIPT = """
import random
from dice import roll
random.seed(12)

def play_game(rolls=2):
    return max(roll() for _ in range(rolls))

def main(games):
    print(sum(play_game() for _ in range(games)) / games)
"""


def command(folder, script, *words):
    (folder / "dice.py").write_text("from random import randint\nroll = lambda: randint(1, 6)")
    (folder / "sim.py").write_text(script)
    quick = "from oddsmith.cli import top_level as t; t.PATIENCE, t.LIMIT = 0.3, 1"
    code = f"{quick}; from oddsmith.cli.app import main; raise SystemExit(main())"
    done = subprocess.run(
        [sys.executable, "-c", code, *words], cwd=folder, capture_output=True, text=True, timeout=60
    )
    return done.returncode, done.stdout, done.stderr


def test_the_commands_take_a_script(tmp_path):
    assert "161/36" in command(tmp_path, SCRIPT, "exact", "sim.py")[1]
    status, shown, complaints = command(tmp_path, SCRIPT, "run", "sim.py:play_game")
    assert (status, complaints) == (0, "")
    assert "(compiled)" in shown


def test_a_top_level_that_runs_its_own_loop_is_told_about_a_guard(tmp_path):
    status, _, said = command(tmp_path, SCRIPT + "main(10**12)\n", "run", "sim.py:play_game")
    assert status == 2
    assert "sim.py:11 plays play_game in a loop of its own. Put the part that runs" in said
    status, _, said = command(tmp_path, SCRIPT + "import time\ntime.sleep(1.5)", "run", "sim.py")
    assert (status, said.count('if __name__ == "__main__":')) == (0, 1)


def test_a_top_level_goes_through_a_set_in_order(tmp_path):
    script = SCRIPT + "ALL = list(set('qwertyuiop'))\ndef first(): return ALL == sorted(ALL)"
    assert re.search(r"mean +1\n", command(tmp_path, script, "exact", "sim.py:first")[1])


def test_a_top_level_that_draws_without_a_seed_is_told_so(tmp_path):
    script = SCRIPT + "BOARD = [roll(), roll()]"
    for text, is_told in ((script, False), (script.replace("random.seed(12)", ""), True)):
        said = command(tmp_path, text, "exact", "sim.py:play_game")[2]
        assert ("draws random numbers without a seed" in said) == is_told
