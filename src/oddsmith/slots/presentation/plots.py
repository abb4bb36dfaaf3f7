"""Plots of a slot's wins, and of the range of its return after many rounds."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from oddsmith.report.numbers import plain
from oddsmith.report.plots.distributions import PlottedDistribution, distribution
from oddsmith.report.plots.style import BLUE, ORANGE, Draw, log_scale, percent, ticks
from oddsmith.slots.presentation.tables import ROUNDS, USUAL
from oddsmith.slots.sheets.sheet import Sheet


def pictures(sheet: Sheet, level: float = USUAL.level) -> dict[str, Draw]:
    return {
        "distribution": partial(wins, sheet=sheet),
        "bands": partial(bands, sheet=sheet, level=level),
    }


def wins(ax: Axes, sheet: Sheet) -> str:
    outcomes, chances = sheet.round.arrays()
    unit = "chance" if sheet.is_exact else "share of simulated rounds"
    shown = PlottedDistribution(outcomes, outcomes, chances)
    return distribution(ax, shown, None, "win of a round, in bets", unit)


def bands(ax: Axes, sheet: Sheet, level: float) -> str:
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
