"""Distributions that take a search or several draws. Their arguments are checked by the callers."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from oddsmith.model.drawing.basic import BasicDraws

_SEARCHED = 30  # the greatest mean that is found by adding up chances


def _binomial_tops(n: int, p: float) -> Iterator[float]:
    """The running totals of the chances, for as long as another count can add to them."""
    total = chance = math.exp(n * math.log1p(-p))
    for count in range(n):
        chance *= p / (1 - p) * (n - count) / (count + 1)
        if total + chance == total:
            return
        yield total
        total += chance


def _poisson_tops(mean: float) -> Iterator[float]:
    count, total = 1, (chance := math.exp(-mean))
    while total + (chance := chance * mean / count) != total:
        yield total
        count, total = count + 1, total + chance


def _search(tops: Iterator[float], point: float) -> int:
    count = 0
    for top in tops:
        if point < top:
            break
        count += 1
    return count


class Variates(BasicDraws):
    __slots__ = ()

    def _gamma(self, shape: float) -> float:
        return math.exp(self._log_gamma(shape))

    def _log_gamma(self, shape: float) -> float:
        """By Marsaglia and Tsang (2000). A tiny shape gives values below the least float."""
        boost = -self._exponential() / shape if shape < 1 else 0.0
        centre = (shape + 1.0 if shape < 1 else float(shape)) - 1 / 3
        while True:
            normal = self._normal()
            if (root := 1 + normal / math.sqrt(9 * centre)) > 0:
                cube = root * root * root
                slack = normal * normal / 2 + centre * (1 - cube + math.log(cube))
                if -self._exponential() < slack:
                    return math.log(centre * cube) + boost

    def _beta(self, a: float, b: float) -> float:
        gap = self._log_gamma(a) - self._log_gamma(b)
        ratio = math.exp(-abs(gap))
        return (1.0 if gap > 0 else ratio) / (1 + ratio)

    def _binomial(self, n: int, p: float) -> int:
        """A large mean is halved by drawing the median of n uniforms (Devroye, 1986, X.4.3)."""
        hits = 0
        while n * min(p, 1 - p) > _SEARCHED:
            rank = n // 2 + 1
            if (median := self._beta(rank, n + 1 - rank)) <= p:
                hits, n, p = hits + rank, n - rank, (p - median) / (1 - median)
            else:
                n, p = rank - 1, p / median
        count = _search(_binomial_tops(n, min(p, 1 - p)), self._uniform())
        return hits + (count if p <= 0.5 else n - count)

    def _binomials(self, n: int, p: float, count: int) -> NDArray[np.int64]:
        if n * min(p, 1 - p) > _SEARCHED:
            return np.array([self._binomial(n, p) for _ in range(count)], np.int64)
        counts = self._rungs(list(_binomial_tops(n, min(p, 1 - p))), 1.0, count)
        return counts if p <= 0.5 else n - counts

    def _poisson(self, mean: float) -> int:
        """A large mean is cut down by drawing the time of a late arrival (Devroye, X.3.3)."""
        before = 0
        while mean > _SEARCHED:
            rank = int(0.875 * mean)
            if (arrival := self._gamma(rank)) >= mean:
                return before + self._binomial(rank - 1, mean / arrival)
            before, mean = before + rank, mean - arrival
        return before + _search(_poisson_tops(mean), self._uniform())

    def _poissons(self, mean: float, count: int) -> NDArray[np.int64]:
        if mean > _SEARCHED:
            return np.array([self._poisson(mean) for _ in range(count)], np.int64)
        return self._rungs(list(_poisson_tops(mean)), 1.0, count)

    def _geometric(self, p: float) -> int:
        wait = self._exponential()
        return 1 if p == 1 else 1 + int(wait / -math.log1p(-p))

    def _hypergeometric(self, good: int, bad: int, count: int) -> int:
        found = 0
        for taken in range(count):
            found += self.chance((good - found) / (good + bad - taken))
        return found

    def _triangular(self, low: float, mode: float, high: float) -> float:
        point, width = self._uniform(), high - low
        if point < (peak := (mode - low) / width):
            return low + width * math.sqrt(point * peak)
        return high - width * math.sqrt((1 - point) * (1 - peak))

    def _positions(self, n: int, count: int) -> list[int]:
        """So many distinct numbers below n: the start of a shuffle, which notes only its swaps."""
        if n <= 64 + 8 * count:
            order = list(range(n))
            for at in range(count):
                other = at + self.below(n - at)
                order[at], order[other] = order[other], order[at]
            return order[:count]
        chosen, moved = [], {0: 0}
        for at in range(count):
            other = at + self.below(n - at)
            chosen.append(moved.get(other, other))
            moved[other] = moved.get(at, at)
        return chosen
