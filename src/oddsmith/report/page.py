"""What a page is made of. All of it is plain text, which the template escapes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from oddsmith.model.recipe import Recipe
from oddsmith.report.plots.style import Draw
from oddsmith.report.status import Status

MOST_PLOTTED = 8  # outputs or checks with pictures of their own


@dataclass(frozen=True)
class Section:
    title: str = ""
    figures: Mapping[str, str] = field(default_factory=dict)
    table: Sequence[Sequence[str]] = ()  # its first row is the header
    remarks: Sequence[str] = ()
    pictures: Sequence[Draw] = ()


@dataclass(frozen=True)
class Page:
    subject: str
    answer: str
    detail: str
    sections: Sequence[Section]
    caveats: Sequence[str] = ()
    status: Status | None = None
    recipe: Recipe | None = None
