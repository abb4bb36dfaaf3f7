"""A PAR sheet as a frame."""

from oddsmith.report.frames import Frame
from oddsmith.slots.sheets.figures import Simulated
from oddsmith.slots.sheets.sheet import Sheet


def frame(sheet: Sheet) -> Frame:
    """A row for each range of a round's wins. A simulated figure has its interval beside it."""
    rows = []
    for low, high, *figures in sheet.round.win_ranges:
        row = {"from": low, "to": float(high)}
        for name, figure in zip(("chance", "rtp"), figures, strict=True):
            row[name] = float(figure)
            if isinstance(figure, Simulated):
                row |= {f"{name}_low": figure.low, f"{name}_high": figure.high}
        rows.append(row)
    return Frame(rows, ["from"])
