"""The report page of a run or a comparison."""

from oddsmith.report.layout import title_of
from oddsmith.report.numbers import with_interval
from oddsmith.report.page import MOST_PLOTTED, Page, Section
from oddsmith.report.saving import Saved
from oddsmith.simulation.comparison.results import Comparison, Difference
from oddsmith.simulation.presentation import text
from oddsmith.simulation.presentation.plots import pictures
from oddsmith.simulation.results import Run


def page(saved: Saved) -> Page:
    result, level, ratios = saved.result, saved.level, saved.ratios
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
    caveats = [result.caveat, *map(text.wide_interval_note, parts)]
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
