"""The state of type inference: the join of two kinds, and cells, which are type variables.

Kinds only ever widen, so inference reaches a fixed point.
"""

from collections.abc import Hashable, Iterable
from typing import Protocol

from oddsmith.compiler.core.kinds import NONE, NOTHING, Kind, Union, members_of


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
    def root(self) -> "Cell":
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

    def watch(self) -> "Cell":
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

    def unify(self, other: "Cell") -> None:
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
