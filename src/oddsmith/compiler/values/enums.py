"""Members of enums. Each is held as its position, and its attributes are looked up in tables."""

import operator
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from enum import Enum, EnumMeta, Flag
from functools import partial
from types import FunctionType
from typing import Any, ClassVar

from oddsmith.compiler.core.compilation import Compilation
from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.image import Datum, Image
from oddsmith.compiler.core.kinds import Kind, Value
from oddsmith.compiler.core.llvm import I64
from oddsmith.compiler.core.members import bind, find
from oddsmith.compiler.core.merging import choose
from oddsmith.compiler.values import exceptions, sequences
from oddsmith.model.bytecode import MISSING


@dataclass(frozen=True)
class Member(Kind):
    """A member of one enum, held as its position in that enum."""

    enum: type[Enum]

    layout: ClassVar[tuple[str, ...]] = (I64,)

    @property
    def python_type(self) -> type:
        return self.enum

    def freeze(self, image: Image, thing: Any) -> Sequence[Datum]:
        return (self.enum._member_names_.index(thing._name_),)

    def attribute(self, code: Emitter, value: Value, name: str) -> Value | None:
        member = find(code, self.enum, name)
        if isinstance(member, FunctionType | property) and type(member) is not _ENUM_PROPERTY:
            return bind(code, value, member)
        if name in ("name", "value") or all(name in vars(each) for each in self.enum):
            return tabulated(code, value, name, lambda each: code.compilation.read(each, name))
        if any(name in vars(each) for each in self.enum) or name in self.enum.__members__:
            raise Unsupported(f"reads `.{name}` of {self}", "give every member that attribute")
        return None

    def plain(self, code: Emitter, value: Value) -> Value:
        for base in (each for each in (int, float, str) if issubclass(self.enum, each)):
            return tabulated(code, value, base, getattr(base, f"__{base.__name__}__"))
        return value


_ENUM_PROPERTY = type(vars(Enum)["name"])


def classify(compilation: Compilation, thing: Any) -> Kind | None:
    if not isinstance(thing, Enum) or isinstance(thing, Flag | tuple):
        return None
    return Member(type(thing))


def tabulated(code: Emitter, member: Value, key: Hashable, ask: Callable[[Any], Any]) -> Value:
    """Emit `ask(member)` as a lookup in a table of Python's answers for all the members."""
    enum: Any = member.kind.python_type
    try:
        table = code.compilation.once((tabulated, enum, key), lambda: [*map(ask, enum)])
    except Exception as error:
        raise Unsupported(
            f"uses {member.kind} in a way that fails for some members ({error!r})"
        ) from None
    if member.constant is not MISSING:
        return code.constant(table[member.word.integer or 0])
    return sequences.item(code, code.constant(table), member.word)


def by_value(code: Emitter, enum: Any, value: Value) -> Value:
    """Look a member up by its value, as in `Suit("h")`."""
    if value.kind == Member(enum):
        return value
    if not all(isinstance(each._value_, Hashable) for each in enum):
        raise Unsupported(f"looks up {enum.__name__} by a list or a dict", "look it up by name")
    members = code.compilation.once((by_value, enum), lambda: {each._value_: each for each in enum})

    def missing() -> Value:
        if enum._missing_.__func__ is not Enum._missing_.__func__:  # type: ignore[attr-defined]
            raise Unsupported(f"needs `_missing_` of {enum.__name__}")
        raise Fault(f"looks up a value that is not in {enum.__name__}", ValueError)

    with exceptions.handing_over(code, TypeError, True):  # as for a list, which has no hash
        is_there = code.call(operator.contains, members, value).word
    return choose(code, is_there, partial(code.call, operator.getitem, members, value), missing)


def _members(code: Emitter, enum: Value) -> Value:
    return code.constant(code.compilation.once((_members, enum.constant), lambda: [*enum.constant]))


def _by_name(code: Emitter, enum: Value, name: Value, /) -> Value:
    names = code.compilation.once((_by_name, enum.constant), lambda: {**enum.constant.__members__})
    return code.call(operator.getitem, names, name)


def _contains(code: Emitter, enum: Value, wanted: Value, /) -> bool:
    if not isinstance(wanted.kind, Member) or wanted.kind.enum is not enum.constant:
        raise Unsupported("looks for a value in an enum", "look in a list of its values")
    return True


METHODS: dict[type, dict[str, Any]] = {
    Enum: {"__hash__": Rule(lambda code, it, /: tabulated(code, it, hash, Enum.__hash__))},
    EnumMeta: {
        "__bool__": Rule(lambda code, enum, /: True),
        "__contains__": Rule(_contains),
        "__getitem__": Rule(_by_name),
        "__iter__": Rule(lambda code, it, /: code.call(list.__iter__, _members(code, it))),
        "__len__": Rule(lambda code, enum, /: len(enum.constant)),
        "__reversed__": Rule(lambda code, it, /: code.call(reversed, _members(code, it))),
    },
}
