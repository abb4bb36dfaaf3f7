"""How often each outcome comes up, without making the draws."""

import numpy as np
from numpy.typing import NDArray

from oddsmith.random.streams import stream_key
from oddsmith.sampling.masses import Words


def multinomial(masses: Words, draws: int, seed: int) -> NDArray[np.int64]:
    """Multinomial counts, by a binomial split between two halves of the outcomes, recursively.

    The halves' masses are exact, and the binomial is always drawn for the lighter half. So rounding
    errors do not build up, a tiny chance keeps its precision, and a zero mass gets no draws.
    """
    levels = [np.pad(masses, (0, 2 ** (len(masses) - 1).bit_length() - len(masses)))]
    while len(levels[-1]) > 1:
        levels.append(levels[-1][::2] + levels[-1][1::2])
    generator = np.random.Generator(np.random.PCG64(stream_key(seed, "counts")))
    counts = np.array([draws])
    for level in reversed(levels[:-1]):
        left, right = level[::2], level[1::2]
        lighter = generator.binomial(counts, np.minimum(left, right) / np.maximum(left + right, 1))
        to_left = np.where(left <= right, lighter, counts - lighter)
        counts = np.stack((to_left, counts - to_left), axis=1).ravel()
    return counts[: len(masses)]
