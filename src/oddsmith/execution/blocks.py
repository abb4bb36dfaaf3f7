"""Summarises trials in fixed blocks and merges them in order.

Floating-point sums depend on their order, so this keeps a result the same to the last bit however
its trials were scheduled.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddsmith.compiler.core.errors import Exit
from oddsmith.stats.moments import Floats
from oddsmith.stats.summary import Reducer, Summary

BLOCK = 2**18
# A sheaf is this many blocks. They merge with each other first, so that a remote worker can send
# one summary for all of them.
SHEAF = 64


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


Piece = Stretch | Summary  # a summary stands for one whole block, or one whole sheaf


class Batch(NamedTuple):
    """The result of one task."""

    pieces: list[Piece]
    seconds: float
    overhead: float = 0.0  # the extra seconds that every task takes, however small it is


class Tally(NamedTuple):
    """All the trials of a run so far: whole sheaves, then whole blocks, then part of a block."""

    sheaves: Summary | None = None
    blocks: Summary | None = None
    rest: tuple[Floats, ...] = ()
    trials: int = 0
    reducer: Reducer | None = None

    def add(self, piece: Piece) -> "Tally":
        """The tally after the next piece. A stretch does not cross the end of a block."""
        longer = self._replace(trials=self.trials + piece.trials)
        if isinstance(piece, Stretch):
            longer = longer._replace(rest=(*self.rest, piece.outcomes))
            if longer.trials % block_size(len(piece.outcomes)):
                return longer
            piece = longer._rest_summarised()
        blocks = _joined(self.blocks, piece)
        if longer.trials % (SHEAF * block_size(len(piece.histograms))):
            return longer._replace(blocks=blocks, rest=())
        return longer._replace(sheaves=_joined(self.sheaves, blocks), blocks=None, rest=())

    def summary(self) -> Summary:
        last = _joined(self.blocks, self._rest_summarised()) if self.rest else self.blocks
        summary = _joined(self.sheaves, last) if last else self.sheaves
        assert summary
        return summary

    def _rest_summarised(self) -> Summary:
        rest = np.concatenate(self.rest, axis=1)
        first = self.trials - rest.shape[1]
        return Summary.of(rest, first, self.blocks or self.sheaves, self.reducer)


def _joined(earlier: Summary | None, later: Summary) -> Summary:
    return earlier.merge(later) if earlier else later


def block_end(trial: int, block: int) -> int:
    return trial - trial % block + block
