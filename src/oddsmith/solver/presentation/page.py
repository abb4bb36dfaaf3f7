"""The page of exact odds."""

from oddsmith.report.layout import title_of
from oddsmith.report.page import MOST_PLOTTED, Page, Section
from oddsmith.report.saving import Saved
from oddsmith.solver.presentation import text
from oddsmith.solver.presentation.plots import pictures
from oddsmith.solver.results import Exact


def page(saved: Saved) -> Page:
    result = saved.result
    is_whole = isinstance(result, Exact)
    is_named = not isinstance(result, Exact) or result.outputs.is_tuple
    sections = [
        Section(
            title_of(each.name) if is_named else "",
            text.figures(each),
            text.table(each)[0],
            pictures=list(pictures(each).values()) if at < MOST_PLOTTED else [],
        )
        for at, each in enumerate(result if isinstance(result, Exact) else [result])
    ]
    mean = text.figures(result)["mean"] if result.settles[0] else "does not settle"
    return Page(
        subject=text.heading(result) if is_whole else result.name,
        answer=f"Mean{f' of {title_of(result.name)}' * is_named}: {mean}",
        detail="Worked out, not simulated."
        if result.is_exact
        else f"It is {text.exactness(result)}.",
        sections=sections,
        caveats=result.notes if isinstance(result, Exact) else (),
        recipe=result.recipe,
    )
