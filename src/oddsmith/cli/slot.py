"""`oddsmith slot`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from oddsmith.cli import arguments, parsing
from oddsmith.cli.arguments import count_option, number_option
from oddsmith.cli.console import progress_bar, running_users_code, show
from oddsmith.cli.models import load_model
from oddsmith.cli.output_files import OutputFiles, Report, Save, check_replaceable

Bet = Annotated[
    str | None, typer.Option(metavar="NAME", help="Play this bet of the game, such as a bonus buy.")
]


def slot(
    context: typer.Context,
    game: Annotated[
        str,
        typer.Argument(
            metavar="GAME",
            help="GAME.toml, a model as FILE.py:function, a lookup table, or Stake's index.json.",
        ),
    ],
    bet: Bet = None,
    full: Annotated[
        bool, typer.Option("--full", help="Also print every paying combination and symbol count.")
    ] = False,
    level: Annotated[
        float, number_option("The level of the bands and of the volatility index.")
    ] = 0.9,
    bankroll: Annotated[
        list[float] | None,
        number_option("Show the chance that this bankroll lasts. Repeat for more.", "BETS"),
    ] = None,
    session: Annotated[
        list[int] | None,
        count_option("How long a bankroll has to last. Repeat for more.", metavar="ROUNDS"),
    ] = None,
    param: arguments.Param = None,
    output: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model's output that is the whole win.")
    ] = None,
    cost: Annotated[
        float | None, number_option("What a round of a model or a table costs, in its bets.")
    ] = None,
    trials: Annotated[
        int | None, count_option("The rounds to simulate, for figures that are not exact.")
    ] = None,
    max_paths: Annotated[int, count_option("The most ways in which to play out a spin.")] = "2e8",  # type: ignore[assignment]
    seed: Annotated[int | None, arguments.seed_option("The seed of simulated figures.")] = None,
    xlsx: Annotated[
        Path | None, typer.Option(metavar="FILE.xlsx", help="Also write the sheet as a workbook.")
    ] = None,
    save: Save = None,
    report: Report = None,
    as_json: arguments.Json = False,
) -> None:
    """A PAR sheet: the return, hit rate and volatility of a slot or of any game."""
    from oddsmith.report.json import to_json
    from oddsmith.slots import Sheet, Slot, par_sheet
    from oddsmith.slots.presentation.tables import BANKROLLS, SESSIONS, View
    from oddsmith.slots.presentation.text import describe, slot_record
    from oddsmith.slots.sheets.sheet import check_session
    from oddsmith.slots.stake.index import chosen_mode, is_index
    from oddsmith.stats.intervals import tail_of

    output_files = OutputFiles(context.obj, save, report)
    if xlsx:
        check_replaceable("--xlsx", xlsx)
    view = View(level, bankroll or BANKROLLS, session or SESSIONS)
    for rounds in view.sessions:  # refuse a bad session before the work, not after it
        check_session(view.bankrolls, rounds)
    tail_of(level)
    is_model = game.lower().endswith(".py") or ".py:" in game.lower()
    if not is_model:
        parsing.refuse_given({"--param": param or None, "--output": output}, "without a model.")
    sheet: Sheet
    with running_users_code(), progress_bar() as progress:
        limits: Any = {"seed": seed, "trials": trials, "max_paths": max_paths, "progress": progress}
        if game.lower().endswith(".toml"):
            parsing.refuse_given({"--cost": cost}, "with a game's file. Give it [bets.NAME].")
            sheet = Slot.read(game, bet).exact(**limits)
        elif is_index(Path(game)):
            parsing.refuse_given({"--cost": cost}, "with an index, which has each mode's cost.")
            mode = chosen_mode(Path(game), bet)
            sheet = par_sheet(mode.weights, cost=mode.cost)
        else:
            parsing.refuse_given({"--bet": bet}, "without GAME.toml or index.json. Use --cost.")
            model = load_model(game) if is_model else None
            params = parsing.parameters(param, model) if model else None
            sheet = par_sheet(model or game, params=params, output=output, cost=cost, **limits)
        text = to_json(slot_record(sheet, view)) if as_json else describe(sheet, view, full)
    show(text)
    output_files.keep(sheet, None if sheet.is_exact else sheet.seed, settings=view._asdict())
    if xlsx:
        from oddsmith.slots.presentation.workbook import write_workbook

        write_workbook(sheet, xlsx, view)
