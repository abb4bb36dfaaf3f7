"""Temporarily replaces functions, and the methods of Python's and NumPy's types."""

import ctypes
import functools
import gc
import inspect
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from operator import setitem
from typing import Any, NamedTuple, TypeVar, cast

from oddsmith.model.bytecode import MISSING

Maker = TypeVar("Maker", bound=Callable[..., Any])

_IMMUTABLE, _VECTORCALL = 1 << 8, 1 << 11
_WORD = ctypes.sizeof(ctypes.c_void_p)
# The offsets of some fields of a PyTypeObject, and of sq_ass_item in its tp_as_sequence.
_SEQUENCE, _FLAGS, _ITER, _INIT, _VECTOR_NEW = (
    object.__basicsize__ + field * _WORD for field in (11, 19, 25, 35, 48)
)
_SET_ITEM = 5 * _WORD


def made_once(make: Maker) -> Maker:
    """Cache a function's results under a lock, so that each is made exactly once.

    With `functools.cache` alone, two threads could each make their own.
    """
    cached, lock = functools.cache(make), threading.RLock()

    def made(*arguments: Any) -> Any:
        with lock:
            return cached(*arguments)

    return cast(Maker, made)


class StandIn:
    """A replacement for a built-in function. It compares and hashes equal to the original."""

    def __init__(self, original: Any, call: Callable[..., Any]) -> None:
        self.original, self._call = original, call

    def __call__(self, *args: Any, **options: Any) -> Any:
        return self._call(*args, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original, name)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.original

    def __hash__(self) -> int:
        return hash(self.original)


class Slot(NamedTuple):
    """A place that holds a value: an item of a dict or a list, or an attribute.

    The value MISSING means that the item or attribute does not exist.
    """

    holder: Any
    key: Any
    is_attribute: bool = False

    @property
    def identity(self) -> tuple[int, Any]:
        return id(self.holder), self.key

    def get(self) -> Any:
        holder, key = self.holder, self.key
        if not self.is_attribute:
            return holder[key] if isinstance(holder, list) else dict.get(holder, key, MISSING)
        if not inspect.isdatadescriptor(getattr(type(holder), key, None)):
            return vars(holder).get(key, MISSING)
        try:
            return getattr(holder, key)
        except (AttributeError, ValueError):  # the latter for an empty cell
            return MISSING

    def set(self, value: Any) -> None:
        """Set the value, bypassing any `__setattr__` such as that of a frozen dataclass."""
        holder, key = self.holder, self.key
        if self.get() is value:
            return
        base: Any = type if isinstance(holder, type) else object
        if value is MISSING:
            base.__delattr__(holder, key) if self.is_attribute else holder.pop(key)
        else:
            base.__setattr__(holder, key, value) if self.is_attribute else setitem(
                holder, key, value
            )


class Rebinding:
    """Binds slots to stand-ins, and restores each slot when its last user leaves `applied`."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), Counter[tuple[int, Any]]()
        self._held: dict[tuple[int, Any], tuple[Any, Any]] = {}  # the original, and its stand-in
        self.originals: dict[int, list[Any]] = {}  # by the id of a stand-in, once for each slot

    @contextmanager
    def applied(self, slots: Iterable[tuple[Slot, Any]]) -> Iterator[None]:
        bound = []
        try:
            with self._lock:
                for slot, stand_in in slots:
                    if not self._users[key := slot.identity]:
                        self._held[key] = (original := slot.get()), stand_in
                        self.originals.setdefault(id(stand_in), []).append(original)
                        slot.set(stand_in)
                    self._users[key] += 1
                    bound.append(slot)
            yield
        finally:
            with self._lock:
                for slot in bound:
                    self._release(slot)

    def _release(self, slot: Slot) -> None:
        self._users[key := slot.identity] -= 1
        if not self._users[key]:
            del self._users[key]
            original, stand_in = self._held.pop(key)
            if slot.get() is stand_in:
                slot.set(original)
            self.originals[id(stand_in)].pop()
            if not self.originals[id(stand_in)]:
                del self.originals[id(stand_in)]


REBINDING = Rebinding()


def original_of(thing: Any) -> Any:
    """The object that a stand-in replaces, or `thing` itself if it is not a stand-in."""
    if type(thing) is StandIn:
        return thing.original
    return (REBINDING.originals.get(id(thing)) or [thing])[0]


class Patches:
    """Replacement methods, by type and name, that hold while any thread is inside `applied`.

    They are installed with `setattr`, so CPython itself updates the operators, the subclasses and
    its caches. Only the type's flags and a few of its C slots are written directly.
    """

    def __init__(self, methods: Mapping[tuple[type, str], Any]) -> None:
        self._methods = methods
        self._originals = {(kind, name): vars(kind).get(name) for kind, name in methods}
        self._flags = {kind: _flags_of(kind) for kind, _ in methods}
        self._with_vectorcall = [
            kind for kind, name in methods if name == "__call__" and kind.__flags__ & _VECTORCALL
        ]
        # Setting `__setitem__` also overwrites the C slot sq_ass_item, which CPython cannot undo.
        slots = (_item_slot(kind) for kind, name in methods if name == "__setitem__")
        self._item_slots = [(slot, slot.value) for slot in slots if slot is not None]
        # tp_vectorcall makes a new object without calling `__init__`, so it has to be cleared.
        makers = (_pointer(kind, _VECTOR_NEW) for kind, name in methods if name == "__init__")
        self._makers = [(slot, slot.value) for slot in makers]
        self._lock, self._users = threading.Lock(), set[object]()

    @contextmanager
    def applied(self) -> Iterator[None]:
        user = object()
        try:
            with self._lock:
                self._users.add(user)
                if len(self._users) == 1:
                    self._set(self._methods)
                    for slot, _ in self._makers:
                        slot.value = None
            yield
        finally:
            with self._lock:
                self._users.discard(user)
                if not self._users:
                    self._set(self._originals)
                    for slot, original in self._makers:
                        slot.value = original

    def _set(self, methods: Mapping[tuple[type, str], Any]) -> None:
        for (kind, name), method in methods.items():
            flags = self._flags[kind]
            immutable = flags.value & _IMMUTABLE
            flags.value &= ~_IMMUTABLE
            if method is not None:
                setattr(kind, name, method)
            elif name in vars(kind):  # the original is inherited
                delattr(kind, name)
            flags.value |= immutable
        for slot, original in self._item_slots:
            slot.value = original
        for kind in self._with_vectorcall:  # vectorcall bypasses `__call__`
            if methods is self._originals:
                self._flags[kind].value |= _VECTORCALL
            else:
                self._flags[kind].value &= ~_VECTORCALL


class BuiltinPatches(Patches):
    """Patches for Python's own types, whose attributes cannot be set at all from 3.13 on.

    Their dicts are written directly, and so are the C slots for `__iter__` and `__init__`.
    """

    def __init__(self, methods: Mapping[tuple[type, str], Any]) -> None:
        super().__init__(methods)
        # A class written in Python has C slots that look the method up in the type's dict.
        looking_up = type("", (), {"__iter__": _flags_of, "__init__": _flags_of})
        slots = {"__iter__": [_ITER], "__init__": [_INIT]}
        self._slots = [
            (kind, offset, _pointer(kind, offset).value, _pointer(looking_up, offset).value)
            for kind, name in methods
            for offset in slots.get(name, ())
        ]

    def _set(self, methods: Mapping[tuple[type, str], Any]) -> None:
        for (kind, name), method in methods.items():
            gc.get_referents(vars(kind))[0][name] = method
            ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))
        for kind, offset, original, looking_up in self._slots:
            _pointer(kind, offset).value = original if methods is self._originals else looking_up
            # Subclasses are never restored, since looking the method up is always correct.
            if offset == _ITER and methods is self._methods:
                for slot in (_pointer(each, offset) for each in _all_subclasses(kind)):
                    slot.value = looking_up if slot.value == original else slot.value


def _all_subclasses(kind: type) -> Iterator[type]:
    subclasses: list[type] = kind.__subclasses__()
    for each in subclasses:
        yield from (each, *_all_subclasses(each))


def _flags_of(kind: type) -> ctypes.c_ulong:
    flags = ctypes.c_ulong.from_address(id(kind) + _FLAGS)
    if flags.value != kind.__flags__:
        raise RuntimeError("oddsmith does not know how this version of Python lays out a type.")
    return flags


def _pointer(kind: type, offset: int) -> ctypes.c_void_p:
    return ctypes.c_void_p.from_address(id(kind) + offset)


def _item_slot(kind: type) -> ctypes.c_void_p | None:
    sequence = _pointer(kind, _SEQUENCE).value
    return ctypes.c_void_p.from_address(sequence + _SET_ITEM) if sequence else None
