"""Estimates and runs as text."""

import math

from oddsmith.report.chart import bars
from oddsmith.report.escaping import printable
from oddsmith.report.layout import labelled, paragraph, title_of
from oddsmith.report.numbers import plain, roughly, with_interval
from oddsmith.simulation.results import Estimate, Run


def one_line(estimate: Estimate, level: float = 0.95) -> str:
    mean, low, high = with_interval(estimate.mean, estimate.interval(level))
    origin = f"{estimate.trials:,} trials, seed {estimate.seed}"
    doubt = " (range scouted; declare bounds)" if estimate.caveat else ""
    return f"mean {mean}, {_percent(level)} interval {low} to {high}{doubt}, {origin}"


def describe(estimate: Estimate, level: float = 0.95) -> str:
    """Everything about an estimate, or about each output of a run."""
    heading = f"{estimate.trials:,} trial{'s' * (estimate.trials != 1)}, seed {estimate.seed}"
    outputs, notes = [estimate], list[str]()
    if isinstance(estimate, Run):
        mode = "compiled" if estimate.compiled else "interpreted"
        speed = f"{roughly(estimate.trials_per_second)} trials a second"
        heading = f"{estimate.model}: {heading}, {speed} ({mode})"
        outputs, notes = list(estimate), list(estimate.notes)
    sections = [heading]
    for output in outputs:
        is_unnamed = isinstance(estimate, Run) and not estimate.outputs.is_tuple
        title = [] if is_unnamed else [title_of(output.name)]
        sections.append("\n".join([*title, *_figures(output, level)]))
        sections.append("\n".join(bars(output.histogram)))
        if output.caveat:
            sections.append(paragraph(output.caveat))
    return printable("\n\n".join([*sections, *notes]))


def _figures(estimate: Estimate, level: float) -> list[str]:
    mean, low, high = with_interval(estimate.mean, estimate.interval(level))
    rows = {"mean": mean, f"{_percent(level)} interval": f"{low} to {high}  ({estimate.method})"}
    if not estimate.is_yes_or_no:
        if not math.isnan(estimate.variance):
            rows["SD of a trial"] = plain(estimate.standard_deviation, 4)
        for label, (value, trial) in (("least", estimate.least), ("greatest", estimate.greatest)):
            rows[label] = f"{plain(value)}  (trial {trial})"
    return labelled(rows)


def _percent(level: float) -> str:
    return f"{100 * level:.10g} %"
