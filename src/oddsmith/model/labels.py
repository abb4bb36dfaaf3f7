"""Labels: outcomes that are strings or members of an enum.

Among a trial's numbers, a label is a hash of its name. So every process gives it the same number
without any list of labels, and a trial that gave the number tells which label it stands for.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple, TypeVar

from oddsmith.errors import InputError, suggestion

Figure = TypeVar("Figure")

# The hash multiplies as FNV-1a does, by a factor that fills the top 52 bits, which are kept.
BASIS, PRIME, DROPPED_BITS = 0xCBF29CE484222325, 0x9E3779B97F4A7C15, 12


class Label(NamedTuple):
    """A label, or a member of an `IntEnum`, with the number that stands for it."""

    number: float
    name: str
    key: Any  # as the model returns it; after loading, its name or its int

    @classmethod
    def of(cls, key: Any) -> "Label":
        name = name_of(key)
        if isinstance(key, int | float):
            return cls(float(key), name, key)
        return cls(number_of(name), name, key if isinstance(key, Enum) else name)


def is_label(value: object) -> bool:
    """An `IntEnum` is not one: it is a number, which also has a name."""
    return isinstance(value, str | Enum) and not isinstance(value, int | float)


def name_of(key: object) -> str:
    return str(key.name if isinstance(key, Enum) and key.name else key)


@lru_cache(maxsize=8192)
def number_of(name: str) -> float:
    total = BASIS
    for character in name:
        total = (total ^ ord(character)) * PRIME % 2**64
    return float(total >> DROPPED_BITS)


def in_order(enum: type[Enum] | None, commonest_first: Iterable[Any]) -> tuple[Label, ...]:
    """Every member of `enum` as it is defined, and then any other labels that came up."""
    labels = map(Label.of, (*(enum or ()), *commonest_first))
    unique = dict[float, Label]()
    return tuple(it for it in labels if unique.setdefault(it.number, it) is it)


def find(labels: Iterable[Label], wanted: object) -> Label | None:
    """The label that `wanted` is, names, or is the value of."""
    for each in labels:
        if name_of(wanted) == each.name or wanted in (each.key, getattr(each.key, "value", each)):
            return each
    return None


def number_among(labels: Sequence[Label], wanted: Any, output: str, is_label: bool) -> Any:
    """The number of a label or an outcome that the user asks about."""
    if found := find(labels, wanted):
        return found.number
    if isinstance(wanted, Real) and math.isfinite(wanted) and not is_label:
        return wanted
    if not labels:
        raise InputError(f"outcome is {wanted!r}, but must be a finite number.")
    names = [each.name for each in labels]
    is_mistyped = name_of(wanted).strip().casefold() in map(str.casefold, names)
    # A string that never came up has the chance 0, but an enum lists all its members.
    if is_mistyped or not isinstance(wanted, str) or isinstance(labels[0].key, Enum | int):
        advice = suggestion(name_of(wanted), names)
        raise InputError(f"{output} has no label {wanted!r}. {advice}")
    return number_of(wanted)


class ByLabel(Mapping[Any, Figure]):
    """Maps labels to their counts or chances. A member of an enum is also found by its name."""

    exact = True  # as a histogram: it has no bins

    def __init__(self, labels: Iterable[Label], figures: Mapping[Any, Figure]) -> None:
        """`figures` are by the labels' numbers."""
        self._figures = {each: figures[each.number] for each in labels if each.number in figures}
        self._by_key = {label.key: figure for label, figure in self._figures.items()}

    def __getitem__(self, key: Any) -> Figure:
        label = None if key in self._by_key else find(self._figures, key)
        return self._by_key[label.key if label else key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._by_key)

    def __len__(self) -> int:
        return len(self._by_key)

    def __repr__(self) -> str:
        return repr(self._by_key)


def not_a_number(output: str, labels: Sequence[Label]) -> InputError:
    return InputError(
        f"{output} is a label, so it has no mean or order. Ask for a chance instead, as in "
        f".chance({labels[0].name!r})."
    )
