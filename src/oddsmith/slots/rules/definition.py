"""A validated slot. A symbol is its index in `Rules.symbols`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple

from oddsmith.slots.rules.settings import Function

Prizes = dict[int, Fraction]  # by count
Weights = dict[Any, int]
Evaluator = Literal["lines", "ways", "anywhere", "clusters", "evaluate"]
Direction = Literal["left", "right", "any"]

FINEST = Fraction(1, 100)  # the least step, in credits or bets, of what a function may pay


class Cascade(NamedTuple):
    """Winning symbols go, and new ones fall in."""

    multipliers: tuple[int, ...]  # of each win in turn
    step: int  # added for each win after those
    keep: bool  # whether the count of wins goes on from one free spin to the next
    scatters_go: bool  # whether scatters count after each fall and go, not once at the end
    spots: int  # the most that a cell's own multiplier grows to, by one for each win there


class RandomMultiplier(NamedTuple):
    """Multiplies a spin's win, by one draw or by the sum of a draw for each `symbol` shown."""

    values: Weights
    symbol: int | None
    keep: bool  # whether the sum goes on from one free spin to the next


class Mode(NamedTuple):
    """The rules that may differ between paid spins and free spins."""

    reels: tuple[tuple[int, ...], ...]
    weights: tuple[tuple[int, ...], ...]
    multiplier: int
    awards: dict[int, int]  # free spins, by count of the first scatter
    rows: tuple[int, ...]  # the most on each reel
    heights: tuple[Weights, ...] = ()  # of each reel, if they vary
    draws_cells: bool = False  # whether each cell is a stop of its own
    window: Function | None = None
    change: Function | None = None
    wilds_expand: bool = False
    wilds_stick: bool = False
    cascade: Cascade | None = None
    random_multiplier: RandomMultiplier | None = None
    multiplier_function: Function | None = None
    exempt: tuple[tuple[int, int], ...] = ()  # symbols, each with its least count
    expanding_symbol: int | None = None
    expansion_replaces: bool = False

    @property
    def cycle(self) -> int:
        """The number of ways to land, counting each by its weight."""
        draws = self.rows if self.draws_cells else [1] * len(self.rows)
        stops = math.prod(sum(it) ** count for it, count in zip(self.weights, draws, strict=False))
        return stops * math.prod(sum(each.values()) for each in self.heights)

    @property
    def has_memory(self) -> bool:
        """Whether one free spin affects the next."""
        falls, boost = self.cascade, self.random_multiplier
        return self.wilds_stick or bool(
            (falls and (falls.keep or falls.spots)) or (boost and boost.keep)
        )

    def times(self, symbol: int, count: int) -> int:
        """The mode's multiplier for one prize."""
        return 1 if count >= dict(self.exempt).get(symbol, math.inf) else self.multiplier


class Group(NamedTuple):
    """Symbols that pay as one on a line, such as any bars. A plain symbol is a group of one."""

    number: int  # its index in `Rules.names`
    members: frozenset[int]
    wilds: Literal["substitute", "multiply", "never"]
    is_anywhere: bool = False  # whether it counts anywhere on the line, not only in a run


class FullScreen(NamedTuple):
    """What one symbol in every cell does."""

    multiplier: int
    jackpot: Fraction  # in total bets


class Wheel(NamedTuple):
    """Prizes that are drawn with replacement."""

    prizes: Weights
    turns: dict[int, int]  # by count of the bonus's symbol


class Pick(NamedTuple):
    """Prizes that are drawn without replacement. None ends the picking."""

    prizes: tuple[Fraction | None, ...]
    turns: dict[int, int]
    safe: int  # the first picks, which never end it


class HoldAndWin(NamedTuple):
    """Coins stay while the other cells spin again. Each new coin restores the respins."""

    prizes: Weights  # of a coin
    chance: Fraction  # that an empty cell gets a coin in one respin
    respins: int
    full: Fraction  # for a coin in every cell
    cells: int


class Bonus(NamedTuple):
    """A game that a symbol starts, anywhere in the window or by a run on each line."""

    name: str
    symbol: int
    trigger: int
    is_on_line: bool
    game: Wheel | Pick | HoldAndWin | Function  # the prizes are in total bets
    worth: Fraction  # in total bets, of the unit in which its prizes were given


class Purchase(NamedTuple):
    """What a bet buys, in place of the paid spin."""

    win: Fraction
    spins: int
    bonus: int | None


@dataclass(frozen=True)
class Rules:
    """A whole slot. A total bet is the price of the bet being played, even a bonus buy."""

    symbols: tuple[str, ...]
    evaluator: Evaluator
    lines: tuple[tuple[int, ...], ...]  # each line's row on each reel
    cost: Fraction  # of a spin, in credits
    pays: dict[int, Prizes]  # in credits, by index in `names`
    wilds: dict[int, int]  # each wild's multiplier; `pays` lists their prizes under the first
    wild_rule: int  # one of `multipliers`
    scatters: dict[int, Prizes]  # in total bets
    paid: Mode
    free: Mode | None
    directions: tuple[Direction, ...] = ("left",)
    without_wilds: frozenset[int] = frozenset()
    groups: dict[str, Group] = field(default_factory=dict)
    scatters_add: bool = True  # otherwise only the first that pays does
    full_screens: dict[int, FullScreen] = field(default_factory=dict)
    expanding_symbols: Weights = field(default_factory=dict)
    bonuses: tuple[Bonus, ...] = ()
    evaluate: Function | None = None
    play_free_spins: Function | None = None
    max_win: Fraction | None = None
    price: Fraction = Fraction(1)  # of this bet, in the game's ordinary total bets
    purchase: Purchase | None = None

    @property
    def rows(self) -> tuple[int, ...]:
        return self.paid.rows

    @property
    def names(self) -> tuple[str, ...]:
        return *self.symbols, *self.groups

    @property
    def scatter(self) -> int | None:
        """The scatter that awards free spins."""
        return next(iter(self.scatters), None)

    @property
    def modes(self) -> list[Mode]:
        return [self.paid, self.free] if self.free else [self.paid]

    @property
    def free_modes(self) -> list[tuple[Mode, int]]:
        """The modes in which a feature may be played, with their weights."""
        if not self.free:
            return []
        choices = self.expanding_symbols or {None: 1}
        return [(self.free._replace(expanding_symbol=it), n) for it, n in choices.items()]

    @property
    def radix(self) -> int:
        """More than any count in a spin. Several counts are packed as digits in this base."""
        return max(len(self.lines), *(sum(mode.rows) for mode in self.modes)) + 1

    @cached_property
    def per_bet(self) -> int:
        """The units in a total bet, chosen so that every win is a whole number of units."""
        bets = [pay / self.cost for prizes in self.pays.values() for pay in prizes.values()]
        bets += [pay for prizes in self.scatters.values() for pay in prizes.values()]
        bets += [self.max_win or Fraction(), *(it.jackpot for it in self.full_screens.values())]
        bets += [FINEST / self.cost] * bool(self.evaluate)
        bets += [FINEST / self.price] * bool(self.play_free_spins)
        for *_, game, worth in self.bonuses:
            bets += [FINEST * worth] if callable(game) else filter(None, game.prizes)
            bets += [game.full] if isinstance(game, HoldAndWin) else []
        return math.lcm(*(each.denominator for each in bets))

    def in_units(self, bets: Fraction) -> int:
        return int(bets * self.per_bet)

    def units(self, symbol: int, count: int) -> int:
        """The prize for a run, a cluster or a count of a symbol or a group."""
        return int(at_count(self._pays_in_units.get(symbol, {}), count))

    @cached_property
    def _pays_in_units(self) -> dict[int, dict[int, int]]:
        return {
            symbol: {count: self.in_units(pay / self.cost) for count, pay in prizes.items()}
            for symbol, prizes in self.pays.items()
        }

    def scatter_units(self, symbol: int, count: int) -> int:
        return self.in_units(at_count(self.scatters[symbol], count))

    @property
    def cap(self) -> int | None:
        """`max_win` in units."""
        return None if self.max_win is None else self.in_units(self.max_win)

    def shown(self, mode: Mode, column: tuple[int, ...]) -> tuple[int, ...]:
        """A reel's symbols after its wild expands. Of several, the greatest multiplier does."""
        wilds = [it for it in self.wilds if it in column] if mode.wilds_expand else []
        return (max(wilds, key=self.wilds.__getitem__),) * len(column) if wilds else column


def at_count(table: Mapping[int, Any], count: int) -> Any:
    """The entry for a count, or else for the next lower count: five in a row include four."""
    return table.get(max((listed for listed in table if listed <= count), default=0), 0)
