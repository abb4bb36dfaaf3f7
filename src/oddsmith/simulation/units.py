"""From trials to independent units: weighted, averaged over a group, or compared."""

from dataclasses import dataclass

import numpy as np

from oddsmith.errors import InputError
from oddsmith.model.interpreter import Interpreter
from oddsmith.stats.moments import Floats


@dataclass(frozen=True)
class Units:
    """The rows of a unit are each model's outputs, and if those are weighted, their squares. For
    two models, the differences follow.
    """

    group: int
    is_weighted: bool
    outputs: int
    models: int

    @classmethod
    def of(cls, interpreters: tuple[Interpreter, ...]) -> "Units | None":
        """None where the trials are the units."""
        scheme, outputs = interpreters[0].scheme, interpreters[0].outputs
        assert outputs
        if outputs.names != (other := interpreters[-1].outputs or outputs).names:
            raise InputError(
                f"One model returns ({', '.join(outputs.names)}) and the other "
                f"({', '.join(other.names)}). To be compared, they must return the same outputs."
            )
        group, is_weighted = (scheme.group, bool(scheme.heaviest)) if scheme else (1, False)
        units = cls(group, is_weighted, len(outputs.names), len(interpreters))
        return units if units.is_reduced or units.models > 1 else None

    @property
    def is_reduced(self) -> bool:
        return self.group > 1 or self.is_weighted

    def first_row(self, model: int) -> int:
        """Of a model's outputs, or after the last model, of the differences."""
        return model * self.outputs * self.is_reduced * (1 + self.is_weighted)

    def __call__(self, trials: Floats) -> Floats:
        whole = trials[:, : trials.shape[1] // self.group * self.group]
        sides = [self._reduced(rows) for rows in np.split(whole, self.models)]
        kept = sides if self.is_reduced else []
        if self.models > 1:
            kept = [*kept, sides[1][: self.outputs] - sides[0][: self.outputs]]
        return kept[0] if len(kept) == 1 else np.concatenate(kept)

    def _reduced(self, rows: Floats) -> Floats:
        if not self.is_weighted:
            return self._averaged(rows)
        outcomes, weights = rows[:-1], rows[-1]
        means = self._averaged(outcomes * weights)
        # About a group's own mean, which keeps their digits where the mean dwarfs the spread.
        centred = outcomes - np.repeat(means, self.group, axis=1) if self.group > 1 else outcomes
        return np.concatenate([means, self._averaged(centred * centred * weights)]) + 0.0

    def _averaged(self, rows: Floats) -> Floats:
        """By halves, which adds in the same order on every processor."""
        for _ in range(self.group.bit_length() - 1):
            rows = (rows[:, ::2] + rows[:, 1::2]) / 2
        return rows
