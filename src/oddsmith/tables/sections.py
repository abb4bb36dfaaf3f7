"""Picks one table out of several in a file.

The tables may be stacked under their own titles or headers, named in a column such as `Boss`, or
kept in several lists of a JSON file.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from typing import TypeVar

from oddsmith.errors import InputError, suggestion
from oddsmith.tables.grid import AmbiguousTable, Grid, Row
from oddsmith.tables.layout import SOURCE, has_number, is_header, is_numeric, is_title, words_of

Part = TypeVar("Part")

ALL = "all"
_GROUPS = {  # a column with such a name separates tables, even if no label repeats
    *("table", "pool", "group", "boss", "monster", "enemy", "mob", "npc", "chest"),
    *("box", "banner", "zone", "area", "biome", "source", "mode", "difficulty"),
}


def unfolded(grid: Grid, wanted: str | None) -> Grid:
    """With `--table all`, stack side-by-side blocks that repeat the header into one table."""
    header = next(filter(is_header, grid.rows), None) if wanted == ALL else None
    names = header.cells if header else []
    widths = (it for it in range(2, len(names)) if names == names[:it] * (len(names) // it))
    if not header or not (width := next(widths, None)):
        return grid
    below = grid.rows[grid.rows.index(header) + 1 :]
    starts = range(0, len(names), width)
    rows = (Row(row.number, row.cells[at : at + width]) for at in starts for row in below)
    return grid.with_rows([Row(header.number, names[:width]), *rows])


def stacked(grid: Grid, wanted: str | None) -> tuple[Grid, str | None]:
    """Pick the wanted table from tables that stand one above another.

    Returns the grid, and `wanted` again if it is still to be looked for in a column, or else None.
    """
    starts, is_after_data = [0], False
    for at, row in enumerate(grid.rows):
        if is_after_data and is_header(row):
            starts.append(next(it for it in range(at, 0, -1) if not is_title(grid.rows[it - 1])))
            is_after_data = False
        is_after_data = is_after_data or (has_number(row) and not is_title(row))
    if len(starts) == 1:
        return _under_one_header(grid, wanted)
    parts = [grid.rows[start:stop] for start, stop in zip(starts, [*starts[1:], None], strict=True)]
    if not any(map(is_header, parts[0])) and len(parts[0]) == 1:  # a title such as `Loot, 2026`
        return stacked(grid.with_rows(grid.rows[1:]), wanted)
    titles = [next(filter(None, it[0].cells)) if is_title(it[0]) else "" for it in parts]
    is_titled = all(titles) and len(set(titles)) == len(titles)
    names = titles if is_titled else [str(number) for number in range(1, len(parts) + 1)]
    headers = [row for row in grid.rows if is_header(row)]
    if wanted == ALL and all(row.cells == headers[0].cells for row in headers):
        data = (row for row in grid.rows if row not in headers and not is_title(row))
        return grid.with_rows([headers[0], *data]), ALL
    where = f"under the headers in rows {', '.join(str(row.number) for row in headers[:20])}"
    return grid.with_rows(_picked(grid, dict(zip(names, parts, strict=True)), wanted, where)), None


def _under_one_header(grid: Grid, wanted: str | None) -> tuple[Grid, str | None]:
    """Pick the rows under the title `wanted`, where several tables share one header.

    A lone label counts as a title only if the user names it, as it could be an item without a
    weight.
    """
    for at, row in enumerate(grid.rows) if wanted else ():
        if is_title(row) and str(wanted).casefold() in map(str.casefold, row.cells):
            below = [*takewhile(lambda each: not is_title(each), grid.rows[at + 1 :])]
            return grid.with_rows([*filter(is_header, grid.rows[:at]), *below]), None
    return grid, wanted


def grouped(
    grid: Grid,
    names: Sequence[str],
    rows: list[Row],
    used: tuple[int, int | None],
    wanted: str | None,
) -> list[Row]:
    """The rows of the wanted table, where a column such as `Boss` says which table a row is in.

    `used` holds the columns of the weights and the labels, which cannot be that column.
    """
    others = () if wanted == ALL else (at for at in range(len(names)) if at not in used)
    found: dict[int, dict[str, list[Row]]] = {}
    for column in others:
        groups, name = defaultdict[str, list[Row]](list), ""
        for row in rows:
            # An empty cell continues the group above.
            groups[name := row.cells[column] or name].append(row)
        if wanted is not None and wanted.casefold() in map(str.casefold, groups):
            found = {column: groups}
            break
        if len(groups) > 1 and (
            names[column] == SOURCE or _divides(names, rows, groups, column, used[1])
        ):
            found[column] = groups
    for column, parts in found.items():
        return _picked(grid, parts, wanted, f"by the column {names[column] or column + 1!r}")
    if wanted not in (None, ALL):
        raise InputError(f"{grid.name} has no table {wanted!r}, in a title or in a column.")
    return rows


def _divides(
    names: Sequence[str],
    rows: list[Row],
    groups: dict[str, list[Row]],
    column: int,
    label: int | None,
) -> bool:
    """Whether a column separates tables, judging by its name or by labels that repeat across it.

    A numeric column to the right of the labels never does.
    """
    if (
        label is None
        or len(groups) == len(rows) > 2
        or (column > label and is_numeric(rows, column))
    ):
        return False
    if not _GROUPS.isdisjoint(words_of(names[column]).split()):
        return True
    within = sum(len({row.cells[label] for row in each}) for each in groups.values())
    return within > len({row.cells[label] for row in rows})


def _picked(grid: Grid, parts: dict[str, Part], wanted: str | None, where: str) -> Part:
    if wanted is None:
        shown = ", ".join(map(repr, [*parts][:20])) + ", ..." * (len(parts) > 20)
        raise AmbiguousTable(
            f"{grid.name} seems to hold {len(parts)} tables, {where}: {shown}.",
            f"Pick one with --table, or say --table {ALL} if they are one.",
            "Keep one table in the file.",
        )
    for name, part in parts.items():
        if name.casefold() == wanted.casefold():
            return part
    if wanted.isdecimal() and 1 <= int(wanted) <= len(parts) and not any(map(str.isdecimal, parts)):
        return [*parts.values()][int(wanted) - 1]
    raise InputError(f"{grid.name} has no table {wanted!r}. {suggestion(wanted, [*parts][:20])}")
