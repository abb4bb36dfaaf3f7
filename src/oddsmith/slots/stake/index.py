"""Reads `index.json`, which lists a game's modes."""

import json
from pathlib import Path
from typing import NamedTuple

from oddsmith.errors import InputError, suggestion
from oddsmith.settings import Section
from oddsmith.slots.rules.values import amount


class BetMode(NamedTuple):
    """One way to bet on the game."""

    name: str
    cost: float  # in base bets
    books: Path
    weights: Path  # its lookup table


def is_index(path: Path) -> bool:
    return path.name.lower() == "index.json" or (path / "index.json").is_file()


def read_index(path: Path) -> list[BetMode]:
    """`path` is the index, or its folder."""
    path = path / "index.json" if path.is_dir() else path
    try:
        record = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    file, modes = Section(str(path), record, record, path.parent), []
    for number, table in enumerate(file.get("modes", list, "a list of modes"), 1):
        mode = file.part(f"mode {number}", table, table)
        cost = mode.get("cost", int | float, "a number of base bets")
        amount(f"{mode.where}: cost", cost, is_positive=True)
        modes.append(
            BetMode(mode.get("name", str, "text"), cost, mode.path("events"), mode.path("weights"))
        )
    if not modes or len({each.name for each in modes}) < len(modes):
        raise file.error("it needs one mode or more, each with a name of its own.")
    return modes


def chosen_mode(path: Path, name: str | None) -> BetMode:
    """The mode of that name, or by default the cheapest."""
    modes = {each.name: each for each in read_index(path)}
    if name is not None and name not in modes:
        raise InputError(f"{path} has no mode {name!r}. {suggestion(name, modes)}")
    return min(modes.values(), key=lambda each: each.cost) if name is None else modes[name]
