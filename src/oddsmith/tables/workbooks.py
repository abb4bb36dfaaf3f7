"""Reads a workbook's sheet as a grid of what its cells show, with every stored digit.

Hidden rows count, as they do when a sheet is saved as CSV.
"""

import io
import re
import struct
import zipfile
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import xlrd
from openpyxl.utils import get_column_letter
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from oddsmith.errors import InputError, suggestion
from oddsmith.tables.cell_details import At, Details, details_of
from oddsmith.tables.grid import FaultyCell, Grid, StoredNumber, check_size
from oddsmith.tables.numbers import looks_numeric
from oddsmith.tables.rolls import looks_like_roll

_FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|\[\$([^]-]*)[^]]*]|\[[^]]*]|[_*].|([$€£¥])|(.)')


def workbook_grid(path: Path, data: bytes, sheet: str | None) -> Grid:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        name = _sheet_name(path, book, sheet)
        values = _values(path, book, name)
        details = details_of(data, book, name, values)
    except (
        CalamineError,
        zipfile.BadZipFile,
        ElementTree.ParseError,
        LookupError,
        TypeError,
        struct.error,
        xlrd.XLRDError,
    ) as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}") from None
    cells = [
        [_shown(it, (row, at), details) for at, it in enumerate(each)]
        for row, each in enumerate(values)
    ]
    _spread(cells, details.merged)
    for (row, column), fault in details.faults.items():
        cells += [[] for _ in range(len(cells), row + 1)]
        cells[row] += [""] * (column + 1 - len(cells[row]))
        cells[row][column] = FaultyCell(f"the cell {_address((row, column))} {fault}")
    return replace(Grid.of(str(path), enumerate(cells, 1)), sheet=name)


def _values(path: Path, book: CalamineWorkbook, name: str) -> list[list[Any]]:
    cells = book.get_sheet_by_name(name, load_merged_cells=False)
    last_row, last_column = cells.end or (0, 0)
    check_size(str(path), (last_row + 1) * (last_column + 1))
    return cells.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)


def _sheet_name(path: Path, book: CalamineWorkbook, wanted: str | None) -> str:
    def has_numbers(name: str) -> bool:
        texts = (str(cell) for row in _values(path, book, name) for cell in row)
        return any(looks_numeric(each) or looks_like_roll(each) for each in texts)

    shown = [it.name for it in book.sheets_metadata if it.visible == SheetVisibleEnum.Visible]
    if wanted is not None:
        names = [name for name in book.sheet_names if name.casefold() == wanted.casefold()]
    else:
        names = shown if len(shown) == 1 else [*filter(has_numbers, shown)] or shown
    if not names:
        raise InputError(f"{path} has no sheet {wanted!r}. {suggestion(str(wanted), shown)}")
    if len(names) > 1:
        raise InputError(f"{path} has several sheets: {', '.join(names)}. Pick one with --sheet.")
    return names[0]


def _shown(value: Any, at: At, details: Details) -> str:
    if isinstance(value, CellError):
        return FaultyCell(f"the cell {_address(at)} shows {value.value}. Mend its formula.")
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return "" if value is None else str(value)
    before, code, after = _format_parts(details.formats.get(at, ""))
    number = repr(value).removesuffix(".0")
    if "%" in code:
        number = f"{Decimal(number).scaleb(2):f}%"
    elif "/" in code and 0 < value < 1:
        ratio = Fraction(value).limit_denominator(10**7)
        number = str(ratio if abs(ratio - value) < 1e-14 * value else Fraction(number))
    elif set(code) == {"0"} and number.isdecimal():
        number = number.zfill(len(code))
    return StoredNumber(f"{before}{number}{after}".strip())


@cache
def _format_parts(number_format: str) -> tuple[str, str, str]:
    """For a positive number: the text before it, the codes for its digits, and the text after."""
    before = code = after = ""
    for *literals, other in _FORMAT_PART.findall(number_format):
        if other == ";":
            break
        if other.strip():
            code, after = code + other, after if other == "%" else ""
        elif code:
            after += "".join(literals) + other
        else:
            before += "".join(literals) + other
    return before, code, after


def _spread(cells: list[list[str]], merged: list[tuple[At, At]]) -> None:
    """Copy merged text into each of its cells, unless it is a title.

    A merged number could apply to each cell or be their sum, so the extra cells are marked faulty.
    """
    start = next((at for at, row in enumerate(cells) if sum(map(bool, row)) > 1), 0)
    for (top, left), (bottom, right) in merged:
        if not (start <= top < len(cells) and left < len(cells[top])) or not cells[top][left]:
            continue
        text, span = cells[top][left], f"{_address((top, left))}:{_address((bottom, right))}"
        is_heading = top == bottom and sum(map(bool, cells[top])) == 1 and top + 1 < len(cells)
        if looks_numeric(text):
            text = FaultyCell(f"the cells {span} are merged. Give each of them its own number.")
        cells += [[""] * len(cells[0]) for _ in range(len(cells), bottom + 1)]
        columns = range(left, min(right + 1, len(cells[0])))
        for row, column in () if is_heading else product(range(top, bottom + 1), columns):
            cells[row][column] = cells[row][column] if (row, column) == (top, left) else text


def _address(at: At) -> str:
    return f"{get_column_letter(at[1] + 1)}{at[0] + 1}"
