"""The report page of a run or a comparison."""

from collections.abc import Sequence
from typing import Any

from oddsmith.model.drawing.recording import Draw
from oddsmith.report.numbers import with_interval
from oddsmith.report.page import MOST_PLOTTED, Page, Section
from oddsmith.report.saving import Saved
from oddsmith.simulation.comparison.results import Comparison, Difference
from oddsmith.simulation.estimates import Estimate, Output
from oddsmith.simulation.presentation import tables, text
from oddsmith.simulation.presentation.draws import draw_rows
from oddsmith.simulation.presentation.plots import pictures
from oddsmith.simulation.ratios import Ratio
from oddsmith.simulation.results import Run


def page(saved: Saved) -> Page:
    result, level, ratios = saved.result, saved.level, saved.ratios
    parts, is_named, notes = text.contents(result)
    if isinstance(result, Run):
        parts += [result.ratio(*pair) for pair in ratios if result.total(pair[1])]
    sections, rows = (
        list[Section](),
        text.in_overview([it for it in parts if type(it) is not Ratio]),
    )
    if rows:
        sections.append(Section(table=tables.overview(rows, level).rows))
    for at, part in enumerate(parts):
        drawn = [
            it for kind, it in pictures(part, level).items() if not at or kind == "distribution"
        ]
        if at < MOST_PLOTTED or not any(part is each for each in rows):
            table = text.table_of(part, level)
            title, shown = (
                tables.title(part) if is_named else "",
                drawn if at < MOST_PLOTTED else [],
            )
            sections.append(
                Section(title, text.figures(part, level), table.rows if table else (), (), shown)
            )
    answer, detail = _answer(parts[0], is_named, level)
    test = result.test if isinstance(result, Comparison) else None
    return Page(
        subject=text.heading(result),
        answer=answer,
        detail=" ".join(
            filter(
                None, [detail, text.condition(result, level), text.finding(test) if test else ""]
            )
        ),
        sections=sections,
        caveats=[*text.caveats(parts), *notes],
        status="inconclusive" if test and test.decision == "undecided" else None,
        recipe=result.recipe,
    )


def _answer(first: Estimate, is_named: bool, level: float) -> tuple[str, str]:
    of = f" of {tables.title(first)}" * is_named
    if tables.is_list(first):
        return f"The mean at each position{of}", ""
    if isinstance(first, Output) and first.is_label:
        return f"The chance of each {first.name}", ""
    mean, low, high = with_interval(first.mean, first.interval(level))
    what = (
        "b - a"
        if isinstance(first, Difference)
        else "Ratio"
        if isinstance(first, Ratio)
        else "Mean"
    )
    return f"{what}{of}: {mean}", f"{tables.percent(level)} interval {low} to {high}."


def replay_page(seed: int, trial: int, value: Any, draws: Sequence[Draw]) -> Page:
    rows, hidden = draw_rows(draws)
    left = f" The middle {len(hidden):,} are left out here, but .draws has them." * bool(hidden)
    return Page(
        subject=f"Trial {trial} of seed {seed}",
        answer=f"It gives {value!r:.200}",
        detail=f"It makes {len(draws):,} draws.{left}",
        sections=[Section(table=[("", "line", "draw", "value"), *rows])] if rows else [],
    )
