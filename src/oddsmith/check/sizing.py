"""How many trials a check needs."""

import math
from typing import Any

from scipy.special import ndtri

from oddsmith.check.data import table_of
from oddsmith.check.judging import ALPHA, Terms, chosen, number, z_of
from oddsmith.check.means import METHODS
from oddsmith.errors import InputError


def trials_needed(
    standard_deviation: Any = None,
    *,
    detect: float,
    rate: float | None = None,
    alpha: float = ALPHA,
    beta: float = 0.1,
    delta: float = 0,
    delta_source: str | None = None,
    method: str | None = None,
    to_pass: bool = False,
) -> int:
    """The trials that fail a bias of `detect`, but for a chance `beta`.

    >>> trials_needed(32.6, detect=0.01)
    405013...

    Give the SD of a trial, or a run, an exact result or a table that has it; or else the `rate`.
    With `to_pass`, it is the trials at which a check with `detect` passes correct code but for a
    chance `alpha`. Where a jackpot would come up only a few times in so many, add a margin.
    """
    Terms("", alpha, delta, delta_source or "not needed here", detect)
    if not 0 < number("beta", beta) < 1:
        raise InputError(f"beta is {beta!r}, but must be a chance between 0 and 1.")
    if (rate is None) == (standard_deviation is None):
        raise InputError("Give either the standard deviation of a trial, or a rate.")
    if rate is not None and not 0 <= number("rate", rate) <= 1:
        raise InputError(f"rate is {rate!r}, but must be from 0 to 1. Write 15 % as 0.15.")
    # A biased rate has another spread, and the wider of the two is the safe one.
    nearer = None if rate is None else min(0.5, min(rate, 1 - rate) + detect)
    spread = _spread(standard_deviation) if nearer is None else math.sqrt(nearer * (1 - nearer))
    widths = {"chernoff": 2, "betting": 48}
    method = chosen(method, (*METHODS, "binomial"))
    width = math.sqrt(2 * math.log(widths[method] / alpha)) if method in widths else z_of(alpha)
    power = z_of(alpha) if to_pass else float(ndtri(1 - beta))
    return max(1, math.ceil(((width + power) * spread / (detect - delta)) ** 2))


def _spread(given: Any) -> float:
    given = getattr(given, "standard_deviation", given)
    if hasattr(given, "__len__"):
        values, chances = table_of(given).arrays()
        return math.sqrt((values - values @ chances) ** 2 @ chances)
    if number("standard_deviation", given) < 0:
        raise InputError(f"standard_deviation is {given!r}, but cannot be negative.")
    return float(given)
