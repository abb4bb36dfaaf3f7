"""A grid as labels and weights."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from oddsmith.errors import InputError
from oddsmith.tables.grid import Grid, Row, Stored
from oddsmith.tables.layout import (
    CHANCE_WORDS,
    is_familiar,
    label_column,
    split_header,
    weight_column,
    words_of,
)
from oddsmith.tables.numbers import Number, looks_numeric, read_numbers

_SLACK = Fraction(1, 100)  # by which rounded chances may miss their total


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
    headed = max((column + 1 for column, name in enumerate(names) if name), default=len(names))
    for row in rows if headed < len(names) else ():
        if any(map(looks_numeric, row.cells[headed:])):
            raise grid.error(
                row,
                "there are more cells than the header has. Put a number or a label with "
                "a comma in quotation marks.",
            )
    weights_at = weight_column(grid, names, rows, weight, label)
    labels_at = label_column(grid, names, rows, label, weights_at)
    numbers = read_numbers(grid, rows, weights_at, decimal)
    labels = [
        str(n) if labels_at is None else str(row.cells[labels_at]) for n, row in enumerate(rows)
    ]
    if len(rows) > 1 and words_of(labels[-1]) in ("total", "totals", "sum", "grand total", ""):
        total = sum(float(number.value) for number in numbers[:-1] if number.value < 1e300)
        if abs(numbers[-1].value - Fraction(total)) <= _SLACK * numbers[-1].value:
            rows, numbers, labels = rows[:-1], numbers[:-1], labels[:-1]
        elif labels[-1][:1].isalpha():
            raise grid.error(
                rows[-1],
                f"this looks like a total, but the rows above add up to {total:g}. "
                "Mend it, or remove it.",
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

    notes = []
    if header and not is_familiar(names) and weight is None:
        notes.append(
            f"Took row {header.number} as the header, and {names[weights_at]!r} as the weights."
        )
    whole = _whole(grid, rows, weights_at, numbers, heading, rest is not None)
    if whole and not normalize:
        _complete(grid, weights, whole, rest)
    return WeightTable(weights, notes)


def _whole(
    grid: Grid,
    rows: Sequence[Row],
    column: int,
    numbers: Sequence[Number],
    heading: str,
    has_rest: bool,
) -> int | None:
    """What certainty is written as, 1 or 100, if the weights are chances."""
    words = set(heading.split())
    if any(number.is_chance for number in numbers):
        for row, number in zip(rows, numbers, strict=True):
            if (
                not number.is_chance
                and number.value
                and (number.value > 1 or words & {"%", "percent"})
            ):
                raise grid.error(
                    row,
                    f"{row.cells[column]} stands among chances such as 5% or 1/20, so its scale "
                    "is unclear. Write it as they are written.",
                )
        return 1
    total = sum(float(number.value) for number in numbers if number.value < 1e300)
    if "odds" in words and total > 1 + _SLACK and abs(total - 100) > 1:
        raise grid.error(
            rows[0],
            "odds written as a bare number could mean a weight or 1 in N. Write 1 in 256, "
            "or call the column weight.",
        )
    if words & {"%", "percent", "percentage"}:
        return (
            1
            if abs(total - 1) <= _SLACK
            and all(isinstance(row.cells[column], Stored) for row in rows)
            else 100
        )
    if has_rest or (words & set(CHANCE_WORDS) and total < 1):
        return 1
    return None


def _complete(grid: Grid, weights: dict[str, int | Fraction], whole: int, rest: str | None) -> None:
    """Check that chances total certainty, giving what they leave to `rest`."""
    share = sum(float(min(weight, 10**300)) for weight in weights.values()) / whole
    if rest is not None and share <= 1 + 1e-9:
        weights[rest] = weights.get(rest, 0) + max(0, whole - sum(weights.values()))
    elif rest is not None or abs(share - 1) > _SLACK + 1e-9:
        advice = (
            "Add --rest nothing to make the remainder an outcome, or"
            if share < 1
            else "Mend them, or add"
        )
        raise InputError(
            f"{grid.name}: the chances add up to {100 * share:.6g} %, not 100 %. {advice} "
            "--normalize to scale them as weights."
        )
