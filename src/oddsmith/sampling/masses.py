"""Scales weights to masses: whole numbers totalling under 2**64, which methods draw from exactly.

If no such numbers are in the weights' exact ratio, the weights are scaled to total nearly 2**64 and
rounded. Each rounding carries its remainder to the next. So every mass and the total are off by
less than 1, every probability by less than 2**-62, and a zero stays zero.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.jit import kernel
from oddsmith.random.native import wide_product
from oddsmith.sampling.weights import Ratio, Weights

Words = NDArray[np.uint64]

_MOST_EXACT = 2**63
# Rounded masses total this much less than 2**64, which exceeds the error of summing 2**28 floats.
_GAP = 2**40


class Masses(NamedTuple):
    """Whole-number weights, and whether their probabilities are to be reported as Fractions."""

    values: Words
    exact: bool


def to_masses(weights: Weights, lowest_terms: bool = False) -> Masses:
    """Scale weights to masses. `lowest_terms` reads floats as exact fractions, which is slower."""
    values = weights.values
    if values.dtype == np.uint64:
        reduced = values // _common_divisor(values)
        if reduced.sum(dtype=float) < _MOST_EXACT / 2:
            return Masses(reduced, exact=True)
    if values.dtype == float and not (lowest_terms and _may_be_simple(values)):
        return Masses(_round_floats(values, math.frexp(values.max())[1]), exact=False)
    ratios = list(map(Fraction, values.tolist())) if values.dtype == float else values.tolist()
    if whole := _in_lowest_terms(ratios):
        return Masses(np.array(whole, np.uint64), exact=not weights.has_floats)
    return Masses(_round_ratios(ratios), exact=False)


def _may_be_simple(values: NDArray[Any]) -> bool:
    """Whether the first few floats are in a ratio of small whole numbers.

    This avoids turning millions of floats into fractions for nothing.
    """
    whole = _in_lowest_terms(list(map(Fraction, values[values > 0][:64].tolist())))
    return whole is not None and sum(whole) < 2**32


def _in_lowest_terms(ratios: Sequence[Ratio]) -> list[int] | None:
    """The least whole numbers in the same proportion, if they total at most 2**63."""
    denominators = {each.denominator for each in ratios if each}
    common, limit = 1, min(denominators) * _MOST_EXACT  # past this, some number would be too large
    for denominator in denominators:
        if (common := math.lcm(common, denominator)) > limit:
            return None
    whole = [each.numerator * (common // each.denominator) for each in ratios]
    divisor = math.gcd(*whole)
    return [each // divisor for each in whole] if sum(whole) // divisor <= _MOST_EXACT else None


def _round_ratios(ratios: Sequence[Ratio]) -> Words:
    largest = max(
        each.numerator.bit_length() - each.denominator.bit_length() for each in ratios if each
    )
    up, down = max(0, 160 - largest), max(0, largest - 160)
    fine = [(each.numerator << up >> down) // each.denominator for each in ratios]
    total = sum(fine)
    marks = (running * (2**64 - _GAP) // total for running in accumulate(fine, initial=0))
    return np.array([after - before for before, after in pairwise(marks)], np.uint64)


@kernel
def _common_divisor(values: Words) -> np.uint64:
    divisor = np.uint64(0)
    for value in values:
        while value:
            divisor, value = value, divisor % value
        if divisor == 1:
            break
    return divisor


@kernel
def _round_floats(values: NDArray[np.float64], top: int) -> Words:
    """Masses for floats below 2**top. Each is multiplied, exactly, by the same 64-bit factor."""
    one = np.uint64(1)
    halves = 2.0 ** -(top // 2), 2.0 ** (top // 2 - top)  # 2**-top may overflow
    total = 0.0
    for value in values:
        total += value * halves[0] * halves[1]
    fraction, power = math.frexp((2.0**64 - _GAP) / total)
    factor = np.uint64(fraction * 2.0**53) << np.uint64(11)
    masses, carried = np.empty(len(values), np.uint64), np.uint64(0)
    for index, bits in enumerate(values.view(np.uint64)):
        exponent: Any = np.int64(bits >> np.uint64(52)) & 2047
        digits = bits & ((one << np.uint64(52)) - one) | np.uint64(exponent > 0) << np.uint64(52)
        # The mass is (digits << 11) * factor / 2**64 / 2**drop.
        drop = 11 + 1075 - max(exponent, 1) + top - power
        whole, rest = wide_product(digits << np.uint64(11), factor)
        if drop < 0:
            whole = whole << np.uint64(-drop) | rest >> np.uint64(64 + drop)
            rest <<= np.uint64(-drop)
        elif drop >= 64:
            rest = whole >> np.uint64(drop - 64) if drop < 128 else np.uint64(0)
            whole = np.uint64(0)
        elif drop:
            rest = whole << np.uint64(64 - drop) | rest >> np.uint64(drop)
            whole >>= np.uint64(drop)
        carried += rest
        masses[index] = whole + np.uint64(carried < rest)
    return masses
