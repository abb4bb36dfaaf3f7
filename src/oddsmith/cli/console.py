"""Results go to standard output. Everything else goes to standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout

from oddsmith.report.escaping import printable

BAD_INPUT, INTERRUPTED = 2, 130


def show(text: str) -> None:
    """Print a result. A bar becomes # where the output cannot hold block characters."""
    encoding = sys.stdout.encoding or "utf-8"
    if "█▏".encode(encoding, "ignore").decode(encoding) != "█▏":
        text = text.translate(dict.fromkeys(range(ord("█"), ord("▏") + 1), "#"))
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def complain(text: str) -> None:
    print(printable(text), file=sys.stderr)


@contextmanager
def running_users_code() -> Iterator[None]:
    """Keep what a model prints out of the results."""
    with redirect_stdout(sys.stderr):
        yield


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """A function to call with the trials done and expected, if there is a terminal to show them."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        "{task.description}",
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("compiling", total=None)
        yield lambda done, expected: bar.update(
            task, completed=done, total=expected, description=f"{done:,} trials"
        )
