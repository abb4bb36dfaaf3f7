"""Reads a slot from a TOML file, which holds its reels, pays and lines or names their tables."""

import re
import runpy
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from oddsmith.errors import InputError, suggestion
from oddsmith.settings import Section
from oddsmith.slots.rules.reel_tables import (
    Pay,
    read_lines,
    read_pays,
    read_stop_weights,
    read_strips,
    without_notes,
)
from oddsmith.slots.rules.settings import FREE_KEYS, KEYS
from oddsmith.slots.rules.validation import BET_KEYS, declared_symbols
from oddsmith.slots.rules.values import unknown_symbol
from oddsmith.tables.formats import read_grid
from oddsmith.tables.grid import Grid

# Where symbols are named: in these keys' values, and in those keys' own keys.
_SYMBOLS = ("symbol", "symbols", "wild", "wild_except", "scatter", "blanks", "expanding_symbol")
_BY_SYMBOL = ("wild", "cells", "full_screen", "exempt", "expanding_symbol", "scatter_pays")
_FUNCTIONS = ("window", "change", "evaluate", "play", "random_multiplier")


class Names:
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


def read_settings(path: Path) -> tuple[dict[str, Any], list[str]]:
    """The keywords of `Slot` that a game's file gives, and remarks on how it was read."""
    file = Section.read(path, (*KEYS, "first_row"))
    file.get("rows", int | list | dict, "the height of the window, or a list of each reel's")
    names = _names_of(file)
    settings, notes = _settings(file, names, {})
    for name, table in file.get(
        "bets", dict, "a table of bets, each headed [bets.NAME]", {}
    ).items():
        bet = file.part(f"bet {name}", table, (*BET_KEYS, "first_row"))
        settings["bets"][name] = _settings(bet, names, settings)[0]
    settings["name"] = file.get("name", str, "text", path.stem)
    return settings, notes


def names_in(path: Path) -> Names:
    """What a game's file calls each symbol."""
    file = Section.read(path, (*KEYS, "first_row"))
    _settings(file, names := _names_of(file), {})
    return names


def _names_of(file: Section) -> Names:
    return Names(_pays(file) if "pays" in file or "evaluate" not in file else [])


def _settings(
    section: Section, names: Names, game: dict[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """The settings of the game, or of a part that overrides some of `game`."""
    table, notes = {key: it for key, it in section.table.items() if key != "first_row"}, []
    section.get("blanks", list, "a list of symbols", None)
    for key in ("wild", "blanks", "scatter"):
        given = section.get(key, str | int | list | dict, "a symbol, or several", [])
        for name in given if isinstance(given, list | dict) else [given]:
            names.declare(name)
    for name in declared_symbols(table):
        names.declare(name)
    settings = {key: _resolved(section, names, key, value) for key, value in table.items()}
    if "pays" in section:
        settings["pays"] = {names.declare(pay.names[0]): pay.prizes for pay in _pays(section)}
        notes = _move_scatter_rows(section, settings, game | settings)
    rows, reels = (game | settings).get("rows"), game.get("reels")
    settings |= _strips(section, names, len(reels) if isinstance(reels, list) else 0)
    if not game and not {"reels", "cells", "window"} & settings.keys():
        section.get("reels", list, "the name of a file, or a list of reels")
    if "lines" in section:
        reels = (game | settings).get("reels") or rows
        settings["lines"] = _lines(section, len(reels) if isinstance(reels, list) else 0, rows)
    if "free_spins" in section:
        feature = section.part("free_spins", table["free_spins"], FREE_KEYS)
        settings["free_spins"] = _settings(feature, names, game | settings)[0]
    return settings, notes


def _resolved(section: Section, names: Names, key: str, value: Any) -> Any:
    """A value with its symbols under their names in the pay table, and its functions loaded."""

    def found(name: Any) -> Any:
        return names.find(name) if names.knows(str(name)) else name

    if key in ("pays", "reels", "weights", "lines", "free_spins", "bets"):
        return dict(value) if isinstance(value, dict) else value
    if isinstance(value, list):
        return [_resolved(section, names, key, each) for each in value]
    if isinstance(value, dict):
        is_by_count = key == "scatter_pays" and not isinstance(section.table.get("scatter"), list)
        if key in _BY_SYMBOL and not is_by_count:
            return {found(name): each for name, each in value.items()}
        are_names = key in ("bonus", "groups")
        return {it: _resolved(section, names, "" if are_names else it, value[it]) for it in value}
    if key in _FUNCTIONS and isinstance(value, str):
        return _function(section, key, value)
    return found(value) if key in _SYMBOLS else value


def _function(section: Section, key: str, target: str) -> Any:
    file, _, name = target.rpartition(":")
    if not file or not name.isidentifier():
        raise section.error(f'{key} is {target!r:.60}, but must be like "features.py:function".')
    try:
        defined = runpy.run_path(
            str((section.folder / file).absolute()), run_name="oddsmith_features"
        )
    except (Exception, SystemExit) as error:
        raise section.error(
            f"{file} could not be loaded. {type(error).__name__}: {error}"
        ) from None
    if not callable(defined.get(name)):
        known = (it for it in defined if callable(defined[it]))
        raise section.error(f"{file} has no function {name!r}. {suggestion(name, known)}")
    return defined[name]


def _move_scatter_rows(file: Section, settings: dict[str, Any], game: dict[str, Any]) -> list[str]:
    """Take the rows of scatters out of the pay table, and into `scatter_pays`."""
    scatter, wild, notes = game.get("scatter"), game.get("wild"), []
    for name in scatter if isinstance(scatter, list) else [scatter]:
        if isinstance(row := settings["pays"].get(str(name)), dict) and any(row.values()):
            if "scatter_pays" in file:
                if name in (wild if isinstance(wild, list | dict) else [wild]):
                    continue  # the row is what it pays on a line, as a wild
                raise file.error(f"{name} has prizes in both pays and scatter_pays. Keep one.")
            others = settings.get("scatter_pays", {})
            settings["scatter_pays"] = others | {name: row} if isinstance(scatter, list) else row
            settings["pays"][name] = {}
            notes.append(f"The prizes of the scatter {name} are read as total bets, not credits.")
    return notes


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


def _strips(section: Section, names: Names, paid_reels: int) -> dict[str, Any]:
    """A section's reels and weights, where it has them."""
    reels = weights = None
    if "reels" in section:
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
        weights, count = section.table["weights"], len(reels) if reels else paid_reels
        if _names_a_table(weights):
            weights = _table(
                section, "weights", lambda grid, mark: read_stop_weights(grid, count, mark)
            )
    return {key: it for key, it in (("reels", reels), ("weights", weights)) if it is not None}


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
