"""Plots of a slot's wins, and of the range of its return after many rounds."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from oddsmith.report.numbers import plain
from oddsmith.report.plots.distributions import PlottedDistribution, distribution
from oddsmith.report.plots.style import BLUE, ORANGE, Draw, log_scale, percent, ticks
from oddsmith.slots.presentation.text import ROUNDS, USUAL
from oddsmith.slots.sheet import ParSheet, Simulated


def pictures(sheet: ParSheet, level: float = USUAL.level) -> dict[str, Draw]:
    return {
        "distribution": partial(wins, sheet=sheet),
        "bands": partial(bands, sheet=sheet, level=level),
    }


def wins(ax: Axes, sheet: ParSheet) -> str:
    outcomes, chances = np.array([*sheet.probabilities.items()], float).T
    unit = "share of simulated spins" if isinstance(sheet.hit_rate, Simulated) else "chance"
    shown = PlottedDistribution(outcomes, outcomes, chances)
    caption = distribution(ax, shown, None, "win of a paid spin, in bets", unit)
    return caption + " Free spins are left out." * bool(sheet.slot.rules.free)


def bands(ax: Axes, sheet: ParSheet, level: float) -> str:
    lows, highs = np.array([[*map(float, sheet.band(each, level))] for each in ROUNDS]).T
    name = f"{plain(100 * level)} % of the time" + ", simulated" * (not sheet.is_exact)
    ax.fill_between(ROUNDS, lows, highs, color=BLUE, alpha=0.17, linewidth=0, label=name)
    ax.plot(ROUNDS, np.stack([lows, highs], axis=1), "o", color=BLUE, markersize=4)
    ax.axhline(float(sheet.rtp), color=ORANGE, linestyle="--", label="return to player")
    log_scale(ax, "x")
    ticks(ax.yaxis, percent)
    ax.set(xlabel="rounds", ylabel="return")
    ax.legend(loc="best")
    return (
        "Where the return lies after so many rounds. The dots are quantiles of whole rounds, "
        "joined by straight lines."
    )
