"""Applies a suite's checks to a run's outcomes, and for `--self-test` to biased outcomes.

The biased outcomes have no noise, so a bias that is only just caught here would be caught in half
of real runs.
"""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from oddsmith import check
from oddsmith.check.inputs import table_of
from oddsmith.check.replay_files import read_recording
from oddsmith.check.suites.suite_file import Expectation
from oddsmith.simulation.estimates import Output

USUAL_BIAS = 0.1  # the bias to test, as a share of the expected figure, if a check has no `detect`


def run_check(
    expectation: Expectation, output: Output, counts: Mapping[Any, int] | None
) -> check.Verdict:
    """Run one check on `output`, or on `counts` in place of its outcomes if they are given."""
    kind, expected, options = expectation
    if kind == "hit_rate":
        counted = output.counts if counts is None else counts
        hits = sum(count for outcome, count in counted.items() if outcome > 0)
        return check.rate(hits, sum(counted.values()), expected, **options)
    if kind == "tiers":
        return check.distribution(output if counts is None else counts, expected, **options)
    if counts is None:
        return check.mean(output, expected, **options)
    return check.mean(counts, expected, bounds=output.range[:2], **options)


def self_test(expectation: Expectation, output: Output, alpha: float) -> check.Verdict:
    """Passes if the check fails both when the outcomes are biased upward and when downward."""
    kind, expected, options = expectation
    if kind == "tiers":
        bias, cases = _biased_tiers(expected, output.trials, options)
    else:
        bias = options["detect"] or USUAL_BIAS * (abs(expected) or output.standard_deviation)
        counts = {0: 1, 1: 1} if kind == "hit_rate" else output.counts
        cases = [_with_mean(counts, expected + each, output.trials) for each in (bias, -bias)]
    verdicts = [run_check(expectation, output, case).at(alpha) for case in cases if case]
    name = f"{options['name']}, self-test"
    if verdicts and all(each.status == "fail" for each in verdicts):
        return check.Verdict("pass", "statistical", name, f"It catches a bias of {bias:.3g}.")
    reason = (
        f"It does not catch a bias of {bias:.3g}. Give it more trials, or a `detect` that it can "
        "meet."
    )
    return check.Verdict("fail", "statistical", name, reason)


def close_to(expectation: Expectation, figure: float) -> check.Verdict:
    """Check an exact figure. The expected one is taken to be rounded to the digits that it has."""
    _, expected, options = expectation
    rounding = 0.5 * 10.0 ** min(-2, int(Decimal(repr(expected)).as_tuple().exponent))
    allowed = options["delta"] + min(rounding, options["detect"] or rounding)
    verdict = check.close(figure, expected, absolute=allowed, name=options["name"])
    reason = f"The slot's exact figure is {figure:.8g}. {verdict.reason}"
    return replace(verdict, reason=reason)


def self_test_of_figure(expectation: Expectation, figure: float, alpha: float) -> check.Verdict:
    bias = 1.01 * (expectation.options["detect"] or USUAL_BIAS * (abs(figure) or 1))
    name = f"{expectation.options['name']}, self-test"
    if any(close_to(expectation, expectation.expected + each) for each in (bias, -bias)):
        return check.Verdict("fail", "close", name, f"Its delta hides a bias of {bias:.3g}.")
    return check.Verdict("pass", "close", name, f"It catches a bias of {bias:.3g}.")


def self_test_of_replay(path: Path, name: str) -> check.Verdict:
    """Passes if the replay check would notice the same outcomes in another order."""
    outcomes = read_recording(path).outcomes
    if check.identical(outcomes, np.roll(outcomes, 1, axis=0)):
        reason = (
            f"The outcomes in {path} are all the same, so no order differs. Record more trials."
        )
        return check.Verdict("fail", "identical", f"{name}, self-test", reason)
    return check.Verdict("pass", "identical", f"{name}, self-test", "It catches a changed order.")


def _with_mean(counts: Mapping[Any, int], mean: float, trials: int) -> dict[float, int] | None:
    """Counts that have the given mean, made by scaling the counts of the outcomes above it.

    Returns None if the outcomes do not lie on both sides of that mean.
    """
    values, shares = np.array(list(counts), float), np.array(list(counts.values()), float)
    pull, is_above = shares * (values - mean), values > mean
    if is_above.all() or not is_above.any() or not pull[~is_above].sum():
        return None
    shares[is_above] *= -pull[~is_above].sum() / pull[is_above].sum()
    return dict(
        zip(
            values.tolist(),
            np.rint(shares * trials / shares.sum()).astype(int).tolist(),
            strict=True,
        )
    )


def _biased_tiers(expected: Any, trials: int, options: dict[str, Any]) -> tuple[float, list[Any]]:
    """A bias, and counts in which that much chance moves each way between two tiers.

    It moves between the two likeliest outcomes of different tiers, where noise hides it best. Any
    check at all would notice chance that moved to a jackpot.
    """
    chances, edges = table_of(expected).chances, sorted(options["tiers"] or ())
    first, *others = sorted(chances, key=chances.__getitem__, reverse=True)
    others = [
        x for x in others if not edges or bisect_right(edges, x) != bisect_right(edges, first)
    ]
    if not others:  # with one possible outcome, the only bias is a different outcome
        return 1, [{first + 1: trials}]
    second = others[0]
    bias = min(options["detect"] or USUAL_BIAS * chances[second], chances[first])
    cases = [
        chances | {source: chances[source] - bias, target: chances[target] + bias}
        for source, target in ((first, second), (second, first))
        if chances[source] >= bias
    ]
    return bias, [{x: round(chance * trials) for x, chance in case.items()} for case in cases]
