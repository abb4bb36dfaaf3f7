"""Control variates whose means the user states, checked against the model and the run."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

from oddsmith.errors import InputError, Refuted
from oddsmith.model.outputs import Outputs
from oddsmith.simulation.estimates import Control, Output

Known = Mapping[str, float] | Mapping[int, float] | Mapping[str | int, float]

_REFUTING = 1 - 1e-6  # the level of the interval that a stated mean must lie in


def stated(outputs: Outputs, means: Known, coefficients: Known | None) -> tuple[Control, ...]:
    """The user's controls, checked. Each `row` is an output's position, not yet a sample's row."""
    known = _by_position(outputs, "controls", means)
    given = _by_position(outputs, "coefficients", coefficients or {})
    if given and given.keys() != known.keys():
        raise InputError(
            f"coefficients is {coefficients!r}, but must have one for each control and no others. "
            "Leave it out to have them fitted."
        )
    return tuple(
        Control(outputs.columns[at], at, mean, given.get(at)) for at, mean in known.items()
    )


def _by_position(outputs: Outputs, keyword: str, numbers: Any) -> dict[int, float]:
    if not isinstance(numbers, Mapping) or not all(
        isinstance(each, Real) and math.isfinite(each) for each in numbers.values()
    ):
        raise InputError(
            f"{keyword} is {numbers!r}, but must map outputs to numbers, as in {{'total': 7}}."
        )
    return {outputs.index(name): float(number) for name, number in numbers.items()}


def refute(controls: tuple[Control, ...], estimates: Mapping[int, Output]) -> None:
    """Raise if the run contradicts a stated mean, alone or given those stated before it.

    `estimates` are by row. A correct mean is refused at most twice in a million runs.
    """
    for position, control in enumerate(controls):
        earlier = tuple(each._replace(coefficient=None) for each in controls[:position])
        for known in dict.fromkeys(((), earlier)):
            estimate = replace(estimates[control.row], controls=known)
            low, high = estimate.interval(_REFUTING)
            rounding = 1e-12 * abs(control.mean)
            if not low - rounding <= control.mean <= high + rounding:
                others = " and ".join(each.name for each in known)
                raise Refuted(
                    f"The control {control.name} is said to have the mean {control.mean:.10g}, but "
                    f"{f'given the mean of {others}, ' if others else ''}this run puts it between "
                    f"{low:.10g} and {high:.10g}. A wrong mean would shift the answer. Mend it, or "
                    "leave the control out."
                )
