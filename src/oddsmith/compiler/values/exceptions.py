"""Exceptions: making, raising and catching them. The class travels in a function's status."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from oddsmith.compiler.core.emitter import ERROR_MASK, Emitter, Rule
from oddsmith.compiler.core.errors import DeadEnd, Fault, Unsupported
from oddsmith.compiler.core.kinds import NOTHING, Kind, Known, Record, Value
from oddsmith.compiler.core.llvm import BIT, I64, Word
from oddsmith.compiler.values.numbers import INT
from oddsmith.compiler.values.texts import unreadable

_HAS_OBJECT = 0x40  # in a status: the exception is an object of the user's class
_RAISED = "raised"  # names the cell and the slot that hold the last such object raised


@dataclass(frozen=True)
class Error(Kind):
    """An exception of one of Python's own classes. Its arguments are not kept."""

    cls: type[BaseException]

    @property
    def python_type(self) -> type:
        return self.cls

    def attribute(self, code: Emitter, value: Value, name: str) -> Value | None:
        raise Unsupported(f"reads `.{name}` of {self}", "raise a class of your own instead")


class Caught(Record):
    """A caught exception: its status, and its object if the model raises classes of its own."""

    @property
    def python_type(self) -> type:
        return Caught

    def attribute(self, code: Emitter, value: Value, name: str) -> Value | None:
        status, *thing = value.parts
        reason = f"reads `.{name}` of one of Python's exceptions; raise a class of your own instead"
        if not thing:
            raise Unsupported(reason)
        code.guard(code.compare("ne", code.op("and", status.word, _HAS_OBJECT), 0), reason)
        return code.call(getattr, *thing, name)

    def __str__(self) -> str:
        return "an exception"


def caught(code: Emitter, status: Word) -> Value:
    kind = code.compilation.cell(_RAISED).kind
    things = [] if kind is NOTHING else [code.load(kind, code.slot(_RAISED, 2), "context")]
    blank = [Value.blank(each.kind) for each in things]
    has_object = code.compare("ne", code.op("and", status, _HAS_OBJECT), 0)
    held = [
        Value(
            kind,
            tuple(
                code.select(has_object, *pair) for pair in zip(it.words, none.words, strict=True)
            ),
        )
        for it, none in zip(things, blank, strict=True)
    ]
    return Caught.of(Value.of(INT, status), *held)


def is_among(code: Emitter, status: Word, classes: type | tuple[type, ...]) -> Word:
    errors = code.compilation.errors
    mask = code.compilation.later(
        lambda: sum(1 << bit for cls, bit in errors.items() if issubclass(cls, classes)),
        (is_among, classes),
    )
    return code.cast("trunc", code.op("lshr", mask, code.op("and", status, ERROR_MASK)), BIT)


@contextmanager
def handing_over(code: Emitter, error: type[BaseException], is_needed: bool) -> Iterator[None]:
    """In this block, if `is_needed`, `error` hands the trial over instead of reaching a `try`."""
    handler = code.handler

    def pass_on(status: Word) -> None:
        code.handler, stripped = handler, code.op("and", status, ~ERROR_MASK)
        code.fail(code.select(is_among(code, status, error), stripped, status))
        code.handler = pass_on

    code.handler = pass_on if is_needed else handler
    try:
        yield
    except DeadEnd:  # Python may well go on from here
        code.covers_every_path = False
        raise
    finally:
        code.handler = handler


def throw(code: Emitter, error: Value) -> Any:
    kind = error.kind
    if isinstance(kind, Known) and isinstance(kind.thing, type):
        return throw(code, code.call(error))
    if isinstance(kind, Caught):
        status, *things = error.parts
        for each in things:
            _hold(code, each)
        code.fail(status.word)
        raise DeadEnd
    if not issubclass(kind.python_type, BaseException):
        raise Fault(f"raises {kind}")
    if not isinstance(kind, Error) and not kind.layout:
        raise Unsupported(f"raises {kind} that was made outside the trial")

    def throw_as(value: Value, cls: type[BaseException]) -> Value:
        status = code.status(f"raises {cls.__name__}", cls)
        if value.words:
            _hold(code, value)
            status = Word(I64, str((status.integer or 0) | _HAS_OBJECT))
        code.fail(status)
        raise DeadEnd

    return kind.by_class(code, error, lambda cls: cls, throw_as)


def _hold(code: Emitter, thing: Value) -> None:
    code.store(code.admit(code.compilation.cell(_RAISED), thing), code.slot(_RAISED, 2), "context")


_as_text = Rule(lambda code, error: unreadable(code, "an exception"))
_PRINTING = {"__str__": _as_text, "__repr__": _as_text}
METHODS: dict[type, dict[str, Any]] = {
    Caught: _PRINTING,
    **{
        cls: _PRINTING | {"__init__": Rule(lambda code, error, /, *args: None)}
        for cls in (
            BaseException,
            Exception,
            ValueError,
            RuntimeError,
            LookupError,
            IndexError,
            KeyError,
            ArithmeticError,
            TypeError,
            StopIteration,
        )
    },
}
