import json
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import oddsmith as od
from oddsmith.engines.option_files import read_parameters
from oddsmith.stats.spsa import Parameter, SeededChoices

# The fake engine reports Score as its evaluation, so the side with the lower one resigns.
GAMES = "-each", "nodes=1", "-openings", "file=builtin", "-resign", "score=0", "-maxmoves", 2
SCORE = "Score,0,-900,900,200,0.01\n"


@pytest.fixture
def tune(here, fake):
    Path("p.txt").write_text(SCORE)

    def words(*more, engine=()):
        return "tune", *fake("E", *engine), *GAMES, "-params", "p.txt", "-srand", 1, *more

    return words


@pytest.mark.parametrize(("factor", "concurrency"), [(1, 1), (3, 1), (1, 4)])
def test_the_path_against_a_plain_loop(here, tune, factor, concurrency):
    options = (
        "-updates",
        12,
        "-pairs_per_update",
        2,
        "-inflight_factor",
        factor,
        "-concurrency",
        concurrency,
    )
    record = json.loads(here(*tune(*options, "--json")).out)
    path, parameter = [0.0], Parameter("Score", True, 0, -900, 900, 200, 0.01)
    for update in range(12):
        k, (sign,) = 2 * update + 1, SeededChoices(1, "tune").signs([parameter], update)
        c, a = 200 * (24 / k) ** 0.101, 0.01 * 200**2 * (26 / (2 + k)) ** 0.602
        lower = path[-1] - c
        lead = 4 * sign if lower < 0 else 0  # once both are above 0, nobody resigns
        path.append(path[-1] + a * lead * sign / c)
    assert [point["Score"] for point in record["path"]] == pytest.approx(path)
    assert path[-1] > 100


def test_kill_and_resume_give_the_same_path(here, tune, monkeypatch):
    words = tune("-updates", 20, "-pgnout", "g.pgn", "append=false")
    unbroken, games = json.loads(here(*words, "--json").out), Path("g.pgn").read_text()
    monkeypatch.setenv("FAKE_ENGINE_DELAY", "0.03")
    command = [
        sys.executable,
        "-m",
        "oddsmith",
        *map(str, words),
        "--state",
        "s.db",
        "-concurrency",
        "2",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().startswith("Update 1 of 20: Score")
        process.kill()
    assert process.returncode == -signal.SIGKILL
    monkeypatch.delenv("FAKE_ENGINE_DELAY")
    assert json.loads(here("tune", "--resume", "s.db", "--json").out)["path"] == unbroken["path"]
    assert Path("g.pgn").read_text() == games
    for change, name in (("-updates=21", "updates"), ("-id=x", "id"), ("-srand=2", "seed")):
        assert f"{name} has changed" in here("tune", "--resume", "s.db", change).err


def test_a_whole_number_is_nudged_by_at_least_a_half(here, tune):
    Path("p.txt").write_text("Score,0,-9,9,0.01,0\nGain, float, 1, 0, 2, 0.01, 0\n")
    err = here(*tune("-updates", 1, "-pairs_per_update", 1, "-debug")).err
    scores, gains = ({*re.findall(rf"{it} value (\S+)", err)} for it in ("Score", "Gain"))
    assert (max(map(int, scores)) - min(map(int, scores)), gains) == (1, {"0.99", "1.01"})


def test_the_books_order_and_start(here, tune):
    fens = [f"4k3/p7/8/8/8/8/P7/{it} w - - 0 1" for it in ("K7", "1K6", "2K5", "3K4")]
    Path("b.epd").write_text("\n".join(fens))
    here(*tune("-pairs", 4, "-openings", "file=b.epd", "start=3", "-pgnout", "g.pgn"))
    assert re.findall('FEN "(.*)"', Path("g.pgn").read_text())[::2] == fens[2:] + fens[:2]


def test_the_result_goes_into_a_match(here, tune):
    Path("p.txt").write_text(SCORE.replace(",0,", ",-1,", 1))
    out = here(*tune("-updates", 4, "-out", "best.txt")).out
    assert Path("best.txt").read_text().startswith("Score=")
    status, out, _ = here(*shlex.split(out.splitlines()[-1])[1:], "-rounds", 3)
    assert (status, "Games: 6, Wins: 6" in out) == (3, True)
    status, out, _ = here(*tune("-updates", 4, "-confirm", "elo0=0", "elo1=100"))
    assert (status, "H1 was accepted" in out) == (0, True)


def test_a_crash_is_recorded_with_the_values_in_force(here, fake):
    Path("p.txt").write_text(SCORE)
    words = *fake("E", "crash"), "nodes=1", "-params", "p.txt", "-pairs", 1, "-pairs_per_update", 1
    _, out, err = here("tune", *words, "-pgnout", "g.pgn", "-recover", "--json")
    values = [fault["values"]["Score"] for fault in json.loads(out)["faults"]]
    assert sorted(values) == ["-200", "200"]
    assert f"Game 1: White disconnects, with Score={values[0]}" in err
    assert f"in force were Score={values[1]}" in Path("g.pgn").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Scor,0,-1,1,1,1", "Did you mean 'Score'?"),
        ("Skill,0,0,101,1,1", "from 0 to 100"),
        ("Skill, float, 0, 0, 100, 1, 1", "must be tuned as int"),
    ],
)
def test_parameters_must_suit_the_engine(here, tune, line, message):
    Path("p.txt").write_text(line)
    status, _, err = here(*tune("-updates", 1))
    assert (status, message in err) == (2, True)


def test_both_kinds_of_parameter_line(tmp_path):
    text = (
        "\ufeffA [1],100,50,200,7.5,0.002\r\n\r\nB, float, .5, 0, 1, 0.1, 0.002 // why\r\nC, int, "
        "1, 0, 2, 1, 1 [[NOT USED]]"
    )
    (path := tmp_path / "p").write_text(text, newline="")
    assert read_parameters(path) == [
        Parameter("A [1]", True, 100, 50, 200, 7.5, 0.002),
        Parameter("B", False, 0.5, 0, 1, 0.1, 0.002),
    ]


@pytest.mark.parametrize(
    "line", ["A,1,0,2,1", "A,3,0,2,1,1", "A,1,0,2,0,1", "A,1,0,nan,1,1", "a,1,0,2,1,1"]
)
def test_a_bad_parameter_line_is_named(tmp_path, line):
    (path := tmp_path / "p").write_text(f"A,1,0,2,1,1\n{line}\n")
    with pytest.raises(od.InputError, match="line 2"):
        read_parameters(path)


def test_real_engines(here, real_engines):
    settings = Path(__file__).parents[2] / "examples" / "tune.toml"
    assert json.loads(here("tune", settings, "-pairs", 4, "--json").out)["faults"] == []
    Path("p.txt").write_text("Contempt,24,-100,100,50,0.02")
    shogi = (
        "cmd=fairy-stockfish",
        "proto=usi",
        "nodes=200",
        "-openings",
        "file=builtin",
        "-pairs",
        4,
    )
    assert json.loads(here("tune", "-engine", *shogi, "-params", "p.txt", "--json").out)[
        "updates"
    ] == [0, 1]
