"""Runs and comparisons as frames."""

from typing import Any

from oddsmith.report.frames import Frame
from oddsmith.simulation.comparison.results import Comparison, Difference
from oddsmith.simulation.estimates import Estimate, Output
from oddsmith.simulation.presentation.tables import has_labels, is_list
from oddsmith.simulation.results import Run


def frame(result: Estimate) -> Frame:
    """One output has a row for each outcome, label or position. Several have a row each."""
    if isinstance(result, Run) and is_list(result):
        return Frame([{"position": at, **_row(it)} for at, it in enumerate(result)], ["position"])
    if isinstance(result, Run) and result.outputs.are_several:
        rows = [row for each in result for row in _rows(each)]
        return Frame(rows, ["output"])
    if isinstance(result, Output) and has_labels(result):
        chances = (result.chance(each.key) for each in result.labels)
        named = zip(result.labels, chances, strict=True)
        rows = [{"label": label.name, "chance": it.mean, **_ends(it)} for label, it in named]
        return Frame(rows, ["label"])
    if isinstance(result, Output) and result.weights is None:
        return _distribution(result)
    parts = result.differences if isinstance(result, Comparison) else [result]
    return Frame([{"output": each.name, **_row(each)} for each in parts], ["output"])


def _distribution(output: Output) -> Frame:
    rows, left = [], output.summary.trials
    for outcome, count in output.counts.items():
        shares = count / output.summary.trials, left / output.summary.trials
        rows.append({"outcome": outcome, "chance": shares[0], "at_least": shares[1]})
        left -= count
    return Frame(rows, ["outcome"])


def _rows(output: Output) -> list[dict[str, Any]]:
    """The mean of a label's row is its chance."""
    given = {"given": output.given} if output.given else {}
    if output.is_label:
        chances = {f"{output.name}={it.name}": output.chance(it.key) for it in output.labels}
        return [{"output": name, **_row(each), **given} for name, each in chances.items()]
    return [
        {"output": it.name, **_row(it), **given}
        for it in (output if isinstance(output, Run) else [output])
    ]


def _row(estimate: Estimate) -> dict[str, Any]:
    row = {"mean": estimate.mean, **_ends(estimate), "standard_error": estimate.standard_error}
    if isinstance(estimate, Difference):
        return row | {"a": estimate.a.mean, "b": estimate.b.mean}
    return (
        row | {"standard_deviation": estimate.standard_deviation}
        if isinstance(estimate, Output)
        else row
    )


def _ends(estimate: Estimate) -> dict[str, float]:
    return dict(zip(("low", "high"), map(float, estimate.interval()), strict=True))
