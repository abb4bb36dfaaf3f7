"""Checks that each outcome, or each tier of outcomes, comes up as often as it should."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence, Sized
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from scipy import special

from oddsmith.check.decision import (
    ALPHA,
    LEAST_ALPHA,
    SAME_DATA,
    CheckOptions,
    checked_method,
    rejudged,
    status_of,
    without_data,
)
from oddsmith.check.inputs import Table, counts_of, numbers_of, refuse_tally, table_of
from oddsmith.check.observations import Observations, bounds_of
from oddsmith.check.rates import METHODS, judge_rate, rate_interval, tail_chance
from oddsmith.check.verdicts import Tier, Verdict, worst
from oddsmith.errors import InputError
from oddsmith.sampling.discrete import Discrete
from oddsmith.simulation.estimates import Estimate, Output
from oddsmith.simulation.ranges import Ends

MOST_TIERS = 100_000
_POOLED = 1000  # the least expected count at which chi-square holds for a small alpha
_OTHER = "any other"


def distribution(
    observed: Any,
    expected: Any,
    *,
    tiers: Sequence[float] | None = None,
    alpha: float = ALPHA,
    delta: float = 0,
    delta_source: str | None = None,
    detect: float | None = None,
    bounds: Ends | None = None,
    method: str | None = None,
    name: str = "distribution",
) -> Verdict:
    """Check a run, samples or counts against an exact result, a Discrete or a table.

    Each outcome gets an exact binomial test. If the outcomes can be pooled into at least three
    groups of 1,000 expected counts, half of `alpha` goes to a chi-square test, which finds a bias
    that is spread thinly over many outcomes.

    `tiers` are numbers at which to cut the outcomes into ranges. `delta` and `detect` are
    differences in one probability. If `expected` has no labels, a sequence of the same length is
    read as counts. Outcomes match if they agree to 10 digits, or if one is the other as a float32.
    """
    terms, table, repeat = (
        CheckOptions(name, alpha, delta, delta_source, detect),
        table_of(expected),
        SAME_DATA,
    )
    method, (low, high) = checked_method(method, METHODS), bounds_of(bounds)
    refuse_tally(observed)
    if isinstance(observed, Estimate):
        observed, repeat = _histogram_of(observed), Observations.repeat_advice(observed)
    elif _are_counts(observed, expected):
        observed = dict(enumerate(observed))
    counts = _restored(counts_of(observed), table)
    for outcome in counts if bounds is not None else ():
        if not (isinstance(outcome, Real) and low <= float(outcome) <= high):
            raise InputError(
                f"The data has {outcome!r}, outside the bounds of {low:g} to {high:g}. Widen the "
                "bounds, or mend the data."
            )
    if not counts:
        return without_data(terms, "inconclusive", "There are no samples to check.")
    if any(outcome != outcome for outcome in counts):
        return without_data(terms, "fail", "The data has NaN.")
    return replace(judge_distribution(counts, table, tiers, method, terms), repeat=repeat)


def judge_distribution(
    counts: Mapping[Any, int],
    table: Table,
    edges: Sequence[float] | None,
    method: str | None,
    terms: CheckOptions,
) -> Verdict:
    cells, trials = _cells(counts, table, edges), sum(counts.values())
    pools = [] if method in ("betting", "normal") else _pools(cells, trials)
    share = terms.alpha / (2 if pools else 1)
    each = replace(terms, alpha=max(LEAST_ALPHA, share / len(cells)))
    tiers = []
    for label, count, chance in cells:
        interval = rate_interval(count, trials, method, each.alpha)
        tiers.append(Tier(label, count, chance, interval, status_of(interval, chance, each)))
    status = worst(*(tier.status for tier in tiers))
    doubtful = [tier for tier in tiers if tier.status == status]
    if status == "inconclusive":
        shown = max(doubtful, key=lambda tier: tier.interval[1] - tier.interval[0])
    else:
        shown = min(doubtful, key=lambda tier: tail_chance(tier.count, trials, tier.expected))
    verdict = judge_rate(shown.count, trials, shown.expected, method, each)
    widest = max(tiers, key=lambda tier: tier.expected * (1 - tier.expected))
    reason = (
        f"The figures are for the outcome {shown.label!r:.60}, the worst of {len(tiers):,} tiers. "
        f"{verdict.reason}"
    )
    if pools and status != "fail" and (p_value := _chi_square(pools, terms.delta * trials)) < share:
        status, reason = (
            "fail",
            "No one tier stands out, but together they are off: chi-square gives p = "
            f"{p_value:.2g}.",
        )
    if impossible := table.ruled_out(counts):
        status, reason = "fail", impossible
    return replace(
        verdict,
        status=status,
        reason=reason,
        method=f"{verdict.method} by tier" + ", and chi-square" * bool(pools),
        alpha=terms.alpha,
        detectable=judge_rate(widest.count, trials, widest.expected, method, each).detectable,
        p_value=None,
        tiers=tuple(tiers),
        again=partial(rejudged, partial(judge_distribution, counts, table, edges, method), terms),
    )


def _restored(counts: Mapping[Any, int], table: Table) -> Mapping[Any, int]:
    merged = Counter[Any]()
    for outcome, count in zip(table.restored(counts), counts.values(), strict=True):
        merged[outcome] += count
    return merged


def _histogram_of(estimate: Estimate) -> Mapping[float, int]:
    if not isinstance(estimate, Output) or estimate.scheme:
        raise InputError("A distribution needs independent trials. Check a plain run.")
    if not estimate.histogram.exact:
        raise InputError(
            "This run has too many different outcomes to count exactly. Have the model return its "
            "tier, or check the outcomes of `od.play`."
        )
    return estimate.histogram


def _are_counts(observed: Any, expected: Any) -> bool:
    is_list = isinstance(expected, Sequence | np.ndarray)
    is_unlabelled = is_list or (isinstance(expected, Discrete) and expected.labels is None)
    is_alike = is_unlabelled and isinstance(observed, Sized) and len(observed) == len(expected)
    return is_alike and not isinstance(observed, Mapping)


def _cells(
    counts: Mapping[Any, int], table: Table, edges: Sequence[float] | None
) -> list[tuple[Any, int, float]]:
    """Each tier's label, count and probability."""
    cuts = [] if edges is None else sorted(set(numbers_of("tiers", edges).tolist()))
    if cuts:
        table.arrays()  # raises if the outcomes are not numbers
        occupied = {bisect_right(cuts, outcome) for outcome in table.chances}
        if any(map(math.isnan, cuts)) or len(occupied) < min(2, len(table.chances)):
            raise InputError(
                f"tiers is {cuts!r:.60}, but must be numbers that part the outcomes, from "
                f"{min(table.chances):g} to {max(table.chances):g}. One tier could never fail."
            )
    # Tiers are keyed by name, so print every digit: two cuts must never look alike.
    ends = [repr(cut).removesuffix(".0") for cut in cuts]
    names = (
        [
            f"under {ends[0]}",
            *map("{} to under {}".format, ends, ends[1:]),
            f"{ends[-1]} or more",
        ]
        if cuts
        else []
    )

    def tier_of(outcome: Any) -> Any:
        if outcome not in table.chances:
            return _OTHER
        return names[bisect_right(cuts, outcome)] if cuts else outcome

    chances: dict[Any, float] = dict.fromkeys(names, 0.0)
    for outcome, chance in table.chances.items():
        tier = tier_of(outcome)
        chances[tier] = chances.get(tier, 0) + chance
    if table.rest:
        chances[_OTHER] = table.rest
    if len(chances) > MOST_TIERS:
        raise InputError(f"expected has over {MOST_TIERS:,} outcomes. Group them with `tiers`.")
    seen = Counter[Any]()
    for outcome, count in counts.items():
        seen[tier_of(outcome)] += count
    return [(tier, seen[tier], min(1, chance)) for tier, chance in chances.items() if chance]


def _pools(cells: list[tuple[Any, int, float]], trials: int) -> list[list[float]]:
    """Tiers pooled for chi-square, each pool as [observed count, expected count, tiers in it].

    The list is empty if there would be fewer than three pools.
    """
    pools = [[0.0, 0.0, 0.0]]
    for _, count, chance in sorted(cells, key=lambda cell: cell[2] * trials >= _POOLED):
        if pools[-1][1] >= _POOLED * (1 - 1e-9):
            pools.append([0.0, 0.0, 0.0])
        pools[-1] = [*map(math.fsum, zip(pools[-1], (count, chance * trials, 1), strict=True))]
    if len(pools) > 1 and pools[-1][1] < _POOLED * (1 - 1e-9):
        pools[-2:] = [[*map(math.fsum, zip(*pools[-2:], strict=True))]]
    return pools if len(pools) > 2 else []


def _chi_square(pools: list[list[float]], slack: float) -> float:
    statistic = sum(max(0, abs(seen - due) - slack * size) ** 2 / due for seen, due, size in pools)
    return float(special.chdtrc(len(pools) - 1, statistic))
