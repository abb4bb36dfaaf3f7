"""A sweep as a frame."""

from enum import Enum
from numbers import Real
from typing import Any

from oddsmith.report.frames import Frame
from oddsmith.sweeps.presentation.text import value_text
from oddsmith.sweeps.results import Sweep


def frame(sweep: Sweep) -> Frame:
    """A row for each point. A lone output is `mean`, with `low` and `high` if it is simulated."""
    rows = [dict(zip(sweep.over, map(_key, point), strict=True)) for point in sweep.points]
    every = sweep.curves()
    for curves in every:
        for part, figures in curves.parts.items():
            name = {"mean": part, "label": f"{curves.name}={part}"}.get(
                curves.kind, f"{curves.name}[{part}]"
            )
            name = part if len(every) == 1 and curves.kind == "label" else name
            name += "_mean" * (name in sweep.over)
            columns = [name, f"{name}_low", f"{name}_high"]
            if len(every) == 1 and curves.kind == "mean" and "mean" not in sweep.over:
                columns = [
                    "mean",
                    *(it if it not in sweep.over else f"mean_{it}" for it in ("low", "high")),
                ]
            for row, each in zip(rows, figures.tolist(), strict=True):
                row.update(zip(columns if sweep.is_simulated else columns[:1], each, strict=False))
    return Frame(rows, [*sweep.over])


def _key(value: Any) -> Any:
    return (
        value
        if isinstance(value, Real | str) and not isinstance(value, Enum)
        else value_text(value)
    )
