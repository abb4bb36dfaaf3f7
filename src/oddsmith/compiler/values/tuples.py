"""Tuples whose length is fixed, and named ones. Each part keeps its own kind, in registers."""

import operator
from collections import namedtuple
from collections.abc import Callable, Hashable, Sequence
from functools import partial, reduce
from typing import Any

from oddsmith.compiler.core.compilation import FEW_PARTS, Compilation
from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Fault, Unreachable, Unsupported
from oddsmith.compiler.core.kinds import Cell, Facts, Kind, Record, Value, members_of
from oddsmith.compiler.core.llvm import Word, literal
from oddsmith.compiler.core.merging import choose, select
from oddsmith.compiler.values import exceptions, sequences
from oddsmith.compiler.values.numbers import BOOL, Number
from oddsmith.compiler.values.sequences import Seq
from oddsmith.compiler.values.texts import Text
from oddsmith.model.bytecode import MISSING
from oddsmith.model.reading import primitives

MOST_PARTS = 24  # the longest constant tuple that can keep a kind for each item
# Members that compiled code takes for granted, so that a named tuple may not replace them.
_OF_TUPLES = ("__getattr__", "__getattribute__", "__getitem__", "__init__", "__iter__", "__len__")
_OF_NAMED_TUPLES = ("_asdict", "_fields", "_make", "_replace")


class Tuple(Record):
    """A tuple of known length. Its form is the class of a named tuple, or None."""

    @property
    def python_type(self) -> type:
        return self.form or tuple

    @property
    def family(self) -> Hashable:
        return self.python_type

    def joined(self, other: Any, facts: Facts) -> Kind:
        if isinstance(other, Tuple) and len(other.parts) == len(self.parts):
            return super().joined(other, facts)
        many = other if isinstance(other, Seq) else Seq(Cell(facts), tuple).joined(other, facts)
        return many.joined(self, facts)

    def parts_of(self, thing: Any) -> Sequence[Any]:
        return tuple(thing)

    def constant(self, code: Emitter, thing: Any) -> Value:
        return Tuple.of(*map(code.constant, thing), form=self.form)._replace(constant=thing)

    def attribute(self, code: Emitter, value: Value, name: str) -> Value | None:
        names = getattr(self.form, "_fields", ())
        is_field = name in names and not isinstance(getattr(self.form, name), property)
        return value.parts[names.index(name)] if is_field else None


def is_named_tuple(cls: type) -> bool:
    """Whether its instances are made from their fields, and hold nothing else."""
    maker = next(base for base in cls.__mro__ if "__new__" in vars(base))
    if not issubclass(cls, tuple) or "_fields" not in vars(maker):
        return False
    heirs = [vars(base) for base in cls.__mro__[: cls.__mro__.index(maker)]]
    fields = [own[name] for own in heirs for name in vars(maker)["_fields"] if name in own]
    return (
        type(cls).__call__ is type.__call__
        and all(getattr(cls, name, None) is getattr(tuple, name, None) for name in _OF_TUPLES)
        and not any(name in own for own in heirs for name in _OF_NAMED_TUPLES)
        and all(isinstance(each, property) for each in fields)
    )


def classify(compilation: Compilation, thing: Any) -> Kind | None:
    if type(thing) is not tuple:
        if (
            isinstance(thing, tuple)
            and is_named_tuple(type(thing))
            and not getattr(thing, "__dict__", 0)
        ):
            return Tuple(tuple(map(compilation.kind_of, thing)), type(thing))
        return None
    if len(thing) <= MOST_PARTS:
        compilation.note_labels(thing)
        parts = tuple(map(compilation.kind_of, thing))
        if len(parts) <= FEW_PARTS or len({part.family for part in parts}) > 1:
            return Tuple(parts)
    return Seq(compilation.admit(compilation.cell(), thing), tuple)


def parts_of(code: Emitter, value: Value) -> Sequence[Value] | None:
    """The items of a short tuple, if their number is known."""
    if isinstance(value.kind, Tuple):
        return value.parts
    if type(value.constant) is tuple and len(value.constant) <= MOST_PARTS:
        return [*map(code.constant, value.constant)]
    return None


def as_sequence(code: Emitter, value: Value) -> Value:
    """Any tuple as one whose items are in memory."""
    if not isinstance(value.kind, Tuple):
        return value
    if (thing := value.constant) is MISSING:
        return Seq(code.cell(), tuple).of(code, value.parts)
    kind = code.compilation.once(
        (as_sequence, id(thing)), lambda: Seq(code.compilation.cell(), tuple)
    )
    return Kind.constant(kind.joined(value.kind, code.facts), code, thing)


def item(code: Emitter, value: Value, position: Word) -> Value:
    """The item of any tuple or list, at a position that is known to be in range."""
    if not isinstance(value.kind, Tuple) or (
        value.constant is not MISSING and position.integer is None
    ):
        return sequences.item(code, as_sequence(code, value), position)
    if position.integer is not None and position.integer < len(value.parts):
        return value.parts[position.integer]
    if not value.parts:
        raise Unreachable
    chosen = value.parts[0]
    for number, part in enumerate(value.parts[1:], 1):
        chosen = select(code, code.compare("eq", position, number), part, chosen)
    return chosen


def length(code: Emitter, value: Value) -> Word:
    return (
        literal(len(value.parts))
        if isinstance(value.kind, Tuple)
        else sequences.length(code, value)
    )


def is_simple(kind: Kind) -> bool:
    """Whether comparing it is quick and runs none of the user's code."""
    inner = (each for member in members_of(kind) for each in member.within())
    return all(isinstance(it, Number | Text) or (type(it) is Tuple and not it.form) for it in inner)


def compare(
    code: Emitter, op: Callable[..., Any], same: Rule, a: Sequence[Value], b: Sequence[Value]
) -> Value:
    """Compare two tuples as Python does, by the first parts that differ."""
    if not a or not b:
        return code.constant(op(len(a), len(b)))
    is_equality = op in (operator.eq, operator.ne)
    if is_equality and all(is_simple(each.kind) for each in (*a, *b)):
        words = [code.call(same, x, y).word for x, y in zip(a, b, strict=False)]
        word = reduce(partial(code.op, "and"), words) if len(a) == len(b) else literal(False)
        return Value.of(BOOL, word if op is operator.eq else code.negate(word))
    return choose(
        code,
        code.call(same, a[0], b[0]).word,
        lambda: compare(code, op, same, a[1:], b[1:]),
        lambda: op is operator.ne if is_equality else code.call(op, a[0], b[0]),
    )


def construct(code: Emitter, cls: Any, values: Sequence[Value], named: dict[str, Value]) -> Value:
    """An instance of a named tuple."""
    if "*" in named and not values and len(named) == 1:
        with exceptions.handing_over(code, ValueError, True):  # Python has defaults, or a TypeError
            fields = code.call(primitives.unpack, named["*"], len(cls._fields))
        return Tuple.of(*fields.parts, form=cls)
    given = dict(zip(cls._fields, values, strict=False))
    if "*" in named or "**" in named:
        raise Unsupported(f"makes a {cls.__name__} with * or **", "pass the fields one by one")
    defaults = dict(
        zip(reversed(cls._fields), reversed(cls.__new__.__defaults__ or ()), strict=False)
    )
    parts = defaults | given | named
    if len(given) < len(values) or given.keys() & named.keys() or parts.keys() != {*cls._fields}:
        raise Fault(f"makes a {cls.__name__} with the wrong fields")
    return Tuple.of(*(code.constant(parts[name]) for name in cls._fields), form=cls)


def _define(code: Emitter, typename: Value, field_names: Value) -> type:
    """Emit a call of `namedtuple`.

    Python makes a new class at each call, but this makes only one. So `check_is_one_class` refuses
    code that could tell the difference.
    """
    key = typename.constant, field_names.constant
    if any(each is MISSING for each in key):
        raise Unsupported("computes a named tuple's fields", "define it once, outside the model")

    def derive() -> type:
        try:
            cls = namedtuple(*key)  # type: ignore[misc]
        except (TypeError, ValueError):
            raise Fault("gives a named tuple a name that it cannot have") from None
        code.compilation.cell((namedtuple, cls)).raise_flag()
        return cls

    cls: type = code.compilation.once((namedtuple, repr(key)), derive)
    return cls


def check_is_one_class(code: Emitter, cls: Any) -> None:
    if (
        isinstance(cls, type)
        and issubclass(cls, tuple)
        and code.compilation.cell((namedtuple, cls)).is_set
    ):
        raise Unsupported("asks for a class that it defines", "define it once, outside the model")


def _fields(record: Value) -> dict[str, Value]:
    return dict(zip(record.form._fields, record.parts, strict=True))


def _as_dict(code: Emitter, record: Value, /) -> Value:
    return code.call(
        primitives.build_dict, *(it for pair in _fields(record).items() for it in pair)
    )


NAMED_METHODS: dict[str, Any] = {
    "_asdict": Rule(_as_dict),
    "_replace": Rule(
        lambda code, it, /, **changes: construct(code, it.form, (), _fields(it) | changes)
    ),
}
FUNCTIONS: dict[Any, Any] = {
    namedtuple: Rule(_define),
    primitives.build_tuple: Rule(lambda code, *parts: Tuple.of(*parts)),
}
