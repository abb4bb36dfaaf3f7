"""Type inference. The model is emitted again and again until no kind has to widen."""

from collections.abc import Hashable
from functools import reduce

from oddsmith.compiler.core.kinds import (
    FLOAT,
    INT,
    NONE,
    NOTHING,
    STREAM,
    TEXT,
    UNBOUND,
    FromNumpy,
    Items,
    Kind,
    Maybe,
    Member,
    Number,
    Rank,
    Record,
    Seq,
    Unsupported,
    frame_of,
    narrowest,
    within,
)

_MOST_WORDS = 512


class Facts:
    """The kinds learned so far, by the spot in the program where they hold."""

    def __init__(self) -> None:
        self.settled = True
        self.kinds: dict[Hashable, Kind] = {}
        self.items: dict[Hashable, Items] = {}
        self.spots: dict[Hashable, int] = {}

    def widen(self, items: Items, kind: Kind) -> None:
        """Let a list hold this kind too."""
        # An rng lives on the stack, where a list's relative addresses cannot point.
        if any(part == STREAM or frame_of(part) is not None for part in within(kind)):
            raise Unsupported("keeps an rng or a local function in a list")
        widest = self.join(items.kind, kind)
        if widest != items.kind:
            items.root.widest, self.settled = widest, False

    def join(self, a: Kind, b: Kind) -> Kind:
        """The narrowest kind that holds both."""
        if a == b or b == NOTHING:
            return a
        if a == NOTHING:
            return b
        if len(b.layout) > _MOST_WORDS:  # as when a loop nests a tuple in itself
            raise Unsupported("builds a very large tuple")
        for absent in (UNBOUND, NONE):
            rest = [_without(kind, absent) for kind in (a, b)]
            if rest != [a, b]:
                return Maybe(self.join(*rest), absent)
        a, b = plain_kind(a), plain_kind(b)
        if isinstance(a, Number) and isinstance(b, Number):
            low, high = sorted((a.rank, b.rank))
            rank = Rank.MIXED if low < high == Rank.FLOAT else high
            if rank != low == Rank.BOOL and any(n.numpy and n.rank == low for n in (a, b)):
                raise Unsupported("keeps NumPy's bools and other numbers in the same place")
            return Number(rank, a.numpy if a.numpy == b.numpy else FromNumpy.MAYBE, narrowest(a, b))
        if isinstance(a, Seq) and isinstance(b, Seq) and a.form is b.form:
            self._share(a.items.root, b.items.root)
            return a
        if isinstance(a, Record) and isinstance(b, Record):
            if a.form == b.form and len(a.parts) == len(b.parts):
                return Record(tuple(map(self.join, a.parts, b.parts)), a.form)
            if a.form is b.form is tuple:
                return Seq(Items(reduce(self.join, a.parts + b.parts)), tuple)
        for many, few in ((a, b), (b, a)):
            if isinstance(many, Seq) and isinstance(few, Record) and many.form is few.form:
                self.widen(many.items, reduce(self.join, few.parts, NOTHING))
                return many
        if a == b:
            return a
        raise Unsupported(f"keeps {a} and {b} in the same place")

    def _share(self, a: Items, b: Items) -> None:
        if a is not b:
            self.widen(a, b.widest)
            self.widen(b, a.widest)
            b.shared_with = a


def plain_kind(kind: Kind) -> Kind:
    """What a member of an enum such as IntEnum also is."""
    if isinstance(kind, Member):
        for base, plain in ((int, INT), (float, FLOAT), (str, TEXT)):
            if issubclass(kind.enum, base):
                return plain
    return kind


def _without(kind: Kind, absent: Kind) -> Kind:
    if isinstance(kind, Maybe) and kind.absent == absent:
        return kind.present
    return NOTHING if kind == absent else kind
