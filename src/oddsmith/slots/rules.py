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
    """`trigger` or more scatters award `spins`, which may also map counts of scatters to spins.

    `retrigger` is True for the same awards during free spins, False for none, or other awards.
    Without `reels`, free spins use the paid game's strips.
    """

    spins: int | Mapping[int, int]
    trigger: int | None = None
    multiplier: int = 1
    retrigger: bool | int | Mapping[int, int] = True
    reels: Sequence[Sequence[Any]] | None = None
    weights: Sequence[Sequence[Any]] | None = None


class Strips(NamedTuple):
    """What differs between paid spins and free ones."""

    reels: tuple[tuple[int, ...], ...]  # symbols by number
    weights: tuple[tuple[int, ...], ...]
    multiplier: int
    awards: dict[int, int]  # free spins, by count of scatters

    @property
    def cycle(self) -> int:
        return math.prod(map(sum, self.weights))


@dataclass(frozen=True)
class Rules:
    """Symbols are known by their place in `symbols`."""

    symbols: tuple[str, ...]
    rows: tuple[int, ...]  # of each reel
    lines: tuple[tuple[int, ...], ...]  # none, in a game of ways
    cost: Fraction  # of a spin, in credits
    pays: dict[int, Prizes]  # in credits
    wilds: dict[int, int]  # with their multipliers; the first holds the pays of them all
    wilds_multiply: bool
    scatter: int | None
    scatter_pays: Prizes  # in total bets
    paid: Strips
    free: Strips | None

    @cached_property
    def per_bet(self) -> int:
        """The units to a total bet, such that every win is a whole number of them."""
        credits = (pay for prizes in self.pays.values() for pay in prizes.values())
        bets = [*(pay / self.cost for pay in credits), *self.scatter_pays.values()]
        return math.lcm(*(each.denominator for each in bets))

    def units(self, symbol: int, count: int) -> int:
        if symbol == self.scatter:
            return int(at_count(self.scatter_pays, count) * self.per_bet)
        return int(at_count(self.pays.get(symbol, {}), count) / self.cost * self.per_bet)


def at_count(table: Mapping[int, Any], count: int) -> Any:
    """A count that is not listed gets what the next lower one does: five in a row include four."""
    return table.get(max((listed for listed in table if listed <= count), default=0), 0)
