"""Writes a copy of a game's file with other strips or weights.

Comments, codes for symbols and the order of everything stay as the user had them. No file is ever
replaced.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit

from oddsmith import storage
from oddsmith.slots.rules.game_file import Names, names_in
from oddsmith.slots.rules.reel_tables import Places, places_of, without_notes
from oddsmith.tables.edited_copy import Cells, write_edited
from oddsmith.tables.formats import read_grid
from oddsmith.tables.grid import Grid


def write_copy(game: Path, label: str, changes: Mapping[bool, Mapping[str, Any]]) -> list[Path]:
    """`changes` has the new settings of the paid game, under False, and of its free spins.

    Returns the files written, with the game's first.
    """
    text = game.read_bytes().decode()  # `read_text` would change the ends of its lines
    document, names, written = tomlkit.parse(text.removeprefix("\ufeff")), names_in(game), []
    for is_free, settings in changes.items():
        section: Any = document["free_spins"] if is_free else document
        for key, new in settings.items():
            if table := _copied_table(game.parent, section, key, new, names, label):
                written.append(table)
            else:
                section[key] = _inline(section.get(key), new, names)
    if "name" in document:
        document["name"] = f"{document['name']} {label}"
    storage.write_whole(copy := storage.unused_name(game, label), tomlkit.dumps(document).encode())
    return [copy, *written]


def _copied_table(
    folder: Path, section: Any, key: str, new: Any, names: Names, label: str
) -> Path | None:
    """Copy the table that holds a key, if one does, and name the copy in `section`."""
    holder = key if key in section else "reels"  # weights may stand beside their reels
    given = (
        {"file": section[holder]} if isinstance(section.get(holder), str) else section.get(holder)
    )
    if not (isinstance(given, dict) and isinstance(given.get("file"), str)):
        return None
    file, sheet, encoding = Path(given["file"]), given.get("sheet"), given.get("encoding")
    grid = read_grid(folder / file, sheet, encoding)
    places = places_of(without_notes(grid), names.knows if holder == "reels" else None, len(new))
    if not (columns := places.reels if holder == key else places.weights):
        return None
    cells = _changed_cells(
        grid, places, dict(zip(columns, new, strict=True)), names if key == "reels" else None
    )
    copy = write_edited(folder / file, grid, cells, encoding, label)
    name = file.with_name(copy.name).as_posix()
    if isinstance(section[holder], str) or copy.suffix != file.suffix:
        section[holder] = name
    else:
        section[holder]["file"] = name
    return copy


def _changed_cells(
    grid: Grid, places: Places, new: Mapping[int, Sequence[Any]], names: Names | None
) -> Cells:
    """A longer reel goes on below the last row, and a shorter one ends in empty cells."""
    longest, end = max(map(len, new.values())), grid.rows[-1].number
    rows = [*(row.number - 1 for row in places.rows), *range(end, end + longest - len(places.rows))]
    cells: Cells = {}
    for column, items in new.items():
        old = [row.cells[column] for row in places.rows]
        for row, was, now in zip(
            rows, _padded(old, rows), _padded(_spelt(items, old, names), rows), strict=True
        ):
            if str(now) != was and not (
                names and was and now and names.find(was) == names.find(now)
            ):
                cells[row, grid.columns[column]] = now
    if places.is_numbered and (first := places.rows[0].cells[0]).isdecimal():
        for stop in range(min(longest, len(places.rows)), len(rows)):
            cells[rows[stop], grid.columns[0]] = int(first) + stop if stop < longest else ""
    return cells


def _padded(items: Sequence[Any], like: Sequence[Any]) -> list[Any]:
    return [*items, *[""] * (len(like) - len(items))]


def _spelt(items: Sequence[Any], old: Sequence[Any], names: Names | None) -> list[Any]:
    """Symbols as the old reel writes them, such as by their codes."""
    spelling = {names.find(each): each for each in reversed(old) if each != ""} if names else {}
    return [spelling.get(each, each) for each in items]


def _inline(old: Any, new: Any, names: Names) -> Any:
    """The new value, written into the old one so that its layout stays."""
    if old is None:
        return tomlkit.item(new).multiline(True)
    if isinstance(old, dict):
        old.update({name: new.get(names.find(name), 0) for name in old})
    elif isinstance(new[0], list | dict):
        for inner, each in zip(old, new, strict=True):
            _inline(inner, each, names)
    else:
        spelt = _spelt(new, old, names if isinstance(new[0], str) else None)
        for at, each in enumerate(spelt[: len(old)]):
            old[at] = each
        del old[len(spelt) :]
        old.extend(spelt[len(old) :])
    return old
