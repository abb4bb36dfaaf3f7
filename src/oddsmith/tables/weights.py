"""Turns a grid into labels and their weights."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from oddsmith.errors import InputError
from oddsmith.tables import chances, layout, sections
from oddsmith.tables.choices import Reading
from oddsmith.tables.grid import BLANKS, AmbiguousTable, Grid, Row
from oddsmith.tables.numbers import Number, looks_numeric, read_numbers, total_of
from oddsmith.tables.rolls import roll_weights

_YEARS, _LEAST_SUMMED = range(2001, 2100), 3
_TOTAL_WORD = re.compile(r"\b(sub)?totals?\b", re.IGNORECASE)


class WeightTable(NamedTuple):
    """The weight of each label, and notes on how the table was read."""

    weights: dict[str, int | Fraction]
    notes: list[str]  # choices that the user should see


def read_weights(
    grid: Grid,
    *,
    label: str | None = None,
    weight: str | None = None,
    table: str | None = None,
    read_as: Reading | None = None,
    decimal: str | None = None,
    empty: str | None = None,
    rest: str | None = None,
    normalize: bool = False,
) -> WeightTable:
    """The table's weights by label. The keywords are the options of `oddsmith sample`.

    A label that comes twice has its weights added. A last row that totals the others is dropped if
    its label is empty or a word such as `Total`. Each of these gets a note, as does a last item
    that equals the total, or a first weight that looks like a year.
    """
    grid = grid.uncommented()
    if is_list := read_as == "equal":
        grid, read_as = _with_equal_weights(grid, label), "weights"
    grid, table = sections.stacked(sections.unfolded(grid, table), table)
    header, rows = layout.split_header(grid, weight)
    names = header.cells if header else [""] * len(rows[0].cells)
    _check_overflow(grid, names, rows)
    weights_at = layout.weight_column(grid, names, rows, weight, label)
    labels_at = layout.label_column(grid, names, rows, label, weights_at)
    if header or weight is None:
        _check_split_numbers(grid, names, rows, weights_at)
    if labels_at is not None:  # a longer table may stand beside this one
        rows = [row for row in rows if row.cells[labels_at] or row.cells[weights_at]]
    rows = sections.grouped(grid, names, rows, (weights_at, labels_at), table)
    labels = [
        str(n) if labels_at is None else grid.text(it, labels_at) for n, it in enumerate(rows)
    ]
    heading = names[weights_at]
    reading = read_as or _reading(grid, heading, rows, weights_at)
    if reading == "rolls":
        weights = _rolled(grid, rows, labels, weights_at, heading, rest)
        return WeightTable(weights, [*_label_notes(rows, labels)])

    rows, notes = _filled(grid, rows, weights_at, empty, is_picked=weight is not None)
    numbers = _numbers(grid, rows, weights_at, reading, decimal)
    _check_inner_totals(grid, rows, labels)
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
    if is_list and label is None and labels_at is not None and not names[labels_at]:
        notes.append(f"Took {labels[0]!r} as an item. If it is a header, name it with --label.")
    weights = _by_label(grid, rows, labels, numbers, weights_at)
    if not any(weights.values()) and rest is None:
        raise InputError(f"{grid.name}: every weight is 0, but at least one must be positive.")
    notes += _label_notes(rows, labels)
    chances.check_one_scale(grid, rows, weights_at, numbers, heading)
    if read_as == "weights" and rest is None:
        return WeightTable(weights, notes)
    whole = None
    if not normalize:
        whole = chances.required_total(
            grid, rows[0], weights_at, numbers, heading, rest is not None
        )
    if not (whole or read_as):  # where chances add up, every row is plainly an item
        _check_all_are_items(grid, rows, labels, numbers)
    if whole:
        are_rounded = any(
            each.unit != "/" or "." in it.cells[weights_at]
            for each, it in zip(numbers, rows, strict=True)
        )
        notes += chances.complete(grid, weights, whole, rest, are_rounded)
    return WeightTable(weights, notes)


def _with_equal_weights(grid: Grid, label: str | None) -> Grid:
    """Add a weight of 1 to each item of a list. A first row that names the labels is a header."""
    first, *others = grid.rows
    names = (layout.words_of(label),) if label else layout.LABEL_WORDS
    has_header = not first.number or any(layout.words_of(it) in names for it in first.cells)
    if not has_header and not label and first.cells[1:]:
        raise InputError(
            f"{grid.name} has {len(first.cells)} columns, and none is plainly the items. Pick one "
            "with --label: by its name if the first row is a header, and otherwise by its number."
        )
    header = first.cells if has_header else [""] * len(first.cells)
    kept = [name * (not layout.may_name_weights(name)) for name in header]
    rows = ((row.number, [*row.cells, "1"]) for row in (others if has_header else grid.rows))
    return Grid.of(grid.name, [(0, [*kept, "weight"]), *rows])


def _rolled(
    grid: Grid, rows: list[Row], labels: list[str], column: int, heading: str, rest: str | None
) -> dict[str, int | Fraction]:
    rolled = [row for row in rows if not _is_sparse(row, column)] or rows
    ways, left = roll_weights(grid, rolled, column, heading, rest is not None)
    by_row = {id(row): count for row, count in zip(rolled, ways, strict=True)}
    numbers = [Number(by_row.get(id(row), 0)) for row in rows]
    weights = _by_label(grid, rows, labels, numbers, column)
    if rest is not None:
        weights[rest] = weights.get(rest, 0) + left
    return weights


def _filled(
    grid: Grid, rows: list[Row], column: int, empty: str | None, is_picked: bool
) -> tuple[list[Row], list[str]]:
    """The rows with their empty weights filled in, and a note if they were assumed to be 0."""
    notes = []
    if empty is not None:
        if not looks_numeric(empty):
            raise InputError(f"--empty is {empty!r}, but must be a weight, such as 0 or 1.")
        rows = [_with_cell(it, column, empty) if it.cells[column] in BLANKS else it for it in rows]
    elif is_picked and (sparse := [it for it in rows if _is_sparse(it, column)]):
        notes.append(
            f"Took the empty cells, from row {sparse[0].number} on, as weights of 0. --empty gives "
            "them another."
        )
        rows = [_with_cell(it, column, "0") if _is_sparse(it, column) else it for it in rows]
    for row in (each for each in rows if not each.cells[column]):
        raise AmbiguousTable(
            f"{grid.place(row)}: a number is missing.",
            "Write its weight, or give one with --empty. If the row is the title of a table, pick "
            "one with --table.",
            "Write its weight.",
        )
    return rows, notes


def _reading(grid: Grid, heading: str, rows: Sequence[Row], column: int) -> Reading:
    odds = (row for row in rows if layout.ODDS.fullmatch(row.cells[column]))
    if (row := next(odds, None)) or re.search(r"\b1 ?:|(:|\bto) ?1\b", heading):
        raise AmbiguousTable(
            f"{grid.place(row or rows[0])}: odds such as 1:4 could mean 1 in 4 or 1 in 5.",
            "Say --read-as one-in for the first, or --read-as odds for the second.",
            "Write them like 1 in 4.",
        )
    if layout.is_roll_column(heading, rows, column):
        return "rolls"
    if layout.names_running_total(heading):
        return "cumulative"
    return "one-in" if layout.ONE_IN.search(heading) else "weights"


def _is_sparse(row: Row, column: int) -> bool:
    """Whether a row's weight is a dash, or is empty while another column has a number."""
    return (cell := row.cells[column]) in BLANKS and bool(cell or layout.has_number(row))


def _with_cell(row: Row, column: int, cell: str) -> Row:
    return Row(row.number, [*row.cells[:column], cell, *row.cells[column + 1 :]])


def _numbers(
    grid: Grid, rows: Sequence[Row], column: int, reading: Reading, decimal: str | None
) -> list[Number]:
    if reading in ("one-in", "odds"):
        found = ((row, layout.ODDS.fullmatch(row.cells[column])) for row in rows)
        rows = [_with_cell(row, column, it[1] or it[2]) if it else row for row, it in found]
        return [
            Number(Fraction(1) / (it.value + (reading == "odds")), "/")
            if it.value > 0 and not it.unit
            else it
            for it in read_numbers(grid, rows, column, decimal)
        ]
    numbers = read_numbers(grid, rows, column, decimal)
    if reading != "cumulative":
        return numbers
    steps = [Number(it.value - was.value, it.unit) for was, it in pairwise([Number(0), *numbers])]
    for row in (row for row, step in zip(rows, steps, strict=True) if step.value < 0):
        raise grid.error(row, f"the running total falls to {row.cells[column]}. It may only rise.")
    return steps


def _by_label(
    grid: Grid, rows: Sequence[Row], labels: Sequence[str], numbers: Sequence[Number], column: int
) -> dict[str, int | Fraction]:
    weights: dict[str, int | Fraction] = {}
    for row, name, number in zip(rows, labels, numbers, strict=True):
        if not name:
            raise grid.error(row, "the label is missing.")
        if number.value < 0:
            raise grid.error(
                row, f"the weight of {name!r} is {row.cells[column]}, but cannot be negative."
            )
        weights[name] = weights[name] + number.value if name in weights else number.value
    return weights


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
        if (
            first[-1:].isdecimal()
            and second[:1].isdecimal()
            and looks_numeric(second)
            and any(row.cells[beyond:])
        ):
            raise grid.error(
                row,
                f"{first},{second} could be one number or two cells. Put a number with a comma in "
                "quotation marks, or give every column a header.",
            )


def _check_inner_totals(grid: Grid, rows: Sequence[Row], labels: Sequence[str]) -> None:
    for row, label in zip(rows[:-1], labels, strict=False):
        if layout.words_of(label) in (*layout.TOTAL_NAMES, "subtotal"):
            raise grid.error(row, "this looks like a total among the items. Remove or rename it.")


def _ends_with_total(
    grid: Grid, rows: Sequence[Row], labels: Sequence[str], numbers: Sequence[Number]
) -> bool:
    is_named = layout.words_of(labels[-1]) in layout.TOTAL_NAMES
    if len(rows) < 2 or not (is_named or not labels[-1]):
        return False
    *others, last = (number.value for number in numbers)
    total = total_of(others)
    if abs(last - total) <= chances.SLACK * last:
        return True
    if is_named:
        raise grid.error(
            rows[-1],
            f"this looks like a total, but the rows above add up to {chances.shown(total)}. "
            "Mend it, or remove it.",
        )
    return False


def _label_notes(rows: Sequence[Row], labels: Sequence[str]) -> Iterator[str]:
    """A note on the first label that repeats."""
    first_rows: dict[str, int] = {}
    for row, name in zip(rows, labels, strict=True):
        if name in first_rows:
            yield (
                f"Added up the weights of labels that repeat, such as {name!r} in rows "
                f"{first_rows[name]} and {row.number}."
            )
            break
        first_rows[name] = row.number


def _check_all_are_items(
    grid: Grid, rows: Sequence[Row], labels: Sequence[str], numbers: Sequence[Number]
) -> None:
    """Refuse a row that may be a total under another name, or may have been commented out."""
    *others, last = (each.value for each in numbers)
    # Short or round tables, such as 1, 2, 3 or 20, 30, 50, end with such a weight by chance.
    is_sum = len(others) >= _LEAST_SUMMED and last == total_of(others) != 50
    are_all_marked = all(each.startswith("#") for each in labels)
    for row, name in zip(rows, labels, strict=True):
        if _TOTAL_WORD.search(name) or (is_sum and row is rows[-1]):
            doubt = "the total of other rows"
        elif re.match(r"#[^\W\d]", name) and not are_all_marked:
            doubt = "a comment"
        else:
            continue
        raise AmbiguousTable(
            f"{grid.place(row)}: {name!r} may be an item, or {doubt}.",
            "Say --read-as weights if it is an item. If not, remove it.",
            "Remove it, or write the weights as chances that add up to 100 %.",
        )
