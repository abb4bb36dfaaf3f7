"""Many rounds: the quantiles of their total, and the chance that a bankroll lasts.

Both start from the Laplace transform of a round's win, the mean of exp(-s·win). Free spins are a
branching process: one free spin with all that it leads to has the transform z that solves
z = Σ chance · exp(-s·win) · z^awarded. The real part of s damps large wins, which would otherwise
wrap around a Fourier grid.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from oddsmith.slots.spins import Outcomes
from oddsmith.stats.moments import Floats

Complex = NDArray[np.complex128]
Transform = Callable[[Floats, Floats], Complex]  # takes wins and their probabilities

_SIDE = 256  # the frequencies are worked out as a square matrix
_DAMPING = 16  # the damping over the full width of a grid is exp(-_DAMPING)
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


class Rounds:
    """Computes the figures of many rounds from the outcomes of one paid and one free spin."""

    def __init__(self, paid: Outcomes, free: Outcomes | None, per_bet: int) -> None:
        self._paid, self._free = _by_award(paid), _by_award(free or Outcomes())
        self._per_bet = per_bet

    def quantiles(
        self, rounds: int, shares: Sequence[float], mean: float, variance: float
    ) -> list[float]:
        """Quantiles of the return over many rounds. `mean` and `variance` are one round's."""
        if not variance:
            return [mean] * len(shares)
        low, tail = self._least_total(rounds), 1 - max(shares)
        # Cantelli's and Markov's inequalities bound the top quantile. A jackpot makes both loose,
        # so the grid is then narrowed around each quantile. Simulated spins do not have exactly
        # these moments, so the grid may also have to widen.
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
        means = self._round(
            lambda wins, chances: np.array([np.exp(-rate * wins) @ chances for rate in rates])
        ).real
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

        def transform(wins: Floats, chances: Floats) -> Complex:
            total = np.zeros((_SIDE, _SIDE), complex)
            for at in range(0, len(wins), 4096):
                some, their = wins[at : at + 4096], chances[at : at + 4096]
                total += (np.exp(-np.outer(coarse, some)) * their) @ np.exp(-np.outer(some, fine))
            return total.ravel()

        s = np.add.outer(coarse, fine).ravel()
        with np.errstate(divide="ignore", invalid="ignore", under="ignore"):
            logarithm = rounds * np.log(self._round(transform)) + s * start
            # Wins that fall between grid points would cause ringing, so a Gaussian smooths them.
            spectrum = np.nan_to_num(np.exp(logarithm + (step > 1) * (1.5 * step * s) ** 2 / 2))
        places = np.arange(points // 2 + 30)
        chances = fft.irfft(spectrum, points)[: len(places)] * np.exp(damping * step * places)
        return _Grid(start, step, np.maximum.accumulate(chances.cumsum()))

    def survival(self, bankrolls: Sequence[float], rounds: int) -> list[float]:
        """The chance that each bankroll, in bets, pays for so many rounds with their wins."""
        steps = self._steps(rounds)
        chances = self._chances(rounds * steps, steps)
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
        wins, chances = np.hstack([*self._paid.values(), *self._free.values()])
        likeliest = chances.argsort()[-500:]
        wins, chances = wins[likeliest], chances[likeliest]
        return max(
            range(finest, finest // 2, -1),
            key=lambda steps: chances[wins * steps % self._per_bet == 0].sum(),
        )

    def _chances(self, length: int, steps: int) -> Floats:
        """The probability of each win of a round, from 0 up to `length` steps.

        A win that lies between two steps is shared between them so that its mean is kept.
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
        """The transform of a whole round, given the function that transforms a spin's wins."""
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
