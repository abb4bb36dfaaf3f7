"""The range of each output: declared, or scouted."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from oddsmith.errors import InputError, ModelError
from oddsmith.execution.blocks import Stretch
from oddsmith.execution.runner import Runner
from oddsmith.model.scheme import Scheme
from oddsmith.schemes.targets import Targeted
from oddsmith.scouting.findings import Findings, Scouted
from oddsmith.scouting.scout import scout
from oddsmith.simulation.samples import Range, RangeSource
from oddsmith.simulation.units import Units
from oddsmith.stats.moments import Interval
from oddsmith.stats.summary import Summary

Ends = tuple[float | None, float | None]
Bounds = Ends | Mapping[str | int, Ends] | Mapping[str, Ends]

_PLAIN_TRIALS, _FAR_TRIAL = 100_000, 2**60
_PLAIN_TIMES, _PLAIN_COST = 20, 2e6  # at most so many times the run, and so many draws
_LEAST_HITS = 100  # of equal weight, which put a total 10 standard errors from nothing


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


def scout_for(runner: Runner, trials: int, units: Units | None) -> list[Findings]:
    """Scout whatever each model's bounds leave open, for a run of so many trials."""
    interpreters = runner.lineup.interpreters
    findings = [_scout(runner, side, trials, units) for side in range(len(interpreters))]
    # Of two designs, one may well lack the feature that the other adds.
    sides = zip(interpreters, findings, strict=True)
    aims = [(each.scheme, found.seen) for each, found in sides if isinstance(each.scheme, Targeted)]
    if aims and not any(scheme.names_any(seen) for scheme, seen in aims):
        raise aims[0][0].missed({draw for _, seen in aims for draw in seen})
    return findings


def _scout(runner: Runner, side: int, trials: int, units: Units | None) -> Findings:
    interpreter, players = runner.lineup.interpreters[side], runner.players
    width, scheme = interpreter.width, interpreter.scheme
    closed = [ends for ends in interpreter.bounds.values() if all(map(math.isfinite, ends))]
    if len(closed) == width:
        return Findings()
    program = players.each[side].program if players else None
    if program and program.is_yes_or_no and not (scheme and scheme.extras):
        return Findings((Scouted(np.tile([0.0, 1.0], (width, 1)), np.ones(2)),), complete=True)
    findings = scout(interpreter, runner.lineup.purities[side].inventory, trials, program)
    plain = min(_PLAIN_TRIALS, _PLAIN_TIMES * trials, int(_PLAIN_COST / findings.cost))
    if findings.complete or plain <= trials:  # a longer run is its own plain scout
        return findings
    try:
        stretches = [*runner.pieces(_FAR_TRIAL, _FAR_TRIAL + plain, summarise=False)]
    except ModelError as error:  # in a trial that is no part of the run
        what = str(error).splitlines()[0].partition(" ")[2]
        return replace(findings, trouble=findings.trouble or f"it {what}")
    parts = [
        each.outcomes[side * width :][:width] for each in stretches if isinstance(each, Stretch)
    ]
    rows = outcomes = np.concatenate(parts, axis=1)
    if units and units.is_weighted:
        distances = outcomes[:-1] - np.array([units.centres[side]]).T
        rows = np.concatenate([outcomes, distances * outcomes[-1]])
    ends = outcomes[:, np.concatenate([rows.argmin(axis=1), rows.argmax(axis=1)])]
    return replace(findings, extremes=(Scouted(ends, np.ones(ends.shape[1])),))


def range_of(
    row: int, seen: Interval, standard_error: float, bounds: Interval | None, findings: Findings
) -> Range:
    low, high = bounds or (-math.inf, math.inf)
    if math.isfinite(low) and math.isfinite(high):
        return Range(low, high, "declared")
    scouted = findings.range(row, seen, standard_error)
    low = low if math.isfinite(low) else min(scouted[0], high)
    high = high if math.isfinite(high) else max(scouted[1], low)
    if low == high and low in (0, 1) and not findings.complete:
        low, high = 0, 1  # an event that was never seen, or never missed
    return Range(low + 0.0, high + 0.0, "complete" if findings.complete else "scouted")


def weighted_range(
    output: int,
    plain: Range,
    findings: Findings,
    scheme: Scheme,
    units: Summary,
    row: int,
    centre: float,
) -> Range:
    """The range of a unit whose trials are weighted.

    A prize that the scheme favours comes with a small weight, and that is what narrows the
    interval. Only scouting can show it. Where it does not, the prize counts at the greatest weight.
    """
    assert scheme.heaviest
    widest = (
        centre + min(plain.low - centre, 0) * scheme.heaviest,
        centre + max(plain.high - centre, 0) * scheme.heaviest,
    )
    mean, variance = units.mean(row), units.moments.covariance[row, row]
    error = math.sqrt(variance / units.trials)
    low, high = findings.weighted(centre).range(output, (mean, mean), error)
    if not findings.complete:
        found = findings.range(output, (mean, mean), 0)
        # So few units make up the total that larger ones are likely to be missing.
        is_thin = not abs(mean - centre) > math.sqrt(_LEAST_HITS) * error and scheme.group == 1
        # The same goes for a prize's own share, which the rest of a game would hide.
        low_is_thin, high_is_thin = (
            is_thin
            or findings.hits(output, centre, end) * units.trials * scheme.group < _LEAST_HITS
            for end in (min(low, centre), max(high, centre))
        )
        # Declared bounds can show that the scout missed a prize of another order.
        slack = found[1] - found[0] if plain.source == "declared" else math.inf
        low = widest[0] if low_is_thin or plain.low < found[0] - slack else low
        high = widest[1] if high_is_thin or plain.high > found[1] + slack else high
    least, greatest = units.least[row].value, units.greatest[row].value
    if scheme.group > 1:
        # Its trials are independent, so their rare prizes come one at a time. But a few groups
        # do not yet show how far the common outcomes spread.
        step = (high - low) / min(scheme.group, units.trials)
        low, high = max(widest[0], least - step), min(widest[1], greatest + step)
    source: RangeSource = "complete" if findings.complete else "scouted"
    return Range(min(low, least), max(high, greatest), source)
