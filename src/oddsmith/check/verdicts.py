"""What a check returns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from oddsmith.report.result import Result
from oddsmith.report.status import Status
from oddsmith.stats.moments import Interval


@dataclass(frozen=True, repr=False)
class Verdict(Result):
    """True only on a pass. The figures are those of a statistical check, and otherwise None."""

    result_kind = "verdict"

    status: Status
    kind: Literal["statistical", "close", "identical"]
    name: str
    reason: str
    repeat: str | None = None
    caveat: str | None = None
    estimate: float | None = None
    expected: float | None = None
    trials: int | None = None
    standard_error: float | None = None
    interval: Interval | None = None
    method: str | None = None
    alpha: float | None = None
    threshold: float | None = None  # the interval's reach toward the theory, plus delta
    delta: float | None = None
    delta_source: str | None = None
    detect: float | None = None
    detectable: float | None = None  # the least bias that this check catches 9 times in 10
    trials_needed: int | None = None
    p_value: float | None = None
    tiers: tuple["Tier", ...] = ()
    first_difference: int | None = None
    again: Callable[[float], "Verdict"] | None = field(default=None, compare=False)

    def __bool__(self) -> bool:
        return self.status == "pass"

    def at(self, alpha: float) -> "Verdict":
        """The same data, judged at another false-alarm rate."""
        if not self.again:
            return self
        return replace(self.again(alpha), name=self.name, repeat=self.repeat, caveat=self.caveat)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"again": None}

    def __repr__(self) -> str:
        return str(self)  # so that a failed `assert` shows all of it


@dataclass(frozen=True)
class Tier:
    """One outcome of a distribution, or one range of them."""

    label: Any
    count: int
    expected: float  # its probability
    interval: Interval
    status: Status


def worst(*statuses: Status) -> Status:
    return max(statuses, key=("pass", "inconclusive", "fail").index)
