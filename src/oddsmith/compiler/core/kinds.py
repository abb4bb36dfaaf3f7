"""Kinds and values. A kind is a static type, and a value is a row of machine words of a kind.

This module has the interface and the general kinds, and the others are in `values`. Inference joins
kinds, in cells that are its type variables. Kinds only ever widen, so it reaches a fixed point.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol

from oddsmith.compiler.core.errors import Unsupported
from oddsmith.compiler.core.image import Datum, Image
from oddsmith.compiler.core.llvm import BIT, F64, I64, POINTER, Word, literal, zero
from oddsmith.model.bytecode import MISSING

_SLOT_TYPES = I64, F64, POINTER


@dataclass(frozen=True)
class Kind:
    """The static type of a value in compiled code: its layout, and where to find its methods.

    Its methods are called back by an `Emitter`, as `code`, and by a `Compilation`.
    """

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

    def convert(self, code: Any, value: Value) -> Value:
        """Convert a value to this kind, into which the value's kind has been joined."""
        return Value(self, value.words)

    def admit_constants(self, compilation: Any, things: Sequence[Any]) -> bool:
        """Widen the cells to hold more constants of this class. Returns whether that sufficed."""
        return False

    def holds(self, thing: Any) -> bool:
        """Whether a Python object is of this family."""
        return type(thing) is self.python_type

    def freeze(self, image: Image, thing: Any) -> Sequence[Datum]:
        """The words of a Python object. What they point to is added to the image."""
        return ()

    def constant(self, code: Any, thing: Any) -> Value:
        data = self.freeze(code.compilation.image, thing)
        return Value(self, tuple(map(code.compilation.image.word, data)), thing)

    def by_class(
        self,
        code: Any,
        value: Value,
        key: Callable[[type], Any],
        then: Callable[[Value, Any], Value],
    ) -> Value:
        """Dispatch on the value's class, which may be known only at run time.

        Emits `then(value, key(cls))` for each class that the value may have.
        """
        return then(value, key(self.python_type))

    def attribute(self, code: Any, value: Value, name: str) -> Value | None:
        """Emit the reading of an attribute, or return None to have it looked up in the class."""
        return None

    def plain(self, code: Any, value: Value) -> Value:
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

    def convert(self, code: Any, value: Value) -> Value:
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


class Reader(Protocol):
    """A function that has read the kinds of some cells."""

    is_stale: bool  # whether one of those kinds has widened since the function was emitted


class Facts:
    """Joins the kinds of one compilation, and gives each family its tag for unions."""

    def __init__(self) -> None:
        self.reader: Reader | None = None  # the function that is being emitted
        self.cells_made = 0
        self._tags: dict[Hashable, int] = {}

    def tag(self, kind: Kind) -> int:
        return self._tags.setdefault(kind.family, len(self._tags))

    def union(self, members: Iterable[Kind]) -> Kind:
        """The union of kinds that are all of different families."""
        ordered = sorted(members, key=self.tag)
        if len(ordered) < 2:
            return ordered[0] if ordered else NOTHING
        return Union(tuple(ordered), tuple(map(self.tag, ordered)))

    def join(self, a: Kind, b: Kind) -> Kind:
        """The narrowest kind that holds both a destination's kind `a` and a new value's `b`."""
        if a is b or b is NOTHING or a == b:
            return a
        if a is NOTHING:
            return b.adopted(self)
        members = {each.family: each for each in members_of(a)}
        for each in members_of(b):
            if (known := members.get(each.family)) is None:
                members[each.family] = each.adopted(self)
            elif known is not each and known != each:
                members[each.family] = known.joined(each, self)
        return self.union(members.values())


class Cell:
    """A type variable: a kind that widens as stores are found, such as that of a list's items.

    Containers that meet in one variable unify their cells, by union-find, so that they are laid out
    alike. A cell also serves as a flag for the whole program: see `raise_flag`.
    """

    __slots__ = ("_age", "_facts", "_kind", "_parent", "_readers")

    def __init__(self, facts: Facts, kind: Kind = NOTHING) -> None:
        facts.cells_made += 1
        self._facts, self._kind, self._age = facts, kind, facts.cells_made
        self._parent: Cell | None = None
        self._readers: set[Reader] = set()

    @property
    def root(self) -> Cell:
        root = self
        while root._parent:
            root = root._parent
        if root is not self:
            self._parent = root
        return root

    @property
    def kind(self) -> Kind:
        """The kind so far. The function that reads it is emitted again if it widens."""
        return self.watch()._kind

    def watch(self) -> Cell:
        """Have the current function emitted again at the next `notify`. Returns the root."""
        root = self.root
        if self._facts.reader:
            root._readers.add(self._facts.reader)
        return root

    @property
    def is_set(self) -> bool:
        """Whether `raise_flag` has been called. A flag is never lowered again."""
        return self.kind is not NOTHING

    def raise_flag(self) -> None:
        self.widen(NONE)

    def widen(self, kind: Kind) -> None:
        before = None
        while before is not self.root._kind:  # a join can come back to this cell, in a cycle
            before = self.root._kind
            widest = self._facts.join(before, kind)
        if widest != before:
            self.root._kind = widest
            self.root.notify()

    def unify(self, other: Cell) -> None:
        if (older := self.root) is (newer := other.root):
            return
        if older._age > newer._age:
            older, newer = newer, older
        newer._parent = older
        older.widen(newer._kind)
        if older.root._kind != newer._kind:
            newer.notify()
        older.root._readers |= newer._readers

    def notify(self) -> None:
        for reader in self._readers:
            reader.is_stale = True
        self._readers = set()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cell) and other.root is self.root

    def __hash__(self) -> int:
        return 0  # since cells become equal as they are unified


def signature(kind: Kind, seen: dict[int, int]) -> Hashable:
    """A key that is equal for kinds of the same structure, even from different compilations."""

    def of(cell: Cell) -> Hashable:
        if id(cell.root) in seen:
            return seen[id(cell.root)]
        seen[id(cell.root)] = len(seen)
        return signature(cell.kind, seen)

    if isinstance(kind, Union):
        return tuple(signature(member, seen) for member in kind.members)
    inner = (signature(part, seen) for part in getattr(kind, "parts", ()))
    own = kind.family if hasattr(kind, "parts") else kind.shape
    return own, *inner, *((name, of(cell)) for name, cell in kind.cells.items())
