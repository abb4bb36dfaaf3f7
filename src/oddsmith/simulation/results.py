"""What a simulation returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from oddsmith.errors import InputError
from oddsmith.model.outputs import Outputs, not_one_number
from oddsmith.simulation.estimates import Estimate, Output
from oddsmith.simulation.ratios import Ratio
from oddsmith.simulation.stated_controls import Known, refute, stated
from oddsmith.stats.moments import MOST_COVARYING, Floats


@dataclass(frozen=True, repr=False, kw_only=True)
class Run(Output):
    """The result of `simulate`. `run[name]` or `run[position]` is one output's estimate.

    The run's own attributes, such as `mean`, are those of its first output. If that is a list, they
    are arrays. `==` compares the seed, the outputs and the summaries of the trials, but not how the
    run was played or scouted.
    """

    result_kind = "run"

    outputs: Outputs
    estimates: tuple[Output, ...]
    model: str = field(compare=False)
    compiled: bool = field(compare=False)
    notes: tuple[str, ...] = field(compare=False)
    seconds: float = field(compare=False)  # spent on trials, without compiling and scouting

    @classmethod
    def of(cls, outputs: Outputs, estimates: Sequence[Output], **own: Any) -> "Run":
        """A run whose own attributes are those of its first output, other than its condition."""
        first = next((each for each in estimates if each.name != each.given), estimates[0])
        shared = {name: getattr(first, name) for name in Output.__dataclass_fields__}
        return cls(**shared, outputs=outputs, estimates=tuple(estimates), **own)

    @property
    def names(self) -> tuple[str, ...]:
        return self.outputs.names

    @property
    def trials_per_second(self) -> float:
        return self.trials / self.seconds

    def __getitem__(self, output: Any) -> Output:
        """An output. A list is a run of its own, in which a position gives an item."""
        if self.outputs.is_one_list and isinstance(output, int):
            return self.estimates[output]
        span = self.outputs.span(output)
        first, owner = self.estimates[span[0]], self.outputs.owners[span[0]]
        if owner.size == len(span) and output != first.name:
            own = {name: getattr(self, name) for name in ("model", "compiled", "notes", "seconds")}
            return Run.of(Outputs((owner,)), self.estimates[span.start : span.stop], **own)
        is_condition = first.name == self.given and first.least.value == first.greatest.value == 1
        return (is_condition and self.condition) or first

    def __iter__(self) -> Iterator[Output]:
        return (
            iter(self.estimates) if self.outputs.is_one_list else map(self.__getitem__, self.names)
        )

    def as_number(self) -> Output:
        if self.items:
            raise not_one_number(self.outputs.owners[self.outputs.columns.index(self.name)])
        return super().as_number()

    @property
    def mean(self) -> Any:
        return self._each("mean") if self.items else super().mean

    @property
    def standard_error(self) -> Any:
        return self._each("standard_error") if self.items else super().standard_error

    @property
    def variance(self) -> Any:
        return self._each("variance") if self.items else super().variance

    @property
    def standard_deviation(self) -> Any:
        return self._each("standard_deviation") if self.items else super().standard_deviation

    def interval(self, level: float = 0.95) -> Any:
        if not self.items:
            return super().interval(level)
        return tuple(np.array([each.interval(level) for each in self.items]).T)

    @property
    def loosest(self) -> Estimate:
        widest = max(self.items, key=lambda each: np.ptp(each.interval()), default=None)
        return widest or super().loosest

    @property
    def items(self) -> tuple[Output, ...]:
        """The estimates of the first output's items, if that is a list."""
        at = self.outputs.columns.index(self.name)
        return self.estimates[at:][: self.outputs.owners[at].size or 0]

    def _each(self, figure: str) -> Floats:
        return np.array([getattr(each, figure) for each in self.items])

    def _number(self, output: Any) -> Output:
        """An output that is one number, over the same trials as the others."""
        is_item = self.outputs.is_one_list and isinstance(output, int)
        return self.estimates[output if is_item else self.outputs.index(output)]

    def _check_covariances(self) -> None:
        if len(self.sample.summary.histograms) > MOST_COVARYING:
            raise InputError(
                f"A run with over {MOST_COVARYING} outputs does not keep how they vary together. "
                "Return fewer, counting each item of a list."
            )

    def covariance(self, first: str | int, second: str | int) -> float:
        """The sample covariance of two outputs."""
        if self.scheme and self.weights is not None:
            raise InputError(
                f"A run with {self.scheme.title} weights its trials, so it has no covariance. "
                "Simulate without that method to get one."
            )
        self._check_covariances()
        positions = self._number(first).position, self._number(second).position
        return float(self.summary.moments.covariance[positions])

    def estimate(
        self,
        output: str | int = 0,
        *,
        controls: Known | None = None,
        coefficients: Known | None = None,
    ) -> Output:
        """An output's mean, corrected by control variates: other outputs whose means are known.

        `controls` maps outputs to their true means. Coefficients are fitted unless they are given.
        Without controls, this is the plain estimate.

        Raises `Refuted` if the run contradicts a stated mean, at a false-alarm rate of 1e-6. A mean
        that is wrong by under about 5 standard errors goes unnoticed, and shifts the answer.
        """
        named, target = stated(self.outputs, controls or {}, coefficients), self._number(output)
        chosen = tuple(each._replace(row=self.estimates[each.row].row) for each in named)
        if any(each.row == target.row for each in chosen):
            raise InputError(
                f"{target.name} cannot be its own control. Use another output whose mean is known."
            )
        if chosen:
            self._check_covariances()
        refute(chosen, {each.row: each for each in self.estimates})
        return replace(target, controls=chosen)

    def total(self, output: str | int) -> float:
        """The sum of an output over the trials, as far as its mean tells."""
        return self.sample.summary.mean(self._number(output).row) * self.summary.trials

    def ratio(self, above: str | int, below: str | int) -> Ratio:
        """The total of one output over the total of another, such as the win per spin.

        That is not a mean over the trials in which `below` is true. `given` asks for such a mean.
        """
        top, bottom = self._number(above), self._number(below)
        self._check_covariances()
        if top.row == bottom.row:
            raise InputError(f"The ratio has {top.name} on both sides. Name two outputs.")
        if not self.total(below):
            raise InputError(f"{bottom.name} totals 0, so nothing can be divided by it.")
        return Ratio.of(top, bottom)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a simulation. `run` holds the trials so far, if there were any.

    The message names the trial and the line that were running, which helps to find a stuck loop. It
    cannot do so for a trial in a worker process.
    """

    def __init__(self, where: str, run: Any) -> None:
        super().__init__(f"{where} So far: {run!r}" if run else where)
        self.where, self.run = where, run
