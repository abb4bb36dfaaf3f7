"""Evaluates a spin one reel at a time.

A spin's win is a sum over tracks. A track is one line, or all the ways of one symbol. It is a state
machine that takes a reading from each reel in turn, and ends in a prize or in nothing.
"""

from collections.abc import Hashable, Sequence
from operator import mul
from typing import Any, NamedTuple

from oddsmith.slots.rules import Rules

Column = tuple[int, ...]  # the symbols that a reel shows


class Prize(NamedTuple):
    """What one track, or the scatters, won."""

    symbol: int
    length: int
    times: int  # the wilds' multiplier; for ways, the sum of every way's multiplier
    units: int


class Open(NamedTuple):
    """A track that the next reel may still lengthen."""

    symbol: int | None  # None for a line of wilds so far
    length: int
    # For a line, the multiplier and the leading wilds' prize. For ways, each term's product.
    memory: Any


Step = Open | Prize | None


class Lines:
    """The tracks of a game with lines.

    A line pays its first symbol that is not wild, or its leading wilds if they pay more.
    """

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.starts = [Open(None, 0, (1, None))] * len(rules.lines)

    def readings(self, reel: int, column: Column) -> list[Hashable]:
        return [column[line[reel]] for line in self._rules.lines]

    def step(self, track: Open, cell: Any) -> Step:
        rules, symbol, (times, of_wilds) = self._rules, track.symbol, track.memory
        if factor := rules.wilds.get(cell):
            times = times * factor if rules.wilds_multiply else max(times, factor)
            if symbol is None:
                of_wilds = _prize(rules, next(iter(rules.wilds)), track.length + 1, 1)
        elif symbol is None and cell in rules.pays:
            symbol = cell
        elif cell != symbol:
            return self._ended(track)
        longer = Open(symbol, track.length + 1, (times, of_wilds))
        return self._ended(longer) if longer.length == len(rules.rows) else longer

    def _ended(self, track: Open) -> Prize | None:
        symbol, length, (times, of_wilds) = track
        own = None if symbol is None else _prize(self._rules, symbol, length, times)
        return max(filter(None, (own, of_wilds)), key=lambda each: each.units, default=None)


class Ways:
    """The tracks of a game with ways.

    A symbol pays its longest run of reels, once for each way through them that shows it. The number
    of ways, weighted by their multipliers, is written as a sum of terms. A term has a factor and
    gives each symbol a worth. Its value is the factor times the product, over the reels, of the
    total worth of the reel's cells.
    """

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.terms = {symbol: self._terms(symbol) for symbol in rules.pays}
        self.starts = [Open(each, 0, (1,) * len(terms)) for each, terms in self.terms.items()]

    def readings(self, reel: int, column: Column) -> list[Hashable]:
        return [
            tuple(sum(worths[cell] for cell in column) for _, worths in terms)
            for terms in self.terms.values()
        ]

    def step(self, track: Open, sums: Any) -> Step:
        assert track.symbol is not None
        if sums[0]:
            track = Open(track.symbol, track.length + 1, tuple(map(mul, track.memory, sums)))
            if track.length < len(self._rules.rows):
                return track
        assert track.symbol is not None
        factors = (factor for factor, _ in self.terms[track.symbol])
        return _prize(self._rules, track.symbol, track.length, sum(map(mul, factors, track.memory)))

    def _terms(self, symbol: int) -> list[tuple[int, Sequence[int]]]:
        """A symbol's terms as (factor, worths). The first counts all cells that extend a run."""
        wilds, cells = self._rules.wilds, range(len(self._rules.symbols))
        if symbol in wilds:
            return [(1, [int(cell in wilds) for cell in cells])]
        if self._rules.wilds_multiply:
            layers = [(1, wilds)]
        else:  # the ways whose greatest multiplier is m: those up to m, less those below it
            levels = sorted({1, *wilds.values()}, reverse=True)
            layers = [
                (level - above, {wild: 1 for wild, times in wilds.items() if times <= level})
                for level, above in zip(levels, [0, *levels], strict=False)
            ]
        terms: list[tuple[int, Sequence[int]]] = []
        for factor, worths in layers:
            terms.append((factor, [worths.get(cell, int(cell == symbol)) for cell in cells]))
            if worths:  # a way of wilds alone is not this symbol's
                terms.append((-factor, [worths.get(cell, 0) for cell in cells]))
        return terms


def tracks_of(rules: Rules) -> Lines | Ways:
    return Lines(rules) if rules.lines else Ways(rules)


def _prize(rules: Rules, symbol: int, length: int, times: int) -> Prize | None:
    units = rules.units(symbol, length) * times
    return Prize(symbol, length, times, units) if units else None
