"""A stream's words, made ahead in machine code for Python to use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.jit import jitable, kernel
from oddsmith.random import variates
from oddsmith.random.native import open_stream, seed_stream, stream_at
from oddsmith.random.streams import Key, Stream

Words = NDArray[np.uint64]

_FEWEST, _MOST = 32, 2048  # words that are made at once, unless more are asked for


class BufferedStream(Stream):
    """`words` has the next ones, last first, and may be popped from outside.

    `_made` of them were made, from the state in `_array`.
    """

    __slots__ = ("_array", "_made", "words")

    def __init__(self, key: Key, trial: int, words: list[int], made: int = 0) -> None:
        self._array: Words = _start(np.array(key, np.uint64), trial)
        self.words, self._made = words, made

    def word(self) -> int:
        if not self.words:
            self.reserve(1)
        return self.words.pop()

    def reserve(self, count: int) -> None:
        if len(self.words) < count:
            used, count = self._made - len(self.words), max(count, min(self._made + _FEWEST, _MOST))
            self.words[:], self._made = _next_words(self._array, used, count).tolist(), count

    def unbuffered(self) -> Words:
        """The state of the next word, for a kernel to go on from."""
        _next_words(self._array, self._made - len(self.words), 0)
        self.words.clear()
        self._made = 0
        return self._array


@kernel
def _start(key: Words, trial: int) -> Words:
    state = np.empty(4, np.uint64)
    seed_stream(stream_at(state), (key[0], key[1], key[2], key[3]), trial)
    return state


@kernel
def _next_words(state: Words, used: int, count: int) -> Words:
    """Moves the state past those that were used, and gives the next, last first."""
    for _ in range(used):
        stream_at(state).word()
    words = np.empty(count, np.uint64)
    a, b, c, d = state[0], state[1], state[2], state[3]
    for at in range(count - 1, -1, -1):
        words[at] = stream_at(state).word()
    state[0], state[1], state[2], state[3] = a, b, c, d
    return words


@kernel
def openings(key: Words, first: int, trials: int, count: int) -> Words:
    """The first words of consecutive trials, each row last first."""
    words = np.empty((trials, count), np.uint64)
    for row in range(trials):
        stream = open_stream((key[0], key[1], key[2], key[3]), first + row)
        for at in range(count - 1, -1, -1):
            words[row, at] = stream.word()
    return words


@kernel
def belows(state: Words, n: int, count: int) -> NDArray[np.int64]:
    values = np.empty(count, np.int64)
    for at in range(count):
        values[at] = stream_at(state).below(np.uint64(n))
    return values


_uniform, _normal = jitable(variates.uniform), jitable(variates.normal)


@jitable
def _bits(state: Words) -> Any:
    return np.int64(stream_at(state).word() >> np.uint64(11))


@kernel
def uniforms(state: Words, count: int) -> NDArray[np.float64]:
    values = np.empty(count)
    for at in range(count):
        values[at] = _uniform(_bits(state))
    return values


@kernel
def normals(state: Words, count: int) -> NDArray[np.float64]:
    values = np.empty(count)
    for at in range(count):
        values[at] = _normal(_bits(state))
    return values
