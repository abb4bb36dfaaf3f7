"""The flags that say how games are played. `match` and `tune` share them."""

import datetime
import os
import re
from pathlib import Path

from oddsmith.cli.engines.contestants import contestants_of, protocol_of
from oddsmith.cli.engines.flags import Flags
from oddsmith.cli.engines.state_flags import keep_to_edition_1, log_keys, record_keys
from oddsmith.engines.affinity import Cores, shared_out
from oddsmith.engines.comments import EXTRAS
from oddsmith.engines.log import LEVELS, LogChoice
from oddsmith.engines.setup import (
    Adjudication,
    BookChoice,
    Contestant,
    RecordStyle,
    Setup,
    TablebaseChoice,
    Timeouts,
)
from oddsmith.errors import InputError

MOST_CONCURRENCY = 1024
_SWITCHES = (
    *("force-concurrency", "recover", "strict", "randomseed", "check-mate-pvs", "tbignore50"),
    *("json", "testEnv", "noswap", "reverse"),
)
_REFUSED = {
    "quick": "Give -engine cmd= for each engine, -each tc=10+0.1 and -openings file=BOOK.",
    "show-latency": "-pgnout latency=true writes it for each move.",
    "resultformat": "--json has every figure.",
    "compliance": "A short match with -strict -debug shows where an engine goes wrong.",
}
SHARED = (
    *("engine", "each", "openings", "variant", "draw", "resign", "maxmoves", "srand", "wait"),
    *("tb", "tbpieces", "tbadjudicate", "concurrency", "use-affinity"),
    *("startup-ms", "ucinewgame-ms", "ping-ms", "log", "debug"),
    *("pgnout", "epdout", "event", "site", "state", "resume", "config", "autosaveinterval"),
    *_SWITCHES[:-2],
    *_REFUSED,
)
# Each of these flags has no effect without the flag that it maps to.
_NEEDS = dict.fromkeys(("tbpieces", "tbignore50", "tbadjudicate"), "tb") | {"crc32": "pgnout"}


def setup_of(flags: Flags, engines: list[list[str]], edition: int, in_play: int = 1) -> Setup:
    """The setup that the flags describe.

    `engines` has the words after each `-engine`. `in_play` multiplies the concurrency.
    """
    if edition == 1:
        keep_to_edition_1(flags)
    else:
        _refuse_idle(flags)
    variants = ("shogi",) if protocol_of(flags) == "usi" else ("standard", "fischerandom")
    contestants = contestants_of(flags, engines)
    concurrency = _concurrency(flags, in_play, any(each.limits.is_timed for each in contestants))
    waits = {"startup-ms": 10_000, "ping-ms": 60_000, "ucinewgame-ms": 60_000}
    return Setup(
        contestants=contestants,
        variant=flags.one("variant").choice("variant", variants, variants[0]),
        book=_book(flags),
        adjudication=_adjudication(flags),
        style=_style(flags),
        timeouts=Timeouts(*(flags.count(it, default=waits[it]) / 1000 for it in waits)),
        tablebases=_tablebases(flags),
        log=_log(flags),
        concurrency=concurrency,
        cores=_cores(flags, concurrency, contestants),
        pause=flags.count("wait", least=0, default=0) / 1000,
        recovers="recover" in flags,
        is_strict="strict" in flags,
        checks_mates="check-mate-pvs" in flags and variants != ("shogi",),
        edition=edition,
    )


def refuse_unsupported(flags: Flags) -> None:
    for flag in _REFUSED.keys() & flags.given:
        raise InputError(f"oddsmith has no -{flag}. {_REFUSED[flag]}")


def _refuse_idle(flags: Flags) -> None:
    """Raise for a flag that would have no effect."""
    refuse_unsupported(flags)
    for flag in flags.given:
        if flag in _SWITCHES and (words := flags.words(flag)):
            raise InputError(f"-{flag} takes no value, but has {words[0]!r}.")
        if flag in _NEEDS and _NEEDS[flag] not in flags:
            raise InputError(f"-{flag} has no effect without -{_NEEDS[flag]}. Add that.")
    if "randomseed" in flags and "srand" in flags:
        raise InputError("-randomseed and -srand do not go together. Keep one.")
    if protocol_of(flags) == "usi":
        given = [f"-{flag}" for flag in ("tb", "check-mate-pvs") if flag in flags]
        for each in given + ["notation="] * bool(record_keys(flags).text("notation")):
            raise InputError(f"{each} is only for chess. Leave it out.")


def _style(flags: Flags) -> RecordStyle:
    keys = record_keys(flags)
    patterns = tuple(value for key, value in keys.in_order if key == "match_line" and value)
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise InputError(f"match_line is {pattern!r}, which is no pattern: {error}.") from None
    return RecordStyle(
        event=flags.phrase("event", RecordStyle.event),
        site=flags.phrase("site", RecordStyle.site),
        format=keys.choice("format", ("pgn", "kif", "csa")),
        notation=keys.choice("notation", ("san", "lan", "uci"), "san"),
        extras=tuple(filter(keys.switch, EXTRAS)),
        matched_lines=patterns,
        is_minimal=keys.switch("min"),
        keeps_last_position="epdout" in flags,
    )


def _tablebases(flags: Flags) -> TablebaseChoice | None:
    if "tb" not in flags:
        return None
    return TablebaseChoice(
        folders=tuple(filter(None, flags.text("tb").split(os.pathsep))),
        most_pieces=flags.count("tbpieces", least=0, default=0),
        ignores_fifty_moves="tbignore50" in flags,
        results=flags.one("tbadjudicate").choice(
            "tbadjudicate", ("both", "win_loss", "draw"), "both"
        ),
    )


def _log(flags: Flags) -> LogChoice:
    keys = log_keys(flags)
    if "log" in flags and not keys.text("file"):
        raise InputError("-log names no file. Write it like -log file=match.log, or use -debug.")
    if flags.words("debug") not in ([], ["all"]):
        raise InputError("-debug takes no value. For a file, use -log file=NAME.")
    name, level = keys.text("file"), keys.choice("level", LEVELS)
    if compress := keys.switch("compress"):
        name = f"{name}-{datetime.datetime.now():%Y%m%d-%H%M%S}.gz"
    return LogChoice(
        file=Path(name) if name else None,
        level=level or "warn",
        has_dialogue=bool(name) and keys.switch("engine", default=level in (None, "trace")),
        append=keys.switch("append", default=True),
        compress=compress,
        is_realtime=keys.switch("realtime", default=not compress),
        shows_dialogue="debug" in flags,
    )


def _concurrency(flags: Flags, in_play: int, is_timed: bool) -> int:
    """The games at once. 0 means one for each core, and -N all cores but N."""
    cores = os.cpu_count() or 1
    games: int = flags.count("concurrency", least=1 - cores, default=1)
    games = in_play * (games if games > 0 else cores + games)
    what = "-concurrency" + " times -inflight_factor" * (in_play > 1)
    if games > MOST_CONCURRENCY:
        raise InputError(f"{what} is {games:,}, but must be at most {MOST_CONCURRENCY:,}.")
    if is_timed and games > cores and "force-concurrency" not in flags:
        raise InputError(
            f"{what} is {games}, but with {cores} cores that would distort the clocks. Lower it, "
            "or add -force-concurrency."
        )
    return games


def _cores(flags: Flags, games: int, contestants: tuple[Contestant, ...]) -> tuple[Cores, ...]:
    if "use-affinity" not in flags:
        return ()
    wanted = list[int]()
    for part in filter(None, ",".join(flags.words("use-affinity")).split(",")):
        match = re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", part)
        if not match or not (cpus := range(int(match[1]), int(match[2] or match[1]) + 1)):
            raise InputError(f"-use-affinity has {part!r}, but takes CPUs such as 3,5,7-11.")
        wanted += cpus
    options = (pair for each in contestants for pair in each.options.items())
    threads = [
        int(value) for name, value in options if name.lower() == "threads" and value.isdecimal()
    ]
    return shared_out(wanted, games, max([1, *threads]))


def _book(flags: Flags) -> BookChoice:
    keys = flags.keys("openings", ("file", "format", "order", "plies", "start", "policy"))
    if "openings" in flags and not keys.text("file"):
        raise InputError("-openings needs file=NAME, or file=builtin.")
    keys.choice("policy", ("default", "round"))  # both mean a new opening for each pair
    return BookChoice(
        file=keys.text("file"),
        format=keys.text("format"),
        order=keys.choice("order", ("sequential", "random"), "sequential"),
        plies=keys.count("plies", least=0),
        start=keys.count("start", default=1),
    )


def _adjudication(flags: Flags) -> Adjudication:
    draw = flags.keys("draw", ("movenumber", "movecount", "score"))
    resign = flags.keys("resign", ("movecount", "score", "twosided"))
    return Adjudication(
        draw_after=draw.count("movenumber", least=0, default=0),
        draw_count=draw.count("movecount", default=1) if "draw" in flags else None,
        draw_score=draw.count("score", least=0, default=0),
        resign_count=resign.count("movecount", default=1) if "resign" in flags else None,
        resign_score=resign.count("score", least=0, default=0),
        two_sided=resign.switch("twosided"),
        most_moves=flags.count("maxmoves"),
    )
