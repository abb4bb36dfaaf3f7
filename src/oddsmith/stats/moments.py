"""Means and co-moments that merge, and stay accurate when the mean dwarfs the spread."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oddsmith.jit import kernel

Floats = NDArray[np.float64]
Interval = tuple[float, float]

MOST_COVARYING = 260  # outputs; with more, covariances cost too much, and are left as NaN


@dataclass(frozen=True, eq=False)
class Moments:
    """The first two moments of several outputs.

    A mean is held as `origin + offset`. Near 1e9 a double moves in steps of 1e-7. The corrections
    of a long run are smaller than that, and would be lost without the separate offset.
    """

    count: int
    origin: Floats
    offset: Floats
    products: Floats  # [i, j] sums (x_i - mean_i) * (x_j - mean_j)

    @classmethod
    def of(cls, values: Floats) -> "Moments":
        """The moments of `values`, which has a row for each output."""
        return cls(values.shape[1], values[:, 0].copy(), *_two_passes(values))

    @classmethod
    def of_counts(cls, values: Floats, counts: NDArray[np.int64]) -> "Moments":
        """The moments of one output, from how often each of its values came up."""
        count, origin = int(counts.sum()), values[counts.argmax()]
        offset = math.fsum(counts * (values - origin)) / count
        squares = math.fsum(counts * (values - origin - offset) ** 2)
        return cls(count, np.array([origin]), np.array([offset]), np.array([[squares]]))

    def merge(self, later: "Moments") -> "Moments":
        """The pairwise update of Chan, Golub and LeVeque (1979)."""
        count = self.count + later.count
        share = later.count / count
        step = (later.origin - self.origin) + (later.offset - self.offset)
        products = self.products + later.products + step[:, None] * step * (self.count * share)
        return Moments(count, self.origin, self.offset + step * share, products)

    @property
    def means(self) -> Floats:
        return self.origin + self.offset

    @property
    def covariance(self) -> Floats:
        """The sample covariance matrix; NaN for a single trial."""
        return self.products / (self.count - 1 or np.nan)


# Both sums run in a fixed number of lanes. That is as quick as letting the compiler reorder them,
# and adds in the same order on every processor.
_LANES = 64


@kernel
def _sum_about(x: Floats, origin: float) -> float:
    lanes = np.zeros(_LANES)
    for start in range(0, len(x), _LANES):
        row = x[start : start + _LANES]
        for lane in range(len(row)):
            lanes[lane] += row[lane] - origin
    return float(lanes.sum())


@kernel
def _products_about(x: Floats, x_mean: float, y: Floats, y_mean: float) -> float:
    lanes = np.zeros(_LANES)
    for start in range(0, len(x), _LANES):
        xs, ys = x[start : start + _LANES], y[start : start + _LANES]
        for lane in range(len(xs)):
            lanes[lane] += (xs[lane] - x_mean) * (ys[lane] - y_mean)
    return float(lanes.sum())


@kernel
def _two_passes(values: Floats) -> tuple[Floats, Floats]:
    outputs, count = values.shape
    offset, products = np.empty(outputs), np.full((outputs, outputs), np.nan)
    for i in range(outputs):
        offset[i] = _sum_about(values[i], values[i, 0]) / count
        for j in range(0 if outputs <= MOST_COVARYING else i, i + 1):
            products[i, j] = products[j, i] = _products_about(
                values[i], values[i, 0] + offset[i], values[j], values[j, 0] + offset[j]
            )
    return offset, products
