"""The alias method: one word and no branch a draw, whatever the number of outcomes.

The 2**64 words are dealt into 2**k equal columns, each shared by at most two outcomes. A word's top
bits choose the column, and the rest meet its threshold. Masses seldom divide 2**64, so the words
left over go to a hidden last outcome that means "draw again".

A table is [shift, mask, the hidden outcome, a cell for each column]. A cell has the column's alias
in its top bits and its threshold under the mask.
"""

from typing import Any

import numpy as np

from oddsmith.jit import kernel
from oddsmith.sampling.weights import Words

HEADER = 3


def pick(table: Any, stream: Any) -> Any:
    """Draw an index. Runs as Python, on a table of ints, and compiled."""
    shift, mask, again = table[0], table[1], table[2]
    while True:
        word = stream.word()
        column = word >> shift
        cell = table[HEADER + column]
        index = column if word & mask < cell & mask else cell >> shift
        if index != again:
            return index


def build(masses: Words) -> Words:
    outcomes, total = len(masses), int(masses.sum())
    shift = 64 - outcomes.bit_length()
    scale = (2**64 - 1) // total
    table = np.zeros(HEADER + 2 ** (64 - shift), np.uint64)
    table[:HEADER] = shift, 2**shift - 1, outcomes
    bars = table[HEADER:]
    bars[:outcomes] = masses * np.uint64(scale)
    bars[outcomes] = 2**64 - total * scale
    _level(bars, np.uint64(shift))
    return table


@kernel
def _level(bars: Words, shift: np.uint64) -> None:
    """Turn bars into cells with Vose's two work lists. In integers, both run out together."""
    height = np.uint64(1) << shift
    work = np.empty(len(bars), np.int64)  # short bars stack up from the left, tall from the right
    shorts, talls = 0, len(bars)
    for column in range(len(bars)):
        if bars[column] < height:
            work[shorts] = column
            shorts += 1
        else:
            talls -= 1
            work[talls] = column
    while shorts:
        short, tall = work[shorts - 1], work[talls]
        bars[tall] -= height - bars[short]
        bars[short] |= np.uint64(tall) << shift
        if bars[tall] < height:
            work[shorts - 1] = tall
            talls += 1
        else:
            shorts -= 1
    for column in work[talls:]:
        bars[column] = np.uint64(column) << shift
