"""A slot as a model. The methods that play are compiled with whichever model calls them."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from oddsmith.errors import InputError, suggestion
from oddsmith.model.drawing.rng import Rng
from oddsmith.slots.lookups import Lookups, Reels
from oddsmith.slots.rules import FreeSpins
from oddsmith.slots.sheet import ParSheet
from oddsmith.slots.spins import check_that_rounds_end
from oddsmith.slots.validation import checked_rules

Window = list[list[int]]  # window[reel][row], symbols by number


class Round(NamedTuple):
    """The outcome of a paid spin and all the free spins that it leads to."""

    win: float  # in total bets
    spins: int  # including the paid spin


class Slot:
    """A slot machine. Wins are in total bets.

    >>> reels = [["bell", "plum", "plum"]] * 3
    >>> pays = {"bell": {3: 10}, "plum": {3: 2}}
    >>> Slot(reels=reels, rows=1, lines=[[0, 0, 0]], pays=pays).exact().mean
    Fraction(26, 27)

    A reel shows its stop in the top row and the following stops below, wrapping around. Wins run
    from the left, and add up. A wild stands for anything but the scatter.

    - A line pays the run of its first symbol that is not wild, or its leading wilds at the wild's
      own pays if that is more. A run of wilds alone is not multiplied.
    - With `ways`, each symbol pays its longest run of reels once for each way through them. A way
      of wilds alone counts only toward the wild's own pays.
    - Of the wilds in a win, the greatest multiplier applies once, unless `wilds_multiply` is true.
      Multipliers are whole numbers.
    - A count with no prize listed pays as the next lower count does.
    - A symbol that is not in `pays`, `wild`, `scatter` or `blanks` is an error.
    - A free spin must award fewer than one more free spin on average.
    """

    def __init__(
        self,
        *,
        reels: Sequence[Sequence[Any]],
        rows: int | Sequence[int],
        pays: Mapping[Any, Mapping[int, Any]],
        lines: Sequence[Sequence[int]] | None = None,
        ways: bool = False,
        cost: Any = None,
        weights: Sequence[Sequence[Any]] | None = None,
        wild: Any = None,
        wild_multiplier: int = 1,
        wilds_multiply: bool = False,
        scatter: Any = None,
        scatter_pays: Mapping[int, Any] | None = None,
        blanks: Sequence[Any] = (),
        free_spins: FreeSpins | Mapping[str, Any] | None = None,
        name: str = "slot",
    ) -> None:
        self.name = name
        self.rules = checked_rules(
            reels=reels,
            weights=weights,
            rows=rows,
            lines=lines,
            ways=ways,
            cost=cost,
            pays=pays,
            wild=wild,
            wild_multiplier=wild_multiplier,
            wilds_multiply=wilds_multiply,
            scatter=scatter,
            scatter_pays=scatter_pays,
            blanks=blanks,
            free_spins=free_spins,
        )
        check_that_rounds_end(self.rules)
        self.symbols = self.rules.symbols
        self.notes: tuple[str, ...] = ()  # remarks on how the game's files were read
        self.__file__: str | None = None  # the TOML file, for the commands in messages
        self._lookups = Lookups.of(self.rules)

    @staticmethod
    def read(path: str | os.PathLike[str]) -> "Slot":
        """Read a slot from a TOML file, whose keys are the keywords of `Slot`.

        `reels`, `weights`, `pays` and `lines` may each name a table: "reels.csv", or `{ file =
        "game.xlsx", sheet = "Reels" }`, which also takes `encoding` and `decimal`. Lines that start
        with "# " are skipped, and so is a column headed Notes.

        - Reels and weights have a column for each reel, and a shorter reel ends in empty cells. A
          header and a first column of stop numbers are optional, but numbered stops and reels must
          be in order, with no gaps. Each reel may be followed by a column headed Weight.
        - Pays have a row for each symbol, under a header such as Code,Symbol,X3,X4,X5. The reels
          may use the code or the name, in any letter case. A scatter's row is in total bets.
        - Lines have a row each, which may start with the line's number. The window's rows count
          from 0 if the table has a 0, and otherwise from 1 if the bottom row then appears. If
          neither holds, the file must set `first_row`.
        """
        from oddsmith.slots.game_file import read_slot

        return read_slot(path, Slot)

    def exact(self, *, seed: int | None = None) -> ParSheet:
        """The PAR sheet. `seed` matters only to a game so large that some figures are simulated."""
        return ParSheet(self, seed)

    @property
    def model(self) -> Callable[[Rng], Round]:
        """One round: a paid spin, and all the free spins that it leads to."""

        slot = self  # a checkpoint's message calls a changed game by this variable's name

        def model(rng: Rng) -> Round:
            return slot.round(rng)

        model.__name__ = self.name
        vars(model)["__file__"] = self.__file__
        return model

    def spin_model(self, free: bool = False) -> Callable[[Rng], tuple[int, int]]:
        """A model of one spin, which returns its win in units and the free spins that it awards."""
        reels = self._lookups.free if free else self._lookups.paid
        return lambda rng: self._spin(rng, reels)

    def number(self, symbol: Any) -> int:
        """The number that stands for a symbol in a window. Call this outside the model."""
        if str(symbol) not in self.symbols:
            advice = suggestion(str(symbol), self.symbols)
            raise InputError(f"{self.name} has no symbol {symbol!r}. {advice}")
        return self.symbols.index(str(symbol))

    def round(self, rng: Rng) -> Round:
        units, left = self._spin(rng, self._lookups.paid)
        spins = 1
        while left:
            more, awarded = self._spin(rng, self._lookups.free)
            units, left, spins = units + more, left + awarded - 1, spins + 1
        return Round(units / self._lookups.per_bet, spins)

    def stops(self, rng: Rng, free: bool = False) -> list[int]:
        """Draw each reel's stop, with one draw for each reel."""
        return self._stops(rng, self._lookups.free if free else self._lookups.paid)

    def symbol_at(self, reel: int, stop: int, free: bool = False) -> int:
        """The symbol at a stop. A strip is a loop, so the stop may be negative or past its end."""
        reels = self._lookups.free if free else self._lookups.paid
        return reels.strips[reel][stop % reels.lengths[reel]]

    def window_at(self, stops: Sequence[int], free: bool = False) -> Window:
        """`window[reel][row]`, with each reel's stop in the top row."""
        return [
            [self.symbol_at(reel, stops[reel] + row, free) for row in range(rows)]
            for reel, rows in enumerate(self._lookups.rows)
        ]

    def window(self, rng: Rng, free: bool = False) -> Window:
        return self.window_at(self.stops(rng, free), free)

    def line_win(self, window: Window) -> float:
        """What the lines or ways pay, without the multiplier of free spins."""
        return self._units(window, [0] * len(window)) / self._lookups.per_bet

    def scatters(self, window: Window) -> int:
        return sum(column.count(self._lookups.scatter) for column in window)

    def scatter_win(self, window: Window) -> float:
        return self._lookups.scatter_units[self.scatters(window)] / self._lookups.per_bet

    def winning_cells(self, window: Window) -> list[list[bool]]:
        """`cells[reel][row]`: whether it is part of a line or a way that pays."""
        lookups, tops = self._lookups, [0] * len(window)
        cells = [[False] * len(column) for column in window]
        for line in lookups.lines:
            for reel in range(lookups.lengths[self._ending(window, tops, line)]):
                cells[reel][line[reel]] = True
        for way in range(len(lookups.way_units)):
            length, units = self._ways(window, tops, way)
            for reel in range(length if units else 0):
                for row, symbol in enumerate(window[reel]):
                    if lookups.worths[way][0][symbol]:
                        cells[reel][row] = True
        return cells

    def _stops(self, rng: Rng, reels: Reels) -> list[int]:
        stops = [0] * len(reels.lengths)
        for reel in range(len(reels.lengths)):
            table = reels.tables[reel] if reels.tables else None
            stops[reel] = rng.below(reels.lengths[reel]) if table is None else rng.draw(table)
        return stops

    def _spin(self, rng: Rng, reels: Reels) -> tuple[int, int]:
        """The units won and the free spins awarded. Reads the strips without building a window."""
        stops, scatters = self._stops(rng, reels), 0
        for reel in range(len(reels.lengths)):
            scatters += reels.scatters[reel][stops[reel]]
        units = self._units(reels.strips, stops) + self._lookups.scatter_units[scatters]
        return units * reels.multiplier, reels.awards[scatters]

    def _units(self, strips: Window, tops: list[int]) -> int:
        units = 0
        for line in self._lookups.lines:
            units += self._lookups.units[self._ending(strips, tops, line)]
        for way in range(len(self._lookups.way_units)):
            units += self._ways(strips, tops, way)[1]
        return units

    def _ending(self, strips: Window, tops: list[int], line: Sequence[int]) -> int:
        state = 0
        for reel in range(len(self._lookups.rows)):
            state = self._lookups.steps[state + strips[reel][tops[reel] + line[reel]]]
        return state

    def _ways(self, strips: Window, tops: list[int], way: int) -> tuple[int, int]:
        """The length of one symbol's run, and the units that it pays."""
        lookups, times = self._lookups, 0
        length = len(lookups.rows)
        for term, worths in enumerate(lookups.worths[way]):
            product = lookups.factors[way][term]
            for reel in range(length):
                total = 0
                for row in range(lookups.rows[reel]):
                    total += worths[strips[reel][tops[reel] + row]]
                if term == 0 and total == 0:
                    length = reel
                    break
                product *= total
            if not lookups.way_units[way][length]:
                return length, 0
            times += product
        return length, times * lookups.way_units[way][length]

    def _lasting_identity(self) -> object:
        """The data by which a checkpoint recognises this game, in every release of oddsmith."""
        rules = self.rules
        strips = [each and tuple(each) for each in (rules.paid, rules.free)]
        symbols = rules.pays, rules.wilds, rules.wilds_multiply, rules.scatter, rules.scatter_pays
        return rules.rows, rules.lines, rules.cost, symbols, strips

    def __repr__(self) -> str:
        return f"<Slot {self.name}>"
