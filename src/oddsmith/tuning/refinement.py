"""Moves from near a target onto it, by Newton's method.

SPSA measures the mean only at perturbed points, whose average is biased where the mean curves.
These steps measure it at the parameters θ themselves.
"""

import math
from contextlib import suppress

from oddsmith.simulation.estimates import Output
from oddsmith.stats.spsa import Point, shifted
from oddsmith.tuning.objective import Objective, OutOfTrials

_MOST_STEPS, _NUDGE, _LONGEST_STEP = 30, 0.02, 0.3  # the last two as shares of a range
_PROBES, _HALVINGS, _MOST_CONFIRMATIONS = 32, 8, 3


class Refinement:
    """The last phase of tuning toward a target. `path` holds the points that it visits."""

    def __init__(
        self, objective: Objective, target: float, tolerance: float, batch: int, most: int
    ) -> None:
        """No estimate takes more than `most` trials."""
        self._objective, self._target, self._tolerance = objective, target, tolerance
        self._batch, self._most, self.trials = batch, most, min(4 * batch, most)
        self.is_blocked = False  # whether every parameter that helps is at its limit
        self._can_move = True  # whether some parameter moves the mean and is not at its limit
        self.path: list[Point] = []

    def run(self, theta: Point) -> tuple[Point, Output]:
        """The final θ, and a fresh estimate there. Trials are held back for that estimate."""
        objective = self._objective
        theta, limit = [float(each) for each in objective.values(theta).values()], objective.limit
        objective.limit -= self._most
        try:
            self._approach(theta)
        except OutOfTrials:
            self.trials = self._most
        objective.limit = limit
        return self._confirm(self.path[-1] if self.path else theta)

    def _approach(self, theta: Point) -> None:
        """Newton's steps, on ever more trials until their noise is well under the tolerance."""
        objective = self._objective
        has_probed = False
        for _ in range(_MOST_STEPS):
            estimate = objective.estimate(theta, self.trials)
            miss, margin = self._target - estimate.mean, margin_of(estimate)
            is_sharp = margin <= self._tolerance / 2 or self.trials == self._most
            following = self._step(theta, miss)
            if following == theta and abs(miss) > self._tolerance + 5 * margin:
                if has_probed or self._can_move or not (beyond := self._beyond(miss)):
                    break
                theta, has_probed = self._crossing(theta, beyond, miss), True
                self.path.append(theta)
                continue
            is_near = abs(miss) <= max(4 * margin, self._tolerance / 4) or following == theta
            self.path.append(theta := following)
            if is_near and is_sharp:
                break
            if is_near:
                growth = min(1.1 * min(2 * margin / self._tolerance, 10) ** 2, 12)
                self.trials = min(math.ceil(self.trials * growth), self._most)

    def _confirm(self, theta: Point) -> tuple[Point, Output]:
        """Estimate the mean at θ. If the result is in doubt, step again with more trials."""
        estimate = self._objective.estimate(theta, self.trials)
        with suppress(OutOfTrials):
            for _ in range(_MOST_CONFIRMATIONS - 1):
                least, most = misses(estimate, self._target)
                if not least <= self._tolerance < most or self.trials == self._most:
                    break
                following = self._step(theta, self._target - estimate.mean)
                self.trials = min(3 * self.trials, self._most)
                theta, estimate = following, self._objective.estimate(following, self.trials)
                self.path.append(theta)
        return theta, estimate

    def _beyond(self, miss: float) -> Point | None:
        """A point whose mean is on the other side of the target, from a Latin hypercube, or None.

        Local slopes cannot show what lies beyond a local optimum.
        """
        objective = self._objective
        for probe in range(_PROBES):
            point = []
            for each in objective.parameters:  # each goes through its range in its own order
                order = sorted(
                    range(_PROBES), key=lambda n: objective.chooser.below(2**32, each.name, n)
                )
                x = each.low + (each.high - each.low) * order[probe] / (_PROBES - 1)
                point.append(float(each.value(each.clipped(x))))
            estimate = objective.estimate(point, min(self._batch, self._most))
            if (estimate.mean - self._target) * miss > 3 * estimate.standard_error * abs(miss):
                return point
        return None

    def _crossing(self, short: Point, beyond: Point, miss: float) -> Point:
        """Bisect the line between two points to find about where the mean meets the target."""
        objective = self._objective
        for _ in range(_HALVINGS):
            middle = [(x + y) / 2 for x, y in zip(short, beyond, strict=True)]
            mean = objective.estimate(middle, min(self._batch, self._most)).mean
            short, beyond = (
                (short, middle) if (mean - self._target) * miss > 0 else (middle, beyond)
            )
        return [float(each) for each in objective.values(beyond).values()]

    def _step(self, theta: Point, miss: float) -> Point:
        parameters = self._objective.parameters
        slopes = [self._slope(theta, at) for at in range(len(parameters))]
        free = [
            slope * (x < each.high if slope * miss > 0 else x > each.low)
            for each, x, slope in zip(parameters, theta, slopes, strict=True)
        ]
        self._can_move, self.is_blocked = any(free), any(slopes) and not any(free)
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
        # Only whole-number parameters can move. Move the one that leaves the smallest miss.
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
        """The mean's slope along one parameter, by finite differences, or 0 if noise hides it."""
        parameters, moves = self._objective.parameters, [float(n == at) for n in range(len(theta))]
        nudge = _NUDGE * (parameters[at].high - parameters[at].low)
        nudge = max(1, round(nudge)) if parameters[at].is_whole else nudge
        plus, minus = (shifted(parameters, theta, moves, side * nudge) for side in (1, -1))
        for trials in (4 * self._batch, 64 * self._batch):
            _, lead, error = self._objective.contrast(plus, minus, min(trials, self._most))
            if abs(lead) > 6 * error:
                break
        return lead / (plus[at] - minus[at]) if abs(lead) > 3 * error else 0.0


def misses(estimate: Output, target: float) -> tuple[float, float]:
    """The least and the most by which the 95 % interval lets the mean miss the target."""
    low, high = estimate.interval() if margin_of(estimate) else (estimate.mean, estimate.mean)
    return max(low - target, target - high, 0), max(high - target, target - low)


def margin_of(estimate: Output) -> float:
    """Half the width of the 95 % interval, or 0 if it is infinite, as for a constant outcome."""
    low, high = estimate.interval()
    return (high - low) / 2 if math.isfinite(high - low) else 0.0
