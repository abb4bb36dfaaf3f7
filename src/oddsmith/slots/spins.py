"""The figures of a single spin, on the paid strips or the free ones."""

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from itertools import combinations

from oddsmith.errors import InputError
from oddsmith.slots.counting import CombinationCounter, Counts, TooLarge, columns_of
from oddsmith.slots.rules import Rules, Strips, at_count
from oddsmith.slots.tracks import Prize

Outcomes = Counter[tuple[int, int]]  # how often, by the units won and the free spins awarded


class Spins:
    """The exact figures of one spin. Wins are in total bets, and include the strips' multiplier."""

    def __init__(self, rules: Rules, strips: Strips, other: "Spins | None" = None) -> None:
        """If `other` has the same reels and weights, its counts are reused."""
        self._same_reels = other if other and other.strips[:2] == strips[:2] else None
        self.strips: Strips = strips
        self.rules, self.cycle = rules, strips.cycle
        self._unit = Fraction(strips.multiplier, rules.per_bet)

    @cached_property
    def scatters(self) -> Counter[int]:
        """The number of combinations of stops that show each count of scatters."""
        counts = Counter({0: 1})
        for reel in range(len(self.rules.rows)):
            shown, before, counts = Counter[int](), counts, Counter()
            for column, weight in columns_of(self.rules, self.strips, reel).items():
                shown[sum(cell == self.rules.scatter for cell in column)] += weight
            for seen, count in before.items():
                for more, weight in shown.items():
                    counts[seen + more] += count * weight
        return counts

    @cached_property
    def prizes(self) -> Counter[Prize]:
        """How often each prize is won in the cycle, including the scatter's prizes."""
        prizes, scatter = self._counter.prizes(), self.rules.scatter
        for seen, count in self.scatters.items():
            if scatter is not None and (units := self._scatter_units[seen]):
                prizes[Prize(scatter, seen, 1, units)] = count
        return prizes

    def share(self, prize: Prize) -> Fraction:
        """A prize's contribution to the mean win."""
        return prize.units * self._unit * self.prizes[prize] / self.cycle

    @cached_property
    def mean(self) -> Fraction:
        return sum(map(self.share, self.prizes), Fraction())

    def mean_of_awards(self, function: Callable[[int], int] = int) -> Fraction:
        """The mean of a function of the free spins awarded."""
        total = sum(function(self._awards[seen]) * count for seen, count in self.scatters.items())
        return Fraction(total, self.cycle)

    @cached_property
    def outcomes(self) -> Outcomes | None:
        """How often each outcome occurs in the cycle, or None if there are too many to count."""
        return None if self._counts is None else self._outcomes_of(self._counts)

    @cached_property
    def products(self) -> tuple[Fraction, Fraction]:
        """The mean of the win squared, and of the win times the free spins awarded."""
        squares = crossed = 0
        for (units, spins), count in (self.outcomes or self._outcomes_of(self._pairs)).items():
            squares += count * units * units
            crossed += count * units * spins
        per_bet = self.rules.per_bet
        return Fraction(squares, self.cycle * per_bet**2), Fraction(crossed, self.cycle * per_bet)

    @cached_property
    def _counts(self) -> Counts | None:
        if self._same_reels:
            return self._same_reels._counts
        try:
            return self._counter.joint(range(len(self._counter.starts)))
        except TooLarge:
            return None

    @cached_property
    def _pairs(self) -> Counts:
        """Signed counts that give the right second moments where the true counts are out of reach.

        The square of a sum involves at most two tracks in each term. So inclusion-exclusion over
        pairs of tracks, single tracks and no track gives the true total of any quadratic in the
        win.
        """
        if self._same_reels:
            return self._same_reels._pairs
        tracks, counts = range(many := len(self._counter.starts)), Counter[tuple[int, int]]()
        for size, sign in {2: 1, 1: 2 - many, 0: (many - 1) * (many - 2) // 2}.items():
            for chosen in combinations(tracks, size):
                for outcome, count in self._counter.joint(chosen).items():
                    counts[outcome] += sign * count
        return counts

    def _outcomes_of(self, counts: Counts) -> Outcomes:
        outcomes = Outcomes()
        for (units, seen), count in counts.items():
            won = (units + self._scatter_units[seen]) * self.strips.multiplier
            outcomes[won, self._awards[seen]] += count
        return outcomes

    @cached_property
    def _counter(self) -> CombinationCounter:
        return (
            self._same_reels._counter
            if self._same_reels
            else CombinationCounter(self.rules, self.strips)
        )

    @cached_property
    def _awards(self) -> dict[int, int]:
        return {seen: at_count(self.strips.awards, seen) for seen in self.scatters}

    @cached_property
    def _scatter_units(self) -> dict[int, int]:
        table, per_bet = self.rules.scatter_pays, self.rules.per_bet
        return {seen: int(at_count(table, seen) * per_bet) for seen in self.scatters}


def check_that_rounds_end(rules: Rules) -> None:
    if rules.free and (more := Spins(rules, rules.free).mean_of_awards()) >= 1:
        raise InputError(
            f"Each free spin awards {float(more):.4g} more on average, so the retriggers never end "
            "on average. A free spin must award fewer than 1: award fewer spins, or put fewer "
            "scatters on the free reels."
        )
