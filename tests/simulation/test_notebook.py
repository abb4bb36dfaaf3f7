import subprocess
import sys

SESSION = """\
import oddsmith as od
SIDES = 1
def game(rng): return rng.die(SIDES) * 7

first = od.simulate(game, trials=1000)
def game(rng): return rng.die(SIDES) * 8

second = od.simulate(game, trials=1000)
print("got", first.mean, second.mean, first.compiled, second.compiled)
from fractions import Fraction
class Box: sides = 1

def slow(rng): return Fraction(rng.die(Box().sides))

from oddsmith.execution import scheduling; scheduling._WORTH_PROCESSES = 0
run = od.simulate(slow, trials=2000, workers=2); print("notes", len(run.notes), run.mean)
"""


def check(*command):
    shown = subprocess.run(
        [sys.executable, *command], input=SESSION, text=True, capture_output=True
    ).stdout
    assert "got 7.0 8.0 True True" in shown
    assert "notes 1 1.0" in shown


def test_the_repl():
    check("-i")


def test_ipython_as_notebooks_use_it(tmp_path):
    check("-m", "IPython", "--simple-prompt", f"--ipython-dir={tmp_path}")
