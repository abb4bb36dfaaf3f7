"""`simulate`: estimates the mean of a model's outcomes by playing many trials."""

from dataclasses import replace
from typing import Any

from oddsmith.errors import InputError
from oddsmith.model.interpreter import MAX_DRAWS
from oddsmith.model.recipe import Recipe
from oddsmith.random.streams import Seed
from oddsmith.simulation.caveats import would_gain_tenfold
from oddsmith.simulation.checkpoints import checkpoint_and_seed
from oddsmith.simulation.options import Function, Params, Stop, choose_scheme, interpreter_for
from oddsmith.simulation.ranges import Bounds
from oddsmith.simulation.results import Run
from oddsmith.simulation.run_builder import run_of
from oddsmith.simulation.run_loop import Progress, RunState, Simulation
from oddsmith.simulation.stated_controls import Known
from oddsmith.simulation.variance.targets import Target
from oddsmith.storage import Location

_ADVICE = (
    'Rare outcomes make most of the noise. For a long run, try reduce="auto" or --reduce auto, '
    "which is often worth over ten times the trials on such a game."
)


def simulate(
    model: Function,
    *,
    params: Params = None,
    given: str | int | None = None,
    trials: float | None = None,
    precision: float | None = None,
    seed: Seed = None,
    bounds: Bounds | None = None,
    controls: Known | str | None = None,
    coefficients: Known | None = None,
    antithetic: bool = False,
    stratify: Target | None = None,
    importance: Target | None = None,
    reduce: str | None = None,
    workers: int | None = None,
    executor: Any = None,
    checkpoint: Location | None = None,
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
    A trial that makes more than `max_draws` draws counts as endless.

    `given` names an output. The others are then taken over the trials in which that one is true.

    `trials` is at most 1e15, and memory does not grow with it. `seed` is a whole number from 0, or
    a NumPy `Generator` that supplies one. By default it is a fresh one, which the result reports.

    `executor` plays the trials elsewhere: on a `concurrent.futures.Executor` or a Dask `Client`.
    `checkpoint` is a file to which the run is saved as it goes. The same call then resumes from
    that file, and may ask for more trials. Neither option changes the result.

    `reduce="auto"` chooses a way to reduce variance. To choose one yourself: `controls` maps
    outputs to their known means, or is "draws" to use the draws themselves. `antithetic` mirrors
    every other trial. `stratify` and `importance` name a rare draw, by its stream or its line.
    Trials are rounded up to whole pairs for `antithetic`, and to groups of 64 for `stratify`.
    `importance` can drive a loop with no cap far past any real round, and an outcome of 1e100 is
    an error.
    """
    if isinstance(controls, str) and controls != "draws":
        raise InputError(
            f"controls is {controls!r}, but must be 'draws', or map outputs to their known means, "
            "as in {'total': 7}."
        )
    known = None if isinstance(controls, str) else controls
    if coefficients is not None and known is None:
        raise InputError(
            "coefficients need controls that name outputs, as in controls={'total': 7}. Add such "
            "controls, or leave out coefficients."
        )
    if given is not None and controls is not None:
        raise InputError("A control's mean is over all trials, so leave out controls or given.")
    stop = Stop.of(trials, precision)
    checkpoint_file, chosen_seed = checkpoint_and_seed(checkpoint, seed)
    interpreter = interpreter_for(
        model,
        params,
        chosen_seed,
        max_draws,
        bounds,
        draw_controls=controls == "draws",
        antithetic=antithetic,
        stratify=stratify,
        importance=importance,
        given=given,
    )
    notes = choose_scheme([interpreter], reduce)
    recipe = Recipe.of(
        "simulate",
        [interpreter.model],
        params=interpreter.model.params,
        given=given,
        trials=None if precision else stop.trials,
        precision=precision,
        seed=interpreter.seed,
        bounds=bounds,
        controls=controls,
        coefficients=coefficients,
        antithetic=antithetic,
        stratify=stratify,
        importance=importance,
        reduce=reduce,
        max_draws=None if max_draws == MAX_DRAWS else max_draws,
    )

    def result(state: RunState) -> Run:
        run = run_of(state.with_notes(notes), 0, recipe, known, coefficients)
        is_plain = run.compiled and not (reduce or interpreter.scheme or state.summary.examples)
        is_plain = is_plain and given is None and 0 in run.sample.tails
        if is_plain and would_gain_tenfold(run.sample, 0, state.findings[0].draws):
            return replace(run, notes=(*run.notes, _ADVICE))
        return run

    with Simulation(
        [interpreter], result, workers, compile, progress, executor, checkpoint_file
    ) as simulation:
        return simulation.to(stop)
