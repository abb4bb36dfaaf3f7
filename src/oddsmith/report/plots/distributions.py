"""Plots how often each outcome comes up."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from oddsmith.report.numbers import plain, share
from oddsmith.report.plots.overlay import Series, together
from oddsmith.report.plots.style import (
    ORANGE,
    label,
    log_scale,
    percent,
    short,
    ticks,
    whole_ticks,
)
from oddsmith.stats.moments import Floats

_MOST_BARS = 60
_SKEWED = 50  # use log scales if the greatest outcome is this many times a usual one
_FAINT = 1e-5  # this share at either end cannot be seen on a plain scale


class PlottedDistribution(NamedTuple):
    """A distribution to plot, in rising order. Each entry is a bin or a single value."""

    lows: Floats
    highs: Floats
    shares: Floats

    def where(self, is_kept: np.ndarray) -> "PlottedDistribution":
        return PlottedDistribution(*(each[is_kept] for each in self))

    def between(self, edges: Floats) -> Floats:
        """The share from each edge to below the next, taking a bin as evenly filled."""
        running = np.concatenate([[0], self.shares.cumsum()])
        whole = np.searchsorted(self.highs, edges)
        at = np.minimum(whole, len(self.shares) - 1)
        widths = (self.highs - self.lows)[at]
        parts = np.clip((edges - self.lows[at]) / np.where(widths > 0, widths, np.inf), 0, 1)
        below: Floats = running[whole] + parts * self.shares[at] * (whole == at)
        return np.diff(below)


class _Outcomes(NamedTuple):
    shown: PlottedDistribution
    mean: float | None
    name: str
    unit: str


def distribution(
    ax: Axes, shown: PlottedDistribution, mean: float | None, name: str, unit: str
) -> str:
    return together(ax, _distributions, _Outcomes(shown, mean, name, unit))


def at_least(ax: Axes, shown: PlottedDistribution, name: str) -> str:
    return together(ax, _at_least, _Outcomes(shown, None, name, "chance of at least this"))


def _distributions(ax: Axes, series: Sequence[Series]) -> str:
    is_skewed, first = _is_skewed(shown := _pooled(series)), series[0]
    if series[1:]:
        caption = _side_by_side(ax, series, shown, is_skewed)
    else:
        caption = (_on_log_scales if is_skewed else _on_a_plain_scale)(ax, shown, first)
    for each in series:
        if each.name:
            ax.plot([], [], "s", color=each.colour, label=each.entry())
        if (mean := each.data.mean) is not None and (mean > 0 or not is_skewed):
            colour = each.colour if series[1:] else ORANGE
            ax.axvline(mean, color=colour, linestyle="--", label=f"mean {plain(mean, 5)}")
    ax.set(xlabel=label(first.data.name), ylabel=first.data.unit)
    ax.grid(False, axis="x")
    return caption


def _at_least(ax: Axes, series: Sequence[Series]) -> str:
    is_skewed, least = _is_skewed(pooled := _pooled(series)), 1.0
    for each in series:
        shown = each.data.shown
        reach = shown.shares[::-1].cumsum()[::-1]
        is_kept = shown.lows > 0 if is_skewed else reach > _FAINT
        outcomes, chances = shown.lows[is_kept], reach[is_kept]
        style: dict[str, Any] = {"drawstyle": "steps-pre"}
        if not is_skewed and _is_whole(shown) and np.ptp(outcomes) <= _MOST_BARS:
            every = np.arange(outcomes[0], outcomes[-1] + 1)  # also those that cannot come up
            outcomes, chances = every, chances[np.searchsorted(outcomes, every)]
            style = {"marker": "o", "markersize": 4}
        ax.plot(outcomes, chances, color=each.colour, label=each.entry(), **style)
        least = min(least, reach[-1])
    if is_skewed:
        log_scale(ax, "x")
        _log_shares(ax, np.array([least, 0.5]))
    else:
        ticks(ax.yaxis, percent)
        if not (pooled.lows % 1).any():
            whole_ticks(ax.xaxis)
    ax.set(xlabel=label(series[0].data.name), ylabel=series[0].data.unit)
    return f"The chance of each outcome or a higher one{', on log scales' * is_skewed}."


def _pooled(series: Sequence[Series]) -> PlottedDistribution:
    lows, highs, shares = map(
        np.concatenate, zip(*(each.data.shown for each in series), strict=True)
    )
    order = highs.argsort(kind="stable")
    return PlottedDistribution(lows[order], highs[order], shares[order] / len(series))


def _side_by_side(
    ax: Axes, series: Sequence[Series], pooled: PlottedDistribution, is_skewed: bool
) -> str:
    """Several distributions: as neighbouring bars if the outcomes are few, or else as outlines."""
    seen = pooled if is_skewed else pooled.where(_is_visible(pooled))
    values = np.unique(seen.lows)
    are_few = len(values) * len(series) <= 1.5 * _MOST_BARS and (seen.lows == seen.highs).all()
    heights = []
    for number, each in enumerate(series):
        shown = each.data.shown
        if are_few and not is_skewed:
            width = 0.8 * min(np.diff(values), default=1) / len(series)
            shown, shift = shown.where(np.isin(shown.lows, values)), number - (len(series) - 1) / 2
            ax.bar(shown.lows + shift * width, shown.shares, width, color=each.colour)
            continue
        edges = _log_edges(seen.where(seen.lows > 0)) if is_skewed else _even_edges(seen)
        heights += [*(own := shown.between(edges))]
        ax.stairs(own, edges, fill=True, color=each.colour, alpha=0.2)
        ax.stairs(own, edges, color=each.colour, linewidth=1.6)
    if is_skewed:
        log_scale(ax, "x")
        _log_shares(ax, np.array([each for each in heights if each > 0]))
    else:
        ticks(ax.yaxis, percent)
        if not (values % 1).any():
            whole_ticks(ax.xaxis)
    return "The outcomes of each result."


def _is_visible(shown: PlottedDistribution) -> np.ndarray:
    running = shown.shares.cumsum()
    return np.array((running > _FAINT) & (running - shown.shares < running[-1] - _FAINT))


def _is_whole(shown: PlottedDistribution) -> bool:
    return not (np.array(shown[:2]) % 1).any() and bool(np.abs(shown.highs).max() < 1e15)


def _log_edges(wins: PlottedDistribution) -> Floats:
    powers = range(math.floor(math.log10(wins.lows.min())), int(math.log10(wins.highs[-1])) + 2)
    return np.array([float(f"{digit}e{power}") for power in powers for digit in (1, 2, 5)])


def _even_edges(shown: PlottedDistribution) -> Floats:
    start = shown.lows.min()
    step = (shown.highs[-1] - start) / (_MOST_BARS - 0.01)
    if _is_whole(shown):  # every bar then spans as many possible outcomes as the next
        gap = int(np.gcd.reduce((np.append(*shown[:2]) - start).astype(np.int64)))
        step, start = gap * math.ceil(step / gap), start - gap / 2
    return np.array(start + step * np.arange((shown.highs[-1] - start) // step + 2))


def _is_skewed(shown: PlottedDistribution) -> bool:
    lows, highs, shares = shown
    wins = highs[highs > 0]
    upper = highs[np.searchsorted(shares.cumsum(), 0.75 * shares.sum())]
    return bool(len(wins) and highs[-1] > _SKEWED * max(upper, -lows[0], wins[0]))


def _on_log_scales(ax: Axes, shown: PlottedDistribution, series: Series) -> str:
    wins, rest = shown.where(shown.lows > 0), float(shown.shares[shown.lows <= 0].sum())
    if len(wins.shares) <= _MOST_BARS / 2:
        heights, caption = wins.shares, "Each outcome, on log scales."
        ax.vlines(wins.lows, heights.min() / 3, heights, color=series.colour)
        ax.plot(wins.lows, heights, "o", color=series.colour, markersize=4)
    else:
        edges = _log_edges(wins)
        every = wins.between(edges)
        heights, starts, widths = (each[every > 0] for each in (every, edges[:-1], np.diff(edges)))
        ax.bar(
            starts,
            heights,
            widths,
            align="edge",
            color=series.colour,
            edgecolor="white",
            linewidth=0.6,
        )
        caption = "Outcomes in ranges that start at 1, 2, 5, 10 and so on, on log scales."
    log_scale(ax, "x")
    _log_shares(ax, heights)
    losses = "0" if shown.lows[0] == 0 else "0 or less"
    return caption + (f" The other {share(rest)} are {losses}." if rest else "")


def _on_a_plain_scale(ax: Axes, shown: PlottedDistribution, series: Series) -> str:
    weights = np.abs(shown.highs) * shown.shares
    is_rare = shown.shares < shown.shares.max() / 200
    # Use a log scale if rare prizes make up much of the mean, so that they can be seen.
    is_log, caption = weights[is_rare].sum() > weights.sum() / 5, ""
    is_seen = _is_visible(shown)
    if len(shown.shares) > _MOST_BARS and not is_log and not is_seen.all():
        shown, caption = shown.where(is_seen), " Up to 1 in 100,000 at each end is left off."
    lows, highs, heights = shown
    is_whole = _is_whole(shown)
    span = highs[-1] - lows[0]
    if len(heights) <= _MOST_BARS and (lows == highs).all():
        gap = min(np.diff(lows).min(), max(is_whole, span / 12)) if span else 1
        ax.bar(lows, heights, max(0.8 * gap, span / 150), color=series.colour)
        caption = f"Each outcome.{caption}"
    else:
        heights = shown.between(edges := _even_edges(shown))
        ax.stairs(heights, edges, fill=True, color=series.colour)
        caption = f"Outcomes in ranges {plain(edges[1] - edges[0], 3)} wide.{caption}"
    if len(lows) <= 2:
        ax.set_xticks(lows, [plain(each, 6) for each in lows])
    elif is_whole:
        whole_ticks(ax.xaxis)
    if is_log:
        _log_shares(ax, heights[heights > 0])
    else:
        ticks(ax.yaxis, percent)
    return caption + " The heights are on a log scale." * bool(is_log)


def _log_shares(ax: Axes, heights: Floats) -> None:
    ax.set_ylim(heights.min() / 3, heights.max() * 2)
    log_scale(ax, "y", lambda p: percent(p) if p > 9e-5 else f"1 in {short(1 / p)}")
