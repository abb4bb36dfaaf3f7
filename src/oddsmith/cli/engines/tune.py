"""An engine's tune from its command line or its file of settings to its result."""

import math
import shlex
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from oddsmith.cli.console import complain, progress_bar, show
from oddsmith.cli.engines.flags import Flags
from oddsmith.cli.engines.game_flags import SHARED, setup_of
from oddsmith.cli.engines.match import conclude, leave_unfinished, played, settings_of, sprt_of
from oddsmith.cli.engines.state_flags import destinations_of, edition_of, inputs_of, with_resumed
from oddsmith.cli.output_files import OutputFiles, check_not_an_input, check_writable
from oddsmith.engines.match import Match
from oddsmith.engines.option_files import read_parameters, write_options
from oddsmith.engines.presentation.tunes import describe, progress_line, tune_record
from oddsmith.engines.resources import Destinations
from oddsmith.engines.setup import Setup
from oddsmith.engines.tune import EngineTune, Plan, as_options, tune_engine
from oddsmith.errors import InputError
from oddsmith.report.json import to_json
from oddsmith.settings import Section
from oddsmith.stats.sprt import Sprt

_FLAGS = (
    *SHARED,
    *("params", "pairs", "updates", "pairs_per_update", "inflight_factor", "id", "out", "confirm"),
)
_FOR_A_MATCH = (
    *("each", "openings", "variant", "draw", "resign", "maxmoves", "concurrency", "recover"),
    *("tb", "tbpieces", "tbignore50", "tbadjudicate"),
)
_PATHS = ("params", "out", "state", "file", "dir", "options", "tb")
_LINES = 20  # of progress in a whole tune


def run_tune(output_files: OutputFiles) -> None:
    words = output_files.words[1:]
    if words and not words[0].startswith("-"):
        words = [*_words_of(Path(words[0]), words[1:]), *words[1:]]
    flags, words = with_resumed(words, _FLAGS, "tune")
    if "engine" not in flags or "params" not in flags:
        raise InputError("Give a model, or an -engine and its -params. See --help.")
    engine = flags.words("engine")
    if sum(word.startswith("cmd=") for word in engine) > 1:
        raise InputError("A tune has one -engine, which plays itself.")
    flags.given["engine"] = [engine]
    destinations, test = destinations_of(flags, words, "tune"), sprt_of(flags, "confirm")
    edition = edition_of(destinations)
    plan, factor = _plan(flags, edition), flags.count("inflight_factor", default=1)
    setup = setup_of(flags, [engine, engine], edition, factor if edition > 1 else 1)
    if setup.concurrency > (most := 2 * plan.pairs_per_update * plan.lag):
        complain(
            f"An update has {most} games, so no more are played at once. For {setup.concurrency}, "
            "raise -pairs_per_update."
        )
    name = setup.contestants[0].name
    plus, minus = (
        replace(each, name=name + sign) for each, sign in zip(setup.contestants, "+-", strict=True)
    )
    is_quiet, stem = (
        "json" in flags,
        destinations.state.with_suffix("") if destinations.state else "tuned",
    )
    out = Path(flags.text("out") or f"{stem}.options")
    output_files.spare([*destinations.files, setup.log.file, out])
    check_not_an_input("-out", out, [*destinations.files, setup.log.file, *inputs_of(flags)])
    check_writable("-out", out)
    settings = settings_of(setup, destinations)
    with progress_bar() as progress:

        def show_update(tune: EngineTune, is_new: bool) -> None:
            done = len(tune.path) - 1
            if progress:
                progress(done, plan.updates, f"updates  {progress_line(tune, 3)}")
            if is_new and not is_quiet and not done % math.ceil(plan.updates / _LINES):
                show(f"Update {done:,} of {plan.updates:,}: {progress_line(tune, 8)}")

        tune = tune_engine(
            replace(setup, contestants=(plus, minus)),
            destinations,
            plan,
            flags.count("srand", least=0),
            show_update,
            complain,
        )
    if not is_quiet:
        show(describe(tune))
    output_files.keep(tune, tune.seed, settings=settings)
    if tune.interrupted:
        if is_quiet:
            show(_as_json(tune, None, None))
        leave_unfinished(destinations, "tune", tune.breakdown)
    write_options(out, as_options(tune.parameters))
    match = _confirm(setup, flags, tune, test, destinations) if test else None
    if is_quiet:
        show(_as_json(tune, str(out), match))
    elif not match:
        show(
            f"\nThe values are in {out}. To confirm them, resume with -confirm elo0=0 elo1=5, or "
            f"run:\n{_match_command(flags, tune, out)}"
        )
    if match:
        output_files.keep(tune, tune.seed, settings=settings, confirmation=match)
        conclude(match, destinations, "tune")


def _as_json(tune: EngineTune, out: str | None, confirmation: Match | None) -> str:
    more = {"out": out, "confirmation": confirmation and confirmation.figures()}
    return to_json(tune_record(tune) | more)


def _plan(flags: Flags, edition: int) -> Plan:
    size = flags.count("pairs_per_update", default=Plan.pairs_per_update)
    if ("pairs" in flags) == ("updates" in flags):
        raise InputError(
            "Give the tune's length, as either -pairs or -updates. Its schedule depends on that."
        )
    return Plan(
        tuple(read_parameters(Path(flags.text("params")))),
        flags.count("updates") or math.ceil(flags.count("pairs") / size),
        size,
        flags.count("inflight_factor", default=8) if edition == 1 else 1,
        flags.text("id", Plan.id),
        edition > 1
        and any(word.startswith(("order=", "start=")) for word in flags.words("openings")),
        edition,
    )


def _starting_options(tune: EngineTune) -> dict[str, str]:
    return as_options({each.name: each.value(each.start) for each in tune.plan.parameters})


def _confirm(
    setup: Setup, flags: Flags, tune: EngineTune, test: Sprt, destinations: Destinations
) -> Match:
    """Test the tuned values against the starting ones. The test's state lies beside the tune's."""
    sides = ("tuned", as_options(tune.parameters)), ("start", _starting_options(tune))
    base = setup.contestants[0]
    tuned, start = (
        replace(base, name=name, options=base.options | values) for name, values in sides
    )
    setup = replace(setup, contestants=(tuned, start), book=replace(setup.book, order="random"))
    bounds = f"{test.elo0:g}-{test.elo1:g}"
    if test != Sprt(test.elo0, test.elo1):  # another test of the same bounds
        bounds = "-".join(map(str, asdict(test).values()))
    state = destinations.state and Path(f"{destinations.state.with_suffix('')}-confirm-{bounds}.db")
    edition = edition_of(destinations := Destinations(state))
    setup = replace(setup, edition=edition, log=replace(setup.log, append=True))
    match = played(setup, destinations, flags, math.inf, tune.seed, test)
    assert isinstance(match, Match)
    return match


def _match_command(flags: Flags, tune: EngineTune, out: Path) -> str:
    engine = [word for word in flags.words("engine") if not word.startswith("name=")]
    start = [f"option.{name}={value}" for name, value in _starting_options(tune).items()]
    shared = [
        word for flag in _FOR_A_MATCH if flag in flags for word in (f"-{flag}", *flags.words(flag))
    ]
    sides = "-engine", *engine, "name=tuned", f"options={out}", "-engine", *engine, "name=start"
    return shlex.join(["oddsmith", "match", *sides, *start, *shared, "-sprt", "elo0=0", "elo1=5"])


def _words_of(path: Path, later: list[str]) -> list[str]:
    """A file of settings as flags. A key is a flag, and a table holds its key=value pairs.

    Settings that the `later` words override are left out.
    """
    words, given = [], {word.lstrip("-").partition("=")[0] for word in later}
    for flag, value in Section.read(path, _FLAGS).table.items():
        if flag in ("pairs", "updates") and given & {"pairs", "updates"}:
            continue
        if isinstance(value, dict):
            pairs = _flattened(value)
            if "cmd" in given:
                pairs.pop("cmd", None)
            words.append(f"-{flag}")
            words += [f"{key}={_text(key, each, path.parent)}" for key, each in pairs.items()]
        elif value is not False:
            words.append(
                f"-{flag}" if value is True else f"-{flag}={_text(flag, value, path.parent)}"
            )
    return words


def _flattened(table: dict[str, Any]) -> dict[str, Any]:
    """Turn an inner table, such as that of options, into keys like option.Hash."""
    pairs = {key: each for key, each in table.items() if not isinstance(each, dict)}
    for key, inner in table.items():
        if isinstance(inner, dict):
            prefix = "option" if key == "options" else key
            pairs |= {f"{prefix}.{name}": each for name, each in inner.items()}
    return pairs


def _text(key: str, value: Any, folder: Path) -> str:
    if isinstance(value, list):
        return shlex.join(map(str, value))
    path = folder / str(value)
    if (key in _PATHS and value != "builtin") or (key == "cmd" and path.is_file()):
        return str(path)
    return str(value).lower() if isinstance(value, bool) else str(value)
