"""Ctrl-C and the progress bar, in a real process."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

import oddsmith as od

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")

STUCK = """
def game(rng):
    unlucky = rng.chance(1e-6)
    while unlucky:
        pass
    return rng.die(6)
"""


def start(*arguments):
    """The command with a terminal for standard error, and that terminal's other end."""
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "oddsmith", *map(str, arguments)]
    environment = os.environ | {"TERM": "xterm"}
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=terminal, start_new_session=True, env=environment
    )
    os.close(terminal)
    return process, screen


def interrupt(*arguments):
    """Press Ctrl-C once the bar has counted some trials. Gives the record and the screen."""
    process, screen = start("run", *arguments, "--seed", 1, "--json", "--trials", "1e13")
    shown = b""
    with process, open(screen, "rb", buffering=0) as reader:
        while b" trials" not in shown:
            shown += reader.read(4096)
        time.sleep(2)
        os.killpg(process.pid, signal.SIGINT)
        try:
            while chunk := reader.read(4096):
                shown += chunk
        except OSError:  # how Linux says that a terminal has closed
            pass
        assert process.wait() == 130
        return json.loads(process.stdout.read()), shown.decode()


@pytest.mark.parametrize("mode", ["--compile", "--no-compile"])
def test_ctrl_c_gives_the_estimate_so_far(tmp_path, mode):
    (tmp_path / "game.py").write_text("def game(rng): return rng.die(6)")
    record, shown = interrupt(tmp_path / "game.py", mode)
    assert "Traceback" not in shown
    assert record["interrupted"]
    assert (
        record["mean"] == od.simulate(lambda rng: rng.die(6), trials=record["trials"], seed=1).mean
    )


def test_ctrl_c_ends_an_endless_loop_and_names_it(tmp_path):
    (tmp_path / "game.py").write_text(STUCK)
    record, shown = interrupt(tmp_path / "game.py")
    stuck = od.play(lambda rng: rng.chance(1e-6), trials=2 * 10**7, seed=1).argmax()
    assert record["trials"] == stuck
    assert f"Trial {stuck} of seed 1 was running" in shown
    assert "game.py:4" in shown
