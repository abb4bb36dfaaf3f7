"""The HTML pages of checks and audits."""

from oddsmith.check.batches import Batch
from oddsmith.check.decision import SAME_DATA
from oddsmith.check.presentation import text
from oddsmith.check.presentation.plots import pictures
from oddsmith.check.verdicts import Verdict
from oddsmith.report.page import MOST_PLOTTED, Page, Section
from oddsmith.report.saving import Saved


def page(saved: Saved) -> Page:
    result = saved.result
    return verdict_page(result) if isinstance(result, Verdict) else batch_page(result)


def verdict_page(verdict: Verdict) -> Page:
    return Page(
        subject=f"Check of {verdict.name}",
        answer=verdict.status.upper(),
        detail=verdict.reason,
        sections=[_section(verdict, "", [verdict.repeat], list(pictures(verdict))[:1])],
        caveats=[verdict.caveat] if verdict.caveat else [],
        status=verdict.status,
    )


def batch_page(batch: Batch) -> Page:
    if len(batch) == 1:
        return verdict_page(batch[0])
    rows = [(each.name, *text.row(each)) for each in batch]
    header = "check", "verdict", *text.HEADER[1:]
    sections = [Section(table=[header, *rows], pictures=list(pictures(batch).values()))]
    for at, each in enumerate(sorted(batch, key=bool)):
        kinds = ["tiers"] if at < MOST_PLOTTED else []
        remarks = [each.reason, None if each else each.repeat]
        sections.append(_section(each, f"{each.name}: {each.status.upper()}", remarks, kinds))
    return Page(
        subject=f"{len(batch):,} checks",
        answer=batch.status.upper(),
        detail=text.tally(batch),
        sections=sections,
        caveats=[f"{each.name}: {each.caveat}" for each in batch if each.caveat],
        status=batch.status,
    )


def _section(verdict: Verdict, title: str, remarks: list[str | None], kinds: list[str]) -> Section:
    table, hidden = text.tier_table(verdict) if verdict.tiers else ([], 0)
    return Section(
        title,
        {} if verdict.estimate is None else text.figures(verdict),
        table,
        [
            *(each for each in remarks if each and each != SAME_DATA),
            *[f"The table leaves out {hidden:,} tiers."] * bool(hidden),
        ],
        [draw for kind, draw in pictures(verdict).items() if kind in kinds],
    )
