"""Rejection sampling: darts at a bar chart until one hits. Quick if the bars are about level.

The table is the masses, followed by the greatest mass.
"""

from typing import Any

import numpy as np

from oddsmith.jit import jitable, kernel
from oddsmith.sampling.masses import Words
from oddsmith.sampling.methods.common import MOST_STEPS, Indices, Key, fill_with, refuse


def build(masses: Words) -> Words:
    throws = len(masses) * int(masses.max()) / int(masses.sum())
    if throws > MOST_STEPS:
        refuse(
            "method='darts'", f"would throw {throws:,.0f} darts a draw, and allows {MOST_STEPS:,}"
        )
    return np.append(masses, masses.max())


@jitable
def pick(table: Any, stream: Any) -> Any:
    outcomes = len(table) - 1
    while True:
        column = stream.below(outcomes)
        if stream.below(table[outcomes]) < table[column]:
            return column


def implied(table: Words, outcomes: int) -> Words:
    return np.minimum(table[:-1], table[-1:])


@kernel
def fill(table: Words, key: Key, first_block: int, indices: Indices) -> None:
    fill_with(pick, table, key, first_block, indices)
