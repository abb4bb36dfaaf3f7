"""A binary search of the running totals for the first one above a uniform number."""

from typing import Any

import numpy as np

from oddsmith.jit import jitable, kernel
from oddsmith.sampling.masses import Words
from oddsmith.sampling.methods.common import Indices, Key, fill_with


def build(masses: Words) -> Words:
    return np.cumsum(masses)


@jitable
def pick(table: Any, stream: Any) -> Any:
    ball, first, count = stream.below(table[len(table) - 1]), 0, len(table)
    while count > 1:  # every ball takes the same number of rounds, so the loop is predictable
        half = count >> 1
        first += half if table[first + half - 1] <= ball else 0
        count -= half
    return first


def implied(table: Words, outcomes: int) -> Words:
    return np.diff(table, prepend=np.uint64(0))


@kernel
def fill(table: Words, key: Key, first_block: int, indices: Indices) -> None:
    fill_with(pick, table, key, first_block, indices)
