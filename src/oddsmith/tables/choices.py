"""The options that say what a table's figures mean. Commands read these before any reader loads."""

from typing import Literal

Reading = Literal["weights", "rolls", "cumulative", "one-in", "odds", "equal"]
Wins = Literal["paid", "net", "multiple", "cents"]
Stakes = Literal["sum", "once"]
