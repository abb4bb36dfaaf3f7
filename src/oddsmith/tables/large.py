"""Opens a table of any length. Python reads the layout from its start, and DuckDB streams it.

A file over 1 MiB is streamed in about 1 GB of memory. Round ids take about 14 bytes a row in a
temporary folder. Text that is not UTF-8, or has mixed line ends or line breaks in cells, is first
copied to that folder.
"""

import codecs
import csv
import glob
import io
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import duckdb
import numpy as np

from oddsmith.errors import InputError
from oddsmith.tables.columns import HeaderHints, LargeTable, identifier, quoted
from oddsmith.tables.formats import (
    PARQUET,
    RECORDS,
    WORKBOOKS,
    decoded,
    encoding_of,
    not_text,
    opened,
    read_grid,
    suffix_of,
    text_grid,
)
from oddsmith.tables.grid import Grid, Row
from oddsmith.tables.layout import words_of
from oddsmith.tables.records import RecordHints

SMALL = 2**20  # a file of up to this many bytes is read whole, in Python
_MEMORY = "768MB"  # DuckDB spills to disk beyond this
_THREADS = 4  # at most, as each needs its own share of that memory
_RECORDS = re.compile(r"\s*(\[\s*\{|\{.*\}\s*\n\s*\{)")  # a list of objects, or one to a line


@contextmanager
def large_table(
    path: Path,
    hints: HeaderHints = HeaderHints(),  # noqa: B008
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Iterator[LargeTable]:
    with tempfile.TemporaryDirectory(prefix="oddsmith-") as folder:
        settings: Any = {
            "memory_limit": _MEMORY,
            "threads": min(_THREADS, os.cpu_count() or 1),
            "temp_directory": folder,
            "preserve_insertion_order": False,
        }
        try:
            with duckdb.connect(
                config=settings | {"autoinstall_known_extensions": False}
            ) as database:
                yield _open(database, path, Path(folder), hints, sheet, decimal, encoding)
        except duckdb.Error as error:
            problem = " ".join(str(error).split("Possible")[0].split())[:400]
            if "utf-8" in problem.lower():
                raise not_text(path, encoding) from None
            raise InputError(f"{path} cannot be read: {problem}") from None
        except RuntimeError as error:
            if "interrupted" in str(error):  # DuckDB turns Ctrl-C into this error
                raise KeyboardInterrupt from None
            raise


def _open(
    database: Any,
    path: Path,
    folder: Path,
    hints: HeaderHints,
    sheet: str | None,
    decimal: str | None,
    encoding: str | None,
) -> LargeTable:
    sought = RecordHints(lambda key: words_of(key) in hints.headings, is_log=True)

    def whole() -> LargeTable:
        return LargeTable(database, read_grid(path, sheet, encoding, sought=sought), hints, decimal)

    with opened(path) as file:
        start = file.read(SMALL + 1)
    suffix, pattern = suffix_of(path), glob.escape(str(path.absolute()))
    if suffix in PARQUET and sheet is None:
        stream = database.read_parquet(pattern, hive_partitioning=False)
        return _of_relation(database, path, stream, decimal)
    if len(start) <= SMALL or suffix in WORKBOOKS or sheet is not None:
        return whole()
    found = encoding_of(start, encoding)
    text = decoded(path, _whole_lines(start[: SMALL // 8]), encoding)
    if suffix in RECORDS and not _RECORDS.match(text):
        return whole()
    is_utf8, is_regular = codecs.lookup(found).name.startswith("utf-8"), _is_regular(path)
    copy = folder / "text"
    if suffix in RECORDS:
        if codecs.lookup(found).name != "utf-8":
            with _copying(path, found, copy) as (source, target):
                shutil.copyfileobj(source, target)
            pattern = glob.escape(str(copy))
        options = {"records": "true", "hive_partitioning": False}
        guessed = database.read_json(pattern, sample_size=-1, map_inference_threshold=-1, **options)
        members = dict(zip(guessed.columns, guessed.types, strict=True))
        cells = dict(_members(members.items(), "", []))
        if not any(map(sought.is_key, cells)) and any("[]" in str(it) for it in guessed.types):
            return whole()  # the records may be in nested lists
        # As text, since a guessed type would round long ids and put quotation marks in others.
        stream = database.read_json(pattern, columns=dict.fromkeys(members, "VARCHAR"), **options)
        named = (f"{cell} AS {identifier(name)}" for name, cell in cells.items())
        return _of_relation(database, path, stream.project(", ".join(named)), decimal)
    lines = _whole_cells(io.StringIO(text, newline=None).readlines())
    table = LargeTable(database, text_grid(path, "".join(lines)), hints, decimal)
    above = table.rows[0].number - 1
    if not (is_utf8 and is_regular):
        with _copying(path, found, copy) as (source, target):
            _copy_rows(table.grid, source, target, above)
        pattern, above = glob.escape(str(copy)), 0
    table.line_of = partial(_line_of, path, found, table)
    table.sources = [f"c{at}" for at in table.grid.columns]
    table.stream = database.read_csv(
        pattern,
        sep=table.grid.separator,
        header=False,
        skiprows=above,
        columns={f"c{at}": "VARCHAR" for at in range(table.grid.columns[-1] + 1)},
        auto_detect=False,
        quotechar='"',
        escapechar='"',
        null_padding=True,
        hive_partitioning=False,
    )
    return table


def _line_of(path: Path, encoding: str, table: LargeTable, row: int) -> int:
    """The line in the file of a streamed row. DuckDB counts no empty lines, nor lines in a cell."""
    first, separator = table.rows[0].number, table.grid.separator or ","
    with opened(path) as file, io.TextIOWrapper(file, encoding) as source:
        reader, line = csv.reader(islice(source, first - 1, None), delimiter=separator), first
        for cells in reader:
            if cells and (row := row - 1) < first:
                break
            line = first + reader.line_num
    return line


def _members(
    members: Iterable[tuple[str, Any]], prefix: str, keys: list[str]
) -> Iterator[tuple[str, str]]:
    """Each cell of a record, by a name such as `result.win`, and the SQL that gives its text."""
    for key, kind in members:
        if kind.id == "struct":
            yield from _members(kind.children, f"{prefix}{key}.", [*keys, key])
        elif keys:
            path = "".join(f".{json.dumps(each, ensure_ascii=False)}" for each in [*keys[1:], key])
            yield prefix + key, f"({identifier(keys[0])} ->> {quoted('$' + path)})"
        else:
            yield key, identifier(key)


def _is_regular(path: Path) -> bool:
    """Whether all lines end alike, and none ends inside quotes. DuckDB can lose rows otherwise.

    Reading to the end also detects a damaged archive, which DuckDB would accept.
    """
    quotes = feeds = returns = 0
    with opened(path) as file:
        while data := file.read(2**20):
            codes = np.frombuffer(data, np.uint8)
            is_feed, is_return = codes == ord("\n"), codes == ord("\r")
            feeds += int(np.count_nonzero(is_feed))
            returns += int(np.count_nonzero(is_return))
            if quotes % 2 or b'"' in data:
                marks = np.flatnonzero(codes == ord('"'))
                if ((quotes + marks.searchsorted(np.flatnonzero(is_feed | is_return))) % 2).any():
                    return False
                quotes += len(marks)
    return quotes % 2 == 0 and (feeds == returns or not min(feeds, returns))


@contextmanager
def _copying(path: Path, encoding: str, copy: Path) -> Iterator[tuple[IO[str], IO[str]]]:
    with (
        opened(path) as file,
        io.TextIOWrapper(file, encoding) as source,
        copy.open("w", encoding="utf-8", newline="") as target,
    ):
        yield source, target


def _copy_rows(grid: Grid, source: IO[str], target: IO[str], skipped: int) -> None:
    """Copy the rows one to a line, parsing them by the same rules as a small file."""
    separator, line = grid.separator or ",", skipped + 1
    lines = islice(source, skipped, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    write = csv.writer(target, delimiter=separator, lineterminator="\n").writerow
    try:
        for cells in reader:
            has_break = skipped + reader.line_num > line
            write([cell.replace("\n", " ") for cell in cells] if has_break else cells)
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        problem = f"a cell cannot be read ({error}). Look for a quotation mark that is not closed."
        raise grid.error(Row(line, []), problem) from None


def _of_relation(database: Any, path: Path, stream: Any, decimal: str | None) -> LargeTable:
    first = stream.project("COLUMNS(*)::VARCHAR").limit(100).fetchall()
    rows = [
        Row(number, [cell or "" for cell in row])
        for number, row in enumerate([stream.columns, *first])
    ]
    table = LargeTable(database, Grid(str(path), rows), HeaderHints(), decimal)
    table.stream = stream
    table.sources = [*map(identifier, stream.columns)]
    return table


def _whole_lines(data: bytes) -> bytes:
    end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
    return data[: end + (end % 2 if data.startswith(codecs.BOM_UTF16_LE) else 0)] or data


def _whole_cells(lines: list[str]) -> list[str]:
    """`lines` without the last few, if those start a quoted cell and do not end it."""
    odd = [at for at, line in enumerate(lines) if line.count('"') % 2]
    return lines[: odd[-1]] if len(odd) % 2 and odd[-1] > len(lines) / 2 else lines
