"""A list with each outcome as often as its mass. One look-up per draw, but the list can be huge."""

from typing import Any

import numpy as np

from oddsmith.jit import jitable, kernel
from oddsmith.sampling.masses import Words
from oddsmith.sampling.methods.common import Indices, Key, fill_with, refuse

MOST_SLOTS = 10**7


def build(masses: Words) -> Words:
    if int(masses.sum()) > MOST_SLOTS:
        refuse(
            "method='table'",
            f"needs a slot for each unit of the weights' common denominator, and "
            f"these would take over {MOST_SLOTS:,} (a float such as 0.1 has a huge denominator)",
        )
    return np.repeat(np.arange(len(masses), dtype=np.uint64), masses.astype(np.int64))


@jitable
def pick(table: Any, stream: Any) -> Any:
    return table[stream.below(len(table))]


def implied(table: Words, outcomes: int) -> Words:
    return np.bincount(table.astype(np.int64), minlength=outcomes).astype(np.uint64)


@kernel
def fill(table: Words, key: Key, first_block: int, indices: Indices) -> None:
    fill_with(pick, table, key, first_block, indices)
