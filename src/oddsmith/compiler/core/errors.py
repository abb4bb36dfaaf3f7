"""The ways in which a path through the code can end early, while compiling and when it runs."""

from enum import Enum, auto
from typing import NamedTuple

from oddsmith.model.places import Place

CHANGES_SHARED = "changes data that all trials share; make or copy it inside the model"


class Unsupported(Exception):
    """An obstacle: compiled code cannot do this. The reason completes the sentence "It ..."."""

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(f"{reason}; {advice}" if advice else reason)


class Fault(Exception):
    """Python would raise an exception here.

    If its class is certain, give it as `error`, and the model can catch it. Otherwise the trial is
    handed over, and nothing is assumed about how it continues.
    """

    def __init__(self, reason: str, error: type[BaseException] | None = None) -> None:
        super().__init__(reason)
        self.error = error


class Unreachable(Fault):
    """The code reads a place where nothing is ever stored, so an earlier check must have failed."""

    def __init__(self) -> None:
        super().__init__("reads from where nothing is ever stored")


class DeadEnd(Exception):
    """The current block is complete, and no path leads on from it."""


class TooCostly(Exception):
    """The whole compilation must be abandoned. The message completes the sentence "It ..."."""


class Cause(Enum):
    """Why compiled code left a trial."""

    HAND_OVER = auto()  # the interpreter must play it
    ENDLESS = auto()  # it used up `max_draws`
    STOPPED = auto()  # the run was told to stop


class Exit(NamedTuple):
    """Why and where compiled code left a trial without an outcome."""

    cause: Cause
    reason: str
    place: Place
    side: int = 0  # which model, where two are compared
