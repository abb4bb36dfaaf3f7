"""Compiled code and scouting are used again, but never with yesterday's data."""

import importlib
import string

import numpy as np
import pytest

import oddsmith as od
from oddsmith.compiler import program

CELL = """
import collections, enum, functools, string
PAYS = {"top": 20}
pay = PAYS.get

class Game:
    BONUS = 20
    @functools.cached_property
    def prize(self): return PAYS["top"]
    def first(self, prizes=[20]): return prizes[0]

class Weapon(enum.Enum):
    SWORD = 1
    worth = property(lambda self: pay("top"))

def prize_of(module): return module.PRIZE

GAME, TABLE = Game(), collections.defaultdict(lambda: 20, top=20)
MODE, PLAIN = [object()] * 2
Weapon.SWORD.damage = 20
"""


def test_changing_a_parameter_does_not_recompile():
    def model(rng, sides, prizes, table, label):
        return rng.die(sides) * rng.choice(prizes) * (rng.draw(table) == label)

    def params(sides, prizes, label):
        return {"sides": sides, "prizes": prizes, "table": od.Discrete({label: 1}), "label": label}

    assert od.simulate(model, params=params(1, [3], "a"), trials=999).mean == 3
    programs = set(program._cache.values())
    run = od.simulate(model, params=params(2, [5, 7], "b"), trials=999, seed=1)
    assert set(run.histogram) == {5, 7, 10, 14}
    assert set(program._cache.values()) == programs


def test_edits_take_effect_on_the_next_run(tmp_path, monkeypatch):
    (tmp_path / "edited_rules.py").write_text("BONUS = 0\n")
    monkeypatch.syspath_prepend(tmp_path)
    names = {"__name__": "notebook", "np": np, "rules": importlib.import_module("edited_rules")}
    exec(
        "PAYS, TABLE, SCALE = {'a': [1]}, np.array([10]), 1\n"
        "def helper(extra=0): return 100 + extra\n"
        "def model(rng):\n"
        "    return (rng.choice(PAYS['a']) + TABLE[0] + helper() + rules.BONUS) * SCALE",
        names,
    )
    edits = {
        "pass": 111,
        "PAYS['a'][0] = 2": 112,
        "TABLE[0] = 20": 122,
        "def helper(extra=0): return 200 + extra": 222,
        "helper.__defaults__ = (1,)": 223,
        "rules.BONUS = 1000": 1223,
        "SCALE = 2": 2446,
    }
    for edit, outcome in edits.items():
        exec(edit, names)
        run = od.simulate(names["model"], trials=5000)
        assert (dict(run.histogram), run.compiled, run.interval()) == (
            {outcome: 5000},
            True,
            (outcome, outcome),
        )


@pytest.mark.parametrize(
    ("outcome", "edit", "before", "after"),
    [
        ("Weapon.SWORD.bonus", "BONUS = 2", 1, 2),
        ("Weapon.SWORD.damage", "Weapon.SWORD.damage = 50", 5, 50),
        ("low() + high() + PICKED()", "PICKED = high", 4, 5),
        ("sum([1, 2, 3][WINDOW])", "WINDOW = slice(0, 3)", 3, 6),
    ],
)
def test_less_obvious_edits_take_effect_too(outcome, edit, before, after):
    names = {"__name__": "notebook"}
    exec(
        "import enum\n"
        "class Weapon(enum.Enum):\n"
        "    SWORD = 1\n"
        "    bonus = property(lambda self: BONUS)\n"
        "def constant(n): return lambda: n\n"
        "low, high = constant(1), constant(2)\n"
        "BONUS, Weapon.SWORD.damage, PICKED, WINDOW = 1, 5, low, slice(0, 2)\n"
        f"def model(rng): return {outcome}",
        names,
    )
    assert od.simulate(names["model"], trials=999).mean == before
    exec(edit, names)
    run = od.simulate(names["model"], trials=999)
    assert (run.mean, run.compiled) == (after, True)


@pytest.mark.parametrize(
    ("prize", "edit"),
    [
        ("GAME.prize", "PAYS['top'] = 40; GAME = Game()"),
        ("GAME.prize", "GAME.prize = 40"),
        ("game.BONUS", "Game.BONUS = 40"),
        ("game.first()", "Game.first.__defaults__[0][0] = 40"),
        ("weapon.damage", "Weapon.SWORD.damage = 40"),
        ("weapon.worth", "PAYS['top'] = 40"),
        ("TABLE['top']", "TABLE = collections.defaultdict(lambda: 40, top=40)"),
        ("20 * len(TABLE)", "TABLE['other']"),
        ("20 if MODE is PLAIN else 40", "MODE = object()"),
        ("prize_of(string)", "string.PRIZE = 40"),
    ],
)
def test_edits_that_the_purity_watch_overlooks_take_effect(monkeypatch, prize, edit):
    monkeypatch.setattr(string, "PRIZE", 20, raising=False)
    names = {"__name__": "notebook"}
    exec(f"{CELL}\ndef model(rng, game, weapon): return {prize}", names)
    params = {"game": names["Game"](), "weapon": names["Weapon"].SWORD}
    for step, outcome in (("pass", 20), (edit, 40)):
        exec(step, names)
        run = od.simulate(names["model"], params=params, trials=999)
        assert (run.mean, run.interval(), run.compiled) == (outcome, (outcome, outcome), True)


def test_an_unchanged_model_with_caches_does_not_recompile():
    names = {"__name__": "notebook"}
    exec(f"{CELL}\ndef model(rng): return GAME.prize + TABLE['top'] + Weapon.SWORD.worth", names)
    od.simulate(names["model"], trials=999)
    programs = set(program._cache.values())
    assert od.simulate(names["model"], trials=999).mean == 60
    assert set(program._cache.values()) == programs


def test_a_prize_that_only_the_interpreter_plays_is_scouted_afresh():
    names = {"__name__": "notebook"}
    exec(f"{CELL}\ndef model(rng): return pay('top') if rng.chance(1e-9) else rng.die(6)", names)
    for top in (20, 10**12):
        names["PAYS"]["top"] = top
        run = od.simulate(names["model"], trials=999, seed=1)
        assert run.compiled
    assert run.range.high == 10**12
