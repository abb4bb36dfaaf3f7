"""Means and co-moments that merge, and stay accurate when the mean dwarfs the spread."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oddsmith.jit import kernel

Floats = NDArray[np.float64]
Interval = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Moments:
    """The first two moments of several outputs.

    A mean is held as `origin + offset`. Near 1e9 a double moves in steps of 1e-7, which the
    corrections of a long run fall below; the offset keeps them.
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


# Both sums run in lanes written out by hand. That is as quick as letting the compiler reorder
# them, and adds in the same order on every processor.


@kernel
def _sum_about(x: Floats, origin: float) -> float:
    whole = len(x) & ~3
    a = b = c = d = 0.0
    for quad in x[:whole].reshape(-1, 4):
        a += quad[0] - origin
        b += quad[1] - origin
        c += quad[2] - origin
        d += quad[3] - origin
    for value in x[whole:]:
        a += value - origin
    return (a + b) + (c + d)


@kernel
def _products_about(x: Floats, x_mean: float, y: Floats, y_mean: float) -> float:
    whole = len(x) & ~3
    xs, ys = x[:whole].reshape(-1, 4), y[:whole].reshape(-1, 4)
    a = b = c = d = 0.0
    for i in range(len(xs)):
        a += (xs[i, 0] - x_mean) * (ys[i, 0] - y_mean)
        b += (xs[i, 1] - x_mean) * (ys[i, 1] - y_mean)
        c += (xs[i, 2] - x_mean) * (ys[i, 2] - y_mean)
        d += (xs[i, 3] - x_mean) * (ys[i, 3] - y_mean)
    for i in range(whole, len(x)):
        a += (x[i] - x_mean) * (y[i] - y_mean)
    return (a + b) + (c + d)


@kernel
def _two_passes(values: Floats) -> tuple[Floats, Floats]:
    outputs, count = values.shape
    offset, products = np.empty(outputs), np.empty((outputs, outputs))
    for i in range(outputs):
        offset[i] = _sum_about(values[i], values[i, 0]) / count
        for j in range(i + 1):
            products[i, j] = products[j, i] = _products_about(
                values[i], values[i, 0] + offset[i], values[j], values[j, 0] + offset[j]
            )
    return offset, products
