"""What `sweep` returns."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from oddsmith.errors import InputError
from oddsmith.model.labels import name_of
from oddsmith.model.recipe import Recipe
from oddsmith.report.result import Result
from oddsmith.simulation.results import Run
from oddsmith.stats.moments import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from oddsmith.solver.results import Exact


class Curves(NamedTuple):
    """How one output moves: a curve for its mean, or one for each of its labels or items."""

    name: str
    kind: str  # "mean", "label" or "position"
    # By label or position: a row for each point, with the figure and the ends of its interval.
    parts: dict[str, Floats]


@dataclass(frozen=True, repr=False)
class Sweep(Result):
    """The result of `sweep`. `sweep[16]`, or `sweep[16, 2]`, is the run or the exact odds there.

    Going through it gives the points' values, as the keys of a dict do. The last parameter moves
    fastest. An interrupted sweep has only its first points.
    """

    result_kind = "sweep"

    over: dict[str, tuple[Any, ...]]  # each parameter's values
    results: tuple[Any, ...]
    recipe: Recipe | None = field(default=None, compare=False)

    @property
    def points(self) -> list[tuple[Any, ...]]:
        """The parameters' values at each point."""
        return [*itertools.product(*self.over.values())][: len(self.results)]

    @property
    def is_simulated(self) -> bool:
        return isinstance(self.results[0], Run)

    @property
    def seed(self) -> int | None:
        return self.results[0].seed if self.is_simulated else None

    def __getitem__(self, key: Any) -> "Run | Exact":
        wanted = key if len(self.over) > 1 and isinstance(key, tuple) else (key,)
        for is_same in (_is_equal, _is_close):
            for point, result in zip(self.points, self.results, strict=True):
                if len(wanted) == len(point) and all(map(is_same, wanted, point)):
                    return result  # type: ignore[no-any-return]
        listed = "; ".join(f"{name} in {[*values]!r:.80}" for name, values in self.over.items())
        raise MissingPoint(f"The sweep has no point at {key!r}. It has {listed}.")

    def __iter__(self) -> Iterator[Any]:
        return (point if point[1:] else point[0] for point in self.points)

    def __len__(self) -> int:
        return len(self.results)

    def items(self) -> Iterator[tuple[Any, "Run | Exact"]]:
        return zip(self, self.results, strict=True)

    def curves(self, level: float = 0.95) -> list[Curves]:
        """The figures of each output. A point that lacks an output or an item has NaN."""
        found = {}
        for name in dict.fromkeys(name for each in self.results for name in each.names):
            outputs = [each[name] if name in each.names else None for each in self.results]
            found[name] = _curves(name, outputs, level)
        first = self.results[0]
        lead = first.outputs.owners[first.outputs.columns.index(first.name)].name
        return [found.pop(lead), *found.values()]

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        kind: str | None = None,
        label: str | None = None,
        output: str | None = None,
    ) -> "Axes":
        """Draw an output, by default the first: as a curve with its band, or as a heat map."""
        return super().plot(ax, kind=output or kind, label=label)

    def __repr__(self) -> str:
        return f"<Sweep of {' and '.join(self.over)}, {len(self):,} points>"


class MissingPoint(InputError, KeyError):
    """A sweep is asked for a point that it does not have."""

    __str__ = InputError.__str__


def _curves(name: str, outputs: list[Any], level: float) -> Curves:
    present = [each for each in outputs if each is not None]
    if any(each.is_label for each in present):
        labels = {label.name: label.key for each in present for label in each.labels}
        parts = {name: [it and it.chance(key) for it in outputs] for name, key in labels.items()}
        kind = "label"
    elif any(hasattr(each, "outputs") for each in present):
        items = itertools.zip_longest(*([*(each or ())] for each in outputs))
        parts, kind = {str(at): [*each] for at, each in enumerate(items)}, "position"
    else:
        parts, kind = {name: outputs}, "mean"
    figures = {key: np.array([_figures(it, level) for it in each]) for key, each in parts.items()}
    return Curves(name, kind, figures)


def _figures(part: Any, level: float) -> list[float]:
    if hasattr(part, "interval"):
        return [part.mean, *part.interval(level)]
    if part is None or not getattr(part, "settles", [True])[0]:
        return [math.nan] * 3
    return [float(getattr(part, "mean", part))] * 3


def _is_equal(wanted: Any, value: Any) -> bool:
    return wanted is value or bool(np.array_equal(wanted, value))


def _is_close(wanted: Any, value: Any) -> bool:
    """0.3 finds 0.30000000000000004, and a member of an enum finds the name that was saved."""
    if isinstance(wanted, Real) and isinstance(value, Real):
        return math.isclose(wanted, value, rel_tol=1e-12, abs_tol=1e-15)
    return name_of(wanted) == name_of(value)
