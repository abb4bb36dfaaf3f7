"""The methods of NumPy's generators, with their arguments, types and errors.

Invalid arguments, and unusual ones such as an array of chances, go to NumPy's own generator under a
seed from the trial. So do draws that are not written here, such as `zipf`. These run interpreted,
and their values may change with NumPy's version.

`GENERATOR_METHODS` and `LEGACY_METHODS` map NumPy's method names to the rng's.
"""

import math
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numpy as np

from oddsmith.model.drawing.basic import usual
from oddsmith.model.drawing.like_random import WIDEST, LikeRandom, is_whole

_SHARED = {
    name: name
    for name in "beta binomial gamma geometric hypergeometric lognormal multinomial permutation "  # noqa: SIM905
    "poisson random standard_normal".split()
} | {
    name: f"_numpy_{name}"
    for name in ("choice", "exponential", "normal", "shuffle", "triangular", "uniform")
}
GENERATOR_METHODS = _SHARED | {"integers": "integers"}
LEGACY_METHODS = _SHARED | {  # of `np.random` itself, and of a RandomState
    "random_sample": "random",
    **{name: f"_legacy_{name}" for name in ("choice", "uniform")},
    **{name: f"_numpy_{name}" for name in ("rand", "randint", "randn")},
}

_TOLERANCE, _SINGLE_TOLERANCE = 2.0**-26, 2.0**-11.5  # by which chances may miss a total of 1


def _is_finite(number: Any) -> bool:
    return isinstance(number, (int, float, np.integer, np.floating)) and math.isfinite(number)


def _count(size: Any) -> int:
    """The number of draws that a `size` asks for. NumPy raises if the size is invalid."""
    if type(size) is int and size >= 0:
        return size
    return int(np.empty(size, np.bool_).size)


def _shaped(values: Any, size: Any) -> Any:
    return values if is_whole(size) else values.reshape(size)


def _repeated(draw: Callable[[], Any], size: Any, dtype: Any) -> Any:
    if size is None:
        return draw()
    values = np.empty(_count(size), dtype)
    for at in range(len(values)):
        values[at] = draw()
    return _shaped(values, size)


class LikeNumpy(LikeRandom):
    """The draws of NumPy's generators. `size` is a length or a shape, for an array of draws."""

    __slots__ = ()

    def random(self, size: Any = None, dtype: Any = np.float64, out: Any = None) -> Any:
        """A float from 0 to below 1."""
        if not usual(dtype is np.float64 and out is None):
            return self._numpys().random(size, dtype, out)
        return self._uniform() if size is None else _shaped(self._uniforms(_count(size)), size)

    def standard_normal(self, size: Any = None, dtype: Any = np.float64, out: Any = None) -> Any:
        """A normal variate with the mean 0 and the SD 1."""
        if not usual(dtype is np.float64 and out is None):
            return self._numpys().standard_normal(size, dtype, out)
        return self._normal() if size is None else _shaped(self._normals(_count(size)), size)

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: bool = False,
    ) -> Any:
        """A fair integer from low to below high, or from 0 to below low."""
        start, stop = (0, low) if high is None else (low, high)
        is_plain = _is_finite(start) and _is_finite(stop) and (dtype is np.int64 or dtype is int)
        if not usual(
            is_plain
            and start > -WIDEST
            and stop < WIDEST
            and start == int(start)
            and stop == int(stop)
        ):
            return self._numpys().integers(low, high, size, dtype, endpoint)
        if (n := int(stop) - int(start) + bool(endpoint)) <= 0 and (size is None or _count(size)):
            raise ValueError("low >= high")
        if size is None:
            return dtype(int(start) + self.below(n))
        return _shaped(self._belows(max(n, 1), _count(size)) + int(start), size)

    def permutation(self, x: Any, axis: int = 0) -> Any:
        """A shuffled copy of a sequence as an array, or of `arange(x)`."""
        if not usual(axis == 0):
            return self._numpys().permutation(x, axis)
        values = np.arange(int(x)) if is_whole(x) else np.array(x)
        self.shuffle(values)
        return values

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        """The successes in n tries of chance p."""
        if not usual(_is_finite(n) and _is_finite(p) and n >= 0 and 0 <= p <= 1):
            return self._numpys().binomial(n, p, size)
        if size is None:
            return self._binomial(int(n), float(p))
        return _shaped(self._binomials(int(n), float(p), _count(size)), size)

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        """A count of events whose mean is lam."""
        if not usual(_is_finite(lam) and 0 <= lam < 1e15):
            return self._numpys().poisson(lam, size)
        if size is None:
            return self._poisson(float(lam))
        return _shaped(self._poissons(float(lam), _count(size)), size)

    def geometric(self, p: Any, size: Any = None) -> Any:
        """The number of tries of chance p, up to and including the first success."""
        if not usual(_is_finite(p) and 1e-15 < p <= 1):
            return self._numpys().geometric(p, size)
        return _repeated(lambda: self._geometric(float(p)), size, np.int64)

    def hypergeometric(self, ngood: Any, nbad: Any, nsample: Any, size: Any = None) -> Any:
        """The good items among nsample that are taken without replacement."""
        are_whole = is_whole(ngood) and is_whole(nbad) and is_whole(nsample)
        if not usual(
            are_whole and min(ngood, nbad) >= 0 and 0 <= nsample <= min(ngood + nbad, 1000)
        ):
            return self._numpys().hypergeometric(ngood, nbad, nsample, size)
        return _repeated(
            lambda: self._hypergeometric(int(ngood), int(nbad), int(nsample)), size, np.int64
        )

    def multinomial(self, n: Any, pvals: Any, size: Any = None) -> Any:
        """How often each outcome comes up in n tries. The last outcome has the remaining chance."""
        chances = np.array(pvals, float)
        is_one = is_whole(n) and size is None and chances.ndim == 1 and len(chances) > 0
        if not usual(
            is_one
            and n >= 0
            and 0 <= chances.min() <= chances.max() <= 1
            and chances[:-1].sum() <= 1 + 1e-12
        ):
            return self._numpys().multinomial(n, pvals, size)
        counts, tries, left = np.zeros(len(chances), np.int64), int(n), 1.0
        for at in range(len(chances) - 1):
            chance = float(chances[at])
            counts[at] = hits = self._binomial(tries, chance / left if chance < left else 1.0)
            tries, left = tries - hits, left - chance
        counts[-1] = tries
        return counts

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        """A variate whose logarithm is normal."""
        if not usual(_is_finite(mean) and _is_finite(sigma) and sigma >= 0):
            return self._numpys().lognormal(mean, sigma, size)
        return _repeated(lambda: math.exp(mean + sigma * self._normal()), size, np.float64)

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        """A gamma variate."""
        if not usual(_is_finite(shape) and _is_finite(scale) and shape > 0 and scale >= 0):
            return self._numpys().gamma(shape, scale, size)
        return _repeated(lambda: float(scale) * self._gamma(float(shape)), size, np.float64)

    def beta(self, a: Any, b: Any, size: Any = None) -> Any:
        """A beta variate, from 0 to 1."""
        if not usual(_is_finite(a) and _is_finite(b) and a > 0 and b > 0):
            return self._numpys().beta(a, b, size)
        return _repeated(lambda: self._beta(float(a), float(b)), size, np.float64)

    def _numpy_triangular(self, left: Any, mode: Any, right: Any, size: Any = None) -> Any:
        are_finite = _is_finite(left) and _is_finite(mode) and _is_finite(right)
        if not usual(are_finite and left <= mode <= right and left < right):
            return self._numpys().triangular(left, mode, right, size)
        return _repeated(
            lambda: self._triangular(float(left), float(mode), float(right)), size, np.float64
        )

    def _numpy_uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        if not usual(_is_finite(low) and _is_finite(high) and low <= high):
            return self._numpys().uniform(low, high, size)
        return self._legacy_uniform(low, high, size)

    def _legacy_uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        if not usual(_is_finite(low) and _is_finite(high)):
            return self._numpys_legacy().uniform(low, high, size)
        return float(low) + (float(high) - float(low)) * self.random(size)

    def _numpy_normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        if not usual(_is_finite(loc) and _is_finite(scale) and scale >= 0):
            return self._numpys().normal(loc, scale, size)
        return float(loc) + float(scale) * self.standard_normal(size)

    def _numpy_exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        if not usual(_is_finite(scale) and scale >= 0):
            return self._numpys().exponential(scale, size)
        unit = (
            self._exponential() if size is None else _shaped(self._exponentials(_count(size)), size)
        )
        return float(scale) * unit

    def _numpy_shuffle(self, x: Any, axis: int = 0) -> None:
        if usual(axis == 0):
            self.shuffle(x)
        else:
            self._numpys().shuffle(x, axis)

    def _numpy_rand(self, *shape: int) -> Any:
        return self.random(shape) if len(shape) else self._uniform()

    def _numpy_randn(self, *shape: int) -> Any:
        return self.standard_normal(shape) if len(shape) else self._normal()

    def _numpy_randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        return self.integers(low, high, size, dtype)

    def _numpy_choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        if is_whole(a):
            if not usual(abs(a) < WIDEST):
                return self._numpys().choice(a, size, replace, p)
            return self._chosen(int(a), size, replace, p)
        items = np.asarray(a)
        if not usual(items.ndim == 1 and axis == 0):
            return self._numpys().choice(a, size, replace, p, axis, shuffle)
        if size is None or is_whole(size):
            return items[self._chosen(len(items), size, replace, p)]
        return items[self._chosen(len(items), _count(size), replace, p)].reshape(size)

    def _legacy_choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        if not is_whole(a) and (a := np.asarray(a)).ndim != 1:
            raise ValueError("a must be 1-dimensional or an integer")
        return self._numpy_choice(a, size, replace, p)

    def _chosen(self, n: int, size: Any, replace: bool, p: Any) -> Any:
        """The positions that `choice` takes."""
        count = 1 if size is None else _count(size)
        if n <= 0 < count or (count > n and not replace):
            raise ValueError(
                f"Cannot choose {count} of {n} items{' without replacement' * (not replace)}"
            )
        if p is None and replace:
            return self.below(n) if size is None else _shaped(self._belows(n, count), size)
        if p is None:
            found = self._positions(n, count)
        else:
            chances = _checked_chances(p, n)
            cumulative = list(accumulate(chances))
            if replace and size is not None:
                return _shaped(self._weighted_indices(cumulative[:-1], cumulative[-1], count), size)
            found = self._weighted_sample(chances, cumulative, count)
        return found[0] if size is None else _shaped(np.array(found, np.int64), size)

    def _weighted_sample(
        self, chances: list[float], cumulative: list[float], count: int
    ) -> list[int]:
        """Draw `count` positions by their chances, without replacement."""
        found: list[int] = []
        for _ in range(count):
            if found:
                chances[found[-1]] = 0.0
                cumulative = list(accumulate(chances))
            if not cumulative[-1]:
                raise ValueError("Fewer non-zero entries in p than size")
            found.append(
                bisect_right(cumulative, self._uniform() * cumulative[-1], 0, len(cumulative) - 1)
            )
        return found

    def _by_library(self, library: str, name: str, /, *args: Any, **options: Any) -> Any:
        """Make a draw with the library's own generator, which the method named `library` builds."""
        return getattr(getattr(self, library)(), name)(*args, **options)

    def _numpys(self) -> np.random.Generator:
        return np.random.Generator(np.random.PCG64(self._seed()))

    def _numpys_legacy(self) -> np.random.RandomState:
        return np.random.RandomState(np.random.PCG64(self._seed()))


def _checked_chances(p: Any, n: int) -> list[float]:
    chances = [float(each) for each in p]
    if not 0 < len(chances) == n:
        raise ValueError("a and p must have same size")
    is_single = isinstance(p, np.ndarray) and isinstance(p[0], np.float32)
    if not (
        min(chances) >= 0
        and abs(sum(chances) - 1) <= (_SINGLE_TOLERANCE if is_single else _TOLERANCE)
    ):
        raise ValueError("Probabilities must not be negative, and must sum to 1")
    return chances
