"""The items and attributes of tables and objects, whether they are made in the trial or before."""

import functools
import inspect
from collections import deque
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from decimal import Decimal
from enum import Enum
from numbers import Real
from types import FunctionType
from typing import Any

import numpy as np

from oddsmith.model.bytecode import MISSING
from oddsmith.model.model import Model
from oddsmith.model.outputs import LARGEST
from oddsmith.model.places import Place
from oddsmith.simulation.scouting.prizes.coverage import Coverage, Doubt, Survey
from oddsmith.simulation.scouting.prizes.values import (
    ANY,
    ANYTHING,
    KEYS,
    MOST_ROWS,
    NOTHING,
    BoundMethod,
    Box,
    Figure,
    Heap,
    KnownObject,
    Super,
    Value,
    exact,
    figures,
    joined,
)

Named = dict[str, Value]

_NUMBERS = (Real, Decimal, np.bool_)
_TABLES = (list, tuple, deque, Set, Mapping, np.ndarray, range)
_MOST_ENTRIES = 64  # at each end of a table's numbers
_MOST_LISTED = 10_000  # numbers in an array whose rows and columns are told apart


class Objects:
    """The base of the analysis: the rules for items, attributes and the user's classes.

    Without `coverage`, it treats everything as reached, and fills in `survey`.
    """

    def __init__(self, model: Model, survey: Survey, coverage: Coverage | None) -> None:
        self.model, self.survey, self.coverage, self.heap = model, survey, coverage, Heap()
        self.here: tuple[int, Place, Doubt] = 0, model.place, Doubt.REACHED  # the current statement
        self._lists: dict[KnownObject, Any] = {}  # the contents of NumPy arrays
        self._tables: dict[tuple[KnownObject, bool], list[Any]] = {}

    def call(self, callees: Value, values: Sequence[Value], named: Named) -> Value:
        raise NotImplementedError

    def known(self, thing: Any, is_entry: bool = False) -> Value:
        """The abstract value of an object that exists before the trial."""
        if thing is MISSING:
            return NOTHING
        if not isinstance(thing, _NUMBERS) or isinstance(thing, Enum):
            return frozenset([KnownObject(thing)])
        number: Any = thing.item() if isinstance(thing, np.generic) else thing
        if number != number or not abs(number) < LARGEST:
            return ANYTHING
        self.survey.numbers.add(number := number if isinstance(number, int) else float(number))
        if not self.coverage or abs(number) <= 1 or (number in self.survey.limits and not is_entry):
            return frozenset([Figure(number)])
        doubt = self.coverage.of_number(number, is_entry)
        return frozenset([Figure(number, doubt, self.here[1] if doubt else None)])

    def doubted(self, value: Value) -> Value:
        """The value, with the doubt of the current statement added to its figures."""
        statement, place, doubt = self.here
        if value and exact(value) is MISSING:
            self.survey.varying.add(statement)
        if statement in self.survey.varying:  # its value may also reach the result another way
            doubt = Doubt.UNSURE if doubt == Doubt.UNREACHED else Doubt.REACHED
        elif figures(value) and exact(value) in self.survey.limits:
            return value
        if not doubt:
            return value
        return joined(
            atom._replace(doubt=doubt, place=place)
            if type(atom) is Figure and atom.doubt < doubt
            else atom
            for atom in value
        )

    def box(self, role: Any = None, cls: type | None = None) -> Box:
        return Box((self.here[0], role), cls)

    def container(self, items: Value, role: Hashable = None) -> Value:
        self.heap.add(box := self.box(role), ANY, items)
        return frozenset([box])

    def record(self, parts: Iterable[Value], cls: type = tuple) -> Value:
        box = self.box(tuple, cls)
        for at, part in enumerate(parts):
            self.heap.add(box, at, part)
        return frozenset([box])

    def item(self, value: Value, key: Any) -> Value:
        """`value[key]`. A key of MISSING stands for any key."""
        return joined(*(self._item(atom, key, is_entry=len(value) > 1) for atom in value))

    def items(self, value: Value) -> Value:
        """The items that a loop over the value gives."""
        return joined(*(self._looped(atom) for atom in value))

    def amounts(self, value: Value) -> list[Figure]:
        """The figures in a value, including those in arrays and in numeric enums."""
        found = figures(value)
        for thing in (atom for atom in value if type(atom) is KnownObject):
            if isinstance(thing.it, np.ndarray):
                found += figures(self.entries(_flat_entries(thing.it)))
            elif isinstance(thing.it, Enum) and isinstance(thing.it, int | float):
                found += figures(self.entries([thing.it.value]))
        return found

    def _item(self, atom: Any, key: Any, is_entry: bool = True) -> Value:
        if own := self.special(atom, "__getitem__", [self.known(key) or ANYTHING]):
            return own
        if type(atom) is Box:
            contents = self.heap.of(atom)
            if issubclass(atom.cls or object, tuple) and type(key) is int and key in contents:
                return contents[key]
            names = (ANY, key) if type(key) is str else contents.keys() - {KEYS}
            # A library may have changed it, so no item is known for sure.
            return joined(*(contents.get(name, ()) for name in names), ANYTHING)
        if type(atom) is not KnownObject or not isinstance(atom.it, _TABLES):
            is_part_alike = type(atom) is Figure or class_of(atom) is str
            return ANYTHING | {atom} if is_part_alike else ANYTHING
        table = self._listed(atom)
        if isinstance(table, Mapping) and key is not MISSING:
            is_there = isinstance(key, Hashable) and key in table
            return self.known(table[key], is_entry) if is_there else ANYTHING
        if isinstance(table, Sequence) and isinstance(key, int) and -len(table) <= key < len(table):
            return self.known(table[key], is_entry)
        return self._entries(atom)

    def _listed(self, table: KnownObject) -> Any:
        """A table's contents. A large array is reduced to a flat set of its extreme entries."""
        if not isinstance(array := table.it, np.ndarray):
            return array
        if table not in self._lists:
            is_small = array.ndim and array.size <= _MOST_LISTED
            self._lists[table] = array.tolist() if is_small else {*_flat_entries(array)}
        return self._lists[table]

    def _looped(self, atom: Any) -> Value:
        if own := self.special(atom, "__next__", []):
            return own
        if iterator := self.special(atom, "__iter__", []):
            return self.items(iterator - {atom})
        if type(atom) is Box and (keys := self.heap.get(atom, KEYS)):
            return keys | ANYTHING
        if type(atom) is KnownObject and isinstance(atom.it, Mapping):
            return self._entries(atom, of_keys=True)
        if type(atom) is KnownObject and isinstance(atom.it, type) and issubclass(atom.it, Enum):
            return frozenset(map(KnownObject, atom.it))
        return self._item(atom, MISSING)

    def _entries(self, table: KnownObject, of_keys: bool = False) -> Value:
        if (table, of_keys) not in self._tables:
            it: Any = self._listed(table)
            it = [*it[:1], *it[-1:]] if isinstance(it, range) else it
            is_values = isinstance(it, Mapping) and not of_keys
            self._tables[table, of_keys] = largest(it.values() if is_values else it)
        return self.entries(self._tables[table, of_keys])

    def entries(self, entries: Iterable[Any]) -> Value:
        return joined(*(self.known(each, is_entry=True) for each in entries))

    def store(self, into: Value, key: Value, value: Value) -> None:
        """`into[key] = value`."""
        name = exact(key)
        for box in (atom for atom in into if type(atom) is Box):
            self.special(box, "__setitem__", [key, value])
            self.heap.add(box, name if isinstance(name, str) else ANY, value)
            if box.cls is dict:
                self.heap.add(box, KEYS, key)

    def attribute(self, owners: Value, name: str) -> Value:
        return joined(*(self._attribute(atom, name, is_entry=len(owners) > 1) for atom in owners))

    def _attribute(self, atom: Any, name: str, is_entry: bool) -> Value:
        if type(atom) not in (Super, Box, Figure, KnownObject):
            return ANYTHING
        if type(atom) is Super:
            found = self._member(atom.receiver, atom.classes, name)
            return found or frozenset([BoundMethod(atom.receiver, name)])
        cls, found = class_of(atom), NOTHING
        if type(atom) is Box and name in (fields := getattr(cls, "_fields", ())):
            return self._item(atom, fields.index(name))
        if inspect.ismodule(module := getattr(atom, "it", None)):
            assigned = self.heap.get(id(vars(module)), name)
            return self._read(module, name, is_entry) | assigned or ANYTHING
        if type(atom) is Box:
            found = self.heap.get((atom, "attributes"), name) | self._member(
                atom, cls.__mro__, name
            )
        elif (
            type(atom) is KnownObject
            and not isinstance(atom.it, type)
            and name in getattr(atom.it, "__dict__", ())
        ):
            found = self._read(atom.it, name, is_entry)
        elif type(atom) is KnownObject:
            classes = (atom.it if isinstance(atom.it, type) else cls).__mro__
            found = self._member(atom, classes, name) or self._read(atom.it, name, is_entry)
        return found or frozenset([BoundMethod(atom, name)])

    def _read(self, owner: Any, name: str, is_entry: bool) -> Value:
        try:
            found = getattr(owner, name)
        except Exception:
            return NOTHING
        is_method = inspect.isroutine(found) and getattr(found, "__self__", None) is owner
        is_method = is_method and not inspect.ismodule(owner)
        return NOTHING if is_method else self.known(found, is_entry)

    def _member(self, receiver: Any, classes: Sequence[type], name: str) -> Value:
        """An attribute of the user's class, as it is seen from an instance or from the class."""
        home = next((cls for cls in classes if name in vars(cls)), None)
        if home is None or not self.model.owns(home):
            return NOTHING
        member, is_class = (
            vars(home)[name],
            type(receiver) is KnownObject and receiver.it is classes[0],
        )
        if isinstance(member, staticmethod):
            return self.known(member.__func__)
        if isinstance(member, classmethod):
            cls = receiver.cls if type(receiver) is Box else classes[0]
            return frozenset([BoundMethod(KnownObject(cls), KnownObject(member.__func__))])
        if isinstance(member, FunctionType | functools._lru_cache_wrapper):
            return frozenset(
                [KnownObject(member) if is_class else BoundMethod(receiver, KnownObject(member))]
            )
        if isinstance(member, property | functools.cached_property):
            getter = member.fget if isinstance(member, property) else member.func
            return self.call(self.known(getter), [frozenset([receiver])], {})
        return NOTHING if hasattr(member, "__get__") else self.known(member)

    def set_attribute(self, owners: Value, name: Any, value: Value) -> None:
        for module in (it.it for it in owners if inspect.ismodule(getattr(it, "it", None))):
            self.heap.add(id(vars(module)), name, value)
        for box in (atom for atom in owners if type(atom) is Box):
            if isinstance(member := getattr(box.cls, str(name), None), property):
                self.call(self.known(member.fset), [frozenset([box]), value], {})
            self.heap.add((box, "attributes"), name, value)

    def special(self, atom: Any, name: str, values: Sequence[Value]) -> Value:
        """The result of the user's special method, such as `__add__`, or NOTHING without one."""
        if not isinstance(getattr(cls := class_of(atom), name, None), FunctionType):
            return NOTHING
        return self.call(self._member(atom, cls.__mro__, name), values, {})

    def construct(self, cls: type, values: Sequence[Value], named: Named) -> Value:
        if issubclass(cls, Enum):
            return frozenset(map(KnownObject, cls))
        if fields := getattr(cls, "_fields", None):
            given = {name: self.known(it) for name, it in cls._field_defaults.items()}  # type: ignore[attr-defined]
            given |= dict(zip(fields, values, strict=False)) | named
            return self.record((given.get(it, given.get("*", NOTHING)) for it in fields), cls)
        box = self.box(cls, cls)
        self.call(self._member(box, cls.__mro__, "__init__"), values, named)
        return frozenset([box])

    def super_of(self, home: Value, receivers: Value) -> Value:
        """The value of both `super` and `super()` in a method of the class `home`."""
        cls = exact(home)
        return frozenset(
            Super(box, box.cls.__mro__[box.cls.__mro__.index(cls) + 1 :])
            for box in receivers
            if type(box) is Box and box.cls and cls in box.cls.__mro__
        )


def class_of(atom: Any) -> type:
    return type(atom.it) if type(atom) is KnownObject else getattr(atom, "cls", None) or object


def _flat_entries(array: np.ndarray) -> list[Any]:
    return largest(np.unique(array).tolist()) if array.dtype.kind in "iuf" else []


def largest(entries: Iterable[Any]) -> list[Any]:
    """All of a small table, and of a large one the entries that hold the most extreme numbers."""
    numbers, rows = set[Any](), list[Any]()
    for each in entries:
        is_number = type(each) in (int, float) and each == each
        numbers.add(each) if is_number else rows.append(each)
    ordered = sorted(numbers)
    if len(rows) > MOST_ROWS:
        rows = sorted(rows, key=_magnitude)[-MOST_ROWS:]
    return [*{*ordered[:_MOST_ENTRIES], *ordered[-_MOST_ENTRIES:]}, *rows]


def _magnitude(row: Any) -> float:
    if isinstance(row, np.number):
        return abs(float(row))
    parts = row if isinstance(row, list | tuple | dict) else getattr(row, "__dict__", ())
    parts = parts.values() if isinstance(parts, Mapping) else parts
    return max((abs(each) for each in parts if type(each) in (int, float)), default=0)
