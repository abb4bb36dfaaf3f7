"""Kinds and values. A kind is a static type, and a value is a row of machine words of a kind.

This module has the interface and the general kinds. The others are in `values`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from oddsmith.compiler.core.errors import Unsupported
from oddsmith.compiler.core.llvm import BIT, F64, I64, POINTER, Word, literal, zero
from oddsmith.model.bytecode import MISSING

if TYPE_CHECKING:
    from oddsmith.compiler.core.compilation import Compilation
    from oddsmith.compiler.core.emitter import Emitter
    from oddsmith.compiler.core.image import Datum, Image
    from oddsmith.compiler.core.inferred_kinds import Cell, Facts

_SLOT_TYPES = I64, F64, POINTER


@dataclass(frozen=True)
class Kind:
    """The static type of a value in compiled code: its layout, and where to find its methods."""

    @property
    def python_type(self) -> type:
        """The class in which methods are looked up. If it may be a base class, use `by_class`."""
        return object

    @property
    def layout(self) -> tuple[str, ...]:
        """The types of its words."""
        return ()

    @property
    def family(self) -> Hashable:
        """Two kinds of one family join into one kind. Those of two families make a `Union`."""
        return self

    @property
    def cells(self) -> dict[str, Cell]:
        """The kinds of what it points to, which widen as inference goes on."""
        return {}

    @property
    def shape(self) -> Hashable:
        """A key that is equal for kinds that differ only in their cells, and so share a layout."""
        return self.family

    def within(self) -> Iterator[Kind]:
        """Itself and its parts, but not what they point to."""
        yield self

    def reachable(self) -> Iterator[Kind]:
        """Itself, its parts, and all that they point to."""
        pending, seen = [self], set[int]()
        while pending:
            yield (kind := pending.pop())
            pending += (*getattr(kind, "parts", ()), *getattr(kind, "members", ()))
            for cell in (each for each in kind.cells.values() if id(each.root) not in seen):
                seen.add(id(cell.root))
                pending.append(cell.kind)

    def joined(self, other: Any, facts: Facts) -> Kind:
        """The narrowest kind that holds both, which are of one family."""
        for name, cell in self.cells.items():
            cell.unify(other.cells[name])
        return self

    def adopted(self, facts: Facts) -> Kind:
        """The kind that a variable or a container takes on first holding a value of this family."""
        return self

    def convert(self, code: Emitter, value: Value) -> Value:
        """Convert a value to this kind, into which the value's kind has been joined."""
        return Value(self, value.words)

    def admit_constants(self, compilation: Compilation, things: Sequence[Any]) -> bool:
        """Widen the cells to hold more constants of this class. Returns whether that sufficed."""
        return False

    def holds(self, thing: Any) -> bool:
        """Whether a Python object is of this family."""
        return type(thing) is self.python_type

    def freeze(self, image: Image, thing: Any) -> Sequence[Datum]:
        """The words of a Python object. What they point to is added to the image."""
        return ()

    def constant(self, code: Emitter, thing: Any) -> Value:
        data = self.freeze(code.compilation.image, thing)
        return Value(self, tuple(map(code.compilation.image.word, data)), thing)

    def by_class(
        self,
        code: Emitter,
        value: Value,
        key: Callable[[type], Any],
        then: Callable[[Value, Any], Value],
    ) -> Value:
        """Dispatch on the value's class, which may be known only at run time.

        Emits `then(value, key(cls))` for each class that the value may have.
        """
        return then(value, key(self.python_type))

    def attribute(self, code: Emitter, value: Value, name: str) -> Value | None:
        """Emit the reading of an attribute, or return None to have it looked up in the class."""
        return None

    def plain(self, code: Emitter, value: Value) -> Value:
        """The value as the builtin that its class inherits from, as an IntEnum is an int."""
        return value

    def __str__(self) -> str:
        name = self.python_type.__name__
        return f"{'an' if name[0] in 'aeiouAEIOU' else 'a'} {name}"


@dataclass(frozen=True, eq=False)
class Known(Kind):
    """One particular object, such as None, a module or a function. It needs no words."""

    thing: Any

    @property
    def python_type(self) -> type:
        return type(self.thing)

    def holds(self, thing: Any) -> bool:
        return thing is self.thing

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Known) and other.thing is self.thing

    def __hash__(self) -> int:
        return id(self.thing)

    def __str__(self) -> str:
        name = getattr(self.thing, "__name__", None)
        if self.thing is None or isinstance(name, str):
            return f"`{name}`" if name else "None"
        return super().__str__()


@dataclass(frozen=True)
class Foreign(Kind):
    """Data that compiled code can pass around but not look into, such as a Fraction."""

    cls: type

    @property
    def python_type(self) -> type:
        return self.cls

    def holds(self, thing: Any) -> bool:
        fits = isinstance(thing, int) and -(2**63) <= thing < 2**63
        return type(thing) is self.cls and not (self.cls is int and fits)

    def obstacle(self) -> Unsupported:
        if self.cls is int:
            return Unsupported(
                "works with integers beyond 64 bits", "use floats, or take a remainder"
            )
        return Unsupported(f"works with {self}", "turn it into numbers or lists outside the model")


@dataclass(frozen=True)
class Record(Kind):
    """A fixed row of values, its parts, which is passed by value in registers.

    `form` is a constant that tells apart the records of one subclass.
    """

    parts: tuple[Kind, ...]
    form: Any = None

    # Whether the first part is the object that the record works on, such as a method's `self`. That
    # part must never become a union.
    has_subject: ClassVar[bool] = False

    @classmethod
    def of(cls, *parts: Value, form: Any = None) -> Value:
        kind = cls(tuple(part.kind for part in parts), form)
        return Value(kind, tuple(word for part in parts for word in part.words), made_from=parts)

    @cached_property
    def layout(self) -> tuple[str, ...]:
        return tuple(word for part in self.parts for word in part.layout)

    @property
    def family(self) -> Hashable:
        cls: type = type(self)
        return cls, self.form, len(self.parts), self.has_subject and self.parts[0].family

    @cached_property
    def shape(self) -> Hashable:
        return Record, self.family, *(part.shape for part in self.parts)

    def within(self) -> Iterator[Kind]:
        yield self
        for part in self.parts:
            yield from part.within()

    def joined(self, other: Any, facts: Facts) -> Kind:
        return replace(self, parts=tuple(map(facts.join, self.parts, other.parts)))

    def adopted(self, facts: Facts) -> Kind:
        parts = tuple(part.adopted(facts) for part in self.parts)
        return self if parts == self.parts else replace(self, parts=parts)

    def convert(self, code: Emitter, value: Value) -> Value:
        parts = map(code.convert, value.parts, self.parts)
        return Value(self, tuple(word for part in parts for word in part.words))

    def freeze(self, image: Image, thing: Any) -> Sequence[Datum]:
        pairs = zip(self.parts, self.parts_of(thing), strict=True)
        return [datum for kind, part in pairs for datum in kind.freeze(image, part)]

    def parts_of(self, thing: Any) -> Sequence[Any]:
        """The parts of a Python object, in the order of `parts`."""
        raise NotImplementedError


@dataclass(frozen=True)
class Union(Kind):
    """A tagged union of kinds of different families: a tag, and words that the members share."""

    members: tuple[Kind, ...]
    tags: tuple[int, ...]

    @cached_property
    def layout(self) -> tuple[str, ...]:
        needs = [[I64 if t == BIT else t for t in member.layout] for member in self.members]
        return I64, *(t for t in _SLOT_TYPES for _ in range(max(n.count(t) for n in needs)))

    @cached_property
    def shape(self) -> Hashable:
        return Union, *(member.shape for member in self.members)

    def within(self) -> Iterator[Kind]:
        for member in self.members:
            yield from member.within()

    def adopted(self, facts: Facts) -> Kind:
        return Union(tuple(member.adopted(facts) for member in self.members), self.tags)

    def places(self, types: Sequence[str]) -> list[int]:
        """The positions in `layout` of a member's words, or of a narrower union's shared words."""
        taken, places = dict.fromkeys(_SLOT_TYPES, 0), []
        for each in types:
            slot_type = I64 if each == BIT else each
            places.append(self.layout.index(slot_type, 1) + taken[slot_type])
            taken[slot_type] += 1
        return places

    def freeze(self, image: Image, thing: Any) -> Sequence[Datum]:
        # A huge int is of the type `int` too, so foreign members are asked first.
        pairs = sorted(zip(self.members, self.tags, strict=True), key=_is_ordinary)
        member, tag = next(pair for pair in pairs if pair[0].holds(thing))
        data: list[Datum] = [tag, *[0] * (len(self.layout) - 1)]
        for at, datum in zip(self.places(member.layout), member.freeze(image, thing), strict=True):
            data[at] = datum
        return data

    def __str__(self) -> str:
        return " or ".join(map(str, self.members))


def _is_ordinary(pair: tuple[Kind, int]) -> bool:
    return not isinstance(pair[0], Foreign | Known)


@dataclass(frozen=True)
class Special(Kind):
    """A kind that no Python value has."""

    noun: str

    def __str__(self) -> str:
        return self.noun


NONE = Known(None)
NOTHING = Special("nothing")  # no value has reached here, so far
UNBOUND = Special("a variable with no value")
UNKNOWN = Special("something unknown")  # stands in for an obstacle's result, to find the next one


def members_of(kind: Kind) -> tuple[Kind, ...]:
    return kind.members if isinstance(kind, Union) else () if kind == NOTHING else (kind,)


class Value(NamedTuple):
    """A value in compiled code: its kind, its words, and the Python object if it is a constant."""

    kind: Kind
    words: tuple[Word, ...] = ()
    constant: Any = MISSING
    made_from: tuple[Value, ...] = ()  # its parts, some of which may be constants

    @classmethod
    def of(cls, kind: Kind, word: Word | int | float) -> Value:
        return cls(kind, (literal(word),))

    @classmethod
    def blank(cls, kind: Kind) -> Value:
        return cls(kind, tuple(map(zero, kind.layout)))

    @classmethod
    def held(cls, kind: Kind, words: Sequence[Word]) -> Value:
        """A value in these words, which is a constant if its kind allows only one object."""
        return cls(kind, tuple(words), kind.thing if isinstance(kind, Known) else MISSING)

    @property
    def word(self) -> Word:
        return self.words[0]

    @property
    def form(self) -> Any:
        return getattr(self.kind, "form", None)

    @property
    def parts(self) -> tuple[Value, ...]:
        if not isinstance(self.kind, Record):
            raise Unsupported(f"takes {self.kind} apart")
        if self.made_from:
            return self.made_from
        parts, start = [], 0
        for kind in self.kind.parts:
            parts.append(Value.held(kind, self.words[start : (start := start + len(kind.layout))]))
        return tuple(parts)
