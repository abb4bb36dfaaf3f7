"""The picture of exact odds."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from oddsmith.report.plots.categories import Figures, label_chances, list_means
from oddsmith.report.plots.distributions import PlottedDistribution, at_least, distribution
from oddsmith.report.plots.style import Draw
from oddsmith.solver.results import Distribution, Exact

_ENDLESS = 1e-9  # an endless tail is cut off where less than this probability lies beyond


def pictures(odds: Distribution, level: float = 0.95) -> dict[str, Draw]:
    if isinstance(odds, Exact) and odds.items:
        means = [float(each.mean) if each.settles[0] else np.nan for each in odds.items]
        figures = Figures(
            odds.name.rpartition("[")[0], [it.name for it in odds.items], np.array([means] * 3)
        )
        return {"distribution": partial(list_means, figures=figures)}
    found: dict[str, Draw] = {}
    if not odds.is_label:
        found = {
            "distribution": partial(of_odds, odds=odds),
            "at_least": partial(at_least, shown=_shown(odds), name=odds.name),
        }
    if odds.labels:
        chances = np.array([[float(odds.chance(each.key)) for each in odds.labels]] * 3)
        figures = Figures(odds.name, [each.name for each in odds.labels], chances)
        found["distribution"] = partial(label_chances, figures=figures)
    return found


def of_odds(ax: Axes, odds: Distribution) -> str:
    mean = float(odds.mean) if odds.settles[0] else None
    caption = distribution(ax, _shown(odds), mean, odds.name, "chance")
    return caption + " Rarer outcomes lie beyond those shown." * bool(odds.unexplored)


def _shown(odds: Distribution) -> PlottedDistribution:
    outcomes, chances = np.array(sorted(odds.probabilities.items()), float).T
    shown = PlottedDistribution(outcomes, outcomes, chances).where(chances > 0)
    is_cut = odds.unexplored and odds.has_quantiles
    return shown.where(shown.shares[::-1].cumsum()[::-1] > _ENDLESS) if is_cut else shown
