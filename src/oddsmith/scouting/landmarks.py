"""Where in the range of a draw a rare prize is likely to lie: near an end, or near a constant."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, islice
from typing import Any

import numpy as np

_MOST_NUMBERS = 48
_EVERY_VALUE = 100  # a draw with at most so many values needs no landmarks


class Landmarks:
    def __init__(self, data: Iterable[Any]) -> None:
        numbers = dict.fromkeys(number for each in data for number in _numbers(each, depth=3))
        self._numbers = list(islice((each for each in numbers if 0 < each < 2**64), _MOST_NUMBERS))
        self._cuts: dict[tuple[int, bool], list[int]] = {}

    def cuts(self, n: int, is_fraction: bool) -> list[int]:
        """Rising numbers from 0 to n that divide 0..n-1 into stretches worth a visit each."""
        if n <= _EVERY_VALUE:
            return list(range(n + 1))
        if (n, is_fraction) not in self._cuts:
            marks = [n // 10**power for power in range(1, len(str(n)))]
            for number in self._numbers:
                if is_fraction:
                    marks += [int(n * number), int(n / number)]
                elif number >= 1:
                    marks += [int(number) - 1, int(number), int(number) + 1]
            cuts = {0, 1, 2, *marks, *(n - mark for mark in (0, 1, 2, *marks))}
            self._cuts[n, is_fraction] = sorted(cut for cut in cuts if 0 <= cut <= n)
        return self._cuts[n, is_fraction]


def _numbers(data: Any, depth: int) -> Iterator[float]:
    """The numbers in some data. A column of them also gives its running totals."""
    if type(data) in (int, float):
        yield data
        return
    if isinstance(data, np.ndarray):
        data = data.tolist() if data.size <= _MOST_NUMBERS else ()
    if isinstance(data, Mapping):
        data = list(islice(data.items(), _MOST_NUMBERS + 1))
    if not depth or not isinstance(data, list | tuple) or len(data) > _MOST_NUMBERS:
        return
    if all(type(each) in (int, float) for each in data):
        yield from accumulate(data)
        yield from data
    elif all(isinstance(each, list | tuple) for each in data):
        for column in zip(*data, strict=False):
            yield from _numbers(column, depth - 1)
    else:
        for each in data:
            yield from _numbers(each, depth - 1)
