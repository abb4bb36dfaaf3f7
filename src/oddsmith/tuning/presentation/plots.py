"""The pictures of a tuned model."""

from functools import partial

from oddsmith.report.plots.style import Draw
from oddsmith.report.plots.traces import traces
from oddsmith.simulation.presentation.plots import pictures as estimate_pictures
from oddsmith.tuning.tune import Tuning


def pictures(tuning: Tuning, level: float = 0.95) -> dict[str, Draw]:
    limits = {name: (low, high) for name, (_, low, high) in tuning.limits.items()}
    found: dict[str, Draw] = {}
    if path := [[point[name] for name in limits] for point in tuning.path]:
        found["parameters"] = partial(traces, path=path, limits=limits, step="step")
    return found | estimate_pictures(tuning.estimate, level)
