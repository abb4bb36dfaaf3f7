"""The options that every verb shares, checked at the door."""

from collections.abc import Callable, Mapping
from typing import Any

from oddsmith.cores import worker_count
from oddsmith.errors import whole_number
from oddsmith.execution.runner import Runner
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.model import Model
from oddsmith.simulation.ranges import Bounds, declared

MOST_TRIALS = 10**15

Function = Callable[..., Any]
Params = Mapping[str, Any] | None


def interpreter_for(
    model: Function, params: Params, seed: int, max_draws: int, bounds: Bounds | None = None
) -> Interpreter:
    limit = whole_number("max_draws", max_draws, 1, MOST_TRIALS)
    return Interpreter(
        Model.of(model, params), whole_number("seed", seed, 0), limit, declared(bounds)
    )


def runner_for(interpreter: Interpreter, workers: int | None, compile: bool) -> Runner:
    return Runner(interpreter, worker_count(workers), compile)
