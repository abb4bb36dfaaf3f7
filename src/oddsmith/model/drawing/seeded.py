"""The rng of a simulated trial, whose words are made ahead in machine code."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.model.drawing.basic import TooManyDraws
from oddsmith.model.drawing.rng import Rng
from oddsmith.model.drawing.source import Source
from oddsmith.model.scheme import Applied, Scheme, SchemedSource
from oddsmith.random import ahead
from oddsmith.random.ahead import BufferedStream
from oddsmith.random.streams import MAIN, MASK, stream_key
from oddsmith.sampling.discrete import Discrete

_WORDS_AT_ONCE = 2**13  # for the openings of many trials
_BULK = 16  # draws, from which an array is filled in machine code


class SeededSource(BufferedStream):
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
            self._sources[name] = SeededSource(key, self.number // self._sharing, [])
        return self._sources[name]


class QuickRng(Rng):
    """Gives the draws of `Rng(SeededTrial(...))` without a scheme, as fast as `random` would.

    It is its own trial. Its commonest draws read the words directly, and leave every odd case,
    such as an empty buffer or a word that may be rejected, to the plain method.
    """

    __slots__ = ("_opening", "_sources", "_words", "draws_left")

    def __init__(self, opening: tuple[int, int, int], words: list[int], max_draws: int) -> None:
        """`opening` is the seed, the trial's number, and how many words it was given."""
        self._opening, self._words, self.draws_left = opening, words, max_draws
        self._sources: dict[str, SeededSource] | None = None

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        return None, {name: getattr(self, name) for name in self.__slots__}

    def source(self, name: str) -> SeededSource:
        if self._sources is None:
            self._sources = {}
        if name not in self._sources:
            seed, number, given = self._opening
            buffer = (self._words, given) if name == MAIN else ([], 0)
            self._sources[name] = SeededSource(stream_key(seed, name), number, *buffer)
        return self._sources[name]

    def below(self, n: int) -> int:
        if (words := self._words) and self.draws_left > 0 and type(n) is int:
            product = words[-1] * n
            if product & MASK >= n > 0:
                del words[-1]
                self.draws_left -= 1
                return product >> 64
        return super().below(n)

    def die(self, sides: int) -> int:
        if (words := self._words) and self.draws_left > 0 and type(sides) is int:
            product = words[-1] * sides
            if product & MASK >= sides > 0:
                del words[-1]
                self.draws_left -= 1
                return (product >> 64) + 1
        return super().die(sides)

    def randint(self, a: int, b: int) -> int:
        if type(a) is int is type(b) and 0 <= b - a < 2**30:
            return a + self.below(b - a + 1)
        return super().randint(a, b)

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        if type(start) is int is type(step) and step == 1:
            if stop is None and 0 < start < 2**30:
                return self.below(start)
            if type(stop) is int and 0 < stop - start < 2**30:
                return start + self.below(stop - start)
        return super().randrange(start, stop, step)

    def chance(self, p: float) -> bool:
        if (
            (words := self._words)
            and self.draws_left > 0
            and type(p) is float
            and _WHOLE <= p <= 1.0
        ):
            self.draws_left -= 1
            return words.pop() < p * 2.0**64
        return super().chance(p)

    def choice(self, sequence: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        if type(sequence) in _SEQUENCES and sequence and size is None and p is None:
            return sequence[self.below(len(sequence))]
        return super().choice(sequence, size, replace, p)

    def _uniform(self) -> float:
        if (words := self._words) and self.draws_left > 0:
            self.draws_left -= 1
            return (words.pop() >> 11) * 2.0**-53
        return super()._uniform()

    _random_random = _uniform

    def _swap_down(self, items: Any) -> None:
        size, words = len(items), self._words
        if not 1 < size <= self.draws_left or type(items) is not list:
            return super()._swap_down(items)
        if len(words) < size:
            self.source(MAIN).reserve(size)
        self.draws_left -= size - 1
        for last in range(size - 1, 0, -1):
            word = words.pop()
            if (product := word * size) & MASK > last:
                other = product >> 64
            else:
                words.append(word)
                other = self.source(MAIN).below(size)
                self.source(MAIN).reserve(size)
            items[last], items[other], size = items[other], items[last], last
        return None

    def _belows(self, n: int, count: int) -> NDArray[np.int64]:
        if count < _BULK:
            return super()._belows(n, count)
        return ahead.belows(self._state_for(count), n, count)

    def _uniforms(self, count: int) -> NDArray[np.float64]:
        return (
            super()._uniforms(count)
            if count < _BULK
            else ahead.uniforms(self._state_for(count), count)
        )

    def _normals(self, count: int) -> NDArray[np.float64]:
        return (
            super()._normals(count)
            if count < _BULK
            else ahead.normals(self._state_for(count), count)
        )

    def _state_for(self, draws: int) -> NDArray[np.uint64]:
        self.draws_left -= draws - 1
        return self._spend().unbuffered()

    def _spend(self) -> SeededSource:
        self.draws_left -= 1
        if self.draws_left < 0:
            raise TooManyDraws
        return self.source(MAIN)

    def _on_stream(self, name: str) -> Rng:
        return Rng(self, name)

    @property
    def _trial(self) -> "QuickRng":  # type: ignore[override]
        return self


_SEQUENCES = {list, tuple, str, range}
_WHOLE = 2.0**-12  # from this chance up, its share of the words is a whole number


def quick_rngs(seed: int, first: int, stop: int, max_draws: int) -> Iterator[QuickRng]:
    """Each starts with a few more words than the trials before it took on average."""
    key, count, words = np.array(stream_key(seed, MAIN), np.uint64), 4, 16
    while first < stop:
        draws, count = 0, min(count, stop - first)
        for number, opening in enumerate(ahead.openings(key, first, count, words).tolist(), first):
            yield (rng := QuickRng((seed, number, words), opening, max_draws))
            draws += max_draws - rng.draws_left
        first, words = first + count, min(int(1.2 * draws / count) + 2, _WORDS_AT_ONCE)
        count = min(8 * count, _WORDS_AT_ONCE // words)
