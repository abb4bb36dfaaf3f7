"""What a check returns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from oddsmith.report.result import Result
from oddsmith.report.status import Status
from oddsmith.stats.moments import Interval


@dataclass(frozen=True, repr=False)
class Verdict(Result):
    """The result of a check. It is true only if its `status` is "pass".

    The numeric fields belong to statistical checks, and are None for the other kinds.
    """

    result_kind = "verdict"

    status: Status
    kind: Literal["statistical", "close", "identical"]
    name: str
    reason: str
    repeat: str | None = None  # a sentence on how to repeat the check
    caveat: str | None = None
    estimate: float | None = None
    expected: float | None = None
    trials: int | None = None
    standard_error: float | None = None
    interval: Interval | None = None
    method: str | None = None
    alpha: float | None = None
    # The gap at which the check fails: the interval's reach toward the theory, plus delta.
    threshold: float | None = None
    delta: float | None = None
    delta_source: str | None = None
    detect: float | None = None
    detectable: float | None = None  # the least bias that this check catches 9 times in 10
    trials_needed: int | None = None  # for a pass, if the interval was too wide
    p_value: float | None = None
    tiers: tuple["Tier", ...] = ()
    first_difference: int | None = None  # the index at which `close` or `identical` failed
    # Judges the same data at another alpha. It is lost when the verdict is saved or pickled.
    again: Callable[[float], "Verdict"] | None = field(default=None, compare=False)

    def __bool__(self) -> bool:
        return self.status == "pass"

    def at(self, alpha: float) -> "Verdict":
        """The same data, judged at another false-alarm rate.

        A loaded or deterministic verdict has no data to judge again, and is returned as it is.
        """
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
