"""`itertools`, `functools.reduce`, `map` and `filter`.

The originals check their arguments and call `iter` when they are made. So most twins are plain
functions that return a generator, or a generator expression, which calls `iter` at once.

A generator differs from the originals in two ways, which are left to the compiler: it is finished
once it has raised or ended, and it turns a callback's StopIteration into a RuntimeError.
"""

# `yield from` would pass `close` on to the source, and the originals do not.
# ruff: noqa: B905, UP028

import functools
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from operator import index
from typing import Any

from oddsmith.compiler.core.intrinsics import require
from oddsmith.model.bytecode import MISSING
from oddsmith.model.reading.primitives import iterate

Function = Callable[..., Any]
Tuples = Iterator[tuple[Any, ...]]

_ENDLESS = sys.maxsize
_BATCHED_HAS_STRICT = sys.version_info >= (3, 13)


def map_(function: Function, /, *iterables: Iterable[Any]) -> Iterator[Any]:
    if len(iterables) == 0:
        raise TypeError
    if len(iterables) == 1:
        return (function(item) for item in iterables[0])
    return (function(*items) for items in zip(*iterables))


def filter_(function: Function | None, iterable: Iterable[Any], /) -> Iterator[Any]:
    return (item for item in iterable if (item if function is None else function(item)))


def filterfalse(function: Function | None, iterable: Iterable[Any], /) -> Iterator[Any]:
    return (item for item in iterable if not (item if function is None else function(item)))


def starmap(function: Function, iterable: Iterable[Any], /) -> Iterator[Any]:
    return (function(*items) for items in iterable)


def compress(data: Iterable[Any], selectors: Iterable[Any]) -> Iterator[Any]:
    return (item for item, selected in zip(data, selectors) if selected)


def reduce(function: Function, iterable: Iterable[Any], initial: Any = MISSING, /) -> Any:
    if initial is not MISSING:
        total = initial
    started = initial is not MISSING
    for item in iterable:
        total = function(total, item) if started else item
        started = True
    if not started:
        raise TypeError
    return total


def accumulate(
    iterable: Iterable[Any], func: Function | None = None, *, initial: Any = None
) -> Iterator[Any]:
    return _accumulate(iterate(iterable), func, initial)


def _accumulate(items: Iterator[Any], function: Function | None, initial: Any) -> Iterator[Any]:
    if initial is not None:
        total = initial
        yield total
    started = initial is not None
    for item in items:
        total = (total + item if function is None else function(total, item)) if started else item
        started = True
        yield total


def count(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    require(
        isinstance(start, (int, float))
        and isinstance(step, (int, float))
        and not isinstance(start, bool),
        "counts with something other than ints and floats",
    )
    return _count(start, step)


def _count(value: Any, step: Any) -> Iterator[Any]:
    while True:
        yield value
        value = value + step


def cycle(iterable: Iterable[Any], /) -> Iterator[Any]:
    return _cycle(iterate(iterable))


def _cycle(items: Iterator[Any]) -> Iterator[Any]:
    seen = []
    for item in items:
        seen.append(item)
        yield item
    while seen:
        for item in seen:
            yield item


def repeat(object: Any, times: int = MISSING) -> Iterator[Any]:
    return (object for _ in range(_ENDLESS if times is MISSING else times))


def chain(*iterables: Iterable[Any]) -> Iterator[Any]:
    if len(iterables) == 2:  # so that each keeps its own type
        first, second = iterables
        for item in first:
            yield item
        for other in second:
            yield other
    else:
        for iterable in iterables:
            for item in iterable:
                yield item


def chain_from_iterable(iterables: Iterable[Iterable[Any]], /) -> Iterator[Any]:
    return (item for iterable in iterables for item in iterable)


def dropwhile(predicate: Function, iterable: Iterable[Any], /) -> Iterator[Any]:
    return _dropwhile(predicate, iterate(iterable))


def _dropwhile(predicate: Function, items: Iterator[Any]) -> Iterator[Any]:
    started = False
    for item in items:
        if started or not predicate(item):
            started = True
            yield item


def takewhile(predicate: Function, iterable: Iterable[Any], /) -> Iterator[Any]:
    return _takewhile(predicate, iterate(iterable))


def _takewhile(predicate: Function, items: Iterator[Any]) -> Iterator[Any]:
    for item in items:
        if not predicate(item):
            return
        yield item


def groupby(iterable: Iterable[Any], key: Function | None = None) -> Tuples:
    """Keys are compared inside tuples, so that an object equals itself even if it is NaN."""
    items = iter(iterable)
    waiting: list[tuple[Any, Any]] = []  # the key and item that were pulled but not given out
    current = 0  # the number of the only group that may still give items

    def fetch() -> bool:
        for item in items:
            waiting.append((item if key is None else key(item), item))
            return True
        return False

    def members(number: int, label: Any) -> Iterator[Any]:
        while number == current and (waiting or fetch()) and (label,) == (waiting[0][0],):
            yield waiting.pop()[1]

    def groups() -> Tuples:
        nonlocal current
        more = fetch()
        while more:
            label = waiting[0][0]
            yield label, members(current, label)
            current += 1
            while (more := len(waiting) > 0 or fetch()) and (label,) == (waiting[0][0],):
                waiting.pop()

    return groups()


def islice(iterable: Iterable[Any], /, *bounds: int | None) -> Iterator[Any]:
    if len(bounds) == 0 or len(bounds) > 3:
        raise TypeError
    start = 0 if len(bounds) == 1 else _bound(bounds[0], 0)
    stop = _bound(bounds[0] if len(bounds) == 1 else bounds[1], _ENDLESS)
    step = _bound(bounds[2], 1) if len(bounds) == 3 else 1
    if start < 0 or stop < 0 or step < 1:
        raise ValueError
    return _islice(iterate(iterable), start, stop, step)


def _bound(value: int | None, default: int) -> int:
    """A bound of `islice`, or -1 for a wrong type, for which `islice` also raises ValueError."""
    try:
        return default if value is None else index(value)
    except TypeError:
        return -1


def _islice(items: Iterator[Any], wanted: int, stop: int, step: int) -> Iterator[Any]:
    pulls = max(wanted, stop)  # items are skipped up to the start, even beyond the stop
    if pulls == 0:
        return
    for position, item in enumerate(items):
        if position == wanted:
            yield item
            wanted += step
        if position + 1 == pulls:
            return


def pairwise(iterable: Iterable[Any], /) -> Tuples:
    return _pairwise(iterate(iterable))


def _pairwise(items: Iterator[Any]) -> Tuples:
    previous: Any
    for position, item in enumerate(items):
        if position:
            yield previous, item  # noqa: F821
        previous = item


def batched(iterable: Iterable[Any], n: int, *, strict: bool = MISSING) -> Tuples:
    if strict is not MISSING and not _BATCHED_HAS_STRICT:
        raise TypeError
    if index(n) < 1:
        raise ValueError
    return _batched(iterate(iterable), index(n), strict is not MISSING and strict)


def _batched(items: Iterator[Any], size: int, strict: bool) -> Tuples:
    batch = []
    for item in items:
        batch.append(item)
        if len(batch) == size:
            yield tuple(batch)
            batch.clear()
    if batch:
        if strict:
            raise ValueError
        yield tuple(batch)


def tee(iterable: Iterable[Any], n: int = MISSING, /) -> tuple[Iterator[Any], ...]:
    if n is not MISSING:
        if index(n) < 0:
            raise ValueError
        require(n > 0, "asks tee for no iterators")
    items = iter(iterable)
    seen: list[Any] = []
    if n is MISSING:
        return _branch(items, seen), _branch(items, seen)
    return tuple([_branch(items, seen) for _ in range(n)])


def _branch(items: Iterator[Any], seen: list[Any]) -> Iterator[Any]:
    for position in range(_ENDLESS):
        if position == len(seen):
            try:
                seen.append(next(items))
            except StopIteration:
                return
        yield seen[position]


def zip_longest(*iterables: Iterable[Any], fillvalue: Any = None) -> Tuples:
    if len(iterables) == 2:
        first, second = iterables
        return _zip_two(iterate(first), iter(second), fillvalue)
    return _zip_many([iter(iterable) for iterable in iterables], fillvalue)


def _zip_two(first: Iterator[Any], second: Iterator[Any], fill: Any) -> Tuples:
    second_has_more = True
    for a in first:
        b = fill
        if second_has_more:
            try:
                b = next(second)
            except StopIteration:
                second_has_more = False
        yield a, b
    if second_has_more:
        for b in second:
            yield fill, b


def _zip_many(sources: list[Iterator[Any]], fill: Any) -> Tuples:
    has_more = [True] * len(sources)
    while True:
        row = [fill] * len(sources)
        for column, source in enumerate(sources):
            if has_more[column]:
                try:
                    row[column] = next(source)
                except StopIteration:
                    has_more[column] = False
        if True not in has_more:
            return
        yield tuple(row)


def product(*iterables: Iterable[Any], repeat: int = MISSING) -> Tuples:
    if repeat is MISSING and len(iterables) == 2:
        first, second = iterables
        xs, ys = list(first), list(second)
        return ((x, y) for x in xs for y in ys)
    if repeat is MISSING and len(iterables) == 3:
        first, second, third = iterables
        xs, ys, zs = list(first), list(second), list(third)
        return ((x, y, z) for x in xs for y in ys for z in zs)
    times = 1 if repeat is MISSING else index(repeat)
    if times < 0:
        raise ValueError
    return _product([list(iterable) for iterable in iterables if times] * times)


def _product(pools: list[list[Any]]) -> Tuples:
    chosen = [pool[0] for pool in pools if pool]
    if len(chosen) < len(pools):
        return
    positions = [0] * len(pools)
    while True:
        yield tuple(chosen)
        for slot in range(len(pools) - 1, -1, -1):
            pool = pools[slot]
            position = positions[slot] + 1 if positions[slot] + 1 < len(pool) else 0
            positions[slot], chosen[slot] = position, pool[position]
            if position:
                break
        else:
            return


def permutations(iterable: Iterable[Any], r: int | None = None) -> Tuples:
    pool = list(iterable)
    size = len(pool) if r is None else r
    if not isinstance(size, int):
        raise TypeError
    if size < 0:
        raise ValueError
    return _permutations(pool, size)


def _permutations(pool: list[Any], size: int) -> Tuples:
    """Steps through the orders of the whole pool, skipping those that start the same way."""
    if size > len(pool):
        return
    order = list(range(len(pool)))
    chosen = pool[:size]
    while True:
        yield tuple(chosen)
        _reverse_from(order, size)
        pivot = len(order) - 2
        while pivot >= 0 and order[pivot] > order[pivot + 1]:
            pivot -= 1
        if pivot < 0:
            return
        successor = len(order) - 1
        while order[successor] < order[pivot]:
            successor -= 1
        order[pivot], order[successor] = order[successor], order[pivot]
        _reverse_from(order, pivot + 1)
        for slot in range(pivot, size):
            chosen[slot] = pool[order[slot]]


def _reverse_from(order: list[int], low: int) -> None:
    high = len(order) - 1
    while low < high:
        order[low], order[high] = order[high], order[low]
        low, high = low + 1, high - 1


def combinations(iterable: Iterable[Any], r: int) -> Tuples:
    return _choose(index(r), list(iterable), 1)


def combinations_with_replacement(iterable: Iterable[Any], r: int) -> Tuples:
    return _choose(index(r), list(iterable), 0)


def _choose(size: int, pool: list[Any], gap: int) -> Tuples:
    if size < 0:
        raise ValueError
    return _combinations(size, pool, gap)


def _combinations(size: int, pool: list[Any], gap: int) -> Tuples:
    """Each position in the pool is at least `gap` beyond the one before."""
    if size and gap * (size - 1) >= len(pool):
        return
    positions = [gap * slot for slot in range(size)]
    chosen = [pool[position] for position in positions]
    while True:
        yield tuple(chosen)
        slot, highest = size - 1, len(pool) - 1
        while slot >= 0 and positions[slot] == highest:
            slot, highest = slot - 1, highest - gap
        if slot < 0:
            return
        position = positions[slot] + 1
        while slot < size:
            positions[slot], chosen[slot] = position, pool[position]
            slot, position = slot + 1, position + gap


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    filter: filter_,
    map: map_,
    functools.reduce: reduce,
    itertools.accumulate: accumulate,
    itertools.chain: chain,
    "chain.from_iterable": chain_from_iterable,
    itertools.combinations: combinations,
    itertools.combinations_with_replacement: combinations_with_replacement,
    itertools.compress: compress,
    itertools.count: count,
    itertools.cycle: cycle,
    itertools.dropwhile: dropwhile,
    itertools.filterfalse: filterfalse,
    itertools.groupby: groupby,
    itertools.islice: islice,
    itertools.pairwise: pairwise,
    itertools.permutations: permutations,
    itertools.product: product,
    itertools.repeat: repeat,
    itertools.starmap: starmap,
    itertools.takewhile: takewhile,
    itertools.tee: tee,
    itertools.zip_longest: zip_longest,
}
if sys.version_info >= (3, 12):
    FUNCTIONS[itertools.batched] = batched
