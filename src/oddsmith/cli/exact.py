"""`oddsmith exact`."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

import oddsmith
from oddsmith.cli import arguments, parsing
from oddsmith.cli.console import progress_bar, running_users_code, show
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
    is_own = model.lower().endswith(".toml") and not (param or given) and output in (None, "win")
    with running_users_code(), progress_bar() as progress:
        report_work = partial(_show_progress, progress) if progress else None
        if is_own:
            from oddsmith.slots import Slot
            from oddsmith.slots.sheets.as_exact import as_exact

            result = as_exact(Slot.read(model).exact(max_paths=max_paths, progress=report_work))
        else:
            result = oddsmith.exact(
                function := load_model(model),
                params=parsing.parameters(param, function),
                given=given,
                fractions=fractions,
                workers=workers,
                max_states=max_states,
                max_paths=max_paths,
                compile=compile,
                progress=report_work,
            )
    output_files.keep(result)
    show(
        to_json(exact_record(result)) if as_json else describe(result[output] if output else result)
    )


def _show_progress(bar: Callable[..., None], done: int, in_sight: int, unit: str) -> None:
    """Show states without a total: it is unknown, and a bar of those found would stay at 100 %."""
    bar(done, None if unit == "states" else in_sight, unit)
