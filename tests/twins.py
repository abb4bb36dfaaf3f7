"""Plays the same trials compiled and interpreted."""

import numpy as np

from oddsmith.compiler.player import Player
from oddsmith.errors import ModelError
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.inventory import Inventory
from oddsmith.model.model import Model
from oddsmith.model.outputs import Outputs


def compare_twins(function, trials=300, **params):
    """Assert that every trial that compiled code finishes is the interpreter's, to the bit.

    Returns why the other trials left, by trial.
    """
    model = Model.of(function, params)
    interpreter = Interpreter(model, seed=7, max_draws=10**5)
    expected = {}
    for trial in range(trials):
        try:
            expected[trial] = interpreter.outcomes(trial, trial + 1)[:, 0].tolist()
        except ModelError as error:
            expected[trial] = str(error)
    if interpreter.outputs is None:  # every trial fails
        interpreter.outputs = Outputs()
    player = Player(interpreter, Inventory(model))
    outcomes = np.zeros((player.width, trials))
    left = dict(player.play(0, outcomes))
    for trial in expected.keys() - left.keys():
        assert outcomes[:, trial].tolist() == expected[trial], f"trial {trial}"
    return left


def assert_compiles(function, trials=300, **params):
    left = compare_twins(function, trials, **params)
    assert not left, next(iter(left.values()))


def compare_catching(play):
    """Compare a function of a roll, in a model that goes on after whatever it raises."""

    def model(rng):
        try:
            return play(rng.die(3))
        except ValueError:
            return -1
        except Exception:
            return -2

    compare_twins(model, trials=20)
