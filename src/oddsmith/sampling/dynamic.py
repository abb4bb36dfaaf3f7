"""`DynamicDiscrete`: a table whose weights change between draws."""

from collections.abc import Iterator, MutableMapping
from copy import copy, deepcopy
from fractions import Fraction
from typing import Any

from oddsmith.errors import InputError
from oddsmith.random.streams import Seed, Stream, choose_seed, stream_key
from oddsmith.sampling.weights import Ratio, ratio, split_labels

_UNIT = 2**128  # weights are multiplied by this, so that ordinary floats become ints, not Fractions


class DynamicDiscrete(MutableMapping[Any, Any]):
    """A mapping from labels to weights that can be drawn from. A sequence's labels are its indices.

    >>> urn = DynamicDiscrete({"red": 1, "blue": 1}, seed=1)
    >>> urn[urn.draw()] += 1

    Drawing, and setting, adding or deleting a weight, take O(log n). The totals are exact, so they
    never drift, and each probability is within 2**-128.
    """

    def __init__(self, weights: Any = (), *, seed: Seed = None) -> None:
        labels, given = split_labels(weights)
        self._labels: list[Any] = list(range(len(given)) if labels is None else labels)
        self._weights = [each.item() if hasattr(each, "item") else each for each in given]
        self._slots = {label: slot for slot, label in enumerate(self._labels)}
        if len(self._slots) < len(self._labels):
            twice = next(it for slot, it in enumerate(self._labels) if self._slots[it] != slot)
            raise InputError(
                f"weights has the label {twice!r} twice, but each must be unique. Add those "
                "weights together."
            )
        self._build_tree(list(map(_in_units, self._weights, self._labels)))
        self._stream = Stream(stream_key(choose_seed(seed), "dynamic"), 0)

    def draw(self) -> Any:
        """Draw one label, in proportion to the current weights."""
        sums, node = self._sums, 1
        if not sums[1]:
            raise InputError("Every weight is 0, but at least one must be positive to draw.")
        # A uniform point in [0, total), to 128 bits. If the total is an int, so is every sum.
        point = sums[1] * (self._stream.word() << 64 | self._stream.word())
        point = point >> 128 if isinstance(point, int) else point / 2**128
        while node < self._leaves:
            node *= 2
            if point >= sums[node]:
                point -= sums[node]
                node += 1
        return self._labels[node - self._leaves]

    def probability(self, label: Any) -> Fraction:
        """The chance that the next draw is this label."""
        return Fraction(self._sums[self._leaves + self._slots[label]]) / (self._sums[1] or 1)

    def popitem(self) -> tuple[Any, Any]:
        """Remove the newest entry, as a dict does. Taking the oldest would make `clear` O(n²)."""
        label, slot = self._slots.popitem()
        self._slots[label] = slot
        return label, self.pop(label)

    def __copy__(self) -> "DynamicDiscrete":
        """An independent copy, whose random stream continues from this table's position."""
        twin = object.__new__(type(self))
        vars(twin).update({name: copy(each) for name, each in vars(self).items()})
        twin._stream = deepcopy(self._stream)
        return twin

    def __getitem__(self, label: Any) -> Any:
        return self._weights[self._slots[label]]

    def __setitem__(self, label: Any, weight: Any) -> None:
        units = _in_units(weight, label)
        if label not in self._slots:
            if len(self) == self._leaves:
                self._build_tree([*self._sums[self._leaves :], 0])
            self._slots[label] = len(self._labels)
            self._labels.append(label)
            self._weights.append(0)
        self._weights[self._slots[label]] = weight
        self._set(self._slots[label], units)

    def __delitem__(self, label: Any) -> None:
        slot, last = self._slots.pop(label), len(self._labels) - 1
        if slot < last:  # the last outcome fills the hole
            self._labels[slot], self._weights[slot] = self._labels[last], self._weights[last]
            self._slots[self._labels[slot]] = slot
            self._set(slot, self._sums[self._leaves + last])
        self._set(last, 0)
        del self._labels[last], self._weights[last]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._slots)

    def __len__(self) -> int:
        return len(self._slots)

    def __repr__(self) -> str:
        return f"<DynamicDiscrete with {len(self):,} outcome{'s' * (len(self) != 1)}>"

    def _build_tree(self, units: list[Ratio]) -> None:
        """Build the tree of sums, in which node k has the children 2k and 2k + 1."""
        self._leaves = 1 << max(len(units) - 1, 0).bit_length()
        self._sums: list[Any] = [0] * self._leaves + units + [0] * (self._leaves - len(units))
        for node in reversed(range(1, self._leaves)):
            self._sums[node] = self._sums[2 * node] + self._sums[2 * node + 1]

    def _set(self, slot: int, units: Ratio) -> None:
        sums, node = self._sums, self._leaves + slot
        sums[node] = units
        while node := node // 2:
            sums[node] = sums[2 * node] + sums[2 * node + 1]


def _in_units(weight: Any, label: Any) -> Ratio:
    value = ratio(weight, label)
    whole, rest = divmod(value.numerator * _UNIT, value.denominator)
    return value * _UNIT if rest else whole
