"""Reads a slot from a TOML file, which holds its reels, pays and lines or names their tables."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar, cast

from oddsmith.errors import InputError
from oddsmith.settings import Section
from oddsmith.slots.reel_tables import (
    Pay,
    read_lines,
    read_pays,
    read_stop_weights,
    read_strips,
    without_notes,
)
from oddsmith.slots.rules import FreeSpins
from oddsmith.slots.validation import unknown_symbol
from oddsmith.tables.formats import read_grid
from oddsmith.tables.grid import Grid

_AS_GIVEN = ("ways", "cost", "wild_multiplier", "wilds_multiply", "scatter_pays")
_KEYS = (
    *("name", "reels", "weights", "rows", "lines", "first_row", "pays", "wild", "scatter"),
    *("blanks", "free_spins", *_AS_GIVEN),
)


class _Names:
    """Finds a symbol by its name or its code, ignoring letter case where that is unambiguous."""

    def __init__(self, pays: Iterable[Pay]) -> None:
        self._exact: dict[str, set[str]] = {}
        self._folded: dict[str, set[str]] = {}
        for pay in pays:
            for name in pay.names:
                self._add(name, pay.names[0])

    def _add(self, name: str, symbol: str) -> None:
        self._exact.setdefault(name, set()).add(symbol)
        self._folded.setdefault(name.casefold(), set()).add(symbol)

    def knows(self, name: str) -> bool:
        return name.casefold() in self._folded

    def find(self, given: Any) -> str:
        name = str(given)
        if not self.knows(name):
            raise InputError(unknown_symbol(name, self._exact))
        if len(symbols := self._exact.get(name) or self._folded[name.casefold()]) > 1:
            raise InputError(f"{name!r} could be {' or '.join(sorted(symbols))}. Rename one.")
        return next(iter(symbols))

    def declare(self, given: Any) -> str:
        """Add and find a wild, a scatter or a blank, which need no row in the pay table."""
        if not self.knows(name := str(given)):
            self._add(name, name)
        return self.find(name)


Made = TypeVar("Made")


def read_slot(path: str | os.PathLike[str], make: Callable[..., Made]) -> Made:
    """Read a game's file, and pass its settings as keywords to `make`, the class `Slot`."""
    file, notes = Section.read(Path(path), _KEYS), []
    listed = _pays(file)
    names, pays = _Names(listed), {pay.names[0]: pay.prizes for pay in listed}
    settings = {key: file.table[key] for key in _AS_GIVEN if key in file}

    wild = file.get("wild", str | int | list | dict, "a symbol, or several", None)
    if isinstance(wild, dict):
        wild = {names.declare(name): times for name, times in wild.items()}
    elif wild is not None:
        wild = [names.declare(name) for name in (wild if isinstance(wild, list) else [wild])]
    blanks = [names.declare(name) for name in file.get("blanks", list, "a list of symbols", [])]
    if (scatter := file.get("scatter", str | int, "a symbol", None)) is not None:
        scatter = names.declare(scatter)
        if isinstance(row := pays.get(scatter), dict) and any(row.values()):
            if "scatter_pays" in file:
                raise file.error(f"{scatter} has prizes in both pays and scatter_pays. Keep one.")
            settings["scatter_pays"], pays[scatter] = row, {}
            notes.append(
                f"The prizes of the scatter {scatter} are read as total bets, not credits."
            )

    rows = file.get("rows", int | list, "the height of the window, or a list of each reel's")
    strips = _strips(file, names)
    if "free_spins" in file:
        feature = file.part("free_spins", file.table["free_spins"], FreeSpins.__dataclass_fields__)
        settings["free_spins"] = feature.table | _strips(feature, names, len(strips["reels"]))
    lines = _lines(file, len(strips["reels"]), rows) if "lines" in file else None
    name = file.get("name", str, "text", Path(path).stem)
    try:
        slot: Any = make(
            name=name,
            rows=rows,
            lines=lines,
            pays=pays,
            wild=wild,
            scatter=scatter,
            blanks=blanks,
            **strips,
            **settings,
        )
    except InputError as error:
        raise file.error(str(error)) from None
    slot.notes, slot.__file__ = tuple(notes), os.path.abspath(path)
    return cast(Made, slot)


def _names_a_table(value: Any) -> bool:
    return isinstance(value, str) or (
        isinstance(value, dict) and isinstance(value.get("file"), str)
    )


def _table(section: Section, key: str, read: Callable[[Grid, str | None], Any]) -> Any:
    value = section.table[key]
    given = {"file": value} if isinstance(value, str) else value
    part = section.part(key, given, ("file", "sheet", "encoding", "decimal"))
    sheet, encoding, decimal = (
        part.get(each, str, "text", None) for each in ("sheet", "encoding", "decimal")
    )
    try:
        return read(without_notes(read_grid(part.path("file"), sheet, encoding)), decimal)
    except InputError as error:  # the reader's advice names options of `oddsmith sample`
        advice = rf'{key} = {{ file = "...", \1 = "..." }}'
        text = re.sub(r"--(sheet|encoding|decimal)( \. or --decimal ,)?", advice, str(error))
        raise InputError(text) from None


def _pays(file: Section) -> list[Pay]:
    given = file.get("pays", str | dict, "the name of a file, or a table of symbols")
    if _names_a_table(given):
        return list(_table(file, "pays", read_pays))
    return [Pay([name], prizes) for name, prizes in given.items()]


def _strips(section: Section, names: _Names, paid_reels: int | None = None) -> dict[str, Any]:
    """A section's reels and weights. Free spins, which pass `paid_reels`, may have neither."""
    reels = weights = None
    if "reels" in section or paid_reels is None:
        reels = section.get("reels", str | dict | list, "the name of a file, or a list of reels")
    if _names_a_table(reels):
        reels, weights = _table(
            section, "reels", lambda grid, mark: read_strips(grid, names.knows, names.find, mark)
        )
    elif isinstance(reels, list) and all(isinstance(reel, list) for reel in reels):
        reels = [[names.find(it) if names.knows(str(it)) else it for it in reel] for reel in reels]
    if "weights" in section:
        if weights:
            raise section.error(
                "weights are given both in the table of reels and by the key weights. Keep one."
            )
        weights, count = section.table["weights"], len(reels) if reels else paid_reels or 0
        if _names_a_table(weights):
            weights = _table(
                section, "weights", lambda grid, mark: read_stop_weights(grid, count, mark)
            )
    return {"reels": reels, "weights": weights}


def _lines(file: Section, reels: int, rows: Any) -> Any:
    """The file's lines, converted so that the window's rows count from 0."""
    lines = file.get("lines", str | dict | list, "the name of a file, or a list of lines")
    if (first := file.get("first_row", int, "0 or 1", None)) not in (None, 0, 1):
        raise file.error(f"first_row is {first}, but must be 0 or 1.")
    heights = rows if isinstance(rows, list) else [rows] * reels
    if is_table := _names_a_table(lines):
        lines = _table(file, "lines", lambda grid, _: read_lines(grid, reels))
    try:
        cells = [
            (number, row, row - height)
            for number, line in enumerate(lines, 1)
            for row, height in zip(line, heights, strict=False)
        ]
    except TypeError:
        return lines  # they are malformed, which `Slot` reports
    if first is None and is_table and all(row for _, row, _ in cells):
        if all(below < 0 for _, _, below in cells):
            raise file.error(
                "the rows of its lines could be counted from 0 or from 1. Say which, with "
                "first_row = 0 or first_row = 1."
            )
        first = 1
    for number, row, below in cells if first else ():
        if row < 1 or below > 0:
            raise file.error(
                f"Line {number} is outside the window: it has row {row}, and the rows are 1 to "
                f"{row - below}."
            )
    return [[row - 1 for row in line] for line in lines] if first else lines
