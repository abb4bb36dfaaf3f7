"""Runs SPSA on a model in stages. A pilot run before each stage sets its batch size and gain."""

import itertools
import math
from dataclasses import replace
from statistics import fmean

from oddsmith.stats.spsa import Parameter, Point, Schedule, nudged, shifted, stepped
from oddsmith.tuning.objective import Contrast, Objective

# Each stage's final perturbation and typical first step, as shares of a parameter's range.
_TO_TARGET = ((0.05, 0.15), (0.025, 0.05))
_TO_BEST = ((0.08, 0.12), (0.06, 0.05), (0.04, 0.02), (0.03, 0.008))
_PILOTS, _LEAST_BATCH, _SIGNAL, _MOST_CLIMBS = 6, 2048, 3, 20


class Search:
    """An SPSA search for a target or for the best mean. `path` holds the points that it visits."""

    def __init__(self, objective: Objective, target: float | None, sense: int, budget: int) -> None:
        """Without a target, `sense` is 1 to maximise and -1 to minimise."""
        self._objective, self._target, self._sense = objective, target, sense
        count, self._stages = len(objective.parameters), _TO_BEST if target is None else _TO_TARGET
        self._steps = round((30 if target is None else 12) * math.sqrt(count))
        self._most_batch = max(64, budget // (2 * len(self._stages) * (self._steps + 2 * _PILOTS)))
        self.batch, self._draws = min(_LEAST_BATCH, self._most_batch), 0
        self.path = [[each.start for each in objective.parameters]]

    def run(self) -> None:
        for nudge, step in self._stages:
            self._stage(nudge, step)
        for _ in range(_MOST_CLIMBS if self._target is None else 0):
            if not self._climb():
                break

    def _climb(self) -> bool:
        """Move to a neighbouring whole number if it is clearly better, and return whether one was.

        Rounding SPSA's result can land one away from the best whole number.
        """
        objective, parameters = self._objective, self._objective.parameters
        theta = [float(each) for each in objective.values(self.path[-1]).values()]
        for at, side in itertools.product(range(len(theta)), (1, -1)):
            moves = [float(n == at and parameters[at].is_whole) for n in range(len(theta))]
            if (neighbour := shifted(parameters, theta, moves, side)) != theta:
                _, lead, error = objective.contrast(neighbour, theta, self._most_batch)
                if self._sense * lead > _SIGNAL * error:
                    self.path.append(neighbour)
                    return True
        return False

    def _stage(self, nudge: float, step: float) -> None:
        schedule, theta = Schedule(self._steps), self.path[-1]
        parameters, typical = self._pilot(schedule, nudge)
        if not typical:
            return
        # Set the gain so that a scaled difference of 1 makes a first step of the wanted size.
        parameters = [
            replace(
                each, r_end=step * (each.high - each.low) / schedule.move(replace(each, r_end=1), 1)
            )
            for each in parameters
        ]
        for number in range(1, self._steps + 1):
            signs, contrast = self._try(parameters, schedule, number, theta)
            if self._target is None:
                lead = self._sense * contrast.lead / typical
            else:  # descend the squared miss, scaled so that a typical step halves the miss
                first = parameters[0]
                reach = 2 * schedule.nudge(first, 1) / schedule.move(first, 1)
                lead = (self._target - contrast.level) * contrast.lead * reach / (2 * typical**2)
            theta = stepped(parameters, schedule, number, theta, signs, min(max(lead, -2), 2))
            self.path.append(theta)
        if self._target is None:  # the steps circle the optimum, so their average is nearer
            means = map(fmean, zip(*self.path[-self._steps // 2 :], strict=True))
            self.path.append([each.clipped(x) for each, x in zip(parameters, means, strict=True)])

    def _pilot(self, schedule: Schedule, nudge: float) -> tuple[list[Parameter], float]:
        """The parameters with their perturbations set, and the typical difference that those make.

        The batch size grows until that difference stands out from the noise.
        """
        while True:
            parameters = [
                replace(each, c_end=max(nudge * (each.high - each.low), 0.5 * each.is_whole))
                for each in self._objective.parameters
            ]
            contrasts = [
                self._try(parameters, schedule, 1, self.path[-1])[1] for _ in range(_PILOTS)
            ]
            square = fmean(each.lead**2 for each in contrasts)
            is_clear = square > _SIGNAL**2 * fmean(each.lead_error**2 for each in contrasts)
            if not is_clear and self.batch < self._most_batch:
                self.batch = min(4 * self.batch, self._most_batch)
            elif square or nudge > 0.5:
                return parameters, math.sqrt(square)
            else:  # flat here, so look further
                nudge *= 3

    def _try(
        self, parameters: list[Parameter], schedule: Schedule, step: int, theta: Point
    ) -> tuple[list[int], Contrast]:
        self._draws += 1
        signs = self._objective.chooser.signs(parameters, self._draws)
        return signs, self._objective.contrast(
            *nudged(parameters, schedule, step, theta, signs), self.batch
        )
