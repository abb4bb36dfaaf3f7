"""Variants as a frame."""

from oddsmith.report.frames import Frame
from oddsmith.slots.design.variants import Variants


def frame(result: Variants) -> Frame:
    """A row for the original and for each variant."""
    rows = [
        {"variant": each.title, **{name: float(it) for name, it in each.figures.items()}}
        for each in (result.original, *result.variants)
    ]
    return Frame(rows, ["variant"])
