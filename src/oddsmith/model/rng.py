"""The `rng` that a model draws from. `compiler.rules.rng` is its compiled twin."""

import math
import operator
from collections.abc import Mapping, MutableSequence, Sequence, Set
from typing import Any, Protocol, TypeVar

import numpy as np

from oddsmith.model.scheme import Applied, Scheme, SchemedSource
from oddsmith.model.source import Source
from oddsmith.random import variates
from oddsmith.random.streams import MAIN, Stream, stream_key
from oddsmith.sampling.discrete import Discrete

Item = TypeVar("Item")


class TooManyDraws(BaseException):
    """A trial used up its draws. Not an Exception, so that a model cannot swallow it."""


class Trial(Protocol):
    """What the streams of one trial share."""

    draws_left: int

    def source(self, name: str) -> Source: ...


class SeededSource(Stream):
    """Choices made by the generator."""

    __slots__ = ()

    def chance(self, p: float) -> bool:
        return self.word() < int(float(p) * 2.0**64)

    def pick(self, table: Discrete) -> int:
        return table.pick(self)

    def bits(self) -> int:
        return self.word() >> 11


class SeededTrial:
    """A trial whose randomness follows from its seed and number, and from its scheme if any."""

    def __init__(
        self, seed: int, number: int, max_draws: int, scheme: Scheme | None = None
    ) -> None:
        self.seed, self.number, self.draws_left = seed, number, max_draws
        self._sharing = scheme.sharing if scheme else 1
        self._sources: dict[str, SeededSource] = {}
        self.applied = Applied(scheme, self._plain(MAIN), number) if scheme else None

    def source(self, name: str) -> Source:
        plain = self._plain(name)
        return SchemedSource(self.applied, name, plain) if self.applied else plain

    def _plain(self, name: str) -> SeededSource:
        if name not in self._sources:
            key = stream_key(self.seed, name)
            self._sources[name] = SeededSource(key, self.number // self._sharing)
        return self._sources[name]


class Rng:
    """A model's only source of randomness. oddsmith makes one for each trial.

    Each draw takes one 64-bit word, and rarely another to stay unbiased.
    """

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
        """An outcome of a `Discrete`: its label, or its index if it has no labels."""
        if not isinstance(table, Discrete):
            raise TypeError(
                f"rng.draw needs a Discrete, not a {type(table).__name__}. Build one outside the "
                "model with od.Discrete(weights), or use rng.choice for equal chances."
            )
        index = self._spend().pick(table)
        return index if table.labels is None else table.labels[index]

    def choice(self, sequence: Sequence[Item] | np.ndarray) -> Item:
        """One item of a sequence, each as likely as the others."""
        if isinstance(sequence, Mapping | Set | Discrete):
            raise TypeError(
                f"rng.choice needs a sequence, not a {type(sequence).__name__}. Pass a list, or "
                "use rng.draw(od.Discrete(weights)) for unequal chances."
            )
        if not len(sequence):
            raise ValueError("rng.choice needs at least one item, but the sequence is empty.")
        return sequence[self._spend().below(len(sequence))]

    def shuffle(self, items: MutableSequence[Any] | np.ndarray) -> None:
        """Shuffle a list or an array in place, with len(items) - 1 draws."""
        if not isinstance(items, MutableSequence | np.ndarray):
            raise TypeError(
                f"rng.shuffle works in place, so it needs a list, not a {type(items).__name__}."
            )
        for last in range(len(items) - 1, 0, -1):
            other = self._spend().below(last + 1)
            if isinstance(items, np.ndarray):  # rows are views, which a plain swap would overwrite
                items[[last, other]] = items[[other, last]]
            else:
                items[last], items[other] = items[other], items[last]

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        """A float between `low` and `high`; by default 0 <= x < 1."""
        low, high = float(low), float(high)
        if not low <= high:
            raise ValueError(f"rng.uniform({low}, {high}) needs low <= high.")
        return low + (high - low) * variates.uniform(self._spend().bits())

    def normal(self, mean: float = 0.0, sd: float = 1.0) -> float:
        """A normal variate."""
        if not 0 <= sd < math.inf:
            raise ValueError(f"rng.normal({mean}, {sd}) needs a finite sd of at least 0.")
        return float(mean) + float(sd) * variates.normal(self._spend().bits())

    def exponential(self, mean: float = 1.0) -> float:
        """An exponential variate with the given mean, which is 1 / rate."""
        if not 0 <= mean < math.inf:
            raise ValueError(f"rng.exponential({mean}) needs a finite mean of at least 0.")
        return float(mean) * variates.exponential(self._spend().bits())

    def stream(self, name: str) -> "Rng":
        """An independent `rng`, whose draws do not shift when other streams draw more or less.

        Within a trial, the same name continues the same stream.
        """
        if not isinstance(name, str) or name == MAIN:
            raise TypeError(f"rng.stream({name!r}) needs a name, such as 'bonus'.")
        return type(self)(self._trial, name)

    def _spend(self) -> Source:
        self._trial.draws_left -= 1
        if self._trial.draws_left < 0:
            raise TooManyDraws
        return self._source


def _size(method: str, size: int) -> int:
    if not hasattr(size, "__index__") or not 1 <= operator.index(size) <= 2**64:
        raise ValueError(f"rng.{method}({size!r}) needs an int from 1 to 2**64.")
    return operator.index(size)
