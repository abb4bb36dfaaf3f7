"""Registers the commands, and turns errors into messages and exit statuses."""

import gc
import io
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer

import oddsmith
from oddsmith.cli import (
    audit,
    check,
    compare,
    elo,
    exact,
    init,
    match,
    replay,
    report,
    run,
    sample,
    slot,
    sweep,
    tune,
)
from oddsmith.cli.console import BAD_INPUT, INTERRUPTED, complain

_OWN_FLAGS = {"allow_extra_args": True, "ignore_unknown_options": True}

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None)
app.command()(init.init)
app.command()(run.run)
app.command()(exact.exact)
app.command()(sweep.sweep)
app.command()(replay.replay)
app.command()(compare.compare)
app.command()(sample.sample)
app.command()(check.check)
app.command()(audit.audit)
app.command()(slot.slot)
app.command()(elo.elo)
# These take fastchess's flags, which they read themselves.
app.command(help=match.HELP, context_settings=_OWN_FLAGS)(match.match)
app.command(help=tune.HELP, context_settings=_OWN_FLAGS, add_help_option=False)(tune.tune)
app.command()(report.report)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"oddsmith {oddsmith.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """The odds of a game written as a plain Python function."""


def command_line() -> int:
    """The entry point of the `oddsmith` process: `main`, with UTF-8 output and less collection.

    Most objects come from imports and live until exit. Running the garbage collector on them as
    often as usual, and again at exit, would take a sixth of a short run.
    """
    gc.set_threshold(300_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            command = typer.main.get_command(app)
            words = list(sys.argv[1:] if arguments is None else arguments)
            return int(command.main(words, "oddsmith", standalone_mode=False, obj=words) or 0)
        except typer.TyperException as error:
            complain(error.format_message())
        except oddsmith.OddsmithError as error:
            complain(str(error))
        except (KeyboardInterrupt, typer.Abort):
            return INTERRUPTED
    return BAD_INPUT


def _show_warning(message: Warning | str, category: type[Warning], *where: Any, **_: Any) -> None:
    is_ours = issubclass(category, oddsmith.InterpretedWarning | oddsmith.PrintWarning)
    complain(
        str(message) if is_ours else warnings.formatwarning(message, category, *where[:2]).rstrip()
    )
