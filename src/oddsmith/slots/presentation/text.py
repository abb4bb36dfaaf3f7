"""A PAR sheet as text and as a record."""

from fractions import Fraction
from typing import Any

from oddsmith.report.escaping import on_one_line, printable
from oddsmith.report.layout import paragraph
from oddsmith.slots.presentation.tables import (
    ROUNDS,
    USUAL,
    View,
    heading,
    leading_tables,
    long_tables,
    notes_of,
)
from oddsmith.slots.sheets.sheet import Sheet
from oddsmith.slots.sheets.slot_sheet import ParSheet

_OF_SLOTS = ("line_rtp", "scatter_rtp", "bonus_rtp", "feature_rtp")
_OF_FEATURES = ("feature_chance", "feature_spins", "feature_win")
_OF_WINS = ("hit_rate", "top_win", "top_win_chance")


def describe(sheet: Sheet, view: View = USUAL, is_full: bool = False) -> str:
    first, *others = map(str, leading_tables(sheet, view) + (long_tables(sheet) if is_full else []))
    notes = map(paragraph, notes_of(sheet))
    return printable("\n\n".join([on_one_line(heading(sheet)), first, *notes, *others]))


def slot_record(sheet: Sheet, view: View = USUAL) -> dict[str, Any]:
    own = (*_OF_SLOTS, *_OF_FEATURES) if isinstance(sheet, ParSheet) else ()
    figures = {name: getattr(sheet, name) for name in ("mean", "variance", *own, *_OF_WINS)}
    record = {
        "model": sheet.name,
        "is_exact": sheet.is_exact,
        "seed": None if sheet.is_exact else sheet.seed,
        "rtp": sheet.rtp,
        **figures,
        "standard_deviation": sheet.standard_deviation,
        "level": view.level,
        "volatility_index": sheet.volatility_index(view.level),
        "fractions": {name: it for name in figures if (it := _written(figures[name]))},
        **{name: dict(getattr(sheet, name)) for name in ("shares", "chances", "means")},
        "win_ranges": sheet.win_ranges,
        "round": {name: getattr(sheet.round, name) for name in (*_OF_WINS, "win_ranges")},
        "bands": {rounds: sheet.band(rounds, view.level) for rounds in ROUNDS},
        "survival": [
            {"bankroll": bankroll, "rounds": rounds, "chance": chance}
            for rounds in view.sessions
            for bankroll, chance in zip(
                view.bankrolls, sheet.survivals(view.bankrolls, rounds), strict=True
            )
        ],
        "notes": notes_of(sheet),
    }
    if isinstance(sheet, ParSheet):
        has_free = bool(sheet.slot.rules.free and not sheet.slot.rules.play_free_spins)
        record |= {
            "cycle": sheet.cycle,
            "symbol_counts": sheet.symbol_counts(),
            "combinations": sheet.combinations(),
            "free_symbol_counts": sheet.symbol_counts(True) if has_free else None,
            "free_combinations": sheet.combinations(True) if has_free else None,
        }
    return record


def _written(figure: Any) -> str | None:
    """An exact figure, unless it is longer than Python writes or reads a number."""
    return str(figure) if isinstance(figure, Fraction) and figure.denominator < 10**4000 else None
