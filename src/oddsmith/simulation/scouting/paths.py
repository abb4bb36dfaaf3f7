"""Plays every path of a small game."""

from collections.abc import Callable, Sequence
from math import prod

import numpy as np

from oddsmith.model.drawing.basic import TooManyDraws
from oddsmith.model.drawing.lazy import LazyRng
from oddsmith.model.drawing.rng import Rng
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.trial_context import strictly
from oddsmith.sampling.discrete import Discrete
from oddsmith.simulation.scouting.findings import TAIL, Findings
from oddsmith.simulation.scouting.tracing import Tracer
from oddsmith.stats.moments import Floats
from oddsmith.stats.tails import Tail

_MOST_PATHS, _MOST_STEPS = 2000, 200_000
# The exact chances are given this uncertainty, so that a run is a check on them and not a copy.
_NOISE = 0.35
_EARLY_CHECK = 50  # after so many paths, give up a game that looks far too large


class _PathEnumerator:
    """A source of draws that enumerates a game's paths depth first, one in each trial."""

    def __init__(self) -> None:
        self._path: list[int] = []
        self._options: list[int] = []
        self.probability = 1.0
        self.share_done = 0.0  # estimated, as if unseen paths branched like those seen

    def advance(self) -> bool:
        """Move to the next path. Returns False after the last one."""
        self.share_done += 1 / prod(self._options)
        while self._path and self._path[-1] + 1 == self._options[len(self._path) - 1]:
            self._path.pop()
        if self._path:
            self._path[-1] += 1
        self._options, self.probability = [], 1.0
        return bool(self._path)

    def rewound(self) -> "_PathEnumerator":
        self._options = []
        return self

    def _choose(self, options: int) -> int:
        self._options.append(options)
        # If every path branched as much as this one, there would be far too many.
        if options > _MOST_PATHS or prod(self._options) > _MOST_PATHS**2:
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
        return bool(self._weighted((float(1 - p), float(p))))

    def pick(self, table: Discrete) -> int:
        if len(table) > _MOST_PATHS:
            raise TooManyDraws
        return self._weighted(table.chances.tolist())

    def bits(self) -> int:
        raise TooManyDraws


def every_path(interpreter: Interpreter, centres: Sequence[float]) -> Findings | None:
    """Findings from playing every path, or None if the game has too many.

    `centres` has the centre of each weighted output (see `Units`).
    """
    with strictly(interpreter.model):
        if not (
            found := _paths(
                tracer := Tracer(interpreter),
                Rng if interpreter.scheme and interpreter.scheme.extras else LazyRng,
            )
        ):
            return None
    rows, chances = found
    samples = [(row, chances) for row in rows]
    for row, centre in zip(rows, centres, strict=False):
        samples.append((centre + (row - centre) * rows[-1], chances / rows[-1]))
    return Findings(
        tails={at: (_tail(-row, each), _tail(row, each)) for at, (row, each) in enumerate(samples)},
        complete=True,
        seen=frozenset(tracer.seen),
        draws=tracer.draws / len(chances),
    )


def _tail(outcomes: Floats, chances: Floats) -> Tail:
    order = np.argsort(outcomes)
    start = outcomes[order][np.argmax(np.cumsum(chances[order]) >= (1 - TAIL) * chances.sum())]
    return Tail.of(np.maximum(outcomes, start), chances, _NOISE)


def _paths(tracer: Tracer, rng: Callable[[Tracer], Rng]) -> tuple[Floats, Floats] | None:
    """Each path's outcomes and probability, or None if there are too many paths."""
    enumerator, rows, probabilities = _PathEnumerator(), list[list[float]](), list[float]()
    while len(rows) < _MOST_PATHS and tracer.steps < _MOST_STEPS:
        row = tracer.play(enumerator, rng)
        tracer.check_state(enumerator.rewound, rng)
        if row is None:
            return None
        rows.append(row)
        probabilities.append(enumerator.probability)
        if not enumerator.advance():
            return np.array(rows).T, np.array(probabilities)
        if len(rows) == _EARLY_CHECK and enumerator.share_done < _EARLY_CHECK / _MOST_PATHS / 2:
            return None
    return None
