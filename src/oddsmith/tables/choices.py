"""The values of `--read-as`, `--wins` and `--stakes`.

They have their own module so that the command line can list them without importing any reader.
"""

from typing import Literal

Reading = Literal["weights", "rolls", "cumulative", "one-in", "odds", "equal"]
Wins = Literal["paid", "net", "multiple", "cents"]
Stakes = Literal["sum", "once"]
