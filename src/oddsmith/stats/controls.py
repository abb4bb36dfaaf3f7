"""Control variates: a mean, corrected by how far other outputs strayed from their known means."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddsmith.stats.moments import Floats, Moments

_COLLINEAR = 1e-10  # a control is dropped if the others explain all but this share of its variance
# A control is dropped if it is this many standard errors from its known mean. That mean then
# depends on outcomes that have not come up, and extrapolating to them would distort the estimate.
_FARTHEST = 5
_ROUNDING = 1e-13  # a smaller share of the variance is all rounding error


class Fit(NamedTuple):
    """The regression of an output on its controls, and the correction that it gives."""

    correction: float  # to add to the plain mean
    standard_error: float
    coefficients: Floats  # 0 for a control that is constant, far off, or follows from earlier ones
    correlation: float  # between the output and what the controls predict of it
    degrees: int  # degrees of freedom


def fit(
    moments: Moments,
    output: int,
    rows: Sequence[int],
    known: Sequence[float],
    usable: Sequence[bool],
    given: Sequence[float] | None = None,
) -> Fit:
    """Regress an output on the controls in `rows`, whose true means are `known`.

    With centred sums S, and d = the controls' sample means minus the known ones, the coefficients
    are β = Sxx⁻¹ Sxy, and SE² = RSS / (N - k - 1) · (1/N + dᵀ Sxx⁻¹ d). Coefficients that are
    `given` are not fitted, and use no degrees of freedom.
    """
    rows, count = list(rows), moments.count
    sxx, sxy = moments.products[np.ix_(rows, rows)], moments.products[rows, output]
    syy = moments.products[output, output]
    strayed = (moments.origin[rows] - known) + moments.offset[rows]
    coefficients, leverage, degrees = np.array(given or [0.0] * len(rows)), 0.0, count - 1
    if given is None:
        # Gram-Schmidt, in a fixed order and without LAPACK, whose last bits vary by machine.
        directions: list[tuple[Floats, Floats, float]] = []
        for index in np.flatnonzero(usable):
            direction = np.eye(len(rows))[index]
            for other, image, size in directions:
                direction = direction - other * _dot(image, direction) / size
            image = (sxx * direction).sum(axis=1)
            size, distance = _dot(image, direction), _dot(direction, strayed)
            is_near = (distance * count) ** 2 <= _FARTHEST**2 * size
            if degrees > 1 and size > _COLLINEAR * sxx[index, index] and is_near:
                directions.append((direction, image, size))
                coefficients += direction * _dot(direction, sxy) / size
                leverage, degrees = leverage + distance**2 / size, degrees - 1
    predicted = _dot((sxx * coefficients).sum(axis=1), coefficients)
    shared = _dot(coefficients, sxy)
    residual = syy - 2 * shared + predicted
    residual = residual if residual > _ROUNDING * syy else 0.0
    spread = math.sqrt(max(predicted, 0.0)) * math.sqrt(syy)
    return Fit(
        correction=-_dot(coefficients, strayed),
        standard_error=math.sqrt(residual / (degrees or math.nan) * (1 / count + leverage)),
        coefficients=coefficients,
        correlation=min(1.0, shared / spread) if spread else 0.0,
        degrees=degrees,
    )


def _dot(a: Floats, b: Floats) -> float:
    return math.fsum(a * b)
