"""Where a table of weights has its header, its labels and its weights."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from oddsmith.errors import InputError, suggestion
from oddsmith.tables.grid import Grid, Row
from oddsmith.tables.numbers import looks_numeric

# Words in a header.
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
_SURE_WORDS = ("weight", "weights", *CHANCE_WORDS)
_COUNT_WORDS = ("frequency", "freq", "count", "tickets")  # which may also say how many drop
_WEIGHT_WORDS = _SURE_WORDS + _COUNT_WORDS
_LABEL_WORDS = ("label", "name", "item", "outcome", "symbol", "prize", "reward", "loot")
_NUMBERING = ("", "#", "no", "id", "index", "index level 0")
_NO_VALUE = ("", "na", "n a", "nan", "inf", "infinity", "none", "null", "tbd")
TOTAL_NAMES = (
    *("total", "totals", "sum", "grand total", "total weight"),
    # What spreadsheets in other languages call the row.
    *(
        "summe",
        "gesamt",
        "gesamtsumme",
        "gesamtergebnis",
        "somme",
        "total général",
        "total general",
    ),
    *("suma", "soma", "somma", "summa", "total geral", "totale", "totaal", "totalt", "razem"),
    *("celkem", "toplam", "итого", "всего", "сумма", "合計", "総計", "計", "合计", "总计", "합계"),
)
_MOST_TITLES = 100  # rows above the header


def words_of(text: str) -> str:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text)
    return " ".join(re.findall(r"[^\W_]+|[%#]", spaced.casefold()))


def _named(names: Sequence[str], columns: Iterable[int], words: Sequence[str]) -> list[int]:
    """The columns whose name has one of the words in it."""
    return [column for column in columns if set(words) & set(words_of(names[column]).split())]


def _best_named(names: Sequence[str], columns: Sequence[int], words: Sequence[str]) -> list[int]:
    """The columns whose name is the earliest of the words, or failing that, has one in it."""
    for word in words:
        if exact := [column for column in columns if words_of(names[column]) == word]:
            return exact
    return _named(names, columns, words)


def split_header(grid: Grid, weight: str | None) -> tuple[Row | None, list[Row]]:
    """The header if there is one, and the rows of data. Titles and comments are dropped."""
    if grid.rows[0].number == 0:
        header: Row | None = grid.rows[0]
        data = grid.rows[1:]
    else:
        rows = [row for row in grid.rows if not _is_comment(row)]
        header = _header(rows[:_MOST_TITLES], len(grid.rows[0].cells), weight)
        data = rows[rows.index(header) + 1 :] if header else rows
    if not data:
        raise InputError(
            f"{grid.name} has no rows of numbers. It needs a label and a weight in "
            "each, such as `sword,25`."
        )
    for row in data[:_MOST_TITLES]:
        words = set(map(words_of, row.cells))
        if words & set(_LABEL_WORDS) and words & set(_SURE_WORDS) and not _has_number(row):
            raise grid.error(
                row,
                "this looks like a header, but has numbers or another header above it. Keep one "
                "table in the file, and put a title in one cell, without separators.",
            )
    return header, data


def _has_number(row: Row) -> bool:
    return any(map(looks_numeric, row.cells))


def _is_comment(row: Row) -> bool:
    """Not so for #1 fan or #DIV/0!."""
    return re.match(r"#(?!\w)", row.cells[0]) is not None and not any(row.cells[1:])


def _header(rows: Sequence[Row], width: int, weight: str | None) -> Row | None:
    """The fullest and most telling of the rows above the data.

    Of equals it is the first, so that a broken row of data gets an error and is not passed over.
    """
    above = list(takewhile(lambda row: not _is_data(row, width), rows))
    words = _WEIGHT_WORDS if weight is None else (words_of(weight),)
    wide = [row for row in above if sum(map(bool, row.cells)) > 1] or above[-1:]
    named = [row for row in wide if _best_named(row.cells, range(width), words)]

    def rank(row: Row) -> tuple[int, int]:
        familiar = _named(row.cells, range(width), words + _LABEL_WORDS) if named else []
        return sum(map(bool, row.cells)), len(familiar)

    header = max(named or wide, key=rank, default=None)
    return header if header and (named or _could_be_header(header, width)) else None


def _is_data(row: Row, width: int) -> bool:
    is_title = width > 1 and sum(map(bool, row.cells)) == 1
    return (
        not is_title
        and _has_number(row)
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
    return numbered_column(grid, names, wanted)


def numbered_column(grid: Grid, names: Sequence[str], wanted: str) -> int:
    """The column with this number from 1, where none has `wanted` as its name."""
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    advice = (
        suggestion(wanted, filter(None, names))
        if any(names)
        else f"It has no header, so give a number from 1 to {len(names)}."
    )
    raise InputError(f"{grid.name} has no column {wanted!r}. {advice}")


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
        _named(names, numeric, _SURE_WORDS)
        or _named(names, columns, _SURE_WORDS)
        or _named(names, numeric, _COUNT_WORDS)
        or numeric
    )
    if len(found) == 1:
        return found[0]
    if len(names) <= 2 and columns and not _named(names, found, _WEIGHT_WORDS):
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


def is_plainly_weights(names: Sequence[str], column: int) -> bool:
    """Whether the header leaves no doubt that this column holds the weights."""
    return bool(_named(names, [column], _WEIGHT_WORDS if len(names) <= 2 else _SURE_WORDS))
