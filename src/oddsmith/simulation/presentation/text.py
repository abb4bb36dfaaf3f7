"""Estimates, runs and comparisons as text."""

import math
from collections import defaultdict
from collections.abc import Sequence

from oddsmith.report.bar_chart import bars, charted
from oddsmith.report.escaping import printable
from oddsmith.report.layout import Table, labelled, paragraph, title_of
from oddsmith.report.numbers import plain, roughly, with_interval
from oddsmith.simulation.comparison.results import Comparison, Difference, Test
from oddsmith.simulation.estimates import Estimate, Output
from oddsmith.simulation.presentation import tables
from oddsmith.simulation.presentation.tables import has_labels, is_list, percent
from oddsmith.simulation.ratios import Ratio
from oddsmith.simulation.results import Run

_MOST_CAVEATS = 4


def one_line(estimate: Estimate, level: float = 0.95) -> str:
    origin = f"{estimate.trials:,} trials, seed {estimate.seed}"
    if isinstance(estimate, Run) and estimate.items:
        return f"a list of {len(estimate.items)} means, {origin}"
    if isinstance(estimate, Output) and estimate.is_label:
        return f"the chances of {len(estimate.labels):,} labels, {origin}"
    mean, low, high = with_interval(estimate.mean, estimate.interval(level))
    doubt = " (see .caveat)" if estimate.caveat else ""
    given = f" given {estimate.given}" if isinstance(estimate, Output) and estimate.given else ""
    return f"mean {mean}{given}, {percent(level)} interval {low} to {high}{doubt}, {origin}"


def describe(estimate: Estimate, level: float = 0.95, more: Sequence[Estimate] = ()) -> str:
    """One output in full, or several in one table. Labels and lists have tables of their own."""
    parts, is_named, notes = contents(estimate)
    sections = [heading(estimate), *map(paragraph, filter(None, [condition(estimate, level)]))]
    rows = in_overview(parts)
    if rows:
        sections.append("\n".join(charted(tables.overview(rows, level))))
        if isinstance(rows[0], Output) and (reduction := _reduction(rows[0])).keys() - {"gain"}:
            sections.append("\n".join([title_of(rows[0].name), *labelled(reduction)]))
    for part in (*parts, *more):
        if has_labels(part) or not any(part is each for each in rows):
            title = [tables.title(part)] if is_named or isinstance(part, Ratio) else []
            sections += _in_full(part, title, level, has_figures=not rows or not has_labels(part))
    sections += map(paragraph, caveats([*parts, *more]))
    if isinstance(estimate, Comparison) and estimate.test:
        sections.append(paragraph(finding(estimate.test)))
    return printable("\n\n".join([*sections, *notes]))


def _in_full(part: Estimate, title: list[str], level: float, has_figures: bool) -> list[str]:
    figured = labelled(rows) if has_figures and (rows := figures(part, level)) else []
    if table := table_of(part, level):
        chart = charted(table)
    else:
        chart = bars(part.counts) if isinstance(part, Output) and part.weights is None else []
    blocks = [[*title, *figured], chart] if figured else [[*title, *chart]]
    return ["\n".join(each) for each in blocks if each]


def table_of(part: Estimate, level: float) -> Table | None:
    if isinstance(part, Run) and is_list(part):
        return tables.list_table(part, level)
    if isinstance(part, Output) and has_labels(part) and not part.scheme:
        return tables.label_table(part, level)
    return None


def contents(estimate: Estimate) -> tuple[list[Estimate], bool, list[str]]:
    """A result's outputs, whether their names should be shown, and the notes of its runs."""
    if isinstance(estimate, Comparison):
        notes = dict.fromkeys((*estimate.b.notes, *estimate.a.notes))
        return [*estimate], estimate.names != ("outcome",), [*notes]
    if not isinstance(estimate, Run):
        return [estimate], True, []
    if is_list(estimate):
        return [estimate], estimate.names != ("outcome",), [*estimate.notes]
    parts: list[Estimate] = [each for each in estimate if each.given == estimate.given]
    return parts, estimate.outputs.are_several, [*estimate.notes]


def in_overview(parts: Sequence[Estimate]) -> list[Estimate]:
    """The outputs that share one table: those that are single numbers, unless one stands alone."""
    numbers = [it for it in parts if not is_list(it) and not getattr(it, "is_label", False)]
    return numbers if parts[1:] else []


def condition(estimate: Estimate, level: float) -> str:
    if not isinstance(estimate, Output) or not (chance := estimate.condition):
        return ""
    share, ends = tables.chance_text(chance, level)
    return (
        f"Given {chance.name}, which was true in {estimate.summary.trials:,} trials: {share}, with "
        f"the interval {ends}."
    )


def caveats(parts: Sequence[Estimate]) -> list[str]:
    """Each caveat once. Among several outputs, it starts with those that it is about."""
    singles = [it for each in parts for it in (each if isinstance(each, Run) else [each])]
    about = defaultdict[str, list[str]](list)
    for each in singles:
        if each.caveat and not (isinstance(each, Ratio) and each.caveat in about):
            about[each.caveat].append(title_of(each.name))
    found = [
        f"{', '.join(names[:3])}{' and others' * (len(names) > 3)}: {text}" if singles[1:] else text
        for text, names in about.items()
    ]
    if left := found[_MOST_CAVEATS:]:
        found[_MOST_CAVEATS:] = [f"{len(left)} more outputs have such a caveat, in their .caveat."]
    return [*found, *filter(None, dict.fromkeys(map(wide_interval_note, singles)))]


def heading(estimate: Estimate) -> str:
    origin = f"{estimate.trials:,} trial{'s' * (estimate.trials != 1)}, seed {estimate.seed}"
    if not isinstance(estimate, Run | Comparison):
        return origin
    run = estimate if isinstance(estimate, Run) else estimate.b
    mode = "compiled" if estimate.compiled else "interpreted"
    models = run.model if isinstance(estimate, Run) else _pairing(estimate)
    return f"{models}: {origin}, {roughly(run.trials_per_second)} trials a second ({mode})"


def _pairing(comparison: Comparison) -> str:
    a, b = comparison.a.model, comparison.b.model
    return f"{a}, b - a" if a == b else f"b - a, or {b} - {a}"


def figures(estimate: Estimate, level: float) -> dict[str, str]:
    """The labelled rows of an estimate's table."""
    if is_list(estimate) or getattr(estimate, "is_label", False):
        return {}
    mean, low, high = with_interval(estimate.mean, estimate.interval(level))
    rows = {"mean": mean, f"{percent(level)} interval": f"{low} to {high}  ({estimate.method})"}
    if isinstance(estimate, Difference):
        rows = {"b - a": rows.pop("mean"), **rows}
        rows["gain"] = _gain_text(estimate.gain, " of independent runs")
        for name, side in (("a", estimate.a), ("b", estimate.b)):
            rows[name] = "{}  ({} to {})".format(*with_interval(side.mean, side.interval(level)))
    elif isinstance(estimate, Ratio):
        above, below = (title_of(each.name) for each in (estimate.above, estimate.below))
        rows = {"ratio": rows.pop("mean"), **rows}
        rows["divides"] = (
            f"the total of {above} by the total of {below}, over all {_counted(estimate.above)}"
        )
        if estimate.below.is_yes_or_no:
            rows["is not"] = (
                f"the mean of {above} where {below} is true: for that, "
                f"use given={estimate.below.name!r}"
            )
    elif isinstance(estimate, Output):
        rows |= _reduction(estimate) | ({} if estimate.is_yes_or_no else _spread(estimate))
    return rows


def _counted(output: Output) -> str:
    return f"trials with {output.given}" if output.given else "trials"


def _reduction(output: Output) -> dict[str, str]:
    rows = {"gain": _gain_text(output.gain)} if output.scheme or output.controls else {}
    if output.weights is not None:
        rows["effective size"] = f"{output.effective_sample_size:,.0f} trials"
    if output.controls:
        rows["correlation"] = f"{output.correlation:.4f}"
    for name, value in output.coefficients.items():
        rows[f"control {name}"] = f"coefficient {value:.4g}" if value else "adds nothing"
    return rows


def _spread(output: Output) -> dict[str, str]:
    rows = (
        {}
        if math.isnan(output.variance)
        else {"SD of a trial": plain(output.standard_deviation, 4)}
    )
    for label, (value, trial) in (("least", output.least), ("greatest", output.greatest)):
        rows[label] = f"{plain(value)}  (trial {trial})"
    return rows


def _gain_text(gain: float, against: str = "") -> str:
    if math.isnan(gain):
        return "not measured"
    if math.isinf(gain):  # as when a jackpot is all that is left, and has not come up
        return "not measured: no variance is left in the outcomes seen"
    return f"worth {'over a billion' if gain > 1e9 else plain(gain, 3)} times the trials{against}"


def wide_interval_note(estimate: Estimate) -> str | None:
    """A note for an estimate whose interval is much wider than its gain suggests, or None."""
    is_reduced = isinstance(estimate, Output) and (estimate.scheme or estimate.controls)
    if not is_reduced and not isinstance(estimate, Difference):
        return None
    low, high = estimate.interval()
    if not 2 * 3.92 * estimate.standard_error < high - low < math.inf:
        return None
    return (
        "A gain is measured on the outcomes seen. An interval is wider than that suggests, as it "
        "also allows for rare ones that have not come up."
    )


def finding(test: Test) -> str:
    """A sequential test's decision and error rates, in words."""
    detect = plain(test.detect)
    found = {
        "higher": "b is higher than a.",
        "lower": "b is lower than a.",
        "equivalent": f"b is within {detect} of a.",
        "undecided": "Undecided: the test needs more trials.",
    }[test.decision]
    return (
        f"{found} This test calls equal designs different at most {percent(test.alpha)} of the "
        f"time, and misses a difference of {detect} at most {percent(test.beta)} of the time."
    )
