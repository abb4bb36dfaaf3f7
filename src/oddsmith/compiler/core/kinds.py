"""What is known about a value before it exists. A value is a flat row of machine words."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, IntEnum
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from oddsmith.model.bytecode import MISSING

BIT, I64, F64 = ir.IntType(1), ir.IntType(64), ir.DoubleType()
ADDRESS = I64.as_pointer()
EXACT = 2**53  # floats hold every int up to here


class Unsupported(Exception):
    """Compiled code cannot do this. The text completes "because it ..."."""


class NoItem(Unsupported):
    """A list is always empty, so a trial either never takes an item here, or fails."""


@dataclass(frozen=True)
class Kind:
    @property
    def layout(self) -> tuple[Any, ...]:
        return (I64,)


class Rank(IntEnum):
    BOOL = 0
    INT = 1
    MIXED = 2  # an int in some trials and a float in others, held as a float
    FLOAT = 3
    WORD = 4  # 64 unsigned bits, for the samplers' own code


class FromNumpy(IntEnum):
    """NumPy's scalars differ from Python's in a few corners."""

    NO = 0
    MAYBE = 1
    YES = 2


@dataclass(frozen=True)
class Number(Kind):
    rank: Rank
    numpy: FromNumpy = FromNumpy.NO
    limits: tuple[int, int] | None = None  # of a NumPy integer other than int64

    @property
    def layout(self) -> tuple[Any, ...]:
        return ((BIT, I64, F64, F64, I64)[self.rank],)

    def __str__(self) -> str:
        return ("a bool", "an int", "a number that may be a float", "a float", "a word")[self.rank]


@dataclass(frozen=True)
class Text(Kind):
    """A string, held as a 64-bit hash: enough to tell labels apart."""

    def __str__(self) -> str:
        return "a string"


@dataclass(frozen=True)
class Member(Kind):
    """A member of an enum, held as its position."""

    enum: type[Enum]

    def __str__(self) -> str:
        return f"a member of {self.enum.__name__}"


@dataclass(frozen=True, eq=False)
class Known(Kind):
    """One particular object, such as None, a module or a function. It needs no words."""

    thing: Any

    @property
    def layout(self) -> tuple[Any, ...]:
        return ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Known) and other.thing is self.thing

    def __hash__(self) -> int:
        return id(self.thing)

    def __str__(self) -> str:
        name = "None" if self.thing is None else getattr(self.thing, "__name__", None)
        if type(self.thing) in (list, tuple, dict, set):
            return f"a {type(self.thing).__name__} of mixed or unsupported types"
        return (
            f"`{name}`"
            if isinstance(name, str)
            else f"an object of the class {type(self.thing).__name__}"
        )


@dataclass(frozen=True)
class Maybe(Kind):
    """A flag, and a value if it is set. Otherwise `absent`: None, or a variable not assigned."""

    present: Kind
    absent: Known

    @property
    def layout(self) -> tuple[Any, ...]:
        return BIT, *self.present.layout

    def __str__(self) -> str:
        return str(self.present)


@dataclass(frozen=True)
class Pointer(Kind):
    noun: str

    @property
    def layout(self) -> tuple[Any, ...]:
        return (ADDRESS,)

    def __str__(self) -> str:
        return self.noun


class Items:
    """The kind of a list's items. It widens as stores turn up, and lists that meet share one."""

    def __init__(self, kind: Kind) -> None:
        self.widest, self.shared_with = kind, self

    @property
    def root(self) -> "Items":
        return self if self.shared_with is self else self.shared_with.root

    @property
    def kind(self) -> Kind:
        return self.root.widest

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Items) and other.root is self.root


@dataclass(frozen=True)
class Seq(Kind):
    """A list, or a tuple of any length: the address of (length, capacity, address of the items)."""

    items: Items
    form: type

    @property
    def layout(self) -> tuple[Any, ...]:
        return (ADDRESS,)

    def __str__(self) -> str:
        return f"a {self.form.__name__}"


@dataclass(frozen=True)
class Record(Kind):
    """A fixed row of parts. `form` says what they make: a tuple, a range, a dict and so on."""

    parts: tuple[Kind, ...]
    form: Any

    @property
    def layout(self) -> tuple[Any, ...]:
        return tuple(word for part in self.parts for word in part.layout)

    @property
    def is_tuple(self) -> bool:
        return isinstance(self.form, type) and issubclass(self.form, tuple)

    def __str__(self) -> str:
        return f"a {self.form.__name__}" if isinstance(self.form, type) else str(self.form)


@dataclass(frozen=True)
class Fields:
    """The form of an object's attributes, or of a dict used as a record.

    A dict has one more part at the end: itself as an ordinary dict, where its values allow that.
    """

    owner: type
    names: tuple[str, ...]

    def __str__(self) -> str:
        return f"a {self.owner.__name__}"


@dataclass(frozen=True)
class Sampler:
    """The form of a Discrete: its method's table, its labels or None, and perhaps its ladder."""

    method: str

    def __str__(self) -> str:
        return "a Discrete"


@dataclass(frozen=True)
class Array:
    """The form of a NumPy array: its address, whether it may be changed, its shape and strides."""

    dtype: np.dtype[Any]
    ndim: int

    @property
    def kind(self) -> Record:
        return Record((Pointer("an array's data"), BOOL, *[INT] * (2 * self.ndim)), self)

    @property
    def item(self) -> Number:
        if self.dtype.kind not in "biu" and self.dtype != np.float64:
            raise Unsupported(f"uses NumPy's {self.dtype}")
        rank = {"b": Rank.BOOL, "f": Rank.FLOAT}.get(self.dtype.kind, Rank.INT)
        if rank != Rank.INT or self.dtype == np.int64:
            return Number(rank, FromNumpy.YES)
        limits = np.iinfo(self.dtype)
        return Number(rank, FromNumpy.YES, (limits.min, min(limits.max, 2**63 - 1)))

    def __str__(self) -> str:
        return "an array"


BOOL, INT, MIXED, FLOAT, WORD = map(Number, Rank)
TEXT, STREAM = Text(), Pointer("an rng")
NONE, UNBOUND = Known(None), Known(MISSING)
NOTHING: Kind = Known(object())  # the items of a list that is always empty
NO_TABLE = Known(object())  # stands in for a dict whose values have no one kind

LENGTH, CAPACITY, DATA = range(3)  # the words at a Seq's address
FROZEN = -1  # the capacity of a Seq that a model only reads


class Value(NamedTuple):
    kind: Kind
    words: tuple[Any, ...] = ()
    constant: Any = MISSING
    made_from: tuple[Any, ...] = ()  # a record's parts, which may be constants when it is not

    @classmethod
    def of(cls, kind: Kind, word: Any) -> "Value":
        return cls(kind, (word,))

    @classmethod
    def record(cls, form: Any, *parts: "Value") -> "Value":
        kind = Record(tuple(part.kind for part in parts), form)
        return cls(kind, tuple(word for part in parts for word in part.words), made_from=parts)

    @classmethod
    def blank(cls, kind: Kind) -> "Value":
        return cls(kind, tuple(word_type(None) for word_type in kind.layout))

    @property
    def word(self) -> Any:
        return self.words[0]

    @property
    def form(self) -> Any:
        return self.kind.form if isinstance(self.kind, Seq | Record) else None

    @property
    def parts(self) -> list["Value"]:
        assert isinstance(self.kind, Record)
        if self.made_from:
            return list(self.made_from)
        edges = pairwise(accumulate((len(part.layout) for part in self.kind.parts), initial=0))
        return [
            Value(part, self.words[start:stop], part.thing if isinstance(part, Known) else MISSING)
            for part, (start, stop) in zip(self.kind.parts, edges, strict=True)
        ]


def rank_of(kind: Kind) -> Rank | None:
    return kind.rank if isinstance(kind, Number) else None


def narrowest(*numbers: Number) -> tuple[int, int] | None:
    every = [number.limits for number in numbers if number.limits]
    return (max(low for low, _ in every), min(high for _, high in every)) if every else None


def within(kind: Kind) -> Iterator[Kind]:
    """A kind and all its parts, but not the items of its lists."""
    yield kind
    if isinstance(kind, Maybe):
        yield from within(kind.present)
    elif isinstance(kind, Record):
        for part in kind.parts:
            yield from within(part)


def frame_of(kind: Kind) -> int | None:
    """The call whose variables a local function or a generator reads."""
    return getattr(getattr(kind, "form", None), "frame", None)


def signature(kind: Kind) -> Any:
    """Equal for kinds of the same structure, whichever lists they came from."""
    if isinstance(kind, Seq):
        return kind.form, signature(kind.items.kind)
    if isinstance(kind, Record):
        return kind.form, tuple(map(signature, kind.parts))
    return (Maybe, signature(kind.present)) if isinstance(kind, Maybe) else kind
