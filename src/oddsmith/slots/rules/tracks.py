"""Reads a spin's win one reel at a time.

The win is a sum over tracks, such as one line or all the ways of one symbol. A track is read by a
state machine, which takes a reading from each reel in turn. Each step gives the next state, or None
once the track has ended, and perhaps a prize.
"""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Protocol

from oddsmith.slots.rules.definition import Direction, Group, Mode, Rules
from oddsmith.slots.rules.multipliers import PRODUCT, SUM, combined

Column = tuple[int, ...]  # the symbols that a reel shows


class Prize(NamedTuple):
    """What one track, or a scatter, won."""

    symbol: int
    length: int
    times: int  # the wilds' multiplier; for ways, the sum of every way's multiplier
    units: int
    reels: int = 0  # for a line, a bit for each reel that is part of the win
    bonus: int | None = None  # that it starts
    is_scatter: bool = False


Step = tuple[Hashable, Prize | None]


class Machine(Protocol):
    """Reads one kind of track."""

    @property
    def start(self) -> Hashable: ...

    def read(self, column: Column, row: int) -> Hashable: ...

    def step(self, reel: int, state: Any, reading: Any) -> Step: ...


class Track(NamedTuple):
    """A machine with what it reads."""

    machine: Machine
    rows: Sequence[int]  # of a line
    sees_expansion: bool = True  # whether it reads a reel after its wild has expanded


class _Run(NamedTuple):
    group: Group
    reels: int = 0  # a bit for each that counts
    times: int = 1
    has_member: bool = False  # wilds alone are not the group's win


class Line:
    """Finds the best prize on a line. A state is the runs that may go on, and the best so far.

    From the right, a run across the whole line pays nothing, since it has paid from the left.
    """

    start = (), None

    def __init__(self, rules: Rules, direction: Direction, skipped: int | None = None) -> None:
        """A line that starts with the symbol `skipped` pays nothing."""
        self._rules, self._direction, self._skipped = rules, direction, skipped
        wilds = frozenset(rules.wilds)
        self._groups = [
            Group(it, wilds, "never")
            if it in wilds
            else Group(it, frozenset([it]), "never" if it in rules.without_wilds else "substitute")
            for it in rules.pays
            if it < len(rules.symbols)
        ]
        self._groups += (
            it for it in rules.groups.values() if direction != "right" or not it.is_anywhere
        )

    def read(self, column: Column, row: int) -> int:
        return column[row]

    def step(self, reel: int, state: Any, reading: int) -> Step:
        (runs, best), going, is_right = state, [], self._direction == "right"
        if reel == 0 and reading == self._skipped and not is_right:
            return None, None
        if reel == 0 or self._direction != "left":
            begun = {run.group: run for run in runs}
            runs = [begun.get(group) or _Run(group) for group in self._groups]
        for run in runs:
            if longer := self._extended(run, reel, reading):
                going.append(longer)
            elif not is_right:
                best = self._better(best, self._prize(run))
        if reel < len(self._rules.rows) - 1:
            return (
                ((tuple(going), best), None) if going or self._direction != "left" else (None, best)
            )
        for run in going:
            if (prize := self._prize(run)) and is_right and run.reels & 1:
                return None, None
            best = self._better(best, prize)
        return None, best

    def _extended(self, run: _Run, reel: int, cell: int) -> _Run | None:
        group, reels, times, has_member = run
        if cell in group.members:
            return _Run(group, reels | 1 << reel, times, True)
        if group.wilds != "never" and (factor := self._rules.wilds.get(cell)):
            reels |= (group.wilds == "substitute") << reel
            return _Run(group, reels, combined(self._rules.wild_rule, times, factor), has_member)
        return run if group.is_anywhere else None

    def _prize(self, run: _Run) -> Prize | None:
        length, symbol = run.reels.bit_count(), run.group.number
        units = run.has_member and self._rules.units(symbol, length) * run.times
        return Prize(symbol, length, run.times, units, run.reels) if units else None

    def _better(self, best: Prize | None, other: Prize | None) -> Prize | None:
        """Of equal prizes, a symbol's goes before a group's, and the wild's is last."""
        if not (best and other):
            return best or other
        wilds = self._rules.wilds
        return max(best, other, key=lambda it: (it.units, it.symbol not in wilds, -it.symbol))


class LineTrigger(NamedTuple):
    """Finds a run from the left, without wilds, that starts a bonus."""

    symbol: int
    length: int
    bonus: int
    start: int = 0

    def read(self, column: Column, row: int) -> bool:
        return column[row] == self.symbol

    def step(self, reel: int, state: Any, reading: bool) -> Step:
        if reading and reel + 1 == self.length:
            return None, Prize(self.symbol, self.length, 1, 0, bonus=self.bonus)
        return state if reading else None, None


class Term(NamedTuple):
    """Part of a symbol's number of ways, weighted by their multipliers.

    Its value is `factor` times the product, over the reels, of the total worth of the reel's cells.
    With `slopes`, it is that product's derivative, which adds up the slopes along each way.
    """

    factor: int
    worths: list[int]  # by symbol
    slopes: list[int]


class Ways:
    """Pays each run of reels that show a symbol, once for each way through them.

    A state is the run's length, and each term's product and derivative.
    """

    def __init__(self, rules: Rules, symbol: int, direction: Direction) -> None:
        self._rules, self._symbol, self._direction = rules, symbol, direction
        self._terms = terms_of(rules, symbol)
        self.start = 0, ((1, 0),) * len(self._terms)

    def read(self, column: Column, row: int) -> Hashable:
        return tuple(
            tuple(sum(each[cell] for cell in column) if each else 0 for each in term[1:])
            for term in self._terms
        )

    def step(self, reel: int, state: Any, reading: Any) -> Step:
        is_last, is_right = reel == len(self._rules.rows) - 1, self._direction == "right"
        if not reading[0][0]:
            goes_on = self._direction != "left" and not is_last
            return self.start if goes_on else None, None if is_right else self._prize(*state)
        length, pairs = state[0] + 1, zip(state[1], reading, strict=True)
        products = tuple(
            (old * new, slope * new + old * more) for (old, slope), (new, more) in pairs
        )
        if not is_last:
            return (length, products), None
        return None, None if is_right and length > reel else self._prize(length, products)

    def _prize(self, length: int, products: Any) -> Prize | None:
        pairs = zip(self._terms, products, strict=True)
        times = sum(term.factor * pair[bool(term.slopes)] for term, pair in pairs)
        units = self._rules.units(self._symbol, length) * times
        return Prize(self._symbol, length, times, units) if units else None


def terms_of(rules: Rules, symbol: int) -> list[Term]:
    """The first term's worths are above 0 for every symbol that extends a run."""
    cells = range(len(rules.symbols))
    if symbol in rules.wilds:
        return [Term(1, [int(cell in rules.wilds) for cell in cells], [])]
    wilds = {} if symbol in rules.without_wilds else rules.wilds

    def up_to(level: int) -> dict[int, int]:
        return {wild: 1 for wild, times in wilds.items() if times <= level}

    levels = sorted({1, *wilds.values()}, reverse=True)
    layers: list[tuple[int, dict[int, int], list[int]]]
    if rules.wild_rule == PRODUCT:
        layers = [(1, wilds, [])]
    elif rules.wild_rule == SUM and len(levels) > 1:
        slopes = [times if (times := wilds.get(cell, 0)) > 1 else 0 for cell in cells]
        layers = [(1, up_to(levels[0]), slopes), (1, up_to(1), [])]
    else:  # the ways whose greatest multiplier is m: those up to m, less those below it
        pairs = zip(levels, [0, *levels], strict=False)
        layers = [(level - above, up_to(level), []) for level, above in pairs]
    terms = []
    for factor, worths, slopes in layers:
        terms.append(Term(factor, [worths.get(it, int(it == symbol)) for it in cells], slopes))
        if worths:  # a way of wilds alone is not this symbol's
            terms.append(Term(-factor, [worths.get(cell, 0) for cell in cells], slopes))
    return terms


class Anywhere:
    """Pays a symbol by its count in the window. A state is that count, and the multiplier."""

    start = 0, 1

    def __init__(self, rules: Rules, symbol: int) -> None:
        self._rules, self._symbol = rules, symbol
        wilds = {} if symbol in rules.without_wilds else rules.wilds
        self._factors = (
            dict.fromkeys(rules.wilds, 1) if symbol in rules.wilds else {symbol: 1} | wilds
        )

    def read(self, column: Column, row: int) -> Hashable:
        return tuple(sorted(self._factors[cell] for cell in column if cell in self._factors))

    def step(self, reel: int, state: Any, reading: Any) -> Step:
        count, times = state[0] + len(reading), state[1]
        for factor in reading:
            times = combined(self._rules.wild_rule, times, factor)
        if reel < len(self._rules.rows) - 1:
            return (count, times), None
        units = self._rules.units(self._symbol, count) * times
        return None, Prize(self._symbol, count, times, units) if units else None


class Expansion:
    """Pays the expanding symbol on every line. A state is the number of reels that show it."""

    start = 0

    def __init__(self, rules: Rules, symbol: int) -> None:
        self._rules, self._symbol = rules, symbol

    def read(self, column: Column, row: int) -> bool:
        return self._symbol in column

    def step(self, reel: int, state: Any, reading: bool) -> Step:
        if reel < len(self._rules.rows) - 1:
            return state + reading, None
        lines = len(self._rules.lines)
        units = self._rules.units(self._symbol, state + reading) * lines
        return None, Prize(self._symbol, state + reading, lines, units) if units else None


def line_machines(rules: Rules, mode: Mode) -> list[Line]:
    skipped = mode.expanding_symbol if mode.expansion_replaces else None
    return [Line(rules, direction, skipped) for direction in rules.directions]


def tracks_of(rules: Rules, mode: Mode) -> list[Track]:
    """All that a game of lines, of ways or of pays anywhere reads in a window."""
    machines: list[Machine] = []
    if rules.evaluator == "ways":
        machines += (Ways(rules, it, side) for it in rules.pays for side in rules.directions)
    elif rules.evaluator == "anywhere":
        machines += (Anywhere(rules, symbol) for symbol in rules.pays)
    elif mode.expanding_symbol is not None:
        machines.append(Expansion(rules, mode.expanding_symbol))
    return [
        *(Track(machine, [0] * len(rules.rows)) for machine in machines),
        *(Track(machine, line) for machine in line_machines(rules, mode) for line in rules.lines),
        *(
            Track(LineTrigger(bonus.symbol, bonus.trigger, at), line, sees_expansion=False)
            for at, bonus in enumerate(rules.bonuses)
            for line in rules.lines * bonus.is_on_line
        ),
    ]
