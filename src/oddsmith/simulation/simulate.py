"""`simulate`."""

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
from oddsmith.simulation.run_loop import Progress, Simulation, Standing
from oddsmith.simulation.stated_controls import Known
from oddsmith.simulation.variance.targets import Target
from oddsmith.storage import Location

_ADVICE = (
    'Rare prizes make most of the noise. In a long run, reduce="auto" or --reduce auto is likely '
    "to be worth over ten times the trials."
)


def simulate(
    model: Function,
    *,
    params: Params = None,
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

    `executor` plays the trials elsewhere: on a `concurrent.futures.Executor` or a Dask `Client`.
    `checkpoint` is a file that keeps them as they come. The same call then goes on from there, to
    as many trials or more. Neither changes a bit of the result.

    `reduce="auto"` chooses a way to reduce variance. To choose one yourself: `controls` maps
    outputs to their known means, or is "draws" to use the draws themselves. `antithetic` mirrors
    every other trial. `stratify` and `importance` name a rare draw, by its stream or its line.
    """
    if isinstance(controls, str) and controls != "draws":
        raise InputError(
            f"controls is {controls!r}, but must be 'draws', or map outputs to their known means, "
            "as in {'total': 7}."
        )
    known = None if isinstance(controls, str) else controls
    if coefficients is not None and known is None:
        raise InputError("coefficients need controls that name outputs. Leave them out.")
    stop = Stop.of(trials, precision)
    kept, chosen = checkpoint_and_seed(checkpoint, seed)
    interpreter = interpreter_for(
        model,
        params,
        chosen,
        max_draws,
        bounds,
        draw_controls=controls == "draws",
        antithetic=antithetic,
        stratify=stratify,
        importance=importance,
    )
    notes = choose_scheme([interpreter], reduce)
    recipe = Recipe.of(
        "simulate",
        [interpreter.model],
        params=interpreter.model.params,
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

    def result(standing: Standing) -> Run:
        run = run_of(standing.noting(notes), 0, recipe, known, coefficients)
        is_plain = run.compiled and not (reduce or interpreter.scheme) and 0 in run.sample.tails
        if is_plain and would_gain_tenfold(run.sample, 0, standing.findings[0].draws):
            return replace(run, notes=(*run.notes, _ADVICE))
        return run

    with Simulation(
        [interpreter], result, workers, compile, progress, executor, kept
    ) as simulation:
        return simulation.to(stop)
