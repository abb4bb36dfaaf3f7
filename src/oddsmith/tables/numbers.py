"""Cells as exact numbers: 1,234.5 and 1.234,5, 12.5%, 1/256 and 1 in 256."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from oddsmith.errors import InputError
from oddsmith.tables.grid import Grid, Row, Stored

_LONGEST = 500  # characters in a number
_DIGITS = r"[-+]?[.,]?\d(?:[\d.,'_ ]*[\d.,])?(?:e[-+]?\d{1,3})?"
_NUMBER = re.compile(rf"({_DIGITS}) ?(?:(%)|(?:/|in|out of) ?({_DIGITS}))?", re.ASCII)
_PLAIN = re.compile(r"(\d+)(?:\.(\d{1,2}|\d{4,}))?", re.ASCII)  # 1.125 might be thousands
_LOOKALIKES = str.maketrans("\u2212\u2019\u2044", "-'/")
_MARK_NAMES = {".": "point", ",": "comma"}


def _written_with(mark: str) -> re.Pattern[str]:
    other = "," if mark == "." else "."
    grouped = rf"[1-9]\d{{0,2}}(?:[{other}'_ ]\d{{3}})+"
    return re.compile(rf"([-+]?)({grouped}|\d*)(?:\{mark}(\d*))?(e.*)?")


_WRITTEN_WITH = {mark: _written_with(mark) for mark in _MARK_NAMES}


class Number(NamedTuple):
    value: int | Fraction
    is_chance: bool  # written as a percentage or a ratio


def looks_numeric(cell: str) -> bool:
    return _match(cell) is not None


def read_numbers(
    grid: Grid, rows: Sequence[Row], column: int, decimal: str | None = None
) -> list[Number]:
    """A column's numbers. Unless `decimal` is given, the column must show its decimal mark."""
    if decimal not in (None, *_MARK_NAMES):
        raise InputError(f"decimal is {decimal!r}, but must be '.' or ','.")
    readings = [_readings(grid, row, row.cells[column]) for row in rows]
    mark = decimal or _decimal_mark(grid, rows, column, readings)
    for row, reading in zip(rows, readings, strict=True):
        if mark not in reading:
            raise grid.error(
                row,
                f"{row.cells[column]!r} is not a number with a decimal {_MARK_NAMES[mark]}, "
                "as the others are. Write them all alike.",
            )
    return [reading[mark] for reading in readings]


def decimal_mark(grid: Grid, rows: Sequence[Row], column: int, decimal: str | None) -> str:
    """The mark by which `read_numbers` reads a column. Whole numbers alone take the usual one."""
    read_numbers(grid, rows, column, decimal)
    readings = [_readings(grid, row, row.cells[column]) for row in rows]
    if not decimal and all(reading.get(".") == reading.get(",") for reading in readings):
        return "," if grid.separator == ";" else "."
    return decimal or _decimal_mark(grid, rows, column, readings)


def sql_number(text: str, mark: str) -> str:
    """SQL that reads a cell with this decimal mark: NULL if it is empty, and NaN if it is no
    number.
    """
    other = "," if mark == "." else "."
    grouped = rf"[-+]?[1-9]\d{{0,2}}([{other}'' _]\d{{3}})+(\{mark}\d*)?"
    pointed = text if mark == "." else f"translate({text}, ',.', '.,')"
    ungrouped = f"replace(regexp_replace(trim({text}), '[{other}'' _]', '', 'g'), ',', '.')"
    return (
        f"coalesce(try_cast({pointed} AS DOUBLE), CASE WHEN regexp_full_match(trim({text}), "
        f"'{grouped}') THEN {ungrouped}::DOUBLE WHEN trim({text}) <> '' THEN 'nan'::DOUBLE END)"
    )


def total_of(values: Iterable[int | Fraction]) -> Fraction:
    """Exact, unless thousands of different denominators would make that take minutes.

    Then it is short by at most 2**-256 of itself for each denominator, if no value is negative.
    """
    numerators: Counter[int] = Counter()
    for value in values:
        numerators[value.denominator] += value.numerator
    parts = [Fraction(above, below) for below, above in numerators.items()]
    if len(parts) <= 200:
        return sum(parts, Fraction(0))
    unit = max(abs(part) for part in parts) / 2**256
    return sum(part // unit for part in parts) * unit


def _match(cell: str) -> re.Match[str] | None:
    plain = " ".join(unicodedata.normalize("NFKC", cell).lower().translate(_LOOKALIKES).split())
    # NFKC would run 1½ together as 11/2, and 10² as 102.
    runs_together = (
        any(unicodedata.category(each) == "No" for each in cell[1:])
        if not cell.isascii()
        else False
    )
    return None if runs_together or len(plain) > _LONGEST else _NUMBER.fullmatch(plain)


def _readings(grid: Grid, row: Row, cell: str) -> dict[str, Number]:
    """What a cell means, for each decimal mark under which it means something."""
    if len(cell) <= _LONGEST and (plain := _PLAIN.fullmatch(cell)):  # a shortcut for most cells
        whole, decimals = plain.groups()
        if decimals:
            value = Fraction(int(whole + decimals), 10 ** len(decimals))
            number = Number(value, is_chance=False)
            return dict.fromkeys(_MARK_NAMES if isinstance(cell, Stored) else ".", number)
        return dict.fromkeys(_MARK_NAMES, Number(int(whole), is_chance=False))
    readings, match = {}, _match(cell)
    for mark in _MARK_NAMES if match else ():
        assert match
        written, percent, divisor = match.groups()
        above = _value(written, "." if isinstance(cell, Stored) else mark)
        below = _value(divisor, mark) if divisor else 100 if percent else 1
        if above is not None and below:
            readings[mark] = Number(
                above / below if below != 1 else above, is_chance=bool(percent or divisor)
            )
    if readings:
        return readings
    if re.fullmatch(r"\d{4}-\d\d-\d\d.*|\d\d?-[^\W\d]{3}|[^\W\d]{3}-\d\d", cell):
        advice = "A spreadsheet turns 1/12 into a date: type it as 1 in 12."
    else:
        advice = "Write a number like 25, 0.125, 12.5%, 1/256 or 1 in 256."
    raise grid.error(
        row, f"{cell[:60]!r} is not a number. {advice}" if cell else "a number is missing."
    )


def _value(written: str, mark: str) -> Fraction | None:
    if not (match := _WRITTEN_WITH[mark].fullmatch(written)):
        return None
    sign, whole, decimals, exponent = match.groups("")
    digits = "".join(filter(str.isdecimal, whole))
    return Fraction(Decimal(f"{sign}0{digits}.{decimals}{exponent}"))


def _decimal_mark(
    grid: Grid, rows: Sequence[Row], column: int, readings: list[dict[str, Number]]
) -> str:
    if telling := next((reading for reading in readings if len(reading) == 1), None):
        return next(iter(telling))
    doubtful = [
        row for row, reading in zip(rows, readings, strict=True) if reading["."] != reading[","]
    ]
    if not doubtful:
        return "."
    cells = [row.cells[column] for row in doubtful]
    used = {mark for mark in _MARK_NAMES if any(mark in cell for cell in cells)}
    # Nobody writes 1 in 1,5, and a program that writes 2 as "2" does not write 1.5 as "1,500".
    is_grouped = any(re.search(r"(/|in|of).*[.,]", cell.lower()) for cell in cells) or (
        len(doubtful) < len(rows) and any(re.search(r"[.,]\d\d0", cell) for cell in cells)
    )
    usual = "," if grid.separator == ";" else "."
    if used == {usual} and not is_grouped:
        return usual
    if used == {","} and is_grouped and usual == ".":
        return "."
    raise grid.error(
        doubtful[0],
        f"{cells[0]!r} has either a decimal mark or a thousands separator. Say which mark is "
        "decimal, with --decimal . or --decimal ,",
    )
