"""Importance sampling from a mixture that was fitted to pilot trials.

A trial is played plainly, or by one of a few components. A component has its own chances for each
draw, which is identified by its line and by how many draws that line has made. The trial's weight
is its true chance over its chance under the whole mixture, so it is at most 1 over the share of
plain trials.

Every draw is made from a 53-bit number, by inversion. The range of that number is divided into
cells, each of which a component makes more or less likely. So the weights are right whatever the
draw's own distribution is.
"""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from oddsmith.model.drawing.scheme import NOWHERE, SCOUTING, Scheme, State
from oddsmith.model.drawing.source import Source
from oddsmith.model.places import Place
from oddsmith.random.variates import UNITS
from oddsmith.sampling.cdf import SortedCdf, outcome_at

if TYPE_CHECKING:  # Discrete imports Numba, which loading a saved run must not need
    from oddsmith.sampling.discrete import Discrete

KINDS = 4  # of draw, in the order of `Source`'s methods
MOST_VALUES = 2**32  # a draw with more values is plain, as 53 bits would distort its chances
_HUGE = 1e200  # caps a likelihood ratio against overflow; the weight is then almost 0

# Positions in the state. From `_RATIOS` on come each component's likelihood ratio, and then the
# number of draws made at each site.
_WEIGHT, _COMPONENT, _RATIOS = range(3)


class Tables(NamedTuple):
    """A mixture's chances, as flat tuples that compiled code can index.

    A site is a line and a kind of draw. It has a slot for each of its first few draws, and its last
    slot also takes all the later ones. Each slot is divided into cells.
    """

    shares: tuple[float, ...]  # running totals of the components' shares of trials
    first_slots: tuple[int, ...]  # by site, and then their end
    first_cells: tuple[int, ...]  # by slot, and then their end. A slot without cells is plain.
    are_even: tuple[bool, ...]  # by slot: whether its cells are equally wide
    lows: tuple[int, ...]  # by cell: its least 53-bit number
    widths: tuple[int, ...]
    ratios: tuple[float, ...]  # by cell and then by component: its chance there over the true one
    totals: tuple[float, ...]  # by component and then by cell: running totals of a slot's chances
    guides: tuple[int, ...]  # a guide table for `totals`: the cell at which a search starts


def _bits(tables: Tables, state: State, source: Source, site: int) -> int:
    """Draw a 53-bit number by the trial's component, and update every component's ratio."""
    shares, first_slots, first_cells, are_even, lows, widths, ratios, totals, guides = tables
    count, made = len(shares), int(state[_RATIOS + len(shares) + site])
    state[_RATIOS + count + site] = float(made + 1)
    slot = min(first_slots[site] + made, first_slots[site + 1] - 1)
    first, end = first_cells[slot], first_cells[slot + 1]
    if first == end:
        return source.bits()
    component = int(state[_COMPONENT])
    if component < count:
        offset = component * len(lows)
        point = source.bits() / UNITS
        cell = guides[offset + first + int(point * (end - first))]
        while totals[offset + cell] <= point and cell + 1 < end:
            cell += 1
        bits = lows[cell] + source.below(widths[cell])
    else:
        bits = source.bits()
        if are_even[slot]:
            cell = first + int(bits / UNITS * (end - first))
        else:
            cell = bisect_right(lows, bits, first, end) - 1
    for at in range(count):
        state[_RATIOS + at] = min(state[_RATIOS + at] * ratios[cell * count + at], _HUGE)
    return bits


def _start(tables: Tables, state: State, source: Source, number: int) -> None:
    point = 1.0 if number == SCOUTING else source.bits() / UNITS
    state[_COMPONENT] = float(bisect_right(tables.shares, point))


def _below(tables: Tables, state: State, source: Source, site: int, n: int) -> int:
    if n > MOST_VALUES:
        return source.below(n)
    return min(int(_bits(tables, state, source, site) / UNITS * n), n - 1)


def _chance(tables: Tables, state: State, source: Source, site: int, p: float) -> bool:
    return _bits(tables, state, source, site + 1) < p * UNITS


def _pick(
    tables: Tables, state: State, source: Source, site: int, table: Discrete, cdf: SortedCdf
) -> int:
    total = cdf.tops[-1]
    return outcome_at(
        cdf, min(int(_bits(tables, state, source, site + 2) / UNITS * total), total - 1)
    )


def _any_bits(tables: Tables, state: State, source: Source, site: int) -> int:
    return _bits(tables, state, source, site + 3)


def _finish(tables: Tables, state: State) -> None:
    mixture, before = 1 - tables.shares[-1], 0.0
    for at in range(len(tables.shares)):
        mixture += (tables.shares[at] - before) * state[_RATIOS + at]
        before = tables.shares[at]
    state[_WEIGHT] = 1 / mixture


_METHODS: dict[str, Callable[..., Any]] = {
    "start": _start,
    "below": _below,
    "chance": _chance,
    "pick": _pick,
    "bits": _any_bits,
    "finish": _finish,
}


def line_of(place: Place) -> Place:
    """A place without its folder, so that a saved run still replays after the model has moved."""
    return Place(os.path.basename(place.file), place.line)


@dataclass(frozen=True)
class Mixture(Scheme):
    """The scheme of learnt importance sampling. `lines` are the lines whose draws it changes."""

    title = "learnt importance sampling"
    lines: tuple[Place, ...]
    tables: Tables = field(repr=False)

    @property
    def max_weight(self) -> float:  # type: ignore[override]
        return 1 / (1 - self.tables.shares[-1])

    @property
    def initial(self) -> tuple[float, ...]:
        return (1.0, 0.0) + (1.0,) * len(self.tables.shares) + (0.0,) * (KINDS * len(self.lines))

    @property
    def options(self) -> dict[str, Any]:
        return {"reduce": "auto"}

    @property
    def learnt(self) -> Tables:
        return self.tables

    def site(self, place: Place) -> int:
        line = line_of(place)
        return KINDS * self.lines.index(line) if line in self.lines else NOWHERE

    def method(self, name: str) -> Callable[..., Any]:
        return partial(_METHODS[name], self.tables)
