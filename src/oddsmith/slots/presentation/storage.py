"""Saves a PAR sheet as its game and its seed, from which loading computes the figures again."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from oddsmith.report.stored_values import fraction_from, fraction_record, text, texts
from oddsmith.slots.rules import FreeSpins, Strips
from oddsmith.slots.sheet import ParSheet
from oddsmith.slots.slot import Slot
from oddsmith.stats.stored import Record


def sheet_record(sheet: ParSheet) -> Record:
    """The record includes the return and the variance only for other programs to read."""
    rules, names = sheet.slot.rules, sheet.slot.symbols

    def strips_record(strips: Strips) -> Record:
        return {
            "reels": [[names[symbol] for symbol in reel] for reel in strips.reels],
            "weights": strips.weights,
            "multiplier": strips.multiplier,
            "awards": strips.awards,
        }

    return {
        "name": sheet.slot.name,
        "mean": fraction_record(sheet.mean),
        "variance": fraction_record(sheet.variance),
        "seed": sheet.seed,
        "notes": sheet.slot.notes,
        "rows": rules.rows,
        "lines": rules.lines,
        "cost": fraction_record(rules.cost),
        "pays": {name: _prizes_record(rules.pays.get(at, {})) for at, name in enumerate(names)},
        "wilds": {names[symbol]: times for symbol, times in rules.wilds.items()},
        "wilds_multiply": rules.wilds_multiply,
        "scatter": None if rules.scatter is None else names[rules.scatter],
        "scatter_pays": _prizes_record(rules.scatter_pays),
        "paid": strips_record(rules.paid),
        "free": rules.free and strips_record(rules.free),
    }


def sheet_from(record: Record) -> ParSheet:
    paid, free = record["paid"], record["free"]
    slot = Slot(
        name=text(record["name"]),
        reels=paid["reels"],
        weights=paid["weights"],
        rows=record["rows"],
        lines=record["lines"] or None,
        ways=not record["lines"],
        cost=fraction_from(record["cost"]),
        pays={name: _prizes_from(prizes) for name, prizes in record["pays"].items()},
        wild=record["wilds"],
        wilds_multiply=record["wilds_multiply"],
        scatter=record["scatter"],
        scatter_pays=_prizes_from(record["scatter_pays"]),
        free_spins=free
        and FreeSpins(
            spins=paid["awards"],
            multiplier=free["multiplier"],
            retrigger=free["awards"] or False,
            reels=free["reels"],
            weights=free["weights"],
        ),
    )
    slot.notes = texts(record["notes"])
    return ParSheet(slot, int(record["seed"]))


def _prizes_record(prizes: Mapping[int, Fraction]) -> Record:
    return {str(count): fraction_record(pay) for count, pay in prizes.items()}


def _prizes_from(record: dict[str, Any]) -> dict[int, Fraction]:
    return {int(count): fraction_from(pay) for count, pay in record.items()}


FORMATS = {
    "slot": (sheet_record, sheet_from),
}
