"""Checks that a mean, such as a return to player, is what it should be."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from oddsmith.check.decision import (
    ALPHA,
    CheckOptions,
    Evidence,
    checked_method,
    critical_z,
    judge,
    number,
    status_of,
    without_data,
)
from oddsmith.check.inputs import Table, counts_of, numbers_of, refuse_tally, table_of
from oddsmith.check.observations import Observations, bounds_of, by_round
from oddsmith.check.rates import judge_rate
from oddsmith.check.verdicts import Verdict
from oddsmith.errors import InputError
from oddsmith.model.outputs import LARGEST
from oddsmith.simulation.comparison.results import Difference
from oddsmith.simulation.estimates import Estimate, Output
from oddsmith.simulation.ranges import Ends
from oddsmith.solver.results import Distribution
from oddsmith.stats.bounds import betting, bisect_boundary, chernoff
from oddsmith.stats.moments import Interval
from oddsmith.stats.summary import Summary

METHODS = ("gaffke", "chernoff", "betting", "normal")


def mean(
    run_or_samples: Any,
    expected: Any,
    *,
    alpha: float = ALPHA,
    delta: float = 0,
    delta_source: str | None = None,
    detect: float | None = None,
    bounds: Ends | None = None,
    method: str | None = None,
    rounds: Any = None,
    stakes: Any = None,
    name: str = "mean",
) -> Verdict:
    """Check the mean of a run, an estimate, samples, or a mapping from outcomes to counts.

    `expected` is a number, or the whole theory: an exact result, a Discrete or a table of
    probabilities. The default method is Gaffke's interval for a number, and Chernoff's bound for a
    whole theory. A ratio, a difference or a mean of reduced variance uses its own interval.

    Samples with the same entry in `rounds` count as one independent round. With `stakes`, the mean
    is the total of the samples over the total of the stakes, and `bounds` are in stakes. Without
    `stakes`, each sample has a stake of 1, so use them to give free spins a stake of 0.

    Without `bounds` or a table, an unseen prize could explain any shortfall in bare samples, so the
    verdict is then inconclusive. An excess fails, unless the data has negative numbers and so could
    also have an unseen loss. Samples of both 0 and 1, and nothing else, are checked as a rate.
    """
    data, terms = run_or_samples, CheckOptions(name, alpha, delta, delta_source, detect)
    method, (theory, table) = checked_method(method, METHODS), theory_of(expected)
    is_grouped, limits = rounds is not None or stakes is not None, bounds_of(bounds)
    refuse_tally(data)
    if isinstance(data, Distribution | Real):
        raise InputError("An exact figure has no noise to allow for. Compare it with `close`.")
    if is_grouped and isinstance(data, Estimate | Mapping):
        raise InputError("rounds and stakes go with samples. For a run, check `run.ratio(a, b)`.")
    if isinstance(data, Estimate):
        if not isinstance(data, Output) or data.scheme or data.controls:
            return judge(_as_estimated(data, theory, bounds, method), terms)
        return judge_mean(Observations.of_output(data), theory, table, limits, method, terms)
    if isinstance(data, Mapping):
        counted = counts_of(data)
        values, counts = numbers_of("The outcomes", list(counted)), np.array([*counted.values()])
    else:
        values, counts = numbers_of("The data", data), None
        if bounds is None and not is_grouped and getattr(data, "dtype", None) == np.bool_:
            limits = 0, 1
    if not len(values):
        return without_data(terms, "inconclusive", "There are no samples to check.")
    if not (np.abs(values) < LARGEST).all():
        at = int(np.argmin(np.abs(values) < LARGEST))
        return without_data(terms, "fail", f"Entry {at} of the data is {values[at]}.")
    if table and stakes is None:
        distinct, positions = np.unique(values, return_inverse=True)
        values = np.array(table.restored(distinct.tolist()))[positions]
    if is_grouped:
        observed = by_round(values, rounds, stakes, theory, table)
    elif counts is None:
        observed = Observations(Summary.of_counts(*np.unique(values, return_counts=True)))
    else:
        observed = Observations(Summary.of_counts(values, counts))
    return judge_mean(observed, theory, table, limits, method, terms)


def theory_of(expected: Any) -> tuple[float, Table | None]:
    """The expected mean, and the table of outcomes if the theory gives all of them."""
    if isinstance(expected, Estimate):
        raise InputError(
            "expected is a simulation, which has noise of its own. Check `od.compare(a, b)` "
            "against 0, or give its mean with a delta."
        )
    if isinstance(expected, Distribution) and not expected.is_exact:
        return float(expected.mean), None
    if isinstance(expected, Real | str | None):
        return number("expected", expected), None
    values, chances = (table := table_of(expected)).arrays()
    is_solved = isinstance(expected, Distribution)
    return float(expected.mean) if is_solved else math.fsum(values * chances), table


def judge_mean(
    observed: Observations,
    theory: float,
    table: Table | None,
    bounds: Interval,
    method: str | None,
    terms: CheckOptions,
) -> Verdict:
    histogram, impossible = observed.histogram, observed.impossible
    if table and observed.rounds is None:
        impossible = table.ruled_out(np.concatenate([histogram.lows, histogram.highs]).tolist())
    sample, caveat = observed.with_range(theory, table, bounds)
    row, estimate, trials = observed.row, observed.mean, observed.summary.trials
    is_rate = sample.is_yes_or_no(row) and observed.rounds is None and 0 <= theory <= 1
    if is_rate and method is None and not impossible:
        verdict = judge_rate(histogram.get(1, 0), trials, theory, None, terms, needs_precision=True)
        return replace(verdict, repeat=observed.repeat, caveat=caveat)
    can_use_table = table is not None and observed.rounds is None
    method = method or ("chernoff" if can_use_table else "gaffke")
    if method == "chernoff" and not can_use_table:
        raise InputError(
            "method 'chernoff' needs a whole table as expected, and no rounds or stakes."
        )
    if method == "betting" and caveat and not observed.range:
        raise InputError("method 'betting' needs both bounds, fixed before the data is seen.")
    error = sample.standard_error(row)

    def gaffke(alpha: float) -> Interval:
        return sample.interval(row, 1 - alpha)

    def interval(alpha: float) -> Interval:
        if method == "normal":
            return estimate - critical_z(alpha) * error, estimate + critical_z(alpha) * error
        if method == "betting":
            counts, ends = histogram.counts.astype(float), sample.ranges[row][:2]
            return betting(histogram.lows, histogram.highs, counts, ends, alpha)
        if method == "gaffke" or not table:
            return gaffke(alpha)
        below, above = chernoff(*table.arrays(), trials, alpha)
        return estimate - above, estimate + below

    def second_interval(alpha: float) -> Interval:
        # One distinct value says nothing about the spread, unless the scout found others.
        has_others = sample.tails and sample.ranges[row].low < sample.ranges[row].high
        if caveat and histogram.lows[0] == histogram.highs[-1] and not has_others:
            return -math.inf, math.inf
        # Chernoff's bound assumes the theory, so it cannot show that the true mean is near it.
        return gaffke(alpha) if method == "chernoff" else interval(alpha)

    evidence = Evidence(
        *(estimate, theory, trials, error, method, interval, observed.repeat),
        caveat=None if method == "normal" else caveat,
        impossible=impossible,
        second_interval=second_interval,
        explanation=None
        if method == "normal"
        else partial(_unseen_outcome, observed, theory, table, bounds),
        needs_precision=True,
        tails=None if method == "normal" else sample.tails.get(row),
    )
    return judge(evidence, terms)


def _unseen_outcome(
    observed: Observations,
    theory: float,
    table: Table | None,
    bounds: Interval,
    terms: CheckOptions,
) -> str | None:
    """A message that names the smallest unseen outcome that could explain the gap, or None.

    There is none if the bounds or the table rule such outcomes out. Data without negative numbers
    is assumed to come from a game that has none.
    """
    sign, multiples = 1 if observed.mean < theory else -1, observed.seen
    if not observed.has_unknown_prize(sign, theory, table, bounds):
        return None
    if observed.tails:
        return observed.caveat

    def explains(size: float) -> bool:
        ends = (bounds[0], size) if sign > 0 else (-size, bounds[1])
        sample = observed.with_range(theory, table, ends)[0]
        return status_of(sample.interval(observed.row, 1 - terms.alpha), theory, terms) != "fail"

    start = sign * multiples[sign > 0]
    if sign < 0 and start <= 0 and not explains(0):
        return None
    reach = abs(theory - observed.mean) * observed.summary.trials / 1e6
    while not explains(start + reach):
        reach *= 4
    size = sign * (start + bisect_boundary(lambda it: not explains(start + it), 0, reach, steps=14))
    shown = f"{float(f'{size:.3g}'):,.12g}"
    what = f"A prize of {shown} or more" if sign > 0 else f"An outcome of {shown} or less"
    return (
        f"{what} that has not come up could explain the gap. To "
        "settle it, give the least and the greatest possible outcome as bounds=, or as --bounds."
    )


def _as_estimated(estimate: Estimate, theory: float, bounds: Any, method: str | None) -> Evidence:
    """Evidence from the estimate's own interval, for ratios, differences and reduced variance."""
    if bounds is not None or method not in (None, "normal"):
        raise InputError(
            f"This estimate has its own interval ({estimate.method}). Give bounds to the "
            "simulation, and leave out the method."
        )

    def interval(alpha: float) -> Interval:
        margin = critical_z(alpha) * estimate.standard_error
        return (
            (estimate.mean - margin, estimate.mean + margin)
            if method
            else estimate.interval(1 - alpha)
        )

    return Evidence(
        *(estimate.mean, theory, estimate.trials, estimate.standard_error),
        *(
            method or estimate.method,
            interval,
            Observations.repeat_advice(estimate),
            estimate.caveat,
        ),
        explanation=lambda _: (
            estimate.caveat if estimate.has_unknown_prize and not method else None
        ),
        needs_precision=True,
        tails=estimate.sample.tails.get(estimate.row)
        if isinstance(estimate, Output | Difference) and not method
        else None,
    )
