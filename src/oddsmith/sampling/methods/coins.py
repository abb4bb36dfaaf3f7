"""Flips a biased coin for each outcome in turn, until heads. Quick if the first are likely.

The table has two words per outcome: its mass, and the total mass of it and all later outcomes.
"""

from typing import Any

import numpy as np

from oddsmith.jit import jitable, kernel
from oddsmith.sampling.masses import Words
from oddsmith.sampling.methods.common import MOST_STEPS, Indices, Key, fill_with, refuse


def build(masses: Words) -> Words:
    remaining = np.cumsum(masses[::-1])[::-1]
    flips = remaining.sum(dtype=float) / float(remaining[0])
    if flips > MOST_STEPS:
        refuse("method='coins'", f"would flip {flips:,.0f} coins a draw, and allows {MOST_STEPS:,}")
    return np.stack((masses, remaining), axis=1).ravel()


@jitable
def pick(table: Any, stream: Any) -> Any:
    index = 0
    while stream.below(table[2 * index + 1]) >= table[2 * index]:
        index += 1
    return index


def implied(table: Words, outcomes: int) -> Words:
    heads, sides = table[::2], table[1::2]
    # An outcome's chance is heads / sides[0] only if each coin's tails equal the next coin's total.
    assert np.array_equal(sides - heads, np.append(sides[1:], np.uint64(0)))
    return heads


@kernel
def fill(table: Words, key: Key, first_block: int, indices: Indices) -> None:
    fill_with(pick, table, key, first_block, indices)
