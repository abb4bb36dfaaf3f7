"""The pages of runs, comparisons and exact odds."""

from collections.abc import Sequence

from oddsmith.comparison.results import Comparison, Difference
from oddsmith.report import odds, text
from oddsmith.report.layout import title_of
from oddsmith.report.numbers import with_interval
from oddsmith.report.pages.parts import MOST_PLOTTED, Page, Section
from oddsmith.report.plots.drawing import pictures
from oddsmith.simulation.estimates import Output
from oddsmith.simulation.results import Run
from oddsmith.solver.results import Distribution, Exact


def estimate_page(
    result: Output | Difference, level: float, ratios: Sequence[tuple[str, str]]
) -> Page:
    parts, is_named, notes = text.contents(result)
    if isinstance(result, Run):
        parts += [result.ratio(*pair) for pair in ratios if result[pair[1]].mean]
    sections = []
    for at, part in enumerate(parts):
        drawn = list(pictures(part, level).values()) if at < MOST_PLOTTED else []
        title = title_of(part.name) if is_named else ""
        remarks = [part.caveat] if part.caveat and part.caveat != result.caveat else []
        shown = drawn[:1] if at else drawn
        sections.append(Section(title, text.figures(part, level), remarks=remarks, pictures=shown))
    mean, low, high = with_interval(result.mean, result.interval(level))
    what = "b - a" if isinstance(result, Difference) else "Mean"
    test = result.test if isinstance(result, Comparison) else None
    caveats = [result.caveat, *map(text.held_back, parts)]
    return Page(
        subject=text.heading(result),
        answer=f"{what}{f' of {title_of(result.name)}' * is_named}: {mean}",
        detail=f"{100 * level:.10g} % interval {low} to {high}."
        + (f" {text.finding(test)}" if test else ""),
        sections=sections,
        caveats=[*filter(None, caveats), *notes],
        status="inconclusive" if test and test.decision == "undecided" else None,
        recipe=result.recipe,
    )


def odds_page(result: Distribution) -> Page:
    is_whole = isinstance(result, Exact)
    is_named = not isinstance(result, Exact) or result.outputs.is_tuple
    sections = [
        Section(
            title_of(each.name) if is_named else "",
            odds.figures(each),
            odds.table(each)[0],
            pictures=list(pictures(each).values()) if at < MOST_PLOTTED else [],
        )
        for at, each in enumerate(result if isinstance(result, Exact) else [result])
    ]
    mean = odds.figures(result)["mean"] if result.settles[0] else "does not settle"
    return Page(
        subject=odds.heading(result) if is_whole else result.name,
        answer=f"Mean{f' of {title_of(result.name)}' * is_named}: {mean}",
        detail="Worked out, not simulated."
        if result.is_exact
        else f"It is {odds.standing(result)}.",
        sections=sections,
        caveats=result.notes if isinstance(result, Exact) else (),
        recipe=result.recipe,
    )
