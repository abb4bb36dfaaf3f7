"""A PAR sheet as an Excel workbook, with a worksheet for each table."""

import io
from functools import cache
from typing import Any

import xlsxwriter

from oddsmith import storage
from oddsmith.report.escaping import printable
from oddsmith.slots.presentation.cells import Cell
from oddsmith.slots.presentation.game_tables import game_tables
from oddsmith.slots.presentation.tables import (
    USUAL,
    View,
    heading,
    leading_tables,
    long_tables,
    notes_of,
)
from oddsmith.slots.sheets.figures import Simulated
from oddsmith.slots.sheets.sheet import Sheet
from oddsmith.slots.sheets.slot_sheet import ParSheet

_LARGEST = 10**15  # beyond this, a spreadsheet drops digits
_WIDEST = 60  # characters in a column


def write_workbook(sheet: Sheet, path: storage.Location, view: View = USUAL) -> None:
    game = game_tables(sheet.slot) if isinstance(sheet, ParSheet) else []
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        # The author marks the workbook as oddsmith's own, which a later run may overwrite.
        book.set_properties({"author": "oddsmith"})
        bold = book.add_format({"bold": True})
        shown_as = cache(lambda pattern: book.add_format({"num_format": pattern}))
        for table in leading_tables(sheet, view) + long_tables(sheet) + game:
            name = table.title.replace(":", ",").partition(" rounds,")[0].partition(" as the")[0]
            page = book.add_worksheet(name[:31])
            for column, label in enumerate(table.header):
                page.write_string(2, column, label, bold)
            for row, cells in enumerate(table.rows, 2 + bool(table.header)):
                for column, cell in enumerate(cells):
                    _write(page, row, column, cell, shown_as)
            for column, down in enumerate(zip(*table.texts, strict=True)):
                page.set_column(column, column, min(_WIDEST, max(map(len, down)) + 6))
            page.write_string(
                0, 0, printable(table.title if table.header else heading(sheet)), bold
            )
            notes = [] if table.header else notes_of(sheet)
            for row, note in enumerate(notes, len(table.rows) + 3):
                page.write_string(row, 0, printable(note))
    storage.write_whole(path, file.getvalue())


def _write(page: Any, row: int, column: int, cell: Cell, shown_as: Any) -> None:
    """Only `write_string` keeps a label such as =A1 from becoming a formula."""
    value = cell.value
    if value == "":
        return
    if isinstance(value, str | Simulated) or float(value) >= _LARGEST:
        page.write_string(row, column, printable(value) if isinstance(value, str) else str(cell))
    else:
        pattern = "#,##0" + f".{'0' * cell.decimals}" * bool(cell.decimals) + "%" * cell.is_percent
        page.write_number(row, column, float(value), shown_as(pattern))
