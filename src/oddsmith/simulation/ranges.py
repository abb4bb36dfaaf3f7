"""The range of each output: declared, or scouted."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from oddsmith.errors import InputError, ModelError
from oddsmith.execution.blocks import Stretch
from oddsmith.execution.runner import Runner
from oddsmith.scouting.findings import Findings, Sample
from oddsmith.scouting.scout import scout
from oddsmith.stats.moments import Interval
from oddsmith.stats.summary import Summary

Ends = tuple[float | None, float | None]
Bounds = Ends | Mapping[str | int, Ends] | Mapping[str, Ends]

_PLAIN_TRIALS, _FAR_TRIAL = 100_000, 2**60
_PLAIN_TIMES, _PLAIN_COST = 20, 2e6  # at most so many times the run, and so many draws


class Range(NamedTuple):
    """The outcomes that an interval allows for.

    The source is "declared" by the user, "complete" where every path of the game was played, and
    otherwise "scouted": a rarer, larger outcome may exist.
    """

    low: float
    high: float
    source: Literal["declared", "complete", "scouted"]


def declared(bounds: Bounds | None) -> dict[str | int, Interval]:
    """The user's bounds by output. A lone pair is for the first."""
    if bounds is None:
        return {}
    given: Mapping[Any, Any] = bounds if isinstance(bounds, Mapping) else {0: bounds}
    return {output: _ends(ends) for output, ends in given.items()}


def _ends(ends: Any) -> Interval:
    if isinstance(ends, Sequence | np.ndarray) and len(ends) == 2:
        low = -math.inf if ends[0] is None else ends[0]
        high = math.inf if ends[1] is None else ends[1]
        if isinstance(low, Real) and isinstance(high, Real) and float(low) <= float(high):
            return float(low), float(high)
    raise InputError(
        f"bounds is {ends!r}, but must be the least and the greatest possible outcome, in that "
        "order, such as (0, 5000). None leaves one end to scouting."
    )


def scout_for(runner: Runner, trials: int) -> Findings:
    """Scout whatever the bounds leave open, for a run of so many trials."""
    interpreter, player = runner.interpreter, runner.player
    assert interpreter.outputs
    closed = [ends for ends in interpreter.bounds.values() if all(map(math.isfinite, ends))]
    if len(closed) == len(interpreter.outputs.names):
        return Findings()
    if player and player.program.is_yes_or_no:
        both = np.tile([0.0, 1.0], (player.width, 1))
        return Findings((Sample(both, np.ones(2)),), complete=True)
    findings = scout(interpreter, runner.purity.inventory, trials, compiled=bool(player))
    plain = min(_PLAIN_TRIALS, _PLAIN_TIMES * trials, int(_PLAIN_COST / findings.cost))
    if findings.complete or plain <= trials:  # a longer run is its own plain scout
        return findings
    try:
        stretches = [*runner.pieces(_FAR_TRIAL, _FAR_TRIAL + plain, summarise=False)]
    except ModelError as error:  # in a trial that is no part of the run
        what = str(error).splitlines()[0].removeprefix(interpreter.model.name)
        return replace(findings, trouble=findings.trouble or f"it{what}")
    outcomes = np.concatenate(
        [each.outcomes for each in stretches if isinstance(each, Stretch)], axis=1
    )
    ends = np.stack([outcomes.min(axis=1), outcomes.max(axis=1)], axis=1)
    return replace(findings, samples=(*findings.samples, Sample(ends, np.ones(2))))


def range_of(summary: Summary, output: int, bounds: Interval | None, findings: Findings) -> Range:
    low, high = bounds or (-math.inf, math.inf)
    if math.isfinite(low) and math.isfinite(high):
        return Range(low, high, "declared")
    seen = summary.least[output].value, summary.greatest[output].value
    standard_error = math.sqrt(summary.moments.covariance[output, output] / summary.trials)
    scouted = findings.range(output, seen, standard_error)
    low = low if math.isfinite(low) else min(scouted[0], high)
    high = high if math.isfinite(high) else max(scouted[1], low)
    if low == high and low in (0, 1) and not findings.complete:
        low, high = 0, 1  # an event that was never seen, or never missed
    return Range(low + 0.0, high + 0.0, "complete" if findings.complete else "scouted")
