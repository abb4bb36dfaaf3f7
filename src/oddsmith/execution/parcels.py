"""A run's models for another process: the user's code as it is in memory, not as it is on disk."""

import functools
import io
import marshal
import sys
from contextlib import ExitStack
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from oddsmith.execution.lineup import Lineup
from oddsmith.model.identity import Lasting


def pack(lineup: Lineup) -> bytes:
    """A pickle of the interpreters, and of the modules that an import inside a model must find."""
    inventories = [purity.inventory for purity in lineup.purities]
    inventories += [Lasting(each.model) for each in lineup.interpreters]  # sees behind decorators
    own = {name for inventory in inventories for name in inventory.modules}
    with ExitStack() as registered:
        for name in own - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            registered.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        modules = {
            each.__name__: each
            for inventory in inventories
            for reference in inventory.references
            for each in (reference.value, *reference.through)
            if isinstance(each, ModuleType) and each.__name__ in own
        }
        functions = [each for inventory in inventories for each in inventory.functions]
        _Pickler(file := io.BytesIO(), functions).dump((lineup.interpreters, modules))
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Sends the user's cached functions too, which would otherwise go by name."""

    def __init__(self, file: io.BytesIO, own: list[FunctionType]) -> None:
        super().__init__(file)
        self._own = own

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, functools._lru_cache_wrapper) and value.__wrapped__ in self._own:
            return _cached, (value.__wrapped__, value.cache_parameters())
        if type(value) is functools.cached_property:  # which holds a lock in Python 3.11
            return _lazy, (value.func, value.attrname)
        if isinstance(value, CodeType):  # cloudpickle drops the file's name, which schemes go by
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def _lazy(function: Any, name: str | None) -> Any:
    lazy = functools.cached_property(function)
    lazy.attrname = name
    return lazy


def _cached(function: Any, options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)
