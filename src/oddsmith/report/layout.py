"""How results are laid out on a terminal."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Table(NamedTuple):
    """A header and rows of text. A terminal also draws a bar for each of `lengths`."""

    rows: Sequence[Sequence[str]]
    lengths: Sequence[float] = ()
    has_names: bool = True  # in its first column


def labelled(rows: Mapping[str, str]) -> list[str]:
    width = max(map(len, rows))
    return [f"  {label:<{width}}  {text}" for label, text in rows.items()]


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows of cells as lines, with each column right-aligned."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [("  " + "  ".join(map(str.rjust, row, widths))).rstrip() for row in rows]


def paragraph(text: str) -> str:
    return textwrap.fill(text, 88, initial_indent="  ", subsequent_indent="  ")


def title_of(output: str) -> str:
    return f"output {output}" if output.isdecimal() else output
