"""Writes each game's record exactly once, even if runs are killed or share the file."""

import mmap
import os
import zlib
from pathlib import Path

from oddsmith.engines.ledger import Ledger
from oddsmith.errors import InputError

_MOST_MISSED = 10  # games in a row, after which the file is taken to have none of the rest


def encoding_of(path: Path) -> str:
    """KIF is in Shift JIS, unless its name ends in .kifu."""
    return "cp932" if path.suffix.lower() == ".kif" else "utf-8"


class RecordFile:
    """A file of records. A resumed run offers every game again, and missing ones are written."""

    def __init__(self, path: Path, format: str, append: bool, ledger: Ledger) -> None:
        self.path, self.checksum, fact = path, 0, f"start of {path.absolute()}"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not append and ledger.fact(fact) is None:
                path.write_bytes(b"")
            self._file = path.open("a+b", buffering=0)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
        self._end = self._size()  # the end of what earlier runs wrote
        if self._end < ledger.settle(fact, self._end):  # the file was moved away or emptied
            ledger.note(fact, self._end)
        self._position, self._stored, self._missed = ledger.fact(fact), len(ledger), 0
        self._separator, self._encoding = b"/\n" * (format == "csa"), encoding_of(path)

    def write(self, record: str) -> None:
        data, self._stored = record.encode(self._encoding, "replace"), self._stored - 1
        try:
            rest = self._separator * bool(self._size()) + data
            if self._stored >= 0 and self._position < self._end and self._missed < _MOST_MISSED:
                rest = self._missing(data)
            while rest:  # usually one write, which other runs cannot interleave with
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            raise InputError(f"Cannot write {self.path}: {error.strerror}.") from None
        self.checksum = zlib.crc32(self._separator * bool(self.checksum) + data, self.checksum)

    def close(self) -> None:
        self._file.close()

    def _missing(self, data: bytes) -> bytes:
        """The part of a record that the file lacks: none, all, or the end that a kill cut off."""
        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as there:
            if (found := there.find(data, self._position, self._end)) >= 0:
                self._position, self._missed = found + len(data), 0
                return b""
            self._missed, whole = self._missed + 1, self._separator + data
            tail = there[max(self._position, len(there) - len(whole)) :]
        for start in range(len(tail)):
            for each in (whole, data):
                if each.startswith(tail[start:]):
                    return each[len(tail) - start :]
        return whole

    def _size(self) -> int:
        return os.fstat(self._file.fileno()).st_size
