"""The outcomes of a single spin in one mode."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import combinations, product
from typing import Any

from oddsmith.errors import Unsolvable
from oddsmith.slots.assembly import purchased, source_of, spin_of
from oddsmith.slots.counting.combinations import CombinationCounter, Counts, Landing, Uncountable
from oddsmith.slots.play.game import spin_model
from oddsmith.slots.play.spins import Outcome
from oddsmith.slots.rules.definition import Mode, Rules, at_count
from oddsmith.slots.rules.tracks import Column, Prize, tracks_of
from oddsmith.solver.solve import Progress, exact

Outcomes = Counter[Outcome]  # how often, by the units won, the spins awarded and the bonuses
Columns = Sequence[Mapping[Column, int]]  # what each reel can show, with weights

_MOST_COLUMNS = 20_000  # of a reel whose cells are drawn one by one


def columns_of(mode: Mode) -> Columns | None:
    """None if a function lands the window, or if there are too many."""
    reels = []
    for reel, (strip, weights) in enumerate(zip(mode.reels, mode.weights, strict=True)):
        columns, stops = Counter[Column](), range(len(strip))
        for rows, often in (mode.heights[reel] if mode.heights else {mode.rows[reel]: 1}).items():
            if not mode.draws_cells:
                for stop, weight in enumerate(weights):
                    shown = tuple(strip[(stop + row) % len(strip)] for row in range(rows))
                    columns[shown] += weight * often
                continue
            if len(strip) ** rows > _MOST_COLUMNS:
                return None
            often *= sum(weights) ** (mode.rows[reel] - rows)
            for drawn in product(stops, repeat=rows):
                columns[tuple(strip[it] for it in drawn)] += often * math.prod(
                    weights[it] for it in drawn
                )
        reels.append(+columns)
    return None if mode.window else reels


def solved(model: Callable[..., Any], **limits: Any) -> Counter[Any] | None:
    """How often a model of whole numbers gives each outcome, or None if `exact` cannot tell."""
    with suppress(Unsolvable):
        if (result := exact(model, **limits)).is_exact:
            scale = math.lcm(*(int(each.denominator) for each in result.chances.values()))
            return Counter(
                {tuple(map(int, it)): int(p * scale) for it, p in result.chances.items()}
            )
    return None


class Spins:
    """The exact figures of one spin. Each raises `Uncountable` if it is out of reach.

    Some come from *signed counts*, which are far cheaper than the true ones. They have the right
    total for any function that is linear, or quadratic, in the wins of the tracks.
    """

    def __init__(
        self,
        rules: Rules,
        mode: Mode,
        most_paths: int = 0,
        progress: Progress | None = None,
        columns: Columns | None = None,
    ) -> None:
        """A spin that cannot be counted is played in every way, up to `most_paths`."""
        self.rules, self.mode, self._most_paths, self._progress = rules, mode, most_paths, progress
        self._columns, self._twin = columns or columns_of(mode), self
        self._is_bought = bool(rules.purchase) and mode is rules.paid
        # Exempt prizes are multiplied one by one. Otherwise modes on the same reels share counts.
        self._scale = 1 if mode.exempt else mode.multiplier
        boost, loose = (
            mode.random_multiplier,
            (it.symbol for it in rules.bonuses if not it.is_on_line),
        )
        counted = [*rules.scatters, *loose, boost and boost.symbol]
        self._places = {
            symbol: rules.radix**at
            for at, symbol in enumerate(dict.fromkeys(it for it in counted if it is not None))
        }
        self._line_places = {
            bonus: rules.radix**at
            for at, bonus in enumerate(
                (at for at, it in enumerate(rules.bonuses) if it.is_on_line), len(self._places)
            )
        }

    def share_counts_with(self, other: "Spins") -> None:
        if self.mode._replace(multiplier=1, awards=other.mode.awards) == other.mode:
            self._twin = other

    @property
    def has_prizes(self) -> bool:
        """Whether the prizes in the window as it lands can be counted."""
        is_tracked = self.rules.evaluator in ("lines", "ways", "anywhere")
        return is_tracked and bool(self._columns) and not (self.mode.change or self._is_bought)

    @property
    def is_counted(self) -> bool:
        """Whether the window as it lands decides the whole spin, but for a drawn multiplier."""
        return self.has_prizes and not (self.mode.cascade or self.mode.multiplier_function)

    @cached_property
    def prizes(self) -> Counter[Prize]:
        """How often in the cycle each prize shows as the reels land, with the mode's multiplier."""
        prizes = Counter[Prize]()
        for prize, count in self._twin._track_prizes.items():
            times = self.mode.times(prize.symbol, prize.length)
            prizes[prize._replace(units=prize.units * times, reels=0)] += count
        for tally, count in self._twin._tallies.items():
            for prize in self._scatter_prizes(tally):
                prizes[prize] += count
        return prizes

    @cached_property
    def full_screens(self) -> dict[int, Counts]:
        """The counts of the windows that each symbol of `full_screen` fills."""
        screens = {}
        for symbol in self.rules.full_screens:
            reels = [[it for it in reel if set(it.shown) == {symbol}] for reel in self._landings]
            if all(reels):
                counter = CombinationCounter(tracks_of(self.rules, self.mode), reels, self._worth)
                screens[symbol] = counter.joint(range(len(counter.starts)))
        return screens

    @cached_property
    def awards(self) -> Outcomes:
        """Counts that are right for any function of the free spins awarded."""
        return self._outcomes_of(self._on_tallies()) if self.is_counted else self.outcomes

    @cached_property
    def linear(self) -> Outcomes:
        if not self.is_counted:
            return self.outcomes
        if (boost := self.mode.random_multiplier) and boost.symbol is not None:
            return self._outcomes_of(self._signed(1))
        counts = self._on_tallies()
        for prize, count in self._twin._track_prizes.items():
            counts[self._worth(prize)] += count
            counts[0, 0] -= count
        return self._outcomes_of(counts)

    @cached_property
    def quadratic(self) -> Outcomes:
        if self.is_counted and not self._counted:
            return self._outcomes_of(self._twin._pairs)
        return self.outcomes

    @property
    def outcomes(self) -> Outcomes:
        """The true counts."""
        if not (outcomes := self._counted or self._enumerated):
            raise Uncountable
        return outcomes

    @cached_property
    def _counted(self) -> Outcomes | None:
        if self._is_bought:
            return Counter([purchased(self.rules)])
        counts = self._twin._joint if self.is_counted else None
        return self._outcomes_of(counts) if counts else None

    @property
    def paths(self) -> float:
        """The ways in which the reels can land, and infinite if cascades draw cells without end."""
        mode = self.mode
        draws = mode.rows if mode.draws_cells else [1] * len(mode.reels)
        stops = math.prod(
            len(reel) ** count for reel, count in zip(mode.reels, draws, strict=False)
        )
        return (
            math.inf
            if mode.draws_cells and mode.cascade
            else stops * math.prod(map(len, mode.heights))
        )

    @cached_property
    def _enumerated(self) -> Outcomes | None:
        if (paths := self.paths) > self._most_paths:
            return None
        model = spin_model(spin_of(self.rules, self.mode), source_of(self.rules, self.mode))
        states = 200_000 if paths <= 5000 else 2000  # few states make `exact` turn to machine code
        return solved(model, max_states=states, max_paths=self._most_paths, progress=self._progress)

    @cached_property
    def _landings(self) -> list[list[Landing]]:
        if not self._columns:
            raise Uncountable
        return [
            [
                Landing(
                    it,
                    self.rules.shown(self.mode, it),
                    n,
                    sum(self._places.get(cell, 0) for cell in it),
                )
                for it, n in reel.items()
            ]
            for reel in self._columns
        ]

    @cached_property
    def _counter(self) -> CombinationCounter:
        return CombinationCounter(tracks_of(self.rules, self.mode), self._landings, self._worth)

    @cached_property
    def _track_prizes(self) -> Counter[Prize]:
        return self._counter.prizes()

    @cached_property
    def _tallies(self) -> Counter[int]:
        counts = Counter({0: 1})
        for reel in self._landings:
            shown = Counter[int]()
            for landing in reel:
                shown[landing.tally] += landing.weight
            counts = convolved(counts, shown)
        return counts

    def _on_tallies(self) -> Counter[tuple[int, int]]:
        return Counter({(0, tally): count for tally, count in self._twin._tallies.items()})

    @cached_property
    def _joint(self) -> Counts | None:
        with suppress(Uncountable):
            return self._counter.joint(range(len(self._counter.starts)))
        return None

    @cached_property
    def _pairs(self) -> Counts:
        return self._signed(2)

    def _signed(self, degree: int) -> Counts:
        """Inclusion-exclusion over sets of up to `degree` tracks, as no term involves more."""
        counter, counts = self._twin._counter, Counter[tuple[int, int]]()
        many = len(counter.starts)
        signs = [(many - 1) * (many - 2) // 2, 2 - many, 1] if degree == 2 else [1 - many, 1]
        for size, sign in enumerate(signs):
            for chosen in combinations(range(many), size):
                for outcome, count in counter.joint(chosen).items():
                    counts[outcome] += sign * count
        return counts

    def _worth(self, prize: Prize) -> tuple[int, int]:
        units = prize.units * self.mode.times(prize.symbol, prize.length) // self._scale
        return units, 0 if prize.bonus is None else self._line_places[prize.bonus]

    def _outcomes_of(self, counts: Counts) -> Outcomes:
        counts, outcomes = Counter(counts), Outcomes()
        for symbol, windows in self.full_screens.items():
            times, jackpot = self.rules.full_screens[symbol]
            extra = self.rules.in_units(jackpot) * self.mode.multiplier // self._scale
            for (units, tally), count in windows.items():
                counts[units, tally] -= count
                counts[units * times + extra, tally] += count
        tallies = {tally for _, tally in counts}
        effects, multipliers = {it: self._effect(it) for it in tallies}, self._multipliers(tallies)
        for (units, tally), count in counts.items():
            flat, spins, plays = effects[tally]
            for times, weight in multipliers[tally].items():
                outcomes[units * self._scale * times + flat, spins, plays] += count * weight
        return Counter({outcome: count for outcome, count in outcomes.items() if count})

    def _count(self, tally: int, symbol: int) -> int:
        return int(tally // self._places[symbol] % self.rules.radix)

    def _scatter_prizes(self, tally: int) -> list[Prize]:
        prizes = [
            Prize(symbol, count, 1, units * self.mode.times(symbol, count), is_scatter=True)
            for symbol in self.rules.scatters
            if (units := self.rules.scatter_units(symbol, count := self._count(tally, symbol)))
        ]
        return prizes if self.rules.scatters_add else prizes[:1]

    def _effect(self, tally: int) -> Outcome:
        """What the symbols that count anywhere pay, award and start."""
        rules, plays = self.rules, 0
        for at, bonus in enumerate(rules.bonuses):
            if bonus.is_on_line:
                plays += rules.radix**at * (tally // self._line_places[at] % rules.radix)
            elif (count := self._count(tally, bonus.symbol)) >= bonus.trigger:
                plays += rules.radix**at * count
        seen = 0 if rules.scatter is None else self._count(tally, rules.scatter)
        units = sum(prize.units for prize in self._scatter_prizes(tally))
        return units, at_count(self.mode.awards, seen), plays

    def _multipliers(self, tallies: set[int]) -> dict[int, Mapping[int, int]]:
        """The weights of the random multiplier at each tally. They all have the same total."""
        boost = self.mode.random_multiplier
        if not boost or boost.symbol is None:
            return dict.fromkeys(tallies, boost.values if boost else {1: 1})
        counts, sums = {it: self._count(it, boost.symbol) for it in tallies}, [Counter({0: 1})]
        for _ in range(most := max(counts.values())):
            sums.append(convolved(sums[-1], boost.values))
        total = sum(boost.values.values())
        scaled = [
            {max(1, times): weight * total ** (most - count) for times, weight in each.items()}
            for count, each in enumerate(sums)
        ]
        return {tally: scaled[count] for tally, count in counts.items()}


def convolved(first: Mapping[int, Any], second: Mapping[int, Any]) -> Counter[int]:
    """The weights of the sum of two independent numbers."""
    sums = Counter[int]()
    for one, weight in first.items():
        for other, more in second.items():
            sums[one + other] += weight * more
    return sums


def mean_of(outcomes: Outcomes, function: Callable[[int, int, int], Any]) -> Fraction:
    return Fraction(sum(function(*it) * count for it, count in outcomes.items())) / outcomes.total()
