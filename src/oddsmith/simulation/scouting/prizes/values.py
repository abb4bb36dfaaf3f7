"""What the analysis knows of a variable: a set of atoms, each of which it may be."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

from oddsmith.model.bytecode import MISSING
from oddsmith.model.places import Place
from oddsmith.simulation.scouting.prizes.coverage import Doubt

MOST_THINGS = 200  # in a value; a table with more rows is known by those with the largest numbers
ANY, KEYS = object(), object()  # in a box: items at no fixed key, and the keys of a dict


class Figure(NamedTuple):
    """A number that is written in the model, or a product of such."""

    value: float
    doubt: Doubt = Doubt.REACHED
    place: Place | None = None  # that the doubt is about
    scaled_by: frozenset[int] = frozenset()  # statements, each of which scales it only once


class Thing:
    """An object from before the trial."""

    def __init__(self, thing: Any) -> None:
        self.it = thing
        self._key = thing if type(thing) is str else id(thing)

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Thing) and self._key == other._key


@dataclass(frozen=True)
class Box:
    """All the containers or instances that one statement makes."""

    origin: Hashable
    cls: type | None = None


@dataclass(frozen=True)
class Bound:
    """A method: the user's function, or the name of a library's."""

    receiver: Any
    method: Any


@dataclass(frozen=True)
class Above:
    """What `super()` gives: an instance, and the classes in which to look for its methods."""

    receiver: Box
    classes: tuple[type, ...]


OTHER = Box("other")  # anything that the analysis does not follow
RNG = Box("rng")

Value = frozenset[Any]
NOTHING: Value = frozenset()
ANYTHING: Value = frozenset([OTHER])


def joined(*values: Iterable[Any]) -> Value:
    """Of the figures in each degree of doubt, only the extremes and the least divisor are kept."""
    atoms = NOTHING.union(*values)
    if len(atoms) <= 2:
        return atoms
    groups, kept = defaultdict[Doubt, list[Figure]](list), list[Any]()
    for atom in atoms:
        (groups[atom.doubt] if type(atom) is Figure else kept).append(atom)
    for group in groups.values():
        group.sort(key=lambda it: (len(it.scaled_by), it.place or ("", 0), sorted(it.scaled_by)))
        divisor = min(group, key=lambda it: abs(it.value) or float("inf"))
        kept += min(group, key=attrgetter("value")), max(group, key=attrgetter("value")), divisor
    return frozenset(kept)


def figures(value: Value) -> list[Figure]:
    return [atom for atom in value if type(atom) is Figure]


def exact(value: Value) -> Any:
    """The one object or number that it always is, or else MISSING."""
    first = next(iter(value), None)
    if type(first) is Figure:
        is_one = all(type(atom) is Figure and atom.value == first.value for atom in value)
        return first.value if is_one else MISSING
    return first.it if type(first) is Thing and len(value) == 1 else MISSING


class Heap:
    """The contents of boxes, and whatever else outlasts a call. Values in it only grow."""

    def __init__(self) -> None:
        self._contents: dict[Hashable, dict[Hashable, Value]] = defaultdict(dict)
        self.changes = 0

    def add(self, owner: Hashable, key: Hashable, value: Value) -> None:
        before = self.get(owner, key)
        if owner is not OTHER and not value <= before:
            self._contents[owner][key] = after = joined(before, value)
            self.changes += after != before

    def get(self, owner: Hashable, key: Hashable) -> Value:
        return self._contents[owner].get(key, NOTHING)

    def of(self, owner: Hashable) -> dict[Any, Value]:
        return dict(self._contents[owner])
