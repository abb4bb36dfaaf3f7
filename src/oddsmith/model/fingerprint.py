"""Cache keys that change whenever a model's code or data does. They are valid in one process."""

import functools
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from enum import Enum
from itertools import groupby
from numbers import Number
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, TypeVar

from oddsmith.model.bytecode import Reference
from oddsmith.model.inventory import PARAMS, Inventory, PartialInventory
from oddsmith.model.model import Model
from oddsmith.sampling.discrete import Discrete

_Value = TypeVar("_Value")

_TABLES = {list, tuple, dict, set}
_WITHOUT_IDENTITY = (tuple, FunctionType, type, ModuleType, CodeType, Enum, Number, Discrete)


class BoundedCache(OrderedDict[Hashable, _Value]):
    """A cache of at most `most` entries, which drops the oldest first."""

    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most

    def keep(self, key: Hashable, value: _Value) -> None:
        self[key] = value
        if len(self) > self._most:
            self.popitem(last=False)


def model_key(inventory: Inventory, passed_params: Collection[str] = ()) -> Hashable:
    """A key that two models share only if compiled code would find the same code and data in both.

    `passed_params` names parameters that the program receives at run time, whose values are left
    out. The current contents of caches count, because the compiler copies what the first trials put
    in them.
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
    """Which of a model's names and items refer to the same object, as `is` and `deepcopy` show."""

    pairs: tuple[tuple[str, int, str, int], ...]  # twice a name and the object's position under it
    params: frozenset[str]  # the parameters among those names


def sharing(inventory: Inventory) -> Sharing:
    homes, pairs, params = dict[int, tuple[str, str, int]](), [], set[str]()
    # A parameter and the model may reach the same methods, and so their attributes, if any.
    unset = {id(vars(function)) for function in inventory.functions if not vars(function)}
    for (group, name), entries in groupby(inventory.objects, lambda entry: entry[:2]):
        things = [thing for _, _, thing in entries if id(thing) not in unset]
        for at, thing in enumerate(_with_rows(things)):
            first_group, first_name, first_at = homes.setdefault(id(thing), (group, name, at))
            if (first_name, first_at) != (name, at):
                pairs.append((first_name, first_at, name, at))
                names = (group, name), (first_group, first_name)
                params |= {each for of, each in names if of == PARAMS and first_name != name}
    return Sharing(tuple(pairs), frozenset(params))


def _with_rows(things: list[Any]) -> Iterator[Any]:
    """The objects whose identity matters, and the rows of tables among them.

    An inventory digests a large table as a whole, and so does not list its rows.
    """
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
    """A key of these values and everything that they reach, including the contents of caches."""
    return _key(_WithCaches(model, values), set())


def _key(inventory: Inventory, left_out: set[int]) -> Hashable:
    data = [digest for it, digest in inventory.digests.values() if id(it) not in left_out]
    code = [(function.__code__, function.__code__.co_filename) for function in inventory.functions]
    # Objects with equal digests may still differ under `is`, so the key holds them too.
    markers = [
        thing
        for it, thing in inventory.foreign
        if _is_hashed_by_identity(type(thing)) and id(it) not in left_out
    ]
    # Two caches of one function may hold different answers.
    markers += [it for _, _, it in inventory.objects if type(it) is functools._lru_cache_wrapper]
    return tuple(data), tuple(code), tuple(inventory.classes), tuple(markers)


def _is_hashed_by_identity(kind: Any) -> bool:
    return kind.__hash__ is object.__hash__


class _WithCaches(PartialInventory):
    def _open(self, value: Any, reference: Reference) -> tuple[bytes, Iterable[Any]]:
        if isinstance(value, defaultdict):
            return b"", (value.default_factory, dict(value))
        known, unwatched = len(self.caches), len(self.unwatched)
        mark, parts = super()._open(value, reference)
        parts = *parts, *self.unwatched[unwatched:]
        if len(self.caches) > known:
            return mark, (*parts, getattr(value, "__dict__", None))
        return mark, parts
