"""What a window pays. An evaluator returns the units won, and marks the cells that won them.

Lines and ways can also read the strips where they stand, from each reel's top stop. That spares a
simple game from building a window.
"""

from collections.abc import Hashable, Sequence
from typing import Protocol

from oddsmith.errors import InputError
from oddsmith.slots.play.board import Board, Memory, Names, Window, in_units
from oddsmith.slots.rules.definition import Mode, Rules
from oddsmith.slots.rules.multipliers import combined
from oddsmith.slots.rules.settings import Function
from oddsmith.slots.rules.tracks import Line, Prize, line_machines, terms_of

_MOST_STEPS = 2_000_000


class Evaluator(Protocol):
    """Any of the classes below, or one that `modifiers` has wrapped."""

    def units(self, board: Board, memory: Memory) -> int: ...


def pay_table(rules: Rules, mode: Mode, symbol: int, most: int) -> list[int]:
    """A symbol's prize for each count up to `most`, with the mode's multiplier."""
    return [rules.units(symbol, count) * mode.times(symbol, count) for count in range(most + 1)]


class Lines:
    """Reads each line by a finite automaton, in which a cell leads to `steps[state + symbol]`."""

    def __init__(self, rules: Rules, mode: Mode) -> None:
        self._steps, prizes, starts = list[int](), list[Prize | None](), []
        for machine in line_machines(rules, mode):
            starts.append(len(self._steps))
            _tabulate(machine, len(rules.symbols), self._steps, prizes)
        # Each track is a line's rows, and then the state in which it starts.
        self._tracks = [[*line, start] for start in starts for line in rules.lines]
        self._tops = [0] * len(rules.rows)
        self._units = [it.units * mode.times(it.symbol, it.length) if it else 0 for it in prizes]
        self._reels = [prize.reels if prize else 0 for prize in prizes]

    def units(self, board: Board, memory: Memory) -> int:
        return self.on(board.window, self._tops, self._tops, board.winning)

    def on(
        self, strips: Window, tops: list[int], rows: list[int], winning: list[int] | None
    ) -> int:
        units = 0
        for track in self._tracks:
            units += self._units[state := self._ending(strips, tops, track)]
            if winning is not None and self._reels[state]:
                for reel in range(len(self._tops)):
                    winning[reel] |= (self._reels[state] >> reel & 1) << track[reel]
        return units

    def _ending(self, strips: Window, tops: list[int], track: list[int]) -> int:
        state = track[len(self._tops)]
        for reel in range(len(self._tops)):
            state = self._steps[state + strips[reel][tops[reel] + track[reel]]]
        return state


def _tabulate(machine: Line, symbols: int, steps: list[int], prizes: list[Prize | None]) -> None:
    """Add a machine's states to the tables. A state that has ended stays as it is."""
    states: list[tuple[int, Hashable, Prize | None]] = [(0, machine.start, None)]
    places, first = {states[0]: len(steps)}, len(steps)
    for reel, state, prize in states:  # the list grows as new states are found
        for symbol in range(symbols):
            after, won = (None, prize) if state is None else machine.step(reel, state, symbol)
            if (key := (0 if after is None else reel + 1, after, won)) not in places:
                places[key] = first + len(states) * symbols
                states.append(key)
            steps.append(places[key])
            prizes.append(prize)
        if len(steps) > _MOST_STEPS:
            raise InputError(
                f"The symbols, reels and multipliers combine in over {_MOST_STEPS:,} ways on a "
                "line, which is the limit. Use fewer kinds of wild."
            )


class Ways:
    """Counts each symbol's ways by the terms of `tracks.Ways`."""

    def __init__(self, rules: Rules, mode: Mode) -> None:
        reels = len(rules.rows)
        self._terms = [terms_of(rules, symbol) for symbol in rules.pays]
        self._units = [pay_table(rules, mode, symbol, reels) for symbol in rules.pays]
        self._tops = [0] * reels
        # Each run's first reel, its direction, and a length at which it does not pay.
        self._runs = [
            *((first, 1, -1) for first in range(reels if "any" in rules.directions else 1)),
            *[(reels - 1, -1, reels)] * ("right" in rules.directions),
        ]

    def units(self, board: Board, memory: Memory) -> int:
        return self.on(board.window, self._tops, [len(it) for it in board.window], board.winning)

    def on(
        self, strips: Window, tops: list[int], rows: list[int], winning: list[int] | None
    ) -> int:
        units = 0
        for first, step, barred in self._runs:
            for way in range(len(self._terms)):
                fits, reel = self._terms[way][0].worths, first
                if step > 0 < first and _total(
                    fits, strips[first - 1], tops[first - 1], rows[first - 1]
                ):
                    continue  # the run starts further left
                while 0 <= reel < len(self._tops) and _total(
                    fits, strips[reel], tops[reel], rows[reel]
                ):
                    reel += step
                prize = self._units[way][length := (reel - first) * step]
                if not prize or length == barred:
                    continue
                times = 0
                for factor, worths, slopes in self._terms[way]:
                    product, slope = 1, 0
                    for at in range(first, reel, step):
                        total = _total(worths, strips[at], tops[at], rows[at])
                        if slopes:
                            slope = slope * total + product * _total(
                                slopes, strips[at], tops[at], rows[at]
                            )
                        product *= total
                    times += factor * (slope if slopes else product)
                units += times * prize
                if winning is not None and times:
                    for at in range(first, reel, step):
                        for row, cell in enumerate(strips[at]):
                            winning[at] |= (fits[cell] > 0) << row
        return units


def _total(worths: list[int], strip: list[int], top: int, rows: int) -> int:
    total = 0
    for row in range(rows):
        total += worths[strip[top + row]]
    return total


class _ByCount:
    """The tables of games that pay by a count of cells. All wilds pay as the first one."""

    def __init__(self, rules: Rules, mode: Mode) -> None:
        symbols, wild = range(len(rules.symbols)), next(iter(rules.wilds), -1)
        self._rule, self._wild, self._wilds = rules.wild_rule, wild, tuple(rules.wilds)
        self._pays_as = [wild if it in rules.wilds else it for it in symbols]
        self._factors = [rules.wilds.get(it, 1) for it in symbols]
        self._takes_wilds = [
            it not in rules.without_wilds and it not in rules.wilds for it in symbols
        ]
        self._units = [pay_table(rules, mode, it, sum(mode.rows)) for it in symbols]


class Anywhere(_ByCount):
    """Pays each symbol by its count in the window. A wild counts for every symbol."""

    def units(self, board: Board, memory: Memory) -> int:
        counts, wilds, times, units = [0] * len(self._units), 0, 1, 0
        for column in board.window:
            for cell in column:
                counts[cell] += 1
        for wild in self._wilds:
            for _ in range(counts[wild]):
                wilds, times = wilds + 1, combined(self._rule, times, self._factors[wild])
            counts[self._wild] = wilds
        for symbol in range(len(self._units)):
            helps = self._takes_wilds[symbol]
            if prize := self._units[symbol][counts[symbol] + wilds * helps]:
                units += prize * (times if helps else 1)
                board.mark(symbol)
                for wild in self._wilds if helps or symbol == self._wild else ():
                    board.mark(wild)
        return units


class Clusters(_ByCount):
    """Pays each group of a symbol that touches across or down. A wild may be in several groups."""

    def __init__(self, rules: Rules, mode: Mode) -> None:
        super().__init__(rules, mode)
        self._height = max(mode.rows) + 1  # the grid has a border, so that no neighbour is outside
        self._has_spots = bool(mode.cascade and mode.cascade.spots)

    def units(self, board: Board, memory: Memory) -> int:
        height, units = self._height, 0
        grid = [-2] * (height * (len(board.window) + 2))
        for reel, column in enumerate(board.window):
            for row, cell in enumerate(column):
                grid[(reel + 1) * height + row] = self._pays_as[cell]
        joined, is_done, cells = [0] * len(grid), [False] * len(grid), [0] * len(grid)
        for start in range(height, len(grid) - height):
            if (symbol := grid[start]) < 0 or is_done[start]:
                continue
            other = self._wild if self._takes_wilds[symbol] else symbol
            cells[0], joined[start], size, done = start, start, 1, 0
            while done < size:
                at, done = cells[done], done + 1
                is_done[at] |= grid[at] == symbol
                for near in (at - 1, at + 1, at - height, at + height):
                    if ((grid[near] == symbol) | (grid[near] == other)) and joined[near] != start:
                        cells[size], joined[near], size = near, start, size + 1
            if prize := self._units[symbol][size]:
                units += prize * self._marked(board, memory, cells[:size], symbol != self._wild)
        return units

    def _marked(self, board: Board, memory: Memory, cells: Sequence[int], wilds_count: bool) -> int:
        """Mark a cluster, and return its multiplier."""
        times, spots = 1, 0
        for at in cells:
            reel, row = at // self._height - 1, at % self._height
            board.winning[reel] |= 1 << row
            spots += memory.spots[reel][row] if self._has_spots else 0
            if wilds_count:
                times = combined(self._rule, times, self._factors[board.window[reel][row]])
        return times * max(1, spots)


class EvaluatorFunction:
    """A user's function returns the credits won, and perhaps the winners as (reel, row)."""

    def __init__(self, rules: Rules, mode: Mode, function: Function, names: Names) -> None:
        self._function, self._names, self._times = function, names, mode.multiplier
        self._credit, self._needs_winners = float(rules.per_bet / rules.cost), bool(mode.cascade)

    def units(self, board: Board, memory: Memory) -> int:
        won = self._function(self._names.of(board.window))
        if isinstance(won, tuple):
            for reel, row in won[1]:
                board.winning[reel] |= 1 << row
            return in_units(won[0], self._credit) * self._times
        if self._needs_winners and won:
            raise ValueError("with a cascade, evaluate must return (credits, [(reel, row), ...])")
        return in_units(won, self._credit) * self._times
