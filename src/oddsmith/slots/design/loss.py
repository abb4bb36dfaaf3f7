"""How bad a game's figures are, counted in changed stops."""

from collections.abc import Mapping

import numpy as np

from oddsmith.slots.design.targets import KINDS, Target
from oddsmith.stats.moments import Floats

_AIM = 0.9  # the share of a tolerance that the search must come within


class Loss:
    """A figure without a target aims to stay as it was. `urgency` weighs the targets."""

    def __init__(self, targets: Mapping[str, Target], original: Floats, errors: Floats) -> None:
        self.urgency, self.is_target = 1.0, np.array([name in targets for name in KINDS])
        pairs = zip(KINDS, original, strict=True)
        self._goals, self._given = np.array(
            [targets.get(name, (it, np.inf)) for name, it in pairs]
        ).T
        sizes = np.where([each.is_relative for each in KINDS.values()], self._goals, 1)
        self.strides = np.maximum(sizes * [each.stride for each in KINDS.values()], errors) + 1e-12
        self.allow_for(errors)

    def allow_for(self, errors: Floats) -> None:
        """There is no use in aiming much closer than the figures' standard errors."""
        self._tolerances = np.maximum(_AIM * self._given, errors / 3)

    def is_met(self, figures: Floats) -> bool:
        return bool((abs(figures - self._goals) <= self._tolerances).all())

    def of_targets(self, figures: Floats) -> Floats:
        """It falls steeply near a tolerance, so that the last small step pays for its changes."""
        beyond = np.maximum(abs(figures - self._goals) - self._tolerances, 0)
        steep = np.log1p(beyond / self._tolerances) + (beyond > 0)
        return np.asarray(np.sum(beyond / self.strides + 3 * steep, axis=-1))

    def of(self, figures: Floats) -> Floats:
        drift = np.minimum(abs(figures - self._goals), self._tolerances) / self.strides
        return np.asarray(
            self.urgency * self.of_targets(figures) + 0.7 * np.hypot(1, drift).sum(axis=-1)
        )
