"""Renders a result as HTML: a whole document for a file, or a fragment for a notebook."""

import base64
from dataclasses import replace
from functools import cache
from typing import Any

import jinja2

from oddsmith.report.escaping import printable
from oddsmith.report.page import Page
from oddsmith.report.plots.figures import as_svg
from oddsmith.report.plots.style import Draw
from oddsmith.report.registry import presentation
from oddsmith.report.saving import Saved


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
    return fragment_of(_page(Saved(result)))


def fragment_of(page: Page) -> str:
    """HTML for a notebook. Only one section has plots, so that the cell stays quick."""
    first = next((each for each in page.sections if each.pictures), None)
    sections = [each if each is first else replace(each, pictures=()) for each in page.sections]
    return _templates().get_template("result.html").render(page=replace(page, sections=sections))


def _page(saved: Saved) -> Page:
    page: Page = presentation(saved.result.result_kind, "page").page(saved)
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
    """A plot as a data URL, and its caption. As an image, its styles and ids stay off the page."""
    svg, caption = as_svg(draw)
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}", caption


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("oddsmith.report"),
        autoescape=True,
        finalize=lambda value: printable(str(value)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["picture"] = _picture
    return environment
