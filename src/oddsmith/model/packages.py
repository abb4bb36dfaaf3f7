"""Digests of the installed packages that a model uses, whose code an inventory does not read."""

import hashlib
import sys
from collections.abc import Iterator, Sequence
from functools import _lru_cache_wrapper
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from oddsmith.model.inventory import Inventory
from oddsmith.model.places import in_library
from oddsmith.storage import digest_of

# These may be upgraded between two runs: they hold no game's rules.
_GENERAL = {"oddsmith", "numba", "numpy", "pandas", "scipy", "pydantic", "attr", "attrs"}
_NAMED = (type, FunctionType, BuiltinFunctionType, MethodType, _lru_cache_wrapper)
_LARGEST = 2**24  # bytes; a larger file is identified by its size alone


def package_digests(inventories: Sequence[Inventory]) -> dict[str, str]:
    """A digest of the files of each package that the models use, directly or indirectly."""
    things = [thing for each in inventories for _, thing in each.foreign]
    things += (base for each in inventories for cls in each.classes for base in cls.__mro__)
    digests: dict[str, str] = {}
    skipped = _GENERAL | sys.stdlib_module_names | {each.model.package for each in inventories}
    while names := {*map(_package_of, things)} - skipped:
        skipped, things = skipped | names, []
        for name in names:
            if files := sorted(_files_of(name)):
                digests[name] = hashlib.sha256(repr(files).encode()).hexdigest()
                parts = (it for key, it in [*sys.modules.items()] if key.partition(".")[0] == name)
                things += (each for part in parts for each in vars(part).values())
    return digests


def _package_of(thing: Any) -> str:
    if issubclass(type(thing), ModuleType):
        return str(vars(thing).get("__name__")).partition(".")[0]
    owner = thing if issubclass(type(thing), _NAMED) else type(thing)
    return str(owner.__module__).partition(".")[0]


def _files_of(package: str) -> Iterator[tuple[str, str | int | None]]:
    names = vars(sys.modules[package]) if package in sys.modules else {}
    for home in map(Path, filter(None, names.get("__path__") or [names.get("__file__")])):
        paths = [home, *home.rglob("*")] if in_library(str(home)) else []
        for path in (it for it in paths if it.is_file() and "__pycache__" not in it.parts):
            size = path.stat().st_size
            yield (
                path.relative_to(home).as_posix(),
                size if size > _LARGEST else digest_of(str(path)),
            )
