"""The basic draws, from which the others are built. `compiler.values.streams` compiles them."""

import operator
from bisect import bisect_right
from collections.abc import Mapping, Sequence, Set
from typing import Any, NoReturn, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from oddsmith.model.drawing.source import Source
from oddsmith.random import variates
from oddsmith.random.streams import MAIN
from oddsmith.sampling.discrete import Discrete

Item = TypeVar("Item")


class TooManyDraws(BaseException):
    """A trial used up its draws. Not an Exception, so that a model cannot swallow it."""


class Trial(Protocol):
    """What the streams of one trial share."""

    draws_left: int

    def source(self, name: str) -> Source: ...


def usual(condition: Any) -> bool:
    """Return whether a draw's arguments are of a kind that oddsmith handles itself.

    When `condition` is false, compiled code hands the trial over to the interpreter.
    """
    return bool(condition)


class BasicDraws:
    """Dice, chances, tables and shuffles on one stream of a trial. The base class of `Rng`."""

    __slots__ = ("_source", "_trial")

    def __init__(self, trial: Trial, name: str = MAIN) -> None:
        self._trial, self._source = trial, trial.source(name)

    def die(self, sides: int) -> int:
        """A fair roll from 1 to `sides`."""
        return self._spend().below(_size("die", sides)) + 1

    def below(self, n: int) -> int:
        """A fair integer from 0 to n - 1."""
        return self._spend().below(_size("below", n))

    def chance(self, p: float) -> bool:
        """True with probability `p`, to within 2**-64."""
        if not 0 <= p <= 1:
            raise ValueError(
                f"rng.chance({p}) needs a chance from 0 to 1. Write 25 % as 0.25, and cap a "
                "rising chance with min(p, 1)."
            )
        return self._spend().chance(p)

    def draw(self, table: Discrete) -> Any:
        """An outcome of a `Discrete`: its label, or its index if it has no labels.

        This is quickest if the table is built once, outside the model. For weights that change
        within a trial, use `choices`.
        """
        if not isinstance(table, Discrete):
            raise TypeError(
                f"rng.draw needs a Discrete, not a {type(table).__name__}. Build one with "
                "od.Discrete(weights), or use rng.choice for equal chances."
            )
        index = self._spend().pick(table)
        return index if table.labels is None else table.labels[index]

    def shuffle(self, items: Any) -> None:
        """Shuffle a list or an array in place, with len(items) - 1 draws."""
        if isinstance(items, np.ndarray):  # rows are views, which a plain swap would overwrite
            self.shuffle(order := list(range(len(items))))
            items[:] = items[order]
        elif hasattr(items, "__setitem__"):
            self._swap_down(items)
        else:
            raise TypeError(
                f"shuffle works in place, so it needs a list, not a {type(items).__name__}."
            )

    def _swap_down(self, items: Any) -> None:
        for last in range(len(items) - 1, 0, -1):
            other = self._spend().below(last + 1)
            items[last], items[other] = items[other], items[last]

    def _item_of(self, sequence: Sequence[Item]) -> Item:
        if isinstance(sequence, Mapping | Set | Discrete):
            _refuse_choice_from(sequence)
        if not len(sequence):
            raise ValueError("rng.choice needs at least one item, but the sequence is empty.")
        return sequence[self._spend().below(len(sequence))]

    def _bits(self) -> int:
        return self._spend().bits()

    def _uniform(self) -> float:
        return variates.uniform(self._bits())

    def _normal(self) -> float:
        return variates.normal(self._bits())

    def _exponential(self) -> float:
        return variates.exponential(self._bits())

    def _belows(self, n: int, count: int) -> NDArray[np.int64]:
        values = np.empty(count, np.int64)
        for at in range(count):
            values[at] = self.below(n)
        return values

    def _uniforms(self, count: int) -> NDArray[np.float64]:
        values = np.empty(count)
        for at in range(count):
            values[at] = self._uniform()
        return values

    def _normals(self, count: int) -> NDArray[np.float64]:
        values = np.empty(count)
        for at in range(count):
            values[at] = self._normal()
        return values

    def _exponentials(self, count: int) -> NDArray[np.float64]:
        values = np.empty(count)
        for at in range(count):
            values[at] = self._exponential()
        return values

    def _weighted_indices(
        self, cumulative: list[float], total: float, count: int
    ) -> NDArray[np.int64]:
        """Draw `count` indices by searching cumulative weights for a uniform times `total`."""
        values = np.empty(count, np.int64)
        for at in range(count):
            values[at] = bisect_right(cumulative, self._uniform() * total)
        return values

    def _seed(self) -> int:
        """A seed for Python's or NumPy's own generator, for a draw that oddsmith lacks."""
        return self._bits() << 53 | self._bits()

    def _spend(self) -> Source:
        """Count one draw against the trial's limit, and return the source to draw from."""
        self._trial.draws_left -= 1
        if self._trial.draws_left < 0:
            raise TooManyDraws
        return self._source


def _size(method: str, size: int) -> int:
    if not hasattr(size, "__index__") or not 1 <= operator.index(size) <= 2**64:
        raise ValueError(f"rng.{method}({size!r}) needs an int from 1 to 2**64.")
    return operator.index(size)


def _refuse_choice_from(items: object) -> NoReturn:
    raise TypeError(
        f"rng.choice needs a sequence, not a {type(items).__name__}. Pass a list, or use "
        "rng.choices or rng.draw(od.Discrete(weights)) for unequal chances."
    )
