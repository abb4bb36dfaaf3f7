"""The flags that say which engines play, and how. `match` and `tune` share them."""

import datetime
import itertools
import os
import shlex
from dataclasses import replace
from pathlib import Path

from oddsmith.cli.console import complain
from oddsmith.cli.flags import Flags, Keys
from oddsmith.cli.keeping import check_spares
from oddsmith.engines.adjudication import Adjudication
from oddsmith.engines.clocks import Limits, parse_control
from oddsmith.engines.game import FIGURES
from oddsmith.engines.ledger import open_ledger
from oddsmith.engines.match import Keeping
from oddsmith.engines.option_files import read_options
from oddsmith.engines.setup import BookChoice, Contestant, Patience, RecordStyle, Setup
from oddsmith.errors import InputError

MOST_CONCURRENCY = 1024
_WITHOUT_EFFECT = (
    *("tb", "tbpieces", "tbignore50", "tbadjudicate"),
    *("check-mate-pvs", "use-affinity", "log"),
)
SHARED = (
    *("engine", "each", "openings", "variant", "draw", "resign", "maxmoves", "srand"),
    *("concurrency", "force-concurrency", "startup-ms", "ucinewgame-ms", "ping-ms", "recover"),
    *("pgnout", "event", "site", "state", "resume", "config", "autosaveinterval"),
    *("json", "testEnv", *_WITHOUT_EFFECT),
)
_ENGINE_KEYS = (
    *("cmd", "name", "dir", "args", "proto", "restart", "options"),
    *("tc", "st", "byoyomi", "nodes", "depth", "plies", "timemargin", "timeout"),
)
_CONFIG_KEYS = ("file", "discard", "outname", "stats")
_UNUSED_RECORD_KEYS = ("pv", "timeleft", "latency", "min", "match_line")
_RECORD_KEYS = ("file", "format", "notation", "append", *FIGURES, *_UNUSED_RECORD_KEYS)


def with_resumed(words: list[str], known: tuple[str, ...], kind: str) -> tuple[Flags, list[str]]:
    """The flags, after those that are stored in the state if `--resume` names one."""
    flags = Flags(words, known)
    config = flags.keys("config", _CONFIG_KEYS)
    name = flags.text("resume") or (None if config.switch("discard") else config.text("file"))
    if name is None:
        return flags, words
    if not (path := Path(name).absolute()).is_file():
        raise InputError(f"{name} does not exist, so there is nothing to resume.")
    with open_ledger(path) as ledger:
        command, identity = ledger.fact("command"), ledger.fact("identity")
    if not command or identity["kind"] != kind:
        raise InputError(f"{name} is not the state of a {kind}.")
    stored = Flags(command["words"], known).given
    given = {flag: each for flag, each in stored.items() if flag != "json"} | flags.given
    given = {flag: each for flag, each in given.items() if flag not in ("resume", "config")}
    given["state"] = [[str(path)]]
    if os.path.isdir(command["folder"]):  # where its paths start
        os.chdir(command["folder"])
    words = [word for flag, uses in given.items() for use in uses for word in (f"-{flag}", *use)]
    return Flags(words, known), words


def setup_of(flags: Flags, engines: list[list[str]]) -> Setup:
    """`engines` has the words of each of the two."""
    records = _record_keys(flags)
    idle = [f"-{flag}" for flag in _WITHOUT_EFFECT if flag in flags]
    idle += [f"{key}=" for key in _UNUSED_RECORD_KEYS if records.text(key, "false") != "false"]
    if idle:
        complain(f"These have no effect in oddsmith: {', '.join(idle)}.")
    keys = [
        Keys("engine", [*flags.words("each"), *words], _ENGINE_KEYS, "option.") for words in engines
    ]
    protocol, *others = {each.choice("proto", ("uci", "usi"), "uci") for each in keys}
    variants = ("shogi",) if protocol == "usi" else ("standard", "fischerandom")
    if others:
        raise InputError("Both engines must have the same proto. Give it with -each.")
    first, second = (_contestant(each, protocol) for each in keys)
    if first.name == second.name:
        second = replace(second, name=f"{second.name}-2")
    ready = max(flags.count("ucinewgame-ms", default=0), flags.count("ping-ms", default=0))
    return Setup(
        contestants=(first, second),
        variant=flags.one("variant").choice("variant", variants, variants[0]),
        book=_book(flags),
        adjudication=_adjudication(flags),
        style=RecordStyle(
            event=flags.text("event", RecordStyle.event),
            site=flags.text("site", RecordStyle.site),
            format=records.choice("format", ("pgn", "kif", "csa")),
            notation=records.choice("notation", ("san", "lan", "uci"), "san"),
            extras=tuple(filter(records.switch, FIGURES)),
        ),
        patience=Patience(
            startup=flags.count("startup-ms", default=10_000) / 1000, ready=(ready or 60_000) / 1000
        ),
        concurrency=_concurrency(flags, first.limits.is_timed or second.limits.is_timed),
    )


def keeping_of(flags: Flags, words: list[str], kind: str) -> Keeping:
    config, records = flags.keys("config", _CONFIG_KEYS), _record_keys(flags)
    state = flags.text("state")
    is_kept = not config.switch("discard") and flags.count("autosaveinterval", least=0) != 0
    if state is None and is_kept:
        stem = f"{kind}-{datetime.datetime.now():%Y%m%d-%H%M%S}"
        names = itertools.chain(
            filter(None, [config.text("outname")]),
            [f"{stem}.db"],
            (f"{stem}-{n}.db" for n in itertools.count(2)),
        )
        state = next(name for name in names if not os.path.exists(name))
    games = records.text("file")
    if "pgnout" in flags and not games:
        raise InputError("-pgnout names no file. Write it like -pgnout file=games.pgn.")
    if games:
        check_spares("-pgnout", Path(games), [state, *inputs_of(flags)])
    return Keeping(
        state=Path(state) if state else None,
        records=Path(games) if games else None,
        append=records.switch("append", default=True),
        command={"words": words, "folder": os.getcwd()},
    )


def inputs_of(flags: Flags) -> list[str]:
    """The files that the games are played from."""
    pairs = (
        word.partition("=") for flag in ("engine", "each", "openings") for word in flags.words(flag)
    )
    return [
        *flags.words("params"),
        *(value for key, _, value in pairs if key in ("cmd", "options", "file")),
    ]


def _record_keys(flags: Flags) -> Keys:
    words = flags.words("pgnout")
    if words and "=" not in words[0]:  # as Cute Chess has it
        words = [f"file={words[0]}", *(word for word in words[1:] if word not in ("min", "fi"))]
    return Keys("pgnout", words, _RECORD_KEYS)


def _contestant(keys: Keys, protocol: str) -> Contestant:
    if not (command := keys.text("cmd")):
        raise InputError("Each -engine needs cmd=PROGRAM.")
    name, margin = keys.text("name") or Path(command).name, keys.number("timemargin", least=0)
    limits = Limits(
        *parse_control(keys.text("tc", "inf")),
        byoyomi=keys.number("byoyomi", least=0) or None,
        move_time=keys.number("st", least=0) or None,
        nodes=keys.count("nodes"),
        depth=keys.count("depth") or keys.count("plies"),
        margin=None if margin is None else margin / 1000,
        timeout=keys.number("timeout", Limits.timeout, least=0.01),
    )
    if not (
        limits.time
        or limits.increment
        or limits.byoyomi
        or limits.move_time
        or limits.nodes
        or limits.depth
    ):
        raise InputError(
            f"{name} has no limit on its search. Give tc=, st=, nodes= or depth=, as in -each "
            "tc=10+0.1."
        )
    clashes = {
        "st and another clock": limits.move_time and (limits.time is not None or limits.byoyomi),
        "byoyomi and an increment": limits.byoyomi and limits.increment,
        "byoyomi and proto=uci": limits.byoyomi and protocol == "uci",
        "tc=0 and no increment or byoyomi": limits.time == 0
        and not (limits.increment or limits.byoyomi),
    }
    for clash in (each for each, holds in clashes.items() if holds):
        raise InputError(f"{name} has {clash}, which do not go together.")
    try:
        arguments = tuple(shlex.split(keys.text("args", "")))
    except ValueError as error:
        raise InputError(f"The args of {name} cannot be split into words: {error}.") from None
    options: dict[str, str] = {}
    for key, value in keys.in_order:  # so that a file of tuned values adds to one of settings
        if key == "options" and value:
            options |= read_options(Path(value))
        elif key.startswith("option."):
            options[key.removeprefix("option.")] = value
    return Contestant(
        name, command, limits, arguments, keys.text("dir"), options, keys.switch("restart")
    )


def _concurrency(flags: Flags, is_timed: bool) -> int:
    games: int = flags.count("concurrency", default=1)
    if games > MOST_CONCURRENCY:
        raise InputError(f"-concurrency is {games:,}, but must be at most {MOST_CONCURRENCY:,}.")
    if is_timed and games > (os.cpu_count() or 1) and "force-concurrency" not in flags:
        raise InputError(
            f"-concurrency is {games}, but with {os.cpu_count()} cores that would distort the "
            "clocks. Lower it, or add -force-concurrency."
        )
    return games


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
