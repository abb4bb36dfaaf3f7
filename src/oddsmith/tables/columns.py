"""An open table of any length: its header, its columns by name, and their cells as SQL views."""

import glob
import re
from collections.abc import Collection, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from oddsmith.errors import InputError
from oddsmith.tables.grid import Grid, Row
from oddsmith.tables.layout import numbered_column, words_of
from oddsmith.tables.numbers import decimal_mark, looks_numeric, read_numbers, sql_number

_PARTS = 64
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
            return numbered_column(self.grid, self.names, wanted)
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
