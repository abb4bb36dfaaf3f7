"""Many rounds: the quantiles of their total, and the chance that a bankroll lasts.

Both start from a round's transform, the mean of exp(-s·win). A free spin with all that it leads to
has the transform z that solves z = Σ chance · exp(-s·win) · z^awarded. The real part of s damps
large wins, which would otherwise wrap around a Fourier grid.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from oddsmith.slots.spins import Outcomes
from oddsmith.stats.moments import Floats

Complex = NDArray[np.complex128]
Transform = Callable[[Floats, Floats], Complex]  # of wins with their chances

_SIDE = 256  # the frequencies are worked out as a square matrix
_DAMPING = 16  # over the width of a grid
_FINEST = 100  # steps to a bet


class Rounds:
    def __init__(self, paid: Outcomes, free: Outcomes | None, per_bet: int) -> None:
        self._paid, self._free = _by_award(paid), _by_award(free or Outcomes())
        self._per_bet = per_bet

    def quantiles(
        self, rounds: int, shares: Sequence[float], mean: float, variance: float
    ) -> list[float]:
        """Of the return over so many rounds, given the mean and the variance of one, in bets."""
        if not variance:
            return [mean] * len(shares)
        # A sum of wins, which are never negative, has a lower tail no heavier than a normal's. The
        # upper limits are Cantelli's and Markov's.
        low = max(0, rounds * mean - 9 * math.sqrt(rounds * (variance + mean**2)))
        tail = 1 - max(shares)
        high = min(rounds * mean + math.sqrt(rounds * variance / tail), rounds * mean / tail)
        points = 2 * (_SIDE**2 - 1)
        step = max(1.0, 2 * (high - low) * self._per_bet / points)
        start = math.floor(low * self._per_bet) - (0 if step == 1 else 20 * step)
        damping, turn = _DAMPING / (step * points), 2j * math.pi / (step * points)
        coarse, fine = damping + turn * _SIDE * np.arange(_SIDE), turn * np.arange(_SIDE)

        def transform(wins: Floats, chances: Floats) -> Complex:
            total = np.zeros((_SIDE, _SIDE), complex)
            for at in range(0, len(wins), 4096):
                some, their = wins[at : at + 4096], chances[at : at + 4096]
                total += (np.exp(-np.outer(coarse, some)) * their) @ np.exp(-np.outer(some, fine))
            return total.ravel()

        s = np.add.outer(coarse, fine).ravel()
        with np.errstate(divide="ignore", invalid="ignore", under="ignore"):
            logarithm = rounds * np.log(self._round(transform)) + s * start
            # Where wins fall between the points, they are blurred over a few, or they would ring.
            spectrum = np.nan_to_num(np.exp(logarithm + (step > 1) * (1.5 * step * s) ** 2 / 2))
        places = np.arange(points // 2 + 30)
        chances = fft.irfft(spectrum, points)[: len(places)] * np.exp(damping * step * places)
        running = np.maximum.accumulate(chances.cumsum())
        if step == 1:
            found = np.searchsorted(running, np.array(shares) - 1e-9)
        else:
            found = np.interp(shares, running, places + 0.5)
        return [max(0.0, (start + step * each) / self._per_bet / rounds) for each in found.tolist()]

    def survival(self, bankrolls: Sequence[float], rounds: int) -> list[float]:
        """The chance that each bankroll, in bets, pays for so many rounds with their wins."""
        steps = min(self._per_bet, _FINEST)
        chances = self._chances(rounds * steps, steps)
        # ruin[b] is the chance of failing from b steps with `left` rounds to go. It is 0 from
        # `left` bets up.
        ruin = np.zeros(0)
        for left in range(1, rounds + 1):
            if left & (left - 1) == 0 or left % 64 == 0:
                most = min(2 * left, left + 64) * steps
                size = fft.next_fast_len(2 * most, real=True)
                reverse = fft.rfft(chances[:most], size).conj()
            later = fft.irfft(fft.rfft(ruin, size) * reverse, size)[: len(ruin)]
            ruin = np.concatenate([np.ones(steps), later])
        places = (math.floor(each * steps + 1e-9) for each in bankrolls)
        return [float(np.clip(1 - ruin[at], 0, 1)) if at < len(ruin) else 1.0 for at in places]

    def _chances(self, length: int, steps: int) -> Floats:
        """Of each win of a round below `length` steps. A win between two steps is shared out to
        them so that its mean is kept.
        """
        size = fft.next_fast_len(4 * length, real=True)
        damped = np.exp(-2 * _DAMPING / size * np.arange(length))

        def transform(wins: Floats, chances: Floats) -> Any:
            whole, part = np.divmod(np.minimum(wins * steps / self._per_bet, length), 1)
            dense = sum(
                np.bincount(whole.astype(int) + up, chances * share, length + 2)
                for up, share in enumerate((1 - part, part))
            )
            return fft.rfft(np.asarray(dense)[:length] * damped, size)

        return np.asarray(fft.irfft(self._round(transform), size)[:length] / damped)

    def _round(self, transform: Transform) -> Complex:
        paid = {spins: transform(*each) for spins, each in self._paid.items()}
        free = {spins: transform(*each) for spins, each in self._free.items()}
        z = np.zeros_like(next(iter(paid.values())))
        moving = np.arange(len(z) if free else 0)
        while len(moving):  # a contraction, since a free spin awards less than one more
            before = z[moving]
            z[moving] = sum(each[moving] * before**spins for spins, each in free.items())
            moving = moving[abs(z[moving] - before) > 1e-15 * (1 + max(free) / 8)]
        return np.asarray(sum(each * z**spins for spins, each in paid.items()))


def _by_award(outcomes: Outcomes) -> dict[int, tuple[Floats, Floats]]:
    total, groups = outcomes.total(), dict[int, list[tuple[int, float]]]()
    for (units, spins), count in sorted(outcomes.items()):
        groups.setdefault(spins, []).append((units, count / total))
    return {spins: (*np.array(pairs, float).T,) for spins, pairs in groups.items()}
