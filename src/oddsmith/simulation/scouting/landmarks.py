"""Where in the range of a draw a rare prize is likely to lie: near an end, or near a constant."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, islice
from typing import Any

import numpy as np

from oddsmith.compiler.tapes import DrawKind, sizes_of
from oddsmith.model.inventory import Inventory
from oddsmith.sampling.discrete import Discrete

WORDS = 2**64
_MOST_NUMBERS, _MOST_ENTRIES = 48, 2000
_RARE = 1e-3  # a weight is rare if it is under this share of its column's total
_EVERY_VALUE = 100  # a draw with at most so many values needs no landmarks


class Landmarks:
    """Divides a draw's range into stretches, using the constants and tables of a model."""

    def __init__(self, inventory: Inventory) -> None:
        found = (number for each in inventory.data() for number in _numbers(each, depth=3))
        numbers = (each for each in dict.fromkeys(found) if 0 < each < WORDS)
        self._numbers = list(islice(numbers, _MOST_NUMBERS))
        shares = (
            it
            for each in inventory.data()
            for column in _columns(each, 3)
            for it in _shares(column)
        )
        self._shares = list(islice(dict.fromkeys(shares), _MOST_ENTRIES))
        self._tables = [it for _, _, it in inventory.objects if isinstance(it, Discrete)]

    def cuts(self, tag: int) -> set[int]:
        """The 64-bit words at which the stretches of the draw with this tag start and end."""
        kind, size = _kind_and_size(tag)
        if kind == DrawKind.CHANCE:
            return {0, int(size * WORDS), WORDS}
        if kind == DrawKind.PICK:
            cdfs = (each.cdf for each in self._tables if len(each) == size <= _MOST_ENTRIES)
            ranks = {top * WORDS // each.tops[-1] for each in cdfs for top in each.tops}
            return {0, WORDS} | (ranks or _near_the_ends(WORDS, _decades(WORDS)))
        n = int(size)
        marks = [*range(n)] if n <= _EVERY_VALUE else [1, 2, *_decades(n)]
        for number in self._numbers if n > _EVERY_VALUE else ():
            if kind == DrawKind.BITS:
                marks += [int(n * number), int(n / number)]
            elif number >= 1:
                marks += [int(number) - 1, int(number), int(number) + 1]
        cuts = _near_the_ends(n, marks)
        cuts |= {int(n * share) for share in self._shares} if kind == DrawKind.BITS else set()
        return {-(-cut * WORDS // n) for cut in cuts}

    def has_few_values(self, tag: int) -> bool:
        """Whether each of a draw's values has a stretch of its own."""
        kind, size = _kind_and_size(tag)
        return kind == DrawKind.CHANCE or size <= _EVERY_VALUE


def _kind_and_size(tag: int) -> tuple[DrawKind, float]:
    return DrawKind(tag % len(DrawKind)), float(sizes_of(tag))


def _decades(n: int) -> list[int]:
    return [n // 10**power for power in range(1, 14)]


def _near_the_ends(n: int, distances: Iterable[int]) -> set[int]:
    return {cut for each in (0, *distances) if each <= n for cut in (each, n - each)}


def _numbers(data: Any, depth: int) -> Iterator[float]:
    """The numbers in some data, and the running totals of each column of numbers."""
    for column in _columns(data, depth):
        yield from accumulate(column)
        yield from column


def _shares(weights: Sequence[float]) -> Iterator[float]:
    """The cumulative probabilities just before and just after each rare weight."""
    if min(weights, default=0) >= 0 and 0 < (total := sum(weights)) < math.inf:
        for top, weight in zip(accumulate(weights), weights, strict=True):
            if 0 < weight < _RARE * total:
                yield from ((top - weight) / total, top / total)


def _columns(data: Any, depth: int) -> Iterator[Sequence[float]]:
    if type(data) in (int, float):
        yield [data]
        return
    if isinstance(data, np.ndarray):
        data = data.tolist() if data.size <= _MOST_NUMBERS else ()
    if isinstance(data, Mapping):
        data = list(islice(data.items(), _MOST_NUMBERS + 1))
    if not depth or not isinstance(data, list | tuple) or len(data) > _MOST_NUMBERS:
        return
    if all(type(each) in (int, float) for each in data):
        yield data
    elif all(isinstance(each, list | tuple) for each in data):
        for column in zip(*data, strict=False):
            yield from _columns(column, depth - 1)
    else:
        for each in data:
            yield from _columns(each, depth - 1)
