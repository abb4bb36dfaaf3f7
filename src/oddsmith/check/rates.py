"""Checks that an event happens as often as it should."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from oddsmith.check.decision import (
    ALPHA,
    POWER,
    CheckOptions,
    Evidence,
    checked_method,
    critical_z,
    judge,
    number,
    rejudged,
    without_data,
)
from oddsmith.check.verdicts import Verdict
from oddsmith.errors import InputError, whole_number
from oddsmith.stats.bounds import betting
from oddsmith.stats.intervals import clopper_pearson
from oddsmith.stats.moments import Interval

METHODS = ("binomial", "betting", "normal")


def rate(
    hits: int,
    trials: int,
    expected: float,
    *,
    alpha: float = ALPHA,
    delta: float = 0,
    delta_source: str | None = None,
    detect: float | None = None,
    bounds: tuple[float, float] | None = None,
    method: str | None = None,
    name: str = "rate",
) -> Verdict:
    """Check a count of hits by the exact binomial test, which holds however rare they are.

    `method="normal"`, here as for `mean`, is the textbook rule |estimate - theory| <= z SE + delta.
    It fails correct code far too often if hits are rare or the data is skewed.

    >>> rate(0, 20, 0.15).status
    'pass'
    """
    terms, count = (
        CheckOptions(name, alpha, delta, delta_source, detect),
        whole_number("trials", trials, 0),
    )
    if not 0 <= number("expected", expected) <= 1:
        raise InputError(f"expected is {expected!r}, but must be from 0 to 1. Write 15 % as 0.15.")
    if bounds is not None and not np.array_equal(bounds, (0, 1)):
        raise InputError(f"bounds is {bounds!r}, but a hit is always 0 or 1. Leave it out.")
    given = (
        whole_number("hits", hits, 0, count),
        count,
        float(expected),
        checked_method(method, METHODS),
    )
    if not count:
        return without_data(terms, "inconclusive", "There are no trials to check.")
    return judge_rate(*given, terms)


def rate_interval(hits: int, trials: int, method: str | None, alpha: float) -> Interval:
    if method == "betting":
        values = np.array([0.0, 1.0])
        return betting(values, values, np.array([trials - hits, hits], float), (0, 1), alpha)
    if method == "normal":
        margin = critical_z(alpha) * math.sqrt(hits * (trials - hits) / trials**3)
        return hits / trials - margin, hits / trials + margin
    return clopper_pearson(hits, trials, 1 - alpha)


def tail_chance(hits: int, trials: int, chance: float) -> float:
    """The one-sided binomial p-value: the smaller of P(X <= hits) and P(X >= hits)."""
    at_most = special.betaincc(hits + 1, trials - hits, chance) if hits < trials else 1
    at_least = special.betainc(hits, trials - hits + 1, chance) if hits else 1
    return float(min(at_most, at_least))


def judge_rate(
    hits: int,
    trials: int,
    expected: float,
    method: str | None,
    terms: CheckOptions,
    needs_precision: bool = False,
) -> Verdict:
    is_impossible = (expected == 0 and hits > 0) or (expected == 1 and hits < trials)
    evidence = Evidence(
        *(hits / trials, expected, trials, math.sqrt(hits * (trials - hits) / trials**3)),
        method=method or "binomial",
        interval=partial(rate_interval, hits, trials, method),
        impossible=f"The theory rules out {hits:,} in {trials:,}." if is_impossible else None,
        needs_precision=needs_precision,
        detectable=partial(_detectable, trials, expected) if method in (None, "binomial") else None,
    )
    verdict = judge(evidence, terms)
    if verdict.trials_needed and terms.detect:  # the hits seen may be too few to show the spread
        spread = 2 * critical_z(terms.alpha) / (terms.detect - terms.delta)
        needed = max(verdict.trials_needed, math.ceil(spread**2 * expected * (1 - expected)))
        verdict = replace(verdict, trials_needed=needed)
    decide = partial(judge_rate, hits, trials, expected, method, needs_precision=needs_precision)
    again = partial(rejudged, decide, terms)
    return replace(verdict, p_value=min(1, 2 * tail_chance(hits, trials, expected)), again=again)


def _detectable(trials: int, expected: float, terms: CheckOptions) -> float:
    """The least bias that is caught 9 times in 10, in whichever direction is harder to catch.

    A direction in which no count could fail is left out.
    """
    sides = (_excess(trials, chance, terms) for chance in (expected, 1 - expected))
    return max((each for each in sides if each < math.inf), default=math.inf)


def _excess(trials: int, expected: float, terms: CheckOptions) -> float:
    """How far the true rate must lie above `expected` for the test to fail 9 times in 10."""
    allowed, passing, failing = min(1, expected + terms.delta), 0, trials + 1
    while failing - passing > 1:
        hits = (passing + failing) // 2
        is_rare = special.betainc(hits, trials - hits + 1, allowed) < terms.alpha / 2
        passing, failing = (passing, hits) if is_rare else (hits, failing)
    if failing > trials:
        return math.inf
    return float(special.betaincinv(failing, trials - failing + 1, POWER)) - expected
