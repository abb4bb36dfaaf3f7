"""A file as a grid, by its extension: a workbook, Parquet, JSON, or else delimited text."""

import glob
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import IO, Any

import zstandard

from oddsmith.errors import InputError, suggestion
from oddsmith.tables.delimited import delimited_grid
from oddsmith.tables.grid import MOST_CELLS, Grid, Stored, check_size
from oddsmith.tables.numbers import looks_numeric
from oddsmith.tables.records import json_grid

MOST_BYTES = 2**28
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
PARQUET, RECORDS = {".parquet", ".pq"}, {".json", ".jsonl", ".ndjson"}
# The first that fits wins. Short files give a detector too little to tell more code pages apart.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


class _Zstd(io.RawIOBase):
    """`zstandard.open` stops silently at the end of a frame, and where a file is cut short."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._ready = file, memoryview(b"")
        self._frame: Any = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._ready:
            is_between = self._frame is None or self._frame.eof
            unused = self._frame.unused_data if self._frame else b""
            if not (data := unused or self._file.read(2**11)):  # which unpacks to 64 MiB at most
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
    path: Path, sheet: str | None = None, encoding: str | None = None, *, is_log: bool = False
) -> Grid:
    with opened(path) as file:
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES // 2**20} MiB, the limit for a table.")
    if suffix_of(path) in WORKBOOKS:
        return _workbook_grid(path, data, sheet)
    if sheet is not None:
        raise InputError(f"{path} is not a workbook, so it has no sheet {sheet!r}.")
    if suffix_of(path) in PARQUET:
        return _parquet_grid(path)
    return text_grid(path, decoded(path, data, encoding)[0], is_log=is_log)


def suffix_of(path: Path) -> str:
    """The extension under any for compression."""
    return (path.with_suffix("") if path.suffix.lower() in _UNPACKERS else path).suffix.lower()


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as raw, _UNPACKERS.get(path.suffix.lower(), nullcontext)(raw) as file:
            yield file
    except (OSError, EOFError, UnicodeError, zlib.error, zstandard.ZstdError) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from None


def text_grid(path: Path, text: str, *, is_log: bool = False) -> Grid:
    if (suffix := suffix_of(path)) in RECORDS:
        return json_grid(str(path), text, is_lines=suffix != ".json", is_log=is_log)
    return delimited_grid(str(path), text)


def decoded(path: Path, data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the encoding that it was in."""
    from charset_normalizer import from_bytes

    try:
        if encoding:
            return data.decode(encoding).removeprefix("\ufeff"), encoding
    except (LookupError, UnicodeError):
        raise InputError(f"{path} cannot be read in the encoding {encoding!r}.") from None
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16 or Western Windows encoding. Name another with "
            "--encoding, such as cp932; or, for a workbook or Parquet, give the file its extension."
        )
    return text, match.encoding


def _workbook_grid(path: Path, data: bytes, sheet: str | None) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))

        def rows_of(name: str) -> Iterator[tuple[int, Iterator[str]]]:
            cells = book.get_sheet_by_name(name, load_merged_cells=False)
            check_size(str(path), cells.height * cells.width)
            first = cells.start[0] + 1 if cells.start else 1
            return enumerate((map(_cell, row) for row in cells.to_python()), first)

        shown = [
            each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible
        ]
        if sheet is None:
            names = [
                name
                for name in shown
                if any(looks_numeric(cell) for _, row in rows_of(name) for cell in row)
            ] or shown
        else:
            names = [name for name in book.sheet_names if name.casefold() == sheet.casefold()]
        if not names:
            raise InputError(f"{path} has no sheet {sheet!r}. {suggestion(str(sheet), shown)}")
        if len(names) > 1:
            raise InputError(
                f"{path} has several sheets: {', '.join(names)}. Pick one with --sheet."
            )
        return Grid.of(str(path), rows_of(names[0]))
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}") from None


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return Stored(repr(value).removesuffix(".0"))
    return str(value)


def _parquet_grid(path: Path) -> Grid:
    import duckdb

    try:
        with duckdb.connect() as database:
            table = database.read_parquet(
                glob.escape(str(path.absolute())), hive_partitioning=False
            )
            makers = [str if kind.id == "varchar" else Stored for kind in table.types]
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
