"""An engine that fails stops a match, or loses a game, but never makes a test pass."""

import json
from pathlib import Path

import pytest

from oddsmith.engines.scores import Standing
from oddsmith.stats.sprt import Sprt

SPRT = "-each", "nodes=1", "-openings", "file=builtin", "-sprt", "elo0=0", "elo1=100"


@pytest.mark.parametrize(
    ("fault", "limit", "told"),
    [
        ("crash", "nodes=1", "exit status 7. Its standard error ends with:\n    out of luck"),
        ("abort", "nodes=1", "ended by signal 6"),
        ("stall", "nodes=1", "gave no answer"),
        ("stall", "tc=1", "gave no answer"),
    ],
)
def test_a_crash_or_a_stall_stops_the_match(here, fake, fault, limit, told):
    engines = *fake("new"), "nodes=1", *fake("base", fault), limit, "timeout=2"
    status, out, err = here("match", *engines, "-rounds", 1, "--state", "s.db")
    assert (status, "Finished" in out) == (2, False)
    for part in (told, "In game 1, base", "position startpos moves ", "-recover", "--resume s.db"):
        assert part in err
    resumed = json.loads(here("match", "--resume", "s.db", "-recover", "--json").out)
    assert (resumed["games"], resumed["faults"]) == (2, [0, 2])


def test_an_engine_that_is_only_late_loses_on_time_and_the_match_goes_on(here, fake, monkeypatch):
    monkeypatch.setenv("FAKE_ENGINE_DELAY", "1.5")
    status, out, _ = here("match", *fake("A"), *fake("B"), "-each", "tc=0.1", "-rounds", 1)
    assert (status, out.count("White loses on time")) == (0, 2)


@pytest.mark.parametrize("fault", ["crash", "illegal"])
def test_a_base_that_always_forfeits_gives_no_verdict(here, fake, fault):
    words = "match", *fake("new"), *fake("base", fault), *SPRT, "-recover", "-pgnout", "g.pgn"
    status, out, _ = here(*words, f"min={fault == 'illegal'}")
    assert (status, "H1" in out, "forfeited 20 of 20" in out) == (3, False, True)
    rated = json.loads(here("elo", "g.pgn", "--elo0", 0, "--elo1", 500, "--json").out)
    assert (rated["wins"], rated["decision"]) == (20, None)


def test_forfeits_only_ever_lower_the_llr():
    sprt, played = Sprt(0, 5), [3, 20, 50, 22, 4]

    def llr(forfeited):
        standing = Standing(sprt, pairs=list(played))
        for _ in range(15):
            standing.count(forfeited)
        return standing.llr_of(sprt)

    assert llr([(2, 1), (1, None)]) == sprt.llr(played) < sprt.llr([3, 20, 50, 37, 4])
    assert llr([(0, 0), (1, None)]) == sprt.llr([3, 35, 50, 22, 4]) < sprt.llr(played)


def test_a_tune_does_not_learn_from_them(here, fake):
    Path("p.txt").write_text("Score,0,-900,900,200,0.01\n")
    words = "tune", *fake("E", "crash_if_ahead"), "nodes=1", "-params", "p.txt", "-pairs", 4
    assert here(*words).status == 2
    record = json.loads(here(*words, "-recover", "--json").out)
    assert (len(record["faults"]), record["parameters"]) == (8, {"Score": 0})
