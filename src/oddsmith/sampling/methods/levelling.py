"""Three ways to turn bars (the scaled masses) into the cells of an alias table, in place.

Each tops up a short bar from a tall one until all are level. The bars are whole numbers that total
exactly the columns' capacity, so the short bars and the tall bars run out together.
"""

import heapq

import numpy as np

from oddsmith.jit import jitable, kernel
from oddsmith.sampling.masses import Words


@jitable
def _top_up(bars: Words, short: int, tall: int, shift: np.uint64) -> None:
    bars[tall] -= (np.uint64(1) << shift) - bars[short]
    bars[short] |= np.uint64(tall) << shift


@kernel
def by_scanning(bars: Words, shift: np.uint64) -> None:
    """Search all the columns for each pair: n² steps."""
    height, is_open = np.uint64(1) << shift, np.ones(len(bars), np.bool_)
    while True:
        short = tall = -1
        for column in range(len(bars)):
            if is_open[column] and bars[column] < height:
                short = column
            elif is_open[column]:
                tall = column
        if short < 0:
            break
        _top_up(bars, short, tall, shift)
        is_open[short] = False
    for full in np.flatnonzero(is_open):
        bars[full] = np.uint64(full) << shift


@kernel
def by_heaps(bars: Words, shift: np.uint64) -> None:
    """Pair the shortest bar with the tallest, taken from two heaps: n log n steps."""
    height = np.uint64(1) << shift
    shorts = [(bars[column], column) for column in range(len(bars)) if bars[column] < height]
    talls = [(~bars[column], column) for column in range(len(bars)) if bars[column] >= height]
    heapq.heapify(shorts)
    heapq.heapify(talls)
    while shorts:
        short, tall = heapq.heappop(shorts)[1], heapq.heappop(talls)[1]
        _top_up(bars, short, tall, shift)
        if bars[tall] < height:
            heapq.heappush(shorts, (bars[tall], tall))
        else:
            heapq.heappush(talls, (~bars[tall], tall))
    for _, full in talls:
        bars[full] = np.uint64(full) << shift


@kernel
def by_work_lists(bars: Words, shift: np.uint64) -> None:
    """Vose's method (1991): any short bar with any tall one, from two stacks: n steps."""
    height = np.uint64(1) << shift
    work = np.empty(len(bars), np.int32)  # short bars stack up from the left, tall from the right
    shorts, talls = 0, len(bars)
    for column in range(len(bars)):  # written to both ends, which spares a branch
        work[shorts] = work[talls - 1] = column
        is_short = bars[column] < height
        shorts, talls = shorts + is_short, talls - 1 + is_short
    while shorts:
        short, tall = work[shorts - 1], work[talls]
        _top_up(bars, short, tall, shift)
        if bars[tall] < height:
            work[shorts - 1] = tall
            talls += 1
        else:
            shorts -= 1
    for full in work[talls:]:
        bars[full] = np.uint64(full) << shift
