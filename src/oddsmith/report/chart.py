"""A histogram as rows of bars."""

import math
from itertools import pairwise

import numpy as np

from oddsmith.report.numbers import plain, share
from oddsmith.stats.histogram import Histogram
from oddsmith.stats.moments import Floats

_MOST_ROWS, _WIDTH = 24, 40
_EIGHTHS = " ▏▎▍▌▋▊▉"
_TAIL = 0.001  # this share at either end may be pooled into one row


def bars(histogram: Histogram) -> list[str]:
    """A row for each outcome, or for each of some ranges where there are many."""
    rows = _rows(histogram)
    trials, tallest = sum(count for _, count in rows), max(count for _, count in rows)
    shares = [share(count / trials) for _, count in rows]
    label_width, share_width = max(len(label) for label, _ in rows), max(map(len, shares))
    lines = []
    for (label, count), text in zip(rows, shares, strict=True):
        full, part = divmod(math.ceil(8 * _WIDTH * count / tallest), 8)
        bar = "█" * full + _EIGHTHS[part].strip()
        lines.append(f"  {label:>{label_width}}  {text:>{share_width}}  {bar}")
    return lines


def _rows(histogram: Histogram) -> list[tuple[str, int]]:
    if histogram.exact:  # 0.1 + 0.2 and 0.3 share a row
        tidy = np.array([float(f"{outcome:.12g}") for outcome in histogram])
        if 1 < len(set(tidy)) < len(tidy):
            values, firsts = np.unique(tidy, return_index=True)
            histogram = Histogram(values, values, np.add.reduceat(histogram.counts, firsts), 0)
    if len(histogram) <= _MOST_ROWS:
        return [(plain(outcome), count) for outcome, count in histogram.items()]
    lows, highs, counts = histogram.lows, histogram.highs, histogram.counts
    edges = np.array([float(f"{edge:.15g}") for edge in _edges(histogram)])
    starts = [0, *np.searchsorted(histogram.middles, edges).tolist(), len(counts)]
    ends = [float(lows[0]), *edges.tolist(), float(highs[-1])]
    digits = 3 + max(0, math.ceil(math.log10(max(map(abs, ends)) / (ends[-1] - ends[0]))))
    rows = []
    for (start, stop), (low, high) in zip(pairwise(starts), pairwise(ends), strict=True):
        if start < stop:
            if histogram.exact or lows[start] == highs[stop - 1]:
                low, high = lows[start], highs[stop - 1]
            first, last = (plain(end, 15 if end.is_integer() else digits) for end in (low, high))
            rows.append(
                (first if low == high else f"{first} to {last}", int(counts[start:stop].sum()))
            )
    return rows


def _edges(histogram: Histogram) -> Floats:
    """Round numbers at which rows begin: even steps, or 1, 2, 5, 10 for a long tail."""
    least, greatest = histogram.lows[0], histogram.highs[-1]
    low, high = histogram.quantile(_TAIL), histogram.quantile(1 - _TAIL)
    if least >= 0 and greatest > 50 * histogram.quantile(0.75):
        smallest = histogram.highs[histogram.highs > 0][0]
        top = math.ceil(math.log10(greatest))
        powers = range(max(math.floor(math.log10(smallest)), top - 7), top)
        edges = np.array([digit * 10.0**power for power in powers for digit in (1, 2, 5)])
        return (
            np.unique([smallest, *edges[edges > smallest]]) if least == 0 else edges[edges > least]
        )
    if low == high:
        low, high = least, greatest
    rough = (high - low) / (_MOST_ROWS - 3)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * digit for digit in (1, 2, 5, 10) if unit * digit >= rough)
    edges = np.arange(math.floor(low / step), math.floor(high / step) + 2) * step
    return np.extract((edges > least) & (edges <= greatest), edges)
