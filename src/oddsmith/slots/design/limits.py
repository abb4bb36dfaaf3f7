"""The designer's rules for what a tune may change."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

from oddsmith.errors import InputError, whole_number
from oddsmith.slots.rules import values
from oddsmith.slots.rules.definition import Rules
from oddsmith.slots.rules.modes import MOST_STOPS

Strip = Sequence[int]
Range = tuple[int, int]

KEEPS_SYMBOLS, LENGTHS = "each reel keeps one of each of its symbols", "the lengths of the reels"
_SETS = ("paid", "free")


@dataclass(frozen=True)
class Limits:
    """Each check returns the rule that would be broken, in the user's words, or None."""

    symbols: Sequence[str]
    locked: set[int]
    locked_reels: set[int | str]  # numbers from 1, or a whole set of reels
    counts: Mapping[int, Range]  # of a symbol on each reel that has it
    lengths: Range | None
    spacing: Mapping[int, int]  # the least distance between two stops of a symbol
    stacks: set[int]

    @classmethod
    def of(
        cls,
        rules: Rules,
        locked: Any,
        locked_reels: Any,
        counts: Any,
        lengths: Any,
        spacing: Any,
        stacks: Any,
    ) -> "Limits":
        def listed(given: Any) -> list[Any]:
            return [*given] if isinstance(given, list | tuple | set | range) else [given]

        def numbers(name: str, given: Any) -> set[int]:
            return {values.symbol(name, each, rules.symbols) for each in listed(given)}

        def by_symbol(name: str, given: Any) -> dict[int, Any]:
            table = values.mapping(name, given or {}, "symbols to their limits")
            return {values.symbol(name, each, rules.symbols): it for each, it in table.items()}

        return cls(
            symbols=rules.symbols,
            locked=numbers("locked", locked),
            locked_reels={
                it
                if it in _SETS
                else whole_number("A locked reel", values.number_of(it), 1, len(rules.rows))
                for it in listed(locked_reels)
            },
            counts={it: _range("counts", ends) for it, ends in by_symbol("counts", counts).items()},
            lengths=None if lengths is None else _range("lengths", lengths),
            spacing={
                it: whole_number("spacing", n, 1) for it, n in by_symbol("spacing", spacing).items()
            },
            stacks=set(range(len(rules.symbols)))
            if stacks is True
            else numbers("stacks", stacks or ()),
        )

    def of_count(self, symbol: int, count: int) -> str | None:
        low, high = self.counts.get(symbol, (1, math.inf))
        if low <= count <= high:
            return None
        return f"the count of {self.symbols[symbol]}" if symbol in self.counts else KEEPS_SYMBOLS

    def of_order(self, strip: Strip, original: Strip, kept_apart: Mapping[int, int]) -> str | None:
        """`kept_apart` is the spacing that holds unless the user gives another."""
        for symbol, least in {**kept_apart, **self.spacing}.items():
            if closest(strip, symbol) < least:
                return f"the spacing of {self.symbols[symbol]}"
        if self.stacks and self._stacks_in(strip) != self._stacks_in(original):
            return "whole stacks"
        return None

    def _stacks_in(self, strip: Strip) -> Counter[tuple[int, int]]:
        start = next((at for at in range(len(strip)) if strip[at] != strip[at - 1]), 0)
        runs = ((symbol, len([*run])) for symbol, run in groupby([*strip[start:], *strip[:start]]))
        return Counter(run for run in runs if run[0] in self.stacks and run[1] > 1)


def closest(strip: Strip, symbol: int) -> int:
    """The least distance between two stops of a symbol, around the loop of the strip."""
    stops = [at for at, each in enumerate(strip) if each == symbol]
    gaps = pairwise([*stops, stops[0] + len(strip)]) if len(stops) > 1 else ()
    return min((after - before for before, after in gaps), default=MOST_STOPS)


def _range(name: str, given: Any) -> Range:
    if not isinstance(given, Sequence) or len(given) != 2:
        raise InputError(
            f"{name} has {given!r:.40}, but needs the least and the most, such as (2, 5)."
        )
    low = whole_number(f"The least of {name}", given[0], 0)
    return low, whole_number(f"The most of {name}", given[1], low)
