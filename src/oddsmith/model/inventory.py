"""Everything a model can reach: its helpers, and a fingerprint of the data they read."""

import functools
import hashlib
import io
import pickle
import sys
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from enum import Enum
from fractions import Fraction
from numbers import Number
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from oddsmith.model.bytecode import Reference, nested_code, references
from oddsmith.model.model import Model
from oddsmith.sampling.discrete import Discrete

_ATOMS = {int, float, bool, str, bytes, type(None), range}

_CONTAINERS = {list, tuple, dict}


class Inventory:
    """A snapshot of the user's code and data that a model depends on.

    Objects of other libraries count by their type alone: their insides hold caches that change
    harmlessly, and a model that uses them is never compiled.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self.functions: list[FunctionType] = []
        self.classes: list[type] = []
        self.modules: set[str] = set()  # the user's own
        self.references: list[Reference] = []
        self.foreign: list[tuple[Reference, Any]] = []  # other libraries' objects, and who has them
        self._digests: dict[tuple[str, str], tuple[Reference, bytes]] = {}

        self._note("", Reference(model.name, model.function, model.place, False))
        for name, value in model.params.items():
            self._note("params", Reference(name, value, model.place, False))
        self._readers: dict[int, FunctionType] = {}  # by the id of a reference
        for position, function in enumerate(self.functions):  # grows as helpers turn up
            for number, reference in enumerate(references(function)):
                self._readers[id(reference)] = function
                self._note(f"{position}.{number}", reference)

    @property
    def code_key(self) -> Hashable:
        """Equal for two snapshots only if the same machine code serves both."""
        data = [digest for (group, _), (_, digest) in self._digests.items() if group != "params"]
        code = [(function.__code__, function.__code__.co_filename) for function in self.functions]
        return tuple(data), tuple(code), tuple(self.classes)

    @property
    def key(self) -> Hashable:
        """Equal for two snapshots of a compilable model only if their trials are the same."""
        return self.code_key, tuple((name, digest) for name, (_, digest) in self._digests.items())

    def may_run(self, reference: Reference) -> bool:
        """False if the reference is in a method that no code of the model mentions."""
        reader = self._readers.get(id(reference))
        if reader is None or reader in self.functions[:1] or reader.__name__.startswith("__"):
            return True
        is_method = any(
            reader.__qualname__ == f"{cls.__qualname__}.{reader.__name__}" for cls in self.classes
        )
        return not is_method or reader.__name__ in self._names

    @functools.cached_property
    def _names(self) -> set[str]:
        codes = (code for function in self.functions for code in nested_code(function.__code__))
        return {name for code in codes for name in code.co_names}

    def changed(self) -> Reference | None:
        """The first thing that is no longer as it was in this snapshot."""
        now = Inventory(self._model)._digests
        for name, (reference, digest) in self._digests.items():
            if name not in now or now[name][1] != digest:
                return reference
        return None

    def _note(self, group: str, reference: Reference) -> None:
        self.references.append(reference)
        digest = hashlib.blake2b(digest_size=16)
        # Each value is held until the walk ends, so that no id is reused.
        seen: dict[int, tuple[int, Any]] = {}
        pending = [reference.value]
        while pending:
            value = pending.pop()
            if type(value) in _ATOMS:
                digest.update(_text(value))
            elif id(value) in seen:
                digest.update(_text(("again", seen[id(value)][0])))
            else:
                if not isinstance(value, tuple | frozenset):  # sharing these cannot be observed
                    seen[id(value)] = len(seen), value
                mark, parts = self._open(value, reference)
                children = list(parts)
                digest.update(_text((type(value).__qualname__, len(mark), len(children))))
                digest.update(mark)
                pending += children
        self._digests[group, reference.name] = reference, digest.digest()

    def _open(self, value: Any, reference: Reference) -> tuple[bytes, Iterable[Any]]:
        """Bytes that stand for `value` itself, and the values inside it."""
        if isinstance(value, FunctionType | type | ModuleType) and self._model.owns(value):
            parts = self._open_own(value)
            # Two closures of one factory look alike, so it matters which of them this is.
            return _text(self.functions.index(value)) if value in self.functions else b"", parts
        if type(value) in _CONTAINERS and len(value) > 8 and (plain := _pickled_if_plain(value)):
            return plain, ()
        if isinstance(value, CodeType):
            return value.co_code, (value.co_consts, value.co_names, value.co_varnames)
        if isinstance(value, Discrete):
            return value.table.tobytes(), (value.method, value.labels)
        if isinstance(value, np.ndarray | np.generic):
            layout = str(value.dtype), value.shape
            if value.dtype.hasobject:
                return b"", (layout, value.tolist())
            return value.tobytes(), (layout,)
        if isinstance(value, Enum):
            return b"", (type(value), value.name, value.value, _members(value, public=True))
        if isinstance(value, slice):
            return b"", (value.start, value.stop, value.step)
        if isinstance(value, Number | bytearray):
            return _text(value), ()
        if isinstance(value, MethodType):
            return b"", (value.__func__, value.__self__)
        if isinstance(value, functools.partial):
            return b"", (value.func, value.args, value.keywords)
        if isinstance(value, property):
            return b"", (value.fget,)
        if isinstance(value, staticmethod | classmethod | functools._lru_cache_wrapper):
            return b"", (value.__wrapped__,)
        own = self._model.owns(type(value)) or isinstance(value, SimpleNamespace)
        attributes = [type(value), *_attributes(value)] if own else []
        if isinstance(value, list | tuple | deque | Set | Mapping):
            return b"", (*attributes, *_items(value))
        if own:
            return b"", attributes
        self.foreign.append((reference, value))
        named = isinstance(value, ModuleType | type) or callable(value)
        return _text((_package(value), getattr(value, "__name__", ""))) if named else b"", ()

    def _open_own(self, value: FunctionType | type | ModuleType) -> Iterable[Any]:
        home = value.__name__ if isinstance(value, ModuleType) else value.__module__
        if home in sys.modules and not home.startswith("oddsmith."):
            self.modules.add(home)
        if isinstance(value, FunctionType):
            if value not in self.functions:
                self.functions.append(value)
            return value.__code__, value.__defaults__, value.__kwdefaults__, vars(value)
        if isinstance(value, type):
            if value not in self.classes:
                self.classes.append(value)
            if issubclass(value, Enum):  # its private tables fill up as it is used
                return value.__bases__, *value.__members__.values(), _members(value, public=True)
            return value.__bases__, _members(value, public=False)
        return ({name: each for name, each in vars(value).items() if not name.startswith("__")},)

    def data(self) -> Iterator[Any]:
        """The constants written in the code, and the values of its globals and parameters."""
        yield from (reference.value for reference in self.references)
        for function in self.functions:
            yield from function.__defaults__ or ()
            for code in nested_code(function.__code__):
                yield from code.co_consts


def _text(value: object) -> bytes:
    if isinstance(value, Fraction):  # Python refuses to write a very long int in decimals
        value = hex(value.numerator), hex(value.denominator)
    return f"{hex(value) if type(value) is int else repr(value)},".encode(errors="surrogatepass")


class _PlainPickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        raise pickle.PicklingError  # only built-in data gets by without this


def _pickled_if_plain(value: object) -> bytes | None:
    """A large table's contents, many times faster than walking it."""
    pickler = _PlainPickler(file := io.BytesIO())
    pickler.fast = True  # so that sharing leaves no trace
    try:
        pickler.dump(value)
    except (pickle.PicklingError, RecursionError, ValueError):
        return None
    return file.getvalue()


def _package(thing: Any) -> str:
    name = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None)
    return str(name or type(thing).__module__).partition(".")[0]


def _members(owner: Any, public: bool) -> dict[str, Any]:
    """The attributes that are the user's, not bookkeeping that Python adds or updates."""
    hidden = "_" if public else ("__", "_abc_")
    return {
        name: value
        for name, value in vars(owner).items()
        if isinstance(value, FunctionType | property)
        or not name.startswith(hidden)
        or (public and not name.endswith("_"))
    }


def _attributes(instance: object) -> Iterator[Any]:
    owner = type(instance)
    slots = [name for base in owner.__mro__ for name in vars(base).get("__slots__", ())]
    for name in (*getattr(instance, "__dict__", ()), *slots):
        lazy = isinstance(getattr(owner, name, None), functools.cached_property)
        if not lazy and not name.startswith("__"):
            yield name, getattr(instance, name, None)


def _items(container: Any) -> Iterable[Any]:
    if isinstance(container, defaultdict) and container.default_factory:
        default = _pickled_if_plain(container.default_factory())  # which a mere look-up adds
        return [
            item
            for item in container.items()
            if not default or _pickled_if_plain(item[1]) != default
        ]
    return container.items() if isinstance(container, Mapping) else container
