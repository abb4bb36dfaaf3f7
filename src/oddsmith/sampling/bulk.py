"""Many draws at once. Block b of a sample comes from stream b, whichever thread fills it."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np

from oddsmith.random.streams import native_key
from oddsmith.sampling.masses import Words
from oddsmith.sampling.methods import METHODS
from oddsmith.sampling.methods.common import BLOCK, Indices

_STREAM = "sample"
_TASK_SECONDS = 0.004  # long enough to be worth a thread, and short enough to notice Ctrl-C


def draw_indices(method: str, table: Words, seed: int, size: int, workers: int) -> Indices:
    """Draw `size` indices from a table, on up to `workers` threads."""
    indices, key = np.empty(size, np.int64), native_key(seed, _STREAM)

    def fill(start: int, stop: int) -> None:
        METHODS[method].fill(table, key, start // BLOCK, indices[start:stop])

    # Time ever larger steps, to learn how many draws take about `_TASK_SECONDS`.
    done, step, seconds = 0, BLOCK, 0.0
    while done < size and seconds < _TASK_SECONDS / 8:
        started = time.perf_counter()
        fill(done, done + step)
        done, step, seconds = done + step, 8 * step, time.perf_counter() - started
    starts = range(done, size, step)
    if workers == 1 or len(starts) < 2:
        for start in starts:
            fill(start, start + step)
    else:
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(lambda start: fill(start, start + step), starts))
    return indices


def index_blocks(method: str, table: Words, seed: int) -> Iterator[Indices]:
    """The draws of `draw_indices`, a block at a time and without end."""
    key = native_key(seed, _STREAM)
    for number in count():
        indices = np.empty(BLOCK, np.int64)
        METHODS[method].fill(table, key, number, indices)
        yield indices
