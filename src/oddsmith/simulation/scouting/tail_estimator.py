"""Pools weighted samples into one estimate of a tail.

A climb into this tail gives an unbiased estimate: each level estimates the outcomes from there up
to the next level. Several climbs are averaged. Any other sample covers only part of the game, so it
gives a lower bound, which is marked down where it rests on few hits. A *route* is a climb among the
trials that pass one comparison, such as a prize's own condition. It is a bound that counts in full.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from oddsmith.simulation.scouting.descents import MISS, greatest_chance
from oddsmith.simulation.scouting.weighted_trials import Integers
from oddsmith.stats.moments import Floats
from oddsmith.stats.tails import Tail

NEGLIGIBLE = 1e-12  # a chance that no run could tell from none
_SHIFT = 48  # dropping so many bits of a double leaves 16 bins in each octave
_FIRST, _LAST = (int(np.float64(2.0**power).view(np.int64)) >> _SHIFT for power in (-60, 340))
_BINS = _LAST - _FIRST + 1
_HALF_TRUSTED = 8  # a lower bound with so many hits is marked down by half
_SEVERAL = 2.5  # hits; with fewer, one family dominates, and the chance may be far off
_PLAIN_CHANCE = 1e-6  # a likelier outcome is within reach of the plain trials
# Inflates the variance, which a few lucky hits understate, by whether the trials are irregular.
_DOUBT = {False: 1.5, True: 6}
_LEAP = 4  # an outcome this many times as far out as the one below it is a separate prize
_NEAR = 20  # bins, or a factor of 2.4
_FEW = np.arange(1, _HALF_TRUSTED + 1)  # hits
_LUCKIEST = special.gammaincinv(_FEW, 1e-3) / _FEW  # the least true chance, over the estimate
_SURPRISE = 3  # a chance this many times the estimate so far is followed up
_FAR_ABOVE = 5  # a chance that was raised so many times for safety is no longer an estimate
_RARE, _PLENTY = 1e-5, 20  # a prize with this chance and so many hits needs no descent
_FAMILIES = 509  # groups of independent trials, whose spread gives the error of a chance


class LeastHits(NamedTuple):
    """The hits from which a prize's chance is trusted, by the kind of sample that found it."""

    plain: float
    climbed: float
    bounded: float


class Exceedances(NamedTuple):
    """For each bin: the chance of that one or a higher one, and the variance of that chance."""

    chances: Floats
    variances: Floats

    @property
    def hits(self) -> Floats:
        """The number of equal, independent hits that would give this variance."""
        return self.chances**2 / np.maximum(self.variances, 1e-300)

    @classmethod
    def empty(cls) -> "Exceedances":
        return cls(np.zeros(_BINS), np.zeros(_BINS))


class TailEstimator:
    """Estimates the chances of the outcomes above `start`, in logarithmic bins of distance."""

    def __init__(self, start: float) -> None:
        self.start = start
        # Whether long trials of very different lengths reach the tail. A chain seldom crosses from
        # one kind to another, so a climb can miss the likeliest way to a prize.
        self.is_irregular = False
        self._tops = np.full(_BINS, -np.inf)  # the greatest outcome in each bin
        self._bottoms = np.full(_BINS, np.inf)
        self._climbs: list[tuple[float, Exceedances]] = []  # each with its effort
        self._routes: list[Exceedances] = []
        self._bound, self._marked_down = Exceedances.empty(), np.zeros(_BINS)
        self._is_stray = np.zeros(_BINS, bool)  # whether only stray samples bear out the bound
        self._has_known_way = np.zeros(_BINS, bool)
        self._greatest_chances = np.zeros(_BINS)  # with the ways that the climbs may have missed
        self._is_missed = np.zeros(_BINS, bool)  # whether they met only untypical winners

    @property
    def greatest(self) -> float:
        return max(self.start, float(self._tops.max()))

    @property
    def outcomes(self) -> list[float]:
        """The greatest outcome seen in each bin."""
        return self._tops[self._tops > -np.inf].tolist()  # type: ignore[no-any-return]

    def exceedances(self, outcomes: Floats, weights: Floats, origins: Integers) -> Exceedances:
        """The exceedance probabilities that one weighted sample shows."""
        found = Exceedances.empty()
        if len(above := np.flatnonzero(outcomes > self.start)):
            np.maximum.at(self._tops, bins := self._bins(outcomes[above]), outcomes[above])
            np.minimum.at(self._bottoms, bins, outcomes[above])
            used = np.flatnonzero(np.bincount(bins))
            cells = np.searchsorted(used, bins) * _FAMILIES + origins[above] % _FAMILIES
            masses = np.bincount(cells, weights[above], len(used) * _FAMILIES)
            families = masses.reshape(-1, _FAMILIES)[::-1].cumsum(axis=0)[::-1]
            following = np.searchsorted(used, np.arange(used[-1] + 1))
            found.chances[: len(following)] = families.sum(axis=1)[following]
            found.variances[: len(following)] = (families**2).sum(axis=1)[following]
        return found

    def start_climb(self, plain: Exceedances, effort: float) -> None:
        self._climbs.append((effort, plain))

    def start_route(self) -> None:
        self._routes.append(Exceedances.empty())

    def add_level(self, level: float, exceedances: Exceedances, is_route: bool = False) -> None:
        first = self._first_bin_from(level)
        latest = self._routes[-1] if is_route else self._climbs[-1][1]
        for before, now in zip(latest, exceedances, strict=True):
            before[first:] = now[first:]

    def end_climb(self, level: float) -> None:
        """Above its last level, give a later climb the first one's shape, if that is less noisy."""
        (_, first), (_, last), at = self._climbs[0], self._climbs[-1], self._first_bin_from(level)
        if at < _BINS and first.chances[at]:
            shaped = first.chances[at:] * (last.chances[at] / first.chances[at])
            is_sharper = np.minimum(first.hits[at:], last.hits[at]) > last.hits[at:]
            variances = shaped**2 / np.maximum(np.minimum(first.hits[at:], last.hits[at]), 1)
            np.copyto(last.chances[at:], shaped, where=is_sharper)
            np.copyto(last.variances[at:], variances, where=is_sharper)

    def add_bound(
        self, exceedances: Exceedances, worth: float = 1, is_stray: bool = False
    ) -> float | None:
        """Add a sample as a lower bound, with each of its hits counting `worth` times.

        A stray sample was aimed at no outcome, and may have met a prize by the least of its ways.
        Returns the least outcome that the sample shows to be far likelier than estimated, if any.
        """
        marked_down = exceedances.chances * _trust(exceedances.hits * worth)
        is_surprise = marked_down > np.maximum(_SURPRISE * self._estimate().chances, NEGLIGIBLE)
        is_higher = marked_down > self._marked_down
        np.copyto(self._bound.chances, exceedances.chances, where=is_higher)
        np.copyto(self._bound.variances, exceedances.variances, where=is_higher)
        if is_stray:
            self._is_stray |= marked_down > _SURPRISE * self._marked_down
        else:
            self._is_stray &= _SURPRISE * marked_down < self._marked_down
            self._has_known_way |= exceedances.hits >= _HALF_TRUSTED
        np.maximum(self._marked_down, marked_down, out=self._marked_down)
        if not is_surprise.any():
            return None
        return self.start + float(np.int64((is_surprise.argmax() + _FIRST) << _SHIFT).view(float))

    def tail(self, least_noise: float) -> Tail:
        is_used = self._tops > -np.inf
        estimate = Exceedances(*(each[is_used] for each in self._estimate()))
        measured = np.minimum(np.maximum.accumulate(estimate.chances[::-1])[::-1], 1)
        at_least = _without_steep_falls(
            measured, np.maximum(estimate.hits, 1), self._from_climbs().chances[is_used] > 0
        )
        greatest = np.where(self._is_measured_otherwise(), 0, self._greatest_chances)[is_used]
        room = np.maximum(greatest / np.maximum(at_least, 1e-300), 1)
        vague_from = self._tops[is_used][at_least > _FAR_ABOVE * measured].min(initial=np.inf)
        values, at_least = np.append(self.start, self._tops[is_used]), np.append(1, at_least)
        variances = _DOUBT[self.is_irregular] / np.maximum(estimate.hits, 1)
        variances = np.maximum(variances, (np.log(room) / special.ndtri(MISS)) ** 2)
        log_errors = np.append(0, np.sqrt(least_noise**2 + variances))
        chances = -np.diff(at_least, append=0)
        is_kept = (chances > 0) | (values == self.start)
        tail = Tail.of(values[is_kept], chances[is_kept], log_errors[is_kept])
        return replace(tail, vague_from=float(vague_from))

    def doubtful(self) -> list[float]:
        """A threshold for each prize that only climbs measure, and that is far above all below it.

        It lies just above those lower outcomes, as the climbs may have missed the lesser wins.
        """
        own = self._from_climbs()
        is_rare = (own.chances < _RARE) | (own.hits < _PLENTY)
        is_doubtful = is_rare & (own.chances > 0) & ~self._is_measured_otherwise()
        tops = self._tops[self._prizes(-np.inf) & is_doubtful]
        return (self.start + (tops - self.start) / _LEAP).tolist()  # type: ignore[no-any-return]

    def allow_for_missed_ways(self, prize: float, hit_weights: Floats) -> bool:
        """Widen a prize's error, given the last climb's `hit_weights`.

        Returns whether the prize is unmeasured: one typical hit would far outweigh its estimate.
        """
        own, at = self._from_climbs().chances, np.argmax(self._tops >= prize)
        weights = hit_weights * self._climbs[-1][0] / sum(effort for effort, _ in self._climbs)
        factor = greatest_chance(own[at], weights) / own[at]
        self._greatest_chances[at:] = np.maximum(self._greatest_chances[at:], factor * own[at:])
        self._is_missed[at:] |= np.median(weights) > _SURPRISE * own[at]
        return bool(self._is_missed[at])

    def unmeasured(self, prize: float, least: LeastHits) -> float:
        """The greatest prize whose chance may be far above its estimate, or -inf if there is none.

        The prizes are `prize` itself, and any outcome that is far above all lower ones. A few lucky
        hits show that a prize exists, but say little of its chance.
        """
        own = self._from_climbs()
        routes = self._route_hits()
        is_measured = own.hits >= np.where(own.chances > _PLAIN_CHANCE, least.plain, least.climbed)
        # A prize is no likelier than one a little below it, whose margin then covers both.
        is_near = own.hits[:-_NEAR] >= max(_SEVERAL, least.climbed)
        is_measured[_NEAR:] |= is_near & (own.chances[_NEAR:] > 0)
        is_measured = is_measured & ~self._is_missed | (routes >= _SEVERAL)
        if_stray = np.where(routes > 0, np.inf, _HALF_TRUSTED)
        is_measured |= self._bound.hits >= np.where(self._is_stray, if_stray, least.bounded)
        return float(self._tops[self._prizes(prize) & ~is_measured].max(initial=-np.inf))

    def has_known_way_to(self, outcome: float) -> bool:
        """Whether some sample measured one way to an outcome well. There may be other ways."""
        return outcome > self.start and bool(self._has_known_way[self._tops == outcome].any())

    def has_stray_prize(self, prize: float) -> bool:
        """Whether a prize is known only from stray samples, or from a lucky plain trial."""
        own = self._from_climbs()
        is_stray = (own.chances < self._marked_down) & self._is_stray
        was_luck = (
            (own.chances > _PLAIN_CHANCE)
            & (own.hits < _SEVERAL)
            & (self._bound.hits < _HALF_TRUSTED)
        )
        return bool((self._prizes(prize) & (is_stray | was_luck)).any())

    def _route_hits(self) -> Floats:
        return np.max([np.zeros(_BINS), *(each.hits for each in self._routes)], axis=0)  # type: ignore[no-any-return]

    def _is_measured_otherwise(self) -> NDArray[np.bool_]:
        """Whether a route or a forced draw has measured each bin, and outdone the climbs."""
        is_aimed = (self._bound.hits >= _HALF_TRUSTED) & ~self._is_stray
        is_outdone = self._from_climbs().chances < self._marked_down
        return (self._route_hits() >= _HALF_TRUSTED) | (is_aimed & is_outdone)

    def _prizes(self, prize: float) -> NDArray[np.bool_]:
        used = np.flatnonzero(self._tops > -np.inf)
        distances, is_prize = self._tops[used] - self.start, np.zeros(_BINS, bool)
        is_prize[used] = distances > _LEAP * np.append(0, distances)[:-1]
        written = used[np.searchsorted(self._tops[used], min(prize, self.greatest)) :][:1]
        is_prize[written] |= prize > self.start
        return is_prize

    def _from_climbs(self) -> Exceedances:
        """The average of the climbs, weighted by their effort."""
        own, total = Exceedances.empty(), sum(effort for effort, _ in self._climbs)
        for effort, climb in self._climbs:
            own.chances[:] += climb.chances * (effort / total)
            own.variances[:] += climb.variances * (effort / total) ** 2
        return own

    def _estimate(self) -> Exceedances:
        own = self._from_climbs()
        bound = np.minimum(self._bound.chances, 2 * self._marked_down)
        is_short = own.chances < self._marked_down
        variances = bound**2 / np.maximum(self._bound.hits, 1)
        best = Exceedances(
            np.where(is_short, bound, own.chances), np.where(is_short, variances, own.variances)
        )
        for route in self._routes:
            # A route also replaces a higher estimate whose few hits may well have been luck.
            was_luck = best.chances * np.interp(best.hits, _FEW, _LUCKIEST) < route.chances
            was_luck &= route.hits >= np.maximum(2 * _SEVERAL, 4 * best.hits)
            is_better = (route.chances > best.chances) | was_luck
            for before, now in zip(best, route, strict=True):
                np.copyto(before, now, where=is_better)
        return best

    def _bins(self, outcomes: Floats) -> Integers:
        return np.clip(((outcomes - self.start).view(np.int64) >> _SHIFT) - _FIRST, 0, _BINS - 1)

    def _first_bin_from(self, level: float) -> int:
        """The first bin that holds no outcome below the level."""
        if level <= self.start:
            return 0
        at = int(self._bins(np.array([level]))[0])
        return at + bool(self._bottoms[at] < level)


def _trust(hits: Floats) -> Floats:
    return hits / (hits + _HALF_TRUSTED)


def _without_steep_falls(at_least: Floats, hits: Floats, is_climbed: NDArray[np.bool_]) -> Floats:
    """Limit how steeply the tail falls at a prize that few families of trials reached.

    The other families' chains may have been unable to reach that prize, even if it is common. So
    its chance is at least 0.3 of what one family stands for in the bin below.
    """
    falls = at_least[1:] / np.maximum(at_least[:-1], 1e-300)
    floored = np.where(
        (is_climbed & (hits < _HALF_TRUSTED))[1:], np.maximum(falls, 0.3 / hits[:-1]), falls
    )
    return np.cumprod(np.append(at_least[:1], floored), dtype=float)
