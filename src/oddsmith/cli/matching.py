"""A match from its command line to its last line of output."""

import math
import shlex
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import typer

from oddsmith.cli.console import INTERRUPTED, complain, finish, progress_bar, show
from oddsmith.cli.engine_flags import SHARED, keeping_of, setup_of, with_resumed
from oddsmith.cli.flags import Flags
from oddsmith.cli.keeping import Keeper
from oddsmith.engines.arena import Pair
from oddsmith.engines.engine import BadOption
from oddsmith.engines.match import Keeping, Match, play_match
from oddsmith.engines.scores import Standing
from oddsmith.engines.setup import Setup
from oddsmith.errors import InputError
from oddsmith.report import matches
from oddsmith.report.json import to_json
from oddsmith.stats.sprt import MODELS, Sprt

_FLAGS = (
    *SHARED,
    *("rounds", "games", "repeat", "tournament", "sprt"),
    *("ratinginterval", "scoreinterval", "output", "report", "crc32"),
)


def run_match(keeper: Keeper) -> None:
    flags, words = with_resumed(keeper.words[1:], _FLAGS, "match")
    if len(engines := flags.given.get("engine", [])) != 2:
        raise InputError(f"A match needs two of -engine, not {len(engines)}. See --help.")
    games, rounds = flags.count("games", default=2), flags.count("rounds")
    if games > 2 and rounds in (None, 2):  # fastchess exchanges them, and test servers rely on it
        games, rounds = 2, games
    if games != 2 or flags.words("repeat") not in ([], ["2"]):
        raise InputError(
            "A round is a pair of games, so -games and -repeat can only be 2. Give more -rounds."
        )
    setup = setup_of(flags, engines)
    keeping, sprt = keeping_of(flags, words, "match"), sprt_of(flags)
    keeper.spare([keeping.state, keeping.records])
    settings = settings_of(setup, keeping)
    rounds = rounds or (math.inf if sprt else 2)
    match = played(setup, keeping, flags, rounds, flags.count("srand", least=0), sprt)
    if "json" in flags:
        show(to_json(match.figures()))
    keeper.keep(match, match.seed, settings=settings)
    conclude(match, keeping)


def settings_of(setup: Setup, keeping: Keeping) -> dict[str, Any]:
    """All that decided the games, since the command may only have named a file to resume."""
    return {"flags": shlex.join(keeping.command["words"]), **setup.identity}


def sprt_of(flags: Flags, flag: str = "sprt") -> Sprt | None:
    keys = flags.keys(flag, ("elo0", "elo1", "alpha", "beta", "model", "overshoot"))
    if flag not in flags:
        return None
    if not {"elo0", "elo1"} <= keys.values.keys():
        raise InputError(f"-{flag} needs elo0 and elo1, as in -{flag} elo0=0 elo1=5.")
    rates = keys.number("alpha", 0.05), keys.number("beta", 0.05)
    return Sprt(
        keys.number("elo0"),
        keys.number("elo1"),
        *rates,
        keys.choice("model", MODELS, "normalized"),
        keys.switch("overshoot"),
    )


def played(
    setup: Setup, keeping: Keeping, flags: Flags, rounds: float, seed: int | None, sprt: Sprt | None
) -> Match:
    """Play a match, and print it as it goes."""
    is_paired = flags.keys("report", ("penta",)).switch("penta", default=True)
    wants_checksum = flags.keys("crc32", ("pgn",)).switch("pgn")
    with progress_bar() as progress:
        printer = _Printer(setup, flags, rounds, progress)
        try:
            match = play_match(
                setup, keeping, printer, rounds=rounds, seed=seed, sprt=sprt, is_paired=is_paired
            )
        except BadOption as error:  # in the form that test servers look for
            printer.say([f"Warning; {error}"] if "testEnv" in flags else [])
            raise
    printer.report(match.standing, is_final=True)
    lines = matches.closing_lines(match)
    if wants_checksum and keeping.records:
        lines.append(f"File {keeping.records} has CRC32: {match.checksum:#x}")
    printer.say(lines if match.interrupted else [*lines, "Finished match"])
    return match


def leave_unfinished(keeping: Keeping, command: str) -> NoReturn:
    resuming = f"Go on with: oddsmith {command} --resume {shlex.quote(str(keeping.state))}"
    complain(resuming if keeping.state else "Interrupted.")
    raise typer.Exit(INTERRUPTED)


def conclude(match: Match, keeping: Keeping, command: str = "match") -> None:
    if match.interrupted:
        leave_unfinished(keeping, command)
    if match.standing.sprt:
        finish(match.standing.status)


class _Printer:
    def __init__(
        self, setup: Setup, flags: Flags, rounds: float, progress: Callable[..., None] | None
    ) -> None:
        first, second = setup.contestants
        self._names, self._rounds, self._progress = (first.name, second.name), rounds, progress
        limits = " - ".join(dict.fromkeys(map(str, (first.limits, second.limits))))
        self._conditions = f"{limits}, {setup.book.file or 'no book'}"
        self._style = flags.keys("output", ("format",)).choice(
            "format", ("fastchess", "cutechess"), "fastchess"
        )
        self._every = flags.count("ratinginterval", least=0, default=10)
        self._score_every = flags.count("scoreinterval", least=0, default=1)
        self._is_quiet, self._reported = "json" in flags, -1

    def say(self, lines: list[str]) -> None:
        if lines and not (self._is_quiet and not sys.stderr.isatty()):
            (complain if self._is_quiet else show)("\n".join(lines))

    def warn(self, text: str) -> None:
        complain(text)

    def pair(self, pair: Pair, standing: Standing, is_new: bool) -> None:
        count = sum(standing.pairs)
        if is_new:
            self.say([line for game in pair for line in matches.game_lines(game, self._names)])
            if self._style == "cutechess" and self._score_every and not count % self._score_every:
                self.say([matches.score_line(standing, self._names)])
            if self._every and not count % self._every:
                self.report(standing, is_final=False)
        if self._progress:
            test = f"  {matches.gauge(standing.sprt, standing.llr)}" if standing.sprt else ""
            self._progress(
                count, None if math.isinf(self._rounds) else self._rounds, f"pairs{test}"
            )

    def report(self, standing: Standing, is_final: bool) -> None:
        if is_final:
            self.say([matches.score_line(standing, self._names)])
        if (count := sum(standing.pairs)) and (
            count != self._reported or self._style == "cutechess"
        ):
            self.say(matches.standing_lines(standing, self._names, self._conditions, self._style))
        self._reported = count
