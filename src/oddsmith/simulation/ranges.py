"""The range of each output: declared, or scouted."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from oddsmith.errors import InputError
from oddsmith.execution.runner import Runner
from oddsmith.model.drawing.scheme import Scheme
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.outputs import LARGEST
from oddsmith.simulation.samples import Range, RangeOrigin, Sample
from oddsmith.simulation.scouting.findings import Findings
from oddsmith.simulation.scouting.scout import scout
from oddsmith.simulation.units import Units
from oddsmith.simulation.variance.targets import Targeted
from oddsmith.stats.moments import Interval
from oddsmith.stats.summary import Summary
from oddsmith.stats.tails import Tail, Tails

Ends = tuple[float | None, float | None]
Bounds = Ends | Mapping[str | int, Ends] | Mapping[str, Ends]

_TOLERANCE = 0.01  # standard errors by which the outcomes beyond a range may move the mean
_HARMLESS = 0.05  # bounds that are so far apart, in standard errors a trial, add 5 % to an interval


def declared(bounds: Bounds | None) -> dict[str | int, Interval]:
    """The user's bounds by output. A lone pair is for the first."""
    if bounds is None:
        return {}
    given: Mapping[Any, Any] = bounds if isinstance(bounds, Mapping) else {0: bounds}
    return {output: checked_ends(ends) for output, ends in given.items()}


def checked_ends(ends: Any) -> Interval:
    if isinstance(ends, Sequence | np.ndarray) and len(ends) == 2:
        low = -math.inf if ends[0] is None else ends[0]
        high = math.inf if ends[1] is None else ends[1]
        if isinstance(low, Real) and isinstance(high, Real) and float(low) <= float(high):
            return float(low), float(high)
    raise InputError(
        f"bounds is {ends!r}, but must be the least and the greatest possible outcome, in that "
        "order, such as (0, 5000). None leaves one end to scouting."
    )


def scout_for(runner: Runner, units: Units | None) -> list[Findings]:
    interpreters = runner.model_set.interpreters
    findings = [_scout(runner, side, units) for side in range(len(interpreters))]
    # Of two designs, one may well lack the feature that the other adds.
    sides = zip(interpreters, findings, strict=True)
    aims = [(each.scheme, found.seen) for each, found in sides if isinstance(each.scheme, Targeted)]
    if aims and not any(scheme.names_any(seen) for scheme, seen in aims):
        raise aims[0][0].missed({draw for _, seen in aims for draw in seen})
    return findings


def _scout(runner: Runner, side: int, units: Units | None) -> Findings:
    interpreter, players = runner.model_set.interpreters[side], runner.players
    program, scheme = players.each[side].program if players else None, interpreter.scheme
    if program and program.is_yes_or_no and not (scheme and scheme.extras):
        tails = Tail((0.0,), (1.0,), (0.0,)), Tail((1.0,), (1.0,), (0.0,))
        return Findings(dict.fromkeys(range(interpreter.width), tails), complete=True)
    centres = units.centres[side] if units and units.is_weighted else ()
    return scout(interpreter, runner.model_set.purities[side].inventory, program, centres)


def needs_scouting(interpreters: Sequence[Interpreter], summary: Summary | None) -> bool:
    """Not where every output has bounds, unless those are loose enough to widen an interval.

    Bounds that hold every possible outcome are how to ask for a mean without an interval.
    """
    declared = [each.bounds.get(row) for each in interpreters for row in range(each.width)]
    spans = np.array([ends[1] - ends[0] if ends else math.inf for ends in declared])
    if not np.isfinite(spans).all() or summary is None or (spans >= LARGEST).all():
        return not np.isfinite(spans).all()
    sharpest = summary.units or summary
    spreads = np.sqrt(np.diag(sharpest.moments.products))  # a standard error, times the units
    return not np.all((spans.max() if summary.units else spans) <= _HARMLESS * spreads)


class Reach(NamedTuple):
    """What an interval knows of a row's rare outcomes."""

    range: Range
    tails: Tails | None


def reach_of(
    row: int, seen: Interval, standard_error: float, bounds: Interval | None, findings: Findings
) -> Reach:
    """The range leaves out what the scout found too rare to matter. It goes beyond declared bounds
    only if the scout did.
    """
    ends, tails = list[float](), list[Tail]()
    for sign, extreme, bound in zip((-1, 1), seen, bounds or (-math.inf, math.inf), strict=True):
        end = sign * (bound if math.isfinite(bound) else extreme)
        if row in findings.tails:
            tails.append(tail := _within(findings.tails[row][sign > 0], sign * bound))
            end = max(end, tail.ceiling(_TOLERANCE * np.nan_to_num(standard_error)))
        ends.append(sign * end + 0.0)
    source: RangeOrigin = "complete" if findings.complete else "scouted"
    if bounds and tuple(ends) == bounds:
        source = "declared"
    elif (
        ends[0] == ends[1]
        and ends[0] in (0, 1)
        and not findings.complete
        and not any(it.is_open for it in tails)
    ):
        return Reach(Range(0, 1, source), None)  # an event that was never seen, or never missed
    return Reach(Range(ends[0], ends[1], source), (tails[0], tails[1]) if tails else None)


def within(tails: Tails, bounds: Interval) -> Tails:
    return _within(tails[0], -bounds[0]), _within(tails[1], bounds[1])


def _within(tail: Tail, bound: float) -> Tail:
    """A bound limits a prize that was not reached, and stands for one whose size is unknown."""
    if not (prize := tail.unreached) or not math.isfinite(bound):
        return tail
    if prize.prize is None:
        return replace(tail, unreached=prize._replace(prize=abs(bound), outcome=bound))
    return replace(tail, unreached=prize._replace(outcome=min(prize.outcome, bound)))


def weighted_reach(
    row: int,
    plain: Reach,
    findings: Findings,
    scheme: Scheme,
    units: Summary,
    own: int,
    centre: float,
) -> Reach:
    """Of a unit whose trials are weighted. `row` is the scout's, and `own` that among the units.

    A prize that the scheme favours comes with a small weight, and that is what narrows the
    interval. Where the scout knows nothing, every prize counts at the greatest weight.
    """
    assert scheme.heaviest
    seen = units.least[own].value, units.greatest[own].value
    widest = (
        centre + min(plain.range.low - centre, 0) * scheme.heaviest,
        centre + max(plain.range.high - centre, 0) * scheme.heaviest,
    )
    if not plain.tails:
        return Reach(Range(min(widest[0], seen[0]), max(widest[1], seen[1]), "scouted"), None)
    tails = findings.tails[row]
    if plain.range.source == "declared":
        tails = within(tails, widest)
    if scheme.group > 1:
        # Its trials are independent, so their rare prizes come one at a time. But a few groups
        # do not yet show how far the common outcomes spread.
        share, (low, high) = 1 / min(scheme.group, units.trials), tails
        tails = (
            low.mapped(share * high.values[0] - seen[0], share, scheme.group),
            high.mapped(share * low.values[0] + seen[1], share, scheme.group),
        )
    error = Sample(units, {}).standard_error(own)
    return reach_of(row, seen, error, None, replace(findings, tails={row: tails}))
