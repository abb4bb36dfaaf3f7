"""`simulate`."""

import math
import time
from collections.abc import Callable
from numbers import Real

from oddsmith.errors import InputError, whole_number
from oddsmith.execution.blocks import Tally
from oddsmith.execution.runner import Runner
from oddsmith.model.interpreter import MAX_DRAWS
from oddsmith.model.places import last_place
from oddsmith.random.streams import Seed, choose_seed
from oddsmith.scouting.findings import Findings
from oddsmith.simulation.options import MOST_TRIALS, Function, Params, interpreter_for, runner_for
from oddsmith.simulation.ranges import Bounds, range_of, scout_for
from oddsmith.simulation.results import Interrupted, Run

DEFAULT_TRIALS = 10**6
_FIRST_LOOK = 1024

Progress = Callable[[int, int], None]


def simulate(
    model: Function,
    *,
    params: Params = None,
    trials: float | None = None,
    precision: float | None = None,
    seed: Seed = None,
    bounds: Bounds | None = None,
    workers: int | None = None,
    max_draws: int = MAX_DRAWS,
    compile: bool = True,
    progress: Progress | None = None,
) -> Run:
    """Estimate the mean of a model's outcomes.

    >>> run = simulate(lambda rng: max(rng.die(6), rng.die(6)), trials=10**6, seed=1)
    >>> low, high = run.interval(0.95)

    Give `trials` (a million by default), or the `precision` wanted: the half-width of the first
    output's 95 % interval. `bounds` is the least and the greatest possible outcome, or maps
    outputs to such pairs. `progress` is called with the trials done and the trials expected.
    The result depends on the seed, and not on `workers`, which is every core by default.
    """
    if trials is not None and precision is not None:
        raise InputError("Give trials or precision, not both: each says when to stop.")
    if precision is not None and (
        precision is True or not (isinstance(precision, Real) and 0 < precision < math.inf)
    ):
        raise InputError(
            f"precision is {precision!r}, but must be a number above 0: the half-width wanted for "
            "the 95 % interval, in the model's own units."
        )
    count = whole_number("trials", DEFAULT_TRIALS if trials is None else trials, 1, MOST_TRIALS)
    interpreter = interpreter_for(model, params, choose_seed(seed), max_draws, bounds)
    with runner_for(interpreter, workers, compile) as runner:
        simulation = _Simulation(runner, progress or (lambda done, expected: None))
        try:
            return simulation.to_precision(precision) if precision else simulation.to_count(count)
        except KeyboardInterrupt as interruption:
            raise simulation.interrupted(interruption) from None
        except SystemError as error:  # what Numba makes of a Ctrl-C that lands in its own code
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            if not isinstance(cause, KeyboardInterrupt):
                raise
            raise simulation.interrupted(cause) from None


class _Simulation:
    def __init__(self, runner: Runner, progress: Progress) -> None:
        self._runner, self._progress = runner, progress
        self._tally, self._findings = Tally(), Findings()
        self._started, self._seconds = time.perf_counter(), 0.0

    def to_count(self, trials: int) -> Run:
        self._open(trials)
        self._play(trials, trials)
        return self._checked(self._result())

    def to_precision(self, precision: float) -> Run:
        """Looks fall where the outcomes alone put them, so any worker count stops alike."""
        self._open(_FIRST_LOOK)
        trials = expected = _FIRST_LOOK
        while True:
            self._play(trials, expected)
            run = self._result()
            low, high = run.interval()
            excess = (high - low) / 2 / precision
            if excess <= 1:
                return self._checked(run)
            if math.isinf(excess):
                raise InputError(f"precision cannot be reached. {run.caveat}")
            # No interval narrows faster than 1 / trials, so this step never overshoots by much.
            needed = max(trials * excess, run.variance * (2 / precision) * (2 / precision))
            if needed > MOST_TRIALS:
                raise InputError(
                    f"precision is {precision:g}, which needs more than the limit of "
                    f"{MOST_TRIALS:.0e} trials. Ask for a wider interval."
                )
            trials = math.ceil(trials * min(max(excess, 1.02), 8))
            expected = max(trials, int(needed))

    def interrupted(self, interruption: KeyboardInterrupt) -> Interrupted:
        interpreter = self._runner.interpreter
        trial = interpreter.playing
        place = last_place(interruption.__traceback__, interpreter.model.place.file)
        if stuck := self._runner.interrupt(self._tally.trials):
            pieces, trial, place = stuck
            for piece in pieces:
                self._tally = self._tally.add(piece)
        self._seconds = self._seconds or time.perf_counter() - self._started
        run = self._result() if self._tally.trials else None
        lines = [f"Interrupted after {self._tally.trials:,} trials."]
        if trial is not None and place:
            lines.append(f"Trial {trial} of seed {interpreter.seed} was running, at {place}.")
        return Interrupted(" ".join(lines), run)

    def _open(self, trials: int) -> None:
        for stretch in self._runner.open(0, trials):
            self._tally = self._tally.add(stretch)
        self._seconds = self._runner.opening_seconds
        self._findings = scout_for(self._runner, trials)

    def _play(self, stop: int, expected: int) -> None:
        started = time.perf_counter()
        try:
            for piece in self._runner.pieces(self._tally.trials, stop, summarise=True):
                self._tally = self._tally.add(piece)
                self._progress(self._tally.trials, expected)
        finally:
            self._seconds += time.perf_counter() - started

    def _result(self) -> Run:
        runner, summary, findings = self._runner, self._tally.summary(), self._findings
        interpreter, outputs = runner.interpreter, runner.interpreter.outputs
        assert outputs
        ranges = tuple(
            range_of(summary, position, interpreter.bounds.get(position), findings)
            for position in range(len(outputs.names))
        )
        notes = list(runner.notes)
        if findings.trouble:
            notes.append(f"Scouting found a rare path on which {findings.trouble}")
        return Run(
            *(outputs.names[0], interpreter.seed, ranges[0], summary, 0),
            outputs=outputs,
            ranges=ranges,
            model=interpreter.model.name,
            compiled=runner.player is not None,
            notes=tuple(notes),
            seconds=self._seconds,
        )

    def _checked(self, run: Run) -> Run:
        """The run, once its extremes replay: the rarest paths are the likeliest to hide a fault."""
        self._runner.purity.check()
        for estimate in run:
            for value, trial in {estimate.least, estimate.greatest}:
                self._runner.confirm(trial, estimate.position, float(value), run.compiled)
        return run
