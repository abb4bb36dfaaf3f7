"""Stratified sampling: each group of 64 trials shares out the values of one draw.

Each trial of a group has a stratum. A rare value gets a stratum to itself, and is weighted by its
true chance. The rare values are the rarer side of a `chance`, up to 16 outcomes at the top of a
table, or the two ends of a range. The other strata divide the common values evenly. A group's
weights average exactly 1.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from oddsmith.model.drawing.scheme import SCOUTING, State
from oddsmith.model.drawing.source import Source
from oddsmith.random.variates import UNITS
from oddsmith.sampling.cdf import SortedCdf, outcome_at
from oddsmith.simulation.variance.targets import Targeted

if TYPE_CHECKING:  # Discrete imports Numba, which loading a saved run must not need
    from oddsmith.sampling.discrete import Discrete

STRATA, _MOST_RARE, _MOST_TIERS = 64, 16, 4
_WEIGHT, _STRATUM = range(2)
_DONE = -2  # in place of the stratum, once the draw is made


def _take_stratum(state: State) -> int:
    stratum = int(state[_STRATUM])
    state[_STRATUM] = float(_DONE)
    return stratum


def _within(source: Source, stratum: int, rare: int, n: int) -> int:
    """A value below n, from this stratum's share of them."""
    return ((stratum - rare) * n + source.below(n)) // (STRATA - rare)


def _weigh(state: State, is_rare: bool, chance: float, rare: int, common: float) -> None:
    state[_WEIGHT] = STRATA * (chance if is_rare else common / (STRATA - rare))


def _edge(n: int, tier: int, tiers: int) -> int:
    """The values nearer than this to an end of 0..n-1 are in this tier, or in a deeper one."""
    return ((n - 1) >> (10 + 8 * tier)) + 1 if tier < tiers else 0


def _even(state: State, source: Source, stratum: int, n: int) -> int:
    """A stratified draw from 0..n-1. The rare strata are ever narrower tiers at both ends."""
    tiers = 1 if n > STRATA else 0
    while 0 < tiers < _MOST_TIERS and _edge(n, tiers - 1, tiers) > 1:
        tiers += 1
    rare, rim = 2 * tiers, _edge(n, 0, tiers)
    if stratum == SCOUTING:
        value = source.bits() if n == UNITS else source.below(n)
    elif stratum < rare:
        inner = _edge(n, stratum // 2 + 1, tiers)
        distance = inner + source.below(_edge(n, stratum // 2, tiers) - inner)
        value = n - 1 - distance if stratum % 2 else distance
    else:
        value = rim + _within(source, stratum, rare, n - 2 * rim)
    distance, tier = min(value, n - 1 - value), 0
    while distance < _edge(n, tier + 1, tiers):
        tier += 1
    width = _edge(n, tier, tiers) - _edge(n, tier + 1, tiers)
    _weigh(state, distance < rim, width / float(n), rare, float(n - 2 * rim) / float(n))
    return value


@dataclass(frozen=True)
class Stratified(Targeted):
    """The scheme for `stratify`, which acts on the first named draw of each trial."""

    group, max_weight = STRATA, STRATA / (STRATA - _MOST_RARE)
    keyword, title = "stratify", "stratification"

    @property
    def initial(self) -> tuple[float, ...]:
        return 1.0, 0.0

    @staticmethod
    def start(state: State, source: Source, number: int) -> None:
        state[_STRATUM] = float(SCOUTING if number == SCOUTING else number % STRATA)

    @staticmethod
    def below(state: State, source: Source, site: int, n: int) -> int:
        stratum = _take_stratum(state)
        return source.below(n) if stratum == _DONE else _even(state, source, stratum, n)

    @staticmethod
    def chance(state: State, source: Source, site: int, p: float) -> bool:
        stratum, least = _take_stratum(state), min(p, 1 - p)
        rare = 1 if 0 < least < 1 / STRATA else 0
        if stratum < 0:
            hit = source.chance(p)
        elif rare:
            hit = (stratum == 0) == (p < 0.5)
        else:
            hit = _within(source, stratum, 0, UNITS) < p * UNITS
        if stratum != _DONE and rare:
            _weigh(state, hit == (p < 0.5), least, rare, 1 - least)
        return hit

    @staticmethod
    def pick(state: State, source: Source, site: int, table: Discrete, cdf: SortedCdf) -> int:
        stratum = _take_stratum(state)
        if stratum == _DONE:
            return source.pick(table)
        indices, tops, ranks, chances, _ = cdf
        last, rare = len(indices) - 1, 0
        while rare < min(_MOST_RARE, last) and chances[indices[last - rare]] < 1 / STRATA:
            rare += 1
        if stratum < 0:
            index = source.pick(table)
        elif stratum < rare:
            index = indices[last - stratum]
        else:
            index = outcome_at(cdf, _within(source, stratum, rare, tops[last - rare]))
        common = float(tops[last - rare]) / float(tops[last])
        _weigh(state, ranks[index] > last - rare, chances[index], rare, common)
        return index

    @staticmethod
    def bits(state: State, source: Source, site: int) -> int:
        stratum = _take_stratum(state)
        return source.bits() if stratum == _DONE else _even(state, source, stratum, UNITS)
