"""The tables of a run: a row for each output, for each label, or for each item of a list."""

from collections.abc import Sequence
from typing import Any

from oddsmith.report.layout import Table, title_of
from oddsmith.report.numbers import plain, with_interval
from oddsmith.simulation.comparison.results import Difference
from oddsmith.simulation.estimates import Estimate, Output
from oddsmith.simulation.results import Run

_MOST_LABELS = 60


def is_list(estimate: Estimate) -> bool:
    return isinstance(estimate, Run) and estimate.outputs.is_one_list


def has_labels(estimate: Estimate) -> bool:
    return isinstance(estimate, Output) and bool(estimate.labels) and not is_list(estimate)


def title(estimate: Estimate) -> str:
    return title_of(
        estimate.names[0] if isinstance(estimate, Run) and is_list(estimate) else estimate.name
    )


def percent(level: float) -> str:
    return f"{100 * level:.10g} %"


def chance_text(chance: Output, level: float) -> tuple[str, str]:
    """A chance and its interval, in per cent."""
    low, high = chance.interval(level)
    mean, least, most = with_interval(100 * chance.mean, (100 * low, 100 * high))
    return f"{mean} %", f"{least} to {most} %"


def overview(estimates: Sequence[Any], level: float) -> Table:
    """A row for each of a run's outputs, or of a comparison's differences."""
    first, rows = estimates[0], []
    if isinstance(first, Difference):
        header = ["b - a", "a", "b", "gain"]
    else:
        header = ["mean", "SD", "least", "greatest", "in trial", *["gain"] * _is_reduced(estimates)]
    for each in estimates:
        mean, low, high = with_interval(each.mean, each.interval(level))
        if isinstance(each, Difference):
            more = [with_interval(it.mean, it.interval(level))[0] for it in (each.a, each.b)]
        else:
            figures = each.standard_deviation, each.least.value, each.greatest.value
            more = [*map(plain, figures, (4, 7, 7)), str(each.greatest.trial)]
        gain = [plain(each.gain, 3)] * ("gain" in header)
        rows.append((title_of(each.name), mean, f"{low} to {high}", *more, *gain))
    return Table([("", header[0], f"{percent(level)} interval", *header[1:]), *rows])


def label_table(output: Output, level: float) -> Table:
    rows, chances = [], [output.chance(each.key) for each in output.labels[:_MOST_LABELS]]
    for label, chance in zip(output.labels, chances, strict=False):
        odds = plain(1 / chance.mean, 4) if chance.mean else ""
        rows.append((label.name, *chance_text(chance, level), odds))
    if left := len(output.labels) - len(rows):
        rows.append((f"and {left:,} more", "", "", ""))
    header = "", "chance", f"{percent(level)} interval", "1 in"
    return Table([header, *rows], [each.mean for each in chances])


def list_table(items: Run, level: float) -> Table:
    rows = []
    for position, each in enumerate(items):
        mean, low, high = with_interval(each.mean, each.interval(level))
        rows.append((str(position), mean, f"{low} to {high}"))
    return Table([("position", "mean", f"{percent(level)} interval"), *rows], items.mean.tolist())


def _is_reduced(outputs: Sequence[Output]) -> bool:
    return any(each.scheme or each.controls for each in outputs)
