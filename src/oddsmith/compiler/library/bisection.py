"""`bisect`, making the same comparisons in the same order as CPython."""

import bisect
from collections.abc import Callable
from operator import index
from typing import Any

from oddsmith.compiler.core.intrinsics import require

Key = Callable[[Any], Any] | None


def _search(items: Any, wanted: Any, lo: int, hi: int | None, key: Key, after_equals: bool) -> int:
    require(not isinstance(items, dict), "bisects a dict")
    low = index(lo)
    high = -1 if hi is None else index(hi)
    if low < 0:
        raise ValueError
    if high == -1:  # CPython's mark for "not given", even when it is given
        high = len(items)
    while low < high:
        middle = (low + high) >> 1
        probe = items[middle] if key is None else key(items[middle])
        if wanted < probe if after_equals else not probe < wanted:
            high = middle
        else:
            low = middle + 1
    return low


def _insert(items: Any, new: Any, lo: int, hi: int | None, key: Key, after_equals: bool) -> None:
    low, high = index(lo), None if hi is None else index(hi)  # checked before the key is called
    position = _search(items, new if key is None else key(new), low, high, key, after_equals)
    items.insert(position, new)


def bisect_left(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Key = None) -> int:
    return _search(a, x, lo, hi, key, False)


def bisect_right(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Key = None) -> int:
    return _search(a, x, lo, hi, key, True)


def insort_left(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Key = None) -> None:
    _insert(a, x, lo, hi, key, False)


def insort_right(a: Any, x: Any, lo: int = 0, hi: int | None = None, *, key: Key = None) -> None:
    _insert(a, x, lo, hi, key, True)


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    bisect.bisect_left: bisect_left,
    bisect.bisect_right: bisect_right,
    bisect.insort_left: insort_left,
    bisect.insort_right: insort_right,
}
