"""Keeps several results apart when they are plotted on one axes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import same_color

from oddsmith.report.plots.style import BLUE, COLOURS, Draw, label


class Series(NamedTuple):
    """What one result has to show, with its name in the legend and its colour."""

    data: Any
    name: str | None
    colour: str

    def entry(self, text: str = "") -> str:
        return ", ".join(filter(None, (self.name and label(self.name), text)))


DrawAll = Callable[[Axes, Sequence[Series]], str]


@dataclass
class _Drawn:
    """The results on one axes."""

    names: list[str | None] = field(default_factory=list)  # of each, the last being drawn now
    series: dict[DrawAll, list[Series]] = field(default_factory=dict)
    artists: dict[DrawAll, list[Any]] = field(default_factory=dict)

    @property
    def colour(self) -> str:
        return COLOURS[max(len(self.names) - 1, 0) % len(COLOURS)]


_drawn: WeakKeyDictionary[Axes, _Drawn] = WeakKeyDictionary()


def add(ax: Axes, draw: Draw, name: str | None) -> None:
    """Draw one more result. Unless it draws `together` with others, it is recoloured and named."""
    if not ax.has_data():
        _drawn.pop(ax, None)
    drawn = _drawn.setdefault(ax, _Drawn())
    drawn.names.append(name)
    joined = sum(map(len, drawn.series.values()))
    new = _new_artists(ax, lambda: draw(ax))
    if sum(map(len, drawn.series.values())) > joined:
        return
    for artist in new:
        for part in ("color", "facecolor"):
            colour = getattr(artist, f"get_{part}", lambda: "none")()
            if len(colour) and same_color(_opaque(colour), BLUE):
                getattr(artist, f"set_{part}")(drawn.colour)
    if name is not None and new:
        named = [each for each in new if not str(each.get_label() or "_").startswith("_")]
        for artist in named or new[:1]:
            own = artist.get_label() if named else ""
            artist.set_label(Series(None, name, "").entry(own))
        ax.legend(loc="best")


def together(ax: Axes, draw_all: DrawAll, data: Any) -> str:
    """Draw a result's data, and the earlier ones' again, so that all share bins and scales."""
    drawn = _drawn.setdefault(ax, _Drawn())
    series = drawn.series.setdefault(draw_all, [])
    series.append(Series(data, drawn.names[-1] if drawn.names else None, drawn.colour))
    if earlier := drawn.artists.pop(draw_all, None):
        ax.containers[:] = [each for each in ax.containers if not any(each is it for it in earlier)]
        for artist in (each for each in earlier if not isinstance(each, tuple)):
            artist.remove()
        ax.set(xscale="linear", yscale="linear")
        ax.relim()
        ax.autoscale()
        series = [it._replace(name=it.name or f"result {n}") for n, it in enumerate(series, 1)]
    captions = list[str]()
    drawn.artists[draw_all] = _new_artists(ax, lambda: captions.append(draw_all(ax, series)))
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="best")
    return captions[0]


def _new_artists(ax: Axes, draw: Callable[[], object]) -> list[Any]:
    def artists() -> list[Any]:
        return [*ax.containers, *ax.lines, *ax.collections, *ax.patches]

    before = artists()
    draw()
    known = set(map(id, before))
    return [each for each in artists() if id(each) not in known]


def _opaque(colour: Any) -> Any:
    return colour if isinstance(colour, str) else tuple(np.ravel(colour)[:3])
