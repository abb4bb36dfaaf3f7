"""Turns trials into independent units, by weighting, averaging over groups, and subtracting."""

from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import median_low

import numpy as np

from oddsmith.errors import InputError, ModelError
from oddsmith.model.interpreter import Interpreter
from oddsmith.simulation.selection import Selection
from oddsmith.stats.moments import Floats
from oddsmith.stats.summary import Summary

FAR_TRIAL = 2**61  # where pilots start, so that no run plays their trials
_PILOT_TRIALS, _PILOT_DRAWS = 15, 20_000


@dataclass(frozen=True)
class Units:
    """A function from trials to independent units. Both have one column for each trial or unit.

    A unit's rows are each model's outputs, followed by their squares if trials are weighted. For
    two models, the differences b - a come last. Without groups or weights, only the differences are
    kept.

    A weight applies to an outcome's distance from a fixed centre, and the squares are of that
    distance. Weights average 1, so any centre gives the right mean. But a centre far from the usual
    outcomes would add the noise of the weights, times its distance from them. With the median as
    the centre, adding a bankroll to every outcome changes neither the error nor the gain.
    """

    group: int  # trials in a unit
    is_weighted: bool
    outputs: int
    models: int
    centres: tuple[tuple[float, ...], ...]  # by model and output, if there are weights

    @classmethod
    def of(cls, interpreters: tuple[Interpreter, ...]) -> "Units | Selection | None":
        """The reducer for these models, or None if their trials' own summary is all they need."""
        scheme, outputs = interpreters[0].scheme, interpreters[0].outputs
        assert outputs
        if outputs.columns != (other := interpreters[-1].outputs or outputs).columns:
            raise InputError(
                f"One model returns ({', '.join(outputs.names)}) and the other "
                f"({', '.join(other.names)}). To be compared, they must return the same outputs."
            )
        if interpreters[1:] and (outputs.label_columns or other.label_columns):
            raise InputError(
                "A label has no difference to estimate. Return a bool for the label that matters, "
                "as in `hand == 'flush'`, or see all the chances with od.sweep."
            )
        if selection := Selection.of(interpreters[0]):
            return selection
        group, is_weighted = (scheme.group, bool(scheme.max_weight)) if scheme else (1, False)
        count = len(outputs.columns)
        centres = tuple(_pilot_medians(each, count) for each in interpreters if is_weighted)
        units = cls(group, is_weighted, count, len(interpreters), centres)
        return units if units.is_reduced or units.models > 1 else None

    @property
    def is_reduced(self) -> bool:
        return self.group > 1 or self.is_weighted

    def first_row(self, model: int) -> int:
        """The row of a model's first output. With `model == models`, of the first difference."""
        return model * self.outputs * self.is_reduced * (1 + self.is_weighted)

    def completed(
        self, summary: Summary, values: Floats, first: int, earlier: Summary | None
    ) -> Summary:
        if values.shape[1] < self.group:
            return summary
        units = Summary.of(self(values), first // self.group, earlier and earlier.units)
        return replace(summary, units=units)

    def __call__(self, trials: Floats) -> Floats:
        whole = trials[:, : trials.shape[1] // self.group * self.group]
        sides = [self._reduced(*each) for each in enumerate(np.split(whole, self.models))]
        kept = sides if self.is_reduced else []
        if self.models > 1:
            kept = [*kept, sides[1][: self.outputs] - sides[0][: self.outputs]]
        return kept[0] if len(kept) == 1 else np.concatenate(kept)

    def _reduced(self, model: int, rows: Floats) -> Floats:
        if not self.is_weighted:
            return self._averaged(rows)
        centres = np.array([self.centres[model]]).T
        distances = rows[:-1] - centres
        weighted = distances * rows[-1]
        means = centres + self._averaged(weighted)
        return np.concatenate([means, self._averaged(weighted * distances)]) + 0.0

    def _averaged(self, rows: Floats) -> Floats:
        """Average each group pairwise, so that every processor adds in the same order."""
        for _ in range(self.group.bit_length() - 1):
            rows = (rows[:, ::2] + rows[:, 1::2]) / 2
        return rows


def _pilot_medians(interpreter: Interpreter, count: int) -> tuple[float, ...]:
    """Each output's median in 15 plain trials. No run plays those trials, so none is biased."""
    pilot, rows = Interpreter(interpreter.model, 0, interpreter.max_draws), []
    for trial in range(FAR_TRIAL, FAR_TRIAL + _PILOT_TRIALS):
        with suppress(ModelError):
            rows.append(pilot.quick_row(trial, _PILOT_DRAWS) or [])
    rows = [row for row in rows if len(row) == count] or [[0.0] * count]
    return tuple(float(median_low(column)) for column in zip(*rows, strict=True))
