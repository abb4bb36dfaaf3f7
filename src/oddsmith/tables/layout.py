"""Where a table of weights has its header, its labels and its weights."""

import re
from collections.abc import Sequence

from oddsmith.errors import InputError, suggestion
from oddsmith.tables.grid import Grid, Row
from oddsmith.tables.numbers import looks_numeric

# Words in a header, the most telling first.
CHANCE_WORDS = (
    "probability",
    "probabilities",
    "prob",
    "chance",
    "chances",
    "percent",
    "percentage",
    "%",
    "rate",
    "odds",
    "p",
)
_WEIGHT_WORDS = ("weight", "weights", *CHANCE_WORDS, "frequency", "freq", "count", "tickets")
_LABEL_WORDS = ("label", "name", "item", "outcome", "symbol", "prize", "reward", "loot")
_NUMBERING = ("", "#", "no", "id", "index", "index level 0")
_NO_VALUE = ("", "na", "n a", "nan", "inf", "infinity", "none", "null", "tbd")


def words_of(text: str) -> str:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text)
    return " ".join(re.findall(r"[^\W_]+|[%#]", spaced.casefold()))


def _best_named(names: Sequence[str], columns: Sequence[int], words: Sequence[str]) -> list[int]:
    """The columns whose name is the most telling word, or failing that, has one in it."""
    for word in words:
        if exact := [column for column in columns if words_of(names[column]) == word]:
            return exact
    return [column for column in columns if set(words) & set(words_of(names[column]).split())]


def split_header(grid: Grid, weight: str | None) -> tuple[Row | None, list[Row]]:
    """The header if there is one, and the rows of data. Titles and comments are dropped."""
    width = len(grid.rows[0].cells)
    rows = [
        row
        for row in grid.rows
        if not (
            row.cells[0].startswith("#")
            and not any(map(looks_numeric, row.cells))
            and not any(row.cells[1:])
        )
    ]
    position = 0
    while position < len(rows) and not _is_data(rows[position], width):
        position += 1
    above = rows[:position]
    words = _WEIGHT_WORDS if weight is None else (words_of(weight),)
    wide = [row for row in above if sum(map(bool, row.cells)) > 1] or above[-1:]
    named = [row for row in wide if _best_named(row.cells, range(width), words)]
    header = max(named[::-1] or wide, key=lambda row: sum(map(bool, row.cells)), default=None)
    if header and not named and not _could_be_header(header, width):
        header = None
    data = rows[rows.index(header) + 1 :] if header else rows
    if not data:
        raise InputError(
            f"{grid.name} has no rows of numbers. It needs a label and a weight in "
            "each, such as `sword,25`."
        )
    return header, data


def _is_data(row: Row, width: int) -> bool:
    is_title = width > 1 and sum(map(bool, row.cells)) == 1
    return (
        not is_title
        and any(map(looks_numeric, row.cells))
        and words_of(row.cells[0]) not in ("item", "label", "name")
    )


def _could_be_header(row: Row, width: int) -> bool:
    """Not so for a first row of data whose weight is missing or mistyped."""
    last = row.cells[-1]
    return words_of(row.cells[0]) in _LABEL_WORDS or not (
        words_of(last) in _NO_VALUE or re.match(r"\W*\d", last)
    )


def _chosen(grid: Grid, names: Sequence[str], wanted: str) -> int:
    """The column with this name, or this number from 1."""
    for column, name in enumerate(names):
        if name.casefold() == wanted.strip().casefold():
            return column
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    raise InputError(
        f"{grid.name} has no column {wanted!r}. {suggestion(wanted, filter(None, names))}"
    )


def _is_numeric(rows: Sequence[Row], column: int) -> bool:
    some = rows[:100]
    return 2 * sum(looks_numeric(row.cells[column]) for row in some) >= len(some)


def weight_column(
    grid: Grid, names: Sequence[str], rows: Sequence[Row], wanted: str | None, label: str | None
) -> int:
    if wanted is not None:
        return _chosen(grid, names, wanted)
    taken = None if label is None else _chosen(grid, names, label)
    columns = [column for column in range(len(names)) if column != taken]
    numeric = [column for column in columns if _is_numeric(rows, column)]
    if any(names):
        numeric = [column for column in numeric if words_of(names[column]) not in _NUMBERING]
    found = (
        _best_named(names, numeric, _WEIGHT_WORDS)
        or _best_named(names, columns, _WEIGHT_WORDS[:2])
        or numeric
    )
    if len(found) == 1:
        return found[0]
    if len(names) <= 2 and columns and not _best_named(names, found, _WEIGHT_WORDS):
        return columns[-1]
    listed = ", ".join(names[column] or f"column {column + 1}" for column in found or columns)
    raise InputError(
        f"{grid.name}: the weights could be in any of {listed}. Pick one with --weight."
    )


def label_column(
    grid: Grid, names: Sequence[str], rows: Sequence[Row], wanted: str | None, weights_at: int
) -> int | None:
    if wanted is not None:
        return _chosen(grid, names, wanted)
    columns = [column for column in range(len(names)) if column != weights_at]
    textual = [column for column in columns if not _is_numeric(rows, column)]
    meant = [column for column in columns if words_of(names[column]) not in _NUMBERING]
    found = (
        _best_named(names, textual, _LABEL_WORDS)
        or _best_named(names, columns, _LABEL_WORDS)
        or textual
        or meant
        or columns
    )
    return found[0] if found else None


def is_familiar(names: Sequence[str]) -> bool:
    return bool(_best_named(names, range(len(names)), _WEIGHT_WORDS + _LABEL_WORDS))
