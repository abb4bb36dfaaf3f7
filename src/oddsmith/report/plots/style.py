"""The colours, ticks and labels that all plots share."""

from collections.abc import Callable

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from oddsmith.report.escaping import on_one_line
from oddsmith.report.numbers import plain

Draw = Callable[[Axes], str]

BLUE, ORANGE, GREEN, RED, GREY = "#2563a8", "#c2620a", "#1a7f4b", "#c0322b", "#667085"
COLOURS = BLUE, ORANGE, GREEN, "#8e44ad", RED, "#0e9aa7", GREY, "#b8a000"  # for results in turn
STATUS_COLOURS = {"pass": GREEN, "fail": RED, "inconclusive": ORANGE}
_SUFFIXES = (1e15, "e15"), (1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")


def label(name: object, most: int = 40) -> str:
    """A user's text as a short label. Dollar signs are escaped, or Matplotlib would read TeX."""
    text = on_one_line(str(name))
    return (text if len(text) <= most else f"{text[: most - 1]}…").replace("$", r"\$")


def short(value: float) -> str:
    size, suffix = next((each for each in _SUFFIXES if each[0] <= value < 1e3 * each[0]), (1, ""))
    return f"{value / size:.4g}{suffix}"


def percent(share: float) -> str:
    return f"{plain(100 * share, 4)} %"


def ticks(axis: Axis, text: Callable[[float], str]) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: text(value)))
    axis.set_minor_formatter(NullFormatter())


def log_scale(ax: Axes, side: str, text: Callable[[float], str] = short, most: int = 8) -> None:
    """Put an axis on a log scale. Call this after drawing, as the ticks depend on the range."""
    ax.set(**{f"{side}scale": "log"})
    axis = ax.xaxis if side == "x" else ax.yaxis
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 50 * low else (1,), numticks=most))
    ticks(axis, text)


def whole_ticks(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    ticks(axis, plain)
