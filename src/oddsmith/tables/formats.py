"""A file as a grid, by its extension: a workbook, Parquet, JSON, or else delimited text."""

import glob
import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import IO, Any

import zstandard

from oddsmith.errors import InputError
from oddsmith.tables.delimited import delimited_grid
from oddsmith.tables.grid import MOST_CELLS, Grid, StoredNumber
from oddsmith.tables.records import WEIGHTS, RecordHints, json_grid

MOST_BYTES = 2**28
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
PARQUET, RECORDS = {".parquet", ".pq"}, {".json", ".jsonl", ".ndjson"}


class _Zstd(io.RawIOBase):
    """A zstd reader. `zstandard.open` would stop silently after one frame, or at a truncation."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._ready = file, memoryview(b"")
        self._frame: Any = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._ready:
            is_between = self._frame is None or self._frame.eof
            unused = self._frame.unused_data if self._frame else b""
            if not (data := unused or self._file.read(2**11)):  # this unpacks to 64 MiB at most
                if is_between:
                    return 0
                raise EOFError("it is cut short")
            if is_between:
                self._frame = zstandard.ZstdDecompressor().decompressobj()
            self._ready = memoryview(self._frame.decompress(data))
        size = min(len(buffer), len(self._ready))
        buffer[:size], self._ready = self._ready[:size], self._ready[size:]
        return size


_UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".zst": lambda file: io.BufferedReader(_Zstd(file))}


def read_grid(
    path: Path,
    sheet: str | None = None,
    encoding: str | None = None,
    *,
    sought: RecordHints = WEIGHTS,
) -> Grid:
    with opened(path) as file:
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES // 2**20} MiB, the limit for a table.")
    if suffix_of(path) in WORKBOOKS:
        from oddsmith.tables.workbooks import workbook_grid  # its libraries are slow to load

        return workbook_grid(path, data, sheet)
    if sheet is not None:
        raise InputError(f"{path} is not a workbook, so it has no sheet {sheet!r}.")
    if suffix_of(path) in PARQUET:
        return _parquet_grid(path)
    return text_grid(path, decoded(path, data, encoding), sought)


def suffix_of(path: Path) -> str:
    """A file's extension, ignoring `.gz` or `.zst`."""
    return (path.with_suffix("") if path.suffix.lower() in _UNPACKERS else path).suffix.lower()


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as raw, _UNPACKERS.get(path.suffix.lower(), nullcontext)(raw) as file:
            yield file
    except UnicodeError:
        raise not_text(path, None) from None
    except (OSError, EOFError, zlib.error, zstandard.ZstdError) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from None


def text_grid(path: Path, text: str, sought: RecordHints = WEIGHTS) -> Grid:
    if (suffix := suffix_of(path)) in RECORDS:
        return json_grid(str(path), text, sought, is_lines=suffix != ".json")
    return delimited_grid(str(path), text)


def encoding_of(data: bytes, given: str | None) -> str:
    """The given encoding, or else the form of Unicode in use. Code pages cannot be detected."""
    return given or json.detect_encoding(data)


def decoded(path: Path, data: bytes, encoding: str | None) -> str:
    try:
        text = data.decode(encoding_of(data, encoding)).removeprefix("\ufeff")
    except (LookupError, UnicodeError):
        text = "\0"
    if "\0" in text:
        raise not_text(path, encoding)
    return text


def not_text(path: Path, encoding: str | None) -> InputError:
    return InputError(
        f"{path} is not text in {encoding or 'UTF-8 or UTF-16'}. Save it as UTF-8, or name its "
        "encoding with --encoding: cp1252 for Western Windows, cp1251, gbk, cp932 or the like. A "
        "workbook or Parquet needs its extension."
    )


def _parquet_grid(path: Path) -> Grid:
    import duckdb

    try:
        with duckdb.connect() as database:
            table = database.read_parquet(
                glob.escape(str(path.absolute())), hive_partitioning=False
            )
            makers = [str if kind.id == "varchar" else StoredNumber for kind in table.types]
            most = MOST_CELLS // len(makers) + 1
            rows = table.project("COLUMNS(*)::VARCHAR").limit(most).fetchall()
            header = table.columns
    except duckdb.Error as error:
        raise InputError(
            f"{path} cannot be read as Parquet: {str(error).splitlines()[0]}"
        ) from None
    cells = (
        [make(cell) if cell else "" for make, cell in zip(makers, row, strict=True)] for row in rows
    )
    return Grid.of(str(path), enumerate(chain([header], cells)))
