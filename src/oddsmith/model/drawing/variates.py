"""Distributions that take a search or several draws. Their arguments are checked by the callers."""

import math

from oddsmith.model.drawing.basic import BasicDraws

_SEARCHED = 30  # the greatest mean that is found by adding up chances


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
        rarer = min(p, 1 - p)
        point, odds = self._uniform(), rarer / (1 - rarer)
        count, total = 0, (chance := math.exp(n * math.log1p(-rarer)))
        while count < n and point >= total:
            chance *= odds * (n - count) / (count + 1)
            if total + chance == total:
                break
            count, total = count + 1, total + chance
        return hits + (count if p <= 0.5 else n - count)

    def _poisson(self, mean: float) -> int:
        """A large mean is cut down by drawing the time of a late arrival (Devroye, X.3.3)."""
        before = 0
        while mean > _SEARCHED:
            rank = int(0.875 * mean)
            if (arrival := self._gamma(rank)) >= mean:
                return before + self._binomial(rank - 1, mean / arrival)
            before, mean = before + rank, mean - arrival
        point = self._uniform()
        count, total = 0, (chance := math.exp(-mean))
        while point >= total:
            chance *= mean / (count + 1)
            if total + chance == total:
                break
            count, total = count + 1, total + chance
        return before + count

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
