"""A slot's own strips, pays, lines and rules, laid out as its game file reads them."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from oddsmith.slots.presentation.cells import Cell, Table
from oddsmith.slots.rules.definition import Mode, Rules
from oddsmith.slots.sheets.slot_sheet import SlotLike

_CONVENTIONS = (
    "A reel shows its stop in the top row and the following stops below, wrapping around. Rows "
    "and stops count from 0. Pays are in credits, and a count with no prize pays as the next "
    "lower one. Scatters, jackpots and the cap are in total bets. oddsmith's manual defines each "
    "rule."
)


def game_tables(slot: SlotLike) -> list[Table]:
    rules, reels = slot.rules, range(1, len(slot.rules.rows) + 1)
    settings = {"cost": rules.cost / rules.price, **slot.settings}
    rows = [[Cell(key), Cell(value)] for key, value in _flattened(settings, "")]
    rows += [[Cell("bet played"), Cell(slot.bet_name)]] if slot.bet_name else []
    counts = sorted({count for prizes in rules.pays.values() for count in prizes})
    pays = [
        [Cell(name), *(Cell(rules.pays.get(at, {}).get(count, ""), 4) for count in counts)]
        for at, name in enumerate(rules.symbols)
    ]
    tables = [
        Table("Rules", ("key", "value"), [*rows, [Cell("conventions"), Cell(_CONVENTIONS)]]),
        *(
            _strips(title, rules, mode)
            for title, mode in zip(("Reels", "Free reels"), rules.modes, strict=False)
        ),
        Table("Pays", ("Symbol", *(f"X{count}" for count in counts)), pays if counts else []),
        Table(
            "Lines",
            ("Line", *(f"Reel {reel}" for reel in reels)),
            [[Cell(number), *map(Cell, line)] for number, line in enumerate(rules.lines, 1)],
        ),
        Table("Functions", ("code",), [[Cell(line)] for line in _sources(slot.settings)]),
    ]
    return [table for table in tables if table.rows]


def _strips(title: str, rules: Rules, mode: Mode) -> Table:
    is_weighted = any(set(weights) != {1} for weights in mode.weights)
    header, columns = ["Stop"], list[list[Any]]()
    for number, (reel, weights) in enumerate(zip(mode.reels, mode.weights, strict=True), 1):
        header += [f"Reel {number}", f"Weight {number}"][: 1 + is_weighted]
        columns += [[rules.symbols[each] for each in reel]] + [[*weights]] * is_weighted
    stops = enumerate(zip_longest(*columns, fillvalue=""))
    return Table(title, header, [[Cell(stop), *map(Cell, row)] for stop, row in stops])


def _flattened(settings: Mapping[Any, Any], prefix: str) -> Iterator[tuple[str, str]]:
    """Each setting under its dotted key, except the tables that have worksheets of their own."""
    for key, value in settings.items():
        if prefix in ("", "free_spins.") and key in ("reels", "weights", "pays", "lines"):
            continue
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", _written(value)


def _written(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    if callable(value):
        return f"the function {getattr(value, '__name__', '')}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _sources(settings: Mapping[Any, Any]) -> Iterator[str]:
    """The lines of each function's own code, where Python has kept them."""
    for value in settings.values():
        if isinstance(value, Mapping):
            yield from _sources(value)
        elif callable(value):
            with suppress(OSError, TypeError):
                yield from [*inspect.getsource(value).splitlines(), ""]
