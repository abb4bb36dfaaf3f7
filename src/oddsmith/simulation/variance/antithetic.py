"""Pairs of trials, of which the second draws high wherever the first draws low."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from oddsmith.model.drawing.scheme import Scheme, State
from oddsmith.model.drawing.source import Source
from oddsmith.random.variates import UNITS
from oddsmith.sampling.cdf import SortedCdf, outcome_at

if TYPE_CHECKING:  # Discrete imports Numba, which loading a saved run must not need
    from oddsmith.sampling.discrete import Discrete

_IS_MIRRORED = 0


def _mirrored(state: State, value: int, n: int) -> int:
    return n - 1 - value if state[_IS_MIRRORED] else value


@dataclass(frozen=True)
class Antithetic(Scheme):
    """Antithetic variates: a pair of trials shares its streams, and the second mirrors them."""

    group = sharing = 2
    title = "antithetic pairs"

    @property
    def initial(self) -> tuple[float, ...]:
        return (0.0,)

    @property
    def options(self) -> dict[str, Any]:
        return {"antithetic": True}

    @staticmethod
    def start(state: State, source: Source, number: int) -> None:
        state[_IS_MIRRORED] = float(number > 0 and number % 2 == 1)

    @staticmethod
    def below(state: State, source: Source, site: int, n: int) -> int:
        return _mirrored(state, source.below(n), n)

    @staticmethod
    def chance(state: State, source: Source, site: int, p: float) -> bool:
        return _mirrored(state, source.bits(), UNITS) < p * UNITS

    @staticmethod
    def pick(state: State, source: Source, site: int, table: Discrete, cdf: SortedCdf) -> int:
        total = cdf.tops[-1]
        return outcome_at(cdf, _mirrored(state, source.below(total), total))

    @staticmethod
    def bits(state: State, source: Source, site: int) -> int:
        return _mirrored(state, source.bits(), UNITS)
