"""The file of game records, which always agrees with the ledger and is never cut short."""

import os
import zlib
from pathlib import Path

from oddsmith.engines.ledger import Ledger
from oddsmith.errors import InputError


class RecordFile:
    """It is given every game from the first. Those that an earlier run wrote are only compared."""

    def __init__(self, path: Path, format: str, append: bool, ledger: Ledger) -> None:
        self.path, self.checksum, fact = path, 0, f"start of {path.absolute()}"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not append and ledger.fact(fact) is None:
                path.write_bytes(b"")
            self._file = path.open("a+b", buffering=0)
            size = self._file.seek(0, os.SEEK_END)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
        if size < ledger.settle(fact, size):  # it was moved away
            ledger.note(fact, size)
        self._position = ledger.fact(fact)
        self._separator = "/\n" if format == "csa" else ""
        # KIF is in Shift JIS, unless its name ends in .kifu.
        self._encoding = "cp932" if path.suffix.lower() == ".kif" else "utf-8"

    def write(self, record: str) -> None:
        record = self._separator + record if self._position else record
        data = record.encode(self._encoding, "replace")
        try:
            there = os.pread(self._file.fileno(), len(data), self._position)
            if not data.startswith(there):
                raise InputError(
                    f"{self.path} was changed by something else. Move it away and resume, and it "
                    "will be written anew."
                )
            rest = data[len(there) :]
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            raise InputError(f"Cannot write {self.path}: {error.strerror}.") from None
        self._position += len(data)
        self.checksum = zlib.crc32(data, self.checksum)

    def close(self) -> None:
        self._file.close()
