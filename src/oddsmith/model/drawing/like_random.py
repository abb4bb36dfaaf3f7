"""The functions of `random`, with their arguments and errors.

Unusual arguments go to Python's own generator under a seed from the trial, so that Python decides
what they mean. `METHODS` maps each function's name to the rng's method.
"""

import math
import random
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from oddsmith.model.drawing.basic import Item, usual
from oddsmith.model.drawing.variates import Variates

WIDEST = 2**62  # compiled code draws integers only from ranges narrower than this

METHODS = {
    name: name
    for name in "betavariate binomialvariate choices expovariate gammavariate gauss getrandbits "  # noqa: SIM905
    "lognormvariate normalvariate paretovariate randint randrange sample triangular "
    "vonmisesvariate weibullvariate".split()
} | {name: f"_random_{name}" for name in ("choice", "random", "shuffle", "uniform")}


def is_whole(number: Any) -> bool:
    return isinstance(number, (int, np.integer))


class LikeRandom(Variates):
    """The draws of Python's `random` module."""

    __slots__ = ()

    def randint(self, a: int, b: int) -> int:
        """A fair integer from a to b, with both included."""
        if not usual(is_whole(a) and is_whole(b) and int(b) - int(a) < WIDEST):
            return self._pythons().randint(a, b)
        if b < a:
            raise ValueError(f"empty range in randint({a}, {b})")
        return int(a) + self.below(int(b) - int(a) + 1)

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        """A fair item of `range(start, stop, step)`."""
        low, high = (0, start) if stop is None else (start, stop)
        are_whole = is_whole(low) and is_whole(high) and is_whole(step)
        is_step_usual = step == 1 if stop is None else step != 0
        if not usual(are_whole and is_step_usual and abs(int(high) - int(low)) < WIDEST):
            return self._pythons().randrange(start, stop, step)
        if (count := -((int(low) - int(high)) // int(step))) <= 0:
            raise ValueError(f"empty range in randrange({low}, {high}, {step})")
        return int(low) + int(step) * self.below(count)

    def getrandbits(self, k: int, /) -> int:
        """An integer of k random bits."""
        if not usual(is_whole(k) and 0 <= k <= 62):
            return self._pythons().getrandbits(k)
        return self.below(1 << int(k))

    def sample(self, population: Sequence[Item], k: int, *, counts: Any = None) -> list[Item]:
        """A list of k items, without replacement. `counts` says how often each item is there."""
        if not usual(isinstance(population, Sequence) and is_whole(k)):
            return self._pythons().sample(population, k, counts=counts)
        if counts is None:
            return [population[at] for at in self._sampled(len(population), k)]
        cumulative = list(accumulate(counts))
        if not usual(
            0 < len(cumulative) == len(population)
            and isinstance(cumulative[-1], int)
            and cumulative[-1] > 0
        ):
            return self._pythons().sample(population, k, counts=counts)
        return [population[bisect_right(cumulative, at)] for at in self._sampled(cumulative[-1], k)]

    def _sampled(self, n: int, k: int) -> list[int]:
        if not 0 <= k <= n:
            raise ValueError("Sample larger than population or is negative")
        return self._positions(n, int(k))

    def choices(
        self,
        population: Sequence[Item],
        weights: Any = None,
        *,
        cum_weights: Any = None,
        k: int = 1,
    ) -> list[Item]:
        """A list of k items, with replacement. The weights may differ from call to call."""
        if weights is None and cum_weights is None:
            return [self._random_choice(population) for _ in range(k)]
        if not usual((weights is None or cum_weights is None) and not isinstance(weights, int)):
            return self._pythons().choices(population, weights, cum_weights=cum_weights, k=k)
        cumulative = cum_weights if weights is None else list(accumulate(weights))
        if len(cumulative) != len(population):
            raise ValueError("The number of weights does not match the population")
        if not 0 < (total := cumulative[-1] + 0.0) < math.inf:
            raise ValueError("Total of weights must be greater than zero, and finite")
        last = len(cumulative) - 1
        return [
            population[bisect_right(cumulative, self._uniform() * total, 0, last)] for _ in range(k)
        ]

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        """A normal variate."""
        return mu + sigma * self._normal()

    normalvariate = gauss

    def lognormvariate(self, mu: float, sigma: float) -> float:
        """A variate whose logarithm is normal."""
        return math.exp(mu + sigma * self._normal())

    def expovariate(self, lambd: float = 1.0) -> float:
        """An exponential variate with the mean 1 / lambd."""
        return self._exponential() / lambd

    def paretovariate(self, alpha: float) -> float:
        """A Pareto variate: at least 1, and above x with the chance x ** -alpha."""
        return math.exp(self._exponential() / alpha)

    def weibullvariate(self, alpha: float, beta: float) -> float:
        """A Weibull variate with the scale alpha and the shape beta."""
        return alpha * math.pow(self._exponential(), 1 / beta)

    def gammavariate(self, alpha: float, beta: float) -> float:
        """A gamma variate with the shape alpha and the scale beta."""
        if not (alpha > 0 and beta > 0):
            raise ValueError("gammavariate: alpha and beta must be > 0.0")
        return beta * self._gamma(alpha)

    def betavariate(self, alpha: float, beta: float) -> float:
        """A beta variate, from 0 to 1."""
        if not (alpha > 0 and beta > 0):
            raise ValueError("betavariate: alpha and beta must be > 0.0")
        return self._beta(alpha, beta)

    def binomialvariate(self, n: int = 1, p: float = 0.5) -> int:
        """The successes in n tries of chance p."""
        if n < 0 or not 0 <= p <= 1:
            raise ValueError("binomialvariate: n must not be negative, and p must be from 0 to 1")
        return self._binomial(len(range(n)), p)

    def triangular(self, low: float = 0.0, high: float = 1.0, mode: float | None = None) -> float:
        """A variate between low and high, whose density peaks at the mode."""
        if low == high:
            return low
        return self._triangular(low, (low + high) / 2 if mode is None else mode, high)

    def vonmisesvariate(self, mu: float, kappa: float) -> float:
        """An angle from 0 to 2 pi, with the mean mu and the concentration kappa."""
        return self._pythons().vonmisesvariate(mu, kappa)

    def _random_random(self) -> float:
        return self._uniform()

    def _random_uniform(self, a: float, b: float) -> float:
        return a + (b - a) * self._uniform()

    def _random_choice(self, seq: Sequence[Item]) -> Item:
        if not len(seq):
            raise IndexError("Cannot choose from an empty sequence")
        return seq[self.below(len(seq))]

    def _random_shuffle(self, x: Any) -> None:
        self.shuffle(x)

    def _pythons(self) -> random.Random:
        return random.Random(self._seed())
