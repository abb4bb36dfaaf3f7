"""A grid as labels and weights."""

import re
from collections.abc import Iterator, Sequence
from decimal import Context
from fractions import Fraction
from typing import NamedTuple

from oddsmith.errors import InputError
from oddsmith.tables.grid import Grid, Row, Stored
from oddsmith.tables.layout import (
    CHANCE_WORDS,
    TOTAL_NAMES,
    is_plainly_weights,
    label_column,
    split_header,
    weight_column,
    words_of,
)
from oddsmith.tables.numbers import Number, looks_numeric, read_numbers, total_of

_SLACK = Fraction(1, 100)  # by which rounded chances may miss their total
_NOISE = Fraction(1, 10**9)  # a miss that comes of floats, and is not worth a word
_PERCENT_WORDS = {"%", "percent", "percentage"}
_YEARS = range(2001, 2100)
_TOTAL_WORD = re.compile(r"\b(sub)?totals?\b", re.IGNORECASE)


class WeightTable(NamedTuple):
    weights: dict[str, int | Fraction]
    notes: list[str]  # choices that the user should see


def read_weights(
    grid: Grid,
    *,
    label: str | None = None,
    weight: str | None = None,
    decimal: str | None = None,
    rest: str | None = None,
    normalize: bool = False,
) -> WeightTable:
    """The table's weights by label. A label that comes twice has its weights added.

    `label` and `weight` name columns. Chances must total 100 %, unless `rest` labels what is left
    or `normalize` scales them.
    """
    header, rows = split_header(grid, weight)
    names = header.cells if header else [""] * len(rows[0].cells)
    _check_overflow(grid, names, rows)
    weights_at = weight_column(grid, names, rows, weight, label)
    labels_at = label_column(grid, names, rows, label, weights_at)
    if header or weight is None:
        _check_split_numbers(grid, names, rows, weights_at)
    numbers = read_numbers(grid, rows, weights_at, decimal)
    labels = [
        str(n) if labels_at is None else str(row.cells[labels_at]) for n, row in enumerate(rows)
    ]
    notes = []
    if header and weight is None and not is_plainly_weights(names, weights_at):
        taken = f"row {header.number} as the header, and " if header.number else ""
        notes.append(f"Took {taken}{names[weights_at]!r} as the weights.")
    if _ends_with_total(grid, rows, labels, numbers):
        notes.append(f"Left out row {rows[-1].number}, as the total of the others.")
        rows, numbers, labels = rows[:-1], numbers[:-1], labels[:-1]
    elif len(rows) > 2 and numbers[-1].value == total_of([each.value for each in numbers[:-1]]):
        notes.append(
            f"Took {labels[-1]!r} in row {rows[-1].number} as an item, though it weighs as much as "
            "all the others. If it is their total, remove it."
        )
    if not header and labels_at is not None and numbers[0].value in _YEARS:
        notes.append(
            f"Took row {rows[0].number} as the item {labels[0]!r}. If it is a header, with a year "
            "for a name, call that column weight."
        )

    heading = words_of(names[weights_at])
    if re.search(r"\b(1|one) in\b", heading):
        numbers = [
            Number(Fraction(1) / value if value and not is_chance else value, True)
            for value, is_chance in numbers
        ]
    weights: dict[str, int | Fraction] = {}
    for row, name, number in zip(rows, labels, numbers, strict=True):
        if not name:
            raise grid.error(row, "the label is missing.")
        if number.value < 0:
            raise grid.error(
                row, f"the weight of {name!r} is {row.cells[weights_at]}, but cannot be negative."
            )
        weights[name] = weights[name] + number.value if name in weights else number.value
    if not any(weights.values()) and rest is None:
        raise InputError(f"{grid.name}: every weight is 0, but at least one must be positive.")

    notes += _label_notes(rows, labels)
    _check_one_scale(grid, rows, weights_at, numbers, heading)
    if not normalize and (whole := _whole(grid, rows, weights_at, numbers, heading, rest)):
        notes += _complete(grid, weights, whole, rest)
    return WeightTable(weights, notes)


def _beyond_header(names: Sequence[str]) -> int:
    """The first column after the last one with a name."""
    return max((column + 1 for column, name in enumerate(names) if name), default=len(names))


def _check_overflow(grid: Grid, names: Sequence[str], rows: Sequence[Row]) -> None:
    beyond = _beyond_header(names)
    for row in rows if grid.separator and beyond < len(names) else ():
        if any(map(looks_numeric, row.cells[beyond:])):
            raise grid.error(
                row,
                "there are more cells than the header has. Put a number or a label with "
                "a comma in quotation marks.",
            )


def _check_split_numbers(
    grid: Grid, names: Sequence[str], rows: Sequence[Row], column: int
) -> None:
    """Refuse 12,5 or 1,000 cut in two, where no header accounts for the second half."""
    beyond = _beyond_header(names) if any(names) else 0
    for row in rows if grid.separator == "," and column + 1 < len(names) else ():
        first, second = row.cells[column : column + 2]
        if second[:1].isdecimal() and looks_numeric(second) and any(row.cells[beyond:]):
            raise grid.error(
                row,
                f"{first},{second} could be one number or two cells. Put a number with a comma in "
                "quotation marks, or give every column a header.",
            )


def _ends_with_total(
    grid: Grid, rows: Sequence[Row], labels: Sequence[str], numbers: Sequence[Number]
) -> bool:
    is_named = words_of(labels[-1]) in TOTAL_NAMES
    if len(rows) < 2 or not (is_named or not labels[-1]):
        return False
    *others, last = (number.value for number in numbers)
    total = total_of(others)
    if abs(last - total) <= _SLACK * last:
        return True
    if is_named:
        raise grid.error(
            rows[-1],
            f"this looks like a total, but the rows above add up to {_shown(total)}. "
            "Mend it, or remove it.",
        )
    return False


def _label_notes(rows: Sequence[Row], labels: Sequence[str]) -> Iterator[str]:
    """A note on the first label that repeats, and on the first that might be a total."""
    first_rows: dict[str, int] = {}
    for row, name in zip(rows, labels, strict=True):
        if name in first_rows:
            yield (
                f"Added up the weights of labels that repeat, such as {name!r} in rows "
                f"{first_rows[name]} and {row.number}. --label picks another column."
            )
            break
        first_rows[name] = row.number
    for row, name in zip(rows, labels, strict=True):
        if _TOTAL_WORD.search(name):
            yield f"Took {name!r} in row {row.number} as an item. If it is a total, remove it."
            break


def _check_one_scale(
    grid: Grid, rows: Sequence[Row], column: int, numbers: Sequence[Number], heading: str
) -> None:
    """Among chances such as 5%, a bare number must be a fraction of 1."""
    if not any(number.is_chance for number in numbers):
        return
    most = 0 if _PERCENT_WORDS & set(heading.split()) else 1
    for row, number in zip(rows, numbers, strict=True):
        if not number.is_chance and number.value > most:
            raise grid.error(
                row,
                f"{row.cells[column]} stands among chances such as 5% or 1/20, so its scale "
                "is unclear. Write it as they are written.",
            )


def _whole(
    grid: Grid,
    rows: Sequence[Row],
    column: int,
    numbers: Sequence[Number],
    heading: str,
    rest: str | None,
) -> int | None:
    """What certainty is written as, 1 or 100, if the weights are chances."""
    if any(number.is_chance for number in numbers):
        return 1
    words = set(heading.split())
    if rest is None and (words & {"weight", "weights"} or not words & set(CHANCE_WORDS)):
        return None
    total = total_of([number.value for number in numbers])
    if words & _PERCENT_WORDS:
        # A workbook stores a cell that shows 5% as 0.05.
        if total > 1 + _SLACK or not all(isinstance(row.cells[column], Stored) for row in rows):
            return 100
        if rest is None and total >= 1 - _SLACK:
            return 1
        raise InputError(
            f"{grid.name}: the percentages add up to {_shown(total)}, which could mean "
            f"{_shown(total)} % or {_shown(100 * total)} %. Call the column chance, and fill it "
            "with fractions of 1 or cells such as 5%."
        )
    if total <= 1 + _SLACK:
        return 1
    if abs(total - 100) <= 100 * _SLACK:
        return 100
    raise grid.error(
        rows[0],
        f"{rows[0].cells[column]} could be a percentage, a weight or 1 in N, as the column adds up "
        f"to {_shown(total)}, not 1 or 100. Write chances like 5% or 1 in 20"
        + (", or add --normalize to scale them as weights." if rest is None else "."),
    )


def _complete(
    grid: Grid, weights: dict[str, int | Fraction], whole: int, rest: str | None
) -> list[str]:
    """Check that chances total certainty, giving what they leave to `rest`. Returns notes."""
    share = Fraction(total_of(weights.values()), whole)
    if rest is not None and share <= 1 + _NOISE:
        weights[rest] = weights.get(rest, 0) + whole * max(Fraction(0), 1 - share)
        return []
    miss = f"chances add up to {_shown(100 * share)} %, not 100 %"
    if rest is None and abs(share - 1) <= _SLACK + _NOISE:
        return [f"The {miss}, so all were scaled."] if abs(share - 1) > _NOISE else []
    advice = (
        "Add --rest nothing to make the remainder an outcome, or"
        if share < 1
        else "Mend them, or add"
    )
    raise InputError(f"{grid.name}: the {miss}. {advice} --normalize to scale them as weights.")


def _shown(value: int | Fraction) -> str:
    return f"{Context(prec=12).divide(value.numerator, value.denominator):g}"
