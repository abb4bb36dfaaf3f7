"""`oddsmith sweep`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import oddsmith
from oddsmith.cli import arguments, parsing
from oddsmith.cli.clusters import cluster_at
from oddsmith.cli.console import running_users_code, show, shown_so_far
from oddsmith.cli.models import load_model
from oddsmith.cli.output_files import OutputFiles, Report, Save


def sweep(
    context: typer.Context,
    model: arguments.ModelName,
    over: Annotated[
        list[str],
        typer.Option(
            metavar="NAME=VALUES",
            help="12:20 includes 20, 0:1:0.1 has a step, and 4,6,8 is a list. "
            "Repeat for a second parameter.",
        ),
    ],
    exact: Annotated[bool, typer.Option("--exact", help="Solve each point.")] = False,
    trials: arguments.Trials = None,
    precision: arguments.Precision = None,
    seed: arguments.Seed = None,
    param: arguments.Param = None,
    given: arguments.Given = None,
    bounds: arguments.Bounds = None,
    antithetic: arguments.Antithetic = False,
    stratify: arguments.Stratify = None,
    importance: arguments.Importance = None,
    reduce: arguments.Reduce = None,
    fractions: arguments.Fractions = True,
    level: arguments.Level = 0.95,
    workers: arguments.Workers = None,
    scheduler: arguments.Scheduler = None,
    checkpoint: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Save progress in this folder, and resume from it."),
    ] = None,
    max_draws: arguments.MaxDraws = None,
    compile: arguments.Compile = True,
    save: Save = None,
    report: Report = None,
    as_json: arguments.Json = False,
) -> None:
    """See how a model's odds move with one or two of its parameters."""
    from oddsmith.report.json import to_json
    from oddsmith.stats.intervals import tail_of
    from oddsmith.sweeps.presentation.text import describe, sweep_record

    def present(result: oddsmith.Sweep, interrupted: bool = False) -> None:
        record = sweep_record(result, level) | {"interrupted": interrupted} if as_json else None
        show(to_json(record) if record else describe(result, level))
        output_files.keep(result, result.seed, level=level)

    tail_of(level)  # refuse a bad level before the sweep, not after it
    output_files = OutputFiles(context.obj, save, report)
    options: dict[str, Any] = {
        **{"trials": trials, "precision": precision, "given": given, "workers": workers},
        **parsing.drawing(antithetic, stratify, importance, max_draws, reduce),
        "bounds": parsing.bounds(bounds) or None,
    }
    options = {
        name: value for name, value in options.items() if value is not None and value is not False
    }
    options |= {
        name: False for name, is_on in (("compile", compile), ("fractions", fractions)) if not is_on
    }
    if exact:
        others = {"--seed": seed, "--checkpoint": checkpoint, "--scheduler": scheduler}
        parsing.refuse_given(
            others | {"--trials": trials, "--precision": precision}, "with --exact."
        )
    elif not fractions:
        parsing.refuse_given({"--no-fractions": True}, "without --exact.")
    with cluster_at(scheduler) as executor, shown_so_far(present) as progress, running_users_code():
        function = load_model(model)
        result = oddsmith.sweep(
            function,
            parsing.swept(over, function),
            params=parsing.parameters(param, function),
            exact=exact,
            seed=seed,
            checkpoint=checkpoint,
            progress=progress and partial(progress, unit="points" if exact else "trials"),
            **options | ({"executor": executor} if executor else {}),
        )
    present(result)
