"""Checks the settings of a bonus game."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from oddsmith.errors import InputError, whole_number, yes_or_no
from oddsmith.slots.rules import values
from oddsmith.slots.rules.definition import Bonus, HoldAndWin, Pick, Wheel

_MOST_TURNS = 100
_COMMON = ("symbol", "trigger", "on_line")
_GAMES = {
    "wheel": ("turns",),
    "pick": ("turns", "safe"),
    "hold": ("chance", "respins", "full"),
    "play": (),
}


def checked_bonus(
    name: str, given: Any, symbols: Sequence[str], cells: int, bet: Fraction, credit: Fraction
) -> Bonus:
    """`bet` and `credit` are the worth of the two units in which prizes can be given."""
    where = f"The bonus {name}"
    kinds = [each for each in _GAMES if each in values.mapping(where, given, "settings to values")]
    if len(kinds) != 1:
        raise InputError(f"{where} needs exactly one of: {', '.join(_GAMES)}.")
    table = values.section(where, given, (*_COMMON, kinds[0], *_GAMES[kinds[0]]))
    if not {"symbol", "trigger"} <= table.keys():
        raise InputError(f"{where} needs a symbol, and a trigger: the least count that starts it.")
    trigger = whole_number(f"The trigger of {name}", table["trigger"], 1)
    is_on_line = yes_or_no("on_line", table.get("on_line", False))
    worth = credit if is_on_line else bet

    def prize(value: Any) -> Fraction:
        return values.amount(f"A prize of {name}", values.number_of(value)) * worth

    game: Any
    match kinds[0]:
        case "wheel":
            game = Wheel(values.weighted(where, table["wheel"], prize), _turns(table, trigger, 1))
        case "pick":
            game = _pick(where, table, trigger, prize)
        case "hold":
            game = HoldAndWin(
                values.weighted(where, table["hold"], prize),
                values.chance(f"The chance of {name}", table.get("chance")),
                whole_number("respins", table.get("respins", 3), 1, _MOST_TURNS),
                prize(table.get("full", 0)),
                cells,
            )
        case _:
            game = values.function(f"The play of {name}", table["play"] or 0)
    if is_on_line and isinstance(table.get("turns"), Mapping):
        raise InputError(f"{where} starts on a line, so its turns must be one number.")
    symbol = values.symbol(where, table["symbol"], symbols)
    return Bonus(name, symbol, trigger, is_on_line, game, worth)


def _pick(where: str, table: Mapping[str, Any], trigger: int, prize: Any) -> Pick:
    listed = values.items(where, table["pick"], "prizes, with 'collect' for one that ends it")
    whole_number("The number of things to pick", len(listed), 1, _MOST_TURNS)
    prizes = tuple(None if each == "collect" else prize(each) for each in listed)
    turns = _turns(table, trigger, len(prizes) if None in prizes else 1)
    if max(turns.values()) > len(prizes):
        raise InputError(f"{where} has more turns than its {len(prizes)} things to pick.")
    safe = whole_number("safe", table.get("safe", 0), 0, len(prizes) - prizes.count(None))
    return Pick(prizes, turns, safe)


def _turns(table: Mapping[str, Any], trigger: int, usual: int) -> dict[int, int]:
    given = table.get("turns", usual)
    turns = (
        values.by_count("turns", given, "turns") if isinstance(given, Mapping) else {trigger: given}
    )
    if min(turns, default=0) != trigger:
        raise InputError(f"turns is {given!r:.60}, but must start at the count that triggers.")
    return {count: whole_number("turns", each, 1, _MOST_TURNS) for count, each in turns.items()}
