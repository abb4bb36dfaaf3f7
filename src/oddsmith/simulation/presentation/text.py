"""Estimates, runs and comparisons as text."""

import math
from collections.abc import Sequence

from oddsmith.report.bar_chart import bars
from oddsmith.report.escaping import printable
from oddsmith.report.layout import labelled, paragraph, title_of
from oddsmith.report.numbers import plain, roughly, with_interval
from oddsmith.simulation.comparison.results import Comparison, Difference, Test
from oddsmith.simulation.estimates import Estimate, Output
from oddsmith.simulation.results import Run


def one_line(estimate: Estimate, level: float = 0.95) -> str:
    mean, low, high = with_interval(estimate.mean, estimate.interval(level))
    origin = f"{estimate.trials:,} trials, seed {estimate.seed}"
    doubt = " (see .caveat)" if estimate.caveat else ""
    return f"mean {mean}, {_percent(level)} interval {low} to {high}{doubt}, {origin}"


def describe(estimate: Estimate, level: float = 0.95, more: Sequence[Estimate] = ()) -> str:
    """Everything about an estimate, or about each output of a run or a comparison."""
    parts, is_named, notes = contents(estimate)
    sections = [heading(estimate)]
    for part in (*parts, *more):
        title = [title_of(part.name)] if is_named else []
        sections.append("\n".join([*title, *labelled(figures(part, level))]))
        if isinstance(part, Output) and part.weights is None:
            sections.append("\n".join(bars(part.histogram)))
        if part.caveat and paragraph(part.caveat) not in sections:
            sections.append(paragraph(part.caveat))
    sections += map(paragraph, filter(None, dict.fromkeys(map(wide_interval_note, parts))))
    if isinstance(estimate, Comparison) and estimate.test:
        sections.append(paragraph(finding(estimate.test)))
    return printable("\n\n".join([*sections, *notes]))


def contents(estimate: Estimate) -> tuple[list[Estimate], bool, list[str]]:
    """A result's estimates, whether their names should be shown, and the notes of its runs."""
    if not isinstance(estimate, Run | Comparison):
        return [estimate], True, []
    runs = [estimate] if isinstance(estimate, Run) else [estimate.b, estimate.a]
    notes = dict.fromkeys(note for run in runs for note in run.notes)
    return list(estimate), runs[0].outputs.is_tuple, list(notes)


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
    mean, low, high = with_interval(estimate.mean, estimate.interval(level))
    rows = {"mean": mean, f"{_percent(level)} interval": f"{low} to {high}  ({estimate.method})"}
    if isinstance(estimate, Difference):
        rows = {"b - a": rows.pop("mean"), **rows}
        rows["gain"] = _gain_text(estimate.gain, " of independent runs")
        for name, side in (("a", estimate.a), ("b", estimate.b)):
            rows[name] = "{}  ({} to {})".format(*with_interval(side.mean, side.interval(level)))
    elif isinstance(estimate, Output):
        rows |= _reduction(estimate) | ({} if estimate.is_yes_or_no else _spread(estimate))
    return rows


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
        f"{found} This test calls equal designs different at most {_percent(test.alpha)} of the "
        f"time, and misses a difference of {detect} at most {_percent(test.beta)} of the time."
    )


def _percent(level: float) -> str:
    return f"{100 * level:.10g} %"
