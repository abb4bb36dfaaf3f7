import errno
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import oddsmith as od
from oddsmith.cli.models import load_model
from oddsmith.execution.blocks import BLOCK, SHEAF
from oddsmith.simulation import checkpoints

ROOT = Path(__file__).parents[2]
SAMPLES = Path(__file__).parent / "samples"
GAME = """
import oddsmith as od
PAYS = [0, 1, 2, 3, 4, 50]
LOOT = od.Discrete({"a": 1, "b": 3, "c": 2})
GOOD = {"a", "c", "x", "y"}

def bonus(rng):
    return rng.uniform() if rng.draw(LOOT) in GOOD else 0.0

def game(rng, scale=1):
    return scale * PAYS[rng.below(6)] + bonus(rng)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.checkpoint"


def dice(rng, sides=6):
    first = rng.die(sides)
    return max(first, rng.die(6)), first + rng.uniform()


def stop_after(trials):
    def progress(done, expected):
        if done >= trials:
            raise KeyboardInterrupt

    return progress


@pytest.mark.parametrize("options", [{}, {"antithetic": True}, {"controls": "draws"}])
def test_a_run_extends_to_the_same_bits_without_repeating_trials(path, options):
    before = 0
    for trials in (2, 100, 5000, BLOCK, BLOCK + 6, SHEAF * BLOCK // 2, SHEAF * BLOCK // 2 + 1000):
        counts = []
        run = od.simulate(
            dice,
            trials=trials,
            seed=None if before else 7,
            checkpoint=path,
            progress=lambda done, _: counts.append(done),  # noqa: B023
            **options,
        )
        assert run == od.simulate(dice, trials=trials, seed=7, **options)
        assert all(done > before for done in counts)
        before = trials
    with pytest.raises(od.InputError, match="already holds 8,389,608 trials"):
        od.simulate(dice, trials=10, checkpoint=path, **options)


@pytest.mark.parametrize(
    "call",
    [
        lambda **more: od.simulate(dice, precision=0.001, **more),
        lambda **more: od.compare(dice, params_b={"sides": 7}, precision=0.0005, **more),
        lambda **more: od.compare(dice, dice, detect=0.00002, bounds=(0, 7), **more),
    ],
)
def test_a_run_that_stops_itself_stops_alike_after_interruptions(path, call):
    unbroken = call(seed=3)
    for share in (0.001, 0.3, 0.7):
        with pytest.raises(od.Interrupted):
            call(seed=3, checkpoint=path, progress=stop_after(share * unbroken.trials))
    assert call(checkpoint=path) == unbroken == call(checkpoint=path)


def test_a_killed_run_goes_on_from_another_folder_and_name(tmp_path, path):
    (first := tmp_path / "one.py").write_text(GAME)
    (tmp_path / "moved").mkdir()
    (second := tmp_path / "moved/two.py").write_text(f"# moved\n\n{GAME}\ndef unused(): pass\n")
    words = ["-m", "oddsmith", "run", "-n", "1e12", "--seed", "5", "--workers", "1", "--checkpoint"]
    with subprocess.Popen([sys.executable, *words, path, first]) as process:
        try:
            while not (path.exists() and (done := json.loads(path.read_text())["state"]["trials"])):
                assert process.poll() is None
                time.sleep(0.05)
        finally:
            process.kill()
    done = json.loads(path.read_text())["state"]["trials"]
    model = load_model(str(second))
    assert od.simulate(model, trials=done + 999, checkpoint=path) == od.simulate(
        model, trials=done + 999, seed=5
    )


@pytest.mark.parametrize(
    ("old", "new", "words", "message"),
    [
        ("50]", "51]", (), "PAYS has changed"),
        ('"b": 3', '"b": 4', (), "LOOT has changed"),
        ('"y"', '"z"', (), "GOOD has changed"),
        ("else 0.0", "else 0.5", (), "the code of bonus has changed"),
        ("+ bonus", "- bonus", (), "the model's code has changed"),
        ("scale=1", "scale=2", (), "the model has changed"),
        ("", "", ("-p", "scale=2"), "the parameter scale has changed from not set to 2"),
        ("", "", ("--seed", "2"), "the seed has changed from 1 to 2"),
        ("", "", ("--antithetic",), "the way of drawing has changed"),
        ("", "", ("--bounds", "0:50.9999"), "holds a trial that now fails"),
    ],
)
def test_a_change_is_refused_by_name(here, path, old, new, words, message):
    Path("game.py").write_text(GAME)
    assert here("run", "game.py", "-n", "1e6", "--seed", 1, "--checkpoint", path).status == 0
    kept = path.read_bytes()
    Path("game.py").write_text(GAME.replace(old, new) if old else GAME)
    finished = here("run", "game.py", "-n", "2e6", "--checkpoint", path, *words)
    assert finished.status == 2
    assert message in finished.err
    assert path.read_bytes() == kept


HEADER = """
import argparse, array, collections, dataclasses, enum, functools, math, operator, re
import statistics, typing
import numba, numpy as np, pydantic, scipy.interpolate, scipy.stats
"""
# Each is some definitions, what a rare branch returns, and an edit that changes it.
RARE_CHANGES = {
    "closures": (
        "def pay(n): return lambda: n\na, b, c = pay(1), pay(2), pay(1)",
        "a() + b() + c()",
        ("pay(2), pay(1)", "pay(2), pay(2)"),
    ),
    "builtin": ("pick = max", "pick(1, 2)", ("max", "min")),
    "library": ("whole = math.floor", "whole(1.5)", ("floor", "ceil")),
    "bound": ("pay = {1: 5}.get", "pay(1)", ("5", "6")),
    "view": ("PAYS = {1: 5}.values()", "sum(PAYS)", ("5", "6")),
    "default": ("PAYS = collections.defaultdict(lambda: 5)", "PAYS[1]", ("5", "6")),
    "array": ("PAYS = array.array('i', [5])", "PAYS[0]", ("5", "6")),
    "getter": ("second = operator.itemgetter(1)", "second([1, 2, 3])", ("(1)", "(2)")),
    "pattern": ("WIN = re.compile('a')", "bool(WIN.match('a'))", ("'a'", "'b'")),
    "numba": ("@numba.njit\ndef pay(): return 5", "pay()", ("5", "6")),
    "vectorize": ("@np.vectorize\ndef pay(x): return 5", "int(pay(1))", ("5", "6")),
    "dispatch": (
        "@functools.singledispatch\ndef pay(x): return 0\n@pay.register(int)\ndef _(x): return 5",
        "pay(1)",
        ("5", "6"),
    ),
    "lazy": (
        "class Rules:\n  @functools.cached_property\n  def pay(self): return 5\nRULES = Rules()",
        "RULES.pay",
        ("5", "6"),
    ),
    "factory": (
        "@dataclasses.dataclass\nclass Rules:\n"
        "  pays: list = dataclasses.field(default_factory=lambda: [5])",
        "Rules().pays[0]",
        ("5", "6"),
    ),
    "namespace": ("RULES = argparse.Namespace(pay=5)", "RULES.pay", ("5", "6")),
    "nested": ("RULES = argparse.Namespace(pays={'a': [5]})", "RULES.pays['a'][0]", ("5", "6")),
    "pydantic": ("class Rules(pydantic.BaseModel):\n  pay: int = 5", "Rules().pay", ("5", "6")),
    "pydantic factory": (
        "class Rules(pydantic.BaseModel):\n  pay: int = pydantic.Field(default_factory=lambda: 5)",
        "Rules().pay",
        ("5", "6"),
    ),
    "pydantic private": (
        "class Rules(pydantic.BaseModel):\n  _pay: int = pydantic.PrivateAttr(5)",
        "Rules()._pay",
        ("5", "6"),
    ),
    "pydantic extra": (
        "class Rules(pydantic.BaseModel, extra='allow'): pass\nRULES = Rules(pay=5)",
        "RULES.pay",
        ("5", "6"),
    ),
    "fields": (
        "@dataclasses.dataclass(slots=True, frozen=True)\nclass Rules:\n  a: int; b: int",
        "Rules(1, 2).a",
        ("a: int; b", "b: int; a"),
    ),
    "enum": (
        "class Drop(enum.Enum):\n  A = 1; B = 2",
        "[*Drop][0].value",
        ("A = 1; B = 2", "B = 2; A = 1"),
    ),
    "member": (
        "class Rules:\n  middle = staticmethod(statistics.mean)",
        "Rules().middle([1, 2, 9])",
        ("mean", "median"),
    ),
    "text": ("class Card(str): pass\nTOP = Card('ace')", "len(TOP)", ("'ace'", "'king'")),
    "law": ("LAW = scipy.stats.norm(0, 1)", "LAW.cdf(1)", ("norm", "laplace")),
    "curve": ("pay = scipy.interpolate.CubicSpline([0, 1], [0, 5])", "float(pay(1))", ("5", "6")),
    "long": ("PAYS, TOP = [5**9999], 5**9999", "PAYS[0] % 7 + TOP % 7", ("[5", "[6")),
    "objects": (
        "class Card:\n  def __init__(self, n): self.n = n\nCARDS = {Card(n) for n in range(50)}",
        "sum(card.n for card in CARDS)",
        ("50", "60"),
    ),
    "inherited": (
        "class A(typing.NamedTuple):\n  n: int = 5\nclass B:\n  def pay(self): return A().n\n"
        "class C(B):\n  def pay(self): return super().pay()\ndef z(): return 1",
        "sum([C().pay() for _ in 'a']) + z()",
        ("5", "6"),
    ),
}


def rare_game(file, definitions, prize):
    body = f"return ({prize}) if rng.chance(1e-12) else rng.die(6)"
    file.write_text(f"{HEADER}{definitions}\ndef model(rng):\n    {body}\n")
    return load_model(str(file))


@pytest.mark.parametrize("case", RARE_CHANGES)
def test_a_change_that_no_trial_has_met_is_refused(tmp_path, path, case):
    definitions, prize, edit = RARE_CHANGES[case]
    options = {"trials": 10, "compile": False, "checkpoint": path, "bounds": (0, 9999)}
    od.simulate(rare_game(tmp_path / "one.py", definitions, prize), **options)
    od.simulate(rare_game(tmp_path / "same.py", f"# moved\n{definitions}", prize), **options)
    with pytest.raises(od.InputError, match="has changed"):
        od.simulate(rare_game(tmp_path / "two.py", definitions.replace(*edit), prize), **options)


def test_a_default_that_is_given_by_name_is_no_change(path):
    od.simulate(dice, trials=10, checkpoint=path)
    assert od.simulate(dice, params={"sides": 6}, trials=20, checkpoint=path).trials == 20
    with pytest.raises(od.InputError, match="the parameter sides has changed"):
        od.simulate(dice, params={"sides": 8}, trials=30, checkpoint=path)


def test_a_logger_is_no_part_of_the_rules(tmp_path, path):
    logs = "import logging\nlog = logging.getLogger(__name__)\nlog.setLevel({})"
    for level in (10, 20):
        game = rare_game(tmp_path / f"at_{level}.py", logs.format(level), "log.debug('hit') or 1")
        assert od.simulate(game, trials=level, checkpoint=path).trials == level


@pytest.mark.parametrize(
    "prize",
    [
        "from .rules import PRIZE",
        "from . import rules; PRIZE = rules.PRIZE",
        "from house import rules; PRIZE = rules.PRIZE",
        "import house.rules; PRIZE = house.rules.PRIZE",
    ],
)
def test_an_import_inside_a_helper_is_followed(here, path, prize):
    def run(trials, value):
        Path("house/rules.py").write_text(f"PRIZE = {value}")
        try:
            return od.simulate(load_model("game.py"), trials=trials, checkpoint=path, compile=False)
        finally:
            for name in ("house", "house.pays", "house.rules"):
                sys.modules.pop(name, None)

    Path("house").mkdir()
    Path("house/__init__.py").touch()
    Path("house/pays.py").write_text(f"def prize():\n    {prize}\n    return PRIZE")
    Path("game.py").write_text(
        "from house.pays import prize\n"
        "def game(rng): return rng.die(6) + prize() * rng.chance(1e-12)"
    )
    assert [run(trials, 5).trials for trials in (10, 20)] == [10, 20]
    with pytest.raises(od.InputError, match=r"house\.rules.* has changed"):
        run(30, 50)


def test_a_checkpoint_is_not_taken_for_a_damaged_result(path):
    od.simulate(dice, trials=10, checkpoint=path)
    with pytest.raises(od.InputError, match="is an oddsmith checkpoint file, but a result file"):
        od.load(path)


def test_a_scheme_s_line_is_known_by_its_draw(tmp_path, path):
    def run(comments, line):
        (file := tmp_path / "game.py").write_text(
            "#\n" * comments
            + "def game(rng):\n  if rng.die(6) > 6:\n    return rng.die(2)\n  return 1"
        )
        od.simulate(
            load_model(str(file)), trials=99, importance=line, compile=False, checkpoint=path
        )

    run(comments=1, line=3)
    run(comments=2, line=4)
    with pytest.raises(od.InputError, match="the way of drawing has changed"):
        run(comments=0, line=3)


def test_a_run_stopped_exactly_at_a_look_goes_on_alike(path):
    looks, options = [], {"precision": 0.004, "antithetic": True, "seed": 3}
    unbroken = od.simulate(dice, progress=lambda done, _: looks.append(done), **options)
    for trials in [each for each in looks if each > 1000 and each % BLOCK][-8:]:
        with pytest.raises(od.Interrupted):
            od.simulate(dice, checkpoint=path, progress=stop_after(trials), **options)
        assert od.simulate(dice, checkpoint=path, **options) == unbroken
        path.unlink()


def test_a_refusal_by_replay_leaves_the_file_untouched(tmp_path, path):
    def game(rng):
        return rng.die(int(os.readlink(tmp_path / "sides")))  # which opens no file

    (tmp_path / "sides").symlink_to("6")
    od.simulate(game, trials=10, seed=1, bounds=(0, 99), compile=False, checkpoint=path)
    path.write_text(kept := json.dumps(json.loads(path.read_text()), indent=1))
    (tmp_path / "sides").unlink()
    (tmp_path / "sides").symlink_to("20")
    with pytest.raises(od.InputError, match="first trials have changed"):
        od.simulate(game, trials=20, bounds=(0, 99), compile=False, checkpoint=path)
    assert path.read_text() == kept


def test_what_a_killed_writer_left_is_cleared(path):
    code = "import os, sys; from oddsmith import storage; os.fsync = os._exit; "
    subprocess.run(
        [sys.executable, "-c", code + "storage.write_whole(sys.argv[1], b'')", path], check=False
    )
    assert os.listdir(path.parent)
    od.simulate(dice, trials=10, compile=False, checkpoint=path)
    assert os.listdir(path.parent) == [path.name]


def test_a_changed_slot_or_data_frame_is_refused(here, path, tmp_path):
    shutil.copytree(ROOT / "examples/lighthouse", tmp_path / "slot")
    words = "-n", 100, "--checkpoint", path
    assert here("run", ROOT / "examples/lighthouse/game.toml", *words).status == 0
    assert here("run", "slot/game.toml", *words).status == 0
    (pays := tmp_path / "slot/pays.csv").write_text(pays.read_text().replace("3000", "3001"))
    assert "slot has changed" in here("run", "slot/game.toml", *words).err

    def prize(rng):
        return frame.at[int(rng.chance(1e-9)), "pay"]

    frame = pd.DataFrame({"pay": [1, 500]})
    od.simulate(prize, trials=10, compile=False, checkpoint=tmp_path / "frame")
    frame.at[1, "pay"] = 600
    with pytest.raises(od.InputError, match="frame has changed"):
        od.simulate(prize, trials=20, compile=False, checkpoint=tmp_path / "frame")


def test_a_full_disk_costs_neither_the_run_nor_the_last_checkpoint(path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def filling(done, _):
        if done > BLOCK:
            monkeypatch.setattr(os, "fsync", full)

    monkeypatch.setattr(checkpoints.Checkpoint, "is_due", True)
    with pytest.warns(RuntimeWarning, match="No space left"):
        run = od.simulate(dice, trials=2e6, seed=1, checkpoint=path, progress=filling)
    monkeypatch.undo()
    assert 0 < json.loads(path.read_text())["state"]["trials"] < 2e6
    assert os.listdir(path.parent) == [path.name]
    assert od.simulate(dice, trials=2e6, checkpoint=path) == run


def test_another_writer_is_noticed_after_a_write_has_failed(path, monkeypatch):
    def full(_):
        path.write_text("another run's")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def filling(done, _):
        monkeypatch.setattr(os, "fsync", full)

    monkeypatch.setattr(checkpoints.Checkpoint, "is_due", True)
    with pytest.warns(RuntimeWarning), pytest.raises(od.InputError, match="Another run"):
        od.simulate(dice, trials=2e6, seed=1, checkpoint=path, progress=filling)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-50], "is damaged"),
        (lambda text: "", "is damaged"),
        (lambda text: text.replace('"trials": 1000', '"trials": 1001'), "checksum"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "Upgrade oddsmith"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_and_left_alone(path, damage, message):
    od.simulate(dice, trials=1000, checkpoint=path)
    path.write_text(text := damage(path.read_text()))
    with pytest.raises(od.InputError, match=message):
        od.simulate(dice, trials=2000, checkpoint=path)
    assert path.read_text() == text


@pytest.mark.parametrize(
    "name", ["checkpoint_game.py", "checkpoint_slot.toml", "checkpoint_files.py"]
)
def test_stored_checkpoints_go_on(path, name):
    """Written by Python 3.11. These files must never be made again."""
    shutil.copy((SAMPLES / name).with_suffix(".json"), path)
    model, trials = load_model(str(SAMPLES / name)), 17_100_000
    assert od.simulate(model, trials=trials, checkpoint=path) == od.simulate(
        model, trials=trials, seed=11
    )


def test_ctrl_c_while_a_resumed_run_scouts_keeps_its_next_look(path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    options = {"precision": 0.002, "seed": 3}
    unbroken = od.simulate(dice, **options)
    with pytest.raises(od.Interrupted):
        od.simulate(dice, checkpoint=path, progress=stop_after(unbroken.trials / 2), **options)
    monkeypatch.setattr("oddsmith.simulation.run_loop.scout_for", interrupt)
    with pytest.raises(od.Interrupted):
        od.simulate(dice, checkpoint=path, **options)
    monkeypatch.undo()
    assert od.simulate(dice, checkpoint=path, **options) == unbroken
