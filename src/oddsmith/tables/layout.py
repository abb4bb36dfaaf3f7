"""Finds the header, the column of labels and the column of weights in a table."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise, takewhile

from oddsmith.errors import InputError, suggestion
from oddsmith.tables.grid import BLANKS, AmbiguousTable, FaultyCell, Grid, Row
from oddsmith.tables.numbers import looks_numeric
from oddsmith.tables.rolls import looks_like_roll, names_dice

# A header that contains any of these words names chances. That can be lenient, because chances are
# also checked by their total.
CHANCE_WORDS = (
    *("probability", "probabilities", "prob", "chance", "chances", "percent", "percentage", "%"),
    *("rate", "odds", "p", "droprate", "pct"),
)
_WEIGHT_WORDS = (
    *("weight", "weights", "weighting", "frequency", "freq", "tickets", "gewicht", "gewichtung"),
    *("poids", "peso", "waga", "vikt", "вес", "重み", "权重", "權重", "가중치"),
)
_QUALIFIERS = {"base", "drop", "loot", "random", "relative", "roll", "selection", "spawn"}
LABEL_WORDS = ("label", "name", "item", "outcome", "symbol", "prize", "reward", "loot", "drop")
ODDS = re.compile(r"1 ?: ?([\d.,]+)|([\d.,]+) ?(?::|to) ?1")
ONE_IN = re.compile(r"\b(1|one) ?(in\b|/)", re.IGNORECASE)
_NUMBERING = ("", "#", "no", "id", "index", "index level 0")
_NO_VALUE = ("", "na", "n a", "nan", "inf", "infinity", "none", "null", "tbd")
TOTAL_NAMES = (
    *("total", "totals", "sum", "grand total", "total weight", "sum of weights"),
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
SOURCE = "JSON list"  # the name of the column that says where each record was
READ_AS = "--read-as rolls, cumulative, one-in or odds"
_MOST_LISTED = 30  # columns in a message
_MOST_TITLES = 100  # rows above the header


def words_of(text: str) -> str:
    """A name as lower-case words with spaces between: `dropRate (%)` becomes `drop rate %`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text)
    return " ".join(re.findall(r"[^\W_]+|[%#]", spaced.casefold()))


def _has_word(name: str, words: Sequence[str]) -> bool:
    return not set(words).isdisjoint(words_of(name).split())


def may_name_weights(name: str) -> bool:
    return _has_word(name, (*_WEIGHT_WORDS, *CHANCE_WORDS)) or bool(ONE_IN.search(name))


def names_weights(name: str) -> bool:
    """Whether a header clearly names weights. `cumulative weight` and `weight (kg)` do not."""
    words = set(words_of(name).split()) - _QUALIFIERS
    return len(words) == 1 and words <= set(_WEIGHT_WORDS)


def names_running_total(name: str) -> bool:
    return re.search(r"\b(cum|cumul\w*|running|cdf)\b", words_of(name)) is not None


def is_header(row: Row) -> bool:
    """Whether a row is clearly the header of a table of weights or rolls."""
    if has_number(row) or sum(map(bool, row.cells)) < 2:
        return False
    names = {*CHANCE_WORDS, *_WEIGHT_WORDS, *_QUALIFIERS}
    return any(
        names_dice(cell) or (may_name_weights(cell) and names.issuperset(words_of(cell).split()))
        for cell in row.cells
    )


def split_header(grid: Grid, weight: str | None) -> tuple[Row | None, list[Row]]:
    """The header if there is one, and the rows of data. Titles are dropped."""
    rows = grid.rows
    header = rows[0] if rows[0].number == 0 else _header(rows[:_MOST_TITLES], weight)
    data = rows[rows.index(header) + 1 :] if header else rows
    if not data or (len(rows[0].cells) > 2 and not any(map(has_number, rows))):
        raise InputError(
            f"{grid.name} has no rows of numbers. It needs a label and a weight in "
            "each, such as `sword,25`, or --read-as equal if all are as likely."
        )
    return header, data


def has_number(row: Row) -> bool:
    return any(map(_is_figure, row.cells))


def _is_figure(cell: str) -> bool:
    return looks_numeric(cell) or looks_like_roll(cell) or bool(ODDS.fullmatch(cell))


def _header(rows: Sequence[Row], weight: str | None) -> Row | None:
    """Of the rows above the data, the one with the most cells, and then the most familiar names.

    A tie goes to the first row, so that a broken row of data raises an error and is not skipped.
    """

    def is_sought(cell: str) -> bool:
        if weight is not None and cell.casefold() == weight.strip().casefold():
            return True
        return may_name_weights(cell) or names_dice(cell)

    def rank(row: Row) -> tuple[int, int]:
        familiar = (is_sought(cell) or _has_word(cell, LABEL_WORDS) for cell in row.cells)
        return sum(map(bool, row.cells)), sum(familiar) if named else 0

    above = list(takewhile(lambda row: not _is_data(row), rows))
    wide = [row for row in above if sum(map(bool, row.cells)) > 1] or above[-1:]
    named = [row for row in wide if any(map(is_sought, row.cells))]
    header = max(named or wide, key=rank, default=None)
    return header if header and (named or _could_be_header(header)) else None


def is_title(row: Row) -> bool:
    return sum(map(bool, row.cells)) == 1 < len(row.cells)


def _is_data(row: Row) -> bool:
    is_named = words_of(row.cells[0]) in ("item", "label", "name")
    return not is_title(row) and has_number(row) and not is_named


def _could_be_header(row: Row) -> bool:
    """False for a row that looks like data whose weight is missing or mistyped."""
    last = row.cells[-1]
    is_damaged = (
        isinstance(last, FaultyCell) or words_of(last) in _NO_VALUE or re.match(r"\W*\d", last)
    )
    return words_of(row.cells[0]) in LABEL_WORDS or not is_damaged


def _chosen(grid: Grid, names: Sequence[str], wanted: str) -> int:
    """The column with this name, or this number from 1."""
    found = [at for at, name in enumerate(names) if name.casefold() == wanted.strip().casefold()]
    if found[1:]:
        raise InputError(f"{grid.name} has {listed(names, found)}. Pick one by its number.")
    return found[0] if found else numbered_column(grid, names, wanted)


def listed(names: Sequence[str], columns: Iterable[int]) -> str:
    def shown(at: int) -> str:
        is_alone = names[at] and names.count(names[at]) == 1
        return (
            repr(names[at])
            if is_alone
            else f"column {at + 1}" + f" ({names[at]})" * bool(names[at])
        )

    some = [*islice(columns, _MOST_LISTED + 1)]
    return ", ".join(map(shown, some[:_MOST_LISTED])) + ", ..." * (len(some) > _MOST_LISTED)


def numbered_column(grid: Grid, names: Sequence[str], wanted: str) -> int:
    """The column that `wanted` numbers from 1. Call this when no column has that name."""
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    advice = (
        suggestion(wanted, filter(None, names))
        if any(names)
        else f"It has no header, so give a number from 1 to {len(names)}."
    )
    raise InputError(f"{grid.name} has no column {wanted!r}. {advice}")


def is_numeric(rows: Sequence[Row], column: int) -> bool:
    some = [cell for row in rows[:100] if (cell := row.cells[column]) not in BLANKS]
    return bool(some) and 2 * sum(map(_is_figure, some)) >= len(some)


def _has_ranges(rows: Sequence[Row], column: int) -> bool:
    cells = [row.cells[column] for row in rows[:100]]
    return any(looks_like_roll(cell) and not looks_numeric(cell) for cell in cells)


def is_roll_column(name: str, rows: Sequence[Row], column: int) -> bool:
    is_odds = any(ODDS.fullmatch(row.cells[column]) for row in rows[:100])
    return (names_dice(name) and not may_name_weights(name)) or (
        _has_ranges(rows, column) and not is_odds
    )


def weight_column(
    grid: Grid, names: Sequence[str], rows: Sequence[Row], wanted: str | None, label: str | None
) -> int:
    if wanted is not None:
        return _chosen(grid, names, wanted)
    taken = None if label is None else _chosen(grid, names, label)
    columns = [column for column in range(len(names)) if column != taken]
    numeric = [at for at in columns if is_numeric(rows, at)]
    if any(names):
        numeric = [at for at in numeric if words_of(names[at]) not in _NUMBERING]

    def has_chances(at: int) -> bool:
        return any(re.search(r"%|/|\d in ", row.cells[at]) for row in rows[:100])

    named = [at for at in columns if may_name_weights(names[at])]
    found = (
        [at for at in named if at in numeric and not names_running_total(names[at])]
        or [at for at in numeric if names_running_total(names[at])]
        or named
        or [at for at in numeric if names_dice(names[at])]
        or [at for at in numeric if not any(names) and _has_ranges(rows, at)]
        or [at for at in numeric if has_chances(at)]
    )
    # Beside rolls and items, `weight` may be how heavy an item is.
    if all(names_weights(names[at]) for at in found) and len(names) > 2:
        found = sorted({*found, *(at for at in numeric if names_dice(names[at]))})
    if not found and not any(names):  # the plain form: a label and a weight, or weights alone
        is_plain = len(names) <= 2 and (columns[-1] in numeric or not numeric)
        found = columns[-1:] * is_plain
    elif not found and len(numeric) == 1 and words_of(names[numeric[0]]) in ("count", "copies"):
        found = numeric
    if len(found) != 1:
        raise AmbiguousTable(
            f"{grid.name}: no column plainly has the weights. They could be in "
            f"{listed(names, found or numeric or columns)}.",
            f"Name the column with --weight, and add {READ_AS} if it holds no plain weights. Say "
            "--table all if one table goes on in further columns, or --read-as equal if all rows "
            "are as likely.",
            "Head one column weight or chance.",
        )
    name, words = names[found[0]], set(words_of(names[found[0]]).split())
    is_plain = names_weights(name) or names_running_total(name) or has_chances(found[0])
    if words & set(_WEIGHT_WORDS) and not is_plain:
        raise AmbiguousTable(
            f"{grid.name}: the column {name!r} may not hold plain weights.",
            f"If it does, say --weight {found[0] + 1}. If not, add {READ_AS} too.",
            "If it does, call it weight.",
        )
    return found[0]


def _own_columns(names: Sequence[str], weights_at: int) -> range:
    """The columns of the table that holds `weights_at`, where several stand side by side.

    Each table is assumed to have its weights as far from its left edge as the first table does.
    """
    is_alike = names_dice if names_dice(names[weights_at]) else may_name_weights
    alike = [at for at, name in enumerate(names) if is_alike(name)]
    if weights_at not in alike or any(b - a == 1 for a, b in pairwise(alike)):
        return range(len(names))
    ends = (at - alike[0] for at in alike if at > weights_at)
    return range(weights_at - alike[0], next(ends, len(names)))


def label_column(
    grid: Grid, names: Sequence[str], rows: Sequence[Row], wanted: str | None, weights_at: int
) -> int | None:
    """The column of labels. It prefers the weights' own table to one beside it, and text to
    numbers.
    """
    if wanted is not None:
        return _chosen(grid, names, wanted)

    def rank(at: int) -> tuple[float, ...]:
        cells, name = {row.cells[at] for row in rows[:1000]}, words_of(names[at])
        gaps = abs(grid.columns[at] - grid.columns[weights_at]) - abs(at - weights_at)
        return (
            *(at in own, not gaps, not is_numeric(rows, at), name in LABEL_WORDS),
            *(_has_word(name, LABEL_WORDS), name not in _NUMBERING or not any(names)),
            len(cells) * ("" not in cells),
        )

    own = _own_columns(names, weights_at)
    columns = (at for at in range(len(names)) if at != weights_at and names[at] != SOURCE)
    return max(columns, key=rank, default=None)
