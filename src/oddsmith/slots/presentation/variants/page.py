"""The page of a game's variants."""

from oddsmith.report.page import Page, Section
from oddsmith.report.saving import Saved
from oddsmith.slots.presentation.variants import text
from oddsmith.slots.presentation.variants.plots import pictures


def page(saved: Saved) -> Page:
    result = saved.result
    changes = (text.changes_table(each) for each in result.variants if each.changes)
    return Page(
        subject=text.heading(result),
        answer="Every target is met" if result.is_met else "A target is missed",
        detail=" ".join(text.written(result)),
        sections=[
            Section(table=text.figures_table(result).texts, pictures=[*pictures(result).values()]),
            *(Section(each.title, table=each.texts) for each in changes),
        ],
        caveats=[*text.remarks(result)],
        status="pass" if result.is_met else "fail",
    )
