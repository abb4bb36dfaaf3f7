"""Counts every combination of stops by dynamic programming, without visiting each one.

Reels are read from the left. A front is the state of every track after some reels. Most tracks soon
end, so many combinations have the same front and are merged. The cost depends on the number of
different fronts.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.slots.rules import Rules, Strips
from oddsmith.slots.tracks import Column, Open, Prize, tracks_of

Array = NDArray[Any]
Counts = dict[tuple[int, int], int]  # combinations, by the tracks' units and the count of scatters

MOST_PAIRS = 20_000_000  # pairs of a front and a column, which take about 100 bytes each
_MOST_CELLS = 2_000_000_000  # those pairs, times the tracks
_BATCH = 1 << 21  # cells


class TooLarge(Exception):
    """The game has too many different fronts to count its outcomes."""


class Stage(NamedTuple):
    """The tracks' transition table for one reel. State 0 is a track that has ended."""

    weights: list[int]  # of each different column
    scatters: Array  # the number in each column
    readings: Array  # by column and track
    after: Array  # the next state, by state and reading
    units: Array  # the win, by state and reading
    prizes: dict[tuple[int, int], Prize]


def columns_of(rules: Rules, strips: Strips, reel: int) -> Counter[Column]:
    """Each column of symbols that a reel can show, with the total weight of its stops."""
    strip, columns = strips.reels[reel], Counter[Column]()
    for stop, weight in enumerate(strips.weights[reel]):
        shown = tuple(strip[(stop + row) % len(strip)] for row in range(rules.rows[reel]))
        columns[shown] += weight
    return +columns


class CombinationCounter:
    """Counts the prizes and the outcomes of one set of strips over the whole cycle."""

    def __init__(self, rules: Rules, strips: Strips) -> None:
        tracks, self._cycle = tracks_of(rules), strips.cycle
        states = {track: at for at, track in enumerate(dict.fromkeys(tracks.starts), 1)}
        self.starts = [states[track] for track in tracks.starts]
        self._stages = []
        present = [{track} for track in tracks.starts]
        for reel in range(len(rules.rows)):
            columns, seen = columns_of(rules, strips, reel), dict[Hashable, int]()
            read = [tracks.readings(reel, column) for column in columns]
            readings = [[seen.setdefault(each, len(seen)) for each in row] for row in read]
            after, units = np.zeros((2, len(states) + 1, max(1, len(seen))), np.int64)
            prizes, following, steps = {}, dict[Open, int](), {}
            for track, states_now in enumerate(present):
                pairs = [(each, it) for it in {row[track] for row in read} for each in states_now]
                for pair in pairs:
                    if pair not in steps:
                        step = steps[pair] = tracks.step(*pair)
                        at = states[pair[0]], seen[pair[1]]
                        if isinstance(step, Open):
                            after[at] = following.setdefault(step, len(following) + 1)
                        elif step:
                            prizes[at], units[at] = step, step.units
                present[track] = {it for pair in pairs if isinstance(it := steps[pair], Open)}
            scatters = [sum(cell == rules.scatter for cell in column) for column in columns]
            self._stages.append(
                Stage(
                    weights=list(columns.values()),
                    scatters=np.array(scatters),
                    readings=np.array(readings, np.int64),
                    after=after.astype(np.min_scalar_type(len(following))),
                    units=units,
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
                        elif prize := stage.prizes.get((state, reading)):
                            won[prize] += count * weight * rest
                states = following
        return won

    def joint(self, tracks: Sequence[int]) -> Counts:
        """The number of combinations for each total win of these tracks and count of scatters."""
        kind = np.int64 if self._cycle < 2**63 else object
        fronts = np.array([[self.starts[track] for track in tracks]], np.int64)
        # Each entry is a front, the units won and the scatters seen so far, and a count of stops.
        entries, counts = np.zeros((3, 1), np.int64), np.ones(1, kind)
        for stage in self._stages:
            fronts, moves, weights = _moves(stage, fronts, tracks, kind)
            first = np.searchsorted(moves[0], entries[0])
            many = np.searchsorted(moves[0], entries[0], "right") - first
            if (total := int(many.sum())) > MOST_PAIRS:
                raise TooLarge
            chosen = np.arange(total) + np.repeat(first - many.cumsum() + many, many)
            before = entries * [[0], [1], [1]]
            joined = moves[1:, chosen] + np.repeat(before, many, axis=1)
            entries, counts = _merged(joined, np.repeat(counts, many) * weights[chosen])
        _, units, scatters = entries.tolist()
        return dict(zip(zip(units, scatters, strict=True), counts.tolist(), strict=True))


def _moves(stage: Stage, fronts: Array, tracks: Sequence[int], kind: Any) -> tuple[Array, ...]:
    """The next fronts, and rows of (front, next front, units, scatters) with their weights."""
    alike = np.vstack([stage.scatters, stage.readings[:, list(tracks)].T])
    alike, weights = _merged(alike, np.array(stage.weights, kind))
    scatters, readings = alike[0], alike[1:].T
    pairs = len(fronts) * len(weights)
    if pairs > MOST_PAIRS or pairs * len(tracks) > _MOST_CELLS:
        raise TooLarge
    after, units = stage.after.ravel(), stage.units.ravel()
    found, moves, totals, count = [], [], [], 0
    step = max(1, _BATCH // max(1, readings.size))
    for first in range(0, len(fronts), step):
        batch = fronts[first : first + step].astype(np.intp) * stage.after.shape[1]
        places = (batch[:, None] + readings).reshape(len(batch) * len(weights), len(tracks))
        distinct, which = _distinct(after[places])
        origins = np.repeat(np.arange(first, first + len(batch)), len(weights))
        rows = origins, which + count, units[places].sum(1), np.tile(scatters, len(batch))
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
