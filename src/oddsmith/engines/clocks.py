"""Time controls. Times are in seconds."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

from oddsmith.errors import InputError

_CONTROL = re.compile(
    r"(?:(\d+)/|inf(?:inite)?/)?(?:(\d+):)?(\d+\.?\d*|\.\d+)s?(?:\+(\d+\.?\d*|\.\d+)s?)?"
)
_LEAST_SENT = 0.001  # some engines take a clock of 0 to mean no limit


@dataclass(frozen=True)
class Limits:
    """What limits an engine's search: a clock, a time for each move, nodes or depth."""

    time: float | None = None
    increment: float = 0
    period: int | None = None  # moves, after which `time` is added again
    byoyomi: float | None = None
    move_time: float | None = None
    nodes: int | None = None
    depth: int | None = None
    margin: float | None = None  # by which a move may overrun
    timeout: float = 30  # of silence, where there is no clock

    @cached_property
    def is_timed(self) -> bool:
        return bool(self.time is not None or self.byoyomi or self.move_time)

    @property
    def control(self) -> str:
        """The time control, as a PGN's TimeControl tag writes it."""
        if self.time is None:
            return f"{fixed:g}/move" if (fixed := self.move_time or self.byoyomi) else "-"
        period = f"{self.period}/" if self.period else ""
        return f"{period}{self.time:g}" + f"+{self.increment:g}" * bool(self.increment)

    def __str__(self) -> str:
        parts = [self.control] if self.is_timed else []
        parts += [f"byoyomi {self.byoyomi:g}"] if self.byoyomi and self.time is not None else []
        parts += [f"{self.nodes} nodes"] if self.nodes else []
        return ", ".join(parts + ([f"depth {self.depth}"] if self.depth else []))


def parse_control(text: str) -> tuple[float | None, float, int | None]:
    """The time, increment and period of `[moves/][minutes:]seconds[+increment]`."""
    if text in ("inf", "infinite"):
        return None, 0, None
    if not (match := _CONTROL.fullmatch(text)):
        raise InputError(f"tc is {text!r}, but must look like 10+0.1, 40/60 or 1:30+1, in seconds.")
    period, minutes, seconds, increment = match.groups("0")
    return 60 * int(minutes) + float(seconds), float(increment), int(period) or None


class Clock:
    """One side's clock in one game."""

    def __init__(self, limits: Limits, edition: int) -> None:
        self.limits, self.left, self._moves = limits, limits.time or 0.0, 0
        if edition > 1 or not self.left:  # `left` includes the coming move's increment
            self.left += limits.increment
        self._untold_in_usi = limits.increment * (edition > 1)
        # An engine that is told a fixed time uses all of it, and needs a moment more to answer.
        fixed = limits.move_time or limits.byoyomi
        self._margin = max(0.1, fixed / 10) if fixed else 0.0
        self._margin = self._margin if limits.margin is None else limits.margin

    @property
    def allowed(self) -> float:
        """The longest that the next move may take."""
        limits = self.limits
        if not limits.is_timed:
            return math.inf
        return (limits.move_time or self.left + (limits.byoyomi or 0)) + self._margin

    @property
    def moves_to_go(self) -> int | None:
        return (period := self.limits.period) and period - self._moves % period

    def milliseconds(self, is_usi: bool) -> int:
        """The time left, as it is sent to an engine. USI sends it without the increment."""
        told = self.left - self._untold_in_usi * is_usi
        has_more = self.limits.byoyomi or (is_usi and self._untold_in_usi)
        return round(1000 * max(told, 0 if has_more or self.limits.time is None else _LEAST_SENT))

    def spend(self, seconds: float) -> None:
        limits = self.limits
        is_new_period = self.moves_to_go == 1
        self.left = (
            max(0, self.left - seconds) + limits.increment + (limits.time or 0) * is_new_period
        )
        self._moves += 1
