"""The draws of a replayed trial as text."""

import operator
import reprlib
from collections.abc import Sequence

from oddsmith.model.drawing.recording import Draw
from oddsmith.report.escaping import printable

_SHOWN_AT_EACH_END = 100

_short = reprlib.Repr()
_short.maxlist = _short.maxtuple = 12
_short.maxstring = _short.maxother = 60


def describe_draws(draws: Sequence[Draw]) -> str:
    """A line for each draw, leaving out the middle of a very long trial."""
    rows, hidden = draw_rows(draws)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        f"  {n:>{widths[0]}}  {place:<{widths[1]}}  {call:<{widths[2]}}  {value}"
        for n, place, call, value in rows
    ]
    if hidden:
        lines.insert(hidden.start, f"  ... {len(hidden):,} more, which --json and .draws list")
    return printable("\n".join(lines))


def draw_rows(draws: Sequence[Draw]) -> tuple[list[tuple[str, ...]], range]:
    """The number, line, call and value of each draw that is shown, and those that are not."""
    numbers = range(len(draws))
    hidden = numbers[_SHOWN_AT_EACH_END:-_SHOWN_AT_EACH_END]
    shown = [*numbers[: hidden.start], *numbers[hidden.stop :]] if hidden else numbers
    return [(str(number + 1), *_cells(draws[number])) for number in shown], hidden


def _cells(draw: Draw) -> tuple[str, str, str]:
    stream = f"stream({draw.stream!r})." if draw.stream else ""
    names = [""] * (len(draw.arguments) - len(draw.keywords)) + [f"{it}=" for it in draw.keywords]
    arguments = ", ".join(map(operator.add, names, map(_short.repr, draw.arguments)))
    return str(draw.place), f"{stream}{draw.method}({arguments})", _short.repr(draw.value)
