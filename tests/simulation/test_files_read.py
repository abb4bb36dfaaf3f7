"""Files that a model reads while it plays are part of a checkpoint's rules."""

import functools
import json
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import oddsmith as od
from oddsmith.cli.models import load_model

pytestmark = pytest.mark.usefixtures("here")

GAME = """
import functools, numpy, pandas
from pathlib import Path
{}
def game(rng):
    return rng.die(6) + {} * rng.chance(1e-12)
"""
CACHED = "@functools.cache\ndef prize(): return {}"
LAZY = "class Rules:\n  prize = functools.cached_property(lambda _: {})\nRULES = Rules()"
READ = "int(Path('prize.txt').read_text())"
READERS = {
    "in every trial": ("", READ),
    "cached": (CACHED.format(READ), "prize()"),
    "cached property": (LAZY.format(READ), "RULES.prize"),
    "numpy": (CACHED.format("int(numpy.loadtxt('prize.txt'))"), "prize()"),
    "pandas": (CACHED.format("int(pandas.read_csv('prize.txt', header=None)[0][0])"), "prize()"),
}


def run(game, trials, **options):
    options = {"seed": 1, "workers": 1, "compile": False} | options
    return od.simulate(game, trials=trials, checkpoint="run.json", **options)


def stored():
    return json.loads(Path("run.json").read_text())["state"]


@pytest.mark.parametrize("is_warm", [False, True])
@pytest.mark.parametrize("reader", READERS)
def test_a_change_is_refused(reader, is_warm):
    Path("game.py").write_text(GAME.format(*READERS[reader]))
    Path("prize.txt").write_text("100")
    game = load_model("game.py")
    if is_warm:
        od.play(game, trials=1, compile=False)
    assert [run(game, trials).trials for trials in (10, 20)] == [10, 20]
    assert [*(kept := stored())["files"]["digests"]] == ["prize.txt"]
    Path("prize.txt").write_text("101")
    with pytest.raises(od.InputError, match=r"the file prize\.txt has changed"):
        run(game, 30)
    assert stored() == kept


def test_files_move_with_the_model_and_are_told_apart_by_folder():
    prizes = "sum(int(it.read_text()) for it in Path(__file__).parent.glob('*/prize.txt'))"
    for mode in ("base", "bonus"):
        Path("one", mode).mkdir(parents=True)
        Path("one", mode, "prize.txt").write_text("100")
    Path("one/game.py").write_text(GAME.format(CACHED.format(prizes), "prize()"))
    run(load_model("one/game.py"), 10)
    shutil.move("one", "two")
    assert run(load_model("two/game.py"), 20).trials == 20
    shutil.copytree("two", "three")
    Path("three/bonus/prize.txt").write_text("101")
    with pytest.raises(od.InputError, match=r"three/bonus/prize\.txt has changed"):
        run(load_model("three/game.py"), 30)
    Path("two/base/prize.txt").unlink()
    with pytest.raises(od.InputError, match=r"base/prize\.txt is gone"):
        run(load_model("two/game.py"), 30)


def test_a_file_that_only_a_rare_trial_reads_counts():
    def game(rng):
        return len(Path("prize.txt").read_text()) if rng.chance(1e-9) else rng.die(6)

    Path("prize.txt").write_text("100")
    run(game, 1000, compile=True)
    Path("prize.txt").write_text("101")
    with pytest.raises(od.InputError, match=r"prize\.txt has changed"):
        run(game, 2000, compile=True)


def test_an_edit_during_the_run_is_not_kept():
    Path("game.py").write_text(GAME.format("", READ))
    Path("prize.txt").write_text("100")
    with pytest.raises(od.InputError, match=r"prize\.txt has changed"):
        run(load_model("game.py"), 2000, progress=lambda *_: Path("prize.txt").write_text("1"))
    assert stored()["trials"] == 0


def test_what_the_model_writes_or_does_not_read_may_change():
    def game(rng):
        with open("log.txt", "a+") as log, tempfile.TemporaryDirectory(dir=".") as folder:
            log.write("played\n")
            (state := Path(folder, "state.txt")).write_text(str(rng.die(6)))
            return int(state.read_text())

    for trials in (20, 40):
        Path("other.txt").write_text(str(trials))
        done = run(game, trials, bounds=(1, 6), progress=lambda *_: Path("other.txt").read_text())
        assert done.trials == trials
    assert "files" not in stored()


def test_watching_leaves_a_cache_as_it_is():
    @functools.cache
    def settings():
        return {"bonus": 0}

    def game(rng):
        return rng.die(6) + settings()["bonus"]

    settings()["bonus"] = 10
    with ThreadPoolExecutor(1) as pool:
        assert run(game, 1000, executor=pool).least.value == 11
