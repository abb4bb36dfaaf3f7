"""Results go to standard output. Everything else goes to standard error."""

import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import typer

import oddsmith
from oddsmith.report.escaping import printable

FAILED, BAD_INPUT, INCONCLUSIVE, INTERRUPTED, PIPE_CLOSED = 1, 2, 3, 130, 141


def show(text: str) -> None:
    """Print a result. A bar becomes # where the output cannot hold block characters."""
    encoding = sys.stdout.encoding or "utf-8"
    if "█▏".encode(encoding, "ignore").decode(encoding) != "█▏":
        text = text.translate(dict.fromkeys(range(ord("█"), ord("▏") + 1), "#"))
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except OSError as error:
        # A closed pipe, as after `| head`; Windows gives EINVAL.
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            raise
        # So that Python's flush at exit does not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit(PIPE_CLOSED) from None


def finish(status: str) -> None:
    """End with the exit status of a verdict."""
    if status != "pass":
        raise typer.Exit(FAILED if status == "fail" else INCONCLUSIVE)


def complain(text: str) -> None:
    print(printable(text), file=sys.stderr)


@contextmanager
def running_users_code() -> Iterator[None]:
    """Keep what a model prints out of the results."""
    with redirect_stdout(sys.stderr):
        yield


@contextmanager
def progress_bar() -> Iterator[Callable[..., None] | None]:
    """Yield a function to call with the work done and expected, or None without a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console
    from rich.table import Column

    columns = (
        progress.BarColumn(20, table_column=Column(min_width=20)),
        progress.TaskProgressColumn(table_column=Column(no_wrap=True)),
        progress.TextColumn("{task.description}", markup=False, table_column=Column()),
        progress.TimeRemainingColumn(table_column=Column(no_wrap=True)),
    )
    # Rich would otherwise take results that are meant for a file or a pipe, and show them here.
    options: dict[str, Any] = {"transient": True, "redirect_stdout": sys.stdout.isatty()}
    with progress.Progress(*columns, console=Console(stderr=True), **options) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda done, expected, unit="trials": bar.update(
            task, completed=done, total=expected, description=f"{done:,} {unit}"
        )


@contextmanager
def shown_so_far(report: Callable[[Any, bool], None]) -> Iterator[Callable[..., None] | None]:
    """A progress bar that also reports the trials so far if the run is interrupted or refuted."""
    try:
        with progress_bar() as progress:
            yield progress
    except oddsmith.Interrupted as interruption:
        complain(interruption.where)
        if interruption.run:
            report(interruption.run, True)
        raise typer.Exit(INTERRUPTED) from None
    except oddsmith.Refuted as error:
        report(error.run, False)
        raise
