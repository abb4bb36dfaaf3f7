"""Elo from the results of games.

There are either five counts (pentanomial), of the pairs of games that scored 0, ½, 1, 1½ and 2
points, or three (trinomial), of the games that were lost, drawn and won. A count of 0 is taken as
0.001, as it is in fishtest.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from oddsmith.errors import InputError, whole_number

NORMALIZER = 800 / math.log(10)
Z95, _EMPTY = 1.959963984540054, 1e-3


class Cells(NamedTuple):
    """The share of observations with each score from 0 to 1."""

    scores: list[float]
    shares: list[float]
    size: float  # the number of observations
    games: int  # games per observation: 2 for pairs, or else 1

    @classmethod
    def of(cls, counts: Sequence[float]) -> "Cells":
        if len(counts) not in (3, 5):
            raise InputError(
                f"There are {len(counts)} counts, but there must be five, of pairs from two losses "
                "to two wins, or three, of losses, draws and wins."
            )
        filled = [whole_number("a count", each, 0, 10**15) or _EMPTY for each in counts]
        total, last = sum(filled), len(counts) - 1
        return cls(
            [n / last for n in range(last + 1)], [n / total for n in filled], total, last // 2
        )

    @property
    def mean(self) -> float:
        return math.fsum(share * x for x, share in zip(self.scores, self.shares, strict=True))

    def moment(self, power: int) -> float:
        mean, pairs = self.mean, zip(self.scores, self.shares, strict=True)
        return math.fsum(share * (x - mean) ** power for x, share in pairs)


class Rating(NamedTuple):
    """An Elo difference. The errors are half-widths of 95 % intervals, by normal approximation."""

    elo: float
    elo_error95: float
    elo_interval: tuple[float, float]
    nelo: float  # normalized Elo: the advantage in standard deviations of a game
    nelo_error95: float
    los: float  # the likelihood of superiority, from 0 to 1


def score_of(elo: float) -> float:
    """The expected score, from 0 to 1, at this logistic Elo difference."""
    return (1 + math.tanh(elo * math.log(10) / 800)) / 2


def elo_of(score: float) -> float:
    """The logistic Elo difference of a score, limited to about ±1,200."""
    score = min(max(score, 0.001), 0.999)
    return 400 * math.log10(score / (1 - score))


def rating(counts: Sequence[float]) -> Rating:
    """The Elo difference that these counts show.

    >>> round(rating([759, 1863, 880]).elo, 2)
    12.01
    """
    cells = Cells.of(counts)
    mean, variance = cells.mean, cells.moment(2)
    error, t = math.sqrt(variance / cells.size), (mean - 0.5) / math.sqrt(variance)
    low, high = elo_of(mean - Z95 * error), elo_of(mean + Z95 * error)
    skewness, kurtosis = cells.moment(3) / variance**1.5, cells.moment(4) / variance**2
    spread = max(0, 1 - t * skewness + t * t * (kurtosis - 1) / 4)  # size * Var(t), delta method
    scale = NORMALIZER / math.sqrt(cells.games)
    return Rating(
        elo=elo_of(mean),
        elo_error95=(high - low) / 2,
        elo_interval=(low, high),
        nelo=scale * t,
        nelo_error95=Z95 * scale * math.sqrt(spread / cells.size),
        los=math.erfc((0.5 - mean) / error / math.sqrt(2)) / 2,
    )


def pairing_gain(pairs: Sequence[float], games: Sequence[float]) -> float:
    """How many times as many games an unpaired analysis would need for the same precision."""
    return Cells.of(games).moment(2) / (2 * Cells.of(pairs).moment(2))
