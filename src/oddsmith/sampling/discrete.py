"""`Discrete`: a table of outcomes and weights to draw from."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.errors import whole_number
from oddsmith.jit import inlined, kernel
from oddsmith.random.native import open_stream
from oddsmith.random.streams import Stream, choose_seed, stream_key
from oddsmith.sampling import alias
from oddsmith.sampling.weights import Words, split_labels, to_masses

_pick = inlined(alias.pick)


class Discrete:
    """A loaded die. A sequence of weights draws indices; a mapping or Series draws its keys.

    >>> loot = Discrete({"common": 90, "rare": 9, "epic": 1})
    >>> loot.probabilities[2]
    Fraction(1, 100)
    """

    def __init__(self, weights: Any) -> None:
        self.labels, numbers = split_labels(weights)
        self.masses, self.exact = to_masses(numbers, self.labels)
        self.table = alias.build(self.masses)

    def __len__(self) -> int:
        return len(self.masses)

    def __repr__(self) -> str:
        return f"<Discrete with {len(self):,} outcomes>"

    @cached_property
    def probabilities(self) -> Sequence[Fraction] | Sequence[float]:
        """Each outcome's chance, in the weights' order: Fractions where the weights are exact."""
        total = int(self.masses.sum())
        if self.exact:
            return tuple(Fraction(mass, total) for mass in self.masses.tolist())
        return tuple(mass / total for mass in self.masses.tolist())

    @cached_property
    def chances(self) -> NDArray[np.float64]:
        """`probabilities` as an array of floats."""
        return self.masses / float(self.masses.sum())

    def pick(self, stream: Stream) -> int:
        """Draw one index from a stream, as a compiled model does."""
        return int(alias.pick(self.table.data, stream))

    def sample(self, size: int, *, seed: int | None = None) -> NDArray[Any]:
        """An array of `size` independent draws."""
        indices = np.empty(whole_number("size", size, 0), np.int64)
        key = tuple(map(np.uint64, stream_key(choose_seed(seed), "sample")))
        _fill(self.table, key, indices)
        if self.labels is None:
            return indices
        return np.fromiter(self.labels, object, len(self))[indices]


@kernel
def _fill(table: Words, key: tuple[np.uint64, ...], indices: NDArray[np.int64]) -> None:
    stream = open_stream(key, 0)
    for i in range(len(indices)):
        indices[i] = _pick(table, stream)
