"""Compiles a model to follow paths, and plays one branch of them at a time."""

import math
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from oddsmith.compiler.core.arena import Arena
from oddsmith.compiler.library.output import FLAGS, STOP
from oddsmith.compiler.program import compile_model
from oddsmith.compiler.values.numbers import EXACT
from oddsmith.model.drawing.script import Menu
from oddsmith.solver.game import Game
from oddsmith.solver.paths import odometer
from oddsmith.solver.paths.compiled_script import KEY, LENGTH, VALUES, ScriptedChoices


class Branch(NamedTuple):
    """The paths that start with `path`. If `options` is not empty, they go on with one of those."""

    path: tuple[int, ...] = ()
    chance: mpq = mpq(1)
    options: range = range(0)

    def then(self, menu: Menu, option: int) -> "Branch":
        return Branch((*self.path, menu.values[option]), self.chance * menu.chance(option))


class Walk(NamedTuple):
    """The result of playing a branch. Its probabilities are out of the whole game."""

    chances: list[tuple[tuple[float, ...], mpq]]
    paths: int  # how many were finished
    left: list[Branch]  # still to be played
    stuck: Branch | None  # where Python must take a step
    unknown: int | None  # the key of the weighted menu at which it is stuck, if any


class Walker:
    """A compiled model and the weighted menus met so far. Threads may share one walker."""

    def __init__(self, game: Game) -> None:
        model, self._width = game.model, len(game.outputs.columns)
        self._program = compile_model(
            model, game.purity.inventory, game.outputs, True, ScriptedChoices()
        )
        self._memory, self._params = self._program.parameters(model)
        # Larger outcomes would lose digits in a double.
        self._limits = np.array([(1.0 - EXACT, EXACT - 1.0)] * self._width)
        self._stop, self._arena = np.zeros(len(FLAGS), np.int64), Arena()
        self._menus: dict[int, tuple[Menu, int, list[int]]] = {}
        self._weights = self._packed()

    def walk(self, branch: Branch) -> Walk:
        script = np.zeros(VALUES + odometer.DEEPEST, np.int64)
        script[LENGTH], script[VALUES:][: len(branch.path)] = len(branch.path), branch.path
        outcome, exit = np.empty(self._width, np.int64), np.zeros(1, np.int64)
        given = script.ctypes.data, self._limits.ctypes.data, self._params, self._arena.address
        results = (each.ctypes.data for each in (outcome, exit, self._stop))
        arguments = (*given, *results, 1, 0, 1, odometer.LARGEST)
        rows, paths, levels, is_stuck = odometer.play_paths(
            (self._program.address, arguments),
            (script, outcome, self._stop),
            self._weights,
            (branch.options.start, branch.options.stop),
        )
        outcomes = rows[:, : self._width].view(float).tolist()
        chances = [
            (tuple(values), branch.chance * mpq(numerator, denominator))
            for values, (denominator, numerator) in zip(
                outcomes, rows[:, -2:].tolist(), strict=True
            )
        ]
        left, here = [], branch._replace(options=range(0))
        for key, option, end, *_ in levels.tolist():
            menu = Menu(range(key)) if key > 0 else self._menus[key][0]
            middle = (option + end + 2) // 2  # in halves, so that there is work for every core
            for part in filter(None, (range(middle, end), range(option + 1, middle))):
                left.append(here._replace(options=part) if part[1:] else here.then(menu, part[0]))
            here = here.then(menu, option)
        if is_stuck and exit[0] and self._arena.grows_after(self._program.exit(int(exit[0]))):
            return Walk(chances, paths, [*left, here], None, None)
        is_unknown = is_stuck and script[KEY] < 0
        unknown = int(script[KEY]) if is_unknown else None
        return Walk(chances, paths, left, here if is_stuck else None, unknown)

    def learn(self, key: int, menu: Menu) -> bool:
        """Make a weighted menu known to compiled code. False if its weights are too large."""
        assert menu.chances
        total = math.lcm(*(int(chance.denominator) for chance in menu.chances))
        if total <= odometer.LARGEST and key not in self._menus:
            self._menus[key] = menu, total, [int(chance * total) for chance in menu.chances]
            self._weights = self._packed()
        return key in self._menus

    def stop(self) -> None:
        self._stop[STOP] = 1

    def _packed(self) -> odometer.Weights:
        keys = sorted(self._menus)
        entries = [self._menus[key] for key in keys]
        columns = (
            keys,
            (total for _, total, _ in entries),
            accumulate((menu.size for menu, _, _ in entries), initial=0),
            chain.from_iterable(menu.values for menu, _, _ in entries),
            chain.from_iterable(weights for _, _, weights in entries),
        )
        return odometer.Weights(*(np.fromiter(column, np.int64) for column in columns))
