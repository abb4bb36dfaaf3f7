"""`oddsmith compare`."""

from typing import Annotated

import typer

import oddsmith
from oddsmith.cli import arguments, parsing
from oddsmith.cli.arguments import number_option
from oddsmith.cli.clusters import cluster_at
from oddsmith.cli.console import INCONCLUSIVE, running_users_code, show, shown_so_far
from oddsmith.cli.models import load_model
from oddsmith.cli.output_files import OutputFiles, Report, Save, cut_short


def compare(
    context: typer.Context,
    a: Annotated[str, typer.Argument(metavar="A.py[:FUNCTION]", help="The model as it is.")],
    b: Annotated[
        str | None,
        typer.Argument(metavar="[B.py[:FUNCTION]]", help="The other model. [default: the same]"),
    ] = None,
    param: arguments.Param = None,
    param_a: Annotated[
        list[str] | None,
        typer.Option("--param-a", "-a", metavar="NAME=VALUE", help="A parameter of A alone."),
    ] = None,
    param_b: Annotated[
        list[str] | None,
        typer.Option("--param-b", "-b", metavar="NAME=VALUE", help="A parameter of B alone."),
    ] = None,
    trials: arguments.Trials = None,
    precision: arguments.Precision = None,
    detect: Annotated[
        float | None,
        number_option("Run until a test decides. This is the least difference that matters."),
    ] = None,
    alpha: Annotated[
        float, number_option("How often the test may call equal designs different.")
    ] = 0.05,
    beta: Annotated[float, number_option("How often the test may miss --detect.")] = 0.05,
    seed: arguments.Seed = None,
    bounds: arguments.Bounds = None,
    antithetic: arguments.Antithetic = False,
    stratify: arguments.Stratify = None,
    importance: arguments.Importance = None,
    reduce: arguments.Reduce = None,
    level: arguments.Level = 0.95,
    workers: arguments.Workers = None,
    scheduler: arguments.Scheduler = None,
    checkpoint: arguments.Checkpoint = None,
    max_draws: arguments.MaxDraws = None,
    compile: arguments.Compile = True,
    save: Save = None,
    report: Report = None,
    as_json: arguments.Json = False,
) -> None:
    """Estimate B - A, with both on the same random numbers."""
    from oddsmith.report.json import to_json
    from oddsmith.simulation.presentation.json import comparison_record
    from oddsmith.simulation.presentation.text import describe
    from oddsmith.stats.intervals import tail_of

    def present(result: oddsmith.Comparison, interrupted: bool = False) -> None:
        record = comparison_record(result, level) if as_json else None
        show(to_json(record | {"interrupted": interrupted}) if record else describe(result, level))
        output_files.keep(result, result.seed, level=level, notes=cut_short(interrupted))

    if not (b or param_a or param_b):
        raise oddsmith.InputError("There is nothing to compare. Give a second model, or --param-b.")
    tail_of(level)  # refuse a bad level before the run, not after it
    output_files = OutputFiles(context.obj, save, report)
    with cluster_at(scheduler) as executor, shown_so_far(present) as progress, running_users_code():
        first = load_model(a)
        second = load_model(b) if b else first
        own_a = parsing.parameters(param_a, first, "--param-a")
        own_b = parsing.parameters(param_b, second, "--param-b")
        result = oddsmith.compare(
            first,
            second if b else None,
            params_a=parsing.parameters(param, first) | own_a,
            params_b=parsing.parameters(param, second) | own_b,
            trials=trials,
            precision=precision,
            detect=detect,
            alpha=alpha,
            beta=beta,
            seed=seed,
            bounds=parsing.bounds(bounds),
            **parsing.drawing(antithetic, stratify, importance, max_draws, reduce),
            workers=workers,
            executor=executor,
            checkpoint=checkpoint,
            compile=compile,
            progress=progress,
        )
    present(result)
    if result.decision == "undecided":
        raise typer.Exit(INCONCLUSIVE)
