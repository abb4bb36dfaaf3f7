"""A PAR sheet as a frame."""

from oddsmith.report.frames import Frame
from oddsmith.slots.sheet import ParSheet


def frame(sheet: ParSheet) -> Frame:
    """A row for each range of wins."""
    rows = [{"low": low, "high": high, "chance": float(it)} for low, high, it in sheet.win_ranges]
    return Frame(rows, ["low"])
