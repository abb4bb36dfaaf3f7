"""Who plays whom. In each round, two engines have one encounter: a pair of games, or one game."""

from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Schedule:
    """The order of games, which is that of fastchess. Everything is counted from 0."""

    engines: int = 2
    seeds: int | None = None  # of a gauntlet: so many engines play all the others
    games: int = 2  # in an encounter
    swaps: bool = True  # colours, from one game to the next
    is_reversed: bool = False  # so that the later engine starts

    @cached_property
    def pairings(self) -> list[tuple[int, int]]:
        """The encounters of one round."""
        firsts = range(self.seeds or self.engines)
        return [(first, second) for first in firsts for second in range(first + 1, self.engines)]

    def pairing(self, encounter: int) -> tuple[int, int]:
        return self.pairings[encounter % len(self.pairings)]

    def seats(self, game: int) -> tuple[int, int]:
        """The engines that have sides 0 and 1."""
        first, second = self.pairing(game // self.games)
        turn = game if self.games == 2 else sum(divmod(game, len(self.pairings)))
        is_swapped = bool(self.swaps and turn % 2) != self.is_reversed
        return (second, first) if is_swapped else (first, second)
