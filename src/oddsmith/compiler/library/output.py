"""`print` and `sleep`, which compiled trials skip, and logs whose level is off."""

import io
import logging
import operator
import os
import pprint
import sys
import time
from collections.abc import Iterable
from functools import partial
from typing import Any

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.kinds import NONE, Kind, Value, members_of
from oddsmith.compiler.core.llvm import I64, POINTER
from oddsmith.compiler.core.members import DOUBLE_STAR, STAR
from oddsmith.compiler.library import advice
from oddsmith.compiler.library.intrinsics import require
from oddsmith.compiler.values.texts import Text

STOP, HAS_PRINTED = FLAGS = range(2)  # the words that a run shares with its compiled code

_LEVELS = {
    name: getattr(logging, name.upper())
    for name in ("debug", "info", "warning", "error", "critical")
}


def _print(
    code: Emitter, /, *values: Value, file: Any = None, flush: Any = False, **named: Value
) -> None:
    """The values are still turned into text, since a `__str__` may draw or raise."""
    if not any(code.constant(file).constant is each for each in (None, sys.stdout, sys.stderr)):
        raise Unsupported("prints to a file", "return what you want to keep, or use `replay`")
    rest = named.pop(STAR, None)
    kinds = (kind for each in named.values() for kind in members_of(each.kind))
    if named.keys() - {"sep", "end"} or not all(it == NONE or isinstance(it, Text) for it in kinds):
        raise Unsupported("calls `print` with unusual options", "give it only `sep` and `end`")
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


class Sink(Kind):
    """A file that is opened only to swallow prints. It can be closed, but not read."""

    @property
    def python_type(self) -> type:
        return _Unread

    def __str__(self) -> str:
        return "a file"


class _Unread(io.TextIOBase):
    pass


def _open(code: Emitter, file: Value, mode: Any = "r", *_: Value, **__: Value) -> Value:
    if (
        type(file.constant) is not str
        or file.constant != os.devnull
        or code.constant(mode).constant != "w"
    ):
        raise advice.for_call(open)
    return Value(Sink())


class _Threshold:
    """Whether a logger passes on a level now, as an attribute, so that it is looked at again."""

    def __init__(self, logger: logging.Logger, level: int) -> None:
        self._logger, self._level = logger, level

    @property
    def is_passed(self) -> bool:
        return self._logger.isEnabledFor(self._level)


def _log(level: int, code: Emitter, logger: Any, /, *values: Value, **named: Value) -> None:
    if not values and named.keys().isdisjoint({"msg", STAR, DOUBLE_STAR}):
        raise Fault("writes to a log without a message")
    thing = code.constant(logger).constant
    code.knowledge.cell((_log, level)).raise_flag()
    threshold = code.knowledge.once((_Threshold, thing, level), lambda: _Threshold(thing, level))
    if code.knowledge.read(threshold, "is_passed"):
        raise Unsupported("writes to a log", "raise the logger's level while you simulate")


def _log_to_root(level: int, code: Emitter, /, *values: Value, **named: Value) -> None:
    _log(level, code, logging.root, *values, **named)


def _logger(code: Emitter, name: Any = None) -> logging.Logger:
    if not isinstance(thing := code.constant(name).constant, str | None):
        raise Unsupported("works out a logger's name", "get the logger once, outside the model")
    return logging.getLogger(thing)


def _set_level(code: Emitter, logger: Value, /, level: Value) -> None:
    """Compiled trials write no logs, so any level will do that leaves the model's all off."""
    number = logging.getLevelName(level.constant) if type(level.constant) is str else level
    code.call(require, code.call(isinstance, number, int), "works out a log's level; name it")
    for used in (it for it in _LEVELS.values() if code.knowledge.cell((_log, it)).is_set):
        is_off = code.call(operator.gt, number, used)
        code.call(require, is_off, "turns a log on; raise its level while you simulate")


def _configure(code: Emitter, /, level: Value | None = None, **options: Value) -> None:
    if options.keys() - {"datefmt", "format", "stream", "style"}:
        raise Unsupported("sets up a log's handlers", "do that once, outside the model")
    if level:
        _set_level(code, code.constant(logging.root), level)


METHODS: dict[type, dict[str, Any]] = {
    _Unread: {"close": Rule(lambda code, file, /: None)},
    logging.Logger: {name: Rule(partial(_log, level)) for name, level in _LEVELS.items()}
    | {"setLevel": Rule(_set_level)},
}
FUNCTIONS: dict[Any, Any] = {
    io.StringIO: Rule(lambda code: Value(Sink())),
    logging.basicConfig: Rule(_configure),
    logging.getLogger: Rule(_logger),
    open: Rule(_open),
    pprint.pprint: lambda thing, /: print(repr(thing)),
    print: Rule(_print),
    time.sleep: lambda seconds, /: require(0 <= seconds < 1e9, "sleeps for an impossible time"),
    **{getattr(logging, name): Rule(partial(_log_to_root, at)) for name, at in _LEVELS.items()},
}
