"""Generalized splitting (Botev and Kroese, 2012), in which a trial may play the model many times.

A play whose score reaches the first level starts a Markov chain. Each step redraws one draw, and is
accepted if the score stays at or above that level. A state that reaches the next level starts a
chain of its own. The other states are the leaves of a tree, and share the trial's weight.

The trial ends by repeating one leaf, chosen in proportion to its share times its distance from
`centre`. So its outcome is a real one, and its weighted distance is the tree's average distance.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from oddsmith.model.drawing.scheme import Scheme, State
from oddsmith.model.drawing.source import Source
from oddsmith.random.variates import UNITS
from oddsmith.sampling.cdf import SortedCdf, outcome_at
from oddsmith.simulation.variance.mixture import MOST_VALUES
from oddsmith.stats.tails import Tail, Tails

if TYPE_CHECKING:  # Discrete imports Numba, which loading a saved run must not need
    from oddsmith.sampling.discrete import Discrete

# Positions in the state. From `_TAPES` on come the tapes: that of the current play, one for the
# chain at each depth, and that of the chosen leaf.
_WEIGHT, _DEPTH, _DRAWS, _TOTAL, _TAPES = range(5)
_FINISHED = -1  # the depth while the chosen leaf is repeated
# Positions in a tape. From `_BITS` on comes the 53-bit number behind each draw.
_LENGTH, _SCORE, _STEPS_LEFT, _BITS = range(4)


class Levels(NamedTuple):
    """When a trial splits, and how far. A score is an outcome times `sign`."""

    sign: int
    centre: float  # a score below the first level
    scores: tuple[float, ...]  # rising
    steps: tuple[int, ...]  # of a chain at each level
    most_draws: int  # a play with more draws is below every level


def _tape(levels: Levels, depth: int) -> int:
    return _TAPES + depth * (_BITS + levels.most_draws)


def _copy(state: State, source: int, target: int) -> None:
    state[target + _LENGTH], state[target + _SCORE] = state[source], state[source + _SCORE]
    for at in range(_BITS, _BITS + int(state[source + _LENGTH])):
        state[target + at] = state[source + at]


def _bits(levels: Levels, state: State, source: Source, site: int) -> int:
    """The next number on the tape, which is extended with fresh ones."""
    at = int(state[_DRAWS])
    state[_DRAWS] += 1
    if at >= levels.most_draws:
        return source.bits()
    if at >= state[_TAPES + _LENGTH]:
        state[_TAPES + _BITS + at] = float(source.bits())
    return int(state[_TAPES + _BITS + at])


def _below(levels: Levels, state: State, source: Source, site: int, n: int) -> int:
    if n > MOST_VALUES:  # no tape can hold this draw
        state[_DRAWS] = levels.most_draws + 1.0
        return source.below(n)
    return min(int(_bits(levels, state, source, site) / UNITS * n), n - 1)


def _chance(levels: Levels, state: State, source: Source, site: int, p: float) -> bool:
    return _bits(levels, state, source, site) < p * UNITS


def _pick(
    levels: Levels, state: State, source: Source, site: int, table: Discrete, cdf: SortedCdf
) -> int:
    total = cdf.tops[-1]
    point = int(_bits(levels, state, source, site) / UNITS * total)
    return outcome_at(cdf, min(point, total - 1))


def _again(levels: Levels, state: State, source: Source, outcome: float) -> bool:
    depth, draws = int(state[_DEPTH]), state[_DRAWS]
    score = levels.sign * outcome if 0 < draws <= levels.most_draws else -math.inf
    if depth == _FINISHED or (depth == 0 and score < levels.scores[0]):
        return False
    state[_TAPES + _LENGTH], state[_TAPES + _SCORE], state[_DRAWS] = draws, score, 0.0
    if depth:
        chain = _tape(levels, depth)
        # The Hastings correction: a play with more draws is less likely to be changed back.
        is_taken = source.bits() / UNITS * draws < state[chain + _LENGTH]
        if is_taken and score >= levels.scores[depth - 1]:
            _copy(state, _TAPES, chain)
        state[chain + _STEPS_LEFT] -= 1
    if depth := _visit(levels, state, source, depth):
        _copy(state, _tape(levels, depth), _TAPES)
        changed = source.below(int(state[_TAPES + _LENGTH]))
        state[_TAPES + _BITS + changed] = float(source.bits())
    else:
        _copy(state, _tape(levels, len(levels.scores) + 1), _TAPES)
        state[_WEIGHT] = state[_TOTAL] / (state[_TAPES + _SCORE] - levels.centre)
    state[_DEPTH] = float(depth or _FINISHED)
    return True


def _visit(levels: Levels, state: State, source: Source, depth: int) -> int:
    """Split a chain's state, or count it as a leaf. Returns the depth to go on at, or 0."""
    chain, deepest = _tape(levels, depth), len(levels.scores)
    if depth < deepest and state[chain + _SCORE] >= levels.scores[depth]:
        _copy(state, chain, _tape(levels, depth + 1))
        state[_tape(levels, depth + 1) + _STEPS_LEFT] = float(levels.steps[depth])
        return depth + 1
    part = state[chain + _SCORE] - levels.centre
    for at in range(depth):
        part /= levels.steps[at]
    state[_TOTAL] += part
    if source.bits() / UNITS * state[_TOTAL] <= part:  # weighted reservoir sampling
        _copy(state, chain, _tape(levels, deepest + 1))
    while depth and not state[_tape(levels, depth) + _STEPS_LEFT]:
        depth -= 1
    return depth


_METHODS: dict[str, Callable[..., Any]] = {
    "below": _below,
    "chance": _chance,
    "pick": _pick,
    "bits": _bits,
    "again": _again,
}


@dataclass(frozen=True)
class Splitting(Scheme):
    """The scheme of splitting, for a model with one output.

    `tail` is that of the weighted scores, from a pilot. Only a run that is under way needs it.
    """

    title = "splitting"
    max_weight = 1.0  # a weight can be greater, but an average is no farther out than its leaves
    plays_again = True
    levels: Levels
    tail: Tail | None = field(default=None, compare=False, repr=False)

    @property
    def initial(self) -> tuple[float, ...]:
        return (1.0,) + (0.0,) * (_tape(self.levels, len(self.levels.scores) + 2) - 1)

    @property
    def options(self) -> dict[str, Any]:
        return {"reduce": "auto"}

    @property
    def learnt(self) -> Levels:
        return self.levels

    def weighted_tails(self, scouted: Tails) -> Tails:
        low, high = scouted
        return (low, self.tail or high) if self.levels.sign > 0 else (self.tail or low, high)

    def method(self, name: str) -> Callable[..., Any]:
        return partial(_METHODS[name], self.levels) if name in _METHODS else super().method(name)
