"""The ways in which a path through the code can end early, while compiling and when it runs."""

from enum import Enum, auto
from typing import NamedTuple

from oddsmith.model.places import Place

CHANGES_SHARED = "changes data that all trials share; make or copy it inside the model"


class Unsupported(Exception):
    """An obstacle: compiled code cannot do this. The text completes "it ..."."""

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(f"{reason}; {advice}" if advice else reason)


class Fault(Exception):
    """Python raises here. If that is sure, give the class, and the model can catch it.

    Without one the trial is handed over, and nothing is assumed of how it goes on.
    """

    def __init__(self, reason: str, error: type[BaseException] | None = None) -> None:
        super().__init__(reason)
        self.error = error


class Unreachable(Fault):
    """No value is ever stored where this reads, so a check before it has failed."""

    def __init__(self) -> None:
        super().__init__("reads from where nothing is ever stored")


class DeadEnd(Exception):
    """The current block is complete, and no path leads on from it."""


class TooCostly(Exception):
    """Compiling has to be given up as a whole. The text completes "it ..."."""


class Cause(Enum):
    """Why compiled code left a trial."""

    HAND_OVER = auto()  # the interpreter must play it
    ENDLESS = auto()
    STOPPED = auto()


class Exit(NamedTuple):
    cause: Cause
    reason: str
    place: Place
    side: int = 0  # which model, where two are compared
