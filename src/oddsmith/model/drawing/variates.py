"""Distributions that take a search or several draws. Their arguments are checked by the callers."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from oddsmith.model.drawing.basic import BasicDraws

_MAX_SEARCHED_MEAN = 30  # up to this mean, a count is drawn by inverting its CDF


def _binomial_cdf(n: int, p: float) -> Iterator[float]:
    """The cumulative chances of the counts, until the next chance is too small to add anything."""
    total = chance = math.exp(n * math.log1p(-p))
    for count in range(n):
        chance *= p / (1 - p) * (n - count) / (count + 1)
        if total + chance == total:
            return
        yield total
        total += chance


def _poisson_cdf(mean: float) -> Iterator[float]:
    count, total = 1, (chance := math.exp(-mean))
    while total + (chance := chance * mean / count) != total:
        yield total
        count, total = count + 1, total + chance


def _search(cumulative: Iterator[float], point: float) -> int:
    count = 0
    for top in cumulative:
        if point < top:
            break
        count += 1
    return count


class Variates(BasicDraws):
    """The samplers behind both `LikeRandom` and `LikeNumpy`."""

    __slots__ = ()

    def _gamma(self, shape: float) -> float:
        return math.exp(self._log_gamma(shape))

    def _log_gamma(self, shape: float) -> float:
        """The logarithm of a gamma variate, by Marsaglia and Tsang (2000).

        Logarithms are used because a tiny shape gives variates below the least float.
        """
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
        while n * min(p, 1 - p) > _MAX_SEARCHED_MEAN:
            rank = n // 2 + 1
            if (median := self._beta(rank, n + 1 - rank)) <= p:
                hits, n, p = hits + rank, n - rank, (p - median) / (1 - median)
            else:
                n, p = rank - 1, p / median
        count = _search(_binomial_cdf(n, min(p, 1 - p)), self._uniform())
        return hits + (count if p <= 0.5 else n - count)

    def _binomials(self, n: int, p: float, count: int) -> NDArray[np.int64]:
        if n * min(p, 1 - p) > _MAX_SEARCHED_MEAN:
            return np.array([self._binomial(n, p) for _ in range(count)], np.int64)
        counts = self._weighted_indices(list(_binomial_cdf(n, min(p, 1 - p))), 1.0, count)
        return counts if p <= 0.5 else n - counts

    def _poisson(self, mean: float) -> int:
        """A large mean is cut down by drawing the time of a late arrival (Devroye, X.3.3)."""
        before = 0
        while mean > _MAX_SEARCHED_MEAN:
            rank = int(0.875 * mean)
            if (arrival := self._gamma(rank)) >= mean:
                return before + self._binomial(rank - 1, mean / arrival)
            before, mean = before + rank, mean - arrival
        return before + _search(_poisson_cdf(mean), self._uniform())

    def _poissons(self, mean: float, count: int) -> NDArray[np.int64]:
        if mean > _MAX_SEARCHED_MEAN:
            return np.array([self._poisson(mean) for _ in range(count)], np.int64)
        return self._weighted_indices(list(_poisson_cdf(mean)), 1.0, count)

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
        """`count` distinct numbers below n, by a partial Fisher-Yates shuffle.

        For a large n, only the swapped positions are stored.
        """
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
