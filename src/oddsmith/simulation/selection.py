"""What a summary needs besides its own figures where a run has labels, or a condition."""

from dataclasses import dataclass, replace

import numpy as np

from oddsmith.errors import InputError
from oddsmith.model.interpreter import Interpreter
from oddsmith.stats.histogram import MOST_BINS
from oddsmith.stats.moments import Floats
from oddsmith.stats.summary import Extreme, Summary


class NeverMet(InputError):
    """No trial has met a run's condition."""


@dataclass(frozen=True)
class Selection:
    """A `Reducer` whose units are the trials that meet a condition, and which notes examples."""

    condition: int | None  # a row
    label_rows: tuple[int, ...]

    @classmethod
    def of(cls, interpreter: Interpreter) -> "Selection | None":
        outputs, given = interpreter.outputs, interpreter.given
        assert outputs
        if given is None and not outputs.label_columns:
            return None
        if interpreter.scheme:
            what = "A label's chance" if given is None else "A condition"
            raise InputError(
                f"{what} needs plain trials, but {interpreter.scheme.title} changes how draws are "
                "made. Leave out that method, or return a bool for what you want to know."
            )
        return cls(None if given is None else outputs.condition(given), outputs.label_columns)

    def completed(
        self, summary: Summary, values: Floats, first: int, earlier: Summary | None
    ) -> Summary:
        examples = dict(earlier.examples if earlier else {})
        for row in self.label_rows:
            check_label_count(summary, row)
            if not all((row, each) in examples for each in summary.histograms[row].lows.tolist()):
                numbers, places = np.unique(values[row], return_index=True)
                keys = ((row, each) for each in numbers.tolist())
                examples |= zip(keys, (first + places).tolist(), strict=True)
        return replace(summary, examples=examples, units=self._kept(values, first, earlier))

    def _kept(self, values: Floats, first: int, earlier: Summary | None) -> Summary | None:
        if self.condition is None or not len(kept := np.flatnonzero(values[self.condition])):
            return None
        # Numbered from 1, since a summary from 0 would keep a path of convergence.
        units = Summary.of(values.take(kept, axis=1), 1, earlier and earlier.units)
        least, greatest = (
            tuple(Extreme(value, first + int(kept[at - 1])) for value, at in each)
            for each in (units.least, units.greatest)
        )
        return replace(units, least=least, greatest=greatest)


def check_label_count(summary: Summary, row: int) -> None:
    if not summary.histograms[row].exact:
        raise InputError(
            f"The model returns over {MOST_BINS:,} different labels, which is the limit. Return "
            "the kind of outcome, and leave out its details."
        )
