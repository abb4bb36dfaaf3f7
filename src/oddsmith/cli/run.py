"""`oddsmith run`."""

from typing import Annotated

import typer

import oddsmith
from oddsmith.cli import arguments
from oddsmith.cli.console import INTERRUPTED, complain, progress_bar, running_users_code, show
from oddsmith.cli.models import load_model


def run(
    model: arguments.ModelName,
    trials: Annotated[
        int | None,
        typer.Option(
            "--trials",
            "-n",
            parser=arguments.count,
            metavar="COUNT",
            help="How many trials, such as 1e9 or 10M. [default: 1M]",
        ),
    ] = None,
    precision: Annotated[
        float | None, typer.Option(help="Instead, run until the 95 % interval has this half-width.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Repeat the run that had this seed.")] = None,
    param: arguments.Param = None,
    bounds: Annotated[
        list[str] | None,
        typer.Option(metavar="[OUTPUT=]LOW:HIGH", help="The least and greatest possible outcome."),
    ] = None,
    level: Annotated[
        float, typer.Option(help="The confidence level of the interval shown.")
    ] = 0.95,
    workers: arguments.Workers = None,
    max_draws: arguments.MaxDraws = None,
    compile: arguments.Compile = True,
    as_json: arguments.Json = False,
) -> None:
    """Simulate a model: its mean with an interval, and a histogram."""
    from oddsmith.model.interpreter import MAX_DRAWS
    from oddsmith.report.json import to_json
    from oddsmith.report.records import run_record
    from oddsmith.report.text import describe
    from oddsmith.stats.intervals import tail_of

    tail_of(level)  # refused before the run, not after it
    result: oddsmith.Run | None
    interrupted = False
    try:
        with running_users_code():
            function = load_model(model)
            with progress_bar() as progress:
                result = oddsmith.simulate(
                    function,
                    params=arguments.parameters(param, function),
                    trials=trials,
                    precision=precision,
                    seed=seed,
                    bounds=arguments.bounds(bounds),
                    workers=workers,
                    max_draws=MAX_DRAWS if max_draws is None else max_draws,
                    compile=compile,
                    progress=progress,
                )
    except oddsmith.Interrupted as interruption:
        complain(interruption.where)
        result, interrupted = interruption.run, True
    if result:
        show(
            to_json(run_record(result, level) | {"interrupted": interrupted})
            if as_json
            else describe(result, level)
        )
    if interrupted:
        raise typer.Exit(INTERRUPTED)
