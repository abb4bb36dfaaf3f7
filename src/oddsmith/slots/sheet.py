"""The PAR sheet: a slot's figures, each worked out when it is first asked for."""

import math
import os
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from numbers import Real
from statistics import NormalDist, fmean, stdev
from typing import Any, NamedTuple, Protocol

import numpy as np

from oddsmith.errors import InputError, whole_number, yes_or_no
from oddsmith.random.streams import choose_seed
from oddsmith.report.registry import presentation
from oddsmith.report.result import Result
from oddsmith.simulation.single_trials import play
from oddsmith.slots.likely_mistakes import warnings_of
from oddsmith.slots.rules import Rules
from oddsmith.slots.sessions import Rounds
from oddsmith.slots.spins import Outcomes, Spins
from oddsmith.stats import intervals

BATCHES, BATCH_SPINS = 8, 4_000_000  # where spins are simulated
LONGEST_SESSION = 10_000


class Simulated(NamedTuple):
    """A figure that had to be simulated, with its 95 % interval."""

    mean: float
    low: float
    high: float

    def __float__(self) -> float:
        return self.mean


class Combination(NamedTuple):
    """One row of the sheet's table of what pays: a run of a symbol, or a count of scatters."""

    symbol: str
    length: int  # of the run, or the count of scatters
    multiplier: int  # of the wilds on a line
    pays: Fraction  # in total bets; for ways, the average over its hits
    hits: int  # in the cycle, over all lines
    one_in: Fraction  # the mean number of spins per hit
    rtp: Fraction  # its share of the game's return


class WinRange(NamedTuple):
    """The chance that a paid spin wins at least `low` bets and less than `high`.

    The range that starts at 0 leaves out the spins that win nothing.
    """

    low: int
    high: int
    chance: Fraction | Simulated


class SlotLike(Protocol):
    """What a sheet needs of its `Slot`."""

    name: str
    rules: Rules
    symbols: tuple[str, ...]
    notes: tuple[str, ...]

    def spin_model(self, free: bool) -> Callable[..., Any]: ...


class ParSheet(Result):
    """A slot's PAR sheet: its return to player, hit rate, volatility and other figures.

    Wins are in total bets, and a round is a paid spin with all the free spins that it leads to.

    The return and its shares, the hits of each combination, the figures of free spins and the
    variance are always exact. The other figures need every outcome of a spin. Those are counted
    reel by reel, merging the combinations that leave the same lines open. If a reel takes over 20
    million pairs of a merged combination and a column, as with dozens of lines on strips of
    hundreds of stops, 32 million spins are simulated instead. Then `is_exact` is false, and those
    figures are `Simulated`. The intervals of bands and bankrolls come from eight batches, and
    cannot allow for a prize that no batch saw: see `unseen_rtp`.
    """

    result_kind = "slot"

    def __init__(self, slot: SlotLike, seed: int | None = None) -> None:
        self.slot, self.seed = slot, choose_seed(seed)
        self._paid = Spins(slot.rules, slot.rules.paid)
        self._free = Spins(slot.rules, slot.rules.free, self._paid) if slot.rules.free else None
        # The text, the page, its plot and the workbook all ask for the same figures.
        self._bands: dict[tuple[int, float], list[float | Simulated]] = {}
        self._survivals: dict[tuple[float, ...], list[float | Simulated]] = {}

    @property
    def cycle(self) -> int:
        """The number of combinations of stops in a paid spin, counting each stop by its weight."""
        return self._paid.cycle

    @property
    def mean(self) -> Fraction:
        """The return to player."""
        return self._paid.mean + self.feature_rtp

    rtp = mean

    @property
    def line_rtp(self) -> Fraction:
        """The return from the lines or ways of paid spins."""
        return self._paid.mean - self.scatter_rtp

    @property
    def scatter_rtp(self) -> Fraction:
        prizes = (each for each in self._paid.prizes if each.symbol == self.slot.rules.scatter)
        return sum(map(self._paid.share, prizes), Fraction())

    @property
    def feature_rtp(self) -> Fraction:
        return self._free_spins * self._free.mean if self._free else Fraction()

    @property
    def feature_chance(self) -> Fraction:
        """The chance that a paid spin triggers free spins."""
        return self._paid.mean_of_awards(bool)

    @property
    def feature_spins(self) -> Fraction:
        """The mean number of free spins once they are triggered, including retriggers."""
        return self._free_spins / (self.feature_chance or 1)

    @property
    def feature_win(self) -> Fraction:
        """The mean total win of the free spins once they are triggered."""
        return self.feature_rtp / (self.feature_chance or 1)

    @cached_property
    def variance(self) -> Fraction:
        """The variance of a whole round's win.

        It includes whether free spins trigger, and their covariance with the paid spin's own win.
        """

        def square(spins: Spins, each: Fraction) -> Fraction:
            """E[(a spin's win + the wins of the spins it awards)²], less the latter's own squares.

            `each` is the mean win of one free spin with all the spins that it leads to.
            """
            own, crossed = spins.products
            return own + 2 * crossed * each + spins.mean_of_awards(lambda n: n * (n - 1)) * each**2

        free = self._free
        each = free.mean / (1 - free.mean_of_awards()) if free else Fraction()
        later = self._free_spins * square(free, each) if free else 0
        return square(self._paid, each) + later - self.mean**2

    @property
    def standard_deviation(self) -> float:
        return math.sqrt(self.variance)

    def volatility_index(self, level: float = 0.9) -> float:
        """The standard deviation of a round times the two-sided normal quantile for `level`."""
        return -NormalDist().inv_cdf(intervals.tail_of(level)) * self.standard_deviation

    def symbol_counts(self, free: bool = False) -> dict[str, list[int]]:
        """How often each symbol is on each reel, counting each stop by its weight."""
        strips = self._spins(free).strips
        counts = {name: [0] * len(strips.reels) for name in self.slot.symbols}
        for reel, stops in enumerate(map(zip, strips.reels, strips.weights)):
            for symbol, weight in stops:
                counts[self.slot.symbols[symbol]][reel] += weight
        return counts

    def combinations(self, free: bool = False) -> list[Combination]:
        """What pays in paid spins, or in free ones. The `rtp` of both lists totals the return."""
        spins, rules = self._spins(free), self.slot.rules
        hits, shares = Counter[tuple[int, int, int]](), dict[Any, Fraction]()
        for prize, count in spins.prizes.items():
            key = prize.symbol, -prize.length, prize.times if rules.lines else 1
            hits[key] += count
            shares[key] = shares.get(key, 0) + spins.share(prize)
        return [
            Combination(
                symbol=rules.symbols[key[0]],
                length=-key[1],
                multiplier=key[2],
                pays=shares[key] * spins.cycle / count,
                hits=count,
                one_in=Fraction(spins.cycle, count),
                rtp=shares[key] * (self._free_spins if free else 1),
            )
            for key, count in sorted(hits.items())
        ]

    @property
    def is_exact(self) -> bool:
        """Whether every outcome of a spin could be counted, so that no figure is simulated."""
        return all(each.outcomes for each in (self._paid, self._free) if each)

    @property
    def unseen_rtp(self) -> Fraction:
        """The return from prizes that a batch of simulated spins expects less than once.

        The printed sheet states it if it is 0.01 % or more.
        """
        return sum(
            (
                spins.share(prize) * times
                for spins, times in ((self._paid, 1), (self._free, self._free_spins))
                if spins and not spins.outcomes
                for prize, count in spins.prizes.items()
                if count * BATCH_SPINS < spins.cycle
            ),
            Fraction(),
        )

    @property
    def hit_rate(self) -> Fraction | Simulated:
        """The chance that a paid spin wins something or triggers free spins."""
        return self._chance(lambda units, spins: bool(units or spins))

    @property
    def probabilities(self) -> dict[Fraction, Fraction]:
        """The chance of each win of a paid spin, or its frequency if spins were simulated."""
        wins, total = Counter[int](), self._outcomes.total()
        for (units, _), count in sorted(self._outcomes.items()):
            wins[units] += count
        return {
            Fraction(each, self.slot.rules.per_bet): Fraction(wins[each], total) for each in wins
        }

    @property
    def top_win(self) -> Fraction:
        """The greatest win of a paid spin, or the greatest seen if spins were simulated."""
        return Fraction(max(self._outcomes)[0], self.slot.rules.per_bet)

    @property
    def top_win_chance(self) -> Fraction | Simulated:
        top = max(self._outcomes)[0]
        return self._chance(lambda units, _: units == top)

    @property
    def win_ranges(self) -> list[WinRange]:
        edges = [0, *(digit * 10**power for power in range(20) for digit in (1, 2, 5))]
        per_bet, top = self.slot.rules.per_bet, self.top_win

        def within(low: int, high: int) -> Fraction | Simulated:
            return self._chance(lambda units, _: max(1, low * per_bet) <= units < high * per_bet)

        return [WinRange(*ends, within(*ends)) for ends in pairwise(edges) if ends[0] <= top]

    def band(self, rounds: int, level: float = 0.9) -> tuple[float | Simulated, float | Simulated]:
        """The range in which the return after so many rounds lies with chance `level`.

        The ends are true quantiles, found from the Fourier transform of a round to within 0.5 % of
        the return's standard deviation. A jackpot that inflates the standard deviation does not
        blur them. The usual RTP ± index/√n is wrong for short play, where a slot's return is far
        from normal.
        """
        count, tail = whole_number("rounds", rounds, 1, 10**9), intervals.tail_of(level)
        if tail < 0.0005 - 1e-12:
            raise InputError(f"level is {level}, but a band's must be at most 0.999.")
        moments = float(self.mean), float(self.variance)
        if (count, tail) not in self._bands:
            self._bands[count, tail] = self._figures(
                lambda each: each.quantiles(count, (tail, 1 - tail), *moments)
            )
        low, high = self._bands[count, tail]
        return low, high

    def survival(self, bankroll: float, rounds: int) -> float | Simulated:
        """The chance that a bankroll, in bets, can pay one bet before each of so many rounds.

        The balance is followed round by round, on a grid of at most 2,000 steps to a bet, falling
        to 100 for sessions of 1,000 rounds and more. If the prizes need a finer grid, the steps fit
        the likeliest wins, and each other win is shared between its two neighbours.
        """
        return self.survivals([bankroll], rounds)[0]

    def survivals(self, bankrolls: Sequence[float], rounds: int) -> list[float | Simulated]:
        """`survival` for several bankrolls, which takes no longer than for one."""
        count = check_session(bankrolls, rounds)
        if (key := (count, *bankrolls)) not in self._survivals:
            self._survivals[key] = self._figures(lambda it: it.survival(bankrolls, count), most=1)
        return [*self._survivals[key]]

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Warnings of likely mistakes in the game, and remarks on how its files were read.

        They cover a prize that cannot be won, a count with no prize of its own, a longer run that
        pays less, a repeated line, a wild or scatter that is on no reel, and a symbol called Wild
        or Scatter that is not declared as one.
        """
        spins = [each for each in (self._paid, self._free) if each]
        return *warnings_of(self.slot.rules, spins), *self.slot.notes

    def _spins(self, free: bool) -> Spins:
        free = yes_or_no("free", free)
        if not (spins := self._free if free else self._paid):
            raise InputError(f"{self.slot.name} has no free spins.")
        return spins

    @cached_property
    def _free_spins(self) -> Fraction:
        """The mean number of free spins in a round."""
        return (
            self._paid.mean_of_awards() / (1 - self._free.mean_of_awards())
            if self._free
            else Fraction()
        )

    @cached_property
    def _outcomes(self) -> Outcomes:
        return self._paid.outcomes or sum((paid for paid, _ in self._batches), Outcomes())

    def _chance(self, event: Callable[[int, int], bool]) -> Fraction | Simulated:
        hits = sum(count for outcome, count in self._outcomes.items() if event(*outcome))
        total = self._outcomes.total()
        if self._paid.outcomes:
            return Fraction(hits, total)
        return Simulated(hits / total, *intervals.clopper_pearson(hits, total, 0.95))

    def _figures(
        self, figures: Callable[[Rounds], list[float]], most: float = math.inf
    ) -> list[float | Simulated]:
        batches = [figures(Rounds(*each, self.slot.rules.per_bet)) for each in self._batches]
        if self.is_exact:
            return [*batches[0]]
        estimates: list[float | Simulated] = []
        for values in zip(*batches, strict=True):
            mean, error = fmean(values), stdev(values) / math.sqrt(BATCHES)
            low, high = intervals.student(mean, error, BATCHES - 1, 0.95)
            estimates.append(Simulated(mean, max(0.0, low), min(most, high)))
        return estimates

    @cached_property
    def _batches(self) -> list[tuple[Outcomes, Outcomes | None]]:
        """The outcomes of paid and of free spins: one exact pair, or a pair for each batch."""
        free = self._free
        return [
            (
                self._paid.outcomes or self._played(False, batch),
                (free.outcomes or self._played(True, BATCHES + batch)) if free else None,
            )
            for batch in range(1 if self.is_exact else BATCHES)
        ]

    def _played(self, free: bool, batch: int) -> Outcomes:
        first = batch * BATCH_SPINS
        played = play(self.slot.spin_model(free), trials=BATCH_SPINS, seed=self.seed, first=first)
        spins, counts = np.unique(played[:, 0] + 1j * played[:, 1], return_counts=True)
        pairs = zip(spins.tolist(), counts.tolist(), strict=True)
        return Counter({(int(each.real), int(each.imag)): count for each, count in pairs})

    def to_excel(self, path: str | os.PathLike[str]) -> None:
        """Write the sheet as an Excel workbook, with a worksheet for each table."""
        presentation(self.result_kind, "workbook").write_workbook(self, path)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, ParSheet)
            and self.slot.rules == other.slot.rules
            and (self.seed == other.seed or self.is_exact)
        )

    def __repr__(self) -> str:
        return f"<ParSheet {self.slot.name}: return {float(self.mean):.6%}>"


def check_session(bankrolls: Sequence[float], rounds: int) -> int:
    for each in bankrolls:
        if not (isinstance(each, Real) and 0 <= float(each) < math.inf):
            raise InputError(f"bankroll is {each!r}, but must be a number of bets, 0 or more.")
    return whole_number("rounds", rounds, 1, LONGEST_SESSION)
