"""The contents of a report's page. All of it is plain text, which the template escapes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from oddsmith.model.recipe import Recipe
from oddsmith.report.plots.style import Draw
from oddsmith.report.status import Status

MOST_PLOTTED = 8  # only this many outputs or checks get plots of their own


@dataclass(frozen=True)
class Section:
    """One part of a page: labelled figures, a table, remarks and plots, each of them optional."""

    title: str = ""
    figures: Mapping[str, str] = field(default_factory=dict)
    table: Sequence[Sequence[str]] = ()  # its first row is the header
    remarks: Sequence[str] = ()
    pictures: Sequence[Draw] = ()


@dataclass(frozen=True)
class Page:
    """The contents of a report. `subject`, `answer` and `detail` are the lines of its header."""

    subject: str
    answer: str
    detail: str
    sections: Sequence[Section]
    caveats: Sequence[str] = ()
    status: Status | None = None
    recipe: Recipe | None = None
