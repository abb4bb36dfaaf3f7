"""A slot's tables: its reel strips, its pays and its lines."""

import re
from collections.abc import Callable, Iterable
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from oddsmith.errors import InputError
from oddsmith.tables.grid import BLANKS, Grid, Row
from oddsmith.tables.layout import words_of
from oddsmith.tables.numbers import looks_numeric, read_numbers

Weights = list[list[int | Fraction]]

_COUNT = re.compile(r"(?:[x\u00d7]|pays?|count|k)? ?(\d+) ?(?:[x\u00d7]|of a kind|oak|kind|of)?")
_REEL = re.compile(r"((base|free|paid) )?(reel|r|strip|col|column|weights?|w)( ?\d+)?( .*)?")
_NUMBERING = {"#", "no", "stop", "stops", "pos", "position", "index", "line", "payline", "id"}
_NAMES = {
    "code",
    "id",
    "symbol",
    "symbols",
    "sym",
    "name",
    "symbol id",
    "symbol name",
    "symbol code",
}
_NOTES = {"note", "notes", "comment", "comments", "remark", "remarks", "description", "memo"}


class Pay(NamedTuple):
    """One symbol's row of the pay table."""

    names: list[str]  # the symbol's name, then any codes for it
    prizes: dict[int, int | Fraction]


class Places(NamedTuple):
    """Where a table keeps its stops."""

    rows: list[Row]
    reels: list[int]  # columns
    weights: list[int]
    is_numbered: bool  # whether the first column has the stops' numbers


def places_of(
    grid: Grid, is_known: Callable[[str], bool] | None, reels: int | None = None
) -> Places:
    """Without `is_known`, the table has weights in place of symbols, for so many `reels`."""
    header, rows, columns = _reel_columns(
        grid, is_known or looks_numeric, None if is_known else reels
    )
    heavy = [
        at for at in columns if is_known and header and {"weight", "weights"} & _words(header, at)
    ]
    own = [at for at in columns if at not in heavy]
    if heavy and heavy != [at + 1 for at in own]:
        raise InputError(f"{grid.name}: either each reel is followed by its weights, or none is.")
    if header:
        _check_reel_order(grid, header, own)
    return Places(rows, own, heavy, 0 not in columns)


def without_notes(grid: Grid) -> Grid:
    """The grid without its comment lines, and with any column headed Notes left blank."""
    header = _untitled(grid := grid.uncommented())[0]
    notes = {at for at, cell in enumerate(header.cells) if words_of(cell) in _NOTES}
    if not notes:
        return grid
    return grid.with_rows(
        [
            Row(row.number, ["" if at in notes else cell for at, cell in enumerate(row.cells)])
            for row in grid.rows
        ]
    )


def read_pays(grid: Grid, decimal: str | None) -> list[Pay]:
    """Read a table with a row for each symbol and a column for each count."""
    rows = _untitled(grid)
    header, found = rows[0], [_COUNT.fullmatch(cell.lower()) for cell in rows[0].cells]
    counts = {column: int(match[1]) for column, match in enumerate(found) if match}
    others = [column for column in range(len(found)) if column not in counts]
    named = [column for column in others if words_of(header.cells[column]) in _NAMES]
    is_bare = all(header.cells[column].isdecimal() for column in counts)
    if not counts or not others or (is_bare and not named and header.cells[others[0]]):
        raise grid.error(header, "a pay table needs a header such as Symbol,X3,X4,X5.")
    if len(set(counts.values())) < len(counts):
        raise grid.error(header, "a count has two columns. Keep one.")
    named = sorted(named or others[:1], key=lambda at: bool({"code", "id"} & _words(header, at)))
    for column in others:
        if column not in named and any(looks_numeric(row.cells[column]) for row in rows[1:]):
            raise grid.error(
                header,
                f"the column {header.cells[column]!r} holds numbers, but is not a count such as "
                "X3. Rename or remove it.",
            )
    pays = {row.number: Pay([], {}) for row in rows[1:]}
    seen = set()
    for row in rows[1:]:
        pays[row.number].names.extend(filter(None, (grid.text(row, column) for column in named)))
        if not (names := pays[row.number].names) or names[0] in seen:
            raise grid.error(
                row,
                f"{names[0]!r} has two rows. Keep one." if names else "this row names no symbol.",
            )
        seen.add(names[0])
    # All cells are read as one column, so that the whole table decides the decimal mark.
    cells = [(row, at) for row in rows[1:] for at in counts if row.cells[at] not in BLANKS]
    numbers = read_numbers(
        grid, [Row(row.number, [row.cells[at]]) for row, at in cells], 0, decimal
    )
    for (row, at), number in zip(cells, numbers, strict=True):
        pays[row.number].prizes[counts[at]] = number.value
    return list(pays.values())


def read_strips(
    grid: Grid, is_known: Callable[[str], bool], symbol: Callable[[str], str], decimal: str | None
) -> tuple[list[list[str]], Weights | None]:
    """Read a table with a column for each reel, each perhaps followed by a column of weights.

    `symbol` gives the name of the symbol that a cell's text stands for.
    """
    rows, reels, heavy, _ = places_of(grid, is_known)

    def named(row: Row, column: int) -> str:
        text = grid.text(row, column)
        try:
            return symbol(text)
        except InputError as error:
            raise grid.error(row, f"{error} It is on reel {reels.index(column) + 1}.") from None

    strips = [[named(row, at) for row in _filled(grid, rows, at)] for at in reels]
    return strips, [_numbers(grid, rows, at, decimal) for at in heavy] or None


def read_stop_weights(grid: Grid, reels: int, decimal: str | None) -> Weights:
    """Read a table of weights with a column for each reel, laid out like the strips."""
    rows, columns, *_ = places_of(grid, None, reels)
    return [_numbers(grid, rows, at, decimal) for at in columns]


def read_lines(grid: Grid, reels: int) -> list[list[int]]:
    """Read a table with a row for each line, which may start with the line's number or name.

    The window's rows are returned as written, whether they count from 0 or from 1.
    """
    rows = _untitled(grid)
    width = len(rows[0].cells)
    if width - reels not in (0, 1):
        raise InputError(
            f"{grid.name} has {width} columns, but needs one for each of the {reels} reels, and "
            "may have one before them for the line's number."
        )
    first = rows[0].cells
    has_header = not any(map(looks_numeric, first[-reels:])) or (
        width > reels and words_of(first[0]) in {"", *_NUMBERING}
    )
    if width == reels and words_of(first[0]) in _NUMBERING:
        raise grid.error(rows[0], f"there are {reels} reels, but columns for {reels - 1}.")
    if has_header:
        _check_reel_order(grid, rows[0], range(width - reels, width))
    if width > reels and not (has_header and words_of(first[0]) in _NUMBERING):
        leftmost = [row.cells[0] for row in rows[has_header:]]
        is_repeated = all(map(looks_numeric, leftmost)) and len(set(leftmost)) < len(leftmost)
        if is_repeated or (has_header and _REEL.fullmatch(words_of(first[0]))):
            raise grid.error(
                rows[0],
                f"there are {reels} reels, but columns for {width}. If the first one names the "
                "lines, head it Line.",
            )
    for row in rows[has_header:]:
        for cell in (grid.text(row, at) for at in range(-reels, 0)):
            if not re.fullmatch(r"\d{1,6}(\.0+)?", cell):
                raise grid.error(row, f"{cell!r} is not a row of the window, such as 0, 1 or 2.")
    lines = [[int(float(cell)) for cell in row.cells[-reels:]] for row in rows[has_header:]]
    if not lines:
        raise InputError(f"{grid.name} has no lines under its header.")
    return lines


def _words(header: Row, column: int) -> set[str]:
    return set(re.findall(r"[^\W\d]+", words_of(header.cells[column])))


def _untitled(grid: Grid) -> list[Row]:
    """The grid's rows without any titles, which are leading rows with only one filled cell."""
    fuller = (at for at, row in enumerate(grid.rows) if sum(map(bool, row.cells)) > 1)
    return grid.rows[next(fuller, 0) :]


def _reel_columns(
    grid: Grid, is_known: Callable[[str], bool], reels: int | None = None
) -> tuple[Row | None, list[Row], list[int]]:
    """The header if there is one, the rows of stops, and all columns except the stop numbers."""
    rows = _untitled(grid)
    first = rows[0].cells
    for title in grid.rows[: -len(rows)]:
        if any(cell and is_known(cell) for cell in title.cells):
            raise grid.error(title, "only one reel has a stop here. Start all reels in one row.")
    is_labelled = words_of(first[0]) in _NUMBERING and not is_known(first[0])
    has_header = (
        is_labelled or rows[0].number == 0 or not any(map(is_known, filter(None, first[-2:])))
    )
    if has_header and not is_labelled and any(map(is_known, first[1:])) and rows[0].number:
        has_header = False  # read it as stops, so that an error names its unknown symbols
    if has_header and not is_labelled and rows[0].number and _is_like_stops(first):
        has_header = False
    if not has_header and len(first) > 2 and (_is_counting(first) or _is_counting(first[1:])):
        raise grid.error(
            rows[0],
            "this could be a header or the first stops. Put a header such as R1,R2,R3 at the top.",
        )
    header, rows = rows[0] if has_header else None, rows[has_header:]
    if not rows:
        raise InputError(f"{grid.name} has no stops under its header.")
    leftmost = [row.cells[0] for row in rows]
    if reels is not None:
        is_numbered = len(first) == reels + 1 and _is_counting(leftmost)
    elif header and (is_labelled or _REEL.fullmatch(words_of(first[0]))):
        is_numbered = is_labelled
    else:
        is_numbered = len(first) > 1 and _is_counting(leftmost)
        if is_numbered and all(map(is_known, leftmost)) and first[0]:
            raise InputError(
                f"{grid.name}: the first column could be stop numbers or a reel. Put a header "
                "such as Stop,R1,R2,R3 or R1,R2,R3 at the top."
            )
    if is_numbered:
        _check_stop_order(grid, rows)
    return header, rows, list(range(is_numbered, len(first)))


def _is_like_stops(cells: list[str]) -> bool:
    """Whether a row of unknown words is more likely mistyped symbols than a header."""
    words = [words_of(cell) for cell in cells if cell and not looks_numeric(cell)]
    if not words or any(_REEL.fullmatch(each) or each in _NAMES for each in words):
        return False
    return len(set(words)) < max(2, len(words))


def _check_stop_order(grid: Grid, rows: list[Row]) -> None:
    """Raise unless the stops are in order. Sorting a spreadsheet would change the game."""
    numbered = [row for row in rows if re.fullmatch(r"\d{1,9}(\.0+)?", row.cells[0])]
    for before, row in pairwise(numbered):
        if float(row.cells[0]) != float(before.cells[0]) + 1:
            raise grid.error(
                row,
                f"stop {row.cells[0]} follows stop {before.cells[0]}. Give every stop once, in "
                "order. If the rows are as you mean them, number them again.",
            )


def _check_reel_order(grid: Grid, header: Row, columns: Iterable[int]) -> None:
    names = [header.cells[at] for at in columns]
    numbers = [re.findall(r"\d{1,9}", name) for name in names]
    if all(len(each) == 1 for each in numbers) and all(
        _REEL.fullmatch(words_of(name)) for name in names
    ):
        for at, (before, after) in enumerate(pairwise(int(each[0]) for each in numbers)):
            if after != before + 1:
                raise grid.error(
                    header,
                    f"the column {names[at + 1]!r} follows {names[at]!r}. Give one set of reels, "
                    "from left to right, with none left out.",
                )


def _is_counting(cells: list[str]) -> bool:
    return any(cells == [str(n + start) for n in range(len(cells))] for start in (0, 1))


def _filled(grid: Grid, rows: list[Row], column: int) -> list[Row]:
    """The rows in which a column is filled. Raises if an empty cell comes before a filled one."""
    filled = [row for row in rows if row.cells[column]]
    for row, kept in zip(rows, filled, strict=False):
        if row is not kept:
            raise grid.error(
                row,
                f"column {grid.columns[column] + 1} is empty here, but goes on below. Fill the "
                "cell, or close the gap. An empty stop needs a symbol that is listed in blanks.",
            )
    return filled


def _numbers(grid: Grid, rows: list[Row], column: int, decimal: str | None) -> list[int | Fraction]:
    return [each.value for each in read_numbers(grid, _filled(grid, rows, column), column, decimal)]
