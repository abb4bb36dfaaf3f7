"""The alias method: one word and no branch per draw, whatever the number of outcomes.

The 2**64 words are divided into 2**k equal columns, each shared by at most two outcomes. A word's
top bits choose the column, and its other bits are compared with the column's threshold. The total
mass seldom divides 2**64, so the words left over go to a hidden last outcome that means "draw
again".

A table is [shift, mask, the hidden outcome, a cell for each column]. A cell has the column's alias
in its top bits and its threshold under the mask.
"""

from typing import Any

import numpy as np

from oddsmith.jit import jitable, kernel
from oddsmith.random.native import open_stream, prefetch
from oddsmith.sampling.masses import Words
from oddsmith.sampling.methods import levelling
from oddsmith.sampling.methods.common import BLOCK, Indices, Key, fill_with, refuse

HEADER = 3
BUILDERS = {
    "vose": levelling.by_work_lists,
    "heap": levelling.by_heaps,
    "scan": levelling.by_scanning,
}
MOST_SCANNED = 20_000
_CACHED_WORDS = 2**15  # a larger table is likely to miss the processor's nearest caches
_AHEAD = 32  # how many draws ahead cells are prefetched


def build(masses: Words, builder: str = "vose") -> Words:
    outcomes, total = len(masses), int(masses.sum())
    if builder == "scan" and outcomes > MOST_SCANNED:
        refuse(
            "builder='scan'",
            f"takes n² steps, so it allows {MOST_SCANNED:,} outcomes, not {outcomes:,}",
        )
    shift = 64 - outcomes.bit_length()
    scale = (2**64 - 1) // total
    table = np.zeros(HEADER + 2 ** (64 - shift), np.uint64)
    table[:HEADER] = shift, 2**shift - 1, outcomes
    bars = table[HEADER:]
    np.multiply(masses, np.uint64(scale), out=bars[:outcomes])
    bars[outcomes] = 2**64 - total * scale
    BUILDERS[builder](bars, np.uint64(shift))
    return table


@jitable
def pick(table: Any, stream: Any) -> Any:
    shift, mask, again = table[0], table[1], table[2]
    while True:
        word = stream.word()
        column = word >> shift
        cell = table[HEADER + column]
        index = column if word & mask < cell & mask else cell >> shift
        if index != again:
            return index


def implied(table: Words, outcomes: int) -> Words:
    shift, mask, cells = table[0], table[1], table[HEADER:]
    words: Words = cells & mask
    np.add.at(words, cells >> shift, mask - words + np.uint64(1))
    return words[:outcomes]


@kernel
def fill(table: Words, key: Key, first_block: int, indices: Indices) -> None:
    if len(table) <= _CACHED_WORDS:
        fill_with(pick, table, key, first_block, indices)
        return
    shift, cells = table[0], table[HEADER:]
    for start in range(0, len(indices), BLOCK):
        number, block = first_block + start // BLOCK, indices[start : start + BLOCK]
        # A copy of the stream runs ahead, and prefetches the cells that are about to be needed.
        stream, ahead_stream = open_stream(key, number), open_stream(key, number)
        for _ in range(_AHEAD):
            prefetch(cells, ahead_stream.word() >> shift)
        for position in range(len(block)):
            prefetch(cells, ahead_stream.word() >> shift)
            block[position] = pick(table, stream)
