"""A short command beside the imports it cannot avoid. Run with `python -m benchmarks.start_up`."""

import os
import subprocess
import sys
from functools import partial

from benchmarks.timing import best_seconds, verdict

COMMANDS = {
    "imports": ["-c", "import numpy, numba, scipy.special"],
    "two_dice": ["-m", "oddsmith", "run", "examples/two_dice.py"],
    "craps": ["-m", "oddsmith", "run", "examples/craps.py"],
}


def run(arguments):
    """With bytecode kept, as in any installed package."""
    settings = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run([sys.executable, *arguments], env=settings, check=True, capture_output=True)


def main():
    times = best_seconds({name: partial(run, words) for name, words in COMMANDS.items()})
    print("Seconds: " + ", ".join(f"{name} {seconds:.2f}" for name, seconds in times.items()))
    for name in [*COMMANDS][1:]:
        verdict(f"{name} against the imports", times[name] / times["imports"], at_most=2)


if __name__ == "__main__":
    main()
