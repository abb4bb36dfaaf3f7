"""Weighted sampling without replacement."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.errors import InputError
from oddsmith.jit import kernel
from oddsmith.random.native import open_stream
from oddsmith.random.streams import native_key
from oddsmith.sampling.methods.common import Indices, Key


def successive_draws(weights: NDArray[Any], seed: int, size: int) -> Indices:
    """Draw `size` indices, each from the outcomes that are left (Efraimidis and Spirakis, 2006).

    Each outcome waits an exponential time whose rate is its weight, and the shortest waits win.
    Logarithms keep this accurate however uneven the weights are. The cost is proportional to the
    number of outcomes.
    """
    possible = np.flatnonzero(weights)
    if size > len(possible):
        raise InputError(
            f"size is {size:,}, but only {len(possible):,} outcomes have a positive weight. Draw "
            "fewer, or with replacement."
        )
    if weights.dtype == object:
        logs = np.array(
            [math.log(each.numerator) - math.log(each.denominator) for each in weights[possible]]
        )
    else:
        logs = np.log(weights[possible])
    times = _log_waits(native_key(seed, "successive"), len(possible)) - (logs - logs.max())
    first = np.argpartition(times, size - 1)[:size]
    return possible[first[np.argsort(times[first])]]


@kernel
def _log_waits(key: Key, count: int) -> NDArray[np.float64]:
    stream, waits = open_stream(key, 0), np.empty(count)
    for index in range(count):
        # Short waits decide the first draws, and this form keeps all 64 bits for them.
        uniform = min((stream.word() + 0.5) / 2.0**64, 1 - 2.0**-53)
        waits[index] = math.log(-math.log1p(-uniform))
    return waits
