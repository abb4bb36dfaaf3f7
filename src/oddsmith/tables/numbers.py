"""Cells as exact numbers: 1,234.5 and 1.234,5, 12.5%, 1/256, 1 in 256, $2.50 and 2.5x."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from oddsmith.errors import InputError
from oddsmith.tables.grid import FaultyCell, Grid, Row, StoredNumber

_LONGEST = 500  # characters in a number
_DIGITS = r"[-+]?[.,]?\d(?:[\d.,'_ ]*[\d.,])?(?:e[-+]?\d{1,3})?"
_NUMBER = re.compile(rf"({_DIGITS}) ?(?:(%)|(?:/|in|out of) ?({_DIGITS}))?", re.ASCII)
_CURRENCY = (
    r"[a-z]{0,2}\$|[¢-¥\u0e3f\u20a0-\u20c0]|kr\.?|zł|円|元"
    r"|usdt?|eur|gbp|cad|aud|nzd|chf|sek|nok|dkk|pln|czk|brl|mxn|jpy|cny|krw|inr|rub|zar|btc|eth"
)
_AMOUNT = re.compile(rf"([-+]?)(?:({_CURRENCY}|x) ?(.+)|(.+?) ?({_CURRENCY}|x))")
_PLAIN = re.compile(r"(\d+)(?:\.(\d{1,2}|\d{4,}))?", re.ASCII)  # 1.125 might be thousands
_LOOKALIKES = str.maketrans("\u2212\u2019\u2044\u00d7", "-'/x")
_MARK_NAMES = {".": "point", ",": "comma"}


def _written_with(mark: str) -> re.Pattern[str]:
    other = "," if mark == "." else "."
    grouped = rf"[1-9]\d{{0,2}}(?:[{other}'_ ]\d{{3}})+"
    return re.compile(rf"([-+]?)({grouped}|\d*)(?:\{mark}(\d*))?(e.*)?")


_WRITTEN_WITH = {mark: _written_with(mark) for mark in _MARK_NAMES}


class Number(NamedTuple):
    """The exact value of a cell, and the unit that it was written in."""

    value: int | Fraction
    unit: str = ""  # "%", "/" for a ratio, "x" for a multiple, or a currency

    @property
    def is_chance(self) -> bool:
        return self.unit in ("%", "/")


class Column(NamedTuple):
    """The numbers of a column, and the decimal mark that they were read with."""

    numbers: list[Number]
    mark: str

    @property
    def units(self) -> set[str]:
        return {each.unit for each in self.numbers if each.value}


def looks_numeric(cell: str) -> bool:
    return _match(cell)[0] is not None


def read_column(grid: Grid, rows: Sequence[Row], column: int, decimal: str | None = None) -> Column:
    """Read a column's numbers. Unless `decimal` is given, the cells decide the decimal mark."""
    if decimal not in (None, *_MARK_NAMES):
        raise InputError(f"decimal is {decimal!r}, but must be '.' or ','.")
    readings = [_readings(grid, row, row.cells[column]) for row in rows]
    mark = decimal or _decimal_mark(grid, rows, column, readings)
    currencies = set[str]()
    for row, reading in zip(rows, readings, strict=True):
        if mark not in reading:
            raise grid.error(
                row,
                f"{row.cells[column]!r} is not a number with a decimal {_MARK_NAMES[mark]}, "
                "as the others are. Write them all alike.",
            )
        if (unit := reading[mark].unit) not in ("", "%", "/"):
            currencies.add(unit)
        if len(currencies) > 1:
            raise grid.error(
                row, f"{row.cells[column]!r} is in another unit than the others. Use one for all."
            )
    return Column([reading[mark] for reading in readings], mark)


def read_numbers(
    grid: Grid, rows: Sequence[Row], column: int, decimal: str | None = None
) -> list[Number]:
    return read_column(grid, rows, column, decimal).numbers


def total_of(values: Iterable[int | Fraction]) -> Fraction:
    """The sum, which is exact unless the values have over 200 different denominators.

    An exact sum of those could take minutes. The result is then too low by at most 2**-256 of
    itself for each denominator, if no value is negative.
    """
    numerators: Counter[int] = Counter()
    for value in values:
        numerators[value.denominator] += value.numerator
    parts = [Fraction(above, below) for below, above in numerators.items()]
    if len(parts) <= 200:
        return sum(parts, Fraction(0))
    unit = max(abs(part) for part in parts) / 2**256
    return sum(part // unit for part in parts) * unit


def _match(cell: str) -> tuple[re.Match[str] | None, str]:
    """The match for a cell's number, and any currency sign or `x` written around it."""
    # NFKC would run 1½ together as 11/2, and 10² as 102.
    runs_together = not cell.isascii() and "No" in map(unicodedata.category, cell[1:])
    if runs_together or len(cell) > _LONGEST:
        return None, ""
    plain = " ".join(unicodedata.normalize("NFKC", cell).lower().translate(_LOOKALIKES).split())
    if plain.startswith("(") and plain.endswith(")"):  # as accountants write a loss
        plain = f"-{plain[1:-1]}"
    if bare := _NUMBER.fullmatch(plain):
        return bare, ""
    if not (amount := _AMOUNT.fullmatch(plain)):
        return None, ""
    sign, before, after_it, before_it, after = amount.groups("")
    number = _NUMBER.fullmatch(sign + after_it + before_it)
    return number if number and not any(number.groups()[1:]) else None, before + after


def _readings(grid: Grid, row: Row, cell: str) -> dict[str, Number]:
    """A cell's value under each decimal mark with which it is a valid number."""
    if len(cell) <= _LONGEST and (plain := _PLAIN.fullmatch(cell)):  # a shortcut for most cells
        whole, decimals = plain.groups()
        if decimals:
            number = Number(Fraction(int(whole + decimals), 10 ** len(decimals)))
            return dict.fromkeys(_MARK_NAMES if isinstance(cell, StoredNumber) else ".", number)
        return dict.fromkeys(_MARK_NAMES, Number(int(whole)))
    readings, (match, unit) = {}, _match(cell)
    for mark in _MARK_NAMES if match else ():
        assert match
        written, percent, divisor = match.groups()
        used = "." if isinstance(cell, StoredNumber) else mark
        above = _value(written, used)
        below = _value(divisor, used) if divisor else 100 if percent else 1
        if above is not None and below:
            readings[mark] = Number(above / below, "/" if divisor else percent or unit)
    if readings:
        return readings
    if isinstance(cell, FaultyCell):
        raise grid.error(row, cell)
    advice = date_advice(cell) or "Write a number like 25, 0.125, 12.5%, 1/256 or 1 in 256."
    raise grid.error(
        row, f"{cell[:60]!r} is not a number. {advice}" if cell else "a number is missing."
    )


def date_advice(cell: str) -> str | None:
    if re.fullmatch(r"\d{4}-\d\d-\d\d.*|\d\d?-[^\W\d]{3}|[^\W\d]{3}-\d\d", cell):
        return "A spreadsheet turns 1/12 and 1-5 into a date: type them as 1 in 12 and 1 to 5."
    return None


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
    usual = "," if grid.separator == ";" else "."
    if not doubtful:
        return usual
    cells = [row.cells[column] for row in doubtful]
    used = {mark for mark in _MARK_NAMES if any(mark in cell for cell in cells)}
    # Nobody writes 1 in 1,5, and a program that writes 2 as "2" does not write 1.5 as "1,500".
    is_grouped = any(re.search(r"\d ?(/|in|out of).*[.,]", cell.lower()) for cell in cells) or (
        len(doubtful) < len(rows) and any(re.search(r"[.,]\d\d0", cell) for cell in cells)
    )
    if used == {usual} and not is_grouped:
        return usual
    if used == {","} and is_grouped and usual == ".":
        return "."
    raise grid.error(
        doubtful[0],
        f"{cells[0]!r} has either a decimal mark or a thousands separator. Say which mark is "
        "decimal, with --decimal . or --decimal ,",
    )
