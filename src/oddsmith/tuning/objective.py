"""A model's mean as a function of the parameters being tuned."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

from oddsmith.errors import InputError
from oddsmith.model.outputs import LARGEST
from oddsmith.simulation.comparison.compare import compare
from oddsmith.simulation.estimates import Output
from oddsmith.simulation.options import Function
from oddsmith.simulation.results import Run
from oddsmith.simulation.run_loop import Progress
from oddsmith.simulation.simulate import simulate
from oddsmith.stats.spsa import Parameter, Point, SeededChoices

_FIRST_TRIALS = 4096


class OutOfTrials(Exception):
    """An evaluation would take the trials past their limit."""


class Contrast(NamedTuple):
    """A comparison of the model at two points, θ⁺ and θ⁻, on common random numbers."""

    level: float  # the average of their means
    lead: float  # the mean at θ⁺ minus the mean at θ⁻
    lead_error: float  # the standard error of `lead`


def parameters_of(given: Any, fixed: Mapping[str, Any]) -> list[Parameter]:
    form = "must map each name to (start, low, high)"
    if not isinstance(given, Mapping) or not given:
        raise InputError(f"parameters is {given!r}, but {form}.")
    parameters = []
    for name, three in given.items():
        is_three = isinstance(three, Sequence) and len(three) == 3
        if not is_three or not all(
            isinstance(each, Real) and math.isfinite(each) for each in three
        ):
            raise InputError(f"parameters has {three!r} for {name!r}, but {form}, all finite.")
        if name in fixed:
            raise InputError(f"{name!r} is in both parameters and params. Keep one.")
        is_whole = all(isinstance(each, Integral) for each in three)
        start, low, high = map(float, three)
        parameters.append(Parameter(name, is_whole, start, low, high, c_end=1, r_end=0))
    return parameters


class Objective:
    """Estimates a model's mean at given parameters, with a new seed for every evaluation.

    `trials` counts the trials so far. An evaluation that would pass `limit` raises `OutOfTrials`.
    """

    def __init__(
        self,
        model: Function,
        parameters: list[Parameter],
        output: str | int,
        seed: int,
        progress: Progress | None,
        **options: Any,
    ) -> None:
        self.parameters, self.chooser, self.trials = parameters, SeededChoices(seed, "model"), 0
        self._model, self._output, self._progress = model, output, progress
        self._fixed, self._bounds = options.pop("params"), options.pop("bounds")
        self._options, self._evaluations = options, 0
        self.limit = math.inf
        self.first = self.run([each.start for each in parameters], _FIRST_TRIALS)
        self.first[output].as_number()  # raises for a misspelt name, a label or a list
        # Warn only once that the model is interpreted.
        self._options["compile"] = self.first.compiled

    def values(self, theta: Point) -> dict[str, float]:
        return {each.name: each.value(x) for each, x in zip(self.parameters, theta, strict=True)}

    def run(self, theta: Point, trials: int) -> Run:
        params = {**self._fixed, **self.values(theta)}
        return simulate(self._model, params=params, bounds=self._bounds, **self._next(trials))

    def estimate(self, theta: Point, trials: int) -> Output:
        return self.run(theta, trials)[self._output]

    def contrast(self, plus: Point, minus: Point, trials: int) -> Contrast:
        high, low = (
            self.chooser.values(self.parameters, each, self._evaluations, 0)
            for each in (plus, minus)
        )
        # No interval is needed here, and declaring the widest bounds skips the scout.
        bounds = dict.fromkeys(self.first.names, (-LARGEST, LARGEST))
        both = compare(
            self._model,
            params=self._fixed,
            params_a=low,
            params_b=high,
            bounds=bounds,
            **self._next(trials, models=2),
        )
        lead = both[self._output]
        return Contrast((lead.a.mean + lead.b.mean) / 2, lead.mean, lead.standard_error)

    def improvement(self, theta: Point, trials: int) -> Any:
        """The difference between the mean at θ and the mean at the starting values."""
        start, tuned = self.values([each.start for each in self.parameters]), self.values(theta)
        both = compare(
            self._model,
            params=self._fixed,
            params_a=start,
            params_b=tuned,
            bounds=self._bounds,
            **self._next(trials, models=2),
        )
        return both[self._output]

    def _next(self, trials: int, models: int = 1) -> dict[str, Any]:
        before, progress = self.trials, self._progress
        if before + models * trials > self.limit:
            raise OutOfTrials
        self._evaluations, self.trials = self._evaluations + 1, before + models * trials
        return {
            "trials": trials,
            "seed": self.chooser.below(2**48, "trials", self._evaluations),
            "progress": progress and (lambda done, expected: progress(before + done, 0)),
            **self._options,
        }
