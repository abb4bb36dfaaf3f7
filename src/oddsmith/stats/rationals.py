"""Reads a number as the fraction that its author meant, such as 1/10 for 0.1."""

import math
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Rational
from typing import Any

from gmpy2 import mpq

_UNITS = 8  # the error, in ulps, that a few operations on floats may cause
# Every float has some fraction within that error. So a fraction is accepted only if it is unlikely
# to be there by chance: its numerator times its denominator is small, or it is a short decimal.
_MOST_SIMPLE, _MOST_DIGITS = 2**40, 12


class Rationals:
    """Reads numbers as fractions, and keeps an example of a float that had no simple one."""

    def __init__(self) -> None:
        self.inexact: dict[str, float] = {}  # such a float for each `role` given to `of`

    def of(self, number: Any, role: str) -> mpq:
        if isinstance(number, Integral):
            return mpq(int(number))
        if isinstance(number, Rational | Decimal):
            return mpq(*Fraction(number).as_integer_ratio())
        simple = simple_fraction(value := float(number))
        if simple is None:
            self.inexact.setdefault(role, value)
        return mpq(value if simple is None else simple)


def simple_fraction(value: float) -> mpq | None:
    """0.006 is 3/500, and 0.6659999999999999 is 333/500. None where nothing simple is near."""
    if value.is_integer():
        return mpq(value)
    size, slack = mpq(abs(value)), _UNITS * mpq(math.ulp(value))
    simplest = _simplest_between(max(size - slack, size / 2), size + slack)
    if simplest.numerator * simplest.denominator <= _MOST_SIMPLE:
        return simplest if value > 0 else -simplest
    if len((typed := Decimal(repr(value))).as_tuple().digits) <= _MOST_DIGITS:
        return mpq(*typed.as_integer_ratio())
    return None


def _simplest_between(low: mpq, high: mpq) -> mpq:
    """The fraction of least denominator in a positive range, by its continued fraction."""
    whole = math.ceil(low)
    if whole <= high:
        return mpq(whole)
    return whole - 1 + 1 / _simplest_between(1 / (high - whole + 1), 1 / (low - whole + 1))


def as_fraction(number: mpq) -> Fraction:
    return Fraction(int(number.numerator), int(number.denominator))
