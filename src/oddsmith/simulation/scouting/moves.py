"""One step of many Markov chains on trials, compiled: propose a change, then accept or refuse it.

A move redraws one draw of a trial. In a long trial, such as many free spins, that seldom changes
much, so some moves keep the trial's start and play a new ending.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.tapes import (
    CHANGED,
    END,
    NEW_WORD,
    PARENT,
    PARENT_END,
    SEED,
    START,
    DrawKind,
)
from oddsmith.jit import kernel
from oddsmith.random.native import open_stream
from oddsmith.random.streams import Key
from oddsmith.simulation.scouting.weighted_trials import Integers, Trials

_TRIES = 12
_LONG = 20  # draws; shorter trials get no new endings
_KINDS, _CHANCE = len(DrawKind), int(DrawKind.CHANCE)
_MANY_VALUES = int(np.float64(200).view(np.int64))  # a draw's size, encoded as in a tag
_NONE = -1  # as the changed draw of a new ending


class Moves(NamedTuple):
    """Which moves a chain makes. They do not depend on its state, so they keep its distribution."""

    new_endings: float  # the share of moves
    longest_start: int  # the most draws that a new ending keeps
    finest: int  # a draw with many values moves by at least about 2**-finest of its range

    @classmethod
    def suiting(cls, seeds: Trials, new_endings: float | None = None) -> "Moves":
        """By default, only long trials of varying length get new endings."""
        lengths = seeds.ends - seeds.starts
        if new_endings is None:
            is_suited = lengths.mean() > _LONG and lengths.std() > lengths.mean() / 10
            new_endings = 0.25 if is_suited else 0.0
        # The rarer the level, the smaller a move must be to stay above it.
        finest = min(50, 4 - int(math.log2(max(seeds.weights.sum(), 1e-15))))
        return cls(new_endings, int(np.quantile(lengths, 0.75)), max(finest, 1))


@kernel
def propose(
    key: Key,
    step: int,
    tape: Integers,
    spans: Integers,
    current: Integers,
    orders: Integers,
    held: Integers,
    new_endings: float,
    longest_start: int,
    finest: int,
) -> None:
    """Fill in each chain's order, and in `held` how many moves that took.

    `spans` has the start and the end of each trial on the tape, and `current` each chain's trial.
    A new word that leaves the result of a `chance` unchanged needs no trial, so it counts as a move
    and the chain proposes again at once.
    """
    stream, words, sizes = open_stream(key, 2 * step), tape.view(np.uint64), tape.view(np.float64)
    anywhere = (finest + 2) // 3  # so that about one move in four spans the whole range
    for chain in range(len(orders)):
        start, end = spans[0, current[chain]], spans[1, current[chain]]
        changed, word, tries = _NONE, np.uint64(0), 0
        while tries < _TRIES:
            tries += 1
            if end == start or stream.word() < new_endings * 2.0**64:
                changed, end = _NONE, min(end, start + np.int64(stream.below(longest_start + 1)))
                break
            changed, word = start + np.int64(stream.below(end - start)), stream.word()
            old, tag, threshold = words[changed, 0], tape[changed, 1], sizes[changed, 1] * 2.0**64
            if tag > _MANY_VALUES:  # mostly propose a word near the old one
                shift = int(np.int64(stream.below(finest + anywhere))) - anywhere
                word = old + np.uint64(np.int64(word) >> max(shift, 0))
            if tag % _KINDS != _CHANCE or (old < threshold) != (word < threshold):
                break
        orders[chain, PARENT], orders[chain, PARENT_END], held[chain] = start, end, tries
        orders[chain, CHANGED], orders[chain, NEW_WORD] = changed, np.int64(word)
        orders[chain, SEED] = np.int64(stream.word())


@kernel
def accept(
    key: Key,
    step: int,
    orders: Integers,
    is_allowed: NDArray[np.bool_],
    spans: Integers,
    current: Integers,
) -> None:
    """Record the trials that the orders gave, and each chain's trial after this step."""
    stream, count = open_stream(key, 2 * step + 1), len(orders)
    for chain in range(count):
        tried, order = (step + 1) * count + chain, orders[chain]
        spans[0, tried], spans[1, tried] = order[START], order[END]
        # The Hastings correction: a trial with more draws is less likely to be changed back.
        odds = (order[PARENT_END] - order[PARENT]) / max(order[END] - order[START], 1)
        is_taken = is_allowed[chain] and (order[CHANGED] == _NONE or stream.word() < odds * 2.0**64)
        current[step + 1, chain] = tried if is_taken else current[step, chain]
