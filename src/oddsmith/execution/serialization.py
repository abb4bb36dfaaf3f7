"""Pickles a run's models for another process, with the user's code as it is in memory."""

import functools
import io
import marshal
import sys
from contextlib import ExitStack
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from oddsmith.execution.model_set import ModelSet
from oddsmith.model.identity import StableInventory
from oddsmith.model.inventory import Inventory


def pack(model_set: ModelSet) -> bytes:
    """A pickle of the interpreters, and of the modules that an import inside a model must find."""
    inventories: list[Inventory] = [purity.inventory for purity in model_set.purities]
    # A stable inventory also finds the functions behind decorators.
    inventories += [StableInventory(each.model) for each in model_set.interpreters]
    own = {name for inventory in inventories for name in inventory.modules}
    with ExitStack() as registered:
        for name in own - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            registered.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        references = [each for inventory in inventories for each in inventory.references]
        modules = {
            each.__name__: each
            for reference in references
            for each in (reference.value, *reference.through)
            if isinstance(each, ModuleType) and each.__name__ in own
        }
        _Pickler(file := io.BytesIO(), inventories, own).dump((model_set.interpreters, modules))
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Also pickles the user's cached functions by value, where cloudpickle would use their names.

    If the code only uses a module's attributes, only the attributes that it names are sent, since
    the others may hold a lock or a connection.
    """

    def __init__(self, file: io.BytesIO, inventories: list[Inventory], modules: set[str]) -> None:
        super().__init__(file)
        self._own = [each for inventory in inventories for each in inventory.functions]
        self._trimmed = modules.difference(*(each.whole_modules for each in inventories))
        self._named = {"__file__", "__path__", "__getattr__"}.union(
            *(each.names for each in inventories)
        )

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType) and value.__name__ in self._trimmed:
            kept = {name: each for name, each in vars(value).items() if name in self._named}
            return ModuleType, (value.__name__,), kept
        if isinstance(value, functools._lru_cache_wrapper) and value.__wrapped__ in self._own:
            return _cached, (value.__wrapped__, value.cache_parameters())
        if type(value) is functools.cached_property:  # which holds a lock in Python 3.11
            return _lazy, (value.func, value.attrname)
        # Cloudpickle drops the file name, by which variance reduction finds a draw's line.
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def _lazy(function: Any, name: str | None) -> Any:
    lazy = functools.cached_property(function)
    lazy.attrname = name
    return lazy


def _cached(function: Any, options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)
