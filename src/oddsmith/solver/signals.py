"""What interrupts the solver.

Those that pass through the model's code derive from `BaseException`, so that the model's own
`except Exception` does not catch them.
"""

from typing import Any


class Fork(BaseException):
    """An operation cannot treat all rows alike. It is tried again on each group of rows."""

    def __init__(self, groups: Any) -> None:
        self.groups = groups  # a code for each row, or one for all


class Pause(BaseException):
    """An operation would multiply the rows. It is tried again once equal rows have been merged."""


class Refuted(BaseException):
    """The model does something that the solver assumed it would not, so solving starts again.

    The arguments are the assumptions to give up. Without any, the next of `LEVELS` is given up.
    """


class Unstorable(Exception):
    """The state holds an object that cannot be copied exactly."""


class TooLarge(BaseException):
    """The game exceeds a limit. The message completes the sentence "it has ..."."""


# Without the first, each row is played by itself. Without both, Python plays every path.
LEVELS = TABLES, STATES = "rows can be played together", "a trial can be paused"
