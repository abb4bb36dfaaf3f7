"""Importance sampling that needs no tuning, and cannot do much harm.

Most trials are played as they are. The rest force the named draws toward their low or their high
end, at one of three rates: seldom for a draw that comes often, nearly always for a long streak. A
trial's weight is its true chance over its chance under this whole mixture. As plain trials are
part of the mixture, no weight can exceed 32 / 26.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from oddsmith.model.drawing.scheme import SCOUTING, State
from oddsmith.model.drawing.source import Source
from oddsmith.random.variates import UNITS
from oddsmith.sampling.cdf import SortedCdf
from oddsmith.simulation.variance.targets import Targeted

if TYPE_CHECKING:  # Discrete imports Numba, which loading a saved run must not need
    from oddsmith.sampling.discrete import Discrete

_RATES = (1 / 16, 1 / 16, 1 / 2, 1 / 2, 15 / 16, 15 / 16)  # toward low and high in turn
_SHARES = 32  # each way of forcing gets one trial in so many
_AT_END = 0.75  # how often a forced whole number is the very end of its range
_NEAR = 6  # half of the other forced draws fall in this many of the widest octaves
_HUGE = 1e200  # caps a likelihood ratio against overflow; the weight is then almost 0

# Positions in the state. From `_RATIOS` on, each way of forcing has its likelihood ratio: the
# chance that it gives the draws so far, over their true chance.
_WEIGHT, _RATE, _IS_HIGH, _RATIOS = range(4)


def _is_forced(state: State, source: Source) -> bool:
    return state[_RATE] > 0 and source.chance(state[_RATE])


def _weigh(state: State, low: float, high: float) -> None:
    """Update the likelihood ratios after a draw.

    `low` and `high` are how many times likelier its value is when forced toward each end.
    """
    for way in range(len(_RATES)):
        likelier = 1 - _RATES[way] + _RATES[way] * (high if way % 2 else low)
        state[_RATIOS + way] = min(state[_RATIOS + way] * min(likelier, 1e100), _HUGE)


def _near_an_end(source: Source, n: int, at_end: float) -> int:
    """Draw a distance from an end of 0..n-1. The distances of k bits make up octave k."""
    if source.chance(at_end):
        return 0
    last = (n - 1).bit_length()
    octave = last - source.below(min(_NEAR, last + 1) if source.chance(0.5) else last + 1)
    start = (1 << octave) >> 1
    return start + source.below(min(1 << octave, n) - start)


def _likelier(distance: int, n: int, at_end: float) -> float:
    """The chance that `_near_an_end` gives this distance, times n."""
    last, octave = (n - 1).bit_length(), distance.bit_length()
    near = 1 / min(_NEAR, last + 1) if last - octave < _NEAR else 0.0
    width = float(min(1 << octave, n) - ((1 << octave) >> 1))
    spread = (1 - at_end) * (near + 1 / (last + 1)) / 2 / width
    return float(n) * (spread + (at_end if distance == 0 else 0.0))


def _forced_to_an_end(state: State, source: Source, n: int, at_end: float) -> int:
    distance = _near_an_end(source, n, at_end)
    return n - 1 - distance if state[_IS_HIGH] else distance


@dataclass(frozen=True)
class Importance(Targeted):
    """The scheme for `importance`: defensive importance sampling of the named draws."""

    max_weight = _SHARES / (_SHARES - len(_RATES))
    keyword, title = "importance", "importance sampling"

    @property
    def initial(self) -> tuple[float, ...]:
        return (1.0, 0.0, 0.0) + (1.0,) * len(_RATES)

    @staticmethod
    def start(state: State, source: Source, number: int) -> None:
        if number != SCOUTING:
            way = source.below(_SHARES)
            if way < len(_RATES):
                state[_RATE], state[_IS_HIGH] = _RATES[way], float(way % 2)

    @staticmethod
    def below(state: State, source: Source, site: int, n: int) -> int:
        is_forced = _is_forced(state, source)
        value = _forced_to_an_end(state, source, n, _AT_END) if is_forced else source.below(n)
        _weigh(state, _likelier(value, n, _AT_END), _likelier(n - 1 - value, n, _AT_END))
        return value

    @staticmethod
    def chance(state: State, source: Source, site: int, p: float) -> bool:
        if p == 0 or p == 1:
            return source.chance(p)
        # True is the low end, as it is of `uniform() < p`.
        hit = not state[_IS_HIGH] if _is_forced(state, source) else source.chance(p)
        _weigh(state, 1 / p if hit else 0.0, 0.0 if hit else 1 / (1 - p))
        return hit

    @staticmethod
    def pick(state: State, source: Source, site: int, table: Discrete, cdf: SortedCdf) -> int:
        """Forcing low picks any outcome with equal chance. Forcing high picks the top one."""
        indices, count = cdf.indices, len(cdf.indices)
        if not _is_forced(state, source):
            index = source.pick(table)
        else:
            index = indices[count - 1 if state[_IS_HIGH] else source.below(count)]
        likelier = 1 / cdf.chances[index]
        _weigh(state, likelier / count, likelier if index == indices[count - 1] else 0.0)
        return index

    @staticmethod
    def bits(state: State, source: Source, site: int) -> int:
        is_forced = _is_forced(state, source)
        value = _forced_to_an_end(state, source, UNITS, 0.0) if is_forced else source.bits()
        _weigh(state, _likelier(value, UNITS, 0.0), _likelier(UNITS - 1 - value, UNITS, 0.0))
        return value

    @staticmethod
    def finish(state: State) -> None:
        mixture = float(_SHARES - len(_RATES))
        for way in range(len(_RATES)):
            mixture += state[_RATIOS + way]
        state[_WEIGHT] = _SHARES / mixture
