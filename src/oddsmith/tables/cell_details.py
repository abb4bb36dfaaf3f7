"""What Calamine's values leave out: number formats, and formulas that were never calculated.

openpyxl supplies them for .xlsx and .xlsm, and xlrd for .xls. No kept library does for .ods and
.xlsb, so their XML and their records are read here.
"""

import io
import re
import struct
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree

import openpyxl
import xlrd
from openpyxl.styles.numbers import BUILTIN_FORMATS
from python_calamine import CalamineWorkbook

At = tuple[int, int]  # a row and a column, from 0

_WORKBOOK = "xl/workbook.xml"
_NOT_CALCULATED = (
    "has a formula but no stored result. Open the file in a spreadsheet, recalculate it, and save."
)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"

# Kinds of record in an .xlsb file, from Microsoft's [MS-XLSB]. Those of `_CELLS` start alike.
_ROW, _CELLS, _FORMAT, _STYLE, _SHEET, _CELL_STYLES = 0, range(1, 12), 44, 47, 156, 617


class Details(NamedTuple):
    """The facts about a sheet's cells that Calamine's values leave out."""

    formats: dict[At, str]  # in Excel's codes
    faults: dict[At, str]
    merged: list[tuple[At, At]]  # each with its first and last cell


def details_of(data: bytes, book: CalamineWorkbook, name: str, values: list[list[Any]]) -> Details:
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    if not archive:
        details = _of_xls(data, name)
    elif "content.xml" in archive.namelist():
        return _of_opendocument(archive, name, len(values), len(values[0]) if values else 0)
    elif _WORKBOOK in archive.namelist():
        details = _of_excel(data, name, values)
    else:
        details = _of_xlsb(archive, book.sheet_names.index(name))
    merged = book.get_sheet_by_name(name, load_merged_cells=True).merged_cell_ranges
    return details._replace(merged=merged)


def _of_xls(data: bytes, name: str) -> Details:
    book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    codes = [book.format_map[each.format_key].format_str or "" for each in book.xf_list]
    rows = enumerate(book.sheet_by_name(name).get_rows())
    cells = (((row, at), it) for row, each in rows for at, it in enumerate(each))
    formats = {at: codes[it.xf_index] for at, it in cells if it.ctype == xlrd.XL_CELL_NUMBER}
    return Details(formats, {}, [])


def _of_xlsb(archive: zipfile.ZipFile, position: int) -> Details:
    by_number, codes, is_cell_style = dict(BUILTIN_FORMATS), [], False
    for kind, record in _records(archive.read("xl/styles.bin")):
        is_cell_style |= kind == _CELL_STYLES
        if kind == _FORMAT:
            by_number[struct.unpack_from("<H", record)[0]] = _text_at(record, 2)
        elif kind == _STYLE and is_cell_style:
            codes.append(by_number.get(struct.unpack_from("<2xH", record)[0], ""))
    sheets = [it for kind, it in _records(archive.read("xl/workbook.bin")) if kind == _SHEET]
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.bin.rels"))
    part = {it.get("Id"): it.attrib["Target"] for it in links}[_text_at(sheets[position], 8)]
    details, row = Details({}, {}, []), 0
    for kind, record in _records(archive.read(part[1:] if part[0] == "/" else f"xl/{part}")):
        if kind == _ROW:
            (row,) = struct.unpack_from("<I", record)
        elif kind in _CELLS:
            column, style = struct.unpack_from("<IH", record)
            details.formats[row, column] = codes[style]
    return details


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record's kind and contents. Its kind and size come first, seven bits to a byte."""
    file = io.BytesIO(part)

    def number() -> int:
        byte = int.from_bytes(file.read(1))
        return byte & 127 | (number() << 7 if byte > 127 else 0)

    while file.tell() < len(part):
        yield number(), file.read(number())


def _text_at(record: bytes, start: int) -> str:
    (length,) = struct.unpack_from("<I", record, start)
    return record[start + 4 :][: 2 * length].decode("utf-16-le")


def _of_excel(data: bytes, name: str, values: list[list[Any]]) -> Details:
    """The number formats and uncalculated formulas of an .xlsx or .xlsm sheet.

    A program that cannot calculate stores 0 or nothing as a formula's result, and sets
    `fullCalcOnLoad` so that the next program to open the file recalculates it.
    """
    settings = zipfile.ZipFile(io.BytesIO(data)).read(_WORKBOOK)
    asks = re.search(rb"fullCalcOnLoad=.(1|true)", settings)
    details, stand_ins = Details({}, {}, []), (None, 0, "") if asks else (None,)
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


def _of_opendocument(archive: zipfile.ZipFile, name: str, height: int, width: int) -> Details:
    content = ElementTree.fromstring(archive.read("content.xml"))
    sheet = next(it for it in content.iter(f"{_TABLE}table") if it.get(f"{_TABLE}name") == name)
    details = Details({}, {}, [])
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
