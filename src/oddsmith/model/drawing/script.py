"""A source of draws that follows a given path, and the exact probabilities of each draw."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gmpy2 import mpq

from oddsmith.model.drawing.source import Source
from oddsmith.sampling.discrete import Discrete
from oddsmith.stats.rationals import Rationals


class Menu(NamedTuple):
    """The options of one draw: the values that it can take, and their probabilities."""

    values: Sequence[int]
    chances: Sequence[mpq] | None = None  # None if the values are range(n), all equally likely

    @property
    def size(self) -> int:
        # `len` fails on a range of 2**63 or more values.
        return self.values[-1] + 1 if self.chances is None else len(self.values)

    def chance(self, option: int) -> mpq:
        return mpq(1, self.size) if self.chances is None else self.chances[option]


class Menus:
    """Builds the menu for each kind of draw, and caches those of coins and tables."""

    def __init__(self, rationals: Rationals) -> None:
        self._rationals = rationals
        self._known: dict[object, Menu] = {}

    def even(self, n: int) -> Menu:
        return Menu(range(n))

    def coin(self, p: Any) -> Menu:
        if (key := (type(p), p)) not in self._known:
            chance = self._rationals.of(p, "chance")
            self._known[key] = self.weighted([1 - chance, chance])
        return self._known[key]

    def table(self, table: Discrete) -> Menu:
        if table not in self._known:
            if len(self._known) > 10_000:  # as when a model builds a table in every trial
                self._known.clear()
            weights = [
                self._rationals.of(each, "weight") for each in table._weights.values.tolist()
            ]
            self._known[table] = self.weighted(weights)
        return self._known[table]

    def weighted(self, weights: Sequence[mpq] | Sequence[int]) -> Menu:
        total = sum(weights, mpq(0))
        values = [value for value, weight in enumerate(weights) if weight]
        return Menu(values, [weights[value] / total for value in values])


class Undecided(BaseException):
    """The script has no value for a draw. Not an `Exception`, which the model might catch."""


class Continuous(BaseException):
    """The model needs the value of a continuous draw, whose options cannot be listed."""


class Script:
    """A trial whose draws take the values of `path`, and then those that `choose` decides.

    `choose` gets the draw's menu, and returns a value or raises `Undecided`. One script serves
    all of a trial's streams, since their draws are independent.
    """

    def __init__(self, menus: Menus) -> None:
        self.menus = menus
        self.follow((), refuse)

    def follow(self, path: Sequence[int], choose: Callable[[Menu], int]) -> None:
        self._path, self._choose = path, choose
        self.draws, self.draws_left = 0, 2**62
        self.stopped: BaseException | None = None  # kept in case a bare `except` swallows it

    def source(self, name: str) -> Source:
        return self

    def below(self, n: int) -> int:
        return self.draw(self.menus.even, n)

    def chance(self, p: float) -> bool:
        return bool(self.draw(self.menus.coin, p))

    def pick(self, table: Discrete) -> int:
        return self.draw(self.menus.table, table)

    def bits(self) -> int:
        self.stopped = self.stopped or Continuous()
        raise self.stopped

    def draw(self, menu_for: Callable[[Any], Menu], argument: Any) -> int:
        if self.stopped:
            raise self.stopped
        self.draws += 1
        if self.draws <= len(self._path):
            return self._path[self.draws - 1]
        try:
            return self._choose(menu_for(argument))
        except Undecided as undecided:
            self.stopped = undecided
            raise


def refuse(menu: Menu) -> int:
    raise Undecided(menu)
