"""The cells of a table, as text."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

from oddsmith.errors import InputError

MOST_CELLS = 30_000_000


def check_size(name: str, cells: int) -> None:
    if cells > MOST_CELLS:
        raise InputError(f"{name} has over {MOST_CELLS:,} cells, which is the limit.")


class Stored(str):
    """The text of a number that the file stores as a number, so its decimal mark is a point."""

    __slots__ = ()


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

    @classmethod
    def of(
        cls, name: str, rows: Iterable[tuple[int, Iterable[str]]], separator: str | None = None
    ) -> "Grid":
        kept, width = [], 0
        for number, given in rows:
            cells = [cell if type(cell) is Stored else cell.strip() for cell in given]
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

    def error(self, row: Row, problem: str) -> InputError:
        return InputError(f"{self.name}, row {row.number}: {problem}")
