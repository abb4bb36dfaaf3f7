"""A reel as a tune changes it. A move passes a stop or some weight between symbols."""

import random
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from oddsmith.slots.design.limits import KEEPS_SYMBOLS, LENGTHS
from oddsmith.slots.design.originals import Original

_ADDED = -1  # the origin of a stop that the original lacks
_TRIES = 40  # stops at which a move is tried
_USUAL_LENGTH = 40  # on a longer strip, a changed stop counts for less
_SIZES = 12  # of the moves of a symbol's weight, which are powers of 2


class Move(NamedTuple):
    """Without `old` it adds to the reel, and without `new` it takes from it."""

    old: int | None
    new: int | None
    amount: int = 1  # of weight; a strip changes one stop at a time

    @property
    def steps(self) -> dict[int, int]:
        """What it adds to each symbol's total."""
        steps = {self.old: -self.amount, self.new: self.amount}
        return {symbol: step for symbol, step in steps.items() if symbol is not None}


class Change(NamedTuple):
    """A stop that differs from the original. Stops count from 0, along the new strip."""

    stop: int
    before: int | None  # a symbol, or a weight
    after: int | None


@dataclass(frozen=True)
class Reel(ABC):
    """A version of a reel. A rule that bars a move is given in the user's words."""

    original: Original = field(compare=False)
    strip: tuple[int, ...]
    weights: tuple[int, ...]

    @cached_property
    def totals(self) -> Counter[int]:
        """Each symbol's count or weight. A stop counts for the symbol that it puts on the line."""
        totals = Counter[int]()
        for stop, weight in enumerate(self.weights):
            totals[self.on_line(stop)] += weight
        return totals

    def on_line(self, stop: int) -> int:
        return self.strip[(stop + self.original.line_row) % len(self.strip)]

    def bar(self, move: Move) -> str | None:
        """The rule that bars a move at every stop, if any."""
        limits = self.original.limits
        if self.original.is_locked:
            return "the locked reels"
        for symbol, step in move.steps.items():
            if symbol in limits.locked:
                return f"the lock on {limits.symbols[symbol]}"
            if bar := limits.of_count(symbol, self.totals[symbol] + step):
                return bar
        return None

    @abstractmethod
    def shown(self, stop: int) -> list[int]:
        """The symbols that a stop's effect is put down to."""

    @abstractmethod
    def changes(self) -> list[Change]: ...

    @abstractmethod
    def distance(self) -> float:
        """How far it is from the original, in changed stops."""

    @abstractmethod
    def moves(self) -> Iterator[tuple[Move, float]]:
        """Each move, with the distance that it adds."""

    @abstractmethod
    def after(self, move: Move, chooser: random.Random) -> "Reel | str":
        """The reel after a move, or the rule that bars it."""


@dataclass(frozen=True)
class EditedStrip(Reel):
    """A reel whose stops are replaced, added and removed."""

    origins: tuple[int, ...]  # each stop's place in the original

    def bar(self, move: Move) -> str | None:
        (low, high), length = self.original.lengths, len(self.strip) + sum(move.steps.values())
        return super().bar(move) or (None if low <= length <= high else LENGTHS)

    def shown(self, stop: int) -> list[int]:
        return [self.strip[(stop + row) % len(self.strip)] for row in range(self.original.rows)]

    def changes(self) -> list[Change]:
        changes, old, expected = list[Change](), self.original.strip, 0
        for stop, origin in enumerate([*self.origins, len(old)]):
            if origin != _ADDED:
                changes += (Change(stop, removed, None) for removed in old[expected:origin])
                expected = origin + 1
            if stop < len(self.strip) and self._was(stop) != self.strip[stop]:
                changes.append(Change(stop, self._was(stop), self.strip[stop]))
        return changes

    def distance(self) -> float:
        return sum(self._cost(before, after) for _, before, after in self.changes())

    def moves(self) -> Iterator[tuple[Move, float]]:
        done = {(before, after) for _, before, after in self.changes()}
        put_in, choices = {after for _, after in done}, [*self.original.symbols, None]
        for move in (Move(old, new) for old in choices for new in choices if old != new):
            cost = self._cost(move.old, move.new)
            is_redone = move.old in put_in and None not in move
            yield move, -cost if (move.new, move.old) in done else 0 if is_redone else cost

    def after(self, move: Move, chooser: random.Random) -> "Reel | str":
        original = self.original
        if bar := self.bar(move):
            return bar
        stops = [stop for stop, symbol in enumerate(self.strip) if move.old in (symbol, None)]
        for stop in sorted(stops, key=lambda it: (self._rank(move, it), chooser.random()))[:_TRIES]:
            reel = self._edited(move, stop)
            bar = original.limits.of_order(reel.strip, original.strip, original.kept_apart)
            if not bar:
                return reel
        return bar or KEEPS_SYMBOLS

    def _was(self, stop: int) -> int | None:
        return None if self.origins[stop] == _ADDED else self.original.strip[self.origins[stop]]

    def _cost(self, before: int | None, after: int | None) -> float:
        """A change of length counts double, since it moves every later stop."""
        return (1 + (None in (before, after))) * min(1, _USUAL_LENGTH / len(self.original.strip))

    def _rank(self, move: Move, stop: int) -> tuple[bool, ...]:
        """Stops that were changed go first. Then those outside stacks, and far from `move.new`."""
        strip, rows = self.strip, self.original.rows
        near = [strip[(stop + step) % len(strip)] for step in range(1 - rows, rows) if step]
        if move.old is None:
            is_in_stack = strip[stop - 1] == strip[stop]
            return (
                self._restored(move, stop) == _ADDED,
                is_in_stack,
                move.new in (*near, strip[stop]),
            )
        was = self._was(stop)
        return was != move.new, was == move.old, move.old in near, move.new in near

    def _restored(self, move: Move, stop: int) -> int:
        """The origin of a stop that is put in here: that of the same one, if it was taken out."""
        before = self.origins[stop - 1] if stop else -1
        is_gap = (before != _ADDED or not stop) and before + 1 < self.origins[stop]
        return before + 1 if is_gap and self.original.strip[before + 1] == move.new else _ADDED

    def _edited(self, move: Move, stop: int) -> "EditedStrip":
        strip, origins = [*self.strip], [*self.origins]
        if move.new is None:
            del strip[stop], origins[stop]
        elif move.old is None:
            strip.insert(stop, move.new)
            origins.insert(stop, self._restored(move, stop))
        else:
            strip[stop] = move.new
        return EditedStrip(self.original, tuple(strip), (1,) * len(strip), tuple(origins))


@dataclass(frozen=True)
class ReweightedStrip(Reel):
    """A reel whose weights change. The stops of one symbol keep their proportions."""

    def bar(self, move: Move) -> str | None:
        ((symbol, step),) = move.steps.items()
        stops = self._stops_of(symbol)
        is_short = not stops or sum(self.weights[stop] for stop in stops) + step < len(stops)
        return super().bar(move) or ("each stop keeps a weight of 1 or more" if is_short else None)

    def shown(self, stop: int) -> list[int]:
        return [self.on_line(stop)]

    def changes(self) -> list[Change]:
        pairs = enumerate(zip(self.original.weights, self.weights, strict=True))
        return [Change(stop, before, after) for stop, (before, after) in pairs if before != after]

    def distance(self) -> float:
        return sum(self._cost(symbol, total) for symbol, total in self.totals.items())

    def moves(self) -> Iterator[tuple[Move, float]]:
        for symbol, total in (+self.totals).items():
            cost = self._cost(symbol, total)
            for amount in [2**power for power in range(max(1, total // 2).bit_length())][-_SIZES:]:
                yield Move(None, symbol, amount), self._cost(symbol, total + amount) - cost
                yield Move(symbol, None, amount), self._cost(symbol, total - amount) - cost

    def after(self, move: Move, chooser: random.Random) -> "Reel | str":
        if bar := self.bar(move):
            return bar
        ((symbol, step),) = move.steps.items()
        weights, old, stops = [*self.weights], self.original.weights, self._stops_of(symbol)
        left, whole = sum(weights[stop] for stop in stops) + step, sum(old[stop] for stop in stops)
        for stop in sorted(stops, key=old.__getitem__):
            weights[stop] = max(1, (2 * left * old[stop] + whole) // (2 * whole))
            left, whole = left - weights[stop], whole - old[stop]
        return replace(self, weights=tuple(weights))

    def _stops_of(self, symbol: int) -> list[int]:
        return self._stops.get(symbol, [])

    @cached_property
    def _stops(self) -> dict[int, list[int]]:
        """The stops that may change, by the symbol on the line. A locked symbol's own never do."""
        stops: dict[int, list[int]] = {}
        for stop, weight in enumerate(self.original.weights):
            if weight and self.strip[stop] not in self.original.limits.locked:
                stops.setdefault(self.on_line(stop), []).append(stop)
        return stops

    def _cost(self, symbol: int, total: int) -> float:
        """It grows faster than the change, so that several small ones go before a large one."""
        moved = sum(self.weights[it] - self.original.weights[it] for it in self._stops_of(symbol))
        before = self.totals[symbol] - moved
        share = abs(total - before) / max(1, min(before, total))
        return 0.2 * bool(share) + 2 * share + 10 * share**2


def unchanged(original: Original) -> Reel:
    strip, weights = original.strip, original.weights
    if original.changes_weights:
        return ReweightedStrip(original, strip, weights)
    return EditedStrip(original, strip, weights, tuple(range(len(strip))))
