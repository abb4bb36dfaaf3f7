"""Turns a confidence interval into a verdict.

A check fails if the interval misses the theory by more than `delta`. With `detect`, it passes only
if the whole interval lies within `detect` of the theory, and is otherwise inconclusive. Without
`detect`, a mean passes only if its interval lies between zero and double the theory.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

from scipy.special import ndtri

from oddsmith.check.verdicts import Verdict
from oddsmith.errors import InputError, suggestion
from oddsmith.report.status import Status
from oddsmith.stats.moments import Interval
from oddsmith.stats.tails import Tail, Tails

ALPHA, LEAST_ALPHA, POWER = 1e-6, 1e-14, 0.9
# The `repeat` of a check that drew nothing itself. It is stored, but not worth showing.
SAME_DATA = "Repeat it on the same data."


@dataclass(frozen=True)
class CheckOptions:
    """The options that every statistical check takes, validated on construction."""

    name: str
    alpha: float
    delta: float
    delta_source: str | None
    detect: float | None

    def __post_init__(self) -> None:
        object.__setattr__(self, "alpha", number("alpha", self.alpha))
        if not LEAST_ALPHA <= self.alpha <= 0.5:
            raise InputError(
                f"alpha is {self.alpha!r}, but must be a false-alarm rate from {LEAST_ALPHA} to "
                "0.5."
            )
        if number("delta", self.delta) < 0:
            raise InputError(f"delta is {self.delta!r}, but cannot be negative.")
        if self.delta and not (isinstance(self.delta_source, str) and self.delta_source.strip()):
            raise InputError(
                f"delta is {self.delta!r}, so it needs a delta_source that says why the theory may "
                "be that far off, such as 'published to 4 digits'. Noise needs no delta."
            )
        if self.detect is not None and number("detect", self.detect) <= self.delta:
            raise InputError(
                f"detect is {self.detect!r}, but must be above delta ({self.delta!r}): it is the "
                "least bias worth catching."
            )


class Evidence(NamedTuple):
    """What `judge` needs to know about the data: an estimate, and its interval at any alpha."""

    estimate: float
    expected: float
    trials: int
    standard_error: float
    method: str
    interval: Callable[[float], Interval]  # takes alpha
    repeat: str = SAME_DATA
    caveat: str | None = None
    impossible: str | None = None  # a message, if an outcome came up that the theory rules out
    # Must be near the theory too, for a pass.
    second_interval: Callable[[float], Interval] | None = None
    # Gives a message if an unseen outcome could explain the gap, which is then inconclusive.
    explanation: Callable[[CheckOptions], str | None] | None = None
    needs_precision: bool = False  # whether a pass must rule out zero and double the theory
    # The least bias that would be caught, where that is known better than from the interval.
    detectable: Callable[[CheckOptions], float] | None = None
    tails: Tails | None = None  # the scout's, which tell what a longer run would meet


def number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} is {value!r:.60}, but must be a finite number.")
    return float(value)


def checked_method(method: str | None, known: tuple[str, ...]) -> str | None:
    """Return `method`, after checking that it is None or one of `known`."""
    if method is not None and method not in known:
        advice = suggestion(str(method), known)
        raise InputError(f"method is {method!r}, which does not apply here. {advice}")
    return method


def critical_z(alpha: float) -> float:
    """The two-sided critical value of the normal distribution."""
    return -float(ndtri(alpha / 2))


def without_data(terms: CheckOptions, status: Status, reason: str) -> Verdict:
    return Verdict(status, "statistical", reason=reason, **vars(terms))


def status_of(interval: Interval, expected: float, terms: CheckOptions) -> Status:
    (low, high), slack = interval, terms.delta + 1e-14 * abs(expected)  # for rounding
    if low > expected + slack or high < expected - slack:
        return "fail"
    limit = math.inf if terms.detect is None else terms.detect
    return "pass" if expected - limit < low and high < expected + limit else "inconclusive"


def judge(evidence: Evidence, terms: CheckOptions) -> Verdict:
    estimate, expected, trials, error = evidence[:4]
    low, high = interval = evidence.interval(terms.alpha)
    status, margin, z = (
        status_of(interval, expected, terms),
        max(estimate - low, high - estimate),
        critical_z(terms.alpha),
    )
    widest, needed = margin, None
    explanation = evidence.explanation(terms) if status == "fail" and evidence.explanation else None
    loosest = abs(expected) + terms.delta if evidence.needs_precision and expected else None
    detect = terms.detect or loosest
    if status != "fail" and detect:
        # Without `detect`, only what the data itself shows counts, and not what the theory implies.
        second = evidence.second_interval(terms.alpha) if evidence.second_interval else interval
        is_near = expected - detect < second[0] and second[1] < expected + detect
        is_sure = not terms.detect or status_of(second, expected, terms) == "pass"
        status = status if is_near and is_sure else "inconclusive"
        widest = max(margin * bool(terms.detect), estimate - second[0], second[1] - estimate)
    if status == "inconclusive" and detect and math.isfinite(widest):
        needed = _to_pass(trials, widest, z * error, detect - terms.delta)
        for tail in evidence.tails or ():
            needed = max(needed, _to_pass_with(tail, evidence, terms.alpha, detect - terms.delta))
    detectable = terms.delta + margin * (1 + float(ndtri(POWER)) / z)
    if evidence.detectable:
        detectable = evidence.detectable(terms)
    is_beyond_noise = abs(estimate - expected) > terms.delta + z * error > terms.delta
    reasons = {
        "fail": "The estimate is further from the theory than chance allows.",
        "pass": f"Any bias is under {terms.detect:.3g}."
        if terms.detect
        else _unproven(detectable, is_beyond_noise),
        "inconclusive": _undecided(terms.detect) if needed else "There is too little data to tell.",
    }
    return Verdict(
        "fail" if evidence.impossible else "inconclusive" if explanation else status,
        "statistical",
        reason=evidence.impossible or explanation or reasons[status],
        repeat=evidence.repeat,
        caveat=None if explanation else evidence.caveat,
        estimate=estimate,
        expected=expected,
        trials=trials,
        standard_error=error,
        interval=interval,
        method=evidence.method,
        threshold=terms.delta + (estimate - low if estimate > expected else high - estimate),
        detectable=detectable,
        trials_needed=needed,
        again=partial(rejudged, partial(judge, evidence), terms),
        **vars(terms),
    )


def _undecided(detect: float | None) -> str:
    if detect:
        return f"The data neither shows a bias nor rules out one of {detect:.3g}."
    return "The interval is so wide that the mean could be zero, or double the theory."


def _unproven(detectable: float, is_beyond_noise: bool) -> str:
    """The reason for a pass without `detect`, which means only that no bias was shown."""
    if is_beyond_noise:
        return "The gap is large, but rare outcomes could explain it. More trials would tell."
    size = f"under {detectable:.2g}" if detectable < math.inf else "of any size"
    return f"No bias is shown, though one {size} could be missed."


def rejudged(
    decide: Callable[[CheckOptions], Verdict], terms: CheckOptions, alpha: float
) -> Verdict:
    return decide(replace(terms, alpha=alpha))


def _to_pass(trials: int, margin: float, noise: float, room: float) -> int:
    """The trials at which correct code is inconclusive as seldom as it fails.

    The estimate may stray by `noise`, and its interval must still fit within `room`. The part of
    the margin that is due to noise shrinks as 1 / sqrt(trials). The rest allows for unseen
    outcomes, and shrinks as 1 / trials.
    """
    rest = max(0, margin - noise) if noise > 0 else margin
    noise = noise + min(noise, margin) if noise > 0 else 0
    root = (noise + math.sqrt(noise**2 + 4 * room * rest)) / (2 * room)
    return math.ceil(trials * max(root**2, 1.1))


def _to_pass_with(tail: Tail, evidence: Evidence, alpha: float, room: float) -> int:
    """As `_to_pass`, given rare outcomes that may not have come up yet.

    Their share of the margin does not shrink until the run is long enough to meet them, and then
    they add noise. So each cut that leaves room is tried.
    """
    trials, z = evidence.trials, critical_z(alpha)

    def needed(cut: float, excess: float) -> int:
        noise = z * max(math.sqrt(tail.square(cut) / trials), evidence.standard_error)
        rest = -math.log(alpha / 2) * (cut - tail.values[0]) / trials
        return _to_pass(trials, noise + rest, noise, room - excess)

    return min(needed(*each) for each in zip(*tail.cuts(alpha / 2), strict=True) if each[1] < room)
