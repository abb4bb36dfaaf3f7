"""A shuffled list whose items stay face down until the model looks at them.

Dealing seven cards then takes seven draws among the kinds of card left, not one of 60! orders.
"""

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, MutableSequence
from typing import Any

from oddsmith.solver.script import Script

Slot = list[Any]  # holds one item, or the `_Pile` that it will come from. Slices share slots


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
    """Behaves as a list does. Only `type` can tell them apart."""

    def __init__(self, slots: list[Slot]) -> None:
        self.slots = slots

    @classmethod
    def of(
        cls, items: Iterable[Any], script: Script, likeness: Callable[[Any], Hashable]
    ) -> "Shuffled":
        groups: dict[Hashable, list[Any]] = {}
        for item in items:
            groups.setdefault(likeness(item), []).append(item)
        counts = [*map(len, groups.values())]
        pile = _Pile(script, [group[0] for group in groups.values()], counts)
        return cls([[pile] for _ in range(sum(counts))])

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return list

    def __len__(self) -> int:
        return len(self.slots)

    def __getitem__(self, index: Any) -> Any:
        found = self.slots[index]
        return Shuffled(found) if isinstance(index, slice) else _face_up(found)

    def __setitem__(self, index: Any, value: Any) -> None:
        self.slots[index] = _slots_of(value) if isinstance(index, slice) else [value]

    def __delitem__(self, index: Any) -> None:
        del self.slots[index]

    def __iter__(self) -> Iterator[Any]:
        return map(_face_up, self.slots)

    def __reversed__(self) -> Iterator[Any]:
        return map(_face_up, reversed(self.slots))

    def insert(self, index: int, value: Any) -> None:
        self.slots.insert(index, [value])

    def extend(self, values: Iterable[Any]) -> None:
        self.slots += _slots_of(values)

    def reverse(self) -> None:
        self.slots.reverse()

    def clear(self) -> None:
        self.slots.clear()

    def copy(self) -> "Shuffled":
        return Shuffled(self.slots.copy())

    def sort(self, **options: Any) -> None:
        self[:] = sorted(self, **options)

    def __imul__(self, times: int) -> "Shuffled":  # type: ignore[misc]
        self.slots *= times
        return self

    def __add__(self, other: Any) -> Any:
        if isinstance(other, list):
            return Shuffled(self.slots + _slots_of(other))
        return list(self) + other

    __copy__ = copy
    __radd__ = _as_list(lambda mine, other: other + mine)
    __mul__ = __rmul__ = _as_list(operator.mul)
    __eq__, __ne__, __repr__ = map(_as_list, (operator.eq, operator.ne, repr))
    __lt__, __le__, __gt__, __ge__ = map(
        _as_list, (operator.lt, operator.le, operator.gt, operator.ge)
    )


def _slots_of(values: Any) -> list[Slot]:
    return values.slots.copy() if type(values) is Shuffled else [[each] for each in values]


class _Dealer:
    """Goes through slots and lets go of each, so that the order of those seen is forgotten."""

    def __init__(self, slots: list[Slot]) -> None:
        self.slots = slots[::-1]

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        if not self.slots:
            raise StopIteration
        return _face_up(self.slots.pop())


def dealt(items: Any) -> Any:
    """For a caller that will not change the items while it goes through them."""
    return _Dealer(items.slots) if type(items) is Shuffled else items
