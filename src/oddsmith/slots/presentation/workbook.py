"""A PAR sheet as an Excel workbook, with a worksheet for each table."""

import io
from functools import cache
from typing import Any

import xlsxwriter

from oddsmith import storage
from oddsmith.report.escaping import printable
from oddsmith.slots.presentation.text import USUAL, Cell, View, heading, notes_of, tables
from oddsmith.slots.sheet import ParSheet, Simulated

_LARGEST = 10**15  # beyond this, a spreadsheet drops digits


def write_workbook(sheet: ParSheet, path: storage.Location, view: View = USUAL) -> None:
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        # The author marks the workbook as oddsmith's own, which a later run may overwrite.
        book.set_properties({"author": "oddsmith"})
        bold = book.add_format({"bold": True})
        shown_as = cache(lambda pattern: book.add_format({"num_format": pattern}))
        for table in tables(sheet, view):
            page = book.add_worksheet(table.title.replace(":", ",").partition(" rounds,")[0][:31])
            title = table.title if table.header else f"{sheet.slot.name} ({heading(sheet)})"
            for column, name in enumerate(table.header):
                page.write_string(2, column, name, bold)
            for row, cells in enumerate(table.rows, 2 + bool(table.header)):
                for column, cell in enumerate(cells):
                    _write(page, row, column, cell, shown_as)
            texts = [[*table.header]] * bool(table.header) + [[*map(str, it)] for it in table.rows]
            for column, down in enumerate(zip(*texts, strict=True)):
                page.set_column(column, column, max(map(len, down)) + 6)
            page.write_string(0, 0, printable(title), bold)
            for row, note in enumerate(
                [] if table.header else notes_of(sheet), len(table.rows) + 3
            ):
                page.write_string(row, 0, printable(note))
    storage.write_whole(path, file.getvalue())


def _write(page: Any, row: int, column: int, cell: Cell, shown_as: Any) -> None:
    """Only `write_string` keeps a label such as =A1 from becoming a formula."""
    value = cell.value
    if isinstance(value, str | Simulated) or float(value) >= _LARGEST:
        page.write_string(row, column, str(cell))
    else:
        pattern = "#,##0" + f".{'0' * cell.decimals}" * bool(cell.decimals) + "%" * cell.is_percent
        page.write_number(row, column, float(value), shown_as(pattern))
