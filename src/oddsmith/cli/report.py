"""`oddsmith report`."""

from pathlib import Path
from typing import Annotated

import typer

from oddsmith.cli import arguments
from oddsmith.cli.console import show
from oddsmith.cli.output_files import check_not_an_input, check_replaceable, write_page
from oddsmith.report.escaping import printable


def report(
    file: Annotated[Path, typer.Argument(metavar="SAVED.json", help="What --save wrote.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE.html",
            help="Where to write the page. [default: SAVED.html]",
        ),
    ] = None,
    as_json: arguments.Json = False,
) -> None:
    """Make one page of HTML, with plots, from a saved result."""
    from oddsmith.report.json import to_json
    from oddsmith.report.saving import read

    saved, page = read(file), output or file.with_suffix(".html")
    check_not_an_input("--output", page, [file])
    check_replaceable("--output", page)
    write_page(saved, page)
    show(to_json({"report": str(page)}) if as_json else printable(f"The report is in {page}."))
