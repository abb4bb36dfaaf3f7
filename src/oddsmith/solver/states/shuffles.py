"""A shuffled list whose items stay face down until the model looks at them.

Dealing seven cards then takes seven draws among the kinds of card left, not one of 60! orders.
"""

import itertools
import operator
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, MutableSequence, Sequence
from typing import Any

from oddsmith.solver.script import Script

# One position of a shuffled list: [item] if it is face up, and [pile] if it is face down. Slices
# share their slots, so that they see the same items. A face-down slot that is not shared yet is
# the bare `_Pile`, so that a shoe of 300 cards is stored as one run.
Slot = Any


class _Pile:
    """The items that are still face down: one of each kind, and how many there are of it."""

    def __init__(self, script: Script, kinds: list[Any], counts: list[int]) -> None:
        self.script, self.kinds, self.counts = script, kinds, counts

    def draw(self) -> Any:
        kind = self.script.draw(self.script.menus.weighted, self.counts)
        self.counts[kind] -= 1
        return self.kinds[kind]


def _face_up(slot: Slot) -> Any:
    if type(slot[0]) is _Pile:
        slot[0] = slot[0].draw()
    return slot[0]


def _as_list(operation: Any) -> Any:
    def apply(*operands: Any) -> Any:
        return operation(*(list(each) if type(each) is Shuffled else each for each in operands))

    return apply


class Shuffled(MutableSequence[Any]):
    """A stand-in for a shuffled list, which only `type` can tell from a real one."""

    def __init__(self, slots: list[Slot]) -> None:
        self.slots = slots

    def shared(self, span: slice = slice(None)) -> list[Slot]:
        """The slots in a span, in the form that another list can share."""
        slots = self.slots
        slots[span] = found = [[each] if type(each) is _Pile else each for each in slots[span]]
        return found

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return list

    def __len__(self) -> int:
        return len(self.slots)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Shuffled(self.shared(index))
        if type(slot := self.slots[index]) is _Pile:
            self.slots[index] = slot = [slot]
        return _face_up(slot)

    def __setitem__(self, index: Any, value: Any) -> None:
        self.slots[index] = _slots_of(value) if isinstance(index, slice) else [value]

    def __delitem__(self, index: Any) -> None:
        del self.slots[index]

    def __iter__(self) -> Iterator[Any]:
        return _Cursor(self, 0, 1)

    def __reversed__(self) -> Iterator[Any]:
        return _Cursor(self, len(self) - 1, -1)

    def insert(self, index: int, value: Any) -> None:
        self.slots.insert(index, [value])

    def extend(self, values: Iterable[Any]) -> None:
        self.slots.extend(_slots_of(values))

    def reverse(self) -> None:
        self.slots.reverse()

    def clear(self) -> None:
        self.slots.clear()

    def copy(self) -> "Shuffled":
        return Shuffled(self.shared())

    def sort(self, **options: Any) -> None:
        """Like a real list, this one appears empty while it is being sorted."""
        items = list(self)
        self.clear()
        try:
            items.sort(**options)
            if self.slots:
                raise ValueError("list modified during sort")
        finally:
            self[:] = items

    def __imul__(self, times: int) -> "Shuffled":  # type: ignore[misc]
        self.slots = self.shared() * times
        return self

    def __add__(self, other: Any) -> Any:
        if isinstance(other, list):
            return Shuffled([*self.shared(), *_slots_of(other)])
        return list(self) + other

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Draws every item first, since a deep copy of the pile would deal different ones."""
        return list, (), None, iter(self)

    # There is no __radd__, which Python would also use for `hand += deck`, to make a new list.
    __copy__ = copy
    __mul__ = __rmul__ = _as_list(operator.mul)
    __eq__, __ne__, __repr__ = map(_as_list, (operator.eq, operator.ne, repr))
    __lt__, __le__, __gt__, __ge__ = map(
        _as_list, (operator.lt, operator.le, operator.gt, operator.ge)
    )


def _slots_of(values: Any) -> Iterable[Slot]:
    return values.shared() if type(values) is Shuffled else ([each] for each in values)


def add(left: Any, right: Any) -> Any:
    """`left + right`, also for a list plus a `Shuffled`, which Python would refuse."""
    if type(right) is Shuffled and type(left) is list:
        return Shuffled([*_slots_of(left), *right.shared()])
    return left + right


def face_down(items: Any, script: Script, equivalence_key: Callable[[Any], Hashable]) -> list[Slot]:
    """The slots of these items after a shuffle."""
    kinds: dict[Hashable, Any] = {}
    counts: dict[Hashable, int] = defaultdict(int)
    for item, count in _counted([*_slots_of(items)]):
        kinds.setdefault(key := equivalence_key(item), item)
        counts[key] += count
    pile = _Pile(script, [*kinds.values()], [*counts.values()])
    return [pile] * len(items)


def _counted(slots: list[Slot]) -> Iterator[tuple[Any, int]]:
    """Each item with its count. A pile that is wholly among the slots is counted without a draw."""
    hidden: dict[_Pile, list[int]] = defaultdict(list)
    for slot in slots:
        if type(slot[0]) is _Pile:
            hidden[slot[0]].append(id(slot))
    whole = [pile for pile, ids in hidden.items() if len(ids) == len({*ids}) == sum(pile.counts)]
    for pile in whole:
        yield from zip(pile.kinds, pile.counts, strict=True)
    for slot in slots:
        if not any(slot[0] is pile for pile in whole):
            yield _face_up(slot), 1


def runs(items: Shuffled) -> list[tuple[Slot, int]]:
    """The run-length encoding of a shuffled list's slots, for a snapshot."""
    groups = (list(group) for _, group in itertools.groupby(items.slots, id))
    return [(group[0], len(group)) for group in groups]


def set_runs(items: Shuffled, runs: list[tuple[Slot, int]]) -> None:
    for slot, count in runs:
        items.slots += [slot] * count


class _Cursor:
    """An iterator that, like a list's, sees changes to the list and stays exhausted at its end."""

    def __init__(self, items: Sequence[Any], position: int, step: int) -> None:
        self.items, self.position, self.step = items, position, step

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        if not 0 <= self.position < len(self.items):
            self.items = ()
            raise StopIteration
        self.position += self.step
        return self.items[self.position - self.step]


class _Dealer:
    """An iterator that drops each slot it passes, so that the order so far is not in the state."""

    def __init__(self, slots: list[Slot]) -> None:
        self.slots = slots[::-1]

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        if not self.slots:
            raise StopIteration
        return _face_up(self.slots.pop())


def dealt(items: Any) -> Any:
    """The items as an iterable that merges better. The caller must not change them meanwhile."""
    return _Dealer(items.shared()) if type(items) is Shuffled else items
