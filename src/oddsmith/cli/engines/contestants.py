"""The keys of `-engine` and `-each`."""

import shlex
from collections import Counter
from dataclasses import replace
from pathlib import Path

from oddsmith.cli.console import complain
from oddsmith.cli.engines.flags import Flags, Keys
from oddsmith.engines.clocks import Limits, parse_control
from oddsmith.engines.option_files import read_options
from oddsmith.engines.setup import Contestant
from oddsmith.errors import InputError

_KEYS = (
    *("cmd", "name", "dir", "args", "arg", "proto", "restart", "options"),
    *("tc", "st", "byoyomi", "nodes", "depth", "plies", "timemargin", "timeout"),
)
_OF_CUTE_CHESS = {
    "conf": "Give its cmd= and options here, in place of engines.json.",
    "stderr": "-log file=NAME has what it writes there.",
}


def protocol_of(flags: Flags) -> str:
    keys = (_keys([*flags.words("each"), *words]) for words in flags.given["engine"])
    protocol, *others = {each.choice("proto", ("uci", "usi"), "uci") for each in keys}
    if others:
        raise InputError("All engines must have the same proto. Give it with -each.")
    return str(protocol)


def contestants_of(flags: Flags, engines: list[list[str]]) -> tuple[Contestant, ...]:
    """The engines, from the words after each `-engine`. A name that repeats gets a number."""
    shared, protocol, found = flags.words("each"), protocol_of(flags), dict[str, Contestant]()
    times = Counter[str]()
    for words in engines:
        contestant = _contestant(_keys([*shared, *words]), protocol)
        name = contestant.name
        while name in found:
            times[contestant.name] += 1
            name = f"{contestant.name}-{times[contestant.name] + 1}"
        found[name] = replace(contestant, name=name)
    conflicts = (
        f"{key}={value} and not -each's {key}={other}"
        for words in engines
        for key, value in _keys(words).values.items()
        if (other := _keys(shared).text(key, value)) != value and key not in ("options", "arg")
    )
    for conflict in dict.fromkeys(conflicts):
        complain(f"An engine has its own {conflict}. In fastchess, -each would win.")
    return tuple(found.values())


def _keys(words: list[str]) -> Keys:
    for key in _OF_CUTE_CHESS.keys() & {word.partition("=")[0] for word in words}:
        raise InputError(f"oddsmith has no {key}= for an engine. {_OF_CUTE_CHESS[key]}")
    return Keys("engine", words, _KEYS, "option.")


def _contestant(keys: Keys, protocol: str) -> Contestant:
    if not (command := keys.text("cmd")):
        raise InputError("Each -engine needs cmd=PROGRAM.")
    name, options = keys.text("name") or Path(command).name, dict[str, str]()
    try:
        arguments = shlex.split(keys.text("args", ""))
    except ValueError as error:
        raise InputError(f"The args of {name} cannot be split into words: {error}.") from None
    for key, value in keys.in_order:  # so that a file of tuned values adds to one of settings
        if key == "options" and value:
            options |= read_options(Path(value))
        elif key.startswith("option."):
            options[key.removeprefix("option.")] = value
        elif key == "arg":
            arguments.append(value)
    limits, folder = _limits(keys, name, protocol), keys.text("dir")
    return Contestant(name, command, limits, (*arguments,), folder, options, keys.switch("restart"))


def _limits(keys: Keys, name: str, protocol: str) -> Limits:
    margin = keys.number("timemargin", least=0)
    depths = [key for key, _ in keys.in_order if key in ("depth", "plies")]
    limits = Limits(
        *parse_control(keys.text("tc", "inf")),
        byoyomi=keys.number("byoyomi", least=0) or None,
        move_time=keys.number("st", least=0) or None,
        nodes=keys.count("nodes"),
        depth=keys.count(depths[-1]) if depths else None,
        margin=None if margin is None else margin / 1000,
        timeout=keys.number("timeout", Limits.timeout, least=0.01),
    )
    if not (limits.is_timed or limits.nodes or limits.depth or keys.text("tc")):
        raise InputError(
            f"{name} has no limit on its search. Give tc=, st=, nodes= or depth=, as in -each "
            "tc=10+0.1, or tc=inf if its own options end it."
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
    return limits
