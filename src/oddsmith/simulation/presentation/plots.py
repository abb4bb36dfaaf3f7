"""Plots of an estimate: its distribution, and how its mean and standard error converged."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from oddsmith.report.plots.categories import Figures, label_chances, list_means
from oddsmith.report.plots.distributions import PlottedDistribution, at_least, distribution
from oddsmith.report.plots.style import BLUE, GREY, ORANGE, Draw, label, log_scale
from oddsmith.simulation.comparison.results import Comparison, Difference
from oddsmith.simulation.estimates import Estimate, Output
from oddsmith.simulation.results import Run

_Z95 = 1.959963984540054
# The plot starts at this fraction of the trials, where the band is 64 times as wide as at the end.
# Starting earlier would flatten the end of the plot.
_FIRST_SHOWN = 1 / 4096


def pictures(result: Estimate, level: float = 0.95) -> dict[str, Draw]:
    found: dict[str, Draw] = {}
    if isinstance(result, Comparison):
        result = result.differences[0]
    if isinstance(result, Run) and result.items:
        name = result.name.rpartition("[")[0]
        return {"distribution": partial(list_means, figures=_figures(name, result.items, level))}
    if isinstance(result, Output) and result.labels and not result.scheme:
        chances = [replace(result.chance(it.key), name=it.name) for it in result.labels]
        found["distribution"] = partial(
            label_chances, figures=_figures(result.name, chances, level)
        )
        if result.is_label:
            return found
    if isinstance(result, Output) and result.weights is None:
        counts = result.counts
        shown = PlottedDistribution(
            counts.lows, counts.highs, counts.counts / result.summary.trials
        )
        mean, name = result.mean, result.name
        found.setdefault(
            "distribution",
            partial(distribution, shown=shown, mean=mean, name=name, unit="share of trials"),
        )
        found["at_least"] = partial(at_least, shown=shown, name=name)
    if isinstance(result, Output | Difference) and len(result.convergence) > 1:
        found["convergence"] = partial(convergence, estimate=result, level=level)
        if result.convergence[-2].standard_error > 0:
            found["error"] = partial(error, estimate=result)
    return found


def convergence(ax: Axes, estimate: Output | Difference, level: float) -> str:
    points = [
        each for each in estimate.convergence if each.trials / _FIRST_SHOWN >= estimate.trials
    ]
    trials, means, errors = np.array(points, float).T
    ax.plot(trials, means, color=BLUE, label=f"mean so far{_before_controls(estimate)}")
    band = means - _Z95 * errors, means + _Z95 * errors
    ax.fill_between(trials, *band, color=BLUE, alpha=0.17, linewidth=0, label="± 1.96 SE")
    if isinstance(estimate, Difference):
        ax.axhline(0, color=GREY, linewidth=1)
    ends = estimate.interval(level)
    if np.isfinite(ends).all():
        name = f"final {100 * level:.10g} % interval"
        ax.plot([trials[-1]] * 2, ends, "_-", color=ORANGE, markersize=8, label=name)
    log_scale(ax, "x")
    ax.set(xlabel="trials", ylabel=_name(estimate))
    ax.legend(loc="best")
    return (
        "The band is 1.96 standard errors of the trials up to that point. It is a guide to the "
        "noise, not an interval that holds: it knows nothing of prizes yet to come up, and the "
        "true mean may leave it along the way. Quote the final interval."
    )


def error(ax: Axes, estimate: Output | Difference) -> str:
    points = [each for each in estimate.convergence if each.standard_error > 0]
    trials, _, errors = np.array(points, float).T
    ax.plot(trials, errors, color=BLUE, label=f"measured{_before_controls(estimate)}")
    law = errors[-1] * np.sqrt(trials[-1] / trials)
    ax.plot(trials, law, "--", color=GREY, linewidth=1, label="1 / √trials")
    if _before_controls(estimate) and estimate.standard_error > 0:
        ax.plot(trials[-1], estimate.standard_error, "o", color=ORANGE, label="with controls")
    log_scale(ax, "x")
    log_scale(ax, "y")
    ax.set(xlabel="trials", ylabel=f"standard error of {_name(estimate)}")
    ax.legend(loc="best")
    return (
        "Four times the trials halve the error. A jump is a rare outcome coming up: until the "
        "jumps die out, the standard error is likely to be too low."
    )


def _before_controls(estimate: Output | Difference) -> str:
    return ", before controls" if isinstance(estimate, Output) and estimate.controls else ""


def _name(estimate: Output | Difference) -> str:
    return label(estimate.name, 20) + ", b - a" * isinstance(estimate, Difference)


def _figures(title: str, estimates: Sequence[Estimate], level: float) -> Figures:
    values = np.array([[each.mean, *each.interval(level)] for each in estimates]).T
    return Figures(title, [each.name for each in estimates], values)
