"""Builtins and draws, written in Python for the machine to run, so that it can pause inside them.

Python never runs these functions, since they call the machine's own operations.
"""

import operator
from collections import Counter
from enum import Enum, auto
from typing import Any

from oddsmith.solver.machine import intrinsics as machine


class _Missing(Enum):
    DEFAULT = auto()
    ITEM = auto()


def trial(function: Any, finish: Any) -> Any:
    return finish(function())


# Functions that take their items in any order. Draws that are not yet revealed are left to the
# last, so that they can be pooled.


def _fold(step: Any, state: Any, items: Any, is_sum: bool = False) -> Any:
    held, kind, has_forked = list[Any](), None, False
    for item in items:
        kind = machine.commuting_kind(item, kind, is_sum)
        has_forked = has_forked or machine.was_interrupted()  # held draws would keep rows apart
        if not has_forked and machine.is_undrawn(item):
            held.append(item)
        else:
            state = step(state, machine.revealed(item))
    for item in machine.pooled(held):
        state = step(state, machine.revealed(item))
    return state


def total(items: Any, start: Any = 0) -> Any:
    machine.commuting_kind(start, None, True)
    return _fold(operator.add, machine.revealed(start), items, True)


def greatest(items: Any) -> Any:
    return _only(_fold(_greater, [], items))


def least(items: Any) -> Any:
    return _only(_fold(_lesser, [], items))


def _only(found: list[Any]) -> Any:
    return found[0] if found else max(found)  # which raises Python's own error


def _greater(best: list[Any], item: Any) -> list[Any]:
    return [max(best[0], item) if best else item]


def _lesser(best: list[Any], item: Any) -> list[Any]:
    return [min(best[0], item) if best else item]


def in_order(items: Any, *, reverse: bool = False) -> Any:
    kept = machine.sorted_by_value(_fold(machine.inserted, [], items))
    return kept[::-1] if reverse else kept


def counted(items: Any) -> Any:
    return machine.disordered(Counter, _fold(machine.inserted, [], items))


def different(items: Any) -> Any:
    return machine.disordered(set, _fold(machine.inserted_once, [], items))


def count(items: Any, value: Any) -> Any:
    value, found = machine.revealed(value), 0
    for item in machine.pooled(items[:]):
        found = found + machine.revealed(bool(item == value))
    return found


def contains(items: Any, value: Any) -> Any:
    return count(items, value) > 0


def any_in_list(items: Any) -> Any:
    return total([bool(item) for item in items]) > 0


def all_in_list(items: Any) -> Any:
    return total([not item for item in items]) == 0


def out_of_order(container: Any, items: Any, stand_ins: Any) -> Any:
    for item in stand_ins:
        machine.check_unchanged(container, items)
        yield item


# Functions that take their items in order


def total_in_order(items: Any, start: Any = 0) -> Any:
    items = iter(items)
    for item in items:
        after = start + item
        if machine.COMPENSATES and machine.is_rounded(start, item, after):
            return machine.computed(sum, [item, *items], start)
        start = after
    return start


def product(items: Any, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


def best(is_better: Any, items: Any, key: Any) -> Any:
    """`max` or `min`."""
    found = list[Any]()
    for item in items:
        value = item if key is None else key(item)
        if not found or is_better(value, found[1]):
            found = [item, value]
    return _only(found)


def any_of(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def all_of(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def by_key(items: Any, *, key: Any, reverse: bool = False) -> Any:
    items = list(items)
    return [items[at] for at in machine.ranking([key(item) for item in items], reverse)]


def sort(items: list[Any], **options: Any) -> None:
    """Like Python, this shows an empty list to the key."""
    taken = items[:]
    items.clear()
    try:
        taken = sorted(taken, **options)
        if items:
            raise ValueError("list modified during sort")
    finally:
        items[:] = taken


def index(items: Any, value: Any) -> int:
    for at, item in enumerate(items):
        if machine.is_same_object(item, value) or item == value:
            return at
    raise ValueError("the item is not in the list")


def has(items: Any, value: Any) -> bool:
    return any_of(machine.is_same_object(item, value) or item == value for item in items)


def remove(items: list[Any], value: Any) -> None:
    del items[items.index(value)]


def extend(items: Any, more: Any) -> None:
    for item in more:
        items.append(item)


def extended(items: Any, more: Any) -> Any:
    items.extend(more)
    return items


def add_all(items: set[Any], more: Any) -> None:
    for item in more:
        items.add(item)


def collected(items: set[Any], more: Any) -> Any:
    add_all(items, more)
    return items


def count_all(counts: Any, more: Any) -> None:
    for item in more:
        counts[item] = counts.get(item, 0) + 1


def with_list(function: Any, args: tuple[Any, ...], at: int, keywords: Any) -> Any:
    """Make a call that uses up one of its arguments at once."""
    extend(items := list[Any](), args[at])
    return machine.applied(function, (*args[:at], items, *args[at + 1 :]), keywords)


def first(generator: Any, default: Any = _Missing.DEFAULT) -> Any:
    for item in generator:
        return item
    if default is _Missing.DEFAULT:
        raise machine.stop_of(generator)
    return default


def numbered(iterator: Any, start: int = 0) -> Any:
    for item in iterator:
        yield start, item
        start += 1


def zipped(iterators: Any) -> Any:
    for item in iterators[0]:
        items = [item]
        for other in iterators[1:]:
            items.append(first(other, _Missing.ITEM))
            if items[-1] is _Missing.ITEM:
                return
        yield tuple(items)


def start_zip(*iterables: Any) -> Any:
    return zipped([iter(each) for each in iterables])


def start_enumerate(iterable: Any, start: int = 0) -> Any:
    return numbered(iter(iterable), start)


def start_map(function: Any, items: Any) -> Any:
    return (function(item) for item in items)


def start_filter(function: Any, items: Any) -> Any:
    return (item for item in items if (function or bool)(item))


def start_chain(*iterables: Any) -> Any:
    return (item for each in iterables for item in each)


def count_up(start: Any = 0, step: Any = 1) -> Any:
    while True:
        yield start
        start += step


def cycle(items: tuple[Any, ...]) -> Any:
    while items:
        for item in items:  # noqa: UP028
            yield item


def start_islice(items: Any, stop: int) -> Any:
    return (item for _, item in zip(range(stop), items, strict=False))


# Objects


def construct(cls: Any, args: Any, keywords: Any) -> Any:
    made = object.__new__(cls)
    if machine.applied(cls.__init__, (made, *args), keywords) is not None:
        raise TypeError("__init__() should return None")
    return made


def truth_of(method: Any, *args: Any) -> bool:
    return bool(method(*args))


# Draws


def choice(rng: Any, items: Any) -> Any:
    return items[rng.below(len(items))]


def choices(
    rng: Any, population: Any, weights: Any = None, *, cum_weights: Any = None, k: int = 1
) -> Any:
    places, weights = range(len(population)), None if weights is None else list(weights)
    return [population[machine.drawn(machine.pick, places, weights, cum_weights)] for _ in range(k)]


def sample(rng: Any, population: Any, k: int) -> Any:
    rng.shuffle(cards := list(population))
    return cards[:k]


def swap_down(rng: Any, items: list[Any]) -> None:
    for last in range(len(items) - 1, 0, -1):
        other = rng.below(last + 1)
        items[last], items[other] = items[other], items[last]
