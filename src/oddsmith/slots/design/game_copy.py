"""Writes a copy of a game's file with other strips or weights, and of the tables that hold them.

Comments, headers, notes, codes for symbols and the order of everything stay as the user had them.
No file is ever replaced.
"""

import csv
import io
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit

from oddsmith import storage
from oddsmith.slots.rules.game_file import names_in
from oddsmith.slots.rules.reel_tables import Places, places_of, without_notes
from oddsmith.tables.formats import decoded, encoding_of, read_grid
from oddsmith.tables.grid import Grid

Cells = dict[tuple[int, int], Any]  # by row and column of the file, both from 0


def unused_name(path: Path, label: str) -> Path:
    """Such as reels-96.csv, or reels-96-2.csv if that exists."""
    labels = (label if at == 1 else f"{label}-{at}" for at in count(1))
    return next(it for each in labels if not (it := path.with_stem(f"{path.stem}-{each}")).exists())


def write_copy(game: Path, label: str, changes: Mapping[bool, Mapping[str, Any]]) -> list[Path]:
    """`changes` has the new settings of the paid game, under False, and of its free spins.

    Returns the files written, with the game's first.
    """
    document, names, written = tomlkit.parse(game.read_text("utf-8-sig")), names_in(game), []
    for is_free, settings in changes.items():
        section: Any = document["free_spins"] if is_free else document
        for key, new in settings.items():
            holder = key if key in section or not _file_in(section.get("reels")) else "reels"
            places = grid = None
            if file := _file_in(given := section.get(holder)):
                options = {} if isinstance(given, str) else given
                grid = read_grid(game.parent / file, options.get("sheet"), options.get("encoding"))
                places = places_of(
                    without_notes(grid), names.knows if holder == "reels" else None, len(new)
                )
            columns = places and (places.weights if holder != key else places.reels)
            if not (grid and places and columns and file):
                section[key] = _inline(section.get(key), new, names)
                continue
            cells = _cells(grid, places, columns, new, names if key == "reels" else None)
            copy = _write_table(game.parent / file, options, grid, cells, label)
            if copy.suffix != Path(file).suffix:
                given = ""
            name = (Path(file).parent / copy.name).as_posix()
            section[holder] = name if isinstance(given, str) else _with(given, "file", name)
            written.append(copy)
    if "name" in document:
        document["name"] = f"{document['name']} {label}"
    storage.write_whole(copy := unused_name(game, label), tomlkit.dumps(document).encode())
    return [copy, *written]


def _file_in(value: Any) -> str | None:
    file = value.get("file") if isinstance(value, dict) else value
    return str(file) if isinstance(file, str) else None


def _with(table: Any, key: Any, value: Any) -> Any:
    table[key] = value
    return table


def _inline(old: Any, new: Any, names: Any) -> Any:
    """The new value, written into the old one so that its layout stays."""
    if isinstance(old, dict):
        for name in old:
            _with(old, name, new.get(names.find(name), 0))
        return old
    if isinstance(old, list) and isinstance(new[0], list | dict):
        for at, each in enumerate(new):
            _with(old, at, _inline(old[at], each, names))
        return old
    if isinstance(old, list):
        spelling = {names.find(it): it for it in old} if isinstance(new[0], str) else {}
        old[: len(new)] = [spelling.get(each, each) for each in new[: len(old)]] + old[
            len(old) : len(new)
        ]
        del old[len(new) :]
        old.extend(spelling.get(each, each) for each in new[len(old) :])
        return old
    return tomlkit.item(new).multiline(True)


def _cells(
    grid: Grid, places: Places, columns: Sequence[int], new: Sequence[Sequence[Any]], names: Any
) -> Cells:
    """A longer reel goes on below the last row, and a shorter one ends in empty cells."""
    last = max(row.number for row in grid.rows)
    rows = [row.number - 1 for row in places.rows] + [
        *range(last, last + max(map(len, new)) - len(places.rows))
    ]
    cells: Cells = {}
    for column, items in zip(columns, new, strict=True):
        old = [row.cells[column] for row in places.rows]
        spelling = {names.find(it): it for it in reversed(old) if it} if names else {}
        for stop, row in enumerate(rows):
            was, now = (
                old[stop] if stop < len(old) else "",
                items[stop] if stop < len(items) else "",
            )
            if (names.find(was) if names and was else was) != str(now):
                cells[row, grid.columns[column]] = spelling.get(now, now)
    first = places.rows[0].cells[0]
    for stop, row in enumerate(rows) if places.is_numbered and first.isdecimal() else ():
        if not len(places.rows) > stop < max(map(len, new)):
            cells[row, grid.columns[0]] = int(first) + stop if stop >= len(places.rows) else ""
    return cells


def _write_table(
    path: Path, options: Mapping[str, Any], grid: Grid, cells: Cells, label: str
) -> Path:
    """A format that cannot be edited, such as .ods, becomes CSV with the same cells."""
    if path.suffix.lower() == ".xlsx":
        data = _edited_workbook(path, options.get("sheet"), grid, cells)
    elif grid.separator and path.suffix.lower() not in (".gz", ".zst"):
        encoding = encoding_of(original := path.read_bytes(), options.get("encoding"))
        text = decoded(path, original, options.get("encoding"))
        data = _edited_text(text, grid.separator, cells).encode(encoding)
    else:
        shift = int(grid.rows[0].number == 0)  # the names of the columns of JSON or Parquet
        kept = {
            (it.number - 1, at): cell
            for it in grid.rows
            for at, cell in zip(grid.columns, it.cells, strict=True)
        }
        moved = {(row + shift, at): cell for (row, at), cell in (kept | cells).items()}
        path, data = (
            path.with_name(f"{path.name.partition('.')[0]}.csv"),
            _edited_text("", ",", moved).encode(),
        )
    storage.write_whole(copy := unused_name(path, label), data)
    return copy


def _edited_text(text: str, separator: str, cells: Cells) -> str:
    """Only the lines that change are written anew."""
    ending, lines = (
        "\r\n" if "\r\n" in text else "\n",
        io.StringIO(text, newline=None).read().split("\n"),
    )
    width = 1 + max((column for _, column in cells), default=0)
    for row in sorted({row for row, _ in cells}):
        lines += [""] * (row + 2 - len(lines))
        old = next(csv.reader([lines[row]], delimiter=separator))
        new = [cells.get((row, at), it) for at, it in enumerate(old + [""] * (width - len(old)))]
        csv.writer(line := io.StringIO(), delimiter=separator, lineterminator="").writerow(new)
        lines[row] = line.getvalue() if any(new) else ""
    return ending.join(lines).rstrip("\r\n") + ending


def _edited_workbook(path: Path, sheet: str | None, grid: Grid, cells: Cells) -> bytes:
    """Formulas become their values, since openpyxl cannot store both."""
    import openpyxl

    book = openpyxl.load_workbook(path, data_only=True)
    pages = [it for it in book.worksheets if not sheet or it.title.casefold() == sheet.casefold()]
    page = next(
        it
        for it in pages
        if (it.cell(grid.rows[-1].number, 1).row <= it.max_row and it.sheet_state == "visible")
        or sheet
    )
    for (row, column), value in cells.items():
        cell = page.cell(row + 1, column + 1)
        cell.value = (
            int(value)
            if str(value).isdecimal() and str(int(value)) == str(value)
            else value or None
        )
        cell.data_type = "s" if isinstance(cell.value, str) else cell.data_type  # never a formula
    book.save(file := io.BytesIO())
    return file.getvalue()
