"""A tuned model as text and as a record."""

from typing import Any

from oddsmith.report.escaping import printable
from oddsmith.report.layout import labelled, paragraph
from oddsmith.report.numbers import plain, roughly, with_interval
from oddsmith.report.status import Status
from oddsmith.simulation.estimates import Estimate
from oddsmith.simulation.presentation.json import estimate_record
from oddsmith.tuning.refinement import misses
from oddsmith.tuning.tune import Tuning


def describe(tuning: Tuning) -> str:
    rows = {}
    for name, value in tuning.parameters.items():
        start, low, high = tuning.limits[name]
        edge = ", at its limit" * (value in (low, high))
        rows[name] = f"{plain(value, 7)}  (from {plain(start, 7)}{edge})"
    figures = {
        "mean": f"{_with_interval(tuning.estimate)}, from {tuning.estimate.trials:,} fresh trials"
    }
    if tuning.improvement:
        figures["change"] = _with_interval(tuning.improvement)
    sections = [
        f"{headline(tuning)}\nTuned in {roughly(tuning.trials)} trials, seed {tuning.seed}.",
        "\n".join(labelled(rows)),
        "\n".join(labelled(figures)),
    ]
    return printable(
        "\n\n".join([*sections, *map(paragraph, filter(None, [tuning.estimate.caveat]))])
    )


def headline(tuning: Tuning) -> str:
    if tuning.target is None or tuning.tolerance is None:
        return (
            "The tuned values beat the starting ones."
            if tuning.reached
            else "The tuned values were NOT shown to beat the starting ones."
        )
    goal = f"The target of {plain(tuning.target)}"
    if tuning.reached:
        return f"{goal} was reached, to within {plain(tuning.tolerance, 2)}."
    if tuning.status == "outside limits":
        return f"{goal} was NOT reached: it lies outside the limits. These values come nearest."
    if misses(tuning.estimate, tuning.target)[0] <= tuning.tolerance:
        advice = "The trials were too few to tell. Raise max_trials, or the tolerance."
    elif all(isinstance(value, int) for value in tuning.parameters.values()):
        advice = "Whole numbers may come no nearer. Write a limit as 5.0 to allow fractions."
    else:
        advice = "No parameter was found that moves the mean onto it from here."
    return f"{goal} was NOT reached to within {plain(tuning.tolerance, 2)}. {advice}"


def status_of(tuning: Tuning) -> Status:
    """A missed target fails. A best value that was not shown to beat the start is inconclusive."""
    return "pass" if tuning.reached else "inconclusive" if tuning.target is None else "fail"


def tuning_record(tuning: Tuning) -> dict[str, Any]:
    names = "parameters status reached mean target tolerance limits trials seed path"
    return {name: getattr(tuning, name) for name in names.split()} | {
        "estimate": estimate_record(tuning.estimate, 0.95),
        "improvement": tuning.improvement and estimate_record(tuning.improvement, 0.95),
    }


def _with_interval(estimate: Estimate) -> str:
    return "{}, 95 % interval {} to {}".format(*with_interval(estimate.mean, estimate.interval()))
