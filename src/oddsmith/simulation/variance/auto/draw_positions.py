"""Indexes the draws of trials by where they were made (slots), and bins their values (cells)."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.tapes import SITE_MASK, DrawKind
from oddsmith.model.places import Place
from oddsmith.random.variates import UNITS
from oddsmith.simulation.scouting.landmarks import WORDS, Landmarks
from oddsmith.simulation.scouting.weighted_trials import Integers, Trials
from oddsmith.simulation.variance.mixture import line_of
from oddsmith.stats.moments import Floats

MOST_SLOTS = 100  # of a site
_MOST_CELLS, _FEWEST_AT_AN_END = 128, 12
_HALVINGS = {WORDS >> bits for bits in range(1, 41)} | {*range(0, WORDS, WORDS // 16)}
_GRID = {0, WORDS} | _HALVINGS | {WORDS - each for each in _HALVINGS}


class Slot(NamedTuple):
    """A draw's position in a trial, such as the third `chance` on line 12."""

    line: Place
    kind: DrawKind
    order: int  # among the site's draws in a trial


class Draws(NamedTuple):
    """All the draws of some trials. Each array has one entry for each draw."""

    slots: list[Slot]
    owners: Integers  # the trial that made it
    members: Integers  # the index of its slot
    bits: Integers  # the 53-bit number behind it
    tags: Integers


def draws_of(samples: Sequence[tuple[Trials, Mapping[Place | None, int]]]) -> Draws:
    """The draws of several samples, whose trials are numbered consecutively.

    Each sample comes with the number that stands for each line in its tags.
    """
    numbers, parts, count = dict[Slot, int](), [], 0
    for trials, lines in samples:
        places = {number: place for place, number in lines.items()}
        owners = np.repeat(np.arange(trials.size), trials.ends - trials.starts)
        sites = trials.tape[:, 1] & SITE_MASK
        keys = sites * MOST_SLOTS + np.minimum(_repeats(owners << 12 | sites), MOST_SLOTS - 1)
        distinct, members = np.unique(keys, return_inverse=True)
        found = []
        for key in distinct.tolist():
            (line, kind), order = divmod(key // MOST_SLOTS, len(DrawKind)), key % MOST_SLOTS
            slot = Slot(line_of(places.get(line) or Place("", 0)), DrawKind(kind), order)
            found.append(numbers.setdefault(slot, len(numbers)))
        bits = (trials.tape[:, 0].view(np.uint64) >> np.uint64(11)).astype(np.int64)
        parts.append((owners + count, np.array(found, int)[members], bits, trials.tape[:, 1]))
        count += trials.size
    return Draws([*numbers], *(np.concatenate(each) for each in zip(*parts, strict=True)))


def _repeats(keys: Integers) -> Integers:
    """How often each key has come before."""
    order = np.argsort(keys, kind="stable")
    repeats = np.empty_like(keys)
    repeats[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return repeats


class Cells(NamedTuple):
    """The cells of all slots, one after another."""

    firsts: Integers  # by slot, and then their end
    lows: Integers  # by cell: its least 53-bit number
    widths: Integers
    are_stretches: NDArray[np.bool_]  # by cell: whether it is part of a grid, not a single value
    of_draws: Integers  # by draw: its cell

    @property
    def chances(self) -> Floats:
        return self.widths / UNITS

    @property
    def slots(self) -> Integers:
        return np.repeat(np.arange(len(self.firsts) - 1), np.diff(self.firsts))


def cells_of(draws: Draws, landmarks: Sequence[Landmarks]) -> Cells:
    """Give each slot a cell for each value of its commonest draw, or a grid if those are many."""
    order, edges, first = np.argsort(draws.members, kind="stable"), [], 0
    of_draws, are_stretches = np.empty_like(order), list[bool]()
    for own in np.split(order, np.cumsum(np.bincount(draws.members))[:-1]):
        tags, counts = np.unique(draws.tags[own], return_counts=True)
        tag = int(tags[counts.argmax()])
        cuts = set[int]().union(*(each.cuts(tag) for each in landmarks))
        if is_grid := not landmarks[0].has_few_values(tag):
            cuts = _supported(
                _GRID | _clusters(draws.bits[own]) | (cuts if len(cuts) <= _MOST_CELLS else set()),
                draws.bits[own],
            )
        edges.append(np.array(sorted({-(-cut >> 11) for cut in cuts})))
        of_draws[own] = first + np.searchsorted(edges[-1], draws.bits[own], "right") - 1
        first += len(edges[-1]) - 1
        are_stretches += [is_grid] * (len(edges[-1]) - 1)
    firsts = np.cumsum([0, *(len(each) - 1 for each in edges)])
    lows = np.concatenate([each[:-1] for each in edges])
    widths = np.concatenate([*map(np.diff, edges)])
    return Cells(firsts, lows, widths, np.array(are_stretches), of_draws)


def _supported(cuts: set[int], bits: Integers) -> set[int]:
    """Drop the cuts that have few draws beyond them, so that no end cell looks worthless."""
    ordered = sorted(cuts)
    below = np.searchsorted(np.sort(bits), [cut >> 11 for cut in ordered]).tolist()
    pairs = zip(ordered, below, strict=True)
    outer = {cut: count if cut < WORDS // 2 else len(bits) - count for cut, count in pairs}
    return {0, WORDS} | {cut for cut, count in outer.items() if count >= _FEWEST_AT_AN_END}


def _clusters(bits: Integers) -> set[int]:
    """Cuts around the values where draws are far denser than chance, away from either end."""
    ordered = np.sort(bits)[:: max(len(bits) // 32, _FEWEST_AT_AN_END)]
    is_dense = np.diff(ordered) < UNITS / 4 / len(ordered)
    ends = np.append(ordered[:-1][is_dense], ordered[1:][is_dense])
    return {each << 11 for each in ends.tolist() if UNITS // 16 < each < UNITS - UNITS // 16}
