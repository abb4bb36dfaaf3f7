"""Counts every combination of stops by dynamic programming, without visiting each one.

Reels are read from the left. A front is the state of every track after some reels. Most tracks soon
end, so many combinations have the same front and are merged. The cost depends on the number of
different fronts.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.slots.rules.tracks import Column, Prize, Track

Array = NDArray[Any]
Counts = Mapping[tuple[int, int], int]  # combinations, by the tracks' units and the tally

MOST_PAIRS = 20_000_000  # pairs of a front and a column, which take about 100 bytes each
_MOST_CELLS = 2_000_000_000  # those pairs, times the tracks
_BATCH = 1 << 21  # cells


class Uncountable(Exception):
    """A figure cannot be worked out exactly, because of the game's size or of its rules."""


class Landing(NamedTuple):
    """One column that a reel can show."""

    column: Column
    shown: Column  # after its wild has expanded
    weight: int
    tally: int  # its counts of scatters and the like, packed so that tallies add up


class Stage(NamedTuple):
    """The tracks' transition table for one reel. State 0 is a track that has ended."""

    weights: list[int]  # of each different column
    tallies: Array  # of each column
    readings: Array  # by column and track
    after: Array  # the next state, by state and reading
    units: Array  # the win, by state and reading
    hits: Array | None  # what a track adds to the tally, if any does
    prizes: dict[tuple[int, int], Prize]


class CombinationCounter:
    """Counts the prizes and the outcomes of some reels over the whole cycle."""

    def __init__(
        self,
        tracks: Sequence[Track],
        reels: Sequence[Sequence[Landing]],
        worth: Callable[[Prize], tuple[int, int]],
    ) -> None:
        """`worth` gives a prize's units, and what it adds to the tally."""
        self._cycle = math.prod(sum(each.weight for each in reel) for reel in reels)
        # A state is known by its machine and its value. Lines that share a machine share states.
        present = [{(id(each.machine), each.machine.start)} for each in tracks]
        states = {it: at for at, it in enumerate(dict.fromkeys(min(it) for it in present), 1)}
        self.starts = [states[min(each)] for each in present]
        self._stages = []
        for reel, landings in enumerate(reels):
            seen = dict[Hashable, int]()
            read = [
                [
                    machine.read(it.shown if sees else it.column, rows[reel])
                    for machine, rows, sees in tracks
                ]
                for it in landings
            ]
            readings = [[seen.setdefault(each, len(seen)) for each in row] for row in read]
            after, units, hits = np.zeros((3, len(states) + 1, max(1, len(seen))), np.int64)
            prizes, following, steps = {}, dict[Any, int](), {}
            for at, (machine, _, _) in enumerate(tracks):
                pairs = [(each, it) for it in {row[at] for row in read} for each in present[at]]
                for pair in pairs:
                    if pair not in steps:
                        state, prize = machine.step(reel, pair[0][1], pair[1])
                        place = states[pair[0]], seen[pair[1]]
                        steps[pair] = None if state is None else (id(machine), state)
                        if state is not None:
                            after[place] = following.setdefault(steps[pair], len(following) + 1)
                        if prize:
                            prizes[place], (units[place], hits[place]) = prize, worth(prize)
                present[at] = {it for pair in pairs if (it := steps[pair])}
            self._stages.append(
                Stage(
                    weights=[each.weight for each in landings],
                    tallies=np.array([each.tally for each in landings]),
                    readings=np.array(readings, np.int64),
                    after=after.astype(np.min_scalar_type(len(following))),
                    units=units,
                    hits=hits if hits.any() else None,
                    prizes=prizes,
                )
            )
            states = following

    def prizes(self) -> Counter[Prize]:
        """How often in the cycle each prize is won, over all tracks."""
        won = Counter[Prize]()
        for track, start in enumerate(self.starts):
            states, rest = Counter({start: 1}), self._cycle
            for stage in self._stages:
                readings, following = Counter[int](), Counter[int]()
                for reading, weight in zip(
                    stage.readings[:, track].tolist(), stage.weights, strict=True
                ):
                    readings[reading] += weight
                rest //= readings.total()
                for state, count in states.items():
                    for reading, weight in readings.items():
                        if after := int(stage.after[state, reading]):
                            following[after] += count * weight
                        if prize := stage.prizes.get((state, reading)):
                            won[prize] += count * weight * rest
                states = following
        return won

    def joint(self, tracks: Sequence[int]) -> Counts:
        """The number of combinations for each total win of these tracks and each tally."""
        kind = np.int64 if self._cycle < 2**63 else object
        fronts = np.array([[self.starts[track] for track in tracks]], np.int64)
        # Each entry is a front, the units won and the tally so far, and a count of stops.
        entries, counts = np.zeros((3, 1), np.int64), np.ones(1, kind)
        for stage in self._stages:
            fronts, moves, weights = _moves(stage, fronts, tracks, kind)
            first = np.searchsorted(moves[0], entries[0])
            many = np.searchsorted(moves[0], entries[0], "right") - first
            if (total := int(many.sum())) > MOST_PAIRS:
                raise Uncountable
            chosen = np.arange(total) + np.repeat(first - many.cumsum() + many, many)
            before = entries * [[0], [1], [1]]
            joined = moves[1:, chosen] + np.repeat(before, many, axis=1)
            entries, counts = _merged(joined, np.repeat(counts, many) * weights[chosen])
        _, units, tallies = entries.tolist()
        return dict(zip(zip(units, tallies, strict=True), counts.tolist(), strict=True))


def _moves(stage: Stage, fronts: Array, tracks: Sequence[int], kind: Any) -> tuple[Array, ...]:
    """The next fronts, and rows of (front, next front, units, tally) with their weights."""
    alike = np.vstack([stage.tallies, stage.readings[:, list(tracks)].T])
    alike, weights = _merged(alike, np.array(stage.weights, kind))
    tallies, readings = alike[0], alike[1:].T
    pairs = len(fronts) * len(weights)
    if pairs > MOST_PAIRS or pairs * len(tracks) > _MOST_CELLS:
        raise Uncountable
    after, units = stage.after.ravel(), stage.units.ravel()
    found, moves, totals, count = [], [], [], 0
    step = max(1, _BATCH // max(1, readings.size))
    for first in range(0, len(fronts), step):
        batch = fronts[first : first + step].astype(np.intp) * stage.after.shape[1]
        places = (batch[:, None] + readings).reshape(len(batch) * len(weights), len(tracks))
        distinct, which = _distinct(after[places])
        origins = np.repeat(np.arange(first, first + len(batch)), len(weights))
        hits = 0 if stage.hits is None else stage.hits.ravel()[places].sum(1)
        rows = origins, which + count, units[places].sum(1), np.tile(tallies, len(batch)) + hits
        move, total = _merged(np.stack(rows), np.tile(weights, len(batch)))
        found.append(distinct)
        moves.append(move)
        totals.append(total)
        count += len(distinct)
    distinct, which = _distinct(np.concatenate(found))
    every = np.concatenate(moves, axis=1)
    every[1] = which[every[1]]
    return distinct, every, np.concatenate(totals)


def _distinct(rows: Array) -> tuple[Array, Array]:
    """The distinct rows, and each row's index among them.

    Rows are sorted by a hash and then compared in full, so a collision at worst leaves a duplicate.
    """
    size = rows.shape[1] * rows.itemsize
    padded = np.zeros((len(rows), size // 8 + 1), np.uint64)
    padded.view(np.uint8)[:, :size] = np.ascontiguousarray(rows).view(np.uint8)
    hashes = np.zeros(len(rows), np.uint64)
    for words in padded.T:
        hashes = (hashes ^ words) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    order = hashes.argsort()
    is_new = _is_new(padded[order].T)
    which = np.empty(len(rows), np.int64)
    which[order] = is_new.cumsum() - 1
    return rows[order[is_new]], which


def _merged(keys: Array, counts: Array) -> tuple[Array, Array]:
    """The different columns of `keys`, in order, each with the total of its counts."""
    least = keys.min(1, keepdims=True)
    try:
        order = np.ravel_multi_index(tuple(keys - least), keys.max(1) - least[:, 0] + 1).argsort()
    except ValueError:  # a key does not fit in 64 bits
        order = np.lexsort(keys[::-1])
    ordered = keys[:, order]
    firsts = np.flatnonzero(_is_new(ordered))
    return ordered[:, firsts], np.add.reduceat(counts[order], firsts)


def _is_new(keys: Array) -> Array:
    is_new = np.zeros(keys.shape[1], bool)
    is_new[0] = True
    for row in keys:
        is_new[1:] |= row[1:] != row[:-1]
    return is_new
