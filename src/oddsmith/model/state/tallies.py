"""Finds tallies: counters and logs that trials write, but that provably never affect an outcome.

Every value computed from a tally, and every branch on one, may lead only to other tallies and to
prints. Those statements are its forward slice, which compiled code leaves out. A tally ends the run
as it began.

Tallies are found by reading the code, so none is recognised in a model that uses `getattr`, `vars`,
`globals` or the like.
"""

import operator
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from numbers import Number
from types import CodeType, NoneType, SimpleNamespace

from oddsmith.model.bytecode import MISSING
from oddsmith.model.patching import Slot
from oddsmith.model.reading import ir, primitives
from oddsmith.model.reading.reader import read
from oddsmith.model.state.code import IN_PLACE, Code, Unit
from oddsmith.model.state.objects import (
    CONTAINERS,
    SharedObject,
    Snapshot,
    mutable_objects,
    named_slots,
)
from oddsmith.model.state.slices import Slice

_ALIASING = (getattr, operator.getitem)


class Tallies:
    """A model's tallies: their `names`, the `slots` that hold them, and a `snapshot` to restore."""

    def __init__(self, code: Code, roots: list[SharedObject]) -> None:
        self._code, self._roots, self._model = code, roots, code.inventory.model
        self._slots: dict[str, list[Slot]] = {}
        self._routines: dict[int, ir.Routine] = {}
        self.names = self._candidates() if code.written and not code.has_reflection else set()
        while self.names and (harmful := self._harmful()):
            self.names -= harmful
        self.slots = [slot for name in self.names for slot in self._slots[name]]
        self.snapshot = Snapshot((each.thing for each in self._inside(self.names)), self.slots)

    def routine(self, code: CodeType) -> ir.Routine:
        """A function without its tallies. Its blocks keep their labels."""
        return (self._routines.get(id(code)) if self.names else None) or read(code)

    def _candidates(self) -> set[str]:
        """The names that are written, and hold only numbers, text and plain containers."""
        names, slots = self._code.written.keys(), defaultdict(list)
        for unit in self._code.units:
            function, used = unit.function, unit.routine.code.co_names
            assigned = {it.name for it in unit.statements if isinstance(it, ir.SetGlobal)}
            for name in names & ({*used} & function.__globals__.keys() | assigned):
                slots[name].append(Slot(function.__globals__, name))
            for name, cell in zip(
                function.__code__.co_freevars, function.__closure__ or (), strict=True
            ):
                slots[name].append(Slot(cell, "cell_contents", is_attribute=True))
        for found in mutable_objects(self._roots, self._model, set()):
            for name, slot in named_slots(found, names):
                slots[name].append(slot)
        self._slots = slots
        return {name for name in names & slots.keys() if all(map(self._is_plain, slots[name]))}

    def _is_plain(self, slot: Slot) -> bool:
        value = slot.get()
        is_data = isinstance(value, (Number, str, tuple, NoneType, *CONTAINERS)) or value is MISSING
        return is_data and not (isinstance(value, CONTAINERS) and self._model.owns(type(value)))

    def _inside(self, names: set[str], through_views: bool = False) -> Iterator[SharedObject]:
        held = (
            SharedObject(slot.get(), name, name) for name in names for slot in self._slots[name]
        )
        walk = mutable_objects(held, self._model, set(), through_views=through_views)
        return (each for each in walk if isinstance(each.thing, CONTAINERS))

    def _harmful(self) -> set[str]:
        """Some of `names` that are not tallies. Empty once all the remaining names are tallies."""
        slices = [
            Slice(unit, self.names)
            for unit in self._code.units
            if not unit.is_generated or unit.routine.code.co_name == "__init__"
        ]
        self._routines = {id(it.unit.routine.code): it.pruned() for it in slices if it.skipped}
        harmful = set[str]().union(*(each.harmful for each in slices))
        return (
            harmful
            or self._dataclass_fields()
            or self._changing_game_objects()
            or self._reached_otherwise()
        )

    def _dataclass_fields(self) -> set[str]:
        """The names that are fields of a dataclass whose objects trials may compare or print."""
        named = (each.value for each in self._code.inventory.references)
        classes = (each for each in named if isinstance(each, type) and is_dataclass(each))
        return self.names & {field.name for each in classes for field in fields(each)}

    def _changing_game_objects(self) -> set[str]:
        """The names that may store one of the game's objects, and then change that object."""
        stored, changed = dict[str, int](), dict[str, int]()
        for unit in self._code.units:
            for statement in unit.statements:
                for name, depth, value in unit.writes(statement):
                    is_sum = getattr(statement, "function", None) in IN_PLACE
                    if not (is_sum and value and isinstance(unit.constant(value), Number)):
                        changed[name] = max(changed.get(name, -1), depth)
                    if value and not is_sum and not _is_new(unit, value):
                        stored[name] = min(stored.get(name, depth), depth)
        borrowing = (it for it in self.names & stored.keys() if stored[it] < changed.get(it, -1))
        return {
            name
            for name in borrowing
            if not all(
                isinstance(it.get(), Number | str)
                for it in self._slots[name]
                if it.get() is not MISSING
            )
        }

    def _reached_otherwise(self) -> set[str]:
        """The names whose containers have other names too, or whose holder may be read whole."""
        walk = mutable_objects(
            self._roots, self._model, set(), self.names.__contains__, through_views=True
        )
        others = {id(each.thing): each for each in walk}
        return {
            name
            for name in self.names
            if any(id(each.thing) in others for each in self._inside({name}, through_views=True))
            or any(self._is_read_whole(others.get(id(it.holder))) for it in self._slots[name])
        }

    def _is_read_whole(self, holder: SharedObject | None) -> bool:
        """Whether Python may read all of a holder's contents, as in printing or comparing it."""
        if not holder or not (
            isinstance(thing := holder.thing, dict | SimpleNamespace) or is_dataclass(type(thing))
        ):
            return False
        elsewhere = mutable_objects(
            self._roots, self._model, set(), holder.name.__eq__, through_views=True
        )
        if holder.depth or "[" in holder.name or any(each.thing is thing for each in elsewhere):
            return True
        methods = {
            getattr(it, "__code__", None)
            for cls in type(thing).__mro__
            for it in vars(cls).values()
        }
        return any(
            _escapes(unit, holder.name, unit.routine.code in methods and not unit.is_generated)
            for unit in self._code.units
        )


def _escapes(unit: Unit, name: str, is_its_method: bool) -> bool:
    """Whether the object under `name` is used other than through a literal attribute or key."""
    own = unit.routine.code.co_varnames[:is_its_method]
    for statement in unit.statements:
        if any(
            it[:2] == (name, -1) and not _is_new(unit, str(it.value))
            for it in unit.writes(statement)
        ):
            return True
        for position, variable in enumerate(ir.reads(statement)):
            made = unit.source(variable)
            if unit.name_read(made) == name or (isinstance(made, ir.Copy) and made.source in own):
                is_alias = isinstance(statement, ir.Copy) and unit.source(statement.target) is made
                if not is_alias and (position or not _is_by_name(unit, statement)):
                    return True
    return not set(own).isdisjoint(unit.routine.cells)


def _is_by_name(unit: Unit, statement: ir.Statement) -> bool:
    function = getattr(statement, "function", None)
    if function in (getattr, setattr):
        return not hasattr(dict, unit.constant(ir.reads(statement)[1]))
    is_subscript = function in (operator.getitem, operator.setitem)
    return is_subscript and isinstance(unit.source(ir.reads(statement)[1]), ir.Const)


def _is_new(unit: Unit, variable: str) -> bool:
    """Whether a value is certainly not one of the game's own lists or objects."""
    made = unit.source(variable)
    if isinstance(made, ir.Apply) and made.function.__module__ == primitives.__name__:
        return all(_is_new(unit, each) for each in made.arguments)
    is_arithmetic = isinstance(made, ir.Apply) and made.function not in _ALIASING
    return is_arithmetic or isinstance(made, ir.Const)
