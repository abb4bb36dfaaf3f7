"""From near a target onto it. SPSA's nudges bias its level, so these steps measure θ itself."""

import math

from oddsmith.simulation.estimates import Output
from oddsmith.stats.spsa import Point, shifted
from oddsmith.tuning.objective import Objective

_MOST_STEPS, _NUDGE, _LONGEST_STEP = 30, 0.02, 0.3  # the last two as shares of a range


class Finish:
    def __init__(
        self, objective: Objective, target: float, tolerance: float, batch: int, most: int
    ) -> None:
        """No estimate takes more than `most` trials."""
        self._objective, self._target, self._tolerance = objective, target, tolerance
        self._batch, self._most, self.trials = batch, most, min(4 * batch, most)
        self.is_blocked = False  # whether every parameter that helps is at its limit
        self.path: list[Point] = []

    def run(self, theta: Point) -> Point:
        """Newton's steps, on ever more trials until their noise is well under the tolerance."""
        objective = self._objective
        theta = [float(each) for each in objective.values(theta).values()]
        for _ in range(_MOST_STEPS):
            estimate = objective.estimate(theta, self.trials)
            miss, margin = self._target - estimate.mean, margin_of(estimate)
            is_sharp = margin <= self._tolerance / 2 or self.trials == self._most
            following = self._step(theta, miss)
            if following == theta and abs(miss) > self._tolerance + 5 * margin:
                break
            is_near = abs(miss) <= max(4 * margin, self._tolerance / 4) or following == theta
            self.path.append(theta := following)
            if is_near and is_sharp:
                break
            if is_near:
                growth = min(1.1 * min(2 * margin / self._tolerance, 10) ** 2, 12)
                self.trials = min(math.ceil(self.trials * growth), self._most)
        return theta

    def _step(self, theta: Point, miss: float) -> Point:
        parameters = self._objective.parameters
        slopes = [self._slope(theta, at) for at in range(len(parameters))]
        free = [
            slope * (x < each.high if slope * miss > 0 else x > each.low)
            for each, x, slope in zip(parameters, theta, slopes, strict=True)
        ]
        self.is_blocked = any(slopes) and not any(free)
        ranges = [each.high - each.low for each in parameters]
        pulls = [
            slope * size**2 * (not each.is_whole)
            for each, slope, size in zip(parameters, free, ranges, strict=True)
        ]
        if rate := sum(pull * slope for pull, slope in zip(pulls, free, strict=True)):
            longest = max(
                abs(pull * miss / rate) / size for pull, size in zip(pulls, ranges, strict=True)
            )
            return shifted(parameters, theta, pulls, miss / rate / max(1, longest / _LONGEST_STEP))
        # Only whole numbers can move: the one that leaves the least miss does.
        options = [theta]
        for at, slope in enumerate(free):
            if slope:
                moves = [float(n == at) for n in range(len(theta))]
                options.append(shifted(parameters, theta, moves, round(0.9 * miss / slope)))

        def left(point: Point) -> float:
            return abs(
                miss - sum(g * (x - y) for g, x, y in zip(slopes, point, theta, strict=True))
            )

        return min(options, key=left)

    def _slope(self, theta: Point, at: int) -> float:
        """Along one parameter, or 0 where noise hides it."""
        parameters, moves = self._objective.parameters, [float(n == at) for n in range(len(theta))]
        nudge = _NUDGE * (parameters[at].high - parameters[at].low)
        nudge = max(1, round(nudge)) if parameters[at].is_whole else nudge
        plus, minus = (shifted(parameters, theta, moves, side * nudge) for side in (1, -1))
        for trials in (4 * self._batch, 64 * self._batch):
            _, lead, error = self._objective.contrast(plus, minus, min(trials, self._most))
            if abs(lead) > 6 * error:
                break
        return lead / (plus[at] - minus[at]) if abs(lead) > 3 * error else 0.0


def margin_of(estimate: Output) -> float:
    """Half the 95 % interval. A model with no chance in it has none."""
    low, high = estimate.interval()
    return (high - low) / 2 if math.isfinite(high - low) else 0.0
