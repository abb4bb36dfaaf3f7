import subprocess
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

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


def test_the_example_notebook_in_a_jupyter_kernel():
    folder = Path(__file__).parents[2] / "examples"
    notebook = nbformat.read(folder / "questions.ipynb", 4)
    long = """
rate = od.simulate(craps, trials=1e7).trials_per_second
od.simulate(craps, trials=int(5 * rate)).trials
"""
    notebook.cells.append(nbformat.v4.new_code_cell(long))
    messages = []

    class Client(NotebookClient):
        def process_message(self, message, *more):
            messages.append(str(message["content"]))
            return super().process_message(message, *more)

    Client(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
    shown = [[it.get("data", {}) for it in cell.get("outputs", ())] for cell in notebook.cells]
    assert "full house" in shown[3][-1]["text/html"]
    assert all("image/png" in shown[at][-1] for at in (7, 9, 12))
    assert "<td>randint(1, 6)</td>" in shown[14][-1]["text/html"]
    assert any("<progress" in each for each in messages)
    assert "<progress" not in str(shown)
