"""A later process reuses the scout's findings, but only for the very same game."""

import os
import subprocess
import sys

import pytest

import oddsmith as od
from oddsmith.simulation.scouting import disk_cache, rounds, scout
from verification.tails import basic

GAME = """
import string
import numpy as np
import oddsmith as od

PAYS = {"cherries": 2, "the grand prize": 10**6}
FACTORS = np.ones(5000)
string.BONUS = 1

def game(rng, times=1):
    prize = PAYS["the grand prize" if rng.below(10**7) == 0 else "cherries"]
    return prize * FACTORS[-1] * string.BONUS * times + rng.normal()
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ODDSMITH_CACHE", str(tmp_path))
    monkeypatch.setattr("string.BONUS", 1, raising=False)
    return tmp_path / "scouting"


@pytest.fixture
def searches(monkeypatch):
    done, play = [], rounds.Rounds._play
    monkeypatch.setattr(rounds.Rounds, "_play", lambda self: done.append(play(self)))
    return done


def run_afresh(model, **options):
    scout._cache.clear()
    return od.simulate(model, trials=1000, seed=1, **options)


def test_another_process_gets_the_same_interval_with_no_search(folder, tmp_path):
    report = (
        "run = od.simulate(game, trials=1000, seed=1)\n"
        "print(run.interval(), run.caveat)\n"
        "import sys; print('oddsmith.simulation.scouting.rounds' in sys.modules)"
    )
    (script := tmp_path / "game.py").write_text(GAME + report)
    first, second = (
        subprocess.check_output([sys.executable, script], text=True).splitlines() for _ in "12"
    )
    assert "A prize of" in first[0]
    assert (first, second) == ([first[0], "True"], [first[0], "False"])


@pytest.mark.parametrize(
    "edit",
    [
        "PAYS['the grand prize'] = 10**9",
        "FACTORS[-1] = 1000",
        "string.BONUS = 1000",
        "game.__defaults__ = (1000,)",
        "params = {'times': 1000}",
        GAME.replace("* times", "* times * 1000"),
    ],
    ids=range(6),
)
def test_a_changed_game_is_searched_again(folder, searches, edit):
    names, tops = {"__name__": "notebook", "params": None}, []
    for step in (GAME, "pass", edit):
        exec(step, names)
        run = run_afresh(names["game"], params=names["params"])
        tops.append((round(run.range.high, -3), len(searches)))
    assert tops == [(10**6, 1), (10**6, 1), (10**9, 2)]


def test_a_game_that_has_moved_is_searched_again_as_caveats_name_its_lines(folder, searches):
    for text in (GAME, "\n" + GAME):
        exec(text, names := {"__name__": "notebook"})
        run_afresh(names["game"])
    assert len(searches) == 2


def test_what_the_compiler_cannot_see_all_of_is_not_kept(folder):
    def partly_compiled(rng):
        return len(os.getcwd()) if rng.below(10**9) == 0 else rng.normal()

    assert run_afresh(partly_compiled).compiled
    run_afresh(basic.crash, compile=False)
    assert not folder.exists()


@pytest.mark.parametrize("damage", [b"", b"{", b'{"format": "oddsmith scouting", "version": 1}'])
def test_a_damaged_file_is_replaced(folder, searches, damage):
    interval = run_afresh(basic.martingale).interval()
    (file,) = folder.iterdir()
    file.write_bytes(damage)
    assert [run_afresh(basic.martingale).interval() for _ in "12"] == [interval] * 2
    assert len(searches) == 2


@pytest.mark.parametrize("place", ["", "a file/below"])
def test_a_run_needs_no_cache(place, tmp_path, monkeypatch, searches):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ODDSMITH_CACHE", place)
    (tmp_path / "a file").touch()
    assert run_afresh(basic.martingale).interval() == run_afresh(basic.martingale).interval()
    assert (len(searches), os.listdir()) == (2, ["a file"])


def test_old_findings_are_dropped_and_other_files_are_kept(folder, monkeypatch):
    monkeypatch.setattr(disk_cache, "_MOST_FILES", 3)
    folder.mkdir()
    for age, name in enumerate(["mine", *(digit * 64 for digit in "123")]):
        (folder / f"{name}.json").touch()
        os.utime(folder / f"{name}.json", (age, age))
    run_afresh(basic.martingale)
    names = {each.stem for each in folder.iterdir()}
    assert len(names) == 3
    assert names > {"mine", "3" * 64}
