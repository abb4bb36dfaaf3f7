"""A local search for reels that meet the targets with few changes.

Each round ranks single moves, pairs of moves and repeated moves by their forecast loss. The best
few are measured, and one is kept if it proves better. When none does, the targets weigh more
against the cost of changes and of moving the other figures.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from oddsmith.errors import InputError
from oddsmith.slots.design.forecast import Forecast
from oddsmith.slots.design.gauge import Gauge
from oddsmith.slots.design.reels import Move, Original, Reel
from oddsmith.slots.design.targets import KINDS, Target
from oddsmith.slots.rules.definition import Rules
from oddsmith.stats.moments import Floats

Reels = tuple[Reel, ...]

MOST_ROUNDS, LONGER = 90, 16  # the second is how much longer a simulation's last measure is
_PAIRED, _MEASURED = 260, 5  # moves that are paired with each other, and candidates in a round
_MOST_URGENCY, _REPEATS = 300, (2, 3, 5, 8, 16, 32, 64)
_AIM = 0.9  # the share of a tolerance that counts as a hit


class Point(NamedTuple):
    """Reels, with their figures."""

    reels: Reels
    figures: Floats


class _Options(NamedTuple):
    moves: list[tuple[int, Move]]  # each with its reel
    steps: Floats  # in the shares
    costs: Floats
    bars: list[str | None]


def with_reels(rules: Rules, originals: Sequence[Original], reels: Reels) -> Rules:
    modes = [rules.paid, rules.free]
    for is_free, mode in enumerate(modes):
        if mode and mode.reels:
            pairs = zip(originals, reels, strict=True)
            own = {at: reel for each, reel in pairs for side, at in each.places if side == is_free}
            strips, weights = zip(
                *((own[at].strip, own[at].weights) for at in sorted(own)), strict=True
            )
            modes[is_free] = mode._replace(reels=strips, weights=weights)
    assert modes[0]
    return replace(rules, paid=modes[0], free=modes[1])


class Search:
    """The search for one variant. `best` is valid at any time."""

    def __init__(
        self,
        rules: Rules,
        originals: Sequence[Original],
        start: Point,
        targets: Mapping[str, Target],
        tools: tuple[Gauge, Forecast, random.Random],
    ) -> None:
        self._rules, self._originals, self.best = rules, originals, start
        self._gauge, self._forecast, self._chooser = tools
        self._is_target = np.array([name in targets for name in KINDS])
        wanted = [
            targets.get(name) or Target(it, np.inf)
            for name, it in zip(KINDS, start.figures, strict=True)
        ]
        self._goals, tolerances = np.array(wanted).T
        self._tolerances = np.maximum(_AIM * tolerances, self._gauge.errors / 2)
        sizes = np.where([each.is_relative for each in KINDS.values()], self._goals, 1)
        self._strides = (
            np.maximum(sizes * [each.stride for each in KINDS.values()], self._gauge.errors) + 1e-12
        )
        self._urgency, self._seen, self._refused = 1.0, {start.reels}, dict[tuple[int, Move], str]()

    def rounds(self) -> Iterator[int]:
        """Run the search, giving the number of each round as it starts."""
        stalls = 0
        for done in range(MOST_ROUNDS):
            yield done
            stalls = 0 if self._improved() else stalls + 1
            if stalls >= (2 if self._is_met() else 3):
                if self._is_met() or self._urgency >= _MOST_URGENCY:
                    break
                self._urgency, stalls = 3 * self._urgency, 0
        if self._gauge.errors[self._is_target].any():
            self._correct_for_noise()

    def binding(self) -> list[str]:
        """The rules that bar the moves which would bring the targets nearest."""
        self._urgency, options = 1e6, self._options()
        losses = self._loss(self.best.figures + options.steps @ self._forecast.slopes.T)
        helpful = [
            at for at in np.argsort(losses)[:30] if losses[at] < self._loss(self.best.figures)
        ]
        bars = Counter(filter(None, (options.bars[at] for at in helpful)))
        return [bar for bar, _ in bars.most_common(3)]

    def probe(self) -> None:
        """Learn the slopes of single cells, by giving each symbol a fifth more weight in turn."""
        for at, (original, reel) in enumerate(zip(self._originals, self.best.reels, strict=True)):
            is_cells = (self._rules.free if original.places[0][0] else self._rules.paid).draws_cells  # type: ignore[union-attr]
            for symbol, total in (
                reel.totals(original).items() if is_cells and not original.is_locked else ()
            ):
                if (
                    reels := self._after([(at, Move(None, symbol, total // 5 + 1))])
                ) and symbol not in original.limits.locked:
                    self._measured(reels, self._gauge.fully)

    def _is_met(self) -> bool:
        return bool((abs(self.best.figures - self._goals) <= self._tolerances).all())

    def _loss(self, figures: Floats) -> Floats:
        """In changed stops. It falls steeply near a tolerance, so that the last step pays."""
        gaps = abs(figures - self._goals)
        beyond = np.maximum(gaps - self._tolerances, 0)
        missed = beyond / self._strides + 3 * np.log1p(beyond / self._tolerances) + 3 * (beyond > 0)
        drift = np.hypot(
            1, np.minimum(gaps, np.where(self._is_target, self._tolerances, np.inf)) / self._strides
        )
        return np.asarray(np.sum(self._urgency * missed + 0.7 * drift, axis=-1))

    def _total(self, point: Point) -> float:
        distances = map(Reel.distance, point.reels, self._originals)
        return float(self._loss(point.figures)) + sum(distances)

    def _improved(self) -> bool:
        is_counted = not self._gauge.errors[self._is_target].any()
        measure = self._gauge.quickly if is_counted else self._gauge.fully
        candidates = islice(self._candidates(), _MEASURED if is_counted else 1)
        tried = [each for reels in candidates if (each := self._measured(reels, measure))]
        point = min(tried, key=self._total, default=None)
        if point and is_counted and self._total(point) < self._total(self.best):
            point = self._measured(point.reels, self._gauge.fully)
        if not point or self._total(point) >= self._total(self.best):
            return False
        self.best, self._refused = point, {}
        self._forecast.loosen()
        return True

    def _correct_for_noise(self) -> None:
        """The search has fitted its random numbers. Measure afresh, and take one more step."""
        reels, errors = self.best.reels, self._gauge.errors
        self.best = Point(
            reels, self._gauge.fully(with_reels(self._rules, self._originals, reels), LONGER)
        )
        self._tolerances = np.where(errors > 0, self._tolerances / LONGER, self._tolerances)
        self._seen, self._gauge.errors = {reels}, errors
        if corrected := next(self._candidates(), None):
            self.best = min(self.best, self._forecast_of(corrected), key=self._total)

    def _forecast_of(self, reels: Reels) -> Point:
        step = self._forecast.shares(reels) - self._forecast.shares(self.best.reels)
        return Point(reels, self.best.figures + self._forecast.slopes @ step)

    def _measured(self, reels: Reels, measure: Callable[[Rules], Floats]) -> Point | None:
        """What is not measured is forecast. None if the game would no longer end."""
        try:
            figures = measure(with_reels(self._rules, self._originals, reels))
        except InputError:
            return None
        step = self._forecast.shares(reels) - self._forecast.shares(self.best.reels)
        self._forecast.learn(step, figures - self.best.figures, 0.7 * self._gauge.errors)
        return Point(reels, np.where(np.isnan(figures), self._forecast_of(reels).figures, figures))

    def _options(self) -> _Options:
        shares, rows = self._forecast.shares(self.best.reels), []
        for at, (original, reel) in enumerate(zip(self._originals, self.best.reels, strict=True)):
            span, total = self._forecast.spans[at], sum(reel.weights)
            for move, cost, bar in reel.moves(original):
                step, added = np.zeros(len(shares)), 0
                for symbol, amount in ((move.old, -move.amount), (move.new, move.amount)):
                    if symbol is not None:
                        step[span.start + original.symbols.index(symbol)] = amount
                        added += amount
                step[span] = (step[span] - added * shares[span]) / max(1, total + added)
                rows.append(((at, move), step, cost, bar or self._refused.get((at, move))))
        moves, steps, costs, bars = zip(*rows, strict=True)
        return _Options([*moves], np.array(steps), np.array(costs, float), [*bars])

    def _candidates(self) -> Iterator[Reels]:
        """New reels that keep the rules, from the best forecast down."""
        options, now = self._options(), self.best.figures
        if not len(allowed := np.flatnonzero([bar is None for bar in options.bars])):
            return
        effects = options.steps[allowed] @ self._forecast.slopes.T
        doubts = np.sum(
            options.steps[allowed] @ self._forecast.covariances * options.steps[allowed], axis=2
        )
        costs = options.costs[allowed] + 0.3 * np.sum(
            np.sqrt(abs(doubts.T)) / self._strides, axis=1
        )
        order = np.argsort(self._loss(now + effects) + costs)
        rest = order[_PAIRED // 2 :].tolist()
        others = self._chooser.sample(rest, min(len(rest), _PAIRED // 2))
        chosen = np.unique([*order[: _PAIRED // 2], *others, *np.flatnonzero(costs < 0)])
        first, second = (chosen[each] for each in np.triu_indices(len(chosen), 1))
        times = np.repeat([1, *_REPEATS], len(chosen))
        single = np.tile(chosen, 1 + len(_REPEATS))
        # Forecasts of many moves at once are the least sure, hence the power.
        losses = np.concatenate([
            self._loss(now + effects[single] * times[:, None]) + np.where(times > 1,
            np.maximum(costs[single], 0.1), costs[single]) * times**1.3, self._loss(now +
            effects[first] + effects[second]) + costs[first] + costs[second],
        ])  # fmt: skip
        for at in np.argsort(losses)[:300]:
            picks = (
                [single[at]] * times[at]
                if at < len(single)
                else [it[at - len(single)] for it in (first, second)]
            )
            if (
                reels := self._after([options.moves[allowed[it]] for it in picks])
            ) and reels not in self._seen:
                self._seen.add(reels)
                yield reels

    def _after(self, moves: Sequence[tuple[int, Move]]) -> Reels | None:
        reels = [*self.best.reels]
        for at, move in moves:
            if (at, move) in self._refused:
                return None
            if isinstance(reel := reels[at].after(self._originals[at], move, self._chooser), str):
                self._refused |= {(at, move): reel} if reels[at] is self.best.reels[at] else {}
                return None
            reels[at] = reel
        return tuple(reels)
