"""Successive draws, each from the outcomes that are left."""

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
    """Each outcome waits an exponential time at a rate of its weight; they come in that order.

    That is the law of successive draws (Efraimidis and Spirakis, 2006). In logarithms it holds
    however lopsided the weights are. It takes time in proportion to their number.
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
