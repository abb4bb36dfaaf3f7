"""Tells whether a model may use NumPy's numbers, so that other models skip the overflow checks."""

import sys
from collections.abc import Iterable
from types import BuiltinFunctionType, ModuleType
from typing import Any

import numpy as np

from oddsmith.model.bytecode import Reference
from oddsmith.model.inventory import Inventory
from oddsmith.model.model import Model
from oddsmith.model.patching import Slot, StandIn
from oddsmith.sampling.discrete import Discrete

_WITHOUT_NUMPY = {"oddsmith", *sys.stdlib_module_names}  # any other library may return an array
_GIVING_ARRAYS = {"sample", "counts", "chances"}  # attributes of oddsmith's own tables


class NumpyUse(Inventory):
    """An inventory that also finds `may_use_numpy`, to save a second walk of the data."""

    def __init__(self, model: Model) -> None:
        self._has_arrays = self._has_tables = False
        super().__init__(model)
        packages = {_package(thing) for _, thing in self.foreign}
        has_tables = self._has_tables or "oddsmith" in packages
        # The globals by which the model calls functions written in C.
        self.imported_builtins = [
            Slot(function.__globals__, name)
            for function in (self.functions if "numpy" in packages else ())
            for name in self.names & function.__globals__.keys()
            if isinstance(function.__globals__[name], BuiltinFunctionType | StandIn)
        ]
        self.may_use_numpy = bool(
            self._has_arrays
            or packages - _WITHOUT_NUMPY
            or (has_tables and self.names & _GIVING_ARRAYS)
        )

    def _open(self, value: Any, reference: Reference) -> tuple[bytes, Iterable[Any]]:
        self._has_arrays |= isinstance(value, (np.ndarray, np.generic))
        self._has_tables |= isinstance(value, Discrete)
        return super()._open(value, reference)


def _package(thing: Any) -> str:
    if isinstance(thing, ModuleType):
        return thing.__name__.partition(".")[0]
    owner = getattr(thing, "__self__", None)  # a method of a type that is written in C
    module = (
        getattr(thing, "__module__", None) or type(thing if owner is None else owner).__module__
    )
    return str(module).partition(".")[0]
