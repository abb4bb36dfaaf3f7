"""Plots the path that a search took through its parameters."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from oddsmith.report.plots.style import BLUE, label, whole_ticks

_MOST_TRACES, _MOST_POINTS = 8, 1000


def traces(
    ax: Axes, path: Sequence[Sequence[float]], limits: Mapping[str, tuple[float, float]], step: str
) -> str:
    """Draw the path and return a caption. Each step of `path` has a value for each of `limits`."""
    steps = sorted({*range(0, len(path), len(path) // _MOST_POINTS + 1), len(path) - 1})
    values, names = np.array([path[each] for each in steps]), list(limits)
    whole_ticks(ax.xaxis)
    ax.set_xlabel(step)
    if len(names) == 1:
        ax.plot(steps, values, color=BLUE)
        ax.set_ylabel(label(names[0]))
        return "The parameter's value during the search."
    moves = 100 * (values - values[0]) / [high - low for low, high in limits.values()]
    furthest = sorted(np.argsort(-np.abs(moves[-1]), kind="stable")[:_MOST_TRACES])
    lines = ax.plot(steps, moves[:, furthest])
    ax.set_ylabel("change, in % of its range")
    # Named here, since a legend leaves out a line whose own label starts with an underscore.
    ax.legend(lines, [label(names[at], 20) for at in furthest], ncols=1 + (len(lines) > 4))
    which = f" These {_MOST_TRACES} of {len(names)} moved furthest." * (len(names) > _MOST_TRACES)
    return f"Each parameter's distance from its starting value.{which}"
