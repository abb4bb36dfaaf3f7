"""An option takes the same spellings in every command that has it."""

import json

import pytest
import typer

from oddsmith.cli.app import app


@pytest.fixture
def command(here, tmp_path):
    (tmp_path / "game.py").write_text("def game(rng, top=6):\n    return rng.die(top) / 8\n")
    (tmp_path / "loot.csv").write_text("item,weight\na,1\nb,2\n")
    return lambda line: here(*line.split())


@pytest.mark.parametrize(
    "line",
    [
        "run game.py -n 1k",
        "compare game.py -b top=7 -n 1k",
        "replay game.py --trial 0",
        "sample loot.csv",
    ],
)
def test_seeds(command, line):
    for typed, seed in ("1e6", 10**6), (2**200 + 1, 2**200 + 1):
        assert json.loads(command(f"{line} --seed {typed} --json").out)["seed"] == seed
    refused = command(f"{line} --seed -1")
    assert refused.status == 2
    assert "--seed is -1" in refused.err


@pytest.mark.parametrize(
    ("line", "plain", "typed"),
    [
        (
            "run game.py --seed 1",
            "--level 0.99 --precision 0.01 --bounds 0.125:0.75",
            "--level 99% --precision 1% --bounds 1/8:75%",
        ),
        (
            "compare game.py -b top=7 --seed 1",
            "--detect 0.05 --alpha 0.01 --beta 0.1",
            "--detect 5% --alpha 1/100 --beta 10%",
        ),
        ("elo --elo0 -1.5 --elo1 5", "--alpha 0.01 --beta 0.1", "--alpha 1% --beta 1/10"),
    ],
)
def test_shares(command, line, plain, typed):
    def figures(options):
        record = json.loads(command(f"{line} {options} --json").out)
        return [record.get(key) for key in ("level", "interval", "trials", "range", "plan")]

    assert figures(typed) == figures(plain)


def test_every_command_has_json_and_help_for_each_option(command):
    commands = typer.main.get_command(app).commands
    for name, each in commands.items():
        assert "--json" in command(f"{name} --help").out, name
        assert [option.name for option in each.params if not option.help] == [], name
    assert json.loads(command("init first.py --json").out) == {"file": "first.py"}
    assert command("exact first.py").status == 0


def test_tune_tells_a_model_from_an_engine(command):
    assert "The mean to reach" in command("tune game.py --help").out
    assert "-params FILE" in command("tune --help").out
    assert "game.toml cannot take --tune" in command("tune game.toml --tune x=1:0:2").err
    assert "--target, --maximize" in command("tune --tune top=6:2:9 game.py").err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("elo --ptnml 1,2,3,2,1 --true-elo 3", "--true-elo has no effect"),
        ("elo --ptnml 1,2,3,2,1 --draw-ratio 0", "--draw-ratio has no effect"),
        ("elo --ptnml 1,2,3,2,1 --engine new", "--engine has no effect"),
        ("elo --ptnml 1,2,3,2,1 --model logisitc", "Did you mean 'logistic'?"),
        ("audit --hits 3 --trials 9 --rate 0.3 --bet 2", "--bet has no effect"),
        ("audit loot.csv --rtp 96% --tier 1", "--tier has no effect"),
        ("audit loot.csv --rtp 96% --param a=1", "--param has no effect"),
        ("audit loot.csv --rtp 96% --bounds win=0:5", "no outputs"),
        ("sample loot.csv --odds -n 100", "--odds and --size"),
        ("tune game.py --tune top=6:2:9 --tune top=5:2:9 --maximize", "top twice"),
    ],
)
def test_no_option_is_dropped_in_silence(command, line, message):
    status, out, err = command(line)
    assert (status, out) == (2, "")
    assert message in err
