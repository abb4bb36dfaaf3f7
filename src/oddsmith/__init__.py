"""The odds of a game written as a plain Python function."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from oddsmith.errors import (
    BrokenCluster,
    InputError,
    InterpretedWarning,
    ModelError,
    OddsmithError,
    PrintWarning,
    Refuted,
    Unsolvable,
)

if TYPE_CHECKING:
    from oddsmith import check
    from oddsmith.comparison.comparing import compare
    from oddsmith.comparison.results import Comparison
    from oddsmith.model.drawing.rng import Rng
    from oddsmith.sampling.discrete import Discrete
    from oddsmith.sampling.dynamic import DynamicDiscrete
    from oddsmith.saving.files import load
    from oddsmith.simulation.estimates import Estimate
    from oddsmith.simulation.results import Interrupted, Run
    from oddsmith.simulation.simulating import simulate
    from oddsmith.simulation.trials import Replay, play, replay
    from oddsmith.solver.results import Distribution, Exact
    from oddsmith.solver.solving import exact
    from oddsmith.tuning.models import Tuning, tune

__version__ = "0.1.0"

__all__ = [
    "BrokenCluster",
    "Comparison",
    "Discrete",
    "Distribution",
    "DynamicDiscrete",
    "Estimate",
    "Exact",
    "InputError",
    "InterpretedWarning",
    "Interrupted",
    "ModelError",
    "OddsmithError",
    "PrintWarning",
    "Refuted",
    "Replay",
    "Rng",
    "Run",
    "Tuning",
    "Unsolvable",
    "check",
    "compare",
    "exact",
    "load",
    "play",
    "replay",
    "simulate",
    "tune",
]

# Loaded on first use, so that importing oddsmith does not import Numba or SciPy.
_HOMES = {
    "Comparison": "comparison.results",
    "Discrete": "sampling.discrete",
    "Distribution": "solver.results",
    "DynamicDiscrete": "sampling.dynamic",
    "Estimate": "simulation.estimates",
    "Exact": "solver.results",
    "Interrupted": "simulation.results",
    "Replay": "simulation.trials",
    "Rng": "model.drawing.rng",
    "Run": "simulation.results",
    "Tuning": "tuning.models",
    "compare": "comparison.comparing",
    "exact": "solver.solving",
    "load": "saving.files",
    "play": "simulation.trials",
    "replay": "simulation.trials",
    "simulate": "simulation.simulating",
    "tune": "tuning.models",
}

if not TYPE_CHECKING:  # type checkers would otherwise accept any misspelt name

    def __getattr__(name: str) -> Any:
        if name == "check":
            return import_module("oddsmith.check")
        if name not in _HOMES:
            raise AttributeError(f"module 'oddsmith' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"oddsmith.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
