"""Many rounds: the quantiles of their total, and the chance that a bankroll lasts.

Quantiles come from the Laplace transform of a round's win, the mean of exp(-s·win). The real part
of s damps large wins, which would otherwise wrap around a Fourier grid.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft

from oddsmith.slots.counting.round_table import on_grid
from oddsmith.stats.moments import Floats

_SIDE = 256  # the frequencies are worked out as a square matrix
_DAMPING = 16  # the damping over the full width of a grid is exp(-_DAMPING)
_KEPT, _BIN = 1024, 0.005  # wins that quantiles keep apart, and the relative width of other bins
_NOISE = 1e-9  # the rounding error to allow for in a grid's probabilities


class _Grid(NamedTuple):
    """The cumulative distribution of a total win, at evenly spaced points."""

    start: float  # in units
    step: float
    running: Floats  # the chance of a total up to each point

    def quantile(self, share: float) -> float:
        if self.step == 1:
            return self.start + int(np.searchsorted(self.running, share - _NOISE))
        places = np.arange(len(self.running)) + 0.5
        return self.start + self.step * float(np.interp(share - _NOISE, self.running, places))


class Sessions:
    """Computes the figures of many rounds from one round's wins, in units, and their chances."""

    def __init__(self, wins: Floats, chances: Floats, per_bet: int) -> None:
        self._wins, self._chances, self._per_bet = wins, chances / chances.sum(), per_bet
        self._binned = _binned(wins, self._chances)

    def quantiles(self, rounds: int, shares: Sequence[float]) -> list[float]:
        """Quantiles of the return over many rounds."""
        mean = float(self._wins @ self._chances) / self._per_bet
        if len(self._wins) == 1:
            return [mean] * len(shares)
        variance = float((self._wins / self._per_bet - mean) ** 2 @ self._chances)
        low, tail = self._least_total(rounds), 1 - max(shares)
        # Cantelli's and Markov's inequalities bound the top quantile. A jackpot makes both loose,
        # so the grid is then narrowed around each quantile.
        high = min(rounds * mean + math.sqrt(rounds * variance / tail), rounds * mean / tail)
        width = max(1.0, abs(high * self._per_bet - low))
        while (grid := self._grid(rounds, low, width)).running[-1] < max(shares) - _NOISE:
            width *= 4
        totals = {}
        for share in sorted(shares, reverse=True):
            totals[share] = grid.quantile(share)
            while grid.step > 1 and (needed := totals[share] - low + 30 * grid.step) < width / 3:
                grid = self._grid(rounds, low, width := 1.25 * needed)
                totals[share] = grid.quantile(share)
        return [max(0.0, totals[share] / self._per_bet / rounds) for share in shares]

    def _least_total(self, rounds: int) -> float:
        """A total, in units, that is undercut with a chance below exp(-40), by Chernoff's bound."""
        rates = 2.0 ** np.arange(-80, 6)
        means = np.exp(-np.outer(rates, self._binned[0])) @ self._binned[1]
        is_precise = means > 1e-6
        bounds = -(40 + rounds * np.log(means[is_precise])) / rates[is_precise]
        return float(bounds.max(initial=0))

    def _grid(self, rounds: int, low: float, width: float) -> _Grid:
        """The distribution of the total from `low` to `low + width` units. None may lie lower."""
        points = 2 * (_SIDE**2 - 1)
        step = max(1.0, 2 * width / points)
        start = math.floor(low) - (0 if step == 1 else 20 * step)
        damping, turn = _DAMPING / (step * points), 2j * math.pi / (step * points)
        coarse, fine = damping + turn * _SIDE * np.arange(_SIDE), turn * np.arange(_SIDE)
        wins, chances = self._binned
        transform = (np.exp(-np.outer(coarse, wins)) * chances) @ np.exp(-np.outer(wins, fine))
        s = np.add.outer(coarse, fine).ravel()
        with np.errstate(divide="ignore", invalid="ignore", under="ignore"):
            logarithm = rounds * np.log(transform.ravel()) + s * start
            # Wins that fall between grid points would cause ringing, so a Gaussian smooths them.
            spectrum = np.nan_to_num(np.exp(logarithm + (step > 1) * (1.5 * step * s) ** 2 / 2))
        places = np.arange(points // 2 + 30)
        chances = fft.irfft(spectrum, points)[: len(places)] * np.exp(damping * step * places)
        return _Grid(start, step, np.maximum.accumulate(chances.cumsum()))

    def survival(self, bankrolls: Sequence[float], rounds: int) -> list[float]:
        """The chance that each bankroll, in bets, pays for so many rounds with their wins."""
        steps = self._steps(rounds)
        chances = self._dense(rounds * steps, steps)
        # After n passes, ruin[b] is the chance that a balance of b steps fails within n rounds.
        # That chance is 0 for a balance beyond the end of the array.
        ruin, most = np.zeros(0), -1
        for _ in range(rounds):
            if len(ruin) > most:
                most = len(ruin) * 9 // 8 + steps
                size = fft.next_fast_len(2 * most, real=True)
                reverse = fft.rfft(chances[:most], size).conj()
            later = fft.irfft(fft.rfft(ruin, size) * reverse, size)[: len(ruin)]
            ruin = np.concatenate([np.ones(steps), later[: np.count_nonzero(later > 1e-14)]])
        places = (math.floor(each * steps + 1e-9) for each in bankrolls)
        return [float(np.clip(1 - ruin[at], 0, 1)) if at < len(ruin) else 1.0 for at in places]

    def _steps(self, rounds: int) -> int:
        """The number of grid steps in a bet, limited because the work grows as steps · rounds².

        A balance often lands on exactly one bet, where the least rounding decides ruin. So if the
        grid cannot hold every win exactly, it is chosen to hold the likeliest ones.
        """
        finest = min(max(100, 10**8 // rounds**2), 2000)
        if self._per_bet <= finest:
            return self._per_bet
        likeliest = self._chances.argsort()[-500:]
        wins, chances = self._wins[likeliest], self._chances[likeliest]
        return max(
            range(finest, finest // 2, -1),
            key=lambda steps: chances[wins * steps % self._per_bet == 0].sum(),
        )

    def _dense(self, length: int, steps: int) -> Floats:
        return on_grid(self._wins * steps / self._per_bet, self._chances, length)


def _binned(wins: Floats, chances: Floats) -> tuple[Floats, Floats]:
    """Fewer wins with the same mean. Those that matter least are pooled with their neighbours."""
    if len(wins) <= 2 * _KEPT:
        return wins, chances
    keys = np.floor(np.log1p(wins) / _BIN)
    keys[np.argsort(chances * wins)[-_KEPT:]] = -np.arange(1, _KEPT + 1)
    _, bins = np.unique(keys, return_inverse=True)
    pooled = np.bincount(bins, chances).astype(float)
    return np.bincount(bins, chances * wins) / pooled, pooled
