"""The constants and parameters that a model reads, laid out in memory."""

import hashlib
import re
import struct
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.core.llvm import POINTER, Word, literal, structure

_LARGE = 2048  # words; a longer array is given to LLVM by its address alone
# The most words of data to show LLVM, which folds the tables that it sees into the code.
_MOST_SHOWN = 20_000
_ADDRESS, _DEFINITION = re.compile(r"\d{7,}"), re.compile(r"(?m)^@data\d+ = .*$")


class Chunk:
    """Adjacent words of constant data."""

    def __init__(self, number: int, is_index: bool) -> None:
        self.name = f"@data{number}"
        self.is_index = is_index  # whether it only speeds up a search of other chunks
        self.data: Data = ()
        self.address: int | None = None


Datum = int | float | Chunk
Data = Sequence[Datum] | NDArray[Any]


class Image:
    """A program's constant data, in chunks.

    A chunk is named at once, but filled in only at the end, when the kinds in it are final.
    """

    def __init__(self, texts: dict[str, NDArray[np.int64]] | None = None) -> None:
        self.texts = dict(texts or {})  # the long strings, each of which must exist only once
        self._chunks: list[Chunk] = []
        # Holds each object, so that its id is not reused.
        self._known: dict[Hashable, tuple[Chunk, Any]] = {}
        self._unfilled: deque[tuple[Chunk, Callable[[], Data]]] = deque()
        self._memory: list[NDArray[np.int64]] = []

    def chunk(self, fill: Callable[[], Data], is_index: bool = False) -> Chunk:
        self._chunks.append(chunk := Chunk(len(self._chunks), is_index))
        self._unfilled.append((chunk, fill))
        return chunk

    def shared(self, thing: Any, fill: Callable[[], Data], layout: Hashable = None) -> Chunk:
        """The one chunk of an object that may be reached in several ways.

        Only a tuple, whose identity is never tested, may have several: one for each `layout`.
        """
        if (key := (id(thing), layout)) not in self._known:
            self._known[key] = self.chunk(fill), thing
        return self._known[key][0]

    def word(self, datum: Datum) -> Word:
        return Word(POINTER, datum.name) if isinstance(datum, Chunk) else literal(datum)

    def fill(self) -> None:
        while self._unfilled:
            chunk, fill = self._unfilled.popleft()
            chunk.data = fill()

    def place(self, chunks: Sequence[Chunk] | None = None) -> None:
        """Give addresses to these chunks, or to all. They may only point to each other."""
        self.fill()
        chunks = self._chunks if chunks is None else chunks
        memory, start = np.zeros(sum(len(chunk.data) for chunk in chunks) + 1, np.int64), 0
        self._memory.append(memory)
        base, starts = memory.ctypes.data, []
        for chunk in chunks:
            starts.append(start)
            chunk.address, start = base + 8 * start, start + len(chunk.data)
        for chunk, start in zip(chunks, starts, strict=True):
            memory[start : start + len(chunk.data)] = _bits(chunk.data)

    def definitions(self) -> tuple[list[str], dict[str, str]]:
        """LLVM globals for the small chunks, and an address to replace each other chunk's name."""
        self.fill()
        large = [c for c in self._chunks if len(c.data) > _LARGE and isinstance(c.data, np.ndarray)]
        shown = sum(len(c.data) for c in self._chunks) - sum(len(c.data) for c in large)
        self.place(large if shown <= _MOST_SHOWN else None)
        placed = {c.name: f"inttoptr (i64 {c.address} to ptr)" for c in self._chunks if c.address}
        return [self._definition(each) for each in self._chunks if not each.address], placed

    def digest(self, code: str = "") -> bytes:
        """A digest of the data and of some code, with names in place of the data's addresses."""
        names = {str(each.address): each.name for each in self._chunks}
        names |= {str(each.ctypes.data): ascii(text) for text, each in self.texts.items()}
        whole, texts = hashlib.sha256(), [_DEFINITION.sub("", code), ascii([*self.texts])]
        for chunk in (each for each in self._chunks if not each.is_index):  # those hash addresses
            if isinstance(chunk.data, np.ndarray):
                whole.update(chunk.data.tobytes())
                texts.append(f"{len(chunk.data)} words")
            else:
                texts.append(ascii([getattr(each, "name", each) for each in chunk.data]))
        whole.update(_ADDRESS.sub(lambda it: names.get(it[0], it[0]), "\n".join(texts)).encode())
        return whole.digest()

    def _definition(self, chunk: Chunk) -> str:
        data = chunk.data.tolist() if isinstance(chunk.data, np.ndarray) else chunk.data
        words = [self.word(int(each) if isinstance(each, bool) else each) for each in data or [0]]
        types, values = structure(each.type for each in words), structure(map(str, words))
        return f"{chunk.name} = internal constant {types} {values}, align 8"


def _bits(data: Data) -> Any:
    if isinstance(data, np.ndarray):
        return data.view(np.int64)
    return [
        each.address
        if isinstance(each, Chunk)
        else struct.unpack("q", struct.pack("d", each))[0]
        if isinstance(each, float)
        else each
        for each in data
    ]
