"""The functions of `math` that are loops or formulas rather than calls of the C library."""

import math
from collections.abc import Callable, Iterable
from operator import index
from typing import Any

from oddsmith.compiler.core.intrinsics import product_error, require

_RADIANS_PER_DEGREE = math.pi / 180
_DEGREES_PER_RADIAN = 180 / math.pi


def _natural(value: int) -> int:
    if (number := index(value)) < 0:
        raise ValueError
    return number


def _real(value: float) -> float:
    if isinstance(value, str):  # `float` would parse it, but `math` refuses it
        raise TypeError
    return float(value)


def moderate(value: float) -> float:
    """The value as a float. Hands the trial over if its products could overflow or underflow."""
    x = _real(value)
    require(x == 0 or 1e-100 < abs(x) < 1e100, "needs exact arithmetic on a huge or tiny float")
    return x


def two_sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum, and exactly what the rounding lost (Knuth's TwoSum)."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def _euclid(a: int, b: int) -> int:
    while b:
        a, b = b, a % b
    return a


def gcd(*integers: int) -> int:
    result = 0
    for each in integers:
        result = _euclid(abs(index(each)), result)
    return result


def lcm(*integers: int) -> int:
    result = 1
    for each in integers:
        number = abs(index(each))
        result = result // _euclid(result, number) * number if number else 0
    return result


def isqrt(n: int, /) -> int:
    number = _natural(n)
    root = int(math.sqrt(number))  # within 64 bits, this is right or one too many
    return root - 1 if root * root > number else root


def factorial(n: int, /) -> int:
    result = 1
    for factor in range(_natural(n), 1, -1):
        result *= factor
    return result


def perm(n: int, k: int | None = None, /) -> int:
    items, chosen = index(n), index(n if k is None else k)
    if _natural(items) < _natural(chosen):
        return 0
    result = 1
    for factor in range(items, items - chosen, -1):
        result *= factor
    return result


def comb(n: int, k: int, /) -> int:
    items, chosen = index(n), index(k)
    if _natural(items) < _natural(chosen):
        return 0
    result = 1
    for step in range(1, min(chosen, items - chosen) + 1):
        # Dividing first keeps every result that fits in 64 bits from overflowing on the way.
        quotient, remainder = divmod(result, step)
        factor = items - step + 1
        result = quotient * factor + remainder * factor // step
    return result


def radians(x: float, /) -> float:
    return _real(x) * _RADIANS_PER_DEGREE


def degrees(x: float, /) -> float:
    return _real(x) * _DEGREES_PER_RADIAN


def isclose(a: float, b: float, *, rel_tol: float = 1e-09, abs_tol: float = 0.0) -> bool:
    x, y, relative, absolute = _real(a), _real(b), _real(rel_tol), _real(abs_tol)
    if relative < 0 or absolute < 0:
        raise ValueError
    if x == y or math.isinf(x) or math.isinf(y):
        return x == y
    gap = abs(x - y)
    return gap <= abs(relative * x) or gap <= abs(relative * y) or gap <= absolute


def fsum(values: Iterable[float], /) -> float:
    """The correctly rounded sum, from Shewchuk's expansions."""
    parts: list[float] = []  # partial sums, rising in size, whose bits do not overlap
    for value in values:
        carry = _real(value)
        require(abs(carry) < 1e290, "calls fsum with a huge number or a NaN")
        kept = 0
        for position in range(len(parts)):
            carry, lost = two_sum(carry, parts[position])
            if lost:
                parts[kept] = lost
                kept += 1
        while len(parts) > kept:
            parts.pop()
        parts.append(carry)
    total = lost = 0.0
    while parts and not lost:
        total, lost = two_sum(total, parts.pop())
    # If that last rounding was a tie, the sign of the remaining parts breaks it.
    if parts and (parts[-1] < 0) == (lost < 0) and (total + 2 * lost) - total == 2 * lost:
        return total + 2 * lost
    return total


def _norm(coordinates: Iterable[float]) -> float:
    """The correctly rounded length. CPython's is too, unless it lies very near a tie."""
    high = low = 0.0
    for coordinate in coordinates:
        x = moderate(coordinate)
        high, lost = two_sum(high, x * x)
        low += lost + product_error(x, x)
    if high == 0:
        return 0.0
    root = math.sqrt(high)
    newton_step = (high - root * root - product_error(root, root) + low) / (2 * root)
    result = root + newton_step * (1 - 1e-9)
    require(
        result == root + newton_step * (1 + 1e-9), "computes a distance too near a rounding tie"
    )
    return result


def hypot(*coordinates: float) -> float:
    return _norm(coordinates)


def dist(p: Any, q: Any, /) -> float:
    require(
        isinstance(p, (tuple, list)) and isinstance(q, (tuple, list)),
        "calls dist with points that are not tuples or lists",
    )
    if len(p) != len(q):
        raise ValueError
    return _norm(_real(p[axis]) - _real(q[axis]) for axis in range(len(p)))


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    math.comb: comb,
    math.degrees: degrees,
    math.dist: dist,
    math.factorial: factorial,
    math.fsum: fsum,
    math.gcd: gcd,
    math.hypot: hypot,
    math.isclose: isclose,
    math.isqrt: isqrt,
    math.lcm: lcm,
    math.perm: perm,
    math.radians: radians,
}
