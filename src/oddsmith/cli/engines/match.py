"""A match or a tournament from its command line to its last line of output."""

import math
import shlex
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NoReturn

import typer

from oddsmith.cli.console import BAD_INPUT, INTERRUPTED, complain, finish, progress_bar, show
from oddsmith.cli.engines.flags import Flags
from oddsmith.cli.engines.game_flags import SHARED, refuse_unsupported, setup_of
from oddsmith.cli.engines.state_flags import destinations_of, edition_of, with_resumed
from oddsmith.cli.output_files import OutputFiles
from oddsmith.engines.engine import BadOption
from oddsmith.engines.game import Game
from oddsmith.engines.match import Match, play_match
from oddsmith.engines.presentation import matches, tournaments
from oddsmith.engines.resources import Destinations
from oddsmith.engines.schedule import Schedule
from oddsmith.engines.setup import Setup
from oddsmith.engines.tournament import Tournament
from oddsmith.errors import InputError
from oddsmith.report.escaping import printable
from oddsmith.report.json import to_json
from oddsmith.stats.sprt import MODELS, Sprt

_FLAGS = (
    *SHARED,
    *("rounds", "games", "repeat", "tournament", "seeds", "noswap", "reverse", "sprt"),
    *("ratinginterval", "scoreinterval", "output", "report", "crc32"),
)
_MOST_ENGINES = 200


def run_match(output_files: OutputFiles) -> None:
    flags, words = with_resumed(output_files.words[1:], _FLAGS, "match")
    refuse_unsupported(flags)
    if not 2 <= len(engines := flags.given.get("engine", [])) <= _MOST_ENGINES:
        raise InputError(
            f"A match needs two of -engine, or up to {_MOST_ENGINES} for a tournament, but has "
            f"{len(engines)}. See --help."
        )
    destinations, sprt = destinations_of(flags, words, "match"), sprt_of(flags)
    setup = setup_of(flags, engines, edition_of(destinations))
    schedule, given = _schedule(flags, len(engines), setup.edition)
    setup = replace(setup, schedule=schedule)
    if sprt and len(engines) > 2:
        raise InputError("-sprt tests one engine against another. Give two, or leave it out.")
    output_files.spare([*destinations.files, setup.log.file])
    settings = settings_of(setup, destinations)
    rounds = given or (math.inf if sprt else 2)
    result = played(setup, destinations, flags, rounds, flags.count("srand", least=0), sprt)
    if "json" in flags:
        show(to_json(result.figures()))
    output_files.keep(result, result.seed, settings=settings)
    conclude(result, destinations)


def _schedule(flags: Flags, engines: int, edition: int) -> tuple[Schedule, int | None]:
    """The schedule, and the number of rounds if that is given."""
    games, rounds = 2, flags.count("rounds")
    for flag in (each for each in flags.given if each in ("games", "repeat")):
        given = flags.count(flag) if flag == "games" or flags.words(flag) else 2
        if games > 2 >= given and edition > 1:
            complain(
                f"As in fastchess, the later -{flag} undoes {games} games. Use -rounds for that."
            )
        games = max(games, given) if edition == 1 else given
    if games > 2 and rounds in (None, 1, 2):  # fastchess exchanges them, and servers rely on it
        games, rounds = rounds or 2, games
    if games > 2:
        raise InputError("A round has one game or a pair, so -games is 1 or 2. Give more -rounds.")
    kind = flags.one("tournament").choice("tournament", ("roundrobin", "gauntlet"))
    if "seeds" in flags and kind != "gauntlet":
        raise InputError("-seeds has no effect without -tournament gauntlet. Add that.")
    seeds = flags.count("seeds", default=1) if kind == "gauntlet" else engines
    swaps, is_reversed = "noswap" not in flags, "reverse" in flags
    return Schedule(
        engines, seeds if seeds < engines - 1 else None, games, swaps, is_reversed
    ), rounds


def settings_of(setup: Setup, destinations: Destinations) -> dict[str, Any]:
    """All the settings, for a report. The command itself may only have named a file to resume."""
    return {"flags": shlex.join(destinations.command["words"]), **setup.identity}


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
    setup: Setup,
    destinations: Destinations,
    flags: Flags,
    rounds: float,
    seed: int | None,
    sprt: Sprt | None,
) -> Match | Tournament:
    """Play a match or a tournament, and print it as it goes."""
    wants_checksum = flags.keys("crc32", ("pgn",)).switch("pgn")
    with progress_bar() as progress:
        printer = _Printer(setup, flags, rounds, progress)
        suits_pairs = printer.style == "fastchess" and not (sprt and sprt.model == "bayesian")
        is_paired = flags.keys("report", ("penta",)).switch("penta", default=suits_pairs)
        try:
            result = play_match(
                *(setup, destinations, printer),
                rounds=rounds,
                seed=seed,
                sprt=sprt,
                is_paired=is_paired and setup.schedule.games == 2,
            )
        except BadOption as error:  # in the form that test servers look for
            printer.say([f"Warning; {error}"] if "testEnv" in flags else [])
            raise
    lines = printer.closing_lines(result)
    if wants_checksum and destinations.records:
        lines.append(f"File {destinations.records.path} has CRC32: {result.checksum:#x}")
    printer.say(lines if result.interrupted else [*lines, "Finished match"])
    return result


def leave_unfinished(destinations: Destinations, command: str, breakdown: str | None) -> NoReturn:
    resuming = f"Go on with: oddsmith {command} --resume {shlex.quote(str(destinations.state))}"
    lines = [breakdown, resuming if destinations.state else None if breakdown else "Interrupted."]
    complain("\n".join(filter(None, lines)))
    raise typer.Exit(BAD_INPUT if breakdown else INTERRUPTED)


def conclude(
    result: Match | Tournament, destinations: Destinations, command: str = "match"
) -> None:
    if result.interrupted:
        leave_unfinished(destinations, command, result.breakdown)
    if isinstance(result, Match) and result.standing.sprt:
        finish(result.standing.status)


class _Printer:
    def __init__(
        self, setup: Setup, flags: Flags, rounds: float, progress: Callable[..., None] | None
    ) -> None:
        self._names, self._progress = [each.name for each in setup.contestants], progress
        self._due = rounds * len(setup.schedule.pairings)
        limits = " - ".join(dict.fromkeys(str(each.limits) for each in setup.contestants))
        self._conditions = f"{limits}, {setup.book.file or 'no book'}"
        self.style = flags.keys("output", ("format",)).choice(
            "format", ("fastchess", "cutechess"), "fastchess"
        )
        self._every = flags.count("ratinginterval", least=0, default=10)
        self._score_every = flags.count("scoreinterval", least=0, default=1)
        self._is_quiet, self._is_for_a_server = "json" in flags, "testEnv" in flags
        self._encounters = self._games = self._reported = 0

    def say(self, lines: list[str]) -> None:
        if lines and not (self._is_quiet and not sys.stderr.isatty()):
            (complain if self._is_quiet else show)("\n".join(lines))

    def warn(self, text: str) -> None:
        if text.startswith("Warning;") and not self._is_quiet:  # among the lines that servers read
            show(printable(text.replace("\n", " :: ") if self._is_for_a_server else text))
        else:
            complain(text)

    def encounter(self, games: list[Game], so_far: Match | Tournament, is_new: bool) -> None:
        self._encounters, self._games = self._encounters + 1, self._games + len(games)
        standing = so_far.standing if isinstance(so_far, Match) else so_far.standings[0, 1]

        def is_due(every: int, in_pairs: bool) -> bool:
            count, step = (self._encounters, 1) if in_pairs else (self._games, len(games))
            return bool(every) and count % every < step

        if is_new:
            self.say([line for game in games for line in matches.game_lines(game, self._names)])
            is_scored = self.style == "cutechess" and is_due(self._score_every, False)
            if is_scored and isinstance(so_far, Match):
                self.say([matches.score_line(standing, so_far.names)])
            if is_due(self._every, standing.is_paired):
                self.say(self._standing_lines(so_far))
                self._reported = self._games
        if self._progress:
            test = f"  {matches.gauge(standing.sprt, standing.llr)}" if standing.sprt else ""
            due = None if math.isinf(self._due) else self._due
            self._progress(self._encounters, due, f"{standing.unit}s{test}")

    def closing_lines(self, result: Match | Tournament) -> list[str]:
        seed = f"The seed is {result.seed}."
        if isinstance(result, Tournament):
            tables = tournaments.table_lines(result, with_cross_table=True)
            return [matches.RULE, *tables, seed]
        if not self._games:
            return [matches.score_line(result.standing, result.names), seed]
        is_news = self._games != self._reported or self.style == "cutechess"
        return [
            matches.score_line(result.standing, result.names),
            *(self._standing_lines(result) if is_news else ()),
            *matches.closing_lines(result),
        ]

    def _standing_lines(self, result: Match | Tournament) -> list[str]:
        if isinstance(result, Match):
            standing, names = result.standing, result.names
            return matches.standing_lines(standing, names, self._conditions, self.style)
        lines = tournaments.table_lines(result, with_cross_table=False)
        return [matches.RULE, *lines, matches.RULE] if lines else []
