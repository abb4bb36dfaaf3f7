"""The page of exact odds."""

from oddsmith.report.layout import title_of
from oddsmith.report.page import MOST_PLOTTED, Page, Section
from oddsmith.report.saving import Saved
from oddsmith.solver.presentation import text
from oddsmith.solver.presentation.plots import pictures
from oddsmith.solver.results import Exact


def page(saved: Saved) -> Page:
    result = saved.result
    rows, in_full, is_named = text.contents(result)
    sections = [Section(table=text.overview(rows).rows)] if rows else []
    for at, each in enumerate(in_full):
        table = own.rows if (own := text.named_table(each)) else text.table(each)[0]
        title, drawn = text.title_of_output(each) if is_named else "", [*pictures(each).values()]
        sections.append(
            Section(
                title,
                text.figures(each),
                table,
                (),
                drawn[: 1 if at else 2] if at < MOST_PLOTTED else [],
            )
        )
    of = f" of {title_of(result.name)}" * is_named
    if result.is_label or getattr(result, "items", ()):
        answer = (
            f"The chance of each {result.name}" if result.is_label else "The mean at each position"
        )
    else:
        answer = (
            f"Mean{of}: {text.figures(result)['mean'] if result.settles[0] else 'does not settle'}"
        )
    how = "Worked out, not simulated." if result.is_exact else f"It is {text.exactness(result)}."
    return Page(
        subject=text.heading(result) if isinstance(result, Exact) else result.name,
        answer=answer,
        detail=f"{how} {text.condition(result)}".strip(),
        sections=sections,
        caveats=result.notes if isinstance(result, Exact) else (),
        recipe=result.recipe,
    )
