"""Tables of any length. The start of a file shows its layout, and DuckDB streams the rest."""

import codecs
import csv
import glob
import io
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, takewhile
from pathlib import Path
from typing import IO, Any, NamedTuple

import duckdb
import numpy as np

from oddsmith.errors import InputError, suggestion
from oddsmith.tables.formats import (
    PARQUET,
    RECORDS,
    WORKBOOKS,
    decoded,
    opened,
    read_grid,
    suffix_of,
    text_grid,
)
from oddsmith.tables.grid import Grid, Row
from oddsmith.tables.layout import words_of
from oddsmith.tables.numbers import decimal_mark, looks_numeric, read_numbers, sql_number

SMALL = 2**20  # bytes, up to which the whole file goes through the grid
_MEMORY = "768MB"  # past which DuckDB spills to disk
_THREADS = 4  # at most, as each needs its own share of that memory
_PARTS = 64
_RECORDS = re.compile(r"\s*(\[\s*\{|\{.*\}\s*\n\s*\{)")  # a list of objects, or one to a line
_SPOILT = re.compile(r"(\d.*|nan|na|n a|null|none|inf|infinity)?")  # what a number turns into


class Signs(NamedTuple):
    """What tells a header from data."""

    headings: Sequence[str] = ()  # as `words_of` gives them
    labels: Collection[str] = ()  # which are data, as numbers are


class LargeTable:
    """`rows` has the first rows of data. Queries read the view `cells`, which `select` defines."""

    def __init__(self, database: Any, grid: Grid, signs: Signs, decimal: str | None) -> None:
        self.database, self.grid, self._decimal = database, grid, decimal
        self.header, self.rows = _split(grid, signs)
        self.names = self.header.cells if self.header else [""] * len(self.rows[0].cells)
        self.stream: Any = None  # a relation with every row, unless `rows` has them all
        self.sources: list[str] = []  # its column for each of `names`

    def column(self, wanted: str | None, words: Sequence[str], option: str) -> int | None:
        """The column with this name or number from 1, or else the one that a word names."""
        headings = [words_of(name) for name in self.names]
        sought = words if wanted is None else [words_of(wanted)]
        found = [at for at, heading in enumerate(headings) if heading and heading in sought]
        if wanted is not None and not found:
            if wanted.isdecimal() and 1 <= int(wanted) <= len(headings):
                return int(wanted) - 1
            advice = (
                suggestion(wanted, filter(None, self.names))
                if self.header
                else f"It has no header, so give a number from 1 to {len(headings)}."
            )
            raise InputError(f"{self.grid.name} has no column {wanted!r}. {advice}")
        found = [at for at in found if self.names[at] == wanted] or found
        if len(found) > 1:
            listed = " or ".join(f"{self.names[at]} (column {at + 1})" for at in found)
            raise InputError(f"{self.grid.name}: pick {listed} with {option}.")
        return found[0] if found else None

    def select(self, numbers: dict[str, int], texts: dict[str, int]) -> None:
        """Define `cells`, and `numbered` with `row`. An empty cell is NULL, a bad number NaN."""
        is_filled = "true"
        if self.stream is None:
            columns = {name: self._numbers(at) for name, at in numbers.items()}
            columns |= {
                name: np.array([str(row.cells[at]) for row in self.rows])
                for name, at in texts.items()
            }
            self.database.register(
                "loaded", columns | {"_row": np.array([row.number for row in self.rows])}
            )
            parts = [f"CASE WHEN {name} < 'inf' THEN {name} END AS {name}" for name in numbers]
            parts += [f"nullif({name}::VARCHAR, '') AS {name}" for name in texts]
            source, numbered = "loaded", "loaded"
        else:
            self.stream.create_view("streamed")
            row = f"row_number() OVER () + {self.rows[0].number - 1}"
            self.database.execute(f"CREATE VIEW counted AS SELECT *, {row} AS _row FROM streamed")
            parts = [f"{self._number(at)} AS {name}" for name, at in numbers.items()]
            parts += [
                f"nullif(trim({self.sources[at]}::VARCHAR), '') AS {name}"
                for name, at in texts.items()
            ]
            source, numbered = "streamed", "counted"
            if self.grid.separator:
                is_filled = f"trim(concat({', '.join(self.stream.columns)})) <> ''"
        listed = ", ".join(parts)
        self.database.execute(
            f"CREATE VIEW cells AS SELECT {listed} FROM {source} WHERE {is_filled}"
        )
        self.database.execute(
            f"CREATE VIEW numbered AS SELECT _row AS row, {listed} FROM {numbered} "
            f"WHERE {is_filled}"
        )

    def parts(self, query: str, key: str) -> list[str]:
        """Sources that share out a query's rows, with equal keys together.

        DuckDB ran out of memory on grouping 1e8 keys at once, though it could spill.
        """
        if self.stream is None:
            return [f"({query})"]
        (spill,) = self.database.execute("SELECT current_setting('temp_directory')").fetchone()
        folder = Path(spill) / "parts"
        self.database.execute(
            f"COPY (SELECT *, hash({key}) % {_PARTS} AS part FROM ({query})) TO {_quoted(folder)} "
            "(FORMAT parquet, PARTITION_BY part, ROW_GROUP_SIZE 16384)"
        )
        return [
            f"read_parquet({_quoted(glob.escape(str(each)) + '/*')}, hive_partitioning = false)"
            for each in sorted(folder.glob("part=*"))
        ]

    def refuse_row(self, condition: str, problem: str, view: str = "numbered") -> InputError:
        """An error that names the first row to meet a condition."""
        self.database.execute("SET preserve_insertion_order = true")
        (row,) = self.database.execute(
            f"SELECT row FROM {view} WHERE {condition} LIMIT 1"
        ).fetchone()
        return self.grid.error(Row(row, []), problem)

    def _numbers(self, column: int) -> np.ndarray:
        filled = [row for row in self.rows if row.cells[column]]
        values = iter(read_numbers(self.grid, filled, column, self._decimal))
        return np.array(
            [
                float(min(next(values).value, 1e300)) if row.cells[column] else np.inf
                for row in self.rows
            ]
        )

    def _number(self, column: int) -> str:
        source = self.sources[column]
        if self.stream.select(source).types[0].id not in ("varchar", "float"):
            return f"{source}::DOUBLE"
        filled = [row for row in self.rows if row.cells[column]]
        if self.grid.separator not in (None, ",") and not self._decimal:
            filled += self._first_with_marks(column, filled)
        mark = (
            decimal_mark(self.grid, filled, column, self._decimal) if self.grid.separator else "."
        )
        return sql_number(f"{source}::VARCHAR", mark)

    def _first_with_marks(self, column: int, known: list[Row]) -> list[Row]:
        """If the start has only whole numbers, later rows must show what 1.250 means."""
        if any(set(row.cells[column]) & {".", ","} for row in known):
            return []
        cell = self.sources[column]
        self.database.execute("SET preserve_insertion_order = true")
        found = self.database.execute(
            f"SELECT _row, trim({cell}) FROM counted WHERE regexp_matches({cell}, '[.,]') "
            "LIMIT 1000"
        ).fetchall()
        self.database.execute("SET preserve_insertion_order = false")
        return [Row(number, [text] * (column + 1)) for number, text in found]


def _quoted(path: Path | str) -> str:
    return "'{}'".format(str(path).replace("'", "''"))


@contextmanager
def large_table(
    path: Path,
    signs: Signs = Signs(),  # noqa: B008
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
                yield _open(database, path, Path(folder), signs, sheet, decimal, encoding)
        except duckdb.Error as error:
            problem = " ".join(str(error).split("Possible")[0].split())[:400]
            advice = " Name its encoding with --encoding." * ("not utf-8" in problem)
            raise InputError(f"{path} cannot be read: {problem}{advice}") from None
        except RuntimeError as error:
            if "interrupted" in str(error):  # what DuckDB makes of Ctrl-C
                raise KeyboardInterrupt from None
            raise


def _open(
    database: Any,
    path: Path,
    folder: Path,
    signs: Signs,
    sheet: str | None,
    decimal: str | None,
    encoding: str | None,
) -> LargeTable:
    def whole() -> LargeTable:
        return LargeTable(database, read_grid(path, sheet, encoding, is_log=True), signs, decimal)

    with opened(path) as file:
        start = file.read(SMALL + 1)
    suffix, pattern = suffix_of(path), glob.escape(str(path.absolute()))
    if suffix in PARQUET and sheet is None:
        stream = database.read_parquet(pattern, hive_partitioning=False)
        return _of_relation(database, path, stream, decimal)
    if len(start) <= SMALL or suffix in WORKBOOKS or sheet is not None:
        return whole()
    text, found = decoded(path, _whole_lines(start[: SMALL // 8]), encoding)
    if suffix in RECORDS and not _RECORDS.match(text):
        return whole()
    is_utf8, is_regular = codecs.lookup(found).name == "utf-8", _is_regular(path)
    copy = folder / "text"
    if suffix in RECORDS:
        if not is_utf8:
            with _copying(path, found, copy) as (source, target):
                shutil.copyfileobj(source, target)
            pattern = glob.escape(str(copy))
        options = {"records": "true", "hive_partitioning": False}
        keys = database.read_json(pattern, sample_size=-1, **options).columns
        # As text, since a guessed type would round long ids and put quotation marks in others.
        stream = database.read_json(pattern, columns=dict.fromkeys(keys, "VARCHAR"), **options)
        return _of_relation(database, path, stream, decimal)
    lines = _whole_cells(io.StringIO(text, newline=None).readlines())
    table = LargeTable(database, text_grid(path, "".join(lines)), signs, decimal)
    above = table.rows[0].number - 1
    if not (is_utf8 and is_regular):
        with _copying(path, found, copy) as (source, target):
            _copy_rows(table.grid, source, target, above)
        pattern, above = glob.escape(str(copy)), 0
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


def _is_regular(path: Path) -> bool:
    """Whether all lines end alike and none inside quotation marks. DuckDB can lose rows otherwise.

    Reading to the end also finds a damaged archive, which DuckDB would take as it is.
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
    """One row to a line, by the rules for a small file."""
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
    table = LargeTable(database, Grid(str(path), rows), Signs(), decimal)
    table.stream = stream
    table.sources = ['"{}"'.format(name.replace('"', '""')) for name in stream.columns]
    return table


def _whole_lines(data: bytes) -> bytes:
    end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
    return data[: end + (end % 2 if data.startswith(codecs.BOM_UTF16_LE) else 0)] or data


def _whole_cells(lines: list[str]) -> list[str]:
    """Without the last few lines, if they start a quoted cell and do not end it."""
    odd = [at for at, line in enumerate(lines) if line.count('"') % 2]
    return lines[: odd[-1]] if len(odd) % 2 and odd[-1] > len(lines) / 2 else lines


def _split(grid: Grid, signs: Signs) -> tuple[Row | None, list[Row]]:
    """The header, and the rows after it. What stands above the header is a title."""
    header = grid.rows[0] if grid.rows[0].number == 0 else _header(grid, signs)
    rows = grid.rows[grid.rows.index(header) + 1 :] if header else grid.rows
    if not rows:
        raise InputError(f"{grid.name} has no rows of data.")
    named_cells = max(at for at, cell in enumerate(header.cells) if cell) + 1 if header else None
    for row in rows if header else ():
        if any(row.cells[named_cells:]):
            raise grid.error(row, "it has more cells than the header. Quote a number with a comma.")
    return header, rows


def _header(grid: Grid, signs: Signs) -> Row | None:
    def has_data(row: Row) -> bool:
        return any(cell in signs.labels or looks_numeric(cell) for cell in row.cells)

    def filled(row: Row) -> int:
        return sum(map(bool, row.cells))

    top = grid.rows[:50]
    named = [row for row in top if any(words_of(cell) in signs.headings for cell in row.cells)]
    if header := max((row for row in named if not has_data(row)), key=filled, default=None):
        for row in top[: top.index(header)]:
            if has_data(row) and filled(row) >= filled(header):
                raise grid.error(
                    row, f"this looks like data, but the header is in row {header.number}."
                )
        return header
    header = max(takewhile(lambda row: not has_data(row), top), key=filled, default=None)
    is_spoilt = header and all(_SPOILT.fullmatch(words_of(cell)) for cell in header.cells)
    return None if is_spoilt else header
