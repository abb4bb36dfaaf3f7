"""Tables of figures, and how each figure is written."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from rich.cells import cell_len

from oddsmith.report.escaping import on_one_line
from oddsmith.report.numbers import plain, rounded_down, with_interval
from oddsmith.slots.counting.round_table import RAREST
from oddsmith.slots.sheets.figures import Figure, Simulated


class Cell(NamedTuple):
    """A value in a table, with how to format it."""

    value: str | int | Figure
    decimals: int = 0
    is_percent: bool = False

    def __str__(self) -> str:
        value, scale, sign = self.value, 100 if self.is_percent else 1, " %" * self.is_percent
        if isinstance(value, str):
            return on_one_line(value)
        almost = 100 - 10**-self.decimals
        if isinstance(value, Simulated):
            if self.is_percent and almost < value.low * scale and value.high <= 1:
                return f"over {almost:.{self.decimals}f} %"
            ends = value.low * scale, value.high * scale
            if not self.is_percent and ends[0] >= 1000:
                digits = 2 + (ends[1] < 1.1 * ends[0]) + (ends[1] < 1.01 * ends[0])
                mean, low, high = (_large(each, digits) for each in value)
            else:
                mean, low, high = _to_its_width(value.mean * scale, *ends)
            return f"{mean}{sign} ({low} to {high})"
        if isinstance(value, int):
            return f"{value:,}"
        number = float(value * scale)
        if 0 < abs(number) < 10**-self.decimals and self.decimals > 2:
            return f"{number:.1e}{sign}"
        if self.is_percent and almost < number < 100:
            return f"over {almost:.{self.decimals}f} %"
        if abs(number) >= 1e15 and not self.is_percent:
            return f"{number:.3g}"
        text = f"{number:,.{self.decimals}f}"
        return text + sign if self.is_percent or "." not in text else text.rstrip("0").rstrip(".")


def _to_its_width(mean: float, low: float, high: float) -> list[str]:
    """Two digits of the interval's width show, and its ends are rounded outward."""
    if not 0 < high - low < math.inf:
        return [*with_interval(mean, (low, high))]
    scale = 10 ** (decimals := min(12, max(0, 1 - math.floor(math.log10(high - low)))))
    rounded = mean, math.floor(low * scale + 1e-9) / scale, math.ceil(high * scale - 1e-9) / scale
    return [f"{each:,.{decimals}f}" for each in rounded]


def _large(number: float, digits: int) -> str:
    rounded = float(f"{number:.{digits}g}")
    for size, name in ((1e12, "trillion"), (1e9, "billion"), (1e6, "million")):
        if size <= rounded < 1e15:
            return f"{rounded / size:g} {name}"
    return plain(rounded, digits)


def one_in(chance: Figure) -> Cell:
    if isinstance(chance, Simulated):
        if not (chance.mean and chance.low):
            return Cell(f"over {_large(rounded_down(1 / chance.high, 2), 2)}")
        return Cell(Simulated(1 / chance.mean, 1 / chance.high, 1 / chance.low))
    if isinstance(chance, float) and chance < 10 * RAREST:
        return Cell(f"over {_large(0.1 / RAREST, 1)}")
    if not chance:
        return Cell("never")
    if isinstance(chance, float) and chance < 1e-4:  # later digits may be rounding
        return Cell(float(f"{1 / chance:.{4 if chance > 1e-9 else 2}g}"))
    if chance < 1e-300:
        return Cell(f"about 1e{round(math.log10(int(1 / Fraction(chance))))}")
    return Cell(1 / chance, 2 if chance > 1e-3 else 0)


class Table(NamedTuple):
    """One table, as the text, the page and the workbook all show it."""

    title: str
    header: Sequence[str]  # empty for a list of labelled figures
    rows: list[list[Cell]]

    @property
    def texts(self) -> list[list[str]]:
        return [[*self.header]] * bool(self.header) + [[*map(str, row)] for row in self.rows]

    def __str__(self) -> str:
        widths = [max(map(cell_len, column)) for column in zip(*self.texts, strict=True)]
        has_labels = all(isinstance(row[0].value, str) for row in self.rows)
        lines = [self.title] * bool(self.header)
        for row in self.texts:
            line = ""
            for column, (text, width) in enumerate(zip(row, widths, strict=True)):
                gap = " " * (width - cell_len(text))
                is_left = not self.header or (has_labels and column == 0)
                line += "  " + (text + gap if is_left else gap + text)
            lines.append(line.rstrip())
        return "\n".join(lines)
