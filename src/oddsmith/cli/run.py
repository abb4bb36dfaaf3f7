"""`oddsmith run`."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

import oddsmith
from oddsmith.cli import arguments, parsing
from oddsmith.cli.clusters import cluster_at
from oddsmith.cli.console import running_users_code, show, shown_so_far
from oddsmith.cli.models import load_model
from oddsmith.cli.output_files import OutputFiles, Report, Save, cut_short
from oddsmith.errors import InputError


def run(
    context: typer.Context,
    model: arguments.ModelName,
    trials: arguments.Trials = None,
    precision: arguments.Precision = None,
    seed: arguments.Seed = None,
    param: arguments.Param = None,
    given: arguments.Given = None,
    output: arguments.Shown = None,
    bounds: arguments.Bounds = None,
    control: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OUTPUT=MEAN", help="An output of known mean, or `draws` to use the draws."
        ),
    ] = None,
    coefficient: Annotated[
        list[str] | None,
        typer.Option(metavar="OUTPUT=NUMBER", help="A control's coefficient. [default: fitted]"),
    ] = None,
    antithetic: arguments.Antithetic = False,
    stratify: arguments.Stratify = None,
    importance: arguments.Importance = None,
    reduce: arguments.Reduce = None,
    ratio: Annotated[
        list[str] | None,
        typer.Option(metavar="OUTPUT/OUTPUT", help="Also one total over another: win/spins."),
    ] = None,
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
    """Simulate a model: its mean with an interval, and a histogram."""
    from oddsmith.model.outputs import Outputs
    from oddsmith.report.json import to_json
    from oddsmith.simulation.presentation.json import estimate_record, run_record
    from oddsmith.simulation.presentation.text import describe
    from oddsmith.stats.intervals import tail_of

    def present(result: oddsmith.Run, interrupted: bool = False) -> None:
        ratios = [result.ratio(*pair) for pair in pairs if result.total(pair[1])]
        if as_json:
            more = {each.name: estimate_record(each, level) for each in ratios}
            show(to_json(run_record(result, level) | {"ratios": more, "interrupted": interrupted}))
        else:
            show(describe(result[output] if output else result, level, ratios))
        output_files.keep(
            result, result.seed, level=level, ratios=pairs, notes=cut_short(interrupted)
        )

    tail_of(level)  # refuse a bad level before the run, not after it
    output_files = OutputFiles(context.obj, save, report)
    with cluster_at(scheduler) as executor, shown_so_far(present) as progress, running_users_code():
        function = load_model(model)
        params = parsing.parameters(param, function)
        limit = parsing.drawing(max_draws=max_draws)
        first = partial(oddsmith.replay, function, params=params, seed=seed or 0, trial=0, **limit)
        pairs = [_ratio(text, first) for text in ratio or ()]
        if output:
            Outputs.of(first().value).span(output)  # a typo fails before the run
        result = oddsmith.simulate(
            function,
            params=params,
            given=given,
            trials=trials,
            precision=precision,
            seed=seed,
            bounds=parsing.bounds(bounds),
            controls="draws" if control == ["draws"] else parsing.numbers("--control", control),
            coefficients=parsing.numbers("--coefficient", coefficient),
            **parsing.drawing(antithetic, stratify, importance, max_draws, reduce),
            workers=workers,
            executor=executor,
            checkpoint=checkpoint,
            compile=compile,
            progress=progress,
        )
    present(result)
    for pair in pairs:
        # Raises if the denominator's mean is 0, in which case `present` left the ratio out.
        result.ratio(*pair)


def _ratio(text: str, first_trial: Callable[[], "oddsmith.Replay"]) -> tuple[str, str]:
    """The two outputs that `--ratio` names, checked on one trial so that a typo fails early."""
    from oddsmith.model.outputs import Outputs

    above, slash, below = (part.strip() for part in text.partition("/"))
    if not slash or above == below:
        raise InputError(f"--ratio is {text!r}, but must name two outputs, as in win/spins.")
    outputs = Outputs.of(first_trial().value)
    return outputs.columns[outputs.index(above)], outputs.columns[outputs.index(below)]
