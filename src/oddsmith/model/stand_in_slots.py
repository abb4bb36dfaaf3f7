"""Finds the slots in a model's code and data that hold certain objects, to rebind them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from oddsmith.model.bytecode import MISSING
from oddsmith.model.inventory import ATOMS, Inventory, slot_values
from oddsmith.model.patching import Slot, original_of

Replace = Callable[[Any], Any]  # gives a stand-in, or the object itself


def slots_holding(
    inventory: Inventory, modules: Iterable[ModuleType], replace: Replace
) -> Iterator[tuple[Slot, Any]]:
    """Each slot whose value `replace` changes, paired with the new value.

    An immutable holder, such as a tuple, is rebuilt and replaced as a whole.
    """
    for slot in {slot.identity: slot for slot in _slots(inventory, modules)}.values():
        value = original_of(slot.get())
        if value is not MISSING and (stand_in := replaced(value, replace)) is not value:
            yield slot, stand_in


def _slots(inventory: Inventory, modules: Iterable[ModuleType]) -> Iterator[Slot]:
    owns, names = inventory.model.owns, inventory.names
    namespaces = [each.__globals__ for each in inventory.functions]
    namespaces += [
        vars(it)
        for each in inventory.references
        for it in each.through
        if isinstance(it, ModuleType) and owns(it)
    ]
    for namespace in {id(each): each for each in namespaces}.values():
        yield from (Slot(namespace, name) for name in names & namespace.keys())
    for namespace in (inventory.model.params, *map(vars, modules)):
        yield from (Slot(namespace, name) for name in namespace)
    for thing in {id(each): each for _, _, each in inventory.objects}.values():
        if isinstance(thing, dict | list):
            pairs = thing.items() if isinstance(thing, dict) else enumerate(thing)
            yield from (Slot(thing, key) for key, each in pairs if type(each) not in ATOMS)
        if isinstance(thing, FunctionType):
            if owns(thing):
                yield Slot(thing, "__defaults__", is_attribute=True)
                yield from (Slot(it, "cell_contents", True) for it in thing.__closure__ or ())
        elif isinstance(thing, ModuleType):
            yield from (Slot(vars(thing), name) for name in vars(thing) if owns(thing))
        elif isinstance(thing, SimpleNamespace) or owns(
            thing if isinstance(thing, type) else type(thing)
        ):
            own = (*getattr(thing, "__dict__", ()), *slot_values(thing))
            yield from (Slot(thing, it, True) for it in own if not str(it).startswith("__"))


def replaced(value: Any, replace: Replace) -> Any:
    """Apply `replace` to a value, or to the parts of a tuple, partial or static method."""
    if type(value) in ATOMS:
        return value
    if isinstance(value, tuple):
        parts: list[Any] = [*value]
    elif isinstance(value, staticmethod | partial):
        parts = [value.func, *value.args] if isinstance(value, partial) else [value.__func__]
    else:
        return replace(value)
    new = [replaced(each, replace) for each in parts]
    if all(a is b for a, b in zip(new, parts, strict=True)):
        return value
    if isinstance(value, tuple):
        return tuple.__new__(type(value), new)
    return (
        partial(new[0], *new[1:], **value.keywords)
        if isinstance(value, partial)
        else staticmethod(*new)
    )
