"""A tuned model as a frame."""

from oddsmith.report.frames import Frame
from oddsmith.tuning.tune import Tuning


def frame(tuning: Tuning) -> Frame:
    """The parameters at each step of the search. The last row has the tuned values."""
    points = *tuning.path, tuning.parameters
    return Frame([{name: float(value) for name, value in each.items()} for each in points])
