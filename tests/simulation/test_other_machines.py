"""Long runs beside other processes, under limits, and on other platforms."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import oddsmith as od
from oddsmith import shell
from oddsmith.compiler import machine_code

COMMAND = sys.executable, "-m", "oddsmith", "run"


def dice(rng):
    return sum(rng.die(6) for _ in range(20))


def wait_for(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("It did not come about in a minute.")


def test_a_checkpoint_has_one_writer_and_a_dead_one_leaves_no_lock(tmp_path):
    path, game = tmp_path / "run.json", tmp_path / "game.py"
    game.write_text("def dice(rng):\n    return rng.die(6)")
    words = [*COMMAND, game, "--workers", "1", "--checkpoint", path, "-n"]
    with subprocess.Popen([*words, "1e14"]) as first:
        try:
            wait_for(path.exists)
            first.send_signal(signal.SIGSTOP)
            before, second = path.read_bytes(), subprocess.run([*words, "9"], capture_output=True)
        finally:
            first.kill()
    assert (second.returncode, path.read_bytes()) == (2, before)
    assert b"Another run is using" in second.stderr
    subprocess.run([*words, str(json.loads(before)["state"]["trials"] + 9)], check=True)
    assert sorted(os.listdir(tmp_path)) == ["game.py", "run.json"]


def test_a_writer_that_ignores_the_lock_is_not_overwritten(tmp_path):
    def intrude(done, _):
        (tmp_path / "run.json").write_text("the work of another run")

    with pytest.raises(od.InputError, match="Another run"):
        od.simulate(dice, trials=1e6, checkpoint=tmp_path / "run.json", progress=intrude)
    assert (tmp_path / "run.json").read_text() == "the work of another run"


@pytest.mark.parametrize("edited", ["rules/__init__.py", "rules/pays.txt", "core.py"])
def test_a_change_to_an_installed_package_is_refused(tmp_path, edited):
    site = tmp_path / f"lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages"
    (site / "rules").mkdir(parents=True)
    (site / "rules/__init__.py").write_text("import core\ndef bonus(): return core.TIMES\n")
    (site / "rules/pays.txt").write_text("10")
    (site / "core.py").write_text("TIMES = 10\n")
    (game := tmp_path / "game.py").write_text(
        "import rules\ndef game(rng): return rules.bonus() if rng.chance(1e-6) else rng.die(20)"
    )
    settings = os.environ | {"PYTHONUSERBASE": str(tmp_path), "PYTHONPATH": str(site)}

    def run(trials):
        words = [*COMMAND, game, "--checkpoint", tmp_path / "run.json", "-n", trials]
        return subprocess.run(words, env=settings, capture_output=True, text=True)

    assert (run("100").returncode, run("200").returncode) == (0, 0)
    (site / edited).write_text((site / edited).read_text() + "# a new release")
    assert f"the package {edited[:5].strip('.')} has changed" in run("300").stderr


def test_workers_end_with_a_parent_that_is_killed(tmp_path):
    (game := tmp_path / "game.py").write_text("def dice(rng):\n    return rng.die(6)")

    def is_at_work():
        return sum(each.cpu_times().user > 2 for each in parent.children()) == 2

    with psutil.Popen([*COMMAND, game, "-n", "1e12", "--no-compile", "--workers", "2"]) as parent:
        try:
            wait_for(is_at_work)
        finally:
            children = parent.children(recursive=True)
            parent.kill()

    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    try:
        assert wait_for(lambda: not any(map(is_alive, children)))
    finally:
        for each in filter(is_alive, children):
            each.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_a_small_model_runs_in_a_gigabyte_of_address_space():
    command = shell.command_text([*COMMAND, "examples/craps.py", "-n", "1e7", "--workers", "2"])
    limited = ["sh", "-c", f"ulimit -v 1000000; {command}"]
    home = os.path.join(os.path.dirname(__file__), "..", "..")
    settings = os.environ | {"OPENBLAS_NUM_THREADS": "2"}  # as on two cores
    assert b"(compiled)" in subprocess.check_output(limited, cwd=home, env=settings)


def test_a_trial_gets_the_memory_that_it_needs():
    def hoard(rng):
        return len([0] * (3_000_000 if rng.chance(0.01) else 1)) + rng.die(100) * rng.die(300)

    expected = od.play(hoard, trials=2000, seed=1, compile=False)
    assert (od.play(hoard, trials=2000, seed=1) == expected).all()
    run = od.simulate(hoard, trials=2000, seed=1)
    assert (run.compiled, run.notes) == (True, ())


def test_a_function_that_the_c_library_lacks_is_not_called():
    with pytest.raises(Exception, match="C library lacks"):
        machine_code.load("declare double @no_such_function(double)", 1, "play", 0)


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"games\craps.py:play", r"games\craps.py:play"),
        ("my game.py", '"my game.py"'),
        ("pays=[1,2]", '"pays=[1,2]"'),
        ("a&b", '"a&b"'),
        ("it's $(x)", "'it''s $(x)'"),
        ('name="x"', '"name=""x"""'),
        ("my games\\", '"my games\\\\"'),
    ],
)
def test_a_command_is_quoted_for_windows(monkeypatch, word, typed):
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell.command_text(["oddsmith", word]) == f"oddsmith {typed}"


@pytest.mark.parametrize("value", ["False", "", None, 2])
@pytest.mark.parametrize(
    "call",
    [
        lambda it: od.Discrete([1, 2]).sample(1, replace=it),
        lambda it: od.simulate(dice, compile=it),
        lambda it: od.simulate(dice, antithetic=it),
        lambda it: od.play(dice, trials=1, seed=1, compile=it),
        lambda it: od.compare(dice, dice, compile=it),
        lambda it: od.exact(dice, compile=it),
        lambda it: od.check.trials_needed({0: 0.5, 1: 0.5}, detect=0.1, to_pass=it),
    ],
)
def test_a_yes_or_no_keyword_takes_nothing_else(call, value):
    with pytest.raises(od.InputError, match="True or False"):
        call(value)
