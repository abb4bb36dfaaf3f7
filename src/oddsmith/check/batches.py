"""One false-alarm budget for many checks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from oddsmith.check.decision import CheckOptions, checked_method
from oddsmith.check.verdicts import Verdict, worst
from oddsmith.errors import InputError
from oddsmith.report.result import Result
from oddsmith.report.status import Status

BUDGET = 1e-3


@dataclass(frozen=True, repr=False)
class Batch(Result):
    """Verdicts judged under one false-alarm rate, `alpha`. It is true only if all of them pass."""

    result_kind = "batch"

    verdicts: tuple[Verdict, ...]
    alpha: float
    method: str

    @property
    def status(self) -> Status:
        return worst(*(verdict.status for verdict in self.verdicts))

    def __bool__(self) -> bool:
        return self.status == "pass"

    def __iter__(self) -> Iterator[Verdict]:
        return iter(self.verdicts)

    def __len__(self) -> int:
        return len(self.verdicts)

    def __getitem__(self, position: int) -> Verdict:
        return self.verdicts[position]

    def __repr__(self) -> str:
        return str(self)


def batch(verdicts: Iterable[Verdict], *, alpha: float = BUDGET, method: str = "holm") -> Batch:
    """Judge checks again, so that correct code fails any with a chance of at most `alpha`.

    "bonferroni" gives each statistical check an equal share. "holm" also hands a failed check's
    share on to the others. Both hold however the checks depend on each other.
    """
    CheckOptions("", alpha, 0, None, None)
    judged, chosen_method = list(verdicts), checked_method(method, ("holm", "bonferroni"))
    if not judged or not all(isinstance(each, Verdict) for each in judged):
        raise InputError("A batch needs at least one verdict of od.check, and nothing else.")
    standing = [at for at, verdict in enumerate(judged) if verdict.again]
    while standing:
        for at in standing:
            judged[at] = judged[at].at(alpha / len(standing))
        left = [at for at in standing if judged[at].status != "fail"]
        standing = left if chosen_method == "holm" and left != standing else []
    return Batch(tuple(judged), alpha, method)
