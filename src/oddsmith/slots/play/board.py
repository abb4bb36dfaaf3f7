"""The state that the parts of a spin share."""

from collections.abc import Sequence

Window = list[list[int]]  # window[reel][row], symbols by number


class Board:
    """A window while it is being played."""

    def __init__(self, window: Window, stops: list[int]) -> None:
        self.window, self.stops = window, stops
        self.winning = [0] * len(window)  # for each reel, a bit for each row that is part of a win

    def count(self, symbol: int) -> int:
        return sum(column.count(symbol) for column in self.window)

    def mark(self, symbol: int) -> None:
        """Mark every cell that shows a symbol as winning."""
        for reel, column in enumerate(self.window):
            rows, bit = 0, 1
            for cell in column:
                rows, bit = rows | (bit if cell == symbol else 0), bit + bit
            self.winning[reel] |= rows


class Memory:
    """What one free spin leaves for the next. A paid spin has its own."""

    def __init__(self, rows: Sequence[int]) -> None:
        """`rows` is empty if no part remembers anything about cells."""
        self.stuck = [[-1] * count for count in rows]  # each cell's sticky wild
        self.spots = [[0] * count for count in rows]  # each cell's own multiplier
        self.falls = self.multiplier = 0


class Names:
    """Translates windows for users' functions, which see symbols by name."""

    def __init__(self, symbols: Sequence[str]) -> None:
        self._names = list(symbols)
        self._numbers = {name: number for number, name in enumerate(symbols)}

    def of(self, window: Window) -> list[list[str]]:
        return [[self._names[cell] for cell in column] for column in window]

    def numbered(self, window: Sequence[Sequence[object]]) -> Window:
        return [[self._numbers[str(cell)] for cell in column] for column in window]


def in_units(amount: float, units: float) -> int:
    """What a user's function paid, where 1 is worth so many units."""
    whole = round(amount * units)
    if whole < 0 or abs(whole - amount * units) > 1e-6 + 1e-12 * whole:
        raise ValueError(f"a function paid {amount}, but must pay 0 or more, in steps of 0.01")
    return whole
