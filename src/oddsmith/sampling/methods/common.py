"""What the methods share."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from oddsmith.errors import InputError
from oddsmith.jit import jitable
from oddsmith.random.native import open_stream

Indices = NDArray[np.int64]
Key = tuple[np.uint64, ...]

BLOCK = 4096  # draws from one stream, so that any thread can start at any block
MOST_STEPS = 10_000  # the limit on the average number of steps in a draw


@jitable
def fill_with(pick: Any, table: Any, key: Key, first_block: int, indices: Indices) -> None:
    """Fill `indices` by calling `pick`, with a new stream for each block."""
    for start in range(0, len(indices), BLOCK):
        stream = open_stream(key, first_block + start // BLOCK)
        block = indices[start : start + BLOCK]
        for position in range(len(block)):
            block[position] = pick(table, stream)


def refuse(method: str, problem: str) -> NoReturn:
    raise InputError(f"{method} {problem}. The default, method='alias', takes any weights.")
