"""Which pictures suit a result, and how one gets onto a user's axes or into a page."""

import io
import warnings
from functools import cache, partial
from typing import Any

import matplotlib.style
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from oddsmith.check.batches import Batch
from oddsmith.check.verdicts import Verdict
from oddsmith.comparison.results import Difference
from oddsmith.engines.match import Match
from oddsmith.engines.tournament import Tournament
from oddsmith.errors import InputError, suggestion
from oddsmith.report.plots import checks, convergence, distributions, searches, slots
from oddsmith.report.plots.style import Draw
from oddsmith.report.slots import USUAL
from oddsmith.simulation.estimates import Output
from oddsmith.slots.sheet import ParSheet
from oddsmith.solver.results import Distribution
from oddsmith.tuning.engines import EngineTune
from oddsmith.tuning.models import Tuning

_SIZE = 4.7, 3.3  # inches; its text can still be read at a phone's width
_PAGE_STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#98a2b3",
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 10,
    "grid.color": "#eaecf0",
    "legend.edgecolor": "none",
    "legend.fontsize": 9,
    "svg.fonttype": "none",  # the browser then finds a font for any script
    "svg.hashsalt": "oddsmith",
    "xtick.color": "#475467",
    "ytick.color": "#475467",
}
# Parts of the names of fonts for scripts that Matplotlib's own lacks.
_WIDE_FONTS = "CJK", "Hiragino", "PingFang", "YaHei", "Yu Gothic", "Malgun", "Arial Unicode"
_LAST_RESORT = "Last Resort High-Efficiency"


def pictures(result: Any, level: float | None = None) -> dict[str, Draw]:
    """By kind, the most telling first."""
    found: dict[str, Draw] = {}
    if isinstance(result, Output) and result.weights is None:
        found["distribution"] = partial(distributions.of_output, output=result)
    if isinstance(result, Output | Difference) and len(result.convergence) > 1:
        found["convergence"] = partial(
            convergence.convergence, estimate=result, level=level or 0.95
        )
        if result.convergence[-2].standard_error > 0:
            found["error"] = partial(convergence.error, estimate=result)
    if isinstance(result, Distribution):
        found["distribution"] = partial(distributions.of_odds, odds=result)
    if isinstance(result, Verdict | Batch):
        verdicts = [result] if isinstance(result, Verdict) else list(result)
        if len(verdicts) == 1 and verdicts[0].tiers and verdicts[0].trials:
            found["tiers"] = partial(checks.tiers, verdict=verdicts[0])
        if measured := checks.measured(verdicts):
            found["checks"] = partial(checks.distances, verdicts=measured)
    if isinstance(result, ParSheet):
        found["distribution"] = partial(slots.wins, sheet=result)
        found["bands"] = partial(slots.bands, sheet=result, level=level or USUAL.level)
    if isinstance(result, Match) and any(result.standing.games):
        if result.standing.sprt:
            found["llr"] = partial(searches.llr, standing=result.standing)
        found["pairs"] = partial(searches.pairs, standing=result.standing, name=result.names[0])
    if isinstance(result, Tournament) and (places := result.places()):
        found["ratings"] = partial(searches.ratings, places=places)
    if isinstance(result, Tuning):
        limits = {name: (low, high) for name, (_, low, high) in result.limits.items()}
        path = [[point[name] for name in limits] for point in result.path]
        if path:
            found["parameters"] = partial(searches.traces, path=path, limits=limits, step="step")
        found |= pictures(result.estimate, level)
    if isinstance(result, EngineTune):
        limits = {each.name: (each.low, each.high) for each in result.plan.parameters}
        found["parameters"] = partial(
            searches.traces, path=result.path, limits=limits, step="update"
        )
    return found


def plot(result: Any, ax: Axes | None, kind: str | None) -> Axes:
    if not isinstance(ax, Axes | None):
        raise InputError(
            f"ax is {ax!r:.40}, but must be a Matplotlib axes. Name a kind as kind='convergence'."
        )
    if not (found := pictures(result)):
        raise InputError("This result has too few figures to plot. Print it instead.")
    if kind is not None and kind not in found:
        raise InputError(
            f"kind is {kind!r}, which does not suit this result. {suggestion(str(kind), found)}"
        )
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    found[kind or next(iter(found))](ax)
    for text in ax.findobj(Text):
        if not text.get_text().isascii():
            text.set_fontfamily([*text.get_fontfamily(), *_fallback_fonts()])
    return ax


def as_svg(draw: Draw) -> tuple[bytes, str]:
    """A picture and its caption. It leaves pyplot and the user's style alone."""
    with matplotlib.style.context(["default", _PAGE_STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, file = Figure(_SIZE, layout="constrained"), io.BytesIO()
        caption = draw(figure.add_subplot())
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(file, format="svg", metadata=unsigned)
    return file.getvalue(), caption


@cache
def _fallback_fonts() -> list[str]:
    names = sorted(font_manager.get_font_names())
    wide = [next((name for name in names if part in name), None) for part in _WIDE_FONTS]
    return [name for name in (*wide, _LAST_RESORT) if name and name in names]
