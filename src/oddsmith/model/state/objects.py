"""The objects that outlive a trial, and snapshots that tell quickly whether they have changed."""

import array
import functools
import gc
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from enum import Enum
from itertools import chain
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from oddsmith.model.bytecode import MISSING
from oddsmith.model.inventory import ATOMS, slot_values
from oddsmith.model.model import Model
from oddsmith.model.patching import Slot
from oddsmith.model.state.aliases import GIVEN
from oddsmith.model.state.code import keyed

BUFFERS = (np.ndarray, bytearray, array.array)
CONTAINERS = (list, dict, set, deque, *BUFFERS)

_MOST_ROWS = 20_000  # a longer table's rows are not watched if the code only reads them
_SEPARATOR = (object(),)  # so that an item that moves to the next object is noticed


class SharedObject(NamedTuple):
    """An object that outlives a trial, and the way in which the code reaches it."""

    thing: Any
    label: str  # the expression that a message shows
    name: str  # the last lasting name on the way to it; see `code.Unit`
    depth: int = 0  # how many subscripts it lies below that name


def parts_of(thing: Any, model: Model) -> Iterator[tuple[str | None, Any]]:
    """The objects inside `thing`, each with its attribute name or string key if it has one."""
    cls = type(thing)
    if issubclass(cls, dict):
        if not _cannot_change(thing.values()):
            yield from ((key if type(key) is str else None, it) for key, it in thing.items())
    elif issubclass(cls, list | tuple | set | frozenset | deque):
        if not _cannot_change(thing):
            yield from ((None, each) for each in thing)
    elif issubclass(cls, threading.local):
        yield None, vars(thing)
    elif issubclass(cls, functools.partial):
        yield from ((None, it) for it in (thing.func, *thing.args, *thing.keywords.values()))
    elif cls in (MethodType, BuiltinMethodType):
        yield from ((None, getattr(thing, name, None)) for name in ("__self__", "__func__"))
    elif cls in (staticmethod, classmethod, functools._lru_cache_wrapper):
        yield None, thing.__wrapped__
    elif cls is FunctionType and model.owns(thing):
        names = reversed(thing.__code__.co_varnames[: thing.__code__.co_argcount])
        yield from zip(names, reversed(thing.__defaults__ or ()), strict=False)
        yield from (thing.__kwdefaults__ or {}).items()
    if has_attributes(thing, model):
        yield from attributes_of(thing).items()
        yield from ((None, it) for it in (thing.__bases__ if issubclass(cls, type) else [cls]))


def _cannot_change(items: Collection[Any]) -> bool:
    kinds = set(map(type, items))
    return _cannot_change([*chain.from_iterable(items)]) if kinds == {tuple} else kinds <= ATOMS


def _underlying(thing: Any, model: Model) -> list[Any]:
    """The objects that `thing` may be a view of, if it is an array's row or a `ChainMap`, say."""
    if isinstance(thing, np.ndarray):
        return [thing.base]
    if isinstance(thing, FunctionType):
        return [] if model.owns(thing) else [*(thing.__closure__ or ())]
    is_open = type(thing) in (*CONTAINERS, tuple) or has_attributes(thing, model)
    return [] if is_open or isinstance(thing, type | ModuleType) else gc.get_referents(thing)


def has_attributes(thing: Any, model: Model) -> bool:
    cls = type(thing)
    if issubclass(cls, type | ModuleType | FunctionType):
        return model.owns(thing) and not (issubclass(cls, type) and issubclass(thing, Enum))
    is_bare = issubclass(cls, tuple) and not hasattr(thing, "__dict__")
    return cls is SimpleNamespace or (cls not in ATOMS and model.owns(cls) and not is_bare)


def attributes_of(thing: Any) -> dict[str, Any]:
    held = {**getattr(thing, "__dict__", {}), **slot_values(thing)}
    is_kept = {name: callable(it) or not str(name).startswith("__") for name, it in held.items()}
    return {name: it for name, it in held.items() if is_kept[name]}


def mutable_objects(
    roots: Iterable[SharedObject],
    model: Model,
    seen: set[tuple[int, str]],
    is_barred: Callable[[str], bool] = lambda _: False,
    has_read_only_rows: Callable[[SharedObject], bool] = lambda _: True,
    through_views: bool = False,
) -> Iterator[SharedObject]:
    """The mutable objects that `roots` lead to, once for each name.

    Pairs of id and name in `seen` are skipped, and new ones are added to it.
    """
    pending = deque(roots)
    while pending:
        thing, label, name, depth = found = pending.popleft()
        if type(thing) in ATOMS or (id(thing), name) in seen or is_barred(name):
            continue
        seen.add((id(thing), name))
        if issubclass(type(thing), CONTAINERS) or has_attributes(thing, model):
            yield found
        if through_views:
            pending += (
                SharedObject(each, label, name, depth + 1) for each in _underlying(thing, model)
            )
        if (
            type(thing) in (list, tuple, dict)
            and len(thing) > _MOST_ROWS
            and has_read_only_rows(found)
        ):
            continue
        for key, part in parts_of(thing, model):
            if type(thing) is FunctionType and key:  # a default, which has no lasting name
                pending.append(SharedObject(part, key, GIVEN, 1))
            elif key is None or (issubclass(type(thing), dict) and depth and key in thing):
                pending.append(SharedObject(part, label, name, depth + 1))
            elif issubclass(type(thing), dict) and key in thing:
                pending.append(SharedObject(part, label, keyed(name, key)))
            else:
                pending.append(SharedObject(part, f"{label}.{key}", key))


def named_slots(found: SharedObject, names: Collection[str]) -> Iterator[tuple[str, Slot]]:
    """The attributes and string keys of an object that have one of these lasting names."""
    thing = found.thing
    if isinstance(thing, dict) and not found.depth and any("[" in each for each in names):
        keys = (key for key in thing if type(key) is str)
        yield from (
            (name, Slot(thing, it)) for it in keys if (name := keyed(found.name, it)) in names
        )
    if type(thing) not in CONTAINERS:
        held = attributes_of(thing)
        # `self.count += 1` turns a class attribute into an attribute of the instance.
        present = (it for it in names if it in held or it in vars(type(thing)))
        yield from ((name, Slot(thing, name, is_attribute=True)) for name in present)


class Snapshot:
    """A shallow copy of some objects and slots, to detect changes and to undo them.

    `size` estimates the cost of `is_intact`, in items compared.
    """

    def __init__(self, things: Iterable[Any], slots: Iterable[Slot] = ()) -> None:
        self._things = list(things)
        self._copies = [_copy(each) for each in self._things]
        self._slots = [(slot, slot.get()) for slot in slots]
        self._buffers = [each for each in self._things if isinstance(each, BUFFERS)]
        # Comparing a list with a copy takes a fifth of the time that listing its referents does.
        self._lists = [each for each in self._things if type(each) is list]
        self._list_copies = [*map(list, self._lists)]
        others = (each for each in self._things if type(each) is not list)
        self._views = [it for each in others for it in (*_views_of(each), _SEPARATOR)]
        self._contents = self._current_contents()
        self.size = len(self._contents) + sum(20 + len(_bytes(it)) // 200 for it in self._buffers)
        self.size += sum(2 + len(each) // 5 for each in self._lists)

    def is_intact(self) -> bool:
        try:  # `==` skips the items that are the same object
            return self._lists == self._list_copies and self._current_contents() == self._contents
        except ValueError:  # a replaced item is an array, whose `==` has no truth value
            return False

    def changed(self) -> Iterator[tuple[Any, str | None]]:
        """Each object that has changed, with the name of a changed attribute if there is one."""
        for thing, (items, attributes) in zip(self._things, self._copies, strict=True):
            now_items, now = _copy(thing)
            names = (
                it
                for it in {**attributes, **now}
                if not _is_same(*(each.get(it, MISSING) for each in (attributes, now)))
            )
            if (name := next(names, None)) or not _is_same(items, now_items):
                yield thing, name

    def restore(self) -> None:
        self.restore_slots()
        if self.is_intact():
            return
        changed = {id(thing) for thing, _ in self.changed()}
        for thing, (items, attributes) in zip(self._things, self._copies, strict=True):
            if id(thing) in changed:
                _refill(thing, items)
                for name in {**attributes, **_copy(thing)[1]}:
                    Slot(thing, name, is_attribute=True).set(attributes.get(name, MISSING))
        self._contents = self._current_contents()

    def restore_slots(self) -> None:
        for slot, value in self._slots:
            slot.set(value)

    def _current_contents(self) -> list[Any]:
        contents = gc.get_referents(*self._views)
        return contents + [_bytes(each) for each in self._buffers] if self._buffers else contents


def _bytes(buffer: Any) -> bytes:
    return bytes(buffer.tobytes() if isinstance(buffer, np.ndarray) else buffer)


def _views_of(thing: Any) -> list[Any]:
    """The objects for which `gc.get_referents` lists the contents of `thing`."""
    if isinstance(thing, type):
        return gc.get_referents(vars(thing))  # the dict behind that view
    if isinstance(thing, FunctionType | ModuleType):
        return [vars(thing)]
    return [vars(thing), thing] if hasattr(thing, "__dict__") else [thing]


def _copy(thing: Any) -> tuple[Any, dict[str, Any]]:
    items: Any = None
    if isinstance(thing, BUFFERS):
        items = thing.copy() if isinstance(thing, np.ndarray) else thing[:]
    elif isinstance(thing, dict):
        items = [*chain.from_iterable(thing.items())]
    elif isinstance(thing, CONTAINERS):
        items = set(thing) if isinstance(thing, set) else [*thing]
    return items, {} if type(thing) in CONTAINERS else attributes_of(thing)


def _refill(thing: Any, items: Any) -> None:
    if isinstance(thing, np.ndarray):
        thing[...] = items
    elif isinstance(thing, BUFFERS):
        thing[:] = items
    elif isinstance(thing, dict):
        thing.clear()
        for key, value in zip(items[::2], items[1::2], strict=True):
            thing[key] = value
    elif items is not None:
        thing.clear()
        (thing.update if isinstance(thing, set) else thing.extend)(items)


def _is_same(a: Any, b: Any) -> bool:
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return a.tobytes() == b.tobytes()
    with suppress(ValueError):
        return a is b or bool(a == b)
    return False
