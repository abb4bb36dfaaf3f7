"""Trials are summarised in fixed blocks and merged in order, so no schedule can change a bit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddsmith.compiler.core.emitter import Exit
from oddsmith.stats.moments import Floats
from oddsmith.stats.summary import Reducer, Summary

BLOCK = 2**18


def block_size(outputs: int) -> int:
    """The trials in a block: fewer where there are many outputs, to bound its memory and time."""
    return BLOCK >> min((outputs - 1).bit_length(), 4)


class Stretch(NamedTuple):
    """The outcomes of consecutive trials, a row for each output.

    `gaps` are the trials that a worker left to the interpreter, with the reason if it has one.
    """

    first: int
    outcomes: Floats
    gaps: Sequence[tuple[int, Exit | None]] = ()

    @property
    def trials(self) -> int:
        return int(self.outcomes.shape[1])


Piece = Stretch | Summary  # a summary stands for one whole block


class Batch(NamedTuple):
    """What a worker made of one task."""

    pieces: list[Piece]
    seconds: float
    overhead: float = 0.0  # seconds more that any task takes, however small


class Tally(NamedTuple):
    """The trials from 0 so far: whole blocks as a summary, and the start of the next block."""

    blocks: Summary | None = None
    rest: tuple[Floats, ...] = ()
    trials: int = 0
    reducer: Reducer | None = None

    def add(self, piece: Piece) -> "Tally":
        """The tally after the next piece, which does not cross the end of a block."""
        longer = self._replace(trials=self.trials + piece.trials)
        if isinstance(piece, Summary):
            return longer._replace(blocks=self.blocks.merge(piece) if self.blocks else piece)
        longer = longer._replace(rest=(*self.rest, piece.outcomes))
        if longer.trials % block_size(len(piece.outcomes)):
            return longer
        return longer._replace(blocks=longer.summary(), rest=())

    def summary(self) -> Summary:
        if not self.rest:
            assert self.blocks
            return self.blocks
        first = self.blocks.trials if self.blocks else 0
        last = Summary.of(np.concatenate(self.rest, axis=1), first, self.blocks, self.reducer)
        return self.blocks.merge(last) if self.blocks else last


def block_end(trial: int, block: int) -> int:
    return trial - trial % block + block
