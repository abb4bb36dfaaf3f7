"""Plots of each check's estimate, and of each tier's rate, against the theory."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from oddsmith.check.batches import Batch
from oddsmith.check.verdicts import Verdict
from oddsmith.report.plots.style import GREEN, GREY, STATUS_COLOURS, Draw, label, percent, ticks

_MOST_ROWS = 18
_FURTHEST = 4  # in thresholds; a check further out is drawn at the edge
_MARKERS = {"pass": "o", "fail": "X", "inconclusive": "D"}


def pictures(result: Verdict | Batch, level: float = 0.95) -> dict[str, Draw]:
    verdicts, found = [result] if isinstance(result, Verdict) else list(result), dict[str, Draw]()
    if len(verdicts) == 1 and verdicts[0].tiers and verdicts[0].trials:
        found["tiers"] = partial(tiers, verdict=verdicts[0])
    if with_figures := measured(verdicts):
        found["checks"] = partial(distances, verdicts=with_figures)
    return found


def measured(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """The verdicts that have a finite threshold, in units of which their distance can be drawn."""
    return [each for each in verdicts if each.threshold and 0 < each.threshold < math.inf]


def distances(ax: Axes, verdicts: Sequence[Any]) -> str:
    shown = _top_rows(verdicts, lambda each: each.status == "pass")
    gaps = [float(each.estimate - each.expected) / float(each.threshold) for each in shown]
    ax.axvspan(-1, 1, color=GREEN, alpha=0.1, linewidth=0)
    ax.axvline(0, color=GREY, linewidth=1)
    _rows(ax, [each.name for each in shown], np.clip(gaps, -_FURTHEST, _FURTHEST), shown)
    reach = min(max(1.3, *map(abs, gaps)), _FURTHEST) + 0.2
    ax.set(xlim=(-reach, reach), xlabel="distance from theory, in thresholds")
    return (
        "An estimate outside the shaded band fails. A check of tiers shows its worst one."
        + f" Any beyond {_FURTHEST} is drawn there." * (max(map(abs, gaps)) > _FURTHEST)
        + _left_off(verdicts)
    )


def tiers(ax: Axes, verdict: Any) -> str:
    possible = [tier for tier in verdict.tiers if tier.expected > 0]
    shown = _top_rows(possible, lambda tier: (tier.status != "fail", -tier.expected))
    seen, lows, highs = np.array(
        [np.divide([tier.count / verdict.trials, *tier.interval], tier.expected) for tier in shown]
    ).T
    ax.hlines(range(len(shown)), lows, highs, [STATUS_COLOURS[tier.status] for tier in shown])
    ax.axvline(1, color=GREY, linewidth=1)
    _rows(ax, [tier.label for tier in shown], seen, shown)
    reach = 1.15 * max(np.abs(seen - 1).max(), np.median(highs - lows)) or 1
    ax.set(xlim=(max(1 - reach, -0.05 * reach), 1 + reach), xlabel="seen, as a share of theory")
    ax.locator_params(axis="x", nbins=5)
    ticks(ax.xaxis, percent)
    return (
        "Each tier's rate with its interval, at the tier's share of alpha. One fails if it misses "
        "100 % by more than delta allows." + _left_off(possible)
    )


def _top_rows(rows: Sequence[Any], rank: Any) -> list[Any]:
    """The best-ranked rows, as many as fit in a plot, in their original order."""
    chosen = sorted(range(len(rows)), key=lambda at: rank(rows[at]))[:_MOST_ROWS]
    return [rows[at] for at in sorted(chosen)]


def _left_off(rows: Sequence[Any]) -> str:
    return f" {_MOST_ROWS} of {len(rows):,} are shown." * (len(rows) > _MOST_ROWS)


def _rows(ax: Axes, names: Sequence[Any], values: np.ndarray, judged: Sequence[Any]) -> None:
    for row, (value, each) in enumerate(zip(values, judged, strict=True)):
        ax.plot(value, row, _MARKERS[each.status], color=STATUS_COLOURS[each.status])
    ax.set_yticks(range(len(names)), [label(name, 24) for name in names])
    ax.set_ylim(len(names) - 0.4, -0.6)
