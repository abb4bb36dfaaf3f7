"""`oddsmith slot`."""

from pathlib import Path
from typing import Annotated

import typer

from oddsmith.cli import arguments
from oddsmith.cli.console import complain, show
from oddsmith.cli.output_files import OutputFiles, Report, Save, check_replaceable


def slot(
    context: typer.Context,
    file: Annotated[
        Path, typer.Argument(metavar="GAME.toml", help="The game, and the tables that it names.")
    ],
    level: Annotated[
        float, arguments.number_option("The level of the bands and of the volatility index.")
    ] = 0.9,
    bankroll: Annotated[
        list[float] | None,
        arguments.number_option(
            "Show the chance that this bankroll lasts. Repeat for more.", "BETS"
        ),
    ] = None,
    session: Annotated[
        list[int] | None,
        arguments.count_option(
            "How long a bankroll has to last. Repeat for more.", metavar="ROUNDS"
        ),
    ] = None,
    xlsx: Annotated[
        Path | None, typer.Option(metavar="FILE.xlsx", help="Also write the sheet as a workbook.")
    ] = None,
    seed: Annotated[
        int | None, arguments.seed_option("The seed of a large game's simulated figures.")
    ] = None,
    save: Save = None,
    report: Report = None,
    as_json: arguments.Json = False,
) -> None:
    """A slot's PAR sheet: its exact return, hit rate and volatility."""
    from oddsmith.report.json import to_json
    from oddsmith.slots import Slot
    from oddsmith.slots.presentation.text import BANKROLLS, SESSIONS, View, describe, slot_record
    from oddsmith.slots.sheet import check_session
    from oddsmith.stats.intervals import tail_of

    output_files = OutputFiles(context.obj, save, report)
    if xlsx:
        check_replaceable("--xlsx", xlsx)
    sheet = Slot.read(file).exact(seed=seed)
    view = View(level, bankroll or BANKROLLS, session or SESSIONS)
    for rounds in view.sessions:  # refuse a bad session before the work, not after it
        check_session(view.bankrolls, rounds)
    tail_of(level)
    if not sheet.is_exact:
        complain("This game is so large that some figures are simulated, which may take minutes.")
    show(to_json(slot_record(sheet, view)) if as_json else describe(sheet, view))
    shown = {"level": view.level, "bankrolls": view.bankrolls, "sessions": view.sessions}
    output_files.keep(sheet, None if sheet.is_exact else sheet.seed, settings=shown)
    if xlsx:
        from oddsmith.slots.presentation.workbook import write_workbook

        write_workbook(sheet, xlsx, view)
