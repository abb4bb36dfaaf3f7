"""The independent observations behind a mean, and the range that they must allow for."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from oddsmith.check.decision import SAME_DATA
from oddsmith.check.inputs import Table, numbers_of
from oddsmith.errors import InputError
from oddsmith.simulation.estimates import Estimate, Output
from oddsmith.simulation.ranges import Ends, checked_ends, within
from oddsmith.simulation.samples import Range, Sample
from oddsmith.stats.histogram import Histogram
from oddsmith.stats.moments import Floats, Interval
from oddsmith.stats.summary import Summary
from oddsmith.stats.tails import Tails

_APPROXIMATE = (
    "The interval takes the range of the data for that of the game, so it does not allow for a "
    "prize that has not come up. Give bounds, or the whole table."
)


class Rounds(NamedTuple):
    """Where stakes differ: the extreme wins in stakes, and the top stake over the mean one."""

    multiples: Interval
    heaviest: float


@dataclass(frozen=True)
class Observed:
    summary: Summary
    row: int = 0
    range: Range | None = None  # as a simulation knows it
    tails: Tails | None = None  # likewise
    caveat: str | None = None
    repeat: str = SAME_DATA
    rounds: Rounds | None = None
    impossible: str | None = None  # what grouping hid, and the theory rules out

    @classmethod
    def of_output(cls, output: Output) -> "Observed":
        known = output.range, output.sample.tails.get(output.row), output.caveat
        return cls(output.summary, output.position, *known, cls.repeating(output))

    @staticmethod
    def repeating(estimate: Estimate) -> str:
        return f"Repeat it with seed={estimate.seed} and trials={estimate.trials}."

    @property
    def histogram(self) -> Histogram:
        return self.summary.histograms[self.row]

    @property
    def mean(self) -> float:
        return self.summary.mean(self.row)

    @property
    def seen(self) -> Interval:
        """The least and the greatest outcome, in the units of bounds."""
        return self.rounds.multiples if self.rounds else self._spanned

    @property
    def _spanned(self) -> Interval:
        return float(self.histogram.lows[0]), float(self.histogram.highs[-1])

    def ranged(
        self, theory: float, table: Table | None, bounds: Interval
    ) -> tuple[Sample, str | None]:
        """A sample over the best range that is known, and a caveat if that is not a sure one."""
        for value in (seen := self.seen):
            if not is_within(value, bounds):
                raise InputError(
                    f"The data has {value:.15g}, outside the bounds of {bounds[0]:.15g} to "
                    f"{bounds[1]:.15g}. Widen the bounds, or mend the data."
                )
        known, caveat = (self.range[:2], self.caveat) if self.range else (seen, _APPROXIMATE)
        if table:
            known, caveat = (float(min(table.chances)), float(max(table.chances))), None
        elif self._is_unscouted and not self._is_rate(theory):
            # A small sample may lie wholly to one side of the truth.
            known = min(known[0], 2 * theory - self.mean), max(known[1], 2 * theory - self.mean)
        low, high = (
            given if math.isfinite(given) else end for given, end in zip(bounds, known, strict=True)
        )
        if self.rounds:
            low, high = (theory + self.rounds.heaviest * (end - theory) for end in (low, high))
        ends = Range(min(low, self._spanned[0]), max(high, self._spanned[1]), "declared")
        is_bounded = all(map(math.isfinite, bounds))
        tails = {self.row: within(self.tails, bounds)} if self.tails and not table else {}
        return Sample(self.summary, {self.row: ends}, tails), None if is_bounded else caveat

    def is_open(self, sign: int, theory: float, table: Table | None, bounds: Interval) -> bool:
        """Whether nothing limits what an outcome that has not come up may be, on that side."""
        if table or math.isfinite(bounds[sign > 0]):
            return False
        if self.tails:
            return self.tails[sign > 0].is_open
        return self._is_unscouted and not self._is_rate(theory)

    def _is_rate(self, theory: float) -> bool:
        return set(self.histogram) == {0, 1} and 0 <= theory <= 1

    @property
    def _is_unscouted(self) -> bool:
        return not self.range or (
            self.range.source == "scouted" and bool(self.caveat) and not self.tails
        )


def is_within(value: float, bounds: Interval) -> bool:
    """But for rounding, which for a value that has been a float32 is in the eighth digit."""
    is_narrow = abs(value) < 2**23 and value % 1 != 0 and float(np.float32(value)) == value
    slack = (2**-24 if is_narrow else 1e-9) * abs(value)
    return bounds[0] - slack <= value <= bounds[1] + slack


def bounds_of(bounds: Ends | None) -> Interval:
    return checked_ends((None, None) if bounds is None else bounds)


def by_round(
    values: Floats, rounds: Any, stakes: Any, theory: float, table: Table | None
) -> Observed:
    sizes = np.ones(len(values)) if stakes is None else numbers_of("stakes", stakes)
    labels = np.arange(len(values)) if rounds is None else np.asarray(rounds)
    if labels.shape != values.shape or sizes.shape != values.shape:
        raise InputError(
            f"rounds and stakes need one entry for each of the {len(values):,} samples."
        )
    try:
        if (labels != labels).any():
            raise TypeError
        members = np.unique(labels, return_inverse=True)[1]
    except TypeError:
        raise InputError("rounds must have an id of one type for every sample.") from None
    wins, totals = (np.bincount(members, each).astype(float) for each in (values, sizes))
    if not ((sizes >= 0) & (sizes < math.inf)).all() or not totals.all():
        raise InputError(
            "Every round needs a stake above 0, and no stake can be negative. Give a free spin the "
            "id of the round that led to it, in `rounds`."
        )
    counts, multiples = np.ones(len(wins), np.int64), wins / totals
    summary = Summary.of_counts(evened(wins, totals, float(totals.mean()), theory), counts)
    # Where several rows of a round were paid for, its multiple is an average and not an outcome.
    outcomes = values if stakes is None else multiples[np.bincount(members, sizes > 0) == 1]
    return Observed(
        summary,
        rounds=Rounds((multiples.min(), multiples.max()), totals.max() / totals.mean()),
        impossible=table.ruled_out(np.unique(outcomes).tolist()) if table else None,
    )


def evened(wins: Floats, stakes: Floats, mean_stake: float, theory: float) -> Floats:
    """A number for each round, whose average is total win over total stake.

    If the theory holds, each has that mean whatever its stake, and their spread is the ratio's.
    """
    return theory + (wins - theory * stakes) / mean_stake
