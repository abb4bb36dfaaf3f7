"""What adds to an evaluator's win, or multiplies it. The first three wrap an evaluator."""

from oddsmith.model.drawing.rng import Rng
from oddsmith.sampling.discrete import Discrete
from oddsmith.slots.play.board import Board, Memory, Names
from oddsmith.slots.play.evaluators import Evaluator, pay_table
from oddsmith.slots.rules.definition import FullScreen, Mode, RandomMultiplier, Rules, at_count
from oddsmith.slots.rules.settings import Function


class ExpandingWilds:
    """Evaluates a copy of the window in which each wild fills its reel."""

    def __init__(self, inner: Evaluator, rules: Rules) -> None:
        self._inner = inner
        self._wilds = sorted(rules.wilds, key=lambda wild: -rules.wilds[wild])

    def units(self, board: Board, memory: Memory) -> int:
        shown = Board(board.window[:], board.stops)
        shown.winning = board.winning
        for reel, column in enumerate(board.window):
            for wild in self._wilds:
                if wild in column:
                    shown.window[reel] = [wild] * len(column)
                    break
        return self._inner.units(shown, memory)


class ExpandingSymbol:
    """Pays a symbol on every line, by the number of reels that show it."""

    def __init__(self, inner: Evaluator, rules: Rules, mode: Mode, symbol: int) -> None:
        self._inner, self._symbol = inner, symbol
        self._units = [
            it * len(rules.lines) for it in pay_table(rules, mode, symbol, len(mode.rows))
        ]

    def units(self, board: Board, memory: Memory) -> int:
        if prize := self._units[sum(self._symbol in column for column in board.window)]:
            board.mark(self._symbol)
        return prize + self._inner.units(board, memory)


class FullScreens:
    """Multiplies the win, and adds a jackpot, if one symbol fills the window."""

    def __init__(self, inner: Evaluator, rules: Rules, mode: Mode) -> None:
        usual = FullScreen(1, 0 * rules.cost)
        screens = [rules.full_screens.get(it, usual) for it in range(len(rules.symbols))]
        self._inner, self._multipliers = inner, [each.multiplier for each in screens]
        self._jackpots = [rules.in_units(each.jackpot) * mode.multiplier for each in screens]

    def units(self, board: Board, memory: Memory) -> int:
        units, symbol = self._inner.units(board, memory), board.window[0][0]
        if any(column.count(symbol) < len(column) for column in board.window):
            return units
        if self._jackpots[symbol]:
            board.mark(symbol)
        return units * self._multipliers[symbol] + self._jackpots[symbol]


class Scatters:
    """The prizes and the free spins of symbols that count anywhere."""

    def __init__(self, rules: Rules, mode: Mode) -> None:
        counts = range(sum(mode.rows) + 1)
        self.symbols, self._add = list(rules.scatters), rules.scatters_add
        self.units = [
            [rules.scatter_units(symbol, n) * mode.times(symbol, n) for n in counts]
            for symbol in self.symbols
        ] or [[0]]
        self.awards = [at_count(mode.awards, count) for count in counts]

    def on(self, board: Board) -> tuple[int, int]:
        """The units and the free spins. Marks the scatters that won either."""
        units = spins = 0
        for at, symbol in enumerate(self.symbols):
            count = board.count(symbol)
            prize = self.units[at][count] if self._add or not units else 0
            awarded = 0 if at else self.awards[count]
            if prize or awarded:
                board.mark(symbol)
            units, spins = units + prize, spins + awarded
        return units, spins


class RandomTimes:
    """Draws the multiplier of a winning spin."""

    def __init__(self, rule: RandomMultiplier) -> None:
        self._values, self._symbol, self._keeps = Discrete(rule.values), rule.symbol, rule.keep

    def times(self, rng: Rng, board: Board, memory: Memory) -> int:
        if not (count := 1 if self._symbol is None else board.count(self._symbol)):
            return 1
        memory.multiplier *= self._keeps
        for _ in range(count):
            memory.multiplier += rng.draw(self._values)
        return memory.multiplier


class TimesFunction:
    """A user's function gives the multiplier of a winning spin."""

    def __init__(self, function: Function, names: Names) -> None:
        self._function, self._names = function, names

    def times(self, rng: Rng, board: Board, memory: Memory) -> int:
        times = self._function(rng, self._names.of(board.window))
        if times < 0 or times != int(times):
            raise ValueError(f"random_multiplier gave {times}, but must give a whole number")
        return int(times)
