"""Lazy uniforms, which let the solver treat `random() < p` as a discrete choice with chance p.

A lazy uniform has no value, only an interval that each comparison narrows.
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from oddsmith.model.drawing.basic import TooManyDraws, Trial
from oddsmith.model.drawing.rng import Rng
from oddsmith.random.streams import MAIN

_NUMBERS = (Real, np.bool_)
_NUMPYS_ONE = np.float64(1)
_MOST_LISTED = 200  # the largest n of a binomial whose outcomes are enumerated


class LazyRng(Rng):
    """The rng for enumerating a game's paths. `exactly` converts a number to a fraction.

    Any use of a uniform that needs its actual value calls the source's `bits`, which must raise.
    """

    __slots__ = ("_exactly",)

    def __init__(self, trial: Trial, exactly: Callable[[Any], Fraction] = Fraction) -> None:
        super().__init__(trial, MAIN)
        self._exactly = exactly

    def _on_stream(self, name: str) -> Rng:
        return self  # all draws are independent, so one stream serves for all

    def _uniform(self) -> Any:
        self._spend()
        return Uniform(self, [Fraction(0), Fraction(1)])

    def _uniforms(self, count: int) -> Any:
        return np.fromiter((self._uniform() * _NUMPYS_ONE for _ in range(count)), object, count)

    def _binomial(self, n: int, p: float) -> int:
        """Choose at each count in turn whether to stop, by the conditional chance of that count."""
        if n > _MOST_LISTED:
            self._refuse()
        chance, left = self._exactly(p), Fraction(1)
        for count in range(n):
            here = math.comb(n, count) * chance**count * (1 - chance) ** (n - count)
            if self._source.chance(here / left):  # type: ignore[arg-type]
                return count
            left -= here
        return n

    def _binomials(self, n: int, p: float, count: int) -> Any:
        return np.array([self._binomial(n, p) for _ in range(count)], np.int64)

    def _geometric(self, p: float) -> int:
        tries = 1
        while not self.chance(p):
            tries += 1
        return tries

    def _refuse(self, *_: Any) -> NoReturn:
        self._source.bits()
        raise AssertionError

    _poisson = _poissons = _refuse  # type: ignore[assignment]  # their chances are irrational


class LazyCheckRng(Rng):
    """An rng that checks lazy uniforms, by playing a seeded trial with them.

    Each uniform's interval is the single point that was drawn, so the outcome should equal that of
    the plain trial.
    """

    __slots__ = ("has_uniforms",)
    _exactly, _uniforms = Fraction, LazyRng._uniforms

    def __init__(self, trial: Trial) -> None:
        super().__init__(trial)
        self.has_uniforms = False

    def _uniform(self) -> Any:
        self.has_uniforms = True
        return Uniform(self, [Fraction(super()._uniform())] * 2)

    def _refuse(self) -> NoReturn:
        raise TooManyDraws


class Uniform:
    """The number `scale * u + shift`, where u is uniform on the interval `ends`.

    Numbers that come from one draw share their `ends`, which each comparison narrows.
    """

    def __init__(
        self,
        rng: LazyRng | LazyCheckRng,
        ends: list[Fraction],
        scale: Fraction = Fraction(1),
        shift: Fraction = Fraction(0),
        is_numpys: bool = False,  # NumPy's bools add up and invert unlike Python's
    ) -> None:
        self.rng, self.ends, self.scale, self.shift = rng, ends, scale, shift
        self.is_numpys = is_numpys

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return float

    def __lt__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return np.array([self < each for each in other])
        if type(other) is not Uniform and isinstance(other, float) and not math.isfinite(other):
            return self._truth(other > 0, other)
        cut, (low, high) = (self._number(other) - self.shift) / self.scale, self.ends
        is_below = cut >= high
        if low < cut < high:
            is_below = self.rng._source.chance((cut - low) / (high - low))  # type: ignore[arg-type]
            self.ends[is_below] = cut
        return self._truth(is_below == (self.scale > 0), other)

    def __gt__(self, other: Any) -> Any:
        return -self < -other

    __le__, __ge__ = __lt__, __gt__  # a tie has probability zero

    def __eq__(self, other: object) -> bool:
        return other is self or (type(other) is Uniform and self._refuse())

    def __bool__(self) -> bool:
        return True

    def __add__(self, other: Any) -> "Uniform":
        return self._moved(self.scale, self.shift + self._number(other), other)

    def __mul__(self, other: Any) -> Any:
        factor = self._number(other)
        return self._moved(self.scale * factor, self.shift * factor, other) if factor else 0.0

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Any:
        return self * -1

    def __abs__(self) -> Any:
        return -self if self < 0 else self

    def __sub__(self, other: Any) -> Any:
        return self._moved(self.scale, self.shift - self._number(other), other)

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> Any:
        factor = 1 / self._number(other)
        return self._moved(self.scale * factor, self.shift * factor, other)

    def __floor__(self) -> int:
        ends = [self.scale * end + self.shift for end in self.ends]
        low, high = math.floor(min(ends)), math.ceil(max(ends))
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if self < middle else (middle, high)
        return low

    def __ceil__(self) -> int:
        return math.floor(self) + 1

    def __int__(self) -> int:
        return (whole := math.floor(self)) + int(whole < 0)

    __trunc__ = __int__

    def __floordiv__(self, other: Any) -> float:
        return float(math.floor(self / other))

    def __round__(self, digits: int | None = None) -> float:
        if digits is None:
            return math.floor(self + Fraction(1, 2))
        unit = Fraction(10) ** -digits
        return float(round(self / unit) * unit)

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        """Handle operators whose left operand is NumPy's, which calls this method first."""
        if ufunc not in _OPERATORS or method != "__call__" or options:
            self._refuse()
        own = self * _NUMPYS_ONE
        first, second = (
            own if it is self else it if np.ndim(it) else np.asarray(it).item() for it in operands
        )
        if isinstance(first, np.ndarray):
            return np.array([_OPERATORS[ufunc](each, self) for each in first.tolist()])
        return _OPERATORS[ufunc](first, second)

    def _moved(self, scale: Fraction, shift: Fraction, by: Any) -> "Uniform":
        is_numpys = self.is_numpys or isinstance(by, np.generic)
        return Uniform(self.rng, self.ends, scale, shift, is_numpys)

    def _truth(self, answer: bool, other: Any) -> Any:
        return np.bool_(answer) if self.is_numpys or isinstance(other, np.generic) else answer

    def _number(self, other: Any) -> Fraction:
        if type(other) is Uniform or not isinstance(other, _NUMBERS):
            self._refuse()
        number: Any = other.item() if isinstance(other, np.generic) else other
        return self.rng._exactly(number)

    def _refuse(self, *_: Any) -> NoReturn:
        self.rng._refuse()

    __float__ = __hash__ = __repr__ = __format__ = __pow__ = __rpow__ = _refuse
    __mod__ = __rmod__ = __rtruediv__ = __rfloordiv__ = __divmod__ = __rdivmod__ = _refuse

    def __deepcopy__(self, memo: Any) -> "Uniform":
        return self

    __copy__ = __pos__ = lambda self: self

    def __getattr__(self, name: str) -> NoReturn:
        """Refuse methods such as `.log()`, which NumPy calls on the items of an object array."""
        if name.startswith("_") or name in ("ndim", "dtype", "shape"):
            raise AttributeError(name)
        self._refuse()


_OPERATORS: dict[Any, Any] = {
    **{np.less: operator.lt, np.less_equal: operator.le},
    **{np.greater: operator.gt, np.greater_equal: operator.ge},
    **{np.add: operator.add, np.subtract: operator.sub, np.multiply: operator.mul},
}
