"""The page of a PAR sheet."""

from oddsmith.report.page import Page, Section
from oddsmith.report.saving import Saved
from oddsmith.slots.presentation import text
from oddsmith.slots.presentation.plots import pictures


def page(saved: Saved) -> Page:
    sheet, settings = saved.result, saved.settings
    view = text.View(**{name: settings[name] for name in text.View._fields if name in settings})
    summary, *others = text.tables(sheet, view)
    figures = {str(label): str(cell) for label, cell in summary.rows}
    hit_rate = text.Cell(sheet.hit_rate, 2, True)
    return Page(
        subject=f"{sheet.slot.name} ({text.heading(sheet)})",
        answer=f"Return to player: {text.Cell(sheet.rtp, 4, True)}",
        detail=f"That is exact. The hit rate is {hit_rate}, and a round's SD is "
        f"{sheet.standard_deviation:,.2f} bets.",
        sections=[
            Section(figures=figures, pictures=list(pictures(sheet, view.level).values())),
            *(
                Section(each.title, table=[each.header, *([*map(str, row)] for row in each.rows)])
                for each in others
            ),
        ],
        caveats=text.notes_of(sheet),
    )
