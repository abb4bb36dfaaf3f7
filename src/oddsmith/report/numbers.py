"""Formats numbers to the digits that are significant."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal

from oddsmith.stats.moments import Interval

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95, 0.99)  # that results show
_ROOMY = Context(prec=500)


def with_interval(mean: float, interval: Interval) -> tuple[str, str, str]:
    """A mean and its interval's ends as text, to two digits of the distance to the nearer end.

    The ends are rounded outward, so the printed interval contains the computed one.
    """
    low, high = interval
    gaps = [gap for gap in (mean - low, high - mean) if 0 < gap < math.inf]
    if not gaps:
        return plain(mean), plain(low), plain(high)
    last_digit = Decimal(1).scaleb(math.floor(math.log10(min(gaps))) - 1)
    roundings = ROUND_HALF_EVEN, ROUND_FLOOR, ROUND_CEILING
    numbers = [
        each.quantize(last_digit, rounding, _ROOMY) if each.is_finite() else each
        for each, rounding in zip(map(_decimal, (mean, low, high)), roundings, strict=True)
    ]
    form = "e" if max(abs(it) for it in numbers if it.is_finite()) < Decimal("1e-6") else ",f"
    a, b, c = (f"{it:{form}}" if it and it.is_finite() else plain(float(it) + 0) for it in numbers)
    return a, b, c


def _decimal(value: float) -> Decimal:
    return Decimal(repr(float(value)))


def rounded_down(value: float, digits: int) -> float:
    """A number rounded down to so many digits, for a statement such as "over 560 million"."""
    return float(Context(digits, ROUND_FLOOR).create_decimal(f"{value:.12g}"))


def plain(value: float, digits: int = 12) -> str:
    if math.isfinite(value) and 10**digits <= abs(value) < 1e15:
        return f"{round(float(f'{value:.{digits}g}')):,}"
    return f"{value:,.{digits}g}"


def share(fraction: float) -> str:
    """A percentage, or "1 in N" where that reads better."""
    if 0 < fraction < 1e-4:
        return f"1 in {plain(1 / fraction, 2)}"
    digits = (
        2 if fraction <= 0.9999 or fraction == 1 else 1 - math.floor(math.log10(1 - fraction)) - 2
    )
    return f"{100 * fraction:.{digits}f} %"


def roughly(count: float) -> str:
    """A large count in words, such as 310 million."""
    for size, word in ((1e12, "trillion"), (1e9, "billion"), (1e6, "million")):
        if count >= size:
            return f"{plain(count / size, 2)} {word}"
    return plain(count, 2)


def parameter_value(value: float) -> str:
    return plain(value, 7)


def parameter_values(parameters: dict[str, float]) -> str:
    """A tune's result in one line."""
    if len(parameters) > 3:
        return f"{len(parameters):,} parameters tuned"
    return ", ".join(f"{name} = {parameter_value(value)}" for name, value in parameters.items())
