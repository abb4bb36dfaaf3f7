"""The flags that say where a match or a tune keeps its games, and which one to resume."""

import datetime
import itertools
import os
import shutil
from pathlib import Path

from oddsmith.cli.engines.contestants import protocol_of
from oddsmith.cli.engines.flags import Flags, Keys
from oddsmith.cli.output_files import check_not_an_input
from oddsmith.engines.comments import EXTRAS, FIGURES
from oddsmith.engines.ledger import make_way, open_ledger
from oddsmith.engines.resources import Destinations, GameFile
from oddsmith.engines.setup import EDITION
from oddsmith.errors import InputError

_CONFIG_KEYS = ("file", "discard", "outname", "stats")
_RECORD_KEYS = ("file", "format", "notation", "append", "min", "match_line", *EXTRAS)
_TABLEBASE_FLAGS = ("tb", "tbpieces", "tbignore50", "tbadjudicate")


def with_resumed(words: list[str], known: tuple[str, ...], kind: str) -> tuple[Flags, list[str]]:
    """The flags, preceded by the stored ones if `--resume` names a state."""
    flags = Flags(words, known)
    config = flags.keys("config", _CONFIG_KEYS)
    name = flags.text("resume") or (None if config.switch("discard") else config.text("file"))
    if not name:
        return flags, words
    if not (path := Path(name).absolute()).is_file():
        latest = max(Path().glob(f"{kind}-*.db"), key=os.path.getmtime, default=None)
        advice = f" The latest {kind} here is in {latest}." if latest else ""
        raise InputError(f"{name} does not exist, so there is nothing to resume.{advice}")
    with open_ledger(path) as ledger:
        command, identity = ledger.fact("command"), ledger.fact("identity")
    if not command or identity["kind"] != kind:
        raise InputError(f"{name} is not the state of a {kind}.")
    stored = Flags(command["words"], known).given
    given = {flag: each for flag, each in stored.items() if flag not in ("json", "debug", "state")}
    given |= flags.given
    given = {flag: each for flag, each in given.items() if flag not in ("resume", "config")}
    other = Path(config.text("outname") or path).absolute()
    if not config.switch("stats", default=True):  # its flags, for new games
        given["config"] = [[f"outname={other}"]]
    else:
        if other.resolve() != path.resolve():
            make_way(other, discards=False)
            shutil.copy(path, other)
        given["state"] = [[str(other)]]
    if os.path.isdir(command["folder"]):  # where its paths start
        os.chdir(command["folder"])
    words = [word for flag, uses in given.items() for use in uses for word in (f"-{flag}", *use)]
    return Flags(words, known), words


def destinations_of(flags: Flags, words: list[str], kind: str) -> Destinations:
    config, state = flags.keys("config", _CONFIG_KEYS), flags.text("state")
    stem, named = f"{kind}-{datetime.datetime.now():%Y%m%d-%H%M%S}", config.text("outname")
    if state and named:
        raise InputError("--state and -config outname= both name the state. Keep one.")
    is_kept = not config.switch("discard") and flags.count("autosaveinterval", least=0) != 0
    if not (state or named) and is_kept:
        names = (f"{stem}{f'-{n}' * (n > 1)}.db" for n in itertools.count(1))
        state = next(name for name in names if not os.path.exists(name))
    path = Path(state or named) if state or named else None

    def output(flag: str, keys: Keys, suffix: str) -> GameFile | None:
        name = keys.text("file") or f"{path.with_suffix('') if path else stem}.{suffix}"
        return GameFile(Path(name), keys.switch("append", default=True)) if flag in flags else None

    records, suffix = record_keys(flags), "kif" if protocol_of(flags) == "usi" else "pgn"
    destinations = Destinations(
        state=path,
        records=output("pgnout", records, records.text("format", suffix)),
        positions=output("epdout", _with_file(flags, "epdout", ("file", "append")), "epd"),
        command={"words": words, "folder": os.getcwd()},
        is_new=bool(named),
        discards=config.switch("discard"),
    )
    files = [*destinations.files, log_keys(flags).text("file")]
    for at, flag in enumerate(("the state", "-pgnout", "-epdout", "-log")):
        if file := files[at]:
            check_not_an_input(flag, Path(file), [*files[:at], *inputs_of(flags)])
    return destinations


def edition_of(destinations: Destinations) -> int:
    """The edition of the rules that the run began with. See `setup.EDITION`."""
    if destinations.is_new or not (destinations.state and destinations.state.is_file()):
        return EDITION
    with open_ledger(destinations.state) as ledger:
        return int(ledger.fact("edition"))


def keep_to_edition_1(flags: Flags) -> None:
    """Make stored flags mean what they meant in edition 1.

    Flags that it ignored are dropped, and its defaults are written out.
    """
    for flag in _TABLEBASE_FLAGS:
        flags.given.pop(flag, None)
    if "pgnout" in flags:
        kept = ("file", "format", "notation", "append", *FIGURES)
        pairs = record_keys(flags).values.items()
        flags.given["pgnout"] = [[f"{key}={value}" for key, value in pairs if key in kept]]
    flags.given["recover"] = [[]]
    flags.given.setdefault("report", [["penta=true"]])


def inputs_of(flags: Flags) -> list[str]:
    """The files that the games are played from."""
    pairs = (
        word.partition("=") for flag in ("engine", "each", "openings") for word in flags.words(flag)
    )
    return [
        *flags.words("params"),
        *(value for key, _, value in pairs if key in ("cmd", "options", "file")),
    ]


def record_keys(flags: Flags) -> Keys:
    return _with_file(flags, "pgnout", _RECORD_KEYS)


def log_keys(flags: Flags) -> Keys:
    return _with_file(flags, "log", ("file", "level", "engine", "append", "compress", "realtime"))


def _with_file(flags: Flags, flag: str, known: tuple[str, ...]) -> Keys:
    """Also accept Cute Chess's form: the file without its key, and `fi` for finished games only."""
    words = flags.words(flag)
    if words and "=" not in words[0]:
        others = ("min=true" if word == "min" else word for word in words[1:] if word != "fi")
        words = [f"file={words[0]}", *others]
    return Keys(flag, words, known)
