"""Replaces NumPy's functions, and the methods of its types, for a while."""

import ctypes
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

_IMMUTABLE, _VECTORCALL = 1 << 8, 1 << 11
_WORD = ctypes.sizeof(ctypes.c_void_p)
# The offsets of tp_as_sequence and tp_flags in a PyTypeObject, and of sq_ass_item in the former.
_SEQUENCE, _FLAGS = (object.__basicsize__ + field * _WORD for field in (11, 19))
_SET_ITEM = 5 * _WORD


class StandIn:
    """Is called in place of a built-in function, and equals it, so that compilers still know it."""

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


class Rebinding:
    """Binds names to stand-ins, while any thread is inside `applied` for them."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), Counter[tuple[int, str]]()

    @contextmanager
    def applied(self, names: Iterable[tuple[dict[str, Any], str, StandIn]]) -> Iterator[None]:
        bound = []
        try:
            with self._lock:
                for namespace, name, stand_in in names:
                    if stand_in == namespace.get(name):
                        bound.append((namespace, name, stand_in))
                        self._users[id(namespace), name] += 1
                        namespace[name] = stand_in
            yield
        finally:
            with self._lock:
                for namespace, name, stand_in in bound:
                    self._users[id(namespace), name] -= 1
                    if not self._users[id(namespace), name]:
                        del self._users[id(namespace), name]
                        namespace[name] = stand_in.original


class Patches:
    """Methods by type and name, which are in place while any thread is inside `applied`.

    They are set as a class's attributes are, so CPython itself updates the operators, the
    subclasses and its caches. Little more than the flag that forbids it is written directly.
    """

    def __init__(self, methods: Mapping[tuple[type, str], Any]) -> None:
        self._methods = methods
        self._originals = {(kind, name): vars(kind).get(name) for kind, name in methods}
        self._flags = {kind: _flags_of(kind) for kind, _ in methods}
        self._with_vectorcall = {
            kind for kind, name in methods if name == "__call__" and kind.__flags__ & _VECTORCALL
        }
        # Setting `__setitem__` also overwrites its twin for C code, and CPython cannot undo that.
        slots = (_item_slot(kind) for kind, name in methods if name == "__setitem__")
        self._item_slots = [(slot, slot.value) for slot in slots if slot is not None]
        self._lock, self._users = threading.Lock(), set[object]()

    @contextmanager
    def applied(self) -> Iterator[None]:
        user = object()
        try:
            with self._lock:
                self._users.add(user)
                if len(self._users) == 1:
                    self._set(self._methods)
            yield
        finally:
            with self._lock:
                self._users.discard(user)
                if not self._users:
                    self._set(self._originals)

    def _set(self, methods: Mapping[tuple[type, str], Any]) -> None:
        for (kind, name), method in methods.items():
            flags = self._flags[kind]
            flags.value &= ~_IMMUTABLE
            if method is not None:
                setattr(kind, name, method)
            elif name in vars(kind):  # the original is inherited
                delattr(kind, name)
            flags.value |= _IMMUTABLE
        for slot, original in self._item_slots:
            slot.value = original
        for kind in self._with_vectorcall:  # a short cut that goes past `__call__`
            if methods is self._originals:
                self._flags[kind].value |= _VECTORCALL
            else:
                self._flags[kind].value &= ~_VECTORCALL


def _flags_of(kind: type) -> ctypes.c_ulong:
    flags = ctypes.c_ulong.from_address(id(kind) + _FLAGS)
    if flags.value != kind.__flags__:
        raise RuntimeError("oddsmith does not know how this version of Python lays out a type.")
    return flags


def _item_slot(kind: type) -> ctypes.c_void_p | None:
    sequence = ctypes.c_void_p.from_address(id(kind) + _SEQUENCE).value
    return ctypes.c_void_p.from_address(sequence + _SET_ITEM) if sequence else None
