"""Reads a workbook's sheet as a grid of what its cells show, with every stored digit.

Calamine reads the values of every format, but reports neither a number's format nor whether a
formula was calculated. openpyxl supplies both for .xlsx and .xlsm, and the XML does for .ods. For
.xls and .xlsb they stay unknown, so a cell is its stored number. Hidden rows count, as they do when
a sheet is saved as CSV.
"""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import openpyxl
from openpyxl.utils import get_column_letter
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from oddsmith.errors import InputError, suggestion
from oddsmith.tables.grid import FaultyCell, Grid, StoredNumber, check_size
from oddsmith.tables.numbers import looks_numeric
from oddsmith.tables.rolls import looks_like_roll

At = tuple[int, int]  # a row and a column, from 0

_WORKBOOK = "xl/workbook.xml"
_NOT_CALCULATED = (
    "has a formula but no stored result. Open the file in a spreadsheet, recalculate it, and save."
)
_FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|\[\$([^]-]*)[^]]*]|\[[^]]*]|[_*].|([$€£¥])|(.)')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


class _Details(NamedTuple):
    """The facts about a sheet's cells that Calamine's values leave out."""

    formats: dict[At, str]  # in Excel's codes
    faults: dict[At, str]
    merged: list[tuple[At, At]]  # each with its first and last cell


def workbook_grid(path: Path, data: bytes, sheet: str | None) -> Grid:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        name = _sheet_name(path, book, sheet)
        values, parts = _values(path, book, name), _parts_of(data)
        if "content.xml" in parts:
            details = _of_opendocument(data, name, len(values), len(values[0]) if values else 0)
        else:
            details = _of_excel(data, name, values) if _WORKBOOK in parts else _Details({}, {}, [])
            details.merged.extend(
                book.get_sheet_by_name(name, load_merged_cells=True).merged_cell_ranges
            )
    except (
        CalamineError,
        zipfile.BadZipFile,
        ElementTree.ParseError,
        KeyError,
        TypeError,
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
    grid = Grid.of(str(path), enumerate(cells, 1))
    return replace(grid, hides_formats=parts.isdisjoint((_WORKBOOK, "content.xml")))


def _parts_of(data: bytes) -> set[str]:
    is_zip = data.startswith(b"PK")
    return set(zipfile.ZipFile(io.BytesIO(data)).namelist() if is_zip else ())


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


def _of_excel(data: bytes, name: str, values: list[list[Any]]) -> _Details:
    """The number formats and uncalculated formulas of an .xlsx or .xlsm sheet.

    A program that cannot calculate stores 0 or nothing as a formula's result, and sets
    `fullCalcOnLoad` so that the next program to open the file recalculates it.
    """
    settings = zipfile.ZipFile(io.BytesIO(data)).read(_WORKBOOK)
    asks = re.search(rb"fullCalcOnLoad=.(1|true)", settings)
    details, stand_ins = _Details({}, {}, []), (None, 0, "") if asks else (None,)
    with warnings.catch_warnings(action="ignore"):  # openpyxl warns of features that it cannot save
        sheet = openpyxl.load_workbook(io.BytesIO(data), read_only=True, keep_links=False)[name]
        sheet.reset_dimensions()  # some programs store the wrong dimensions
        for cell in (it for row in sheet.iter_rows() for it in row if it.value is not None):
            row, column = at = cell.row - 1, cell.column - 1
            if cell.number_format != "General":
                details.formats[at] = cell.number_format
            is_held = row < len(values) and column < len(values[row])
            if cell.data_type == "f" and (values[row][column] if is_held else None) in stand_ins:
                details.faults[at] = _NOT_CALCULATED
    return details


def _of_opendocument(data: bytes, name: str, height: int, width: int) -> _Details:
    content = ElementTree.fromstring(zipfile.ZipFile(io.BytesIO(data)).read("content.xml"))
    sheet = next(it for it in content.iter(f"{_TABLE}table") if it.get(f"{_TABLE}name") == name)
    details = _Details({}, {}, [])
    for row, cells in _repeated(sheet.iter(f"{_TABLE}table-row"), "rows", height + 1):
        for column, cell in _repeated(iter(cells), "columns", width + 1):
            at, kind = (row, column), cell.get(f"{_OFFICE}value-type")
            text = "".join(it for each in cell if each.tag.endswith("}p") for it in each.itertext())
            down, across = (_count(cell, f"{each}-spanned") for each in ("rows", "columns"))
            if down * across > 1:
                details.merged.append((at, (row + down - 1, column + across - 1)))
            if "error" in (it for key, it in cell.items() if key.endswith("}value-type")):
                details.faults[at] = f"shows {text}. Mend its formula."
            elif cell.get(f"{_TABLE}formula") and kind is None and not len(cell):
                details.faults[at] = _NOT_CALCULATED
            elif kind == "percentage":
                details.formats[at] = "0%"
            elif "/" in text and abs(float(cell.get(f"{_OFFICE}value", 1))) < 1:
                details.formats[at] = "?/?"
            elif around := re.fullmatch(r"(1 in |1/|1:|[^\d-]*)[\d.,\s]*\d(\D*)", text):
                details.formats[at] = '"{}"0"{}"'.format(*around.groups())
    return details


def _repeated(elements: Iterator[Any], what: str, limit: int) -> Iterator[tuple[int, Any]]:
    start = 0
    for element in elements:
        stop = min(start + _count(element, f"{what}-repeated"), limit)
        yield from ((at, element) for at in range(start, stop))
        start = stop


def _count(element: Any, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _shown(value: Any, at: At, details: _Details) -> str:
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
