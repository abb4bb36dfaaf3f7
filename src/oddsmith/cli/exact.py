"""`oddsmith exact`."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

import oddsmith
from oddsmith.cli import arguments, parsing
from oddsmith.cli.console import complain, progress_bar, running_users_code, show
from oddsmith.cli.models import load_model
from oddsmith.cli.output_files import OutputFiles, Report, Save


def exact(
    context: typer.Context,
    model: arguments.ModelName,
    param: arguments.Param = None,
    given: arguments.Given = None,
    output: arguments.Shown = None,
    fractions: arguments.Fractions = True,
    workers: arguments.Workers = None,
    max_states: Annotated[int, arguments.count_option("The most states to merge.")] = "1M",  # type: ignore[assignment]
    max_paths: Annotated[int, arguments.count_option("The most paths to enumerate.")] = "1e10",  # type: ignore[assignment]
    compile: arguments.Compile = True,
    save: Save = None,
    report: Report = None,
    as_json: arguments.Json = False,
) -> None:
    """Solve a model: the chance of every outcome, in fractions."""
    from oddsmith.report.json import to_json
    from oddsmith.solver.presentation.text import describe, exact_record

    output_files = OutputFiles(context.obj, save, report)
    if model.lower().endswith(".toml"):
        complain("This follows every path of the slot. `oddsmith slot` solves it far sooner.")
    with running_users_code():
        function = load_model(model)
        with progress_bar() as progress:
            result = oddsmith.exact(
                function,
                params=parsing.parameters(param, function),
                given=given,
                fractions=fractions,
                workers=workers,
                max_states=max_states,
                max_paths=max_paths,
                compile=compile,
                progress=partial(_show_progress, progress) if progress else None,
            )
    output_files.keep(result)
    show(
        to_json(exact_record(result)) if as_json else describe(result[output] if output else result)
    )


def _show_progress(bar: Callable[..., None], done: int, in_sight: int, unit: str) -> None:
    """Show states without a total: it is unknown, and a bar of those found would stay at 100 %."""
    bar(done, None if unit == "states" else in_sight, unit)
