"""Converts the arguments of checks: observations to counts, and theories to probabilities."""

import math
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from oddsmith.errors import InputError, whole_number
from oddsmith.sampling.discrete import Discrete
from oddsmith.sampling.weights import split_labels
from oddsmith.solver.results import Distribution
from oddsmith.stats.moments import Floats

_LONGEST_TALLY = 1000  # a longer Series with its own index is more likely a filtered column


class Table(NamedTuple):
    """A theory's outcomes with their chances. Unlisted outcomes together have the chance `rest`."""

    chances: dict[Any, float]
    rest: float = 0.0

    def arrays(self) -> tuple[Floats, Floats]:
        values = numbers_of("The outcomes of expected", list(self.chances))
        return values, np.array([*self.chances.values()])

    def restored(self, outcomes: Iterable[Any]) -> list[Any]:
        """`outcomes`, with each float32 rounding of a table's outcome replaced by the original.

        Values are compared, not types, because a list, a mapping or a histogram has lost the dtype.
        """
        narrowed = {
            key_of(np.float32(each)): each
            for each in self.chances
            if isinstance(each, float) and abs(each) < math.inf
        }
        others = {key: each for key, each in narrowed.items() if key not in self.chances}
        return [others.get(key_of(each), each) for each in outcomes] if others else list(outcomes)

    def ruled_out(self, outcomes: Iterable[Any]) -> str | None:
        """A message about the first of these outcomes that the table rules out, or None."""
        for outcome in () if self.rest else self.restored(outcomes):
            if key_of(outcome) not in self.chances:
                return f"The outcome {key_of(outcome)!r:.60} came up, which the theory rules out."
        return None


def key_of(outcome: Any) -> Any:
    """An outcome as a dict key. Floats are rounded to 10 digits, so 0.1 + 0.2 matches 3/10."""
    outcome = outcome.item() if isinstance(outcome, np.generic) else outcome
    if type(outcome).__name__ == "NAType":  # pandas' missing value, which refuses comparison
        return math.nan
    if isinstance(outcome, Integral) or not isinstance(outcome, Real):
        return outcome
    rounded = float(outcome) if outcome % 1 == 0 else float(f"{float(outcome):.10g}")
    return int(rounded) if rounded.is_integer() else rounded


def table_of(expected: Any) -> Table:
    """The table of an exact result, a Discrete, or a mapping or sequence of chances or weights."""
    if isinstance(expected, Distribution):
        pairs, rest = expected.probabilities.items(), float(expected.unexplored)
    else:
        table, rest = expected if isinstance(expected, Discrete) else _discrete(expected), 0.0
        pairs = zip(table.labels or range(len(table)), table.chances, strict=True)  # type: ignore[assignment]
    chances: dict[Any, float] = Counter()  # type: ignore[assignment]
    for outcome, chance in pairs:
        if chance:
            chances[key_of(outcome)] += float(chance)
    return Table(dict(chances), rest)


def _discrete(expected: Any) -> Discrete:
    try:
        table, given = Discrete(expected), split_labels(expected)[1]
    except InputError as error:
        raise InputError(str(error).replace("weights", "expected", 1)) from None
    total = math.fsum(map(float, given))
    if abs(total - 1) > 1e-9 and not all(each % 1 == 0 for each in given):
        raise InputError(
            f"The probabilities of expected add up to {total:.10g}, not 1. Add the outcome that is "
            "missing, or pass od.Discrete(expected) to scale them."
        )
    return table


def is_series(given: Any) -> bool:
    return hasattr(given, "iloc") and given.ndim == 1


def refuse_tally(data: Any) -> None:
    """Refuse a pandas Series that could hold counts, such as the result of `value_counts()`.

    A column of samples can look just the same, and a wrong guess could pass a faulty game.
    """
    if not is_series(data):
        return
    index = data.index
    is_labelled = index.name is not None or [*index[:_LONGEST_TALLY]] != [*range(len(index))]
    is_sizes = data.name is None and index.name is not None and data.dtype.kind in "iu"
    if is_labelled and len(index) <= _LONGEST_TALLY and index.is_unique:
        is_sizes |= data.dtype.kind in "iuf" and bool(((data >= 0) & (data % 1 == 0)).all())
    if data.name == "proportion":
        raise InputError(
            "The data is a Series of proportions, which do not say how many trials there were. "
            "Give `.value_counts().to_dict()`, or `.to_numpy()` if each entry is one sample."
        )
    if data.name == "count" or is_sizes:
        raise InputError(
            "The data is a Series that could hold counts or samples. Give `.to_dict()` if it has "
            "the count of each outcome, or `.to_numpy()` if each entry is one sample."
        )


def numbers_of(name: str, given: Any) -> Floats:
    try:
        if isinstance(given, str | bytes | Set) or np.ma.is_masked(given):
            raise TypeError
        array = np.asarray(given if hasattr(given, "__len__") else list(given))
        if array.ndim != 1 or array.dtype.kind not in "biufO":
            raise TypeError
        return np.array(array.astype(float) + 0.0)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"{name} is {reprlib.repr(given)}, but must be a flat sequence of numbers."
        ) from None


def counts_of(observed: Any) -> dict[Any, int]:
    """The count of each outcome, from a mapping of outcomes to counts or from single samples."""
    if isinstance(observed, Mapping):
        pairs = [(x, whole_number(f"The count of {x!r}", n, 0)) for x, n in observed.items()]
    elif (
        isinstance(observed, str | bytes | Set)
        or not isinstance(observed, Iterable)
        or hasattr(observed, "columns")  # a data frame, which would give its column names
        or np.ma.is_masked(observed)
    ):
        raise InputError(
            f"The data is {reprlib.repr(observed)}, but must be a run, samples, or a mapping from "
            "outcomes to counts."
        )
    elif getattr(getattr(observed, "dtype", None), "kind", "O") in "biufU":
        values, counts = np.unique(np.asarray(observed), return_counts=True)
        pairs = list(zip(values.tolist(), counts.tolist(), strict=True))
    else:
        try:
            pairs = list(Counter(observed).items())
        except TypeError:
            raise InputError(
                "Each sample must be one outcome, such as a number or a label."
            ) from None
    merged = Counter[Any]()
    for outcome, count in pairs:
        merged[key_of(outcome)] += count
    return +merged
