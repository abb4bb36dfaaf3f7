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
    "prize or a loss that has not come up. Give bounds, or the whole table."
)


class Rounds(NamedTuple):
    """What the interval must know about rounds whose stakes differ."""

    multiples: Interval  # the least and the greatest win, in stakes
    top_stake_ratio: float  # the greatest stake divided by the mean stake


@dataclass(frozen=True)
class Observations:
    """The data of a check of a mean, and what is known about the range of its outcomes."""

    summary: Summary
    row: int = 0  # the checked output's row in the summary
    range: Range | None = None  # known only if the data comes from a simulation
    tails: Tails | None = None  # the scout's findings, also only from a simulation
    caveat: str | None = None
    repeat: str = SAME_DATA
    rounds: Rounds | None = None
    impossible: str | None = None  # a message, if grouping hid an outcome that the theory rules out

    @classmethod
    def of_output(cls, output: Output) -> "Observations":
        known = output.as_number().range, output.sample.tails.get(output.row), output.caveat
        return cls(output.summary, output.position, *known, cls.repeat_advice(output))

    @staticmethod
    def repeat_advice(estimate: Estimate) -> str:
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

    def with_range(
        self, theory: float, table: Table | None, bounds: Interval
    ) -> tuple[Sample, str | None]:
        """The data as a `Sample` with the best known range, and a caveat if that is a guess."""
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
            # A small sample may lie wholly on one side of the true mean, so widen the range to the
            # mirror image of the sample mean about the theory.
            known = min(known[0], 2 * theory - self.mean), max(known[1], 2 * theory - self.mean)
        low, high = (
            given if math.isfinite(given) else end for given, end in zip(bounds, known, strict=True)
        )
        if self.rounds:
            low, high = (
                theory + self.rounds.top_stake_ratio * (end - theory) for end in (low, high)
            )
        ends = Range(min(low, self._spanned[0]), max(high, self._spanned[1]), "declared")
        is_bounded = all(map(math.isfinite, bounds))
        tails = {self.row: within(self.tails, bounds)} if self.tails and not table else {}
        return Sample(self.summary, {self.row: ends}, tails), None if is_bounded else caveat

    def has_unknown_prize(
        self, sign: int, theory: float, table: Table | None, bounds: Interval
    ) -> bool:
        """Whether an unseen outcome could be arbitrarily high (`sign` 1) or low (`sign` -1)."""
        if table or math.isfinite(bounds[sign > 0]):
            return False
        if self.tails:
            return self.tails[sign > 0].has_unknown_prize
        return self._is_unscouted and not self._is_rate(theory)

    def _is_rate(self, theory: float) -> bool:
        return set(self.histogram) == {0, 1} and 0 <= theory <= 1

    @property
    def _is_unscouted(self) -> bool:
        return not self.range or (
            self.range.source == "scouted" and bool(self.caveat) and not self.tails
        )


def is_within(value: float, bounds: Interval) -> bool:
    """Whether a value lies within the bounds, allowing for rounding.

    A value that may have been stored as a float32 can be off in its eighth digit.
    """
    is_narrow = abs(value) < 2**23 and value % 1 != 0 and float(np.float32(value)) == value
    slack = (2**-24 if is_narrow else 1e-9) * abs(value)
    return bounds[0] - slack <= value <= bounds[1] + slack


def bounds_of(bounds: Ends | None) -> Interval:
    return checked_ends((None, None) if bounds is None else bounds)


def by_round(
    values: Floats, rounds: Any, stakes: Any, theory: float, table: Table | None
) -> Observations:
    """Add up the samples of each round, as only whole rounds are independent of each other."""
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
    summary = Summary.of_counts(
        linearized_ratio(wins, totals, float(totals.mean()), theory), counts
    )
    # Where several rows of a round were paid for, its multiple is an average and not an outcome.
    outcomes = values if stakes is None else multiples[np.bincount(members, sizes > 0) == 1]
    return Observations(
        summary,
        rounds=Rounds((multiples.min(), multiples.max()), totals.max() / totals.mean()),
        impossible=table.ruled_out(np.unique(outcomes).tolist()) if table else None,
    )


def linearized_ratio(wins: Floats, stakes: Floats, mean_stake: float, theory: float) -> Floats:
    """Linearize the ratio estimator: one value per round, averaging total win over total stake.

    If the theory holds, each value has the mean `theory` whatever its stake, and the standard error
    of their mean is that of the ratio.
    """
    return theory + (wins - theory * stakes) / mean_stake
