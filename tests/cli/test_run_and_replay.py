import json
import re
import shlex
import subprocess
import sys

import pytest

import oddsmith as od
from examples.attack import attack
from oddsmith.cli.parsing import count, parameters


def test_a_run_is_shown_with_its_interval_seed_speed_and_histogram(oddsmith):
    status, out, err = oddsmith("run", "examples/craps.py", "--trials", "1e6", "--seed", 1)
    assert (status, err) == (0, "")
    assert re.search(r"1,000,000 trials, seed 1, .* trials a second \(compiled\)", out)
    assert re.search(r"mean +0\.49\d{2,3}\n  95 % interval +0\.49\d{2,3} to 0\.49\d{2,3} ", out)
    assert re.search(r"1  49\.\d\d %  █+", out)


def test_json_has_the_attributes_of_the_run(oddsmith):
    options = "--param armour=18 --param advantage=true -n 10k --seed 4 --bounds damage=0:19"
    record = json.loads(oddsmith("run", "examples/attack.py", "--json", *options.split()).out)
    params = {"armour": 18, "advantage": True}
    run = od.simulate(attack, params=params, trials=10**4, seed=4, bounds=(0, 19))
    for name in ("mean", "standard_error", "variance", "trials", "seed", "compiled", "method"):
        assert record[name] == getattr(run, name)
    assert record["interval"] == list(run.interval())
    assert record["outputs"]["hit"]["histogram"] == {
        str(k): n for k, n in run["hit"].histogram.items()
    }

    top = record["greatest"]
    options = f"--seed 4 --trial {top['trial']} -p armour=18 -p advantage=True --json"
    replay = json.loads(oddsmith("replay", "examples/attack.py:attack", *options.split()).out)
    assert replay["value"] == {"damage": top["value"], "hit": True}
    assert [draw["arguments"] for draw in replay["draws"]] == [[20], [20], [8], [8]]


def test_the_command_in_a_fault_replays_it(oddsmith, tmp_path):
    file = tmp_path / "my game.py"
    file.write_text("def game(rng, name):\n    return 1 / rng.below(1000)\n")
    failed = oddsmith("run", file, "--param", "name=it's")
    assert (failed.status, failed.out) == (2, "")
    assert "game.py:2: return 1 / rng.below(1000)" in failed.err
    again = oddsmith(*shlex.split(failed.err.split("replay: oddsmith ")[1]))
    assert again.status == 2
    assert again.err.endswith(failed.err)
    assert re.search(r"below\(1000\) +0\n", again.err)


@pytest.mark.filterwarnings("default::oddsmith.InterpretedWarning")
def test_prints_and_warnings_stay_out_of_the_results(oddsmith, tmp_path):
    (tmp_path / "neighbour_rules.py").write_text("SIDES = 4\n")
    (tmp_path / "game.py").write_text(
        "from neighbour_rules import SIDES\nprint('loading')\n"
        "def game(rng):\n    return len(bytes(rng.die(SIDES)))\n"
        "if __name__ == '__main__':\n    raise SystemExit\n"
    )
    status, out, err = oddsmith("run", tmp_path / "game.py", "-n", 100, "--json")
    assert (status, json.loads(out)["compiled"]) == (0, False)
    assert re.fullmatch(r"loading\ngame runs interpreted.*game.py:4 it .*\n", err)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run examples/craps.py --trials lots", "not a count"),
        ("run examples/craps.py --trials 1.000", "not a count"),
        ("run examples/craps.py --trials 0", "at least 1"),
        ("run examples/craps.py --trails 5", "--trials"),
        ("run examples/craps.py --seed -1", "seed is -1"),
        ("run examples/craps.py --level 95", "use 0.95"),
        ("run examples/craps.py --bounds 5", "0:5000"),
        ("run examples/craps.py -n 5 --precision 0.1", "not both"),
        ("run examples/attack.py -p armor=3", "Did you mean 'armour'"),
        ("run examples/attack.py -p armour", "name=value"),
        ("run examples/attack.py -p armour=1,5", "decimal"),
        ("run examples/attack.py -p armour=1 -p armour=2", "--param gives armour twice"),
        ("run examples/attack.py --bounds 0:1 --bounds 0:2", "the first output twice"),
        ("run examples/attack.py --control hit=1 --control hit=0", "--control gives hit twice"),
        ("compare examples/attack.py -b armour", "--param-b is 'armour'"),
        ("run examples/craps.py:crap", "Did you mean 'craps'"),
        ("run nowhere.py", "Cannot read nowhere.py"),
        ("run LICENSE", "could not be loaded"),
        ("replay examples/craps.py --seed 1", "--trial"),
        ("rnu", "run"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(oddsmith, arguments, message):
    status, out, err = oddsmith(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_the_trial_that_checks_a_ratio_has_the_runs_limit_and_seed(oddsmith, tmp_path):
    (file := tmp_path / "game.py").write_text("def game(rng):\n    while rng.die(6): pass\n")
    err = oddsmith("run", file, "--ratio", "0/1", "--max-draws", 100, "--seed", 5).err
    assert "after 100 draws" in err
    assert "seed 5, trial 0" in err


def test_a_file_of_several_models_asks_which(oddsmith, tmp_path):
    (tmp_path / "two.py").write_text("def a(rng): return 1\ndef b(rng): return 2\n")
    assert "several models: a, b" in oddsmith("run", tmp_path / "two.py").err


@pytest.mark.parametrize(
    "text", ["1e7", "1E+7", "10_000_000", "10,000,000", "10M", "0.01b", "10000k"]
)
def test_counts(text):
    assert count(text) == 10**7


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3", 3),
        ("18/38", 18 / 38),
        ("12.5%", 0.125),
        ("false", False),
        ("[1, 2]", [1, 2]),
        ("007", "007"),
        ("rare", "rare"),
    ],
)
def test_parameter_values(text, value):
    assert parameters([f"x={text}"], attack) == {"x": value}


def test_help_loads_nothing_heavy():
    program = (
        "import sys; from oddsmith.cli import main; main(['--help']); main(['run', '--help'])\n"
        "sys.exit(len({'numba', 'scipy', 'matplotlib', 'numpy'} & set(sys.modules)))"
    )
    assert b"Simulate a model" in subprocess.check_output([sys.executable, "-c", program])
