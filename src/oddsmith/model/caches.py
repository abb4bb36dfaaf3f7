"""Lists the entries of a `functools.cache` or `lru_cache`."""

import gc
from itertools import islice
from typing import Any


def entries_of(
    cache: Any, last: int | None = None
) -> list[tuple[tuple[Any, ...], dict[str, Any], Any]]:
    """The arguments, keywords and result of each cached call, or of the `last` few.

    Python has no way to list them, so the cache's dict is found through the garbage collector.
    """
    dicts = [each for each in gc.get_referents(cache) if type(each) is dict]
    keys = [*islice(reversed([each for each in dicts if each is not vars(cache)][-1]), last)][::-1]
    calls = [_call_of(key, cache.cache_parameters()["typed"]) for key in keys]
    return [(values, named, cache(*values, **named)) for values, named in calls]


def _call_of(key: Any, is_typed: bool) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The arguments and keywords that a cache key was made from.

    A key is either a lone argument or a tuple. The tuple holds the positional arguments, then a
    marker and each keyword's name and value, and then the types of all arguments if `is_typed`.
    """
    if type(key) is not tuple:
        return (key,), {}
    marker = next((at for at, each in enumerate(key) if type(each) is object), None)
    if marker is None:
        return key[: len(key) // (1 + is_typed)], {}
    named = (len(key) - 1 - marker * (1 + is_typed)) // (2 + is_typed)
    pairs = key[marker + 1 :][: 2 * named]
    return key[:marker], dict(zip(pairs[::2], pairs[1::2], strict=True))
