"""The picture of exact odds."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from oddsmith.report.plots.distributions import PlottedDistribution, distribution
from oddsmith.report.plots.style import Draw
from oddsmith.solver.results import Distribution

_ENDLESS = 1e-9  # an endless tail is cut off where less than this probability lies beyond


def pictures(odds: Distribution, level: float = 0.95) -> dict[str, Draw]:
    return {"distribution": partial(of_odds, odds=odds)}


def of_odds(ax: Axes, odds: Distribution) -> str:
    outcomes, chances = np.array([*odds.probabilities.items()], float).T
    shown = PlottedDistribution(outcomes, outcomes, chances).where(chances > 0)
    if odds.unexplored and odds.has_quantiles:
        shown = shown.where(shown.shares[::-1].cumsum()[::-1] > _ENDLESS)
    mean = float(odds.mean) if odds.settles[0] else None
    caption = distribution(ax, shown, mean, odds.name, "chance")
    return caption + " Rarer outcomes lie beyond those shown." * bool(odds.unexplored)
