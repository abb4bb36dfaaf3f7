"""Checks the options that `simulate`, `compare`, `play` and `replay` share."""

import copy
import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any, NamedTuple

from oddsmith.errors import InputError, whole_number, yes_or_no
from oddsmith.model.drawing.scheme import Scheme
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.model import Model
from oddsmith.simulation.ranges import Bounds, declared
from oddsmith.simulation.variance.antithetic import Antithetic
from oddsmith.simulation.variance.draw_controls import DrawControls
from oddsmith.simulation.variance.importance import Importance
from oddsmith.simulation.variance.strata import Stratified
from oddsmith.simulation.variance.targets import Target

DEFAULT_TRIALS, MOST_TRIALS = 10**6, 10**15

Function = Callable[..., Any]
Params = Mapping[str, Any] | None


class Stop(NamedTuple):
    """When a run stops: on reaching `precision` if there is one, and otherwise after `trials`."""

    trials: int
    precision: float | None

    @classmethod
    def of(cls, trials: float | None, precision: float | None) -> "Stop":
        if trials is not None and precision is not None:
            raise InputError("Give trials or precision, not both: each says when to stop.")
        if precision is not None:
            positive("precision", precision, "the half-width wanted for the 95 % interval")
        count = whole_number("trials", DEFAULT_TRIALS if trials is None else trials, 1, MOST_TRIALS)
        return cls(count, precision)


def positive(name: str, value: object, meaning: str) -> None:
    """Raise unless `value` is a finite number above 0. `meaning` explains it in the message."""
    if value is True or not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise InputError(
            f"{name} is {value!r}, but must be a number above 0: {meaning}, in the model's own "
            "units."
        )


def interpreter_for(
    function: Function,
    params: Params,
    seed: int,
    max_draws: int,
    bounds: Bounds | None = None,
    *,
    draw_controls: bool = False,
    antithetic: bool = False,
    stratify: Target | None = None,
    importance: Target | None = None,
    given: str | int | None = None,
) -> Interpreter:
    """An interpreter for the model, with the scheme of variance reduction that is asked for."""
    model, limit = Model.of(function, params), whole_number("max_draws", max_draws, 1, MOST_TRIALS)
    file = model.place.file
    asked: dict[str, Callable[[], Scheme]] = {}
    if draw_controls:
        asked["controls='draws'"] = lambda: DrawControls.of(model)
    if yes_or_no("antithetic", antithetic):
        asked["antithetic"] = Antithetic
    if stratify is not None and stratify is not False:
        asked["stratify"] = lambda: Stratified(stratify, file)
    if importance is not None and importance is not False:
        asked["importance"] = lambda: Importance(importance, file)
    if len(asked) > 1:
        raise InputError(
            f"{' and '.join(asked)} do not go together: each changes how draws are made. Keep one."
        )
    scheme = next((make() for make in asked.values()), None)
    return Interpreter(model, whole_number("seed", seed, 0), limit, declared(bounds), scheme, given)


def choose_scheme(interpreters: list[Interpreter], reduce: object) -> list[str]:
    """Give the interpreters the scheme that `reduce` asks for. Returns notes on the choice."""
    if reduce is None:
        return []
    if reduce != "auto":
        raise InputError(f"reduce is {reduce!r}, but must be 'auto', or be left out.")
    if scheme := interpreters[0].scheme:
        other = next(iter(scheme.options), "controls='draws'")
        raise InputError(
            f"reduce='auto' and {other} do not go together: each changes how draws are made. "
            "Keep one."
        )
    from oddsmith.simulation.variance.auto.choice import plan  # only "auto" needs to load it

    chosen = plan([copy.copy(each) for each in interpreters])
    for each in interpreters:
        each.scheme = chosen.scheme
    return [chosen.note]
