"""A plot of how far each figure of each variant is from the original's."""

import math
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from oddsmith.report.plots.style import COLOURS, GREY, Draw, label, percent, ticks
from oddsmith.slots.design.targets import kind_of
from oddsmith.slots.design.variants import Variants


def pictures(result: Variants, level: float = 0.95) -> dict[str, Draw]:
    return {"changes": partial(changes, result=result)}


def changes(ax: Axes, result: Variants) -> str:
    before = {
        name: float(it) for name, it in result.original.figures.items() if 0 < float(it) < math.inf
    }
    height = 0.8 / len(result.variants)
    for at, variant in enumerate(result.variants):
        shares = [
            float(variant.figures.get(name, math.nan)) / it - 1 for name, it in before.items()
        ]
        places = np.arange(len(before)) + (at + 0.5) * height - 0.4
        ax.barh(
            places, shares, height, color=COLOURS[at % len(COLOURS)], label=label(variant.title)
        )
    ax.set_yticks(range(len(before)), [label(kind_of(name).title) for name in before])
    ax.axvline(0, color=GREY, linewidth=1)
    ax.invert_yaxis()
    ticks(ax.xaxis, percent)
    ax.set(xlabel="change, as a share of the original")
    ax.legend(loc="best")
    return "How far each figure has moved from the original game's."
