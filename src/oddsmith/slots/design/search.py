"""A local search for reels that meet the targets with few changes.

Each round ranks single moves, pairs of moves and repeated moves by their forecast loss. The best
few are measured, and one is kept if it proves better. When none does, the targets weigh more
against the cost of changes and of moving the other figures.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from oddsmith.errors import InputError
from oddsmith.slots.design.forecast import Forecast
from oddsmith.slots.design.gauge import Gauge
from oddsmith.slots.design.loss import Loss
from oddsmith.slots.design.originals import rules_with
from oddsmith.slots.design.reels import Move, Reel
from oddsmith.slots.design.targets import Target
from oddsmith.slots.rules.definition import Rules
from oddsmith.stats.moments import Floats

Reels = tuple[Reel, ...]

MOST_ROUNDS = 90
LONGER = 16  # how many times as long as the others a simulation's last measure is
_PAIRED = 130  # the best moves, and as many others, are paired with each other
_MEASURED, _MOST_RANKED = 5, 300  # candidates in a round
_REPEATS = (2, 3, 5, 8, 16, 32, 64)
_MOST_URGENCY = 300


class Point(NamedTuple):
    """Reels, with their figures."""

    reels: Reels
    figures: Floats


class _Option(NamedTuple):
    reel: int
    move: Move
    cost: float
    bar: str | None


class Search:
    """The search for one variant. `best` is valid at any time."""

    def __init__(
        self,
        rules: Rules,
        start: Point,
        targets: Mapping[str, Target],
        gauge: Gauge,
        forecast: Forecast,
        chooser: random.Random,
    ) -> None:
        self._rules, self.best, self._loss = (
            rules,
            start,
            Loss(targets, start.figures, gauge.errors),
        )
        self._gauge, self._forecast, self._chooser = gauge, forecast, chooser
        self._is_noisy = bool(gauge.errors[self._loss.is_target].any())
        self._seen = {start.reels}
        self._refused: dict[tuple[int, Move], str] = {}  # moves that no stop of `best` allows

    def rounds(self) -> Iterator[int]:
        """Run the search, giving the number of each round as it starts."""
        stalls = 0
        for done in range(MOST_ROUNDS):
            yield done
            stalls = 0 if self._improve() else stalls + 1
            if stalls >= 2 and self._loss.is_met(self.best.figures):
                break
            if stalls >= 3:
                if self._loss.urgency >= _MOST_URGENCY:
                    break
                self._loss.urgency, stalls = 3 * self._loss.urgency, 0
        if self._is_noisy:
            self._correct_for_noise()

    def binding(self) -> list[str]:
        """The rules that bar the moves which would bring the targets nearest."""
        options, now = self._options(), self.best.figures
        losses = self._loss.of_targets(now + self._steps(options) @ self._forecast.slopes.T)
        helpful = (at for at in np.argsort(losses)[:30] if losses[at] < self._loss.of_targets(now))
        return [
            bar
            for bar, _ in Counter(filter(None, (options[at].bar for at in helpful))).most_common(3)
        ]

    def probe_cells(self) -> None:
        """Learn the slopes of single cells, by giving each symbol a fifth more weight in turn."""
        for at, reel in enumerate(self.best.reels):
            for symbol, total in reel.totals.items() if reel.original.draws_cells else ():
                if reels := self._after([(at, Move(None, symbol, total // 5 + 1))]):
                    self._measured(reels, self._gauge.fully)

    def _total(self, point: Point) -> float:
        return float(self._loss.of(point.figures)) + sum(each.distance() for each in point.reels)

    def _improve(self) -> bool:
        measure = self._gauge.fully if self._is_noisy else self._gauge.quickly
        candidates = islice(self._candidates(), 1 if self._is_noisy else _MEASURED)
        tried = [each for reels in candidates if (each := self._measured(reels, measure))]
        point = min(tried, key=self._total, default=None)
        if point and not self._is_noisy and self._total(point) < self._total(self.best):
            point = self._measured(point.reels, self._gauge.fully)
        if not point or self._total(point) >= self._total(self.best):
            return False
        self.best, self._refused = point, {}
        self._forecast.loosen()
        return True

    def _correct_for_noise(self) -> None:
        """The search has fitted its random numbers. Measure afresh, and take one more step."""
        reels = self.best.reels
        self.best = Point(reels, self._gauge.fully(rules_with(self._rules, reels), LONGER))
        self._loss.allow_for(self._gauge.errors)
        self._seen = {reels}
        if corrected := next(self._candidates(), None):
            self.best = min(self.best, self._forecast_of(corrected), key=self._total)

    def _step_to(self, reels: Reels) -> Floats:
        return self._forecast.shares(reels) - self._forecast.shares(self.best.reels)

    def _forecast_of(self, reels: Reels) -> Point:
        return Point(reels, self.best.figures + self._forecast.slopes @ self._step_to(reels))

    def _measured(self, reels: Reels, measure: Callable[[Rules], Floats]) -> Point | None:
        """What is not measured is forecast. None if the game's rounds would no longer end."""
        try:
            figures = measure(rules_with(self._rules, reels))
        except InputError:
            return None
        self._forecast.learn(self._step_to(reels), figures - self.best.figures, self._gauge.errors)
        return Point(reels, np.where(np.isnan(figures), self._forecast_of(reels).figures, figures))

    def _options(self) -> list[_Option]:
        return [
            _Option(at, move, cost, reel.bar(move) or self._refused.get((at, move)))
            for at, reel in enumerate(self.best.reels)
            for move, cost in reel.moves()
        ]

    def _steps(self, options: Sequence[_Option]) -> Floats:
        return self._forecast.steps(self.best.reels, [each[:2] for each in options])

    def _candidates(self) -> Iterator[Reels]:
        """New reels that keep the rules, from the best forecast down."""
        options = [each for each in self._options() if not each.bar]
        for picks in islice(self._ranked(options), _MOST_RANKED) if options else ():
            reels = self._after([options[at][:2] for at in picks])
            if reels and reels not in self._seen:
                self._seen.add(reels)
                yield reels

    def _ranked(self, options: Sequence[_Option]) -> Iterator[list[int]]:
        """Lists of options to take together. One whose effect is in doubt costs more."""
        steps, now = self._steps(options), self.best.figures
        effects, doubts = steps @ self._forecast.slopes.T, self._forecast.doubts(steps)
        costs = [each.cost for each in options] + 0.3 * np.sum(doubts / self._loss.strides, axis=1)
        order = np.argsort(self._loss.of(now + effects) + costs).tolist()
        others = self._chooser.sample(order[_PAIRED:], min(len(order[_PAIRED:]), _PAIRED))
        chosen = np.unique([*order[:_PAIRED], *others, *np.flatnonzero(costs < 0)])
        # A candidate is `times` of a first move, and then perhaps a second.
        pairs = [chosen[each] for each in np.triu_indices(len(chosen), 1)]
        alone = np.tile(chosen, 1 + len(_REPEATS))
        first, second = np.append(alone, pairs[0]), np.append(alone, pairs[1])
        times = np.append(np.repeat([1, *_REPEATS], len(chosen)), np.ones(len(pairs[0]), int))
        is_pair = first != second
        figures = now + effects[first] * times[:, None] + effects[second] * is_pair[:, None]
        repeated = np.maximum(costs[first], 0.1) * times**1.3  # a long step's forecast is less sure
        losses = (
            self._loss.of(figures)
            + np.where(times > 1, repeated, costs[first])
            + costs[second] * is_pair
        )
        for at in np.argsort(losses):
            yield [first[at]] * times[at] + [second[at]] * int(is_pair[at])

    def _after(self, moves: Sequence[tuple[int, Move]]) -> Reels | None:
        reels = [*self.best.reels]
        for at, move in moves:
            reel = self._refused.get((at, move)) or reels[at].after(move, self._chooser)
            if isinstance(reel, str):
                if reels[at] is self.best.reels[at]:
                    self._refused[at, move] = reel
                return None
            reels[at] = reel
        return tuple(reels)
