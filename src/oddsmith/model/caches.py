"""What a function under `functools.cache` or `lru_cache` holds."""

import gc
from itertools import islice
from typing import Any


def entries_of(
    cache: Any, last: int | None = None
) -> list[tuple[tuple[Any, ...], dict[str, Any], Any]]:
    """The arguments, the keywords and the answer of each call, or of the last so many.

    Python offers no way to list them, but the garbage collector has to see their dict.
    """
    dicts = [each for each in gc.get_referents(cache) if type(each) is dict]
    keys = [*islice(reversed([each for each in dicts if each is not vars(cache)][-1]), last)][::-1]
    calls = [_call_of(key, cache.cache_parameters()["typed"]) for key in keys]
    return [(values, named, cache(*values, **named)) for values, named in calls]


def _call_of(key: Any, is_typed: bool) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """A key is a lone argument, or else: arguments, a marker, names and values, and all types."""
    if type(key) is not tuple:
        return (key,), {}
    marker = next((at for at, each in enumerate(key) if type(each) is object), None)
    if marker is None:
        return key[: len(key) // (1 + is_typed)], {}
    named = (len(key) - 1 - marker * (1 + is_typed)) // (2 + is_typed)
    pairs = key[marker + 1 :][: 2 * named]
    return key[:marker], dict(zip(pairs[::2], pairs[1::2], strict=True))
