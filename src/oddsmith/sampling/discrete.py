"""`Discrete`: a table of outcomes and weights to draw from."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.cores import worker_count
from oddsmith.errors import whole_number, yes_or_no
from oddsmith.random.streams import Seed, Stream, choose_seed
from oddsmith.sampling import bulk
from oddsmith.sampling.cdf import SortedCdf, sorted_cdf
from oddsmith.sampling.counting import multinomial
from oddsmith.sampling.masses import to_masses
from oddsmith.sampling.methods import METHODS, builder_of
from oddsmith.sampling.weights import read_weights
from oddsmith.sampling.without_replacement import successive_draws

MOST_SAMPLED, MOST_COUNTED = 10**10, 10**15


class Discrete:
    """A loaded die. A sequence of weights draws indices; a mapping or Series draws its keys.

    >>> loot = Discrete({"common": 90, "rare": 9, "epic": 1})
    >>> loot.probabilities[2]
    Fraction(1, 100)

    Ints, Fractions and Decimals give exact probabilities if, as whole numbers in lowest terms,
    they total at most 2**63. Otherwise, and for floats, each probability is within 2**-62.

    A zero weight is never drawn, and negative, infinite and NaN weights are errors. A table has at
    most 2**28 outcomes, whose labels may be of any type. It can be pickled, and a model draws from
    it with `rng.draw(table)`.

    `method` is "alias", "table", "coins", "roulette", "tree" or "darts". An alias table's `builder`
    is "vose" (n steps), "heap" (n log n) or "scan" (n², for at most 20,000 outcomes). All give the
    same probabilities, in bulk and inside a model, but a seed's draws differ. A method refuses
    weights for which it would need too much time or memory.

    `labels` holds the keys, or None. `exact` says whether `probabilities` are Fractions.
    """

    def __init__(self, weights: Any, *, method: str = "alias", builder: str | None = None) -> None:
        build = builder_of(method, builder)
        self._weights = read_weights(weights)
        masses, self.exact = to_masses(self._weights, lowest_terms=method == "table")
        self.method, self.labels, self.table = method, self._weights.labels, build(masses)

    def __len__(self) -> int:
        return len(self._weights.values)

    def __repr__(self) -> str:
        return f"<Discrete with {len(self):,} outcome{'s' * (len(self) > 1)}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: each for name, each in vars(self).items() if not hasattr(Discrete, name)}

    @cached_property
    def probabilities(self) -> Sequence[Fraction] | Sequence[float]:
        """The table's true probabilities, in the weights' order. They are Fractions if `exact`."""
        masses = self._masses.tolist()
        total = sum(masses)
        if self.exact:
            return tuple(Fraction(mass, total) for mass in masses)
        return tuple(mass / total for mass in masses)

    @cached_property
    def chances(self) -> NDArray[np.float64]:
        """`probabilities` as a read-only array of floats."""
        chances = self._masses / float(self._masses.sum())
        chances.flags.writeable = False
        return chances

    @cached_property
    def cdf(self) -> SortedCdf:
        """The sorted cumulative distribution, which variance reduction draws from."""
        return sorted_cdf(self._masses, self.labels)

    def sample(
        self,
        size: float | Sequence[int] | None = None,
        *,
        seed: Seed = None,
        replace: bool = True,
        workers: int | None = None,
    ) -> Any:
        """An array of up to 1e10 draws, of length or shape `size`; without a size, one draw.

        With `replace=False` each draw is from the outcomes that are left. `workers` defaults to all
        cores and does not change the result. A longer sample from the same seed starts with the
        shorter one. `seed` is a whole number from 0, or a NumPy Generator to draw one from.
        """
        sizes = () if size is None else size if isinstance(size, tuple | list) else (size,)
        shape = [whole_number("size", each, 0) for each in sizes]
        count, seed = whole_number("size", math.prod(shape), 0, MOST_SAMPLED), choose_seed(seed)
        if yes_or_no("replace", replace):
            indices = bulk.draw_indices(self.method, self.table, seed, count, worker_count(workers))
        else:
            indices = successive_draws(self._weights.values, seed, count)
        outcomes = self._labelled(indices)
        return outcomes.item() if size is None else outcomes.reshape(shape)

    def draws(self, *, seed: Seed = None) -> Iterator[Any]:
        """The draws of `sample` as an endless iterator: the quickest way to draw one at a time."""
        blocks = bulk.index_blocks(self.method, self.table, choose_seed(seed))
        return chain.from_iterable(self._labelled(block).tolist() for block in blocks)

    def counts(self, size: float, *, seed: Seed = None) -> Any:
        """How often each outcome comes up in `size` draws, in time that does not depend on `size`.

        The result is an array in the weights' order, or a dict if there are labels. `size` is at
        most 1e15. The counts come from NumPy's binomial sampler, so they are not a tally of what
        `sample` draws from the same seed.
        """
        counts = multinomial(
            self._masses, whole_number("size", size, 0, MOST_COUNTED), choose_seed(seed)
        )
        if self.labels is None:
            return counts
        by_label = dict.fromkeys(self.labels, 0)  # the labels of a Series may repeat
        for label, count in zip(self.labels, counts.tolist(), strict=True):
            by_label[label] += count
        return by_label

    def pick(self, stream: Stream) -> int:
        """Draw one index from a stream, as a compiled model does."""
        return int(METHODS[self.method].pick(self.table.data, stream))

    @cached_property
    def _alias_and_labels(self) -> tuple[int, tuple[Any, ...] | None]:
        """For `c_draws`: the address of the alias table (0 for another method), and the labels."""
        return self.table.ctypes.data * (self.method == "alias"), self.labels

    @cached_property
    def _masses(self) -> NDArray[np.uint64]:
        return METHODS[self.method].implied(self.table, len(self))

    @cached_property
    def _label_array(self) -> NDArray[Any]:
        """The labels as a numeric array if they are numbers of one type, or else as objects."""
        assert self.labels
        types = set(map(type, self.labels))
        if len(types) == 1 and (
            types <= {bool, int, float} or isinstance(self.labels[0], np.number)
        ):
            array = np.array(self.labels)
            if types != {int} or array.dtype.kind != "f":  # NumPy rounds some mixes of huge ints
                return array
        return np.fromiter(self.labels, object, len(self))

    def _labelled(self, indices: NDArray[np.int64]) -> NDArray[Any]:
        return indices if self.labels is None else self._label_array.take(indices)
