"""Interpreted trials against the same code on `random`, and a script against CPython and PyPy.

Run with `python -m benchmarks.interpreting [NAME ...]`. Times are as in `benchmarks.natural`.
"""

import inspect
import sys
from importlib import import_module

from benchmarks.natural import GAMES, LONG_PROGRAMS, PYTHONS, in_oddsmith, in_python, in_turns
from benchmarks.programs import idioms
from benchmarks.timing import show_machine, verdict

SCRIPT = ("examples.yahtzee", "yahtzee")
IDIOMS = {
    name: (idioms.__name__, name)
    for name, each in inspect.getmembers(idioms, inspect.isfunction)
    if each.__module__ == idioms.__name__
}
PROGRAMS = GAMES | LONG_PROGRAMS | IDIOMS | {"script": SCRIPT}


def race(module, function, compile, pythons):
    with in_oddsmith(getattr(import_module(module), function), compile) as ours:
        return in_turns(
            {"oddsmith": ours},
            {name: in_python(PYTHONS[name], module, function) for name in pythons},
        )


def main(names):
    show_machine()
    print("\nµs a trial with compile=False, and in CPython on `random`")
    ratios = {}
    for name in names:
        ours, theirs = race(*PROGRAMS[name], False, ["CPython"]).values()
        ratios[name] = ours / theirs
        print(f"  {name:<24}{ours:10.2f}{theirs:10.2f}{ratios[name]:8.2f}", flush=True)
    worst = max(ratios, key=ratios.get)
    verdict(f"greatest, for {worst}", ratios[worst], at_most=1.2)
    times = race(*SCRIPT, True, [name for name, python in PYTHONS.items() if python])
    print(
        "\nexamples/yahtzee.py, µs: " + ", ".join(f"{it} {time:.3g}" for it, time in times.items())
    )


if __name__ == "__main__":
    main(sys.argv[1:] or PROGRAMS)
