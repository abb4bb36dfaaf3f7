"""From a result to HTML."""

import base64
from dataclasses import replace
from functools import cache
from typing import Any

import jinja2

from oddsmith.check.batches import Batch
from oddsmith.check.verdicts import Verdict
from oddsmith.comparison.results import Difference
from oddsmith.engines.match import Match
from oddsmith.engines.tournament import Tournament
from oddsmith.report.escaping import printable
from oddsmith.report.pages import checks, estimates, searches, slots
from oddsmith.report.pages.parts import Page
from oddsmith.report.plots.drawing import as_svg
from oddsmith.report.plots.style import Draw
from oddsmith.saving.files import Saved
from oddsmith.simulation.estimates import Output
from oddsmith.slots.sheet import ParSheet
from oddsmith.solver.results import Distribution
from oddsmith.tuning.engines import EngineTune
from oddsmith.tuning.models import Tuning


def document(saved: Saved) -> str:
    page = _page(saved)
    made_by = page.recipe.made_by if page.recipe else saved.made_by
    settings = {
        name: text
        for name, text in _flat(saved.settings).items()
        if name != "flags" or text not in (saved.command or "")
    }
    template = _templates().get_template("document.html")
    return template.render(page=page, saved=saved, made_by=made_by, settings=settings)


def fragment(result: Any) -> str:
    """For a notebook, where a cell should be quick: only the first section has pictures."""
    page = _page(Saved(result))
    sections = [*page.sections[:1], *(replace(each, pictures=()) for each in page.sections[1:])]
    return _templates().get_template("result.html").render(page=replace(page, sections=sections))


def _page(saved: Saved) -> Page:
    match result := saved.result:
        case Output() | Difference():
            page = estimates.estimate_page(result, saved.level, saved.ratios)
        case Distribution():
            page = estimates.odds_page(result)
        case Verdict():
            page = checks.verdict_page(result)
        case Batch():
            page = checks.batch_page(result)
        case ParSheet():
            page = slots.sheet_page(result, saved.settings)
        case Tuning():
            page = searches.tuning_page(result)
        case Match():
            page = searches.match_page(result)
        case Tournament():
            page = searches.tournament_page(result)
        case EngineTune():
            page = searches.engine_tune_page(result, saved.confirmation)
    return replace(page, caveats=list(dict.fromkeys([*saved.notes, *page.caveats])))


def _flat(settings: dict[str, Any]) -> dict[str, str]:
    return {
        name: ", ".join(f"{key}: {each}" for key, each in _flat(value).items())
        if isinstance(value, dict)
        else str(value)
        for name, value in settings.items()
        if value not in (None, {}, [], ())
    }


def _picture(draw: Draw) -> tuple[str, str]:
    """An image of its own, so that its styles and ids cannot reach the page or another picture."""
    svg, caption = as_svg(draw)
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}", caption


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("oddsmith.report.pages"),
        autoescape=True,
        finalize=lambda value: printable(str(value)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["picture"] = _picture
    return environment
