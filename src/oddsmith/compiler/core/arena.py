"""The memory in which a compiled trial allocates its lists and objects."""

import threading

import numpy as np

from oddsmith.compiler.core.errors import Exit

FULL = "makes over 256 MiB of lists and objects in one trial; play fewer rounds in each"
_FIRST_WORDS, _MOST_WORDS, _GROWTH = 2**19, 2**25, 4


class Arena(threading.local):
    """A block of memory for each thread, reused by every trial.

    The word before `address` holds its size.
    """

    def __init__(self) -> None:
        self._reserve(_FIRST_WORDS)

    def grows_after(self, exit: Exit) -> bool:
        """Grow the arena if a trial left because it was full. Returns whether it grew."""
        if exit.reason != FULL or self._size == _MOST_WORDS:
            return False
        try:
            self._reserve(self._size * _GROWTH)
        except MemoryError:  # so Python plays the trial, and frees what it no longer needs
            return False
        return True

    def _reserve(self, size: int) -> None:
        self._words = np.empty(2 + size, np.int64)  # two, to keep the alignment
        self._words[1] = self._size = size
        self.address: int = self._words[2:].ctypes.data
