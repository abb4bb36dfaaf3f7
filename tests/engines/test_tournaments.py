import json
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import oddsmith as od
from oddsmith.stats.elo import rating, score_of
from oddsmith.stats.ratings import ratings

# The engine with the negative score resigns at once, and so does White where both have one.
SCORES = {"A": 900, "B": 0, "C": -900, "D": -800}
RULES = "-each", "nodes=1", "-openings", "file=builtin", "-resign", "score=700", "-maxmoves", 2


@pytest.fixture
def tournament(here, fake):
    engines = [word for name, score in SCORES.items() for word in fake(name, Score=score)]
    return lambda *more: here("match", *engines, *RULES, "-srand", 1, *more)


@pytest.mark.parametrize(
    ("flags", "seats"),
    [
        ("-rounds 1", "AB BA AC CA AD DA BC CB BD DB CD DC"),
        ("-rounds 1 -tournament gauntlet -reverse", "BA AB CA AC DA AD"),
        ("-rounds 1 -tournament gauntlet -seeds 2 -games 1 -noswap", "AB AC AD BC BD"),
        ("-rounds 2 -games 1", "AB CA AD CB BD DC BA AC DA BC DB CD"),
        ("-rounds 1 -tournament gauntlet -games 1 -repeat -wait 1", "AB BA AC CA AD DA"),
        ("-rounds 1 -tournament gauntlet -games 4 -repeat", "AB BA AC CA AD DA"),
    ],
)
def test_who_plays_whom(tournament, flags, seats):
    found = re.findall(r"Finished game \d+ \((.) vs (.)\)", tournament(*flags.split()).out)
    assert " ".join(map("".join, found)) == seats


def test_the_tables(tournament, here):
    status, out, _ = tournament("-rounds", 2, "--save", "t.json", "--report", "t.html")
    rows = [line.split() for line in out.splitlines()]
    assert status == 0
    assert ["1", "A", ".", "+0", "=4", "-0", "+4", "=0", "-0", "+4", "=0", "-0"] in rows
    assert ["3", "C", "+0", "=0", "-4", "+0", "=0", "-4", ".", "+2", "=0", "-2"] in rows
    best = next(row for row in reversed(rows) if row[:2] == ["1", "A"] and "12" in row)
    assert best[4:] == ["12", "83.3%", "33.3%"]
    assert all(part in Path("t.html").read_text() for part in (best[2], best[3], "+0 =4 -0"))
    record = json.loads(tournament("-rounds", 2, "--json").out)
    assert od.load("t.json").figures()["ratings"] == record["ratings"]


@pytest.mark.parametrize("file", ["g.pgn", "g.kif", "g.csa"])
def test_it_resumes_and_elo_reads_its_records(tournament, here, file):
    protocol = "-each", "proto=uci" if file == "g.pgn" else "proto=usi"
    whole = json.loads(tournament(*protocol, "-rounds", 2, "-pgnout", f"w{file}", "--json").out)
    tournament(*protocol, "-rounds", 1, "-pgnout", file, "--state", "s.db", "-concurrency", 0)
    assert json.loads(here("match", "--resume", "s.db", "-rounds", 2, "--json").out) == whole
    assert Path(file).read_bytes() == Path(f"w{file}").read_bytes()
    rated = json.loads(here("elo", file, "--json").out)
    assert (rated["ratings"], rated["pairings"]) == (whole["ratings"], whole["pairings"])
    alone = json.loads(here("elo", file, "--engine", "C", "--json").out)
    assert (alone["engines"], alone["ptnml"]) == (["C", "the 3 others"], [4, 0, 2, 0, 0])
    assert "schedule" in here("match", "--resume", "s.db", "-tournament", "gauntlet").err


def test_a_file_may_have_pairs_for_some_engines_and_single_games_for_others(tournament, here, fake):
    tournament("-rounds", 3, "-pgnout", "g.pgn")
    here("match", *fake("A"), *fake("E"), *RULES, "-rounds", 3, "-games", 1, "-pgnout", "g.pgn")
    record = json.loads(here("elo", "g.pgn", "--json").out)
    assert (record["games"], len(record["ratings"])) == (39, 5)


def test_more_engines_than_run_at_once(here, fake):
    engines = [word for _ in range(10) for word in fake("E")]
    words = *engines, *RULES, "-tournament", "gauntlet", "-rounds", 1, "--json"
    record = json.loads(here("match", *words).out)
    assert (record["games"], record["engines"][-1]) == (18, "E-10")


def test_two_engines_get_half_their_difference_each():
    counts = [900, 19_652, 65_314, 29_849, 790]
    (first, error), (second, _) = ratings(2, {(0, 1): counts})
    expected = rating(counts)
    assert (first - second, 2 * error) == pytest.approx(expected[:2], rel=1e-3)
    assert ratings(4, {(0, 1): counts, (2, 3): counts}) is None


@pytest.mark.parametrize(("engines", "pairs", "seeds"), [(4, 100, 4), (12, 1, 12), (6, 20, 1)])
def test_the_intervals_cover(engines, pairs, seeds):
    """Of 1,000 tournaments. True coverage of 94.5 % would fail with a chance under 1e-4."""
    random, elos = np.random.default_rng(1), np.linspace(150, -150, engines)

    def counts(difference):
        score = score_of(difference)
        draw = 1.2 * min(score, 1 - score)
        game = [1 - score - draw / 2, draw, score - draw / 2]
        return random.multinomial(pairs, np.convolve(game, game)).tolist()

    pairings = [each for each in combinations(range(engines), 2) if each[0] < seeds]
    covered = np.zeros(engines)
    for _ in range(1000):
        found = np.array(ratings(engines, {(a, b): counts(elos[a] - elos[b]) for a, b in pairings}))
        covered += abs(found[:, 0] - elos) <= found[:, 1]
    assert 915 <= covered.mean() <= 990
