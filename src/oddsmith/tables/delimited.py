"""Reads delimited text as a grid, and detects its separator: comma, semicolon, tab or bar."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from oddsmith.errors import InputError
from oddsmith.tables.grid import Grid
from oddsmith.tables.numbers import looks_numeric

_SEPARATORS = "\t;|,"  # the comma last, as it also turns up inside numbers
_EXCEL_HINT = re.compile(r'"?sep=(.)"?(?=[\r\n])', re.IGNORECASE)


def delimited_grid(name: str, text: str) -> Grid:
    if hint := _EXCEL_HINT.match(text):
        text = text[hint.end() :]
    separator = hint[1] if hint else _separator(text)
    return Grid.of(name, _rows(name, text, separator), separator)


def _rows(name: str, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, row {line}: a cell cannot be read ({error}). A cell that starts with a "
            'quotation mark must end with one, and any inside it are doubled: "5"" blade".'
        ) from None


def _separator(text: str) -> str:
    """The first separator that yields numbers in over half as many rows as the best one does."""
    start, scores = text[: 2**16], {}
    for separator in _SEPARATORS:
        rows = csv.reader(
            io.StringIO(start, newline=None), delimiter=separator, skipinitialspace=True
        )
        scores[separator] = sum(
            len(cells) > 1 and any(map(looks_numeric, cells)) for cells in islice(rows, 200)
        )
    if not any(scores.values()):
        return max(reversed(_SEPARATORS), key=start.count)
    return next(each for each in _SEPARATORS if 2 * scores[each] > max(scores.values()))
