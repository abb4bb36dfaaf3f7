"""Records the call that produced a result, so that the result can be reproduced."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from oddsmith.model.model import Model
from oddsmith.model.places import short_path
from oddsmith.storage import provenance


class Recipe(NamedTuple):
    """The call that produced a result, and the versions of the software that ran it."""

    call: str  # as Python source
    models: tuple[str, ...]  # as on the command line, such as "game.py:spin"
    keywords: dict[str, Any]  # of the call, in JSON's types; any other value is its repr
    made_by: dict[str, str]

    @classmethod
    def of(cls, verb: str, models: Sequence[Model], **keywords: Any) -> "Recipe":
        """The recipe for `od.<verb>`. Keywords that are None, False or {} are left out."""
        given = {
            name: value
            for name, value in keywords.items()
            if value is not None and value is not False and (not isinstance(value, dict) or value)
        }
        names = [each.name if each.name.isidentifier() else "model" for each in models]
        arguments = [*names, *(f"{name}={source_of(value)}" for name, value in given.items())]
        places = tuple(map(_home, models))
        return cls(f"od.{verb}({', '.join(arguments)})", places, _plain(given), provenance())


def _home(model: Model) -> str:
    if described_in := getattr(model.function, "__file__", None):  # a slot machine's file
        return short_path(described_in)
    return f"{short_path(model.place.file)}:{model.name}"


def source_of(value: Any) -> str:
    """A value as Python source, as far as its `repr` allows."""
    if isinstance(value, np.ndarray):  # its repr would leave out digits and rows
        return f"np.array({value.tolist()!r}, {str(value.dtype)!r})"
    if type(value) is dict:
        return "{" + ", ".join(f"{key!r}: {source_of(each)}" for key, each in value.items()) + "}"
    try:
        return repr(value)
    except Exception:  # a parameter's broken repr must not end the run
        return "..."


def _plain(value: Any, depth: int = 8) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if type(value) in (str, bool, type(None)):
        return value
    if type(value) in (int, float) and abs(value) < 1e300:
        return value
    if depth and isinstance(value, list | tuple):
        return [_plain(each, depth - 1) for each in value]
    if depth and isinstance(value, Mapping):
        return {str(key): _plain(each, depth - 1) for key, each in value.items()}
    return source_of(value)
