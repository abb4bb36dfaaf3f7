"""The page of a PAR sheet."""

from collections.abc import Mapping
from typing import Any

from oddsmith.report import slots
from oddsmith.report.pages.parts import Page, Section
from oddsmith.report.plots.drawing import pictures
from oddsmith.slots.sheet import ParSheet


def sheet_page(sheet: ParSheet, settings: Mapping[str, Any]) -> Page:
    view = slots.View(**{name: settings[name] for name in slots.View._fields if name in settings})
    summary, *others = slots.tables(sheet, view)
    figures = {str(label): str(cell) for label, cell in summary.rows}
    hit_rate = slots.Cell(sheet.hit_rate, 2, True)
    return Page(
        subject=f"{sheet.slot.name} ({slots.heading(sheet)})",
        answer=f"Return to player: {slots.Cell(sheet.rtp, 4, True)}",
        detail=f"That is exact. The hit rate is {hit_rate}, and a round's SD is "
        f"{sheet.standard_deviation:,.2f} bets.",
        sections=[
            Section(figures=figures, pictures=list(pictures(sheet, view.level).values())),
            *(
                Section(each.title, table=[each.header, *([*map(str, row)] for row in each.rows)])
                for each in others
            ),
        ],
        caveats=slots.notes_of(sheet),
    )
