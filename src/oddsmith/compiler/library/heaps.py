"""`heapq`, with the list layout and the comparisons of CPython."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sized
from operator import index
from typing import Any

from oddsmith.compiler.core.intrinsics import require

Key = Callable[[Any], Any] | None


def _size(heap: list[Any]) -> int:
    if not isinstance(heap, list):
        raise TypeError
    return len(heap)


def _outranks(heap: list[Any], first: int, second: int, is_max_heap: bool) -> bool:
    """Whether the item at `first` belongs nearer the top than the item at `second`."""
    size = len(heap)
    result = bool(heap[second] < heap[first] if is_max_heap else heap[first] < heap[second])
    require(len(heap) == size, "changes a heap while comparing its items")
    return result


def _sift_up(heap: list[Any], position: int, top: int, is_max_heap: bool) -> None:
    while position > top:
        parent = (position - 1) >> 1
        if not _outranks(heap, position, parent, is_max_heap):
            break
        heap[parent], heap[position] = heap[position], heap[parent]
        position = parent


def _sift_down(heap: list[Any], top: int, is_max_heap: bool) -> None:
    """Bottom-up: the item goes all the way to a leaf, and then rises to its place."""
    position = top
    while (child := 2 * position + 1) < len(heap):
        if child + 1 < len(heap) and not _outranks(heap, child, child + 1, is_max_heap):
            child += 1
        heap[child], heap[position] = heap[position], heap[child]
        position = child
    _sift_up(heap, position, top, is_max_heap)


def _arrange(heap: list[Any], is_max_heap: bool) -> None:
    # Beyond this size CPython compares in another order.
    require(_size(heap) <= 2500, "makes a heap of more than 2,500 items; push them one by one")
    for top in range(len(heap) // 2 - 1, -1, -1):
        _sift_down(heap, top, is_max_heap)


def _replace(heap: list[Any], item: Any, is_max_heap: bool) -> Any:
    top = heap[0]
    heap[0] = item
    _sift_down(heap, 0, is_max_heap)
    return top


def heappush(heap: list[Any], item: Any, /) -> None:
    position = _size(heap)
    heap.append(item)
    _sift_up(heap, position, 0, False)


def heappop(heap: list[Any], /) -> Any:
    return heap.pop() if _size(heap) <= 1 else _replace(heap, heap.pop(), False)


def heapify(heap: list[Any], /) -> None:
    _arrange(heap, False)


def heapreplace(heap: list[Any], item: Any, /) -> Any:
    if not _size(heap):
        raise IndexError
    return _replace(heap, item, False)


def heappushpop(heap: list[Any], item: Any, /) -> Any:
    return _replace(heap, item, False) if _size(heap) and heap[0] < item else item


def _best_one(items: Iterator[Any], key: Key, largest: bool) -> list[Any]:
    for best in items:
        record = best if key is None else key(best)
        for item in items:
            score = item if key is None else key(item)
            if score > record if largest else score < record:
                best, record = item, score
        return [best]
    return []


def _best(n: int, iterable: Iterable[Any], key: Key, largest: bool) -> list[Any]:
    """`nlargest` or `nsmallest`, by the same one of three algorithms that CPython would use.

    The algorithms differ in their comparisons, and in where a NaN ends up.
    """
    takes_all = isinstance(iterable, Sized) and n >= len(iterable)
    items = iter(iterable)
    if n == 1:
        return _best_one(items, key, largest)
    if takes_all:
        return sorted(items, key=key, reverse=largest)[:n]
    step = -1 if largest else 1  # so that the earlier of two equal items wins
    kept: list[tuple[Any, int, Any]] = []  # a heap with the worst on top
    if index(n) <= 0:
        return []
    for arrival, item in enumerate(items):
        score = item if key is None else key(item)
        if arrival < n:
            kept.append((score, step * arrival, item))
            if arrival == n - 1:
                _arrange(kept, not largest)
        elif kept[0][0] < score if largest else score < kept[0][0]:
            _replace(kept, (score, step * arrival, item), not largest)
    if len(kept) < n:
        _arrange(kept, not largest)
    kept.sort(reverse=largest)
    return [entry[2] for entry in kept]


def nlargest(n: int, iterable: Iterable[Any], key: Key = None) -> list[Any]:
    return _best(n, iterable, key, True)


def nsmallest(n: int, iterable: Iterable[Any], key: Key = None) -> list[Any]:
    return _best(n, iterable, key, False)


def merge(*iterables: Iterable[Any], key: Key = None, reverse: bool = False) -> Iterator[Any]:
    step = -1 if reverse else 1
    sources = []
    heads = []
    for number, iterable in enumerate(iterables):
        sources.append(iter(iterable))
        for item in sources[number]:
            heads.append((item if key is None else key(item), step * number, item))
            break
    _arrange(heads, reverse)
    while heads:
        _, rank, item = heads[0]
        yield item
        for item in sources[abs(rank)]:
            # The last source is compared with nothing, and CPython stops calling its key.
            score = heads[0][0] if len(heads) == 1 else item if key is None else key(item)
            _replace(heads, (score, rank, item), reverse)
            break
        else:
            last = heads.pop()
            if heads:
                _replace(heads, last, reverse)


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    heapq.heapify: heapify,
    heapq.heappop: heappop,
    heapq.heappush: heappush,
    heapq.heappushpop: heappushpop,
    heapq.heapreplace: heapreplace,
    heapq.merge: merge,
    heapq.nlargest: nlargest,
    heapq.nsmallest: nsmallest,
}
