"""The cells of a table, as text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

from oddsmith.errors import InputError

MOST_CELLS = 30_000_000
BLANKS = ("", "-", "\u2013", "\u2014")  # the ways in which people write an empty cell


def check_size(name: str, cells: int) -> None:
    if cells > MOST_CELLS:
        raise InputError(f"{name} has over {MOST_CELLS:,} cells, which is the limit.")


class StoredNumber(str):
    """The text of a number that the file stores as a number, so its decimal mark is a point."""

    __slots__ = ()


class FaultyCell(str):
    """A workbook's cell that has no usable value. Its text is a message that says where and why."""

    __slots__ = ()


class RowError(InputError):
    """An error in one row of a table. `problem` is the message without the file and the row."""

    row: int
    problem: str


class AmbiguousTable(InputError):
    """A table could mean two things.

    The message suggests an option of `oddsmith sample`. `without_options` suggests an edit to the
    file instead, for commands that lack that option.
    """

    def __init__(self, problem: str, option: str, edit: str) -> None:
        super().__init__(f"{problem} {option}")
        self.without_options = f"{problem} {edit}"


class Row(NamedTuple):
    """One row of a grid."""

    number: int  # as the user's editor shows it; 0 for the column names of JSON or Parquet
    cells: list[str]


@dataclass(frozen=True)
class Grid:
    """A table as rows of equal length, without empty rows or columns or spaces around a cell."""

    name: str
    rows: list[Row]
    separator: str | None = None  # the delimiter, if this is a text file
    columns: tuple[int, ...] = ()  # each column's position in the file
    sheet: str | None = None  # its name, if this is a workbook

    @classmethod
    def of(
        cls, name: str, rows: Iterable[tuple[int, Iterable[str]]], separator: str | None = None
    ) -> "Grid":
        kept, width = [], 0
        for number, given in rows:
            cells = [cell.strip() if type(cell) is str else cell for cell in given]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                kept.append(Row(number, cells))
                width = max(width, len(cells))
                check_size(name, width * len(kept))
        if not kept:
            raise InputError(f"{name} is empty.")
        for row in kept:
            row.cells.extend([""] * (width - len(row.cells)))
        used = [any(row.cells[column] for row in kept) for column in range(width)]
        if not all(used):
            kept = [Row(row.number, list(compress(row.cells, used))) for row in kept]
        return cls(name, kept, separator, tuple(compress(range(width), used)))

    def with_rows(self, rows: list[Row]) -> "Grid":
        """A grid of these rows, without any columns that are empty in all of them."""
        part = Grid.of(self.name, rows)
        columns = tuple(self.columns[at] for at in part.columns)
        return replace(self, rows=part.rows, columns=columns)

    def uncommented(self) -> "Grid":
        kept = [row for row in self.rows if not (row.number and _is_comment(row))]
        return self if len(kept) == len(self.rows) else self.with_rows(kept)

    def place(self, row: Row) -> str:
        return f"{self.name}, row {row.number}"

    def error(self, row: Row, problem: str) -> RowError:
        error = RowError(f"{self.place(row)}: {problem}")
        error.row, error.problem = row.number, problem
        return error

    def text(self, row: Row, column: int) -> str:
        if isinstance(cell := row.cells[column], FaultyCell):
            raise self.error(row, cell)
        return str(cell)


def _is_comment(row: Row) -> bool:
    """Whether a row is a comment. A label such as `#1 fan` is not, nor is a header with `#`."""
    first = next(filter(None, row.cells))
    if re.match(r"#(?!\w)", first) and sum(map(bool, row.cells)) == 1:
        return True
    return re.match(r"#+\s+(?!of\b)|// ", row.cells[0]) is not None
