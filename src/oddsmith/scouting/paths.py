"""Plays every path of a small game."""

from collections.abc import Sequence
from math import prod

import numpy as np

from oddsmith.model.rng import TooManyDraws
from oddsmith.sampling.discrete import Discrete
from oddsmith.scouting.expedition import Expedition
from oddsmith.scouting.findings import Scouted


class _Odometer:
    """A source that follows a path, and takes the first option wherever that runs out."""

    def __init__(self, most_paths: int) -> None:
        self._most_paths = most_paths
        self._path: list[int] = []
        self._options: list[int] = []
        self.probability = 1.0

    def advance(self) -> bool:
        """Turn to the next path. False after the last."""
        while self._path and self._path[-1] + 1 == self._options[len(self._path) - 1]:
            self._path.pop()
        if self._path:
            self._path[-1] += 1
        self._options, self.probability = [], 1.0
        return bool(self._path)

    def _choose(self, options: int) -> int:
        self._options.append(options)
        # Were every path as bushy as this one, there would be far too many.
        if options > self._most_paths or prod(self._options) > self._most_paths**2:
            raise TooManyDraws
        if len(self._path) < len(self._options):
            self._path.append(0)
        return self._path[len(self._options) - 1]

    def _weighted(self, chances: Sequence[float]) -> int:
        possible = [index for index, chance in enumerate(chances) if chance]
        index = possible[self._choose(len(possible))] if len(possible) > 1 else possible[0]
        self.probability *= chances[index]
        return index

    def below(self, n: int) -> int:
        self.probability /= n
        return self._choose(n) if n > 1 else 0

    def chance(self, p: float) -> bool:
        return bool(self._weighted((1 - float(p), float(p))))

    def pick(self, table: Discrete) -> int:
        if len(table) > self._most_paths:
            raise TooManyDraws
        return self._weighted(table.chances.tolist())

    def bits(self) -> int:
        raise TooManyDraws


def every_path(expedition: Expedition, most_paths: int) -> Scouted | None:
    """Each path's outcomes and probability, or None if the game is too large for that."""
    odometer, rows, probabilities = _Odometer(most_paths), list[list[float]](), []
    while len(rows) < most_paths and expedition.spent < 1:
        row = expedition.play(odometer)
        if row is None:
            return None
        rows.append(row)
        probabilities.append(odometer.probability)
        if not odometer.advance():
            return Scouted(np.array(rows).T, np.array(probabilities))
    return None
