"""Times one compilation, for `benchmarks.natural`, in a process that has compiled only two dice.

`python -m benchmarks.compiling MODULE FUNCTION [CARDS]` prints the seconds, and whether a run is
then compiled. With CARDS, the function makes the model from that number.
"""

import sys
import time
import warnings
from contextlib import suppress
from importlib import import_module

import oddsmith as od
from examples.two_dice import larger_of_two
from oddsmith.compiler.player import Player
from oddsmith.model.interpreter import MAX_DRAWS, Interpreter
from oddsmith.model.inventory import Inventory
from oddsmith.model.model import Model


def seconds_to_compile(function):
    model = Model.of(function, {})
    interpreter, inventory = Interpreter(model, seed=1, max_draws=MAX_DRAWS), Inventory(model)
    interpreter.outcomes(0, 1)  # which shows what the model returns
    started = time.perf_counter()
    with suppress(Exception):  # a run would go on interpreted, which `compiles` reports
        Player(interpreter, inventory)
    return time.perf_counter() - started


def compiles(function):
    with warnings.catch_warnings(action="ignore", category=od.InterpretedWarning):
        return od.simulate(function, trials=300, seed=1, workers=1).compiled


def main(module, name, cards=None):
    function = getattr(import_module(module), name)
    function = function(int(cards)) if cards else function
    seconds_to_compile(larger_of_two)
    print(seconds_to_compile(function), compiles(function))


if __name__ == "__main__":
    main(*sys.argv[1:])
