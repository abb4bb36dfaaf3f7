"""Draws a picture on a user's axes, or as SVG for a page."""

import io
import warnings
from functools import cache
from typing import Any

import matplotlib.style
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from oddsmith.errors import InputError, suggestion
from oddsmith.report.plots import overlay
from oddsmith.report.plots.style import Draw
from oddsmith.report.registry import presentation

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


def plot(result: Any, ax: Axes | None, kind: str | None, label: str | None) -> Axes:
    if not isinstance(ax, Axes | None):
        raise InputError(
            f"ax is {ax!r:.40}, but must be a Matplotlib axes. Name a kind as kind='convergence'."
        )
    if not (found := presentation(result.result_kind, "plots").pictures(result)):
        raise InputError("This result has too few figures to plot. Print it instead.")
    kind = "at_least" if kind == "at least" else kind
    if kind is not None and kind not in found:
        raise InputError(
            f"kind is {kind!r}, which does not suit this result. {suggestion(str(kind), found)}"
        )
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    overlay.add(ax, found[kind or next(iter(found))], None if label is None else str(label))
    for text in ax.findobj(Text):
        if not text.get_text().isascii():
            text.set_fontfamily([*text.get_fontfamily(), *_fallback_fonts()])
    return ax


def as_svg(draw: Draw) -> tuple[bytes, str]:
    """A plot as SVG, and its caption. pyplot's state and the user's style are untouched."""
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
