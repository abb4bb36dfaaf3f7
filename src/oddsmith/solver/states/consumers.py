"""Python versions of the builtins that consume a generator, so that they can pause with it."""

import math
import sys
from bisect import insort
from typing import Any

from oddsmith.solver.states.shuffles import dealt

_COMPENSATES = sys.version_info >= (3, 12)  # whether `sum` uses compensated summation for floats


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
    """Inserts ints in sorted order as they come, so that their order of arrival leaves no trace."""
    kept: list[Any] = []
    items = dealt(items)
    for item in items:
        if type(item) is not int:
            return sorted([*kept, item, *items], reverse=reverse)
        insort(kept, item)
    return sorted(kept, reverse=reverse)


# Keyed by the builtin's id, since some callables are unhashable, and by the call's keywords.
PAUSABLE: dict[tuple[Any, ...], Any] = {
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
