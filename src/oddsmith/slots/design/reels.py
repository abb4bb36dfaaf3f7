"""A reel as a tune changes it. A move passes a stop or some weight between symbols."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from oddsmith.slots.design.limits import Limits

NEW = -1  # the origin of a stop that was added
_TRIES = 40  # stops at which a move is tried


class Move(NamedTuple):
    """Without `old` it adds to the reel, and without `new` it takes from it."""

    old: int | None
    new: int | None
    amount: int = 1  # of weight; a strip changes one stop at a time


class Change(NamedTuple):
    """A stop that differs from the original. Stops count from 0, along the new strip."""

    stop: int
    before: int | None  # a symbol, or a weight
    after: int | None


@dataclass(frozen=True)
class Original:
    """A reel as the designer made it, with what may be done to it."""

    title: str
    places: tuple[
        tuple[bool, int], ...
    ]  # each reel that it is, as whether it is free and its index
    strip: tuple[int, ...]
    weights: tuple[int, ...]
    rows: int  # 1 if its cells are drawn one by one
    changes_weights: bool
    is_locked: bool
    lengths: tuple[int, int]
    kept_apart: Mapping[int, int]
    limits: Limits

    @cached_property
    def symbols(self) -> list[int]:
        """No other symbol is ever put on it."""
        return sorted(set(self.strip))


@dataclass(frozen=True)
class Reel:
    """A version of a reel."""

    strip: tuple[int, ...]
    weights: tuple[int, ...]
    origins: tuple[int, ...]  # each stop's place in the original

    @classmethod
    def of(cls, original: Original) -> "Reel":
        return cls(original.strip, original.weights, tuple(range(len(original.strip))))

    def middle(self, original: Original, stop: int) -> int:
        """The symbol whose weight a stop counts as: the one that it puts in the middle row."""
        return self.strip[(stop + (original.rows - 1) // 2) % len(self.strip)]

    def totals(self, original: Original) -> Counter[int]:
        totals = Counter[int]()
        for stop, weight in enumerate(self.weights):
            totals[self.middle(original, stop)] += weight
        return totals

    def changes(self, original: Original) -> list[Change]:
        if original.changes_weights:
            pairs = enumerate(zip(original.weights, self.weights, strict=True))
            return [Change(stop, *pair) for stop, pair in pairs if pair[0] != pair[1]]
        changes, expected = list[Change](), 0
        for stop, origin in enumerate([*self.origins, len(original.strip)]):
            if origin != NEW:
                changes += (Change(stop, it, None) for it in original.strip[expected:origin])
                expected = origin + 1
            before = None if origin == NEW else original.strip[origin % len(original.strip)]
            if stop < len(self.strip) and before != self.strip[stop]:
                changes.append(Change(stop, before, self.strip[stop]))
        return changes

    def distance(self, original: Original) -> float:
        """How far it is from the original. A changed stop of a strip of 40 is 1."""
        if original.changes_weights:
            before, now = Reel.of(original).totals(original), self.totals(original)
            return sum(_weight_cost(before[each], now[each]) for each in before)
        changes = self.changes(original)
        return _stop_cost(original) * sum(1 + (None in each[1:]) for each in changes)

    def moves(self, original: Original) -> Iterator[tuple[Move, float, str | None]]:
        """Each move, with the distance that it adds and the rule that bars it, if any."""
        limits, totals = original.limits, self.totals(original)
        if original.changes_weights:
            before = Reel.of(original).totals(original)
            stops = Counter(self.middle(original, at) for at, it in enumerate(self.weights) if it)
            costed = (
                (move, _weight_cost(before[it], total + step) - _weight_cost(before[it], total))
                for it, total in totals.items()
                for amount in (2**power for power in range(max(1, total // 2).bit_length())[-12:])
                for move, step in (
                    (Move(None, it, amount), amount),
                    (Move(it, None, amount), -amount),
                )
                if total and total + step >= stops[it]
            )
        else:
            done, choices = [each[1:] for each in self.changes(original)], [*original.symbols, None]
            undoing = {(after, before): -1 - (None in (before, after)) for before, after in done}
            redoing = {after for _, after in done} - {None}
            costed = (
                (
                    Move(old, new),
                    _stop_cost(original)
                    * undoing.get((old, new), 2 if None in (old, new) else old not in redoing),
                )
                for old in choices
                for new in choices
                if old != new
            )
        for move, cost in costed:
            steps = [
                (it, sign * move.amount)
                for it, sign in ((move.old, -1), (move.new, 1))
                if it is not None
            ]
            length = len(self.strip) + sum(step for _, step in steps) * (
                not original.changes_weights
            )
            bars = [
                original.is_locked and "the locked reels",
                *(it in limits.locked and f"the lock on {limits.symbols[it]}" for it, _ in steps),
                not original.lengths[0] <= length <= original.lengths[1]
                and "the lengths of the reels",
                *(
                    limits.of_count(it, totals[it] + step)
                    for it, step in steps
                    if it in limits.counts or step < 0
                ),
            ]
            yield move, cost, next((each for each in bars if each), None)

    def after(self, original: Original, move: Move, chooser: random.Random) -> "Reel | str":
        """The reel after a move, or else the rule that bars it at every stop tried."""
        limits, bar = original.limits, "each reel keeps one of each of its symbols"
        if original.changes_weights:
            options = iter([self._reweighted(original, move)])
        else:
            options = (
                self._edited(original, move, at) for at in self._best_stops(original, move, chooser)
            )
        for reel in options:
            totals, (low, high) = reel.totals(original), original.lengths
            bars = [
                *(limits.of_count(it, totals[it]) for it in move[:2] if it is not None),
                not low <= len(reel.strip) <= high and "the lengths of the reels",
                min(reel.weights, default=0) < min(1, *self.weights) and bar,
            ]
            if broken := next(filter(None, bars), None):
                return broken
            if not (order := limits.of_order(reel.strip, original.strip, original.kept_apart)):
                return reel
            bar = order
        return bar

    def _best_stops(self, original: Original, move: Move, chooser: random.Random) -> list[int]:
        """Changed stops go first. Then those outside stacks, and those far from `new`."""
        strip, reach = self.strip, range(1 - original.rows, original.rows)

        def rank(stop: int) -> tuple[float, ...]:
            was = None if self.origins[stop] == NEW else original.strip[self.origins[stop]]
            near = [strip[(stop + step) % len(strip)] for step in reach if step or move.old is None]
            if move.old is None:
                follows = self.origins[stop - 1] + 1 if stop else 0
                is_gap = follows < self.origins[stop] and original.strip[follows] == move.new
                return (
                    not is_gap,
                    strip[stop - 1] == strip[stop],
                    move.new in near,
                    chooser.random(),
                )
            return (
                was != move.new,
                was == move.old,
                move.old in near,
                move.new in near,
                chooser.random(),
            )

        stops = [stop for stop, symbol in enumerate(strip) if move.old in (symbol, None)]
        return sorted(stops, key=rank)[:_TRIES]

    def _edited(self, original: Original, move: Move, stop: int) -> "Reel":
        strip, origins = [*self.strip], [*self.origins]
        if move.new is None:
            del strip[stop], origins[stop]
        elif move.old is not None:
            strip[stop] = move.new
        else:
            follows = origins[stop - 1] + 1 if stop else 0
            is_gap = (
                follows < origins[stop]
                and follows not in origins
                and original.strip[follows] == move.new
            )
            strip.insert(stop, move.new)
            origins.insert(
                stop, follows if is_gap and (not stop or origins[stop - 1] != NEW) else NEW
            )
        return Reel(tuple(strip), (1,) * len(strip), tuple(origins))

    def _reweighted(self, original: Original, move: Move) -> "Reel":
        """Share a symbol's new total among its stops, as the original's weights do."""
        symbol = move.new if move.old is None else move.old
        stops = [
            at
            for at, it in enumerate(original.weights)
            if it and self.middle(original, at) == symbol
        ]
        weights = [*self.weights]
        total = sum(weights[at] for at in stops) + (
            move.amount if move.old is None else -move.amount
        )
        whole = sum(original.weights[at] for at in stops)
        for at in sorted(stops, key=original.weights.__getitem__):
            weights[at] = max(total > 0, (2 * total * original.weights[at] + whole) // (2 * whole))
            total, whole = total - weights[at], whole - original.weights[at]
        return replace(self, weights=tuple(weights))


def _stop_cost(original: Original) -> float:
    return 40 / max(40, len(original.strip))


def _weight_cost(before: int, now: int) -> float:
    """It grows faster than the change, so that several small changes go before one large one."""
    share = abs(now - before) / min(before, now) if before and now > 0 else 0
    return 0.2 * bool(share) + 2 * share + 10 * share**2
