"""What a simulation returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from oddsmith.errors import InputError
from oddsmith.model.outputs import Outputs
from oddsmith.simulation.estimates import Output
from oddsmith.simulation.ratios import Ratio
from oddsmith.simulation.stated_controls import Known, refute, stated


@dataclass(frozen=True, repr=False, kw_only=True)
class Run(Output):
    """The result of `simulate`. `run[name]` or `run[position]` is one output's estimate.

    The run's own attributes, such as `mean`, are those of its first output. `==` compares the seed,
    the outputs and the summaries of the trials, but not how the run was played or scouted.
    """

    result_kind = "run"

    outputs: Outputs
    estimates: tuple[Output, ...]
    model: str = field(compare=False)
    compiled: bool = field(compare=False)
    notes: tuple[str, ...] = field(compare=False)
    seconds: float = field(compare=False)  # spent on trials, without compiling and scouting

    @property
    def names(self) -> tuple[str, ...]:
        return self.outputs.names

    @property
    def trials_per_second(self) -> float:
        return self.trials / self.seconds

    def __getitem__(self, output: str | int) -> Output:
        return self.estimates[self.outputs.index(output)]

    def __iter__(self) -> Iterator[Output]:
        return iter(self.estimates)

    def covariance(self, first: str | int, second: str | int) -> float:
        """The sample covariance of two outputs."""
        if self.scheme and self.weights is not None:
            raise InputError(
                f"A run with {self.scheme.title} weights its trials, so it has no covariance. "
                "Simulate without that method to get one."
            )
        return float(self.summary.moments.covariance[self[first].position, self[second].position])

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
        named = stated(self.outputs, controls or {}, coefficients)
        chosen = tuple(each._replace(row=self[each.row].row) for each in named)
        if any(each.row == self[output].row for each in chosen):
            raise InputError(
                f"{self[output].name} cannot be its own control. Use another output whose mean is "
                "known."
            )
        refute(chosen, {each.row: each for each in self})
        return replace(self[output], controls=chosen)

    def ratio(self, above: str | int, below: str | int) -> Ratio:
        """The total of one output over the total of another, such as the win per spin."""
        top, bottom = self[above], self[below]
        if top.row == bottom.row:
            raise InputError(f"The ratio has {top.name} on both sides. Name two outputs.")
        if not self.sample.summary.mean(bottom.row):
            raise InputError(f"{bottom.name} totals 0, so nothing can be divided by it.")
        name = f"{top.name} / {bottom.name}"
        return Ratio(name, self.seed, self.trials, self.sample, top, bottom)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a simulation. `run` holds the trials so far, if there were any.

    The message names the trial and the line that were running, which helps to find a stuck loop. It
    cannot do so for a trial in a worker process.
    """

    def __init__(self, where: str, run: Any) -> None:
        super().__init__(f"{where} So far: {run!r}" if run else where)
        self.where, self.run = where, run
