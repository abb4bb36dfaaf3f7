"""The errors that users see, and the checks on arguments that every layer shares."""

from collections.abc import Iterable, Sized
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any


class OddsmithError(Exception):
    """The base of every error that oddsmith raises on purpose."""


class InputError(OddsmithError, ValueError):
    """An argument, option or file breaks a rule."""


class Refuted(InputError):
    """A run contradicts the mean stated for a control. `run` is that run without controls."""

    run: Any = None


class ModelError(OddsmithError):
    """A model misbehaved. `seed` and `trial` say where, when one trial is to blame."""

    def __init__(self, message: str, seed: int | None = None, trial: int | None = None) -> None:
        super().__init__(message)
        self.seed = seed
        self.trial = trial
        self.draws: tuple[Any, ...] = ()  # the draws before the error, if it came from a replay


class Unsolvable(OddsmithError):
    """No exact answer can be given: the game is too large or continuous, or has no such figure."""


class BrokenCluster(OddsmithError):
    """An executor's workers cannot play the trials of a run, or were lost."""


class InterpretedWarning(UserWarning):
    """A model runs in the Python interpreter, with the same outcomes but far more slowly."""


class PrintWarning(UserWarning):
    """A model calls `print`, and its compiled trials skip those calls."""


def whole_number(name: str, value: object, least: int, most: int | None = None) -> int:
    """`value` as an int within limits. Whole floats count, because people write 1e9."""
    if isinstance(value, bool) or not (
        isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer())
    ):
        raise InputError(f"{name} is {value!r}, but must be a whole number.")
    number = int(value) if isinstance(value, Integral) else int(float(value))
    if number < least:
        raise InputError(f"{name} is {number:,}, but must be at least {least:,}.")
    if most is not None and number > most:
        raise InputError(f"{name} is {number:,}, but must be at most {most:,}.")
    return number


def yes_or_no(name: str, value: object) -> bool:
    """`value` as a bool. Text is refused, because even "False" would count as true."""
    if isinstance(value, Sized) or value not in (True, False):
        raise InputError(f"{name} is {value!r:.60}, but must be True or False.")
    return bool(value)


def missing_extra(use: str, extra: str) -> InputError:
    return InputError(f"{use} needs an extra. Install it with: pip install 'oddsmith[{extra}]'")


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that guesses which of the `known` names was meant, or lists them."""
    names = list(known)
    if near := get_close_matches(name, names, n=1):
        return f"Did you mean {near[0]!r}?"
    return f"Choose from: {', '.join(names)}." if names else "It has none."
