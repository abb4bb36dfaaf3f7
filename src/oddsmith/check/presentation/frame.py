"""Verdicts as a frame."""

import math

from oddsmith.check.batches import Batch
from oddsmith.check.verdicts import Verdict
from oddsmith.report.frames import Frame

_FIGURES = "expected", "estimate", "standard_error", "trials", "alpha", "p_value"


def frame(result: Verdict | Batch) -> Frame:
    """A row for each check."""
    rows = []
    for each in result if isinstance(result, Batch) else [result]:
        low, high = each.interval or (None, None)
        figures = {name: getattr(each, name) for name in _FIGURES} | {"low": low, "high": high}
        floats = {name: math.nan if it is None else float(it) for name, it in figures.items()}
        rows.append({"check": each.name, "status": each.status, **floats})
    return Frame(rows, ["check"])
