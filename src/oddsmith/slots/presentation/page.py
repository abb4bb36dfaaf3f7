"""The page of a PAR sheet."""

from oddsmith.report.page import Page, Section
from oddsmith.report.saving import Saved
from oddsmith.slots.presentation import tables
from oddsmith.slots.presentation.cells import Cell
from oddsmith.slots.presentation.plots import pictures
from oddsmith.slots.sheets.figures import Simulated


def page(saved: Saved) -> Page:
    sheet, settings = saved.result, saved.settings
    view = tables.View(**{name: settings[name] for name in tables.View._fields if name in settings})
    summary, *leading = tables.leading_tables(sheet, view)
    first, *others = (
        Section(it.title, table=it.texts) for it in leading + tables.long_tables(sheet)
    )
    # Spaces at their ends keep labels such as "1 in" apart.
    figures = {label + " " * at: value for at, (label, value) in enumerate(summary.texts)}
    how = "simulated, with its 95 % interval" if isinstance(sheet.rtp, Simulated) else "exact"
    return Page(
        subject=tables.heading(sheet),
        answer=f"Return to player: {Cell(sheet.rtp, 4, True)}",
        detail=f"That is {how}. A round's hit rate is {Cell(sheet.round.hit_rate, 2, True)}, "
        f"and its SD is {Cell(sheet.standard_deviation, 2)} bets.",
        sections=[
            Section(figures=figures),
            *(first, *others[:2]),
            Section(pictures=list(pictures(sheet, view.level).values())),
            *others[2:],
        ],
        caveats=tables.notes_of(sheet),
    )
