"""Keys for what is kept from one run to the next, which must never serve yesterday's data."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import Any

from oddsmith.model.bytecode import Reference
from oddsmith.model.inventory import PARAMS, Inventory
from oddsmith.model.model import Model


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
    return _key(inventory, passed), values_key(inventory.model, [*inventory.classes, *caches])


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
    aliases = tuple(inventory.aliases)
    return tuple(data), tuple(code), tuple(inventory.classes), tuple(markers), aliases


def _goes_by_identity(kind: Any) -> bool:
    return kind.__hash__ is object.__hash__


class _WithCaches(Inventory):
    def __init__(self, model: Model, values: list[Any]) -> None:
        self._values = values
        super().__init__(model)

    def _roots(self) -> Iterator[tuple[str, str, Any]]:
        yield "", "", self._values

    def _open(self, value: Any, reference: Reference) -> tuple[bytes, Iterable[Any]]:
        if isinstance(value, defaultdict):
            return b"", (value.default_factory, dict(value))
        known = len(self.caches)
        mark, parts = super()._open(value, reference)
        if len(self.caches) > known:
            return mark, (*parts, getattr(value, "__dict__", None))
        return mark, parts
