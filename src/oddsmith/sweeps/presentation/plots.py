"""The pictures of a sweep: curves with their bands, or a heat map."""

import math
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from oddsmith.report.numbers import plain
from oddsmith.report.plots.style import (
    BLUE,
    COLOURS,
    Draw,
    label,
    log_scale,
    percent,
    ticks,
    whole_ticks,
)
from oddsmith.stats.moments import Floats
from oddsmith.sweeps.presentation.text import value_text
from oddsmith.sweeps.results import Curves, Sweep

_MOST_TICKS, _MOST_WRITTEN = 10, 64
_SPREAD = 200  # values go on a log scale if they differ by so large a factor


def pictures(sweep: Sweep, level: float = 0.95) -> dict[str, Draw]:
    """By the name of an output. With two parameters, each label or item has a map of its own."""
    return {
        name: it for each in sweep.curves(level) for name, it in pictures_of(sweep, each).items()
    }


def pictures_of(sweep: Sweep, curves: Curves) -> dict[str, Draw]:
    if len(sweep.over) == 1:
        is_many = curves.kind == "position" and len(curves.parts) > len(COLOURS)
        return {
            curves.name: partial(_by_position if is_many else _lines, sweep=sweep, curves=curves)
        }
    found: dict[str, Draw] = {}
    for part, figures in curves.parts.items():
        name = {"mean": part, "label": f"{curves.name}={part}"}.get(
            curves.kind, f"{curves.name}[{part}]"
        )
        name = part if curves.kind == "label" and len(sweep.curves()) == 1 else name
        what = f"{'chance' if curves.kind == 'label' else 'mean'} of {name}"
        found[name] = partial(_by_pair, sweep=sweep, figures=figures[:, 0], what=what)
    return found


def _lines(ax: Axes, sweep: Sweep, curves: Curves) -> str:
    ((name, values),) = sweep.over.items()
    values, is_one = values[: len(sweep)], curves.kind == "mean"
    are_numbers = all(isinstance(each, Real) and not isinstance(each, bool) for each in values)
    places = np.array(values if are_numbers else range(len(values)), float)
    order = places.argsort()
    for (part, figures), colour in zip(curves.parts.items(), COLOURS, strict=False):
        means, lows, highs = figures[order].T
        entry = None if is_one else label(part, 20)
        ax.plot(
            places[order], means, "o-", color=BLUE if is_one else colour, markersize=4, label=entry
        )
        if sweep.is_simulated:
            ax.fill_between(places[order], lows, highs, color=colour, alpha=0.2, linewidth=0)
    if not are_numbers:
        _name_ticks(ax.xaxis, values)
    elif 0 < _SPREAD * places.min() < places.max() and np.median(places) < places.max() / 5:
        log_scale(ax, "x", plain)
    elif not (places % 1).any():
        whole_ticks(ax.xaxis)
    ax.set(
        xlabel=label(name),
        ylabel="chance" if curves.kind == "label" else f"mean of {label(curves.name)}",
    )
    if curves.kind == "label":
        ticks(ax.yaxis, percent)
    if not is_one:
        ax.legend(loc="best")
    left = len(curves.parts) - len(COLOURS)
    band = " The band is the interval at each point." * sweep.is_simulated
    return f"How it moves with {name}.{band}" + f" {left} more labels are left off." * (left > 0)


def _by_position(ax: Axes, sweep: Sweep, curves: Curves) -> str:
    ((name, values),) = sweep.over.items()
    grid = np.array([each[:, 0] for each in curves.parts.values()]).T
    axes = {name: values[: len(sweep)], "position": tuple(curves.parts)}
    return _heat_map(ax, grid, [*axes.items()], f"mean of {curves.name}")


def _by_pair(ax: Axes, sweep: Sweep, figures: Floats, what: str) -> str:
    grid = np.full([*map(len, sweep.over.values())], math.nan)
    grid.flat[: len(figures)] = figures
    return _heat_map(ax, grid, [*sweep.over.items()], what)


def _heat_map(ax: Axes, grid: Floats, axes: list[tuple[str, tuple[Any, ...]]], what: str) -> str:
    image = ax.imshow(grid, cmap="viridis", aspect="auto", interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label=label(what))
    for axis, (name, values) in zip((ax.yaxis, ax.xaxis), axes, strict=True):
        _name_ticks(axis, values)
        axis.set_label_text(label(name))
    ax.grid(False)
    is_roomy = grid.size <= _MOST_WRITTEN and grid.shape[1] <= 8
    for (row, column), value in np.ndenumerate(grid) if is_roomy else ():
        if not math.isnan(value):
            ink = "black" if value > (np.nanmin(grid) + np.nanmax(grid)) / 2 else "white"
            ax.text(column, row, plain(value, 3), ha="center", va="center", color=ink, fontsize=8)
    return f"The {what} at each {axes[0][0]} and {axes[1][0]}."


def _name_ticks(axis: Axis, values: tuple[Any, ...]) -> None:
    places = range(0, len(values), math.ceil(len(values) / _MOST_TICKS))
    axis.set_ticks(places, [label(value_text(values[at]), 14) for at in places])
