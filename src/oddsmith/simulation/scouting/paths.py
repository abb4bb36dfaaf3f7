"""Plays every path of a small game."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from oddsmith.model.drawing.basic import TooManyDraws
from oddsmith.model.drawing.lazy import LazyRng
from oddsmith.model.drawing.rng import Rng
from oddsmith.model.drawing.script import Continuous, Menu, Menus, Script
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.trial_context import trial_conditions
from oddsmith.sampling.discrete import Discrete
from oddsmith.simulation.scouting.findings import TAIL, Findings
from oddsmith.simulation.scouting.tracing import Tracer
from oddsmith.stats.moments import Floats
from oddsmith.stats.rationals import Rationals
from oddsmith.stats.tails import Tail

_MOST_PATHS, _MOST_STEPS = 2000, 200_000
# The exact chances are given this uncertainty, so that a run is a check on them and not a copy.
_NOISE = 0.35
_EARLY_CHECK = 50  # after so many paths, give up a game that looks far too large


class _Branch(NamedTuple):
    """The paths that start with some draws."""

    path: tuple[int, ...] = ()
    chance: float = 1.0
    width: int = 1  # how many paths there would be, if all branched as these draws did

    def options(self, menu: Menu) -> list["_Branch"]:
        return [
            _Branch(
                (*self.path, value), self.chance * float(menu.chance(at)), self.width * menu.size
            )
            for at, value in enumerate(menu.values)
        ]


class _SmallMenus(Menus):
    def table(self, table: Discrete) -> Menu:
        if len(table) > _MOST_PATHS:
            raise TooManyDraws
        return super().table(table)


def every_path(interpreter: Interpreter, centres: Sequence[float]) -> Findings | None:
    """Findings from playing every path, or None if the game has too many.

    `centres` has the centre of each weighted output (see `Units`).
    """
    tracer, scheme, found = Tracer(interpreter), interpreter.scheme, None
    with trial_conditions(interpreter.model), suppress(Continuous):
        found = _paths(tracer, Rng if scheme and scheme.extras else LazyRng)
    if not found:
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
    script, pending = Script(_SmallMenus(Rationals())), [_Branch()]
    rows, ends = list[list[float]](), list[_Branch]()

    def first_option(menu: Menu) -> int:
        if len(pending) + menu.size > _MOST_PATHS or ends[-1].width > _MOST_PATHS**2:
            raise TooManyDraws
        ends[-1], *others = ends[-1].options(menu)
        pending.extend(others)
        return menu.values[0]

    def rewound() -> Script:
        script.follow(ends[-1].path, first_option)
        return script

    while pending and len(rows) < _MOST_PATHS and tracer.steps < _MOST_STEPS:
        ends.append(pending.pop())
        row = tracer.play(rewound(), rng)
        tracer.check_state(rewound, rng)
        if row is None or script.stopped:
            return None
        rows.append(row)
        if len(rows) == _EARLY_CHECK and np.mean([1 / it.width for it in ends]) < 0.5 / _MOST_PATHS:
            return None
    return None if pending else (np.array(rows).T, np.array([each.chance for each in ends]))
