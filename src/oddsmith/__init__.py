"""The odds of a game written as a plain Python function.

Start with `simulate`, which estimates the odds, and `exact`, which solves for them. `_HOMES` below
names the module that defines each public name.
"""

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
from oddsmith.version import __version__ as __version__

if TYPE_CHECKING:
    from oddsmith import check
    from oddsmith.model.drawing.rng import Rng
    from oddsmith.report.saving import load
    from oddsmith.sampling.discrete import Discrete
    from oddsmith.sampling.dynamic import DynamicDiscrete
    from oddsmith.simulation.comparison.compare import compare
    from oddsmith.simulation.comparison.results import Comparison
    from oddsmith.simulation.estimates import Estimate
    from oddsmith.simulation.results import Interrupted, Run
    from oddsmith.simulation.simulate import simulate
    from oddsmith.simulation.single_trials import Replay, play, replay
    from oddsmith.solver.results import Distribution, Exact
    from oddsmith.solver.solve import exact
    from oddsmith.sweeps.results import Sweep
    from oddsmith.sweeps.sweep import sweep
    from oddsmith.tuning.tune import Tuning, tune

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
    "Sweep",
    "Tuning",
    "Unsolvable",
    "check",
    "compare",
    "exact",
    "load",
    "play",
    "replay",
    "simulate",
    "sweep",
    "tune",
]

# Loaded on first use, so that importing oddsmith does not import Numba or SciPy.
_HOMES = {
    "Comparison": "simulation.comparison.results",
    "Discrete": "sampling.discrete",
    "Distribution": "solver.results",
    "DynamicDiscrete": "sampling.dynamic",
    "Estimate": "simulation.estimates",
    "Exact": "solver.results",
    "Interrupted": "simulation.results",
    "Replay": "simulation.single_trials",
    "Rng": "model.drawing.rng",
    "Run": "simulation.results",
    "Sweep": "sweeps.results",
    "Tuning": "tuning.tune",
    "compare": "simulation.comparison.compare",
    "exact": "solver.solve",
    "load": "report.saving",
    "play": "simulation.single_trials",
    "replay": "simulation.single_trials",
    "simulate": "simulation.simulate",
    "sweep": "sweeps.sweep",
    "tune": "tuning.tune",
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
