"""Twins of the builtins that use up a generator, written so that they can pause with it."""

import math
import sys
from bisect import insort
from typing import Any

from oddsmith.solver.states.shuffles import dealt

_COMPENSATES = sys.version_info >= (3, 12)  # whether `sum` keeps what adding floats rounds away


def _sum(items: Any) -> Any:
    total: Any = 0
    items = dealt(items)
    for item in items:
        after = total + item
        is_float = _COMPENSATES and type(after) is float
        if is_float and (after - total != item or after - item != total):
            return sum([item, *items], total)
        total = after
    return total


def _product(items: Any) -> Any:
    total = 1
    for item in dealt(items):
        total = total * item
    return total


def _max(items: Any) -> Any:
    best: list[Any] = []
    for item in dealt(items):
        best = [max([*best, item])]
    return max(best)


def _min(items: Any) -> Any:
    best: list[Any] = []
    for item in dealt(items):
        best = [min([*best, item])]
    return min(best)


def _any(items: Any) -> bool:
    for item in dealt(items):  # noqa: SIM110
        if item:
            return True
    return False


def _all(items: Any) -> bool:
    for item in dealt(items):  # noqa: SIM110
        if not item:
            return False
    return True


def _set(items: Any) -> set[Any]:
    kept = set()
    for item in dealt(items):
        kept.add(item)
    return kept


def _sorted(items: Any, reverse: bool = False) -> list[Any]:
    """Ints are kept in order as they come, so that the order of their coming is forgotten."""
    kept: list[Any] = []
    items = dealt(items)
    for item in items:
        if type(item) is not int:
            return sorted([*kept, item, *items], reverse=reverse)
        insort(kept, item)
    return sorted(kept, reverse=reverse)


# By the builtin's id, as not all that can be called can be hashed, and the keywords given to it.
TWINS: dict[tuple[Any, ...], Any] = {
    (id(sum),): _sum,
    (id(math.prod),): _product,
    (id(max),): _max,
    (id(min),): _min,
    (id(any),): _any,
    (id(all),): _all,
    (id(set),): _set,
    (id(sorted),): _sorted,
    (id(sorted), "reverse"): _sorted,
}
