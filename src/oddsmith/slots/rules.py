"""A slot's definition."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

Prizes = dict[int, Fraction]  # by count


@dataclass(frozen=True, kw_only=True)
class FreeSpins:
    """The free spins of a slot.

    `trigger` or more scatters award `spins`, which may instead map counts of scatters to spins.
    `multiplier` applies to every win of a free spin. `retrigger` is True for the same awards during
    free spins, False for none, or other awards in the form of `spins`. Without `reels`, free spins
    use the paid game's strips.
    """

    spins: int | Mapping[int, int]
    trigger: int | None = None
    multiplier: int = 1
    retrigger: bool | int | Mapping[int, int] = True
    reels: Sequence[Sequence[Any]] | None = None
    weights: Sequence[Sequence[Any]] | None = None


class Strips(NamedTuple):
    """The reels and the other rules that differ between paid spins and free spins."""

    reels: tuple[tuple[int, ...], ...]  # symbols by number
    weights: tuple[tuple[int, ...], ...]
    multiplier: int
    awards: dict[int, int]  # free spins, by count of scatters

    @property
    def cycle(self) -> int:
        return math.prod(map(sum, self.weights))


@dataclass(frozen=True)
class Rules:
    """A validated slot. Each symbol is represented by its index in `symbols`."""

    symbols: tuple[str, ...]
    rows: tuple[int, ...]  # of each reel
    lines: tuple[tuple[int, ...], ...]  # each line's row on each reel; empty in a game of ways
    cost: Fraction  # of a spin, in credits
    pays: dict[int, Prizes]  # in credits
    wilds: dict[int, int]  # each wild's multiplier; `pays` lists their prizes under the first
    wilds_multiply: bool
    scatter: int | None
    scatter_pays: Prizes  # in total bets
    paid: Strips
    free: Strips | None

    @cached_property
    def per_bet(self) -> int:
        """The units in a total bet, chosen so that every win is a whole number of units."""
        credits = (pay for prizes in self.pays.values() for pay in prizes.values())
        bets = [*(pay / self.cost for pay in credits), *self.scatter_pays.values()]
        return math.lcm(*(each.denominator for each in bets))

    def units(self, symbol: int, count: int) -> int:
        if symbol == self.scatter:
            return int(at_count(self.scatter_pays, count) * self.per_bet)
        return int(at_count(self.pays.get(symbol, {}), count) / self.cost * self.per_bet)


def at_count(table: Mapping[int, Any], count: int) -> Any:
    """The entry for a count, or else for the next lower count: five in a row include four."""
    return table.get(max((listed for listed in table if listed <= count), default=0), 0)
