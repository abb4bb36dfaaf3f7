"""What `collections.Counter` adds to a dict or changes in it, with CPython's order of keys."""

from collections import Counter
from collections.abc import Callable, Iterator
from operator import index
from typing import Any

from oddsmith.compiler.core.intrinsics import require

Counts = Counter[Any]


def tally(counter: dict[Any, Any], key: Any, amount: Any) -> None:
    """Add to a count. Compiled code has a rule for this, which looks the key up only once."""
    counter[key] = counter.get(key, 0) + amount


def update(counter: Counts, iterable: Any = None, /) -> None:
    if isinstance(iterable, dict):
        was_empty = len(counter) == 0
        for key, count in iterable.items():
            if was_empty:  # copied rather than added to 0, so that True stays True
                counter[key] = count
            else:
                counter[key] = count + counter[key]
    elif iterable is not None:
        for key in iterable:
            tally(counter, key, 1)


def subtract(counter: Counts, iterable: Any = None, /) -> None:
    if isinstance(iterable, dict):
        for key, count in iterable.items():
            counter[key] = counter[key] - count
    elif iterable is not None:
        for key in iterable:
            tally(counter, key, -1)


def _count_of(entry: tuple[Any, int]) -> int:
    return entry[1]


def most_common(counter: Counts, n: int | None = None) -> list[tuple[Any, int]]:
    if n is None:
        return sorted(counter.items(), key=_count_of, reverse=True)
    if n == 1:
        return [max(counter.items(), key=_count_of)] if counter else []
    # CPython selects with a heap, which agrees with sorting if the counts are totally ordered.
    for count in counter.values():
        require(isinstance(count, (int, float)) and count == count, "ranks counts with no order")
    return sorted(counter.items(), key=_count_of, reverse=True)[: max(index(n), 0)]


def elements(counter: Counts) -> Iterator[Any]:
    return (key for key, count in counter.items() for _ in range(count))


def total(counter: Counts) -> int:
    return sum(counter.values())


def copy(counter: Counts) -> Counts:
    result: Counts = Counter()
    for key, count in counter.items():
        result[key] = count
    return result


def delete(counter: Counts, key: Any) -> None:
    counter.pop(key, None)


def _require_counter(other: Counts) -> None:
    require(
        isinstance(other, Counter),
        "combines a Counter with something else; make a Counter of that too",
    )


def _put_positive(counter: Counts, key: Any, count: int) -> None:
    if count > 0:
        counter[key] = count


def _put_rest(result: Counts, counter: Counts, other: Counts) -> Counts:
    """Add the positive counts of the keys that only `other` has."""
    for key, count in other.items():
        if key not in counter:
            _put_positive(result, key, count)
    return result


def add(counter: Counts, other: Counts) -> Counts:
    _require_counter(other)
    result: Counts = Counter()
    for key, count in counter.items():
        _put_positive(result, key, count + other[key])
    return _put_rest(result, counter, other)


def difference(counter: Counts, other: Counts) -> Counts:
    _require_counter(other)
    result: Counts = Counter()
    for key, count in counter.items():
        _put_positive(result, key, count - other[key])
    for key, count in other.items():
        if count < 0 and key not in counter:
            result[key] = -count
    return result


def union(counter: Counts, other: Counts) -> Counts:
    _require_counter(other)
    result: Counts = Counter()
    for key, count in counter.items():
        _put_positive(result, key, max(count, other[key]))
    return _put_rest(result, counter, other)


def intersection(counter: Counts, other: Counts) -> Counts:
    _require_counter(other)
    result: Counts = Counter()
    for key, count in counter.items():
        _put_positive(result, key, min(other[key], count))
    return result


def positive(counter: Counts) -> Counts:
    result: Counts = Counter()
    for key, count in counter.items():
        _put_positive(result, key, count)
    return result


def negative(counter: Counts) -> Counts:
    result: Counts = Counter()
    for key, count in counter.items():
        _put_positive(result, key, -count)
    return result


def _prune(counter: Counts) -> Counts:
    for key in [key for key, count in counter.items() if not count > 0]:
        counter.pop(key, None)
    return counter


def add_in_place(counter: Counts, other: Counts) -> Counts:
    for key, count in other.items():
        tally(counter, key, count)
    return _prune(counter)


def difference_in_place(counter: Counts, other: Counts) -> Counts:
    for key, count in other.items():
        tally(counter, key, -count)
    return _prune(counter)


def union_in_place(counter: Counts, other: Counts) -> Counts:
    for key, count in other.items():
        if count > counter[key]:
            counter[key] = count
    return _prune(counter)


def intersection_in_place(counter: Counts, other: Counts) -> Counts:
    for key, count in counter.items():
        counter[key] = min(count, other[key])
    return _prune(counter)


def _holds_for_all(counter: Counts, other: Counts, or_less: bool) -> bool:
    """Whether every count equals the other's, or is less if that is allowed."""
    _require_counter(other)
    for key, count in counter.items():
        if not (count <= other[key] if or_less else count == other[key]):
            return False
    for key, count in other.items():
        if not (count >= 0 if or_less else count == 0) and key not in counter:
            return False
    return True


def equal(counter: Counts, other: Counts) -> bool:
    return _holds_for_all(counter, other, False)


def unequal(counter: Counts, other: Counts) -> bool:
    return not equal(counter, other)


def subset(counter: Counts, other: Counts) -> bool:
    return _holds_for_all(counter, other, True)


def proper_subset(counter: Counts, other: Counts) -> bool:
    return subset(counter, other) and not equal(counter, other)


def superset(counter: Counts, other: Counts) -> bool:
    _require_counter(other)
    return subset(other, counter)


def proper_superset(counter: Counts, other: Counts) -> bool:
    return superset(counter, other) and not equal(counter, other)


METHODS: dict[str, Callable[..., Any]] = {
    "copy": copy,
    "elements": elements,
    "most_common": most_common,
    "subtract": subtract,
    "total": total,
    "update": update,
    "__add__": add,
    "__and__": intersection,
    "__delitem__": delete,
    "__eq__": equal,
    "__ge__": superset,
    "__gt__": proper_superset,
    "__iadd__": add_in_place,
    "__iand__": intersection_in_place,
    "__ior__": union_in_place,
    "__isub__": difference_in_place,
    "__le__": subset,
    "__lt__": proper_subset,
    "__ne__": unequal,
    "__neg__": negative,
    "__or__": union,
    "__pos__": positive,
    "__sub__": difference,
}
