"""Plots one figure for each label, or for each position of a list."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from oddsmith.report.plots.overlay import Series, together
from oddsmith.report.plots.style import label, log_scale, percent, short, ticks, whole_ticks
from oddsmith.stats.moments import Floats

_MOST_LABELS, _MOST_BARS = 30, 60
_WIDE = 200  # chances go on a log scale if they differ by so large a factor


class Figures(NamedTuple):
    """Values by name, each with the ends of its interval. An exact value is its own ends."""

    title: str
    names: Sequence[str]
    values: Floats  # a row each for the values, the lower ends and the upper ends

    @property
    def errors(self) -> Floats | None:
        return (
            np.abs(self.values[1:] - self.values[0]) if np.ptp(self.values, axis=0).any() else None
        )


def label_chances(ax: Axes, figures: Figures) -> str:
    return together(ax, _label_chances, figures)


def list_means(ax: Axes, figures: Figures) -> str:
    return together(ax, _list_means, figures)


def _label_chances(ax: Axes, series: Sequence[Series]) -> str:
    every = [*dict.fromkeys(name for each in series for name in each.data.names)]
    rows, height = {name: at for at, name in enumerate(every[:_MOST_LABELS])}, 0.8 / len(series)
    for number, (figures, name, colour) in enumerate(series):
        kept = [at for at, each in enumerate(figures.names) if each in rows]
        places = [rows[figures.names[at]] + (number + 0.5) * height - 0.4 for at in kept]
        errors = None if figures.errors is None else figures.errors[:, kept]
        entry = name and label(name)
        ax.barh(places, figures.values[0, kept], height, xerr=errors, color=colour, label=entry)
    ax.set_yticks([*rows.values()], [label(each, 24) for each in rows])
    ax.set(ylim=(len(rows) - 0.5, -0.5), xlabel=f"chance of each {label(series[0].data.title)}")
    ax.grid(False, axis="y")
    chances = np.concatenate([each.data.values[0] for each in series])
    least = chances[chances > 0].min()
    if is_log := chances.max() > _WIDE * least:
        ax.set_xlim(least / 4, min(1, 2 * chances.max()))
        log_scale(ax, "x", lambda p: percent(p) if p > 9e-5 else f"1 in {short(1 / p)}", most=4)
    else:
        ticks(ax.xaxis, percent)
    cut = f" These are {len(rows)} of {len(every):,} labels." * (len(every) > len(rows))
    return f"The chance of each label{', on a log scale' * bool(is_log)}.{_marks(series)}{cut}"


def _list_means(ax: Axes, series: Sequence[Series]) -> str:
    for figures, name, colour in series:
        places, entry = np.arange(len(figures.names)), name and label(name)
        if len(series) == 1 and len(places) <= _MOST_BARS:
            errors = figures.errors
            ax.bar(
                places,
                figures.values[0],
                yerr=errors,
                color=colour,
                label=entry,
                error_kw={"lw": 1},
            )
        else:
            ax.plot(places, figures.values[0], ".-", color=colour, label=entry)
            ax.fill_between(places, *figures.values[1:], color=colour, alpha=0.2, linewidth=0)
    whole_ticks(ax.xaxis)
    ax.set(xlabel="position", ylabel=f"mean of {label(series[0].data.title)}")
    ax.grid(False, axis="x")
    return f"The mean at each position of the list.{_marks(series)}"


def _marks(series: Sequence[Series]) -> str:
    return " Each has its interval." * any(each.data.errors is not None for each in series)
