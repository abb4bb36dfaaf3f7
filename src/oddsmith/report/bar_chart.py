"""Draws a distribution as a bar chart in text."""

import math
from itertools import pairwise

import numpy as np
from rich.cells import cell_len

from oddsmith.report.escaping import on_one_line
from oddsmith.report.layout import Table, aligned
from oddsmith.report.numbers import plain, share
from oddsmith.stats.histogram import Histogram
from oddsmith.stats.moments import Floats

_MOST_ROWS, _WIDTH = 24, 40
_EIGHTHS = " ▏▎▍▌▋▊▉"
_TAIL = 0.001  # this share at either end may be pooled into one row
# Outcomes beyond this quantile, which only exact results have, do not set the scale.
_SEEN = 1 - 1e-9


def bars(histogram: Histogram) -> list[str]:
    """The lines of a chart: one for each outcome, or for each range if there are many outcomes."""
    counts = histogram.counts
    rows = groups(
        histogram.lows, counts / counts.sum(), None if histogram.exact else histogram.highs
    )
    shares = [counts[span].sum() / counts.sum() for _, span in rows]
    lines = aligned([(label, share(each)) for (label, _), each in zip(rows, shares, strict=True)])
    return [f"{line}  {bar(each / max(shares))}" for line, each in zip(lines, shares, strict=True)]


def charted(table: Table) -> list[str]:
    """The lines of a table, with its bars unless a length is negative."""
    rows = [[*map(on_one_line, row)] for row in table.rows]
    if table.has_names:
        width = max(cell_len(row[0]) for row in rows)
        pads = [row[0] + " " * (width - cell_len(row[0])) for row in rows]
        lines = [
            f"  {name}{rest}"
            for name, rest in zip(pads, aligned([it[1:] for it in rows]), strict=True)
        ]
    else:
        lines = aligned(rows)
    end, most = max(map(cell_len, lines)), max(table.lengths, default=0)
    for at, length in enumerate(table.lengths if most > 0 <= min(table.lengths) else (), 1):
        lines[at] += " " * (end + 2 - cell_len(lines[at])) + bar(length / most / 2) * (length > 0)
    return [*map(str.rstrip, lines)]


def bar(length: float) -> str:
    """A bar of this share of the full width. Any share above 0 shows."""
    full, part = divmod(max(1, math.ceil(8 * _WIDTH * length)), 8)
    return "█" * full + _EIGHTHS[part].strip()


def groups(lows: Floats, shares: Floats, highs: Floats | None = None) -> list[tuple[str, slice]]:
    """Each row's label, and the slice of the outcomes that it covers.

    `lows` are the outcomes in rising order. If they are bins, `highs` are their upper ends.
    """
    is_exact = highs is None
    if highs is None:  # 0.1 + 0.2 and 0.3 share a row
        tidy = np.array([float(f"{outcome:.12g}") for outcome in lows])
        lows = highs = tidy if tidy[0] < tidy[-1] else lows
        values, firsts = np.unique(lows, return_index=True)
        if len(values) <= _MOST_ROWS:
            spans = [slice(*ends) for ends in pairwise([*firsts, len(lows)])]
            return list(zip(map(plain, values), spans, strict=True))
    edges = np.array([float(f"{edge:.15g}") for edge in _edges(lows, highs, shares)])
    starts = [0, *np.searchsorted((lows + highs) / 2, edges).tolist(), len(lows)]
    ends = [float(lows[0]), *edges.tolist(), float(highs[-1])]
    digits = 3 + max(0, math.ceil(math.log10(max(map(abs, ends)) / (ends[-1] - ends[0]))))
    rows = []
    for (start, stop), (low, high) in zip(pairwise(starts), pairwise(ends), strict=True):
        if start < stop:
            if is_exact or lows[start] == highs[stop - 1]:
                low, high = lows[start], highs[stop - 1]
            first, last = (plain(end, 15 if end.is_integer() else digits) for end in (low, high))
            rows.append((first if low == high else f"{first} to {last}", slice(start, stop)))
    return rows


def _edges(lows: Floats, highs: Floats, shares: Floats) -> Floats:
    """Round numbers at which rows begin: even steps, or 1, 2, 5, 10 for a long tail."""
    least, greatest = lows[0], highs[-1]
    low, upper, high, top = highs[np.searchsorted(shares.cumsum(), (_TAIL, 0.75, 1 - _TAIL, _SEEN))]
    if least >= 0 and top > 50 * upper:
        wins, running = highs[highs > 0], shares[highs > 0].cumsum()
        smallest, small = wins[0], wins[np.searchsorted(running, _TAIL * running[-1])]
        powers = range(math.floor(math.log10(small)), math.ceil(math.log10(top)))[: _MOST_ROWS - 2]
        digits = (1, 2, 5) if 3 * len(powers) < _MOST_ROWS else (1,)
        edges = np.array([digit * 10.0**power for power in powers for digit in digits])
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
