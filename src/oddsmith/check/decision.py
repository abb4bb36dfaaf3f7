"""From an interval to a verdict.

It fails if the interval misses the theory by more than `delta`. With `detect`, it passes only if
the whole interval lies that near the theory, and is otherwise inconclusive. Without, a mean
must at least be pinned between zero and double the theory.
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

ALPHA, LEAST_ALPHA, POWER = 1e-6, 1e-14, 0.9
SAME_DATA = "Repeat it on the same data."


@dataclass(frozen=True)
class Terms:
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
    estimate: float
    expected: float
    trials: int
    standard_error: float
    method: str
    interval: Callable[[float], Interval]  # of alpha
    repeat: str = SAME_DATA
    caveat: str | None = None
    impossible: str | None = None  # what was seen that the theory rules out
    second_interval: Callable[[float], Interval] | None = None  # which a pass needs too
    excuse: Callable[[Terms], str | None] | None = None  # for a gap, which then proves nothing
    needs_pinning: bool = False  # whether a pass must rule out zero and double the theory


def number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} is {value!r:.60}, but must be a finite number.")
    return float(value)


def chosen(method: str | None, known: tuple[str, ...]) -> str | None:
    if method is not None and method not in known:
        advice = suggestion(str(method), known)
        raise InputError(f"method is {method!r}, which does not apply here. {advice}")
    return method


def z_of(alpha: float) -> float:
    return -float(ndtri(alpha / 2))


def without_data(terms: Terms, status: Status, reason: str) -> Verdict:
    return Verdict(status, "statistical", reason=reason, **vars(terms))


def status_of(interval: Interval, expected: float, terms: Terms) -> Status:
    (low, high), slack = interval, terms.delta + 1e-14 * abs(expected)  # for rounding
    if low > expected + slack or high < expected - slack:
        return "fail"
    limit = math.inf if terms.detect is None else terms.detect
    return "pass" if expected - limit < low and high < expected + limit else "inconclusive"


def judge(evidence: Evidence, terms: Terms) -> Verdict:
    estimate, expected, trials, error = evidence[:4]
    low, high = interval = evidence.interval(terms.alpha)
    status, margin, z = (
        status_of(interval, expected, terms),
        max(estimate - low, high - estimate),
        z_of(terms.alpha),
    )
    widest, needed = margin, None
    excuse = evidence.excuse(terms) if status == "fail" and evidence.excuse else None
    loosest = abs(expected) + terms.delta if evidence.needs_pinning and expected else None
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
    detectable = terms.delta + margin * (1 + float(ndtri(POWER)) / z)
    is_beyond_noise = abs(estimate - expected) > terms.delta + z * error > terms.delta
    reasons = {
        "fail": "That is further from the theory than chance allows.",
        "pass": f"Any bias is under {terms.detect:.3g}."
        if terms.detect
        else _unproven(detectable, is_beyond_noise),
        "inconclusive": _undecided(terms.detect) if needed else "There is too little data to tell.",
    }
    return Verdict(
        "fail" if evidence.impossible else "inconclusive" if excuse else status,
        "statistical",
        reason=evidence.impossible or excuse or reasons[status],
        repeat=evidence.repeat,
        caveat=None if excuse else evidence.caveat,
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
        return f"That neither shows a bias nor rules out one of {detect:.3g}."
    return "The mean is so loosely pinned that it could be zero, or double the theory."


def _unproven(detectable: float, is_beyond_noise: bool) -> str:
    """Why a check without `detect` passes, which is only for want of proof against it."""
    if is_beyond_noise:
        return "The gap is large, but rare outcomes could explain it. More trials would tell."
    size = f"under {detectable:.2g}" if detectable < math.inf else "of any size"
    return f"No bias is shown, though one {size} could be missed."


def rejudged(decide: Callable[[Terms], Verdict], terms: Terms, alpha: float) -> Verdict:
    return decide(replace(terms, alpha=alpha))


def _to_pass(trials: int, margin: float, noise: float, room: float) -> int:
    """The trials at which correct code is inconclusive as seldom as it fails.

    Its estimate may stray by the noise, and the interval must still fit. That part of the margin
    shrinks with the root of the trials. The rest allows for unseen outcomes, and shrinks faster.
    """
    rest = max(0, margin - noise) if noise > 0 else margin
    noise = noise + min(noise, margin) if noise > 0 else 0
    root = (noise + math.sqrt(noise**2 + 4 * room * rest)) / (2 * room)
    return math.ceil(trials * max(root**2, 1.1))
