"""Ratings of several engines at once, by the Bradley-Terry model with a sandwich variance."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from oddsmith.stats.elo import Z95

_ELO = 400 / math.log(10)  # for each unit of log odds


def ratings(
    engines: int, counts: Mapping[tuple[int, int], Sequence[int]]
) -> list[tuple[float, float]] | None:
    """Each engine's Elo against the average, and half the width of its 95 % interval.

    `counts` maps two engines to the first one's results, as `elo.rating` takes them. The fit makes
    each engine's expected score equal its real score. As a prior, each engine gets one more game,
    half won and half lost, spread over its opponents, so that a perfect score has a finite rating.
    Returns None unless the games played connect all the engines.
    """
    met = {pairing: each for pairing, each in counts.items() if any(each)}
    if not met:
        return None
    first, second = np.array([*met]).T

    def laplacian(weights: np.ndarray) -> np.ndarray:
        matrix = np.zeros((engines, engines))
        matrix[first, second] = matrix[second, first] = -weights
        matrix -= np.diag(matrix.sum(axis=1))
        return matrix

    if np.linalg.matrix_rank(laplacian(np.ones(len(met)))) < engines - 1:
        return None
    opponents = np.bincount(np.append(first, second))
    prior = (1 / opponents[first] + 1 / opponents[second]) / 2
    # Sums over each pairing's pairs or single games, in which a pair weighs as two games.
    games, points, squares, sizes = np.array([_sums(each) for each in met.values()]).T
    strengths = np.zeros(engines)
    for _ in range(200):  # Newton's method
        expected = 1 / (1 + np.exp(strengths[second] - strengths[first]))
        excess = points + prior / 2 - (games + prior) * expected
        inverse = np.linalg.pinv(laplacian((games + prior) * expected * (1 - expected)))
        step = inverse @ (
            np.bincount(first, excess, engines) - np.bincount(second, excess, engines)
        )
        strengths += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break
    residuals = sizes * (squares - 2 * expected * points + expected**2 * games)
    observations = (games / sizes).sum()
    residuals *= observations / max(observations - engines + 1, 1)  # degrees of freedom used
    residuals += prior * (0.5 - expected + expected**2)
    errors = np.sqrt(np.diag(inverse @ laplacian(residuals) @ inverse))
    return [*zip((_ELO * strengths).tolist(), (Z95 * _ELO * errors).tolist(), strict=True)]


def _sums(counts: Sequence[int]) -> tuple[float, float, float, int]:
    size, scores = len(counts) // 2, np.linspace(0, 1, len(counts))
    return size * sum(counts), size * float(scores @ counts), size * float(scores**2 @ counts), size
