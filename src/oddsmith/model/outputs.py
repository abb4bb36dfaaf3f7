"""What a model may return: a number or a bool, or a tuple or NamedTuple of them.

Every trial must return the same outputs. They are summarised as doubles.
"""

import math
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from oddsmith.errors import InputError, suggestion

LARGEST = 1e100  # sums of squares stay finite below this
MOST_OUTPUTS = 128

_NUMBERS = (int, float, np.bool_, Real, Decimal)


class BadResult(Exception):
    """Why a result cannot be summarised. The text follows the model's name."""


class Oversized(BadResult):
    """An outcome is too large to summarise."""


@dataclass(frozen=True)
class Outputs:
    """The names of a model's outputs. A plain tuple's outputs are named "0", "1" and so on."""

    names: tuple[str, ...]
    is_tuple: bool

    @classmethod
    def of(cls, result: Any) -> "Outputs":
        if not isinstance(result, tuple):
            return cls(("outcome",), is_tuple=False)
        if not 1 <= len(result) <= MOST_OUTPUTS:
            raise BadResult(f"returned {len(result)} outputs. Return from 1 to {MOST_OUTPUTS}.")
        return cls(getattr(result, "_fields", tuple(map(str, range(len(result))))), is_tuple=True)

    @property
    def are_named(self) -> bool:
        return self.is_tuple and self.names[0] != "0"

    def index(self, output: str | int) -> int:
        """The position of an output, given by name or position."""
        if output in self.names:
            return self.names.index(output)
        if isinstance(output, int) and -len(self.names) <= output < len(self.names):
            return output % len(self.names)
        raise InputError(
            f"The model has no output {output!r}. {suggestion(str(output), self.names)}"
        )

    def numbers(self, result: Any) -> list[float]:
        """A result's outputs as floats."""
        names = self.names
        if not isinstance(result, tuple):
            numbers = [_number(result, "")]
            if not self.is_tuple:
                return numbers
        elif (
            self.is_tuple
            and len(result) == len(names)
            and getattr(result, "_fields", names) == names
        ):
            return [
                _number(value, f" as output {name}")
                for name, value in zip(names, result, strict=True)
            ]
        usual = f"({', '.join(self.names)})" if self.is_tuple else "one number"
        raise BadResult(
            f"returned {reprlib.repr(result)}, where other trials return {usual}. Every trial "
            "must return the same outputs."
        )


def _fits(value: Any) -> bool:
    # NumPy would compare in the value's own type, which may not hold the limit.
    return bool(abs(value.item() if isinstance(value, np.generic) else value) < LARGEST)


def _number(value: Any, role: str) -> float:
    if isinstance(value, _NUMBERS) and value == value and _fits(value):
        return float(value) + 0.0  # -0.0 becomes 0.0
    if value is None:
        advice = "Every path through the model must end in a `return` with a number."
    elif isinstance(value, Mapping):
        advice = "For several named outputs, return a NamedTuple."
    elif isinstance(value, list | np.ndarray):
        advice = "For several outputs, return a tuple or a NamedTuple."
    elif not isinstance(value, _NUMBERS):
        advice = "Return a number or a bool, such as a label's worth or `label == wanted`."
    elif value != value:
        raise BadResult(f"returned NaN{role}. Return a number in every case.")
    else:
        shown = value if not isinstance(value, int) else f"about 10**{math.log10(abs(value)):.0f}"
        raise Oversized(f"returned {shown}{role}. Outcomes must be smaller than {LARGEST:g}.")
    raise BadResult(f"returned {reprlib.repr(value)}{role}. {advice}")
