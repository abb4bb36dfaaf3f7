"""Speaking to one engine, in UCI or in USI."""

import re
import time
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from oddsmith.engines.adjudication import MATE
from oddsmith.engines.affinity import bound_to
from oddsmith.engines.clocks import Clock
from oddsmith.engines.log import Log
from oddsmith.engines.processes import Fault, Pipes, Reaper, Silent
from oddsmith.engines.rules import Rules
from oddsmith.engines.setup import Setup
from oddsmith.errors import InputError, suggestion

_OPTION = re.compile(r"^option\s+name\s+(.+?)\s+type\s+(\w+)(.*?)\s*$", re.MULTILINE)
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_SCORE = re.compile(rb" score (cp|mate) ([-+]?)(\d{0,9})")
_LONGEST_SEARCH = 20  # times the timeout, where there is no clock but the engine keeps talking


class Option(NamedTuple):
    """An option, as the engine declares it."""

    name: str
    kind: str
    least: float | None
    most: float | None
    choices: list[str]
    is_whole: bool = False  # true of a spin that is declared without decimals


class Reply(NamedTuple):
    """An engine's answer to `go`."""

    move: str
    score: int | None  # in centipawns, for the mover
    seconds: float
    info: bytes  # the line that had the score
    output: bytes  # all the lines before the move


class BadOption(InputError):
    """The engine lacks an option, or does not take a value."""


class Engine:
    """One engine's process, which is started when it is first needed."""

    def __init__(
        self, number: int, table: int, setup: Setup, rules: Rules, reaper: Reaper, log: Log
    ) -> None:
        self.contestant = contestant = setup.contestants[number]
        self._setup, self._timeouts, self._protocol = setup, setup.timeouts, rules.protocol
        self._reaper, self._fixed = reaper, {**rules.required_options, **contestant.options}
        self._cores = setup.cores[table] if setup.cores else ()
        label = contestant.name + f"({table + 1})" * (setup.concurrency > 1)
        self._log = partial(log.dialogue, label) if log.hears_dialogue else None
        self._pipes: Pipes | None = None
        self.options: dict[str, Option] = {}

    def start(self) -> None:
        """Start the engine, unless it is running. An engine that cannot start ends the match."""
        if self._pipes and self._pipes.process.poll() is None and not self.contestant.restarts:
            return
        self.close(grace=1)
        name, command = self.contestant.name, [self.contestant.program, *self.contestant.arguments]
        waiting_for = f"{self._protocol}ok"
        try:
            with bound_to(self._cores):
                self._pipes = pipes = Pipes(
                    self._reaper, command, self.contestant.folder, self._timeouts.ready, self._log
                )
            pipes.send(f"{self._protocol}\n")
            self.options = _declared(pipes.until(waiting_for.encode(), self._timeouts.startup)[0])
            # Threads first, since changing it can reallocate what other options set up.
            self._set(
                dict(sorted(self._fixed.items(), key=lambda pair: pair[0].lower() != "threads"))
            )
            waiting_for = "readyok"
            self._wait_until_ready(self._timeouts.ready)
        except OSError as error:
            raise InputError(f"{name} cannot start: {error}.") from None
        except Fault as fault:
            what = "took too long" if isinstance(fault, Silent) else "ended or went astray"
            raise InputError(
                f"{name} cannot start: it {what} before saying {waiting_for}. Check that "
                f"{command[0]} runs by hand, and that it speaks {self._protocol.upper()}. It "
                + self.post_mortem(fault)
            ) from None

    def new_game(self, options: Mapping[str, str]) -> None:
        assert self._pipes
        self._set(options)
        if "clear hash" in self.options:  # some engines keep their hash between games
            self._set({"Clear Hash": "true"})
        if self._protocol == "uci":
            self._pipes.send("ucinewgame\n")
        self._wait_until_ready(self._timeouts.new_game)
        if self._protocol == "usi":
            self._pipes.send("usinewgame\n")

    def search(self, position: str, clocks: tuple[Clock, Clock], mover: int) -> Reply:
        pipes, clock = self._pipes, clocks[mover]
        assert pipes
        limits, allowed = clock.limits, clock.allowed
        command = f"{position}\n{self._go(clocks, mover)}\n"
        started = time.perf_counter()
        pipes.send(command)
        if not limits.is_timed:
            info, rest = pipes.until(
                b"bestmove", _LONGEST_SEARCH * limits.timeout, limits.timeout, True
            )
        else:  # one more second tells a late engine from one that is stuck
            try:
                info, rest = pipes.until(b"bestmove", allowed + 1, None, True)
            except Silent:
                if not self._setup.recovers:  # a stall would stop the match, so make sure of it
                    pipes.send("stop\n")
                    self._wait_until_ready(min(limits.timeout, self._timeouts.ready))
                raise Fault(" loses on time (no answer)", "time forfeit") from None
        if (seconds := time.perf_counter() - started) > allowed:
            raise Fault(
                f" loses on time ({1000 * (seconds - allowed):.0f}ms overrun)", "time forfeit"
            )
        score, line = _last_score(info, skips_bounds=self._setup.edition > 1)
        move = (rest.split() or [b"nothing"])[0].decode(errors="replace")
        return Reply(move, score, seconds, line, info)

    def post_mortem(self, fault: Fault) -> str:
        assert self._pipes
        return self._pipes.post_mortem(fault)

    def end_game(self, half_points: int) -> None:
        if self._pipes and self._protocol == "usi":
            try:
                self._pipes.send(f"gameover {('lose', 'draw', 'win')[half_points]}\n")
            except Fault:
                self.close()

    def close(self, grace: float = 0) -> None:
        pipes, self._pipes = self._pipes, None
        if pipes:
            pipes.close(grace)

    def option(self, name: str, value: str) -> Option:
        """The option as the engine declares it, if it takes this value."""
        engine = self.contestant.name
        # USI lets these two be set undeclared, but an engine that offers Hash would ignore one.
        implied = {"USI_Ponder"} | (set() if "hash" in self.options else {"USI_Hash"})
        if self._protocol == "usi" and name in implied and name.lower() not in self.options:
            return Option(name, "string", None, None, [])
        if not (option := self.options.get(name.lower())):
            advice = suggestion(name, [each.name for each in self.options.values()])
            raise BadOption(f"{engine} doesn't have option {name}. {advice}")
        if rule := _broken_rule(option, value):
            raise BadOption(
                f"Invalid value for option {option.name} of {engine}: {value!r}. It must be {rule}."
            )
        return option

    def _set(self, options: Mapping[str, str]) -> None:
        assert self._pipes
        for name, value in options.items():
            option = self.option(name, value)
            value = value.lower() if option.kind in ("check", "button") else value
            if option.kind != "button":
                self._pipes.send(f"setoption name {option.name} value {value}\n")
            elif value == "true":
                self._pipes.send(f"setoption name {option.name}\n")

    def _wait_until_ready(self, seconds: float) -> None:
        assert self._pipes
        self._pipes.send("isready\n")
        self._pipes.until(b"readyok", seconds)

    def _go(self, clocks: tuple[Clock, Clock], mover: int) -> str:
        limits, is_usi, words = clocks[mover].limits, self._protocol == "usi", ["go"]
        if limits.move_time:
            fixed = round(1000 * limits.move_time)
            words.append(f"btime 0 wtime 0 byoyomi {fixed}" if is_usi else f"movetime {fixed}")
        elif limits.is_timed:
            sides = [*zip("bw" if is_usi else "wb", clocks, strict=True)]
            sides = [(side, it) for side, it in sides if is_usi or it.limits.time is not None]
            words += [f"{side}time {clock.milliseconds(is_usi)}" for side, clock in sides]
            if limits.byoyomi or (is_usi and not limits.increment):
                words.append(f"byoyomi {round(1000 * (limits.byoyomi or 0))}")
            else:
                added = ((side, round(1000 * clock.limits.increment)) for side, clock in sides)
                words += [f"{side}inc {each}" for side, each in added if each or is_usi]
            if limits.period and not is_usi:
                words.append(f"movestogo {clocks[mover].moves_to_go}")
        if limits.nodes:
            words.append(f"nodes {limits.nodes}")
        if limits.depth:
            words.append(f"depth {limits.depth}")
        return " ".join(words)


def _declared(output: bytes) -> dict[str, Option]:
    options = {}
    for name, kind, rest in _OPTION.findall(output.decode(errors="surrogateescape")):
        found = (re.search(rf"\s{key}\s+({_NUMBER})", rest) for key in ("min", "max", "default"))
        numbers = [each[1] if each and kind == "spin" else None for each in found]
        least, most = (None if each is None else float(each) for each in numbers[:2])
        is_whole = kind == "spin" and all(it.lstrip("+-").isdecimal() for it in numbers if it)
        choices = re.split(r"\s+var\s+", rest)[1:]
        options[name.lower()] = Option(name, kind, least, most, choices, is_whole)
    return options


def _broken_rule(option: Option, value: str) -> str | None:
    if not value.isprintable():
        return "one line of text"
    if option.kind == "spin":
        least = -float("inf") if option.least is None else option.least
        most = float("inf") if option.most is None else option.most
        pattern, what = (r"-?\d+", "a whole number") if option.is_whole else (_NUMBER, "a number")
        is_valid = re.fullmatch(pattern, value) and least <= float(value) <= most
        return None if is_valid else f"{what} from {least:.15g} to {most:.15g}"
    choices = ["true", "false"] if option.kind in ("check", "button") else option.choices
    is_listed = not choices or option.kind == "string" or value.lower() in map(str.lower, choices)
    return None if is_listed else f"one of {', '.join(choices)}"


def _last_score(info: bytes, skips_bounds: bool) -> tuple[int | None, bytes]:
    """The last score of the best line, and the `info` line that gave it.

    A bound counts only if no score is exact. What follows `string` is free text, and is ignored.
    """
    end, bound = len(info), None
    while (at := info.rfind(b" score ", 0, end)) >= 0:
        end = info.rfind(b"\n", 0, at) + 1
        line = info[end:].partition(b"\n")[0]
        is_best = b" multipv " not in line or b" multipv 1 " in line + b" "
        if is_best and b" string " not in info[end : at + 1] and (match := _SCORE.match(info, at)):
            kind, sign, digits = match.groups()
            size = int(digits or 0) if kind == b"cp" else MATE - min(int(digits or 1), MATE // 4)
            is_mated = kind == b"mate" and digits == b"0" and sign != b"+"
            found = -size if sign == b"-" or is_mated else size, line
            if not (skips_bounds and b"erbound" in line):  # lowerbound or upperbound
                return found
            bound = bound or found
    return bound or (None, b"")
