"""States and records: where they go, and that nothing in them is lost."""

import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import chess.pgn
import pytest

SHORT = "-each", "nodes=1", "-maxmoves", 2, "-openings", "file=builtin"


def record_of(finished):
    return json.loads(finished.out)


def test_outname_is_the_latest_match_and_the_earlier_one_is_kept(here, fake):
    for name in "AB":
        here("match", *fake(name), *fake("base"), *SHORT, "-config", "outname=config.json")
    for file, name in (("config.json", "B"), ("config-1.json", "A")):
        assert record_of(here("match", "-config", f"file={file}", "--json"))["engines"][0] == name

    def games(*words):
        return here("match", "-config", "file=config.json", *words).out.count("Finished game")

    assert games("outname=more.db", "-rounds", 3) == games("-rounds", 3) == 2
    assert games("stats=false", "outname=anew.db") == 6
    assert games() == 0


def names_in(path):
    with open(path) as file:
        games = list(iter(lambda: chess.pgn.read_game(file), None))
    assert not any(game.errors for game in games)
    return "".join(game.headers["White"] for game in games)


def test_two_matches_take_turns_at_one_file(here, fake):
    for first, second in ("AB", "CD"):
        keeping = "-pgnout", "g.pgn", "--state", f"{first}.db"
        here("match", *fake(first), *fake(second), *SHORT, "-rounds", 1, *keeping)
    for state, rounds in (("A.db", 2), ("C.db", 2), ("A.db", 3), ("A.db", 3)):
        assert here("match", "--resume", state, "-rounds", rounds).status == 0
    assert names_in("g.pgn") == "ABCDABCDAB"
    Path("g.pgn").unlink()
    here("match", "--resume", "C.db")
    assert names_in("g.pgn") == "CDCD"


def test_two_matches_write_to_it_at_once(here, fake):
    keeping = "-rounds", 100, "-pgnout", "g.pgn"
    commands = (
        ("-m", "oddsmith", "match", *fake(a), *fake(b), *SHORT, *keeping, "--state", f"{a}.db")
        for a, b in ("AB", "CD")
    )
    running = [
        subprocess.Popen([sys.executable, *map(str, it)], stdout=subprocess.DEVNULL)
        for it in commands
    ]
    assert [each.wait() for each in running] == [0, 0]
    assert sorted(names_in("g.pgn")) == sorted("ABCD" * 100)


def as_first_released(path, **identity):
    """A ledger in version 1 of its format, before any game."""
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("DELETE FROM games")
        database.execute("DELETE FROM facts WHERE name IN ('edition', 'pairs')")
        for column in ("white", "black", "last_position"):
            database.execute(f"ALTER TABLE games DROP COLUMN {column}")
        for key, value in identity.items():
            change = "UPDATE facts SET value = json_set(value, ?, ?) WHERE name = 'identity'"
            database.execute(change, (f"$.{key}", value))
        database.execute("PRAGMA user_version = 1")


def test_a_stored_match_keeps_the_rules_that_it_began_with(here, fake, monkeypatch):
    monkeypatch.setenv("FAKE_ENGINE_INFO", "info score cp 1\ninfo score cp 9 lowerbound\n")
    words = *fake("A"), "tc=60+1", *fake("B", "crash"), "nodes=1", "-rounds", 1
    assert here("match", *words, "--state", "s.db").status == 2
    as_first_released("s.db")
    resuming = "--resume", "s.db", "-debug", "-pgnout", "g.pgn", "pv=true", "-tb", "nowhere"
    status, out, err = here("match", *resuming)
    assert (status, out.count("disconnects")) == (0, 2)
    assert "go wtime 60000 winc 1000" in err
    assert re.search(
        r"{\+0.09/0} .*{Black disconnects}", " ".join(Path("g.pgn").read_text().split())
    )


def test_so_does_a_stored_tune(here, fake):
    Path("p.txt").write_text("Score,0,-900,900,200,0.01\n")
    words = *fake("E", "crash_if_ahead"), "nodes=1", "-params", "p.txt", "-updates", 3
    here("tune", *words, "--state", "s.db")
    as_first_released("s.db", inflight_factor=8)
    record = record_of(here("tune", "--resume", "s.db", "--json"))
    assert (record["plan"]["lag"], record["parameters"]["Score"] < 0) == (8, True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-quick cmd=a cmd=b", "has no -quick"),
        ("-tbpieces 5", "without -tb"),
        ("-tb .", "no .rtbw files"),
        ("-each stderr=x", "-log file="),
        ("-pgnout file=games.kif", "this game's are pgn"),
        ("-seeds 2", "without -tournament gauntlet"),
        ("-crc32 pgn=true", "without -pgnout"),
        ("-recover yes", "takes no value"),
        ("-randomseed -srand 1", "do not go together"),
        ("-concurrency -9999", "at least"),
        ("-each proto=usi -check-mate-pvs", "only for chess"),
        ("-pgnout file=x -epdout file=x", "would write over"),
        ("-pgnout file=x match_line=(", "no pattern"),
        ("-engine cmd=x -sprt elo0=0 elo1=5", "one engine against another"),
        ("-games 3 -rounds 3", "1 or 2"),
    ],
)
def test_no_flag_is_taken_and_ignored(here, fake, words, message):
    status, _, err = here("match", *fake("A"), *fake("B"), *SHORT, *words.split())
    assert (status, message in err, [*Path().iterdir()]) == (2, True, []), err
