"""A histogram that is exact while values are few, and binned beyond.

Read a double's bits as an integer that sorts as the double does. A value's bin is that integer
without its lowest `shift` bits, and `shift` is the least that leaves at most `MOST_BINS` bins in
use. Shift 0 is exact. Bins need no range in advance, suit heavy tails and a mean of 1e9 alike, and
depend only on which values were seen, not on their order or on how they were split for merging.

Within its bins, a histogram also has the exact counts of its common values.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.errors import InputError
from oddsmith.jit import inlined, kernel
from oddsmith.stats.moments import Floats

MOST_BINS, _MOST_COMMON = 4096, 1024
_SLOT_BITS = 14
_SLOTS = 2**_SLOT_BITS
_STRIDE = 16
_FEW, _CHUNK = 12, 2048
_FREE = np.uint64(2**64 - 1)  # a NaN's bits, so no value's key
_Integers = NDArray[np.int64]
_Words = NDArray[np.uint64]


def plain_number(value: float) -> float:
    """`value` as an int where it is whole, since most outcomes are counts."""
    return int(value) if value.is_integer() and abs(value) <= 2**53 else value


def check_quantile(q: object) -> None:
    if not isinstance(q, Real) or not 0 <= float(q) <= 1:
        raise InputError(f"q is {q!r}, but must be a number from 0 to 1. The median is 0.5.")


class Counted(NamedTuple):
    """A number of trials, which bins may leave in doubt."""

    least: int
    estimate: float
    most: int


class Histogram(Mapping[float, int]):
    """Maps each outcome, in rising order, to the number of trials that gave it.

    Where `exact` is false, bin i holds `counts[i]` outcomes of which the least was `lows[i]` and
    the greatest `highs[i]`. The keys are then the `common` values, and the middles of the bins for
    the other outcomes. A value that 1 trial in 500 gives is common.
    """

    def __init__(
        self,
        lows: Floats,
        highs: Floats,
        counts: _Integers,
        shift: int,
        common: Mapping[float, int] | None = None,
    ) -> None:
        self.lows, self.highs, self.counts, self.shift = lows, highs, counts, shift
        self.common = dict(sorted(common.items())) if common and shift else {}
        for array in (lows, highs, counts):
            array.flags.writeable = False

    @classmethod
    def of(cls, values: Floats, earlier: "Histogram | None" = None) -> "Histogram":
        """Count finite `values`. It is quicker given the `earlier` histogram that it will join."""
        if earlier and len(earlier) <= _FEW and earlier.exact:
            counts = _count_by_top_bits(values, earlier.lows)
            if counts.sum() == len(values):
                seen = earlier.lows[counts > 0]
                return cls(seen, seen, counts[counts > 0], 0)
        shift = earlier.shift if earlier else 0
        done, bins = _tally(values, 0)
        first = bins
        histogram = cls(*_coarsen(*bins, 0 if len(bins[0]) <= MOST_BINS else shift))
        while done < len(values):
            more, bins = _tally(values[done:], histogram.shift)
            histogram = histogram.merge(cls(*_coarsen(*bins, histogram.shift)))
            done += more
        if histogram.exact:
            return histogram
        common = _commonest(first[0], first[2])
        counted = _count_of(values, common).tolist() if len(common) else []
        return histogram._with(dict(zip(common.tolist(), counted, strict=True)))

    @classmethod
    def of_counts(cls, values: Floats, counts: _Integers) -> "Histogram":
        return cls(*_coarsen(values, values, counts.astype(np.int64), 0))

    def merge(self, other: "Histogram") -> "Histogram":
        if self.exact and other.exact and self.lows.tobytes() == other.lows.tobytes():
            return Histogram(self.lows, self.highs, self.counts + other.counts, 0)
        lows = np.concatenate((self.lows, other.lows))
        highs = np.concatenate((self.highs, other.highs))
        counts = np.concatenate((self.counts, other.counts))
        merged = Histogram(*_coarsen(lows, highs, counts, max(self.shift, other.shift)))
        if merged.exact:
            return merged
        # A value stays common only while its whole count is known.
        binned = [each.common.keys() for each in (self, other) if not each.exact]
        known = binned[0] & binned[-1] if binned else _commonest(lows, counts).tolist()
        return merged._with({it: (self.count(it) or 0) + (other.count(it) or 0) for it in known})

    def _with(self, common: Mapping[float, int]) -> "Histogram":
        return Histogram(self.lows, self.highs, self.counts, self.shift, common)

    def count(self, value: float) -> int | None:
        """How many trials gave a value, or None if its bin does not tell."""
        at = int(np.searchsorted(self.highs, value))
        if at == len(self.highs) or value < self.lows[at]:
            return 0
        return int(self.counts[at]) if self.lows[at] == self.highs[at] else self.common.get(value)

    def at_most(self, value: float) -> Counted:
        """How many trials gave at most a value. The rest of a bin is taken to be evenly spread."""
        at = int(np.searchsorted(self.highs, value, "right"))
        below = int(self.counts[:at].sum())
        if at == len(self.highs) or value < self.lows[at]:
            return Counted(below, below, below)
        common, low, high = self._common_in(at), self.lows[at], self.highs[at]
        below += sum(count for each, count in common.items() if each <= value)
        rest = int(self.counts[at]) - sum(common.values())
        return Counted(below, below + rest * float((value - low) / (high - low)), below + rest)

    def _common_in(self, at: int) -> dict[float, int]:
        low, high = self.lows[at], self.highs[at]
        return {value: count for value, count in self.common.items() if low <= value <= high}

    @property
    def exact(self) -> bool:
        return self.shift == 0

    @property
    def middles(self) -> Floats:
        return (self.lows + self.highs) / 2

    def quantile(self, q: float) -> float:
        """The least outcome with at least a share `q` of trials at or below it."""
        check_quantile(q)
        running = np.cumsum(self.counts)
        # Through its decimal form, so that 0.07 of 100 trials is 7, not 7.000000000000001.
        rank = max(1, -(-Fraction(str(q)) * int(running[-1]) // 1))
        index = int(np.searchsorted(running, rank))
        for value, count in self._common_in(index).items():
            if 0 <= self.at_most(value).estimate - rank < count:
                return plain_number(value)
        above = (running[index] - rank) / max(1, self.counts[index] - 1)
        low, high = self.lows[index], self.highs[index]
        value = float(low if above == 1 else high - (high - low) * above)
        is_whole = not (self.lows % 1).any() and not (self.highs % 1).any()
        return plain_number(float(round(value)) if is_whole else value)

    @cached_property
    def _table(self) -> dict[float, int]:
        rest, middles = self.counts.copy(), self.middles
        for value, count in self.common.items():
            rest[np.searchsorted(self.highs, value)] -= count
        is_taken = np.isin(middles, [*self.common])
        keys = np.where(is_taken, np.nextafter(middles, np.inf), middles)
        pairs = [*zip(keys.tolist(), rest.tolist(), strict=True), *self.common.items()]
        return {plain_number(key): count for key, count in sorted(pairs) if count}

    def __getitem__(self, outcome: float) -> int:
        return self._table[outcome]

    def __iter__(self) -> Iterator[float]:
        return iter(self._table)

    def __len__(self) -> int:
        return len(self._table if self.common else self.counts)

    def __repr__(self) -> str:
        return f"Histogram({self._table if self.exact else f'{len(self):,} bins'})"


@inlined
def _sortable(value: float) -> np.uint64:
    bits = np.float64(value).view(np.int64)
    return np.uint64(bits) ^ (np.uint64(bits >> 63) | np.uint64(1 << 63))


@inlined
def _first_slot(key: np.uint64) -> np.uint64:
    """A key's first choice of slot. Many processors multiply 32 bits faster than 64."""
    mixed = np.uint32(np.uint32(key ^ key >> np.uint64(32)) * np.uint32(0x9E3779B1))
    return np.uint64(mixed) >> np.uint64(32 - _SLOT_BITS)


@inlined
def _count_known_keys(words: _Words, start: int, keys: _Words, counts: _Integers) -> int:
    """Count values from `start` while each is found in its first slot. Returns where it stopped."""
    rest = words[start:]
    for quad in range(len(rest) // 4):
        a, b, c, d = rest[4 * quad], rest[4 * quad + 1], rest[4 * quad + 2], rest[4 * quad + 3]
        p, q, r, s = _first_slot(a), _first_slot(b), _first_slot(c), _first_slot(d)
        if (keys[p] ^ a) | (keys[q] ^ b) | (keys[r] ^ c) | (keys[s] ^ d):
            return start + 4 * quad
        counts[p] += 1
        counts[q] += 1
        counts[r] += 1
        counts[s] += 1
    return start + len(rest) // 4 * 4


@kernel
def _count_by_top_bits(values: Floats, known: Floats) -> _Integers:
    """Count the `known` values that fit in a double's top 16 bits, as small integers do.

    The processor compares many 16-bit numbers at once. Counting stops at the first chunk that holds
    any other value.
    """
    counts, tops = np.zeros(len(known), np.int64), np.empty(_CHUNK, np.uint16)
    for start in range(0, len(values), _CHUNK):
        words, rest = values[start : start + _CHUNK].view(np.uint64), np.uint64(0)
        for i in range(len(words)):
            tops[i] = words[i] >> np.uint64(48)
            rest |= words[i]
        left = len(words)
        for k in range(0 if rest << np.uint64(16) else len(known)):
            word, count = np.float64(known[k]).view(np.uint64), np.uint16(0)
            top = np.uint16(word >> np.uint64(48))
            for i in range(0 if word << np.uint64(16) else len(words)):
                count = np.uint16(count + (tops[i] == top))
            counts[k] += count
            left -= int(count)
        if left:
            break
    return counts


@kernel
def _tally(values: Floats, shift: int) -> tuple[int, tuple[Floats, Floats, _Integers]]:
    """Count values in a hash table until it is half full. Returns how many, and the bins."""
    keys = np.full(_SLOTS, _FREE, np.uint64)
    counts, lows, highs = np.empty(_SLOTS, np.int64), np.empty(_SLOTS), np.empty(_SLOTS)
    used, bins = np.empty(_SLOTS // 2, np.int64), 0
    words, done = values.view(np.uint64), 0
    while done < len(words) and bins < len(used) - _STRIDE:
        if not shift:
            done = _count_known_keys(words, done, keys, counts)
        for value in values[done : done + _STRIDE]:
            key = np.float64(value).view(np.uint64) >> np.uint64(shift)
            slot = _first_slot(key)
            while keys[slot] != key:
                if keys[slot] == _FREE:
                    keys[slot], counts[slot], lows[slot], highs[slot] = key, 0, value, value
                    used[bins] = slot
                    bins += 1
                else:
                    slot = (slot + np.uint64(1)) & np.uint64(_SLOTS - 1)
            counts[slot] += 1
            lows[slot], highs[slot] = min(lows[slot], value), max(highs[slot], value)
            done += 1
    return done, (lows[used[:bins]], highs[used[:bins]], counts[used[:bins]])


def _commonest(values: Floats, counts: _Integers) -> Floats:
    """The values with the greatest counts, among those that came up more than once."""
    repeated = np.flatnonzero(counts > 1)
    order = np.lexsort((values[repeated], -counts[repeated]))
    return np.unique(values[repeated[order[:_MOST_COMMON]]])


@kernel
def _count_of(values: Floats, wanted: Floats) -> _Integers:
    keys, counts = np.full(_SLOTS, _FREE, np.uint64), np.zeros(_SLOTS, np.int64)
    slots = np.empty(len(wanted), np.int64)
    for at, key in enumerate(wanted.view(np.uint64)):
        slots[at] = slot = _slot_of(key, keys)
        keys[slot] = key
    for key in values.view(np.uint64):
        counts[_slot_of(key, keys)] += 1
    return counts[slots]


@inlined
def _slot_of(key: np.uint64, keys: _Words) -> np.uint64:
    """A key's slot in a hash table, or the free one that it would take."""
    slot = _first_slot(key)
    while keys[slot] != key and keys[slot] != _FREE:
        slot = (slot + np.uint64(1)) & np.uint64(_SLOTS - 1)
    return slot


def _coarsen(
    lows: Floats, highs: Floats, counts: _Integers, shift: int
) -> tuple[Floats, Floats, _Integers, int]:
    return _pool(lows, highs, counts, lows.argsort(kind="stable"), shift)


@kernel
def _pool(
    lows: Floats, highs: Floats, counts: _Integers, order: NDArray[np.intp], shift: int
) -> tuple[Floats, Floats, _Integers, int]:
    """Merge bins, taken in rising `order`, raising `shift` until at most `MOST_BINS` are left."""
    size = len(order)
    new_lows, new_highs, new_counts = np.empty(size), np.empty(size), np.empty(size, np.int64)
    while True:
        bins, previous = 0, np.uint64(0)
        for i in order:
            key = _sortable(lows[i]) >> np.uint64(shift)
            if key != previous:
                new_lows[bins], new_highs[bins], new_counts[bins] = lows[i], highs[i], 0
                bins, previous = bins + 1, key
            new_highs[bins - 1] = max(new_highs[bins - 1], highs[i])
            new_counts[bins - 1] += counts[i]
        if bins <= MOST_BINS:
            return new_lows[:bins], new_highs[:bins], new_counts[:bins], shift
        shift += 1
