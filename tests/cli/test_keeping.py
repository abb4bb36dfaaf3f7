import json
import shlex
from pathlib import Path

import pytest

import oddsmith as od
from oddsmith.report.saving import read
from oddsmith.slots import Slot

KEEP = "--save", "out.json", "--report", "out.html"
GAMES = "-each", "nodes=1", "-openings", "file=builtin", "-resign", "score=0", "-maxmoves", 2
GAME = "def game(rng, sides=6):\n    return rng.die(sides)\n"


@pytest.fixture(autouse=True)
def _files(here):
    Path("game.py").write_text(GAME)
    Path("checks.toml").write_text('[[check]]\nmodel = "game.py"\nmean = 3.5\ntrials = 1000\n')


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("run game.py --trials 1000 --level 0.99", "99 % interval"),
        ("exact game.py", "Mean: 7/2"),
        ("compare game.py -b sides=8 --detect 0.1", "b is higher than a."),
        ("check checks.toml", "PASS"),
        ("audit --hits 0 --trials 1000 --rate 0.1", "That points to a bug."),
        ("tune game.py --tune sides=6:2:9 --maximize --max-trials 100k", "sides = 9"),
    ],
    ids=lambda value: value.split()[0],
)
def test_a_command_saves_reports_and_says_how_to_repeat_it(here, command, answer):
    status = here(*command.split(), *KEEP).status
    assert answer in (page := Path("out.html").read_text())
    Path("out.html").unlink()
    assert here("report", "out.json").status == 0
    assert Path("out.html").read_text() == page
    _, *words = shlex.split(read("out.json").command)
    assert here(*words, "--save", "again.json").status == status
    assert od.load("again.json") == od.load("out.json")


def test_a_par_sheet_keeps_its_game_and_its_view(here):
    game = Path(__file__).parents[2] / "examples/lighthouse/game.toml"
    assert here("slot", game, "--level", 0.8, "--session", 70, *KEEP).status == 0
    assert od.load("out.json") == Slot.read(game).exact()
    assert all(each in Path("out.html").read_text() for each in ("80 % of the time", "70 rounds"))


def test_a_match_takes_both_meanings_of_report(here, fake):
    engines = *fake("<b>", Score=5), *fake("B", Score=-5)
    options = "-rounds", 3, "-sprt", "elo0=0", "elo1=5", "-report", "penta=false", "--json"
    record = json.loads(here("match", *engines, *GAMES, *options, *KEEP).out)
    saved = read("out.json")
    assert (saved.result.standing.llr, saved.result.standing.is_paired) == (record["llr"], False)
    assert json.loads(json.dumps({key: getattr(saved.result, key) for key in record})) == record
    assert not hasattr(saved.result, "eol")
    assert saved.command.endswith(f"-srand {record['seed']}")
    assert saved.settings["engine 1"]["options"] == {"Score": "5"}
    assert "&lt;b&gt; vs B" in Path("out.html").read_text()


def test_an_engines_tune_keeps_its_confirmation(here, fake):
    Path("p.txt").write_text("Score,0,-900,900,200,0.01\n")
    options = "-params", "p.txt", "-updates", 3, "-confirm", "elo0=0", "elo1=200", "--json"
    record = json.loads(here("tune", *fake("E"), *GAMES, *options, "-srand", 1, *KEEP).out)
    saved = read("out.json")
    for key in ("parameters", "seed", "faults", "same", "notes", "interrupted"):
        assert getattr(saved.result, key) == record[key]
    assert saved.confirmation.standing.pairs == record["confirmation"]["ptnml"]
    assert "tuned vs start" in Path("out.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--save nowhere/out.json", "cannot write"),
        ("--report .", "is a folder"),
        ("--save game.py", "would write over"),
        ("--report checks.toml", "oddsmith did not write"),
        ("--save out --report ./out", "its own file"),
    ],
)
def test_a_bad_path_is_refused_before_the_work(here, options, message):
    status, out, err = here("run", "game.py:game", "--trials", "1e15", *options.split())
    assert (status, out, Path("game.py").read_text()) == (2, "", GAME)
    assert message in err


def test_junit_replaces_only_junit(here):
    refused = here("check", "checks.toml", "--junit", "game.py")
    assert (refused.status, refused.out, Path("game.py").read_text()) == (2, "", GAME)
    assert [here("check", "checks.toml", "--junit", "out.xml").status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    "options", ["-out p.txt", "-out book.epd", "-pgnout file=book.epd append=false"]
)
def test_games_and_tuned_values_spare_the_inputs(here, fake, options):
    inputs = {"p.txt": "Score,0,-900,900,200,0.01\n", "book.epd": "4k3/p7/8/8/8/8/P7/4K3 w - -\n"}
    for name, text in inputs.items():
        Path(name).write_text(text)
    words = f"-each nodes=1 -maxmoves 1 -openings file=book.epd -params p.txt -updates 1 {options}"
    assert "would write over" in here("tune", *fake("E"), *words.split()).err
    assert {name: Path(name).read_text() for name in inputs} == inputs


def test_a_page_is_never_written_over_its_result(here):
    here("exact", "game.py", "--save", "odds.html")
    assert "would write over odds.html" in here("report", "odds.html").err
    assert od.load("odds.html").mean == 3.5
