"""How many trials a check needs."""

import math
from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
from scipy.special import ndtri

from oddsmith.check.decision import ALPHA, CheckOptions, checked_method, critical_z, number
from oddsmith.check.inputs import table_of
from oddsmith.check.means import METHODS
from oddsmith.errors import InputError, yes_or_no
from oddsmith.simulation.estimates import Estimate, Output
from oddsmith.solver.results import Distribution
from oddsmith.stats.intervals import gaffke
from oddsmith.stats.moments import Floats, Interval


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
    """The trials that a check needs to catch a bias of `detect`, with probability 1 - `beta`.

    >>> trials_needed(32.6, detect=0.01)
    404999507

    Give a trial's standard deviation, or a run, an exact result or a table, or else a `rate`. A
    rare jackpot needs more trials than the standard deviation suggests, and a run or a table lets
    this allow for one. Give the check's `method` too: a mean against a table uses "chernoff".

    With `to_pass`, the result is the trials at which a check with `detect` passes correct code
    with probability 1 - `alpha`.
    """
    CheckOptions("", alpha, delta, delta_source or "not needed here", number("detect", detect))
    if not 0 < number("beta", beta) < 1:
        raise InputError(f"beta is {beta!r}, but must be a chance between 0 and 1.")
    if (rate is None) == (standard_deviation is None):
        raise InputError("Give either the standard deviation of a trial, or a rate.")
    if rate is not None and not 0 <= number("rate", rate) <= 1:
        raise InputError(f"rate is {rate!r}, but must be from 0 to 1. Write 15 % as 0.15.")
    # A biased rate has a different variance, and the larger of the two is the safe one.
    nearer = None if rate is None else min(0.5, min(rate, 1 - rate) + detect)
    spread = _spread(standard_deviation) if nearer is None else math.sqrt(nearer * (1 - nearer))
    widths = {"chernoff": 2, "betting": 48}
    method = checked_method(method, (*METHODS, "binomial"))
    width = (
        math.sqrt(2 * math.log(widths[method] / alpha)) if method in widths else critical_z(alpha)
    )
    power = critical_z(alpha) if yes_or_no("to_pass", to_pass) else float(ndtri(1 - beta))
    trials = max(1, math.ceil(((width + power) * spread / (detect - delta)) ** 2))
    if rate is None and method != "normal" and (shape := _shape(standard_deviation)):
        return _allowing_for_skew(*shape, trials, (detect - delta) / (width + power), alpha)
    return trials


def _spread(given: Any) -> float:
    given = getattr(given, "standard_deviation", given)
    if isinstance(given, Sequence | np.ndarray) and not isinstance(given, str):
        raise InputError(
            "A sequence could be samples or weights. Give the samples' standard deviation, or a "
            "mapping from outcomes to their chances."
        )
    if hasattr(given, "__len__"):
        values, chances = table_of(given).arrays()
        return math.sqrt((values - values @ chances) ** 2 @ chances)
    if number("standard_deviation", given) < 0:
        raise InputError(f"standard_deviation is {given!r}, but cannot be negative.")
    return float(given)


def _shape(given: Any) -> tuple[Floats, Floats, Interval] | None:
    """The outcomes, their chances and their range, or None if only the spread is known."""
    if isinstance(given, Output) and not (given.scheme or given.controls):
        counts = given.as_number().counts.counts
        return given.counts.middles, counts / counts.sum(), given.range[:2]
    if isinstance(given, Estimate) or not (isinstance(given, Distribution | Sized)):
        return None
    values, chances = table_of(given).arrays()
    return values, chances / chances.sum(), (values.min(), values.max())


def _allowing_for_skew(
    values: Floats, chances: Floats, bounds: Interval, trials: int, error: float, alpha: float
) -> int:
    """Raise `trials` until the longer side of a typical Gaffke interval is z * `error`.

    In a game whose jackpot was due 140 times, a size from the standard deviation alone missed 1
    bias in 3, where it promised 1 in 10.
    """
    mean = float(values @ chances)
    while True:
        low, high = gaffke(values, chances * trials, bounds, 1 - alpha)
        excess = max(mean - low, high - mean) / (critical_z(alpha) * error)
        if not 1.0001 < excess < math.inf or trials > 1e18:
            return trials
        # No margin shrinks faster than 1 / trials, so this cannot overshoot.
        trials = math.ceil(trials * excess)
