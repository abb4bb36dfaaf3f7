"""Keys for what is kept from one run to the next, which must never serve yesterday's data."""

import functools
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from enum import Enum
from itertools import groupby
from numbers import Number
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, TypeVar

from oddsmith.model.bytecode import Reference
from oddsmith.model.inventory import PARAMS, Inventory, Part
from oddsmith.model.model import Model
from oddsmith.sampling.discrete import Discrete

_Kept = TypeVar("_Kept")

_TABLES = {list, tuple, dict, set}
_WITHOUT_IDENTITY = (tuple, FunctionType, type, ModuleType, CodeType, Enum, Number, Discrete)


class Recent(OrderedDict[Hashable, _Kept]):
    """A cache that drops what was kept longest ago."""

    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most

    def keep(self, key: Hashable, value: _Kept) -> None:
        self[key] = value
        if len(self) > self._most:
            self.popitem(last=False)


def model_key(inventory: Inventory, passed_params: Collection[str] = ()) -> Hashable:
    """Equal for two models only if compiled code would find the same code and data in both.

    Caches count as they are now, since the compiler takes what the first trials put in them.
    """
    passed = {
        id(reference)
        for (group, name), (reference, _) in inventory.digests.items()
        if group == PARAMS and name in passed_params
    }
    caches = [value for reference, value in inventory.caches if id(reference) not in passed]
    # A parameter's class is compiled in, even where its own attributes are passed.
    others = [*inventory.classes, *caches, *inventory.unwatched]
    return _key(inventory, passed), values_key(inventory.model, others)


class Sharing(NamedTuple):
    """Which names and which items are one object, as `is` and `deepcopy` can tell."""

    pairs: tuple[tuple[str, int, str, int], ...]  # two names, and the object's number under each
    params: frozenset[str]  # the parameters among those names


def sharing(inventory: Inventory) -> Sharing:
    homes, pairs, params = dict[int, tuple[str, str, int]](), [], set[str]()
    for (group, name), entries in groupby(inventory.objects, lambda entry: entry[:2]):
        for at, thing in enumerate(_with_rows([entry[2] for entry in entries])):
            first_group, first_name, first_at = homes.setdefault(id(thing), (group, name, at))
            if (first_name, first_at) != (name, at):
                pairs.append((first_name, first_at, name, at))
                names = (group, name), (first_group, first_name)
                params |= {each for of, each in names if of == PARAMS and first_name != name}
    return Sharing(tuple(pairs), frozenset(params))


def _with_rows(things: list[Any]) -> Iterator[Any]:
    """An inventory takes a large table as a whole, so its rows are looked for here."""
    seen = set(map(id, things))
    for thing in things:
        if not isinstance(thing, _WITHOUT_IDENTITY):
            yield thing
        if type(thing) in _TABLES:
            items = thing.values() if type(thing) is dict else thing
            for row in items if _TABLES & set(map(type, items)) else ():
                if type(row) in _TABLES and id(row) not in seen:
                    seen.add(id(row))
                    things.append(row)
                elif type(row) in _TABLES and type(row) is not tuple:
                    yield row


def values_key(model: Model, values: list[Any]) -> Hashable:
    """Of these values and all that they reach, caches included."""
    return _key(_WithCaches(model, values), set())


def _key(inventory: Inventory, left_out: set[int]) -> Hashable:
    data = [digest for it, digest in inventory.digests.values() if id(it) not in left_out]
    code = [(function.__code__, function.__code__.co_filename) for function in inventory.functions]
    # `is` tells apart objects that no digest does.
    markers = [
        thing
        for it, thing in inventory.foreign
        if _goes_by_identity(type(thing)) and id(it) not in left_out
    ]
    # Two caches of one function may hold different answers.
    markers += [it for _, _, it in inventory.objects if type(it) is functools._lru_cache_wrapper]
    return tuple(data), tuple(code), tuple(inventory.classes), tuple(markers)


def _goes_by_identity(kind: Any) -> bool:
    return kind.__hash__ is object.__hash__


class _WithCaches(Part):
    def _open(self, value: Any, reference: Reference) -> tuple[bytes, Iterable[Any]]:
        if isinstance(value, defaultdict):
            return b"", (value.default_factory, dict(value))
        known, unwatched = len(self.caches), len(self.unwatched)
        mark, parts = super()._open(value, reference)
        parts = *parts, *self.unwatched[unwatched:]
        if len(self.caches) > known:
            return mark, (*parts, getattr(value, "__dict__", None))
        return mark, parts
