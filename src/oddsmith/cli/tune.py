"""`oddsmith tune`, which is for a model if it starts with one, and otherwise for an engine."""

import re
from typing import Annotated

import typer

import oddsmith
from oddsmith.cli import arguments, parsing
from oddsmith.cli.console import finish, progress_bar, running_users_code, show
from oddsmith.cli.keeping import Keeper, Report, Save
from oddsmith.cli.models import load_model

HELP = """Tune a model toward a target, or an engine toward strength, by SPSA.

\b
  oddsmith tune GAME.py --tune NAME=START:LOW:HIGH (--target 0.96 | --maximize | --minimize)
      [--tolerance T  --output NAME  --param NAME=VALUE  --seed N  --max-trials COUNT  --json]
      [--bounds LOW:HIGH  --workers COUNT  --save FILE.json  --report FILE.html]

\b
  oddsmith tune [SETTINGS.toml] -engine cmd=PROGRAM -each tc=10+0.1 -openings file=BOOK
      -params FILE      lines as fishtest or OpenBench takes them
      -pairs COUNT      or -updates COUNT
      [-pairs_per_update 4  -inflight_factor 8  -id NAME  -out FILE  -confirm elo0=0 elo1=5]
      and the flags of `oddsmith match` for games, records, reports and resuming
"""

_model_app = typer.Typer(add_completion=False, rich_markup_mode=None)


def tune(context: typer.Context) -> None:
    words = context.args
    if words and re.search(r"\.py(:\w+)?$", words[0]):
        status = typer.main.get_command(_model_app).main(
            words, "oddsmith tune", standalone_mode=False, obj=context.obj
        )
        raise typer.Exit(status or 0)
    from oddsmith.cli.engine_tuning import run_tune

    run_tune(Keeper.among(["tune", *words]))


@_model_app.command()
def _tune_model(
    context: typer.Context,
    model: arguments.ModelName,
    ranges: Annotated[list[str], typer.Option("--tune", metavar="NAME=START:LOW:HIGH")],
    target: Annotated[float | None, typer.Option(parser=parsing.number)] = None,
    maximize: Annotated[bool, typer.Option("--maximize")] = False,
    minimize: Annotated[bool, typer.Option("--minimize")] = False,
    tolerance: Annotated[float | None, typer.Option(parser=parsing.number)] = None,
    output: str | None = None,
    param: arguments.Param = None,
    seed: arguments.Seed = None,
    bounds: arguments.Bounds = None,
    max_trials: Annotated[int | None, typer.Option(parser=parsing.count)] = None,
    workers: arguments.Workers = None,
    save: Save = None,
    report: Report = None,
    as_json: arguments.Json = False,
) -> None:
    from oddsmith.report.json import to_json
    from oddsmith.report.tunes import describe, tuning_record

    keeper = Keeper(context.obj, save, report)
    with running_users_code(), progress_bar() as progress:
        function = load_model(model)
        tuning = oddsmith.tune(
            function,
            parsing.ranges(ranges),
            target=target,
            maximize=maximize,
            minimize=minimize,
            tolerance=tolerance,
            output=output or 0,
            params=parsing.parameters(param, function),
            seed=seed,
            bounds=parsing.bounds(bounds),
            max_trials=max_trials,
            workers=workers,
            progress=progress and (lambda done, _: progress(done, None)),
        )
    show(to_json(tuning_record(tuning)) if as_json else describe(tuning))
    keeper.keep(tuning, tuning.seed)
    finish("pass" if tuning.reached else "inconclusive" if target is None else "fail")
