"""Tables of any length. The start of a file shows its layout, and DuckDB streams the rest."""

import codecs
import glob
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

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


class LargeTable:
    """`rows` has the first rows of data. Queries read the view `cells`, which `select` defines."""

    def __init__(
        self, database: Any, grid: Grid, wanted: Sequence[str], decimal: str | None
    ) -> None:
        self.database, self.grid, self._decimal = database, grid, decimal
        self.header, self.rows = _split(grid, wanted)
        self.names = self.header.cells if self.header else [""] * len(self.rows[0].cells)
        self.stream: Any = None  # a relation with every row, unless `rows` has them all
        self.sources: list[str] = []  # its column for each of `names`

    def column(self, wanted: str | None, words: Sequence[str], option: str) -> int | None:
        """The column with this name or number from 1, or else the one that a word names."""
        headings = [words_of(name) for name in self.names]
        if wanted is not None:
            if words_of(wanted) in filter(None, headings):
                return headings.index(words_of(wanted))
            if wanted.isdecimal() and 1 <= int(wanted) <= len(headings):
                return int(wanted) - 1
            advice = suggestion(wanted, filter(None, self.names))
            raise InputError(f"{self.grid.name} has no column {wanted!r}. {advice}")
        found = [at for at, heading in enumerate(headings) if heading in words]
        if len(found) > 1:
            listed = " or ".join(self.names[at] for at in found)
            raise InputError(f"{self.grid.name}: pick {listed} with {option}.")
        return found[0] if found else None

    def select(self, numbers: dict[str, int], texts: dict[str, int]) -> None:
        """Define `cells`, and `numbered` with `row`. An empty cell is NULL, a bad number NaN."""
        if self.stream is None:
            columns = {name: self._numbers(at) for name, at in numbers.items()}
            columns |= {
                name: np.array([str(row.cells[at]) for row in self.rows])
                for name, at in texts.items()
            }
            self.database.register(
                "loaded", columns | {"row": np.array([row.number for row in self.rows])}
            )
            parts = [f"CASE WHEN {name} < 'inf' THEN {name} END AS {name}" for name in numbers]
            parts += [f"nullif({name}::VARCHAR, '') AS {name}" for name in texts]
            source, row = "loaded", "row"
        else:
            self.stream.create_view("streamed")
            parts = [f"{self._number(at)} AS {name}" for name, at in numbers.items()]
            parts += [
                f"nullif(trim({self.sources[at]}::VARCHAR), '') AS {name}"
                for name, at in texts.items()
            ]
            source, row = "streamed", f"row_number() OVER () + {self.rows[0].number - 1}"
        self.database.execute(f"CREATE VIEW cells AS SELECT {', '.join(parts)} FROM {source}")
        self.database.execute(
            f"CREATE VIEW numbered AS SELECT {row} AS row, {', '.join(parts)} FROM {source}"
        )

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
        mark = (
            decimal_mark(self.grid, filled, column, self._decimal) if self.grid.separator else "."
        )
        return sql_number(f"{source}::VARCHAR", mark)


@contextmanager
def large_table(
    path: Path,
    wanted: Sequence[str] = (),
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Iterator[LargeTable]:
    """`wanted` has words, of which one in a row shows that it is the header."""
    with tempfile.TemporaryDirectory(prefix="oddsmith-") as folder:
        settings: Any = {
            "memory_limit": _MEMORY,
            "temp_directory": folder,
            "preserve_insertion_order": False,
        }
        try:
            with duckdb.connect(
                config=settings | {"autoinstall_known_extensions": False}
            ) as database:
                yield _open(database, path, Path(folder), wanted, sheet, decimal, encoding)
        except duckdb.Error as error:
            problem = " ".join(str(error).split("Possible")[0].split())[:400]
            raise InputError(f"{path} cannot be read: {problem}") from None
        except RuntimeError as error:  # what DuckDB makes of Ctrl-C
            raise (
                error.__cause__ if isinstance(error.__cause__, KeyboardInterrupt) else error
            ) from None


def _open(
    database: Any,
    path: Path,
    folder: Path,
    wanted: Sequence[str],
    sheet: str | None,
    decimal: str | None,
    encoding: str | None,
) -> LargeTable:
    with opened(path) as file:
        start = file.read(SMALL + 1)
    suffix, pattern = suffix_of(path), glob.escape(str(path.absolute()))
    if suffix in PARQUET and sheet is None:
        stream = database.read_parquet(pattern, hive_partitioning=False)
        return _of_relation(database, path, stream, wanted, decimal)
    if len(start) <= SMALL or suffix in WORKBOOKS or sheet is not None:
        return LargeTable(database, read_grid(path, sheet, encoding), wanted, decimal)
    text, encoding = decoded(path, _whole_lines(start[: SMALL // 8]), encoding)
    if codecs.lookup(encoding).name != "utf-8":
        with (
            opened(path) as file,
            (folder / "text").open("w", encoding="utf-8", newline="") as copy,
        ):
            shutil.copyfileobj(codecs.getreader(encoding)(file), copy)
        pattern = glob.escape(str(folder / "text"))
    if suffix in RECORDS:
        stream = database.read_json(
            pattern, sample_size=-1, records="true", hive_partitioning=False
        )
        return _of_relation(database, path, stream, wanted, decimal)
    table = LargeTable(database, text_grid(path, text), wanted, decimal)
    table.sources = [f"c{at}" for at in table.grid.columns]
    names = {f"c{at}": "VARCHAR" for at in range(table.grid.columns[-1] + 1)}
    table.stream = database.read_csv(
        pattern,
        sep=table.grid.separator,
        header=False,
        skiprows=table.rows[0].number - 1,
        columns=names,
        auto_detect=False,
        quotechar='"',
        escapechar='"',
        null_padding=True,
        hive_partitioning=False,
    )
    return table


def _of_relation(
    database: Any, path: Path, stream: Any, wanted: Sequence[str], decimal: str | None
) -> LargeTable:
    first = stream.project("COLUMNS(*)::VARCHAR").limit(100).fetchall()
    rows = [
        Row(number, [cell or "" for cell in row])
        for number, row in enumerate([stream.columns, *first])
    ]
    table = LargeTable(
        database, Grid(str(path), rows), [words_of(stream.columns[0]), *wanted], decimal
    )
    table.stream, table.sources = (
        stream,
        ['"{}"'.format(name.replace('"', '""')) for name in stream.columns],
    )
    return table


def _whole_lines(data: bytes) -> bytes:
    end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
    return data[: end + (end % 2 if data.startswith(codecs.BOM_UTF16_LE) else 0)] or data


def _split(grid: Grid, wanted: Sequence[str]) -> tuple[Row | None, list[Row]]:
    """The header, and the rows after it. What stands above the header is a title."""
    top = grid.rows[:50]
    named = [row for row in top if any(words_of(cell) in wanted for cell in row.cells)]
    named = [row for row in named if not any(map(looks_numeric, row.cells))]
    header = max(named, key=lambda row: sum(map(bool, row.cells)), default=None)
    if header is None and not any(map(looks_numeric, top[0].cells)):
        header = max(
            takewhile(lambda row: not any(map(looks_numeric, row.cells)), top),
            key=lambda row: sum(map(bool, row.cells)),
        )
    rows = grid.rows[grid.rows.index(header) + 1 :] if header else grid.rows
    if not rows:
        raise InputError(f"{grid.name} has no rows of data.")
    named_cells = max(at for at, cell in enumerate(header.cells) if cell) + 1 if header else None
    for row in rows if header else ():
        if any(row.cells[named_cells:]):
            raise grid.error(row, "it has more cells than the header. Quote a number with a comma.")
    return header, rows
