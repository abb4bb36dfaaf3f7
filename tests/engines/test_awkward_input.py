"""Engines and results that could be misread without a word."""

import json
import sys
import threading
from pathlib import Path

import pytest

from oddsmith.engines.game import Game
from oddsmith.engines.option_files import read_parameters
from oddsmith.engines.scores import Standing

SHORT = "-each", "nodes=1", "-maxmoves", 1

# Both its options and their echoes are more than a pipe holds.
MANY_OPTIONS = """
import sys, time
for line in sys.stdin:
    if line == "uci\\n":
        for n in range(4000):
            print(f"option name Weight of feature {n} type spin default 0 min -99 max 99")
        print("uciok", flush=True)
        time.sleep(float(sys.argv[1]))
    else:
        answers = {"isready": "readyok", "go": "bestmove 0000"}
        print(answers.get(line.split()[0], f"info string {line}"), flush=True)
"""


@pytest.mark.parametrize(("pause", "status"), [(0.3, 0), (600, 2)])
def test_thousands_of_options(here, pause, status):
    Path("engine.py").write_text(MANY_OPTIONS)
    Path("all.txt").write_text("".join(f"Weight of feature {n}=1\n" for n in range(4000)))
    engine = "-engine", f"cmd={sys.executable}", f"args=engine.py {pause}", "options=all.txt"
    patience = "-ping-ms", 500 if status else 60_000
    finished = here("match", *engine, *engine, *SHORT, *patience, "-rounds", 1)
    assert finished.status == status
    assert "took too long" in finished.err if status else "illegal move" in finished.out


def test_files_of_options_add_up(here, fake, monkeypatch):
    monkeypatch.setenv("FAKE_ENGINE_LOG", "log")
    Path("base").write_text("Skill=7\nScore=1\n")
    Path("tuned").write_text("Score=3\n")
    engines = *fake("A"), "options=tuned", *fake("B"), "options=tuned"
    here("match", *engines, *SHORT, "-each", "options=base", "option.Score=2", "-rounds", 1)
    lines = {line.partition(" name ")[2] for line in Path("log").read_text().splitlines()}
    assert lines == {"", "Skill value 7", "Score value 3"}


def test_a_resume_cannot_part_the_counts_from_the_records(here, fake):
    here("match", *fake("A"), *fake("B"), *SHORT, "-pgnout", "g.pgn", "--state", "s.db")
    resume = "match", "--resume", "s.db"
    assert "already has 2 rounds" in here(*resume, "-rounds", 1).err
    assert "notation has changed" in here(*resume, "-pgnout", "g.pgn", "notation=uci").err
    assert json.loads(here(*resume, "--json").out)["games"] == 4


def test_an_error_while_games_are_starting_ends_the_match(here, fake):
    Path("book.epd").write_text("4k3/p7/8/8/8/8/P7/4K3 w - -\n" + "no position\n" * 2500)
    words = *fake("A"), *fake("B"), *SHORT, "-openings", "file=book.epd", "-concurrency", 4
    thread = threading.Thread(target=lambda: ends.append(here("match", *words)), daemon=True)
    ends = []
    thread.start()
    thread.join(60)
    assert [(each.status, "cannot be played" in each.err) for each in ends] == [(2, True)]


def test_identical_engines_are_noticed_before_the_end(here, fake):
    words = *SHORT, "-openings", "file=builtin", "-sprt", "elo0=-5", "elo1=5", "-rounds", 13
    err = here("match", *fake("A"), *fake("B"), *words).err
    assert err.count("identical and deterministic") == 1


def test_a_tiny_book_is_named_though_no_game_repeats():
    standing = Standing(openings=2)
    for n in range(0, 6, 2):
        assert "only 2 openings" not in "".join(standing.caveats)
        standing.add([Game(n + k, 1, "", None, "", str(n + k), 9, "", k, 1 - k) for k in (0, 1)])
    assert "The 3 pairs had only 2 openings" in "".join(standing.caveats)


def test_results_that_cannot_be_paired_or_rated(here):
    def rated(*games):
        tags = '[Round "1"]\n[White "{}"]\n[Black "{}"]\n[Result "{}"]\n\n*\n\n'
        Path("g.pgn").write_text("".join(tags.format(*each[:2], each[2:]) for each in games))
        return here("elo", "g.pgn", "--json")

    assert json.loads(rated("AB1-0", "AB0-1", "BA1-0", "BA0-1").out)["ptnml"] is None
    assert "against itself" in rated("AB1-0", "AA1-0").err
    assert "no finished games" in rated("AB*").err
    assert "not a number" in here("elo", "--elo0", 0, "--elo1", 5, "--true-elo", "nan").err


def test_parameters_as_a_spreadsheet_saves_them(tmp_path):
    (path := tmp_path / "p").write_text(',"A,\xa0B","1",0,2,1,1\n,,,,,,\n', encoding="utf-8")
    assert [(each.name, each.start) for each in read_parameters(path)] == [("A, B", 1)]
