"""Python functions for the syntax that no builtin and no function of `operator` covers.

The solver calls these, and the compiler has a rule for each.
"""

import importlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any


def build_tuple(*items: Any) -> tuple[Any, ...]:
    return items


def build_list(*items: Any) -> list[Any]:
    return list(items)


def build_set(*items: Any) -> set[Any]:
    return set(items)


def build_dict(*keys_and_values: Any) -> dict[Any, Any]:
    return dict(zip(keys_and_values[::2], keys_and_values[1::2], strict=True))


def build_text(*pieces: str) -> str:
    return "".join(pieces)


def joined(first: tuple[Any, ...], more: Iterable[Any]) -> tuple[Any, ...]:
    """A step of `(a, *b)` or `f(a, *b)`.

    Python builds these in a list, but the compiler would give all items of a list one kind.
    """
    return (*first, *more)


def iterate(values: Iterable[Any]) -> Iterator[Any]:
    """`iter`, for a loop or a comprehension. Nothing else can hold the resulting iterator."""
    return iter(values)


def unpack(values: Iterable[Any], count: int) -> tuple[Any, ...]:
    if len(items := tuple(islice(values, count + 1))) != count:
        raise ValueError(f"expected {count} values to unpack")
    return items


def unpack_starred(values: Iterable[Any], before: int, after: int) -> tuple[Any, ...]:
    """The items for `a, *b, c = values`, with a list in the middle."""
    items = list(values)
    if (end := len(items) - after) < before:
        raise ValueError(f"expected at least {before + after} values to unpack")
    return *items[:before], items[before:end], *items[end:]


def imported(name: str, level: int, package: str | None, is_from: bool) -> Any:
    """The module that an import statement gives. `from` then takes attributes of it."""
    module = importlib.import_module("." * level + name, package)
    return module if is_from else importlib.import_module(name.partition(".")[0])


def is_sequence(subject: Any) -> bool:
    """For a pattern such as `case [a, b]`."""
    return isinstance(subject, Sequence) and not isinstance(subject, str | bytes | bytearray)


def is_mapping(subject: Any) -> bool:
    return isinstance(subject, Mapping)


def match_keys(subject: Any, keys: tuple[Any, ...]) -> tuple[Any, ...] | None:
    """The values for a pattern such as `case {"hp": hp}`, or None."""
    return tuple(subject[key] for key in keys) if all(key in subject for key in keys) else None


def match_class(
    subject: Any, cls: type, positional: int, names: tuple[str, ...]
) -> tuple[Any, ...] | None:
    """The attributes for a pattern such as `case Card(rank, suit="S")`, or None."""
    if not isinstance(subject, cls):
        return None
    wanted = pattern_attributes(cls, positional, names)
    if not all(name is None or hasattr(subject, name) for name in wanted):
        return None
    return tuple(subject if name is None else getattr(subject, name) for name in wanted)


_MATCH_THEMSELVES = (bool, bytearray, bytes, dict, float, frozenset, int, list, set, str, tuple)


def pattern_attributes(cls: type, positional: int, names: tuple[str, ...]) -> list[str | None]:
    """The attributes that a class pattern matches. None is the subject, as in `case int(n)`."""
    order = getattr(cls, "__match_args__", (None,) if issubclass(cls, _MATCH_THEMSELVES) else ())
    if positional > len(order):
        raise TypeError(f"{cls.__name__}() accepts {len(order)} positional sub-patterns")
    return [*order[:positional], *names]
