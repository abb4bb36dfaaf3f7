"""What engines are told, and what they may say."""

import gzip
import os
import re
import sys
from pathlib import Path

import pytest

SCRIPT = "none", "e2e4", "e7e5", "g1f3", "b8c6"
ONE_GAME = "-rounds", 1, "-games", 1, "-maxmoves", 2


@pytest.fixture
def game(here, fake, monkeypatch):
    """One short game, in which both engines print these lines before each move."""

    def play(lines, *more, script=SCRIPT):
        monkeypatch.setenv("FAKE_ENGINE_INFO", lines)
        engines = *fake("A", *script), *fake("B", *script), "-each", "nodes=1", "timeout=5"
        finished = here("match", *engines, *ONE_GAME, "-pgnout", "g.pgn", "append=false", *more)
        return finished, " ".join(Path("g.pgn").read_text().split())

    return play


@pytest.mark.parametrize(
    ("lines", "comment"),
    [
        ("info depth 5 score cp 10\ninfo depth 6 score cp -900 upperbound\n", "+0.10/5"),
        ("info depth 5 score cp 8 lowerbound\ninfo depth 6 score cp 9 lowerbound\n", "+0.09/6"),
        ("info  depth \t3  score  cp  -900\n", "-9.00/3"),
        ("\t info\tdepth\t3\tscore\tcp\t-900 \r\n \t", "-9.00/3"),
        ("info depth 2 score mate 2\n", "+M3/2"),
        ("info depth 2 score mate -2\n", "-M4/2"),
        ("info depth 1 score cp 5\ninfo string \udc92\udce8\udc90\udcd5 bestmove\n", "+0.05/1"),
    ],
)
def test_scores_in_any_spacing_and_beside_any_text(game, lines, comment):
    finished, record = game(lines)
    assert "Draw by adjudication" in finished.out
    assert f"1. e4 {{{comment} 0.000s}}" in record


def test_a_bound_does_not_end_a_game(game):
    lines = "info depth 5 score cp 10\ninfo depth 6 score cp -900 upperbound\n"
    assert "Draw" in game(lines, "-resign", "score=500")[0].out
    assert "wins" in game(lines.removesuffix(" upperbound\n") + "\n", "-resign", "score=500")[0].out


def test_comments_are_as_openbench_parses_them(game):
    _, record = game("info depth 4 score cp 12 nodes 7\n", "nodes=true", "seldepth=true")
    moves = record.rpartition("]")[2]
    assert re.findall(r"([\w+=#-]+) \{([^}]*)\}", moves) == [
        (move, "+0.12/4 0.000s, n=7, sd=0" + ", Draw by adjudication" * (move == "Nc6"))
        for move in ("e4", "e5", "Nf3", "Nc6")
    ]
    assert moves.count("{") == 4


def test_the_other_keys_of_pgnout(game, here):
    lines = "info string eval {5}\ninfo depth 1 score cp 0 time 9000 pv e2e4 e7e5 nodes 1\n"
    keys = "pv=true", "timeleft=true", "latency=true", "match_line=eval"
    _, record = game(lines, *keys, "-each", "tc=100+1", "-epdout", "file=last.epd")
    extras = (
        r'tl=10[012]\.\d{3}s, latency=-\d\.\d{3}s, pv="e2e4 e7e5", line="info string eval \{5\)"'
    )
    assert re.search(rf"1\. e4 {{\+0.00/1 \d\.\d{{3}}s, {extras}}}", record)
    last = "r1bqkbnr/pppp1ppp/2n5/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R w KQkq - hmvc 2; fmvn 3;\n"
    assert Path("last.epd").read_text() == last
    assert game(lines, "min=true")[1].endswith('[Result "1/2-1/2"] 1. e4 e5 2. Nf3 Nc6 1/2-1/2')


@pytest.mark.parametrize(
    ("line", "flags", "warning"),
    [
        ("cp 0 pv e2e4 e7e5 e4e5", (), "Illegal PV move - move e4e5 from A"),
        ("cp 0 pv e2e4 e7e5 d1h5 f7f6", (), "Illegal PV move - move f7f6 from A"),
        ("cp 0 pv f2f3 e7e5 g2g4 d8h4 a2a3", (), "PV continues after checkmate - move a2a3 from A"),
        ("mate -2 pv f2f3 e7e5", ("-check-mate-pvs",), "Incomplete mating PV - from A"),
        ("mate 1 pv f2f3 e7e5", ("-check-mate-pvs",), "Too long mating PV - from A"),
        ("mate 1 pv f2f3", ("-check-mate-pvs",), "Mating PV does not end with checkmate - from A"),
        ("mate -2 pv f2f3 e7e5 g2g4 d8h4", ("-check-mate-pvs",), None),
        ("mate 1 lowerbound pv f2f3", ("-check-mate-pvs",), None),
        ("mate 1 pv f2f3", (), None),
    ],
)
def test_a_wrong_pv_is_warned_of(game, line, flags, warning):
    lines = f"info depth 1 score {line}\ninfo depth 2 score cp 0 pv e2e4\n"
    (status, out, _), _ = game(lines, *flags, "-maxmoves", 1)
    assert status == 0
    assert re.findall("Warning; (.* from A)", out) == [warning] * bool(warning)


def test_with_strict_that_stops_the_match_and_shogi_is_checked_too(game, here, fake):
    (status, _, err), _ = game("info depth 1 score cp 0 pv e2e5\n", "-strict")
    assert (status, "a PV is wrong" in err) == (2, True)
    out = here("match", *fake("A"), *fake("B"), "-each", "proto=usi", "nodes=1", *ONE_GAME).out
    assert "Illegal PV move - move e2e5 from A" in out


def told(here, fake, *words):
    here("match", *fake("A"), *words, *ONE_GAME, "-log", "file=log", "append=false")
    return re.findall("A <--- (go.*)", Path("log").read_text())


@pytest.mark.parametrize(
    ("own", "other", "command"),
    [
        ("tc=40/60+0.5", "tc=9", "go wtime 60500 btime 9000 winc 500 movestogo 40"),
        ("tc=inf/5+1", "nodes=1", "go wtime 6000 winc 1000"),
        ("st=9 depth=3", "st=9", "go movetime 9000 depth 3"),
        ("tc=inf", "tc=inf depth=1", "go"),
        ("proto=usi tc=5 byoyomi=2", "proto=usi tc=5", "go btime 5000 wtime 5000 byoyomi 2000"),
        ("proto=usi tc=5+1", "proto=usi tc=0+2", "go btime 5000 wtime 0 binc 1000 winc 2000"),
    ],
)
def test_the_first_go(here, fake, own, other, command):
    assert told(here, fake, *own.split(), *fake("B"), *other.split())[0] == command


def test_in_usi_the_clock_that_is_sent_leaves_out_the_coming_increment(here, fake):
    second = told(here, fake, *fake("B"), "-each", "proto=usi", "tc=100+50")[1].split()
    assert 130_000 < int(second[2]) < 150_000


def test_the_log_and_debug(here, fake):
    engines = *fake("A", "none"), "arg=e2e4", "option.book file=a b", "option.Gain=1.5", *fake("B")
    words = "match", *engines, "-each", "nodes=1", *ONE_GAME
    err = here(*words, "-debug", "-log", "file=a.log", "level=info").err
    for line in (
        "A <--- setoption name Book File value a b",
        "Gain value 1.5",
        "A ---> bestmove e2e4",
    ):
        assert f"{line}\n" in err
    assert err.count("<--- quit") == 2
    assert Path("a.log").read_text().partition("] ")[2] == "info: Game 1: Draw by adjudication\n"
    here(*words, "-log", "file=b.log", "level=warn", "engine=true", "compress=true")
    assert b"B ---> uciok" in gzip.decompress(next(Path().glob("b.log*.gz")).read_bytes())


def test_a_conflict_with_each_is_said(here, fake):
    words = *fake("A"), "nodes=2", *fake("B"), "-each", "nodes=1", *ONE_GAME, "-debug"
    err = here("match", *words).err
    assert ("A <--- go nodes 2" in err, "nodes=2 and not -each's nodes=1" in err) == (True, True)


@pytest.mark.skipif(sys.platform != "linux", reason="affinity is set only on Linux")
def test_an_engine_is_bound_to_its_cpus(here, fake):
    before = os.sched_getaffinity(0)
    words = "match", *fake("A", "cpus"), *fake("B"), "-each", "nodes=1", *ONE_GAME, "-debug"
    assert f"(stderr) cpus [{max(before)}]" in here(*words, "-use-affinity", max(before)).err
    assert os.sched_getaffinity(0) == before
    assert "Lower -concurrency" in here(*words, "-use-affinity", max(before), "-concurrency", 2).err
