"""Plots how often each outcome comes up."""

import math
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from oddsmith.report.numbers import plain, share
from oddsmith.report.plots.style import (
    BLUE,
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


def distribution(
    ax: Axes, shown: PlottedDistribution, mean: float | None, name: str, unit: str
) -> str:
    is_skewed = _is_skewed(shown)
    caption = _on_log_scales(ax, shown) if is_skewed else _on_a_plain_scale(ax, shown)
    if mean is not None and (mean > 0 or not is_skewed):
        ax.axvline(mean, color=ORANGE, linestyle="--", label=f"mean {plain(mean, 5)}")
        ax.legend(loc="best")
    ax.set(xlabel=label(name), ylabel=unit)
    ax.grid(False, axis="x")
    return caption


def _is_skewed(shown: PlottedDistribution) -> bool:
    lows, highs, shares = shown
    wins = highs[highs > 0]
    upper = highs[np.searchsorted(shares.cumsum(), 0.75 * shares.sum())]
    return bool(len(wins) and highs[-1] > _SKEWED * max(upper, -lows[0], wins[0]))


def _on_log_scales(ax: Axes, shown: PlottedDistribution) -> str:
    wins, rest = shown.where(shown.lows > 0), float(shown.shares[shown.lows <= 0].sum())
    if len(wins.shares) <= _MOST_BARS / 2:
        heights, caption = wins.shares, "Each outcome, on log scales."
        ax.vlines(wins.lows, heights.min() / 3, heights, color=BLUE)
        ax.plot(wins.lows, heights, "o", color=BLUE, markersize=4)
    else:
        powers = range(math.floor(math.log10(wins.lows[0])), int(math.log10(wins.highs[-1])) + 2)
        edges = np.array([float(f"{digit}e{power}") for power in powers for digit in (1, 2, 5)])
        every = wins.between(edges)
        heights, starts, widths = (each[every > 0] for each in (every, edges[:-1], np.diff(edges)))
        ax.bar(starts, heights, widths, align="edge", color=BLUE, edgecolor="white", linewidth=0.6)
        caption = "Outcomes in ranges that start at 1, 2, 5, 10 and so on, on log scales."
    log_scale(ax, "x")
    _log_shares(ax, heights)
    losses = "0" if shown.lows[0] == 0 else "0 or less"
    return caption + (f" The other {share(rest)} are {losses}." if rest else "")


def _on_a_plain_scale(ax: Axes, shown: PlottedDistribution) -> str:
    weights = np.abs(shown.highs) * shown.shares
    is_rare = shown.shares < shown.shares.max() / 200
    # Use a log scale if rare prizes make up much of the mean, so that they can be seen.
    is_log, caption = weights[is_rare].sum() > weights.sum() / 5, ""
    running = shown.shares.cumsum()
    is_seen = (running > _FAINT) & (running - shown.shares < running[-1] - _FAINT)
    if len(shown.shares) > _MOST_BARS and not is_log and not is_seen.all():
        shown, caption = shown.where(is_seen), " Up to 1 in 100,000 at each end is left off."
    lows, highs, heights = shown
    is_whole = not (lows % 1).any() and not (highs % 1).any() and np.abs(highs).max() < 1e15
    span = highs[-1] - lows[0]
    if len(heights) <= _MOST_BARS and (lows == highs).all():
        gap = min(np.diff(lows).min(), max(is_whole, span / 12)) if span else 1
        ax.bar(lows, heights, max(0.8 * gap, span / 150), color=BLUE)
        caption = f"Each outcome.{caption}"
    else:
        step, start = span / (_MOST_BARS - 0.01), lows[0]
        if is_whole:  # every bar then spans as many possible outcomes as the next
            gap = int(np.gcd.reduce((np.append(lows, highs) - start).astype(np.int64)))
            step, start = gap * math.ceil(step / gap), start - gap / 2
        edges = start + step * np.arange((highs[-1] - start) // step + 2)
        heights = shown.between(edges)
        ax.stairs(heights, edges, fill=True, color=BLUE)
        caption = f"Outcomes in ranges {plain(step, 3)} wide.{caption}"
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
