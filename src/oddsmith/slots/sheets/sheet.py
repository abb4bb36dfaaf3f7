"""The part of a PAR sheet that follows from the wins of a round."""

import math
import os
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from numbers import Real
from statistics import NormalDist
from typing import Any

import numpy as np

from oddsmith.errors import InputError, whole_number
from oddsmith.report.registry import presentation
from oddsmith.report.result import Result
from oddsmith.slots.sheets.figures import Figure, Simulated, ends, frequency, mapped
from oddsmith.slots.sheets.sampled_wins import SampledWins
from oddsmith.slots.sheets.sessions import Sessions
from oddsmith.slots.sheets.wins import KnownWins, WinRange, Wins
from oddsmith.stats.intervals import tail_of

LONGEST_SESSION = 10_000
_ENOUGH_SESSIONS = 1000  # in a sample, for a band's interval to need no assumption
_FINE = 720_720  # steps in a bet, for wins that fit no coarser grid


class Sheet(Result):
    """A PAR sheet: a game's return to player, hit rate, volatility and other figures.

    Wins are in total bets. A figure is a `Fraction` if it is exact, a float if it is exact but for
    rounding, and otherwise `Simulated`, with a 95 % interval. `round` has the wins of a whole
    round.
    """

    result_kind = "sheet"

    name: str
    seed: int | None
    round: Wins
    shares: Mapping[str, Figure]  # of the return
    chances: Mapping[str, Figure]  # of other things that may happen in a round
    means: Mapping[str, Figure]  # of a model's other outputs
    notes: tuple[str, ...]

    @property
    def is_exact(self) -> bool:
        """Whether no figure is simulated."""
        return isinstance(self.round, KnownWins)

    @property
    def mean(self) -> Any:
        """The return to player."""
        return self.round.mean

    @property
    def rtp(self) -> Any:
        return self.mean

    @property
    def variance(self) -> Any:
        """The variance of a whole round's win."""
        return self.round.variance

    @property
    def standard_deviation(self) -> Any:
        return mapped(self.variance, math.sqrt)

    def volatility_index(self, level: float = 0.9) -> Any:
        """The standard deviation of a round times the two-sided normal quantile for `level`."""
        quantile = -NormalDist().inv_cdf(tail_of(level))
        return mapped(self.standard_deviation, lambda it: quantile * it)

    @property
    def _wins(self) -> Wins:
        return self.round

    @property
    def hit_rate(self) -> Figure:
        return self._wins.hit_rate

    @property
    def probabilities(self) -> Mapping[Any, Any]:
        return self._wins.probabilities

    @property
    def top_win(self) -> Fraction | float:
        return self._wins.top_win

    @property
    def top_win_chance(self) -> Figure:
        return self._wins.top_win_chance

    @property
    def win_ranges(self) -> list[WinRange]:
        return self._wins.win_ranges

    def band(self, rounds: int, level: float = 0.9) -> tuple[Figure, Figure]:
        """The range in which the return after so many rounds lies with chance `level`.

        The ends are true quantiles, found from the Fourier transform of a round to within 0.5 % of
        the return's standard deviation. A jackpot that inflates the standard deviation does not
        blur them. The usual RTP ± index/√n is wrong for short play, where a slot's return is far
        from normal.

        From simulated wins, a quantile is at least as precise as if the sample were cut into
        separate sessions (Hoeffding, 1963), which gives its interval. With under 1,000 such
        sessions, the band is instead moved and stretched over the intervals of the mean and the SD.
        """
        count, tail = whole_number("rounds", rounds, 1, 10**9), tail_of(level)
        if tail < 0.0005 - 1e-12:
            raise InputError(f"level is {level}, but a band's must be at most 0.999.")
        if (key := ("band", count, tail)) not in self._cache:
            self._cache[key] = self._band(count, (tail, 1 - tail))
        low, high = self._cache[key]
        return low, high

    def _band(self, rounds: int, shares: Sequence[float]) -> Sequence[Figure]:
        if not isinstance(self.round, SampledWins):
            return self._sessions.quantiles(rounds, shares)
        if (sessions := self.round.rounds / rounds) * shares[0] >= _ENOUGH_SESSIONS * 0.05:
            wanted = [it for share in shares for it in frequency(share * sessions, sessions)]
            found = self._sessions.quantiles(rounds, wanted)
            return Simulated(*found[:3]), Simulated(*found[3:])
        wins, chances = self.round.arrays()
        centre, mean = float(wins @ chances), ends(self.mean)
        spread = math.sqrt((wins - centre) ** 2 @ chances) or 1.0
        scales = [1.0, *(each / spread for each in ends(self.standard_deviation))]
        band = []
        for end in self._sessions.quantiles(rounds, shares):
            moved = [max(0.0, it + (end - centre) * scale) for it in mean for scale in scales]
            band.append(Simulated(moved[0], min(moved), max(moved)))
        return band

    def survival(self, bankroll: float, rounds: int) -> Figure:
        """The chance that a bankroll, in bets, can pay one bet before each of so many rounds.

        The balance is followed round by round, on a grid of at most 2,000 steps to a bet, falling
        to 100 for sessions of 1,000 rounds and more. If the prizes need a finer grid, the steps fit
        the likeliest wins, and each other win is shared between its two neighbours.
        """
        return self.survivals([bankroll], rounds)[0]

    def survivals(self, bankrolls: Sequence[float], rounds: int) -> list[Figure]:
        """`survival` for several bankrolls, which takes no longer than for one."""
        count = check_session(bankrolls, rounds)
        if (key := (count, *bankrolls)) not in self._cache:
            self._cache[key] = self._sessions.survival(bankrolls, count)
        if not isinstance(self.round, SampledWins):
            return [*self._cache[key]]
        sessions = self.round.rounds / count
        return [
            frequency(chance * sessions, sessions) if bankroll < count else 1.0
            for bankroll, chance in zip(bankrolls, self._cache[key], strict=True)
        ]

    @cached_property
    def _cache(self) -> dict[Any, Any]:
        """The text, the page, its plot and the workbook all ask for the same figures."""
        return {}

    @cached_property
    def _sessions(self) -> Sessions:
        wins, chances = self.round.arrays()
        common = (Fraction(it).limit_denominator(10**6) for it in wins[chances.argsort()[-200:]])
        per_bet = math.lcm(*(each.denominator for each in common))
        per_bet = self.round.per_bet if isinstance(self.round, KnownWins) else per_bet
        per_bet = per_bet if per_bet <= _FINE else _FINE
        return Sessions(np.round(wins * per_bet, 6), chances, per_bet)

    def to_excel(self, path: str | os.PathLike[str]) -> None:
        """Write the sheet as an Excel workbook, with a worksheet for each table."""
        presentation(self.result_kind, "workbook").write_workbook(self, path)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}: return {float(self.mean):.6%}>"


def check_session(bankrolls: Sequence[float], rounds: int) -> int:
    for each in bankrolls:
        if not (isinstance(each, Real) and 0 <= float(each) < math.inf):
            raise InputError(f"bankroll is {each!r}, but must be a number of bets, 0 or more.")
    return whole_number("rounds", rounds, 1, LONGEST_SESSION)
