"""Numbers that also know their own confidence intervals."""

from collections.abc import Callable
from typing import Any, cast

from oddsmith.stats.moments import Interval


class Measured(float):
    """A number from a run. It is an ordinary number, with `interval(level)` besides."""

    _interval: Callable[[float], Interval]

    def interval(self, level: float = 0.95) -> Interval:
        """An interval that holds the true value with probability `level`."""
        return self._interval(level)

    def __reduce__(self) -> Any:
        return type(self.real), (self.real,)


class _MeasuredInt(int):
    interval, __reduce__ = Measured.interval, Measured.__reduce__


def measured(value: float, interval: Callable[[float], Interval]) -> Measured:
    """`value` with an interval. An int stays an int."""
    number = cast(Measured, _MeasuredInt(value) if isinstance(value, int) else Measured(value))
    number._interval = interval
    return number
