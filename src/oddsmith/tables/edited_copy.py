"""Writes a copy of a table's file with some cells changed, and all else as it was."""

import csv
import io
from pathlib import Path
from typing import Any

from oddsmith import storage
from oddsmith.tables.formats import decoded, encoding_of, suffix_of
from oddsmith.tables.grid import Grid

Cells = dict[tuple[int, int], Any]  # by row and column of the file, both from 0


def write_edited(path: Path, grid: Grid, cells: Cells, encoding: str | None, label: str) -> Path:
    """The copy has `label` in its name. A format that cannot be edited becomes CSV."""
    is_packed = suffix_of(path) != path.suffix.lower()
    if path.suffix.lower() == ".xlsx":
        data = _edited_workbook(path, grid.sheet, cells)
    elif grid.separator and not is_packed:
        text = decoded(path, original := path.read_bytes(), encoding)
        data = _edited_text(text, grid.separator, cells).encode(encoding_of(original, encoding))
    else:
        path, data = path.with_name(f"{path.name.partition('.')[0]}.csv"), _as_csv(grid, cells)
    storage.write_whole(copy := storage.unused_name(path, label), data)
    return copy


def _edited_text(text: str, separator: str, cells: Cells) -> str:
    """Only the lines that change are written anew."""
    ending = "\r\n" if "\r\n" in text else "\n"
    lines = io.StringIO(text, newline=None).read().split("\n")
    width = 1 + max((column for _, column in cells), default=0)
    for row in sorted({row for row, _ in cells}):
        lines += [""] * (row + 1 - len(lines))
        old = next(csv.reader([lines[row]], delimiter=separator, skipinitialspace=True))
        new = [cells.get((row, at), it) for at, it in enumerate(old + [""] * (width - len(old)))]
        quoting: Any = (
            csv.QUOTE_ALL if lines[row].count('"') >= 2 * len(old) > 0 else csv.QUOTE_MINIMAL
        )
        csv.writer(
            line := io.StringIO(), delimiter=separator, lineterminator="", quoting=quoting
        ).writerow(new)
        lines[row] = line.getvalue() if any(each != "" for each in new) else ""
    return ending.join(lines).rstrip("\r\n") + ending


def _as_csv(grid: Grid, cells: Cells) -> bytes:
    kept = {
        (row.number - 1, at): it
        for row in grid.rows
        for at, it in zip(grid.columns, row.cells, strict=True)
    }
    top = grid.rows[0].number - 1
    moved = {(row - top, at): cell for (row, at), cell in (kept | cells).items()}
    return _edited_text("", ",", moved).encode()


def _edited_workbook(path: Path, sheet: str | None, cells: Cells) -> bytes:
    """This sheet's formulas become their values, since openpyxl cannot store both."""
    import openpyxl  # it is slow to load

    book, results = (openpyxl.load_workbook(path, data_only=each) for each in (False, True))
    for cell in (each for row in book[sheet].iter_rows() for each in row if each.data_type == "f"):
        if (result := results[sheet][cell.coordinate].value) is not None:
            cell.value = result
    for (row, column), value in cells.items():
        cell, text = book[sheet].cell(row + 1, column + 1), str(value)
        cell.value = int(text) if text.isdecimal() and str(int(text)) == text else text or None
        if isinstance(cell.value, str):
            cell.data_type = "s"  # so that a symbol such as =A is no formula
    book.save(file := io.BytesIO())
    return file.getvalue()
