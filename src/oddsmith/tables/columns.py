"""An open table of any length: its header, its columns by name, and their cells as SQL views."""

import glob
import re
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from itertools import compress, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from oddsmith.errors import InputError
from oddsmith.tables.grid import Grid, Row, RowError, StoredNumber
from oddsmith.tables.layout import numbered_column, words_of
from oddsmith.tables.numbers import looks_numeric, read_column

NO_VALUE = ("", "-", "na", "n/a", "nan", "null", "none")  # cells that count as empty
_PARTS, _MOST_SHAPES = 64, 10**6
_COUNTED = "(SELECT _row AS row, * FROM counted)"
_JSON_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?", re.IGNORECASE)
# What a damaged or missing number looks like.
_DAMAGED = re.compile(r"(\d.*|nan|na|n a|null|none|inf|infinity)?")


class HeaderHints(NamedTuple):
    """Hints that tell a table's header from its data."""

    headings: Sequence[str] = ()  # likely column names, normalized by `words_of`
    labels: Collection[str] = ()  # text that marks a row as data, as a number does


class LargeTable:
    """A table of any length, open in DuckDB.

    `rows` holds the first rows of data, or all of them if the file is small. Queries read the view
    `cells`, which `select` defines.
    """

    def __init__(self, database: Any, grid: Grid, hints: HeaderHints, decimal: str | None) -> None:
        self.database, self.grid, self._decimal = database, grid, decimal
        self.header, self.rows = _split(grid, hints)
        self.names = self.header.cells if self.header else [""] * len(self.rows[0].cells)
        self.stream: Any = None  # a relation with every row, unless `rows` has them all
        self.sources: list[str] = []  # the stream's column for each of `names`
        # Maps a row of the stream to its line in the file.
        self.line_of: Callable[[int], int] = lambda row: row
        self.units: dict[int, set[str]] = {}  # the units of each selected column's nonzero numbers

    def column(self, wanted: str | None, words: Sequence[str], option: str) -> int | None:
        """The column that `wanted` names or numbers from 1, or else the one headed by one of
        `words`.
        """
        headings = [words_of(name) for name in self.names]
        sought = words if wanted is None else [words_of(wanted)]
        found = [at for at, heading in enumerate(headings) if heading and heading in sought]
        if wanted is not None and not found:
            return numbered_column(self.grid, self.names, wanted)
        found = [at for at in found if self.names[at] == wanted] or found
        if len(found) > 1:
            listed = " or ".join(f"{self.names[at]} (column {at + 1})" for at in found)
            raise InputError(f"{self.grid.name}: pick {listed} with {option}.")
        return found[0] if found else None

    def select(self, numbers: dict[str, int], texts: dict[str, int]) -> None:
        """Define the view `cells` with these columns, and `numbered`, which adds their `row`.

        Both arguments map a name in the views to a column of the table. An empty cell is NULL.
        """
        is_filled = "true"
        if self.stream is None:
            columns = {name: self._numbers(at) for name, at in numbers.items()}
            columns |= {
                name: np.array([self.grid.text(row, at) for row in self.rows])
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
        """Partition a query's rows by the hash of `key`, and return a SQL source for each
        partition.

        DuckDB runs out of memory when it groups 1e8 keys at once, even though it may spill to disk.
        """
        if self.stream is None:
            return [f"({query})"]
        (spill,) = self.database.execute("SELECT current_setting('temp_directory')").fetchone()
        folder = Path(spill) / "parts"
        self.database.execute(
            f"COPY (SELECT *, hash({key}) % {_PARTS} AS part FROM ({query})) TO {quoted(folder)} "
            "(FORMAT parquet, PARTITION_BY part, ROW_GROUP_SIZE 16384)"
        )
        return [
            f"read_parquet({quoted(glob.escape(str(each)) + '/*')}, hive_partitioning = false)"
            for each in sorted(folder.glob("part=*"))
        ]

    def refuse_row(self, condition: str, problem: str, view: str = "numbered") -> InputError:
        """An error that names the first row to meet a condition."""
        self.database.execute("SET preserve_insertion_order = true")
        (row,) = self.database.execute(
            f"SELECT row FROM {view} WHERE {condition} LIMIT 1"
        ).fetchone()
        return self.grid.error(Row(self.line_of(row), []), problem)

    def figures(self, rows: Sequence[Row], column: int) -> list[float]:
        read = read_column(self.grid, rows, column, self._decimal)
        return [_float(each.value) for each in read.numbers]

    def _numbers(self, column: int) -> np.ndarray:
        is_filled = [row.cells[column].lower() not in NO_VALUE for row in self.rows]
        read = read_column(self.grid, [*compress(self.rows, is_filled)], column, self._decimal)
        self.units[column], values = read.units, np.full(len(self.rows), np.inf)
        values[is_filled] = [_float(each.value) for each in read.numbers]
        return values

    def _number(self, column: int) -> str:
        """A SQL expression that reads a streamed column's numbers just as `read_column` would.

        How a cell is parsed depends only on its shape: its text with the digits 1 to 9 made alike.
        So Python reads one cell of each shape. A SQL cast handles the shapes on which it agrees
        with Python, and a Python function handles the rest.
        """
        source, self.units[column] = self.sources[column], set()
        if self.stream.select(source).types[0].id not in ("varchar", "float"):
            return f"{source}::DOUBLE"
        cell = f"{source}::VARCHAR"
        query = f"SELECT min({cell}) FROM streamed GROUP BY {_shape(cell)} LIMIT {_MOST_SHAPES}"
        found = sorted(it for (it,) in self.database.execute(query).fetchall() if it is not None)
        examples = [each for each in found if each.strip().lower() not in NO_VALUE]
        first = [it for row in self.rows[:100] if (it := row.cells[column]).lower() not in NO_VALUE]
        try:
            read = read_column(self.grid, self._as_rows(first + examples), 0, self._decimal)
        except RowError as error:
            text = quoted((first + examples)[error.row].strip())
            raise self.refuse_row(f"trim({cell}) = {text}", error.problem, _COUNTED) from None
        self.units[column], values = read.units, [_float(it.value) for it in read.numbers]
        wanted = dict.fromkeys(found) | dict(zip(examples, values[len(first) :], strict=True))
        for formula in _formulas(read.mark):
            query = f"SELECT cell, {formula.format('cell')} FROM (SELECT unnest(?::VARCHAR[]) cell)"
            given = dict(self.database.execute(query, [found]).fetchall())
            if not (odd := [each for each in found if given[each] != wanted[each]]):
                return formula.format(cell)

        @lru_cache(2**16)
        def exactly(text: str) -> float:
            (number,) = read_column(self.grid, self._as_rows([text]), 0, read.mark).numbers
            return _float(number.value)

        self.database.create_function(name := f"number_{column}", exactly, ["VARCHAR"], "DOUBLE")
        shapes = ", ".join(_shape(quoted(each)) for each in odd)
        usual = formula.format(cell)
        return f"CASE WHEN {_shape(cell)} IN ({shapes}) THEN {name}({cell}) ELSE {usual} END"

    def _as_rows(self, cells: list[str]) -> list[Row]:
        is_stored = _JSON_NUMBER.fullmatch if self.grid.separator is None else lambda _: None
        texts = (each.strip() for each in cells)
        return [Row(at, [StoredNumber(it) if is_stored(it) else it]) for at, it in enumerate(texts)]


def _shape(cell: str) -> str:
    return f"translate({cell}, '23456789', '11111111')"


def _formulas(mark: str) -> list[str]:
    """Ways for SQL to read the cell in `{0}`, the quickest first."""
    digits = f"replace(regexp_replace({{0}}, '[^-0-9{mark}]', '', 'g'), ',', '.')"
    bare = "{0}" if mark == "." else "translate({0}, ',.', '.,')"
    return [f"try_cast({each} AS DOUBLE)" for each in (bare, digits)]


def _float(value: Any) -> float:
    return float(max(-1e300, min(value, 1e300)))


def quoted(text: Path | str) -> str:
    return "'{}'".format(str(text).replace("'", "''"))


def identifier(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def _split(grid: Grid, hints: HeaderHints) -> tuple[Row | None, list[Row]]:
    """The header and the rows after it. Rows above the header are titles, and are dropped."""
    header = grid.rows[0] if grid.rows[0].number == 0 else _header(grid, hints)
    rows = grid.rows[grid.rows.index(header) + 1 :] if header else grid.rows
    if not rows:
        raise InputError(f"{grid.name} has no rows of data.")
    named_cells = max(at for at, cell in enumerate(header.cells) if cell) + 1 if header else None
    for row in rows if header else ():
        if any(row.cells[named_cells:]):
            raise grid.error(row, "it has more cells than the header. Quote a number with a comma.")
    return header, rows


def _header(grid: Grid, hints: HeaderHints) -> Row | None:
    def has_data(row: Row) -> bool:
        return any(cell in hints.labels or looks_numeric(cell) for cell in row.cells)

    def filled(row: Row) -> int:
        return sum(map(bool, row.cells))

    top = grid.rows[:50]
    named = [row for row in top if any(words_of(cell) in hints.headings for cell in row.cells)]
    if header := max((row for row in named if not has_data(row)), key=filled, default=None):
        for row in top[: top.index(header)]:
            if has_data(row) and filled(row) >= filled(header):
                raise grid.error(
                    row, f"this looks like data, but the header is in row {header.number}."
                )
        return header
    header = max(takewhile(lambda row: not has_data(row), top), key=filled, default=None)
    is_damaged = header and all(_DAMAGED.fullmatch(words_of(cell)) for cell in header.cells)
    return None if is_damaged else header
