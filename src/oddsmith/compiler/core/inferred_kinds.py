"""What type inference has learned. Kinds only ever widen, so it comes to a fixed point."""

from collections.abc import Hashable, Iterable
from typing import Protocol

from oddsmith.compiler.core.kinds import NONE, NOTHING, Kind, Union, members_of


class Reader(Protocol):
    is_stale: bool  # whether a kind has widened since it was emitted


class Facts:
    def __init__(self) -> None:
        self.reader: Reader | None = None  # the function that is being emitted
        self.cells_made = 0
        self._tags: dict[Hashable, int] = {}

    def tag(self, kind: Kind) -> int:
        return self._tags.setdefault(kind.family, len(self._tags))

    def union(self, members: Iterable[Kind]) -> Kind:
        """Of kinds that all differ in family."""
        ordered = sorted(members, key=self.tag)
        if len(ordered) < 2:
            return ordered[0] if ordered else NOTHING
        return Union(tuple(ordered), tuple(map(self.tag, ordered)))

    def join(self, a: Kind, b: Kind) -> Kind:
        """The narrowest kind that holds both: that of a place, and that of what goes there."""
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
    """A kind that widens as stores turn up, such as that of a list's items.

    Containers that meet in one variable unify their cells, so they are laid out alike.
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
        """The function that reads this is emitted again if it widens."""
        return self.watch()._kind

    def watch(self) -> "Cell":
        """Have the current function emitted again at the next `notify`. Gives the root."""
        root = self.root
        if self._facts.reader:
            root._readers.add(self._facts.reader)
        return root

    @property
    def is_set(self) -> bool:
        """For a cell that serves as a flag, which goes up once and stays up."""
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
    """Equal for kinds of the same structure, from whichever compilation."""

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
