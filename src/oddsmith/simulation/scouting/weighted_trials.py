"""A weighted sample of trials, with the draws that made them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.stats.moments import Floats

Integers = NDArray[np.int64]


class Trials(NamedTuple):
    """A weighted sample of trials. Every field but `tape` has one entry for each trial."""

    tape: Integers  # a row for each draw: its word, and its tag
    starts: Integers  # of each trial's draws on the tape
    ends: Integers
    rows: Floats  # a row for each score, and a column for each trial
    weights: Floats  # the share of all trials that each stands for
    origins: Integers  # the family: equal for trials that descend from one plain trial

    @property
    def size(self) -> int:
        return len(self.starts)

    def chosen(self, which: NDArray[np.intp] | NDArray[np.bool_]) -> "Trials":
        which = np.flatnonzero(which) if which.dtype == bool else which
        return Trials._make([self.tape, *(each.take(which, axis=-1) for each in self[1:])])

    def copied(self) -> "Trials":
        """The same trials on a tape of their own, since the probe overwrites its tape."""
        ends = np.cumsum(lengths := self.ends - self.starts)
        positions = np.arange(lengths.sum()) + np.repeat(self.ends - ends, lengths)
        tape = self.tape.take(positions, axis=0)
        return self._replace(tape=tape, starts=ends - lengths, ends=ends)


def joined(parts: Sequence[Trials]) -> Trials:
    """Concatenate samples, and their tapes unless they all share one."""
    tapes, *columns = zip(*parts, strict=True)
    whole = Trials(tapes[0], *(np.concatenate(each, axis=-1) for each in columns))
    if all(each is tapes[0] for each in tapes):
        return whole
    offsets = np.repeat(np.cumsum([0, *map(len, tapes[:-1])]), [each.size for each in parts])
    starts, ends = whole.starts + offsets, whole.ends + offsets
    return whole._replace(tape=np.concatenate(tapes), starts=starts, ends=ends)
