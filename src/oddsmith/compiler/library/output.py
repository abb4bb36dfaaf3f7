"""`print`, `time.sleep` and disabled logging, which compiled trials skip."""

import inspect
import io
import logging
import operator
import os
import pprint
import sys
import time
from collections.abc import Iterable
from functools import partial
from types import FunctionType
from typing import Any, ClassVar

from oddsmith.compiler.core import advice
from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.intrinsics import require
from oddsmith.compiler.core.kinds import NONE, Kind, Value, members_of
from oddsmith.compiler.core.llvm import I64, POINTER
from oddsmith.compiler.core.members import DOUBLE_STAR, STAR
from oddsmith.compiler.core.merging import cases
from oddsmith.compiler.values.texts import Text

STOP, HAS_PRINTED = FLAGS = range(2)  # the words that a run shares with its compiled code
SKIPPED = "skipped"  # the flag (SKIPPED, name) marks a skipped change to that attribute of a logger

_LEVELS = {
    name: getattr(logging, name.upper())
    for name in ("debug", "info", "warning", "error", "critical")
}


def _print(
    code: Emitter, /, *values: Value, file: Any = None, flush: Any = False, **named: Value
) -> None:
    """Print nothing, but still turn the values into text, since a `__str__` may draw or raise."""
    if not any(code.constant(file).constant is each for each in (None, sys.stdout, sys.stderr)):
        raise Unsupported("prints to a file", "return what you want to keep, or use `replay`")
    rest = named.pop(STAR, None)
    kinds = (kind for each in named.values() for kind in members_of(each.kind))
    if named.keys() - {"sep", "end"} or not all(it == NONE or isinstance(it, Text) for it in kinds):
        raise Unsupported("calls `print` with unusual options", "give it only `sep` and `end`")
    if code.compilation.cell(Sink).is_set:
        for name in ("stdout", "stderr"):
            sink = code.load_word(POINTER, code.slot((Sink, name), is_cleared=True), "context")
            with code.rarely(code.compare("ne", code.cast("ptrtoint", sink, I64), 0)):
                is_open = code.compare("eq", code.load_word(I64, sink, "sink"), 0)
                code.guard(is_open, "prints to a closed file")
    for each in values:
        code.call(str, each)
    if rest:
        code.call(_write_each, rest)
    flag = code.offset(code.get("stop", POINTER), HAS_PRINTED)
    with code.rarely(code.compare("eq", code.load_word(I64, flag, "flags"), 0)):
        code.store_word(1, flag, "flags")


def _write_each(values: Iterable[Any]) -> None:
    for each in values:
        str(each)


def _pretty_print(code: Emitter, thing: Value, /) -> Value:
    """`pprint`, refused for a custom `__repr__`, which it calls a varying number of times.

    A dataclass's generated `__repr__`, whose file is "<string>", has no effects and is allowed.
    """
    for kind in thing.kind.reachable():
        for cls in getattr(kind, "classes", ()):
            method = inspect.unwrap(cls.__repr__)
            if isinstance(method, FunctionType) and method.__code__.co_filename != "<string>":
                raise Unsupported(f"pretty-prints {kind}", "use print")
    return code.call(print, code.call(repr, thing))


class Sink(Kind):
    """A file that is opened only to discard prints. Its word points to an is-closed flag."""

    layout: ClassVar[tuple[str, ...]] = (POINTER,)

    @property
    def python_type(self) -> type:
        return _Unread

    def __str__(self) -> str:
        return "a file"


class _Unread(io.TextIOBase):
    """The class under which the methods of a `Sink` are listed."""


def _new_sink(code: Emitter) -> Value:
    code.store_word(0, closed := code.allocate(1), "sink")
    return Value.of(Sink(), closed)


def _open(code: Emitter, file: Value, mode: Any = "r", *more: Value, **named: Value) -> Value:
    given = [code.constant(each).constant for each in (file, mode, named.pop("encoding", "utf-8"))]
    if more or named or {*map(type, given)} != {str} or given != [os.devnull, "w", "utf-8"]:
        raise advice.for_call(open)
    return _new_sink(code)


def _close(code: Emitter, file: Value, /) -> None:
    code.compilation.cell(Sink).raise_flag()
    code.store_word(1, file.word, "sink")


def redirect(code: Emitter, name: str, file: Value) -> None:
    """`sys.stdout = file`, as a game does to silence itself."""

    def note(each: Value) -> None:
        sink = each.word if isinstance(each.kind, Sink) else 0
        code.store_word(sink, code.slot((Sink, name), is_cleared=True), "context")

    cases(code, file, note)


class _Threshold:
    """Whether a logger is enabled for a level.

    It is a property so that `Compilation.read` can check it again before a program is reused.
    """

    def __init__(self, logger: logging.Logger, level: int) -> None:
        self._logger, self._level = logger, level

    @property
    def is_passed(self) -> bool:
        return self._logger.isEnabledFor(self._level)


def _log(level: int, code: Emitter, logger: Any, /, *values: Value, **named: Value) -> None:
    if not values and named.keys().isdisjoint({"msg", STAR, DOUBLE_STAR}):
        raise Fault("writes to a log without a message")
    thing = code.constant(logger).constant
    code.compilation.cell((_log, level)).raise_flag()
    threshold = code.compilation.once((_Threshold, thing, level), lambda: _Threshold(thing, level))
    if code.compilation.read(threshold, "is_passed"):
        raise Unsupported("writes to a log", "raise the logger's level while you simulate")


def _log_to_root(level: int, code: Emitter, /, *values: Value, **named: Value) -> None:
    _log(level, code, logging.root, *values, **named)


def _logger(code: Emitter, name: Any = None) -> logging.Logger:
    if not isinstance(thing := code.constant(name).constant, str | None):
        raise Unsupported("computes a logger's name", "get the logger once, outside the model")
    return logging.getLogger(thing)


def _set_level(code: Emitter, logger: Value, /, level: Value) -> None:
    """`Logger.setLevel`, allowed if the new level disables every log call in the model."""
    code.compilation.cell((SKIPPED, "level")).raise_flag()
    number = logging.getLevelName(level.constant) if type(level.constant) is str else level
    code.call(require, code.call(isinstance, number, int), "computes a log's level; name it")
    for used in (it for it in _LEVELS.values() if code.compilation.cell((_log, it)).is_set):
        is_off = code.call(operator.gt, number, used)
        code.call(require, is_off, "turns a log on; raise its level while you simulate")


def _configure(code: Emitter, /, level: Value | None = None, **options: Value) -> None:
    if options.keys() - {"datefmt", "format", "stream", "style"}:
        raise Unsupported("sets up a log's handlers", "do that once, outside the model")
    code.compilation.cell((SKIPPED, "handlers")).raise_flag()
    given = {name: each.constant for name, each in options.items()}
    try:
        logging.Formatter(given.get("format"), given.get("datefmt"), given.get("style", "%"))
    except (TypeError, ValueError):
        raise Unsupported("computes a log's format", "set it outside the model") from None
    if level:
        _set_level(code, code.constant(logging.root), level)


METHODS: dict[type, dict[str, Any]] = {
    _Unread: {"close": Rule(_close)},
    logging.Logger: {name: Rule(partial(_log, level)) for name, level in _LEVELS.items()}
    | {"setLevel": Rule(_set_level)},
}
FUNCTIONS: dict[Any, Any] = {
    io.StringIO: Rule(_new_sink),
    logging.basicConfig: Rule(_configure),
    logging.getLogger: Rule(_logger),
    open: Rule(_open),
    pprint.pprint: Rule(_pretty_print),
    print: Rule(_print),
    time.sleep: lambda seconds, /: require(0 <= seconds < 1e9, "sleeps for an impossible time"),
    **{getattr(logging, name): Rule(partial(_log_to_root, at)) for name, at in _LEVELS.items()},
}
