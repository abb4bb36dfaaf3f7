"""The page of a sweep."""

from oddsmith.report.page import MOST_PLOTTED, Page, Section
from oddsmith.report.saving import Saved
from oddsmith.sweeps.presentation import text
from oddsmith.sweeps.presentation.plots import pictures_of


def page(saved: Saved) -> Page:
    sweep, level, sections = saved.result, saved.level, list[Section]()
    for curves in sweep.curves(level):
        table, remark = text.table_of(sweep, curves, level)
        shown = [*pictures_of(sweep, curves).values()][:2] if len(sections) < MOST_PLOTTED else []
        remarks = [remark] if remark else []
        sections.append(Section(text.title(sweep, curves), {}, table.rows, remarks, shown))
    return Page(
        subject=text.heading(sweep),
        answer=f"How {sweep.results[0].model} moves with {' and '.join(sweep.over)}",
        detail="Every point has the same random numbers."
        if sweep.is_simulated
        else "Worked out, not simulated.",
        sections=sections,
        caveats=text.caveats(sweep),
        recipe=sweep.recipe,
    )
