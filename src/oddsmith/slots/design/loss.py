"""How bad a game's figures are, counted in changed stops."""

import math
from collections.abc import Mapping

import numpy as np

from oddsmith.slots.design.gauge import ODDS, SD
from oddsmith.slots.design.targets import KINDS, Target
from oddsmith.stats.moments import Floats

_AIM = 0.9  # the share of a tolerance that the search must come within
_PRIORITIES = np.array([10, 1, 1, 1, 1])  # where targets conflict, the return goes first
_MOST_URGENCY = 300 * _PRIORITIES


class Loss:
    """Takes figures as the gauge gives them. One without a target aims to stay as it was."""

    def __init__(self, targets: Mapping[str, Target], original: Floats, errors: Floats) -> None:
        self.is_target = np.array([name in targets for name in KINDS])
        pairs = zip(KINDS, original, strict=True)
        self.goals, self._given = np.array(
            [targets.get(name, (it, np.inf)) for name, it in pairs]
        ).T
        if self.is_target[ODDS]:
            self._given[ODDS] = math.log1p(self._given[ODDS] / self.goals[ODDS])
            self.goals[ODDS] = math.log(self.goals[ODDS])
        strides = np.array([each.stride for each in KINDS.values()])
        strides[SD] *= self.goals[SD]
        self.strides, self._urgencies = np.maximum(strides, errors) + 1e-12, np.ones(len(KINDS))
        self.allow_for(errors)

    def allow_for(self, errors: Floats) -> None:
        """There is no use in aiming much closer than the figures' standard errors."""
        self._tolerances = np.maximum(_AIM * self._given, errors / 3)

    def misses(self, figures: Floats) -> Floats:
        """How far each figure is beyond its tolerance."""
        return np.asarray(np.maximum(abs(figures - self.goals) - self._tolerances, 0))

    def press(self, figures: Floats) -> bool:
        """Make the missed targets weigh more, even against the others. False if they cannot.

        One more scatter may take the return far off, and only several later moves bring it back.
        """
        can_grow = (self.misses(figures) > 0) & (self._urgencies < _MOST_URGENCY)
        self._urgencies[can_grow] *= 3
        return bool(can_grow.any())

    def relax(self) -> None:
        self._urgencies[:] = 1

    def shortfall(self, figures: Floats) -> float:
        """How far the targets are missed, whatever their urgency."""
        return float(self._of_targets(figures, _PRIORITIES))

    def _of_targets(self, figures: Floats, urgencies: Floats) -> Floats:
        """It falls steeply near a tolerance, so that the last small step pays for its changes."""
        beyond = self.misses(figures)
        steep = np.log1p(beyond / self._tolerances) + (beyond > 0)
        return np.asarray(np.sum(urgencies * (beyond / self.strides + 3 * steep), axis=-1))

    def of(self, figures: Floats) -> Floats:
        drift = np.minimum(abs(figures - self.goals), self._tolerances) / self.strides
        return np.asarray(
            self._of_targets(figures, self._urgencies) + 0.7 * np.hypot(1, drift).sum(axis=-1)
        )
