"""The cells of a table, as text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

from oddsmith.errors import InputError

MOST_CELLS = 30_000_000
BLANKS = ("", "-", "\u2013", "\u2014")  # as people write that a cell has nothing


def check_size(name: str, cells: int) -> None:
    if cells > MOST_CELLS:
        raise InputError(f"{name} has over {MOST_CELLS:,} cells, which is the limit.")


class Stored(str):
    """The text of a number that the file stores as a number, so its decimal mark is a point."""

    __slots__ = ()


class Faulty(str):
    """A workbook's cell that has no value. The text says which cell that is, and why."""

    __slots__ = ()


class RowError(InputError):
    """A fault in one row."""

    row: int
    problem: str


class Doubt(InputError):
    """A table could mean two things. An option of `sample` settles it, and so does an edit."""

    def __init__(self, problem: str, option: str, edit: str) -> None:
        super().__init__(f"{problem} {option}")
        self.without_options = f"{problem} {edit}"


class Row(NamedTuple):
    number: int  # as the user's editor shows it, or 0 for names that the format keeps apart
    cells: list[str]


@dataclass(frozen=True)
class Grid:
    """Rows of equal length, without empty rows or columns, and without spaces around a cell."""

    name: str
    rows: list[Row]
    separator: str | None = None  # of a text file's cells
    columns: tuple[int, ...] = ()  # where in the file's rows the cells are
    hides_formats: bool = False  # so that 0.05 may have been shown as 5%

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
        """Without the columns that only other rows had filled."""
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
        if isinstance(cell := row.cells[column], Faulty):
            raise self.error(row, cell)
        return str(cell)


def _is_comment(row: Row) -> bool:
    """Not so for `#1 fan`, or for a header whose first name is `#`."""
    first = next(filter(None, row.cells))
    if re.match(r"#(?!\w)", first) and sum(map(bool, row.cells)) == 1:
        return True
    return re.match(r"#+\s+(?!of\b)|// ", row.cells[0]) is not None
