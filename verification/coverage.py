"""How often `simulate`'s default 95 % interval holds the true mean.

A case fails when its misses refute a coverage of 94 % at a false-alarm rate of 1e-4.
"""

import argparse
import statistics
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from scipy import stats

import oddsmith as od
from examples.craps import craps
from examples.two_dice import larger_of_two
from verification import games

TARGET, FALSE_ALARMS = 0.94, 1e-4


@dataclass(frozen=True)
class Case:
    name: str
    model: Callable
    mean: float
    trials: int | None = None
    precision: float | None = None

    def __str__(self):
        return f"{self.name}, " + (
            f"{self.trials:.0e} trials" if self.trials else f"precision {self.precision}"
        )


class Coverage(NamedTuple):
    covered: int
    experiments: int
    textbook_covered: int
    width: float  # the median, over the textbook interval's

    @property
    def holds(self):
        return stats.binom.cdf(self.covered, self.experiments, TARGET) > FALSE_ALARMS


def textbook(run):
    margin = 1.959964 * run.standard_error
    return run.mean - margin, run.mean + margin


def measure(case, experiments, interval=od.Run.interval):
    first_seed = zlib.crc32(str(case).encode()) * 10**6
    covered, textbook_covered, widths = 0, 0, []
    for seed in range(first_seed, first_seed + experiments):
        run = od.simulate(case.model, trials=case.trials, precision=case.precision, seed=seed)
        (low, high), (z_low, z_high) = interval(run), textbook(run)
        covered += low <= case.mean <= high
        textbook_covered += z_low <= case.mean <= z_high
        widths.append((high - low) / (z_high - z_low))
    return Coverage(covered, experiments, textbook_covered, statistics.median(widths))


def jackpot(game, style, **stop):
    return Case(f"game {game.name} by {style}", game.model(style), games.RETURN, **stop)


SIZES = [10**power for power in range(3, 8)]
EVERY = [
    *(
        jackpot(game, style, trials=size)
        for game in (games.A, games.B)
        for style in games.STYLES
        for size in SIZES
    ),
    jackpot(games.A, "chance", precision=0.05),
    jackpot(games.B, "uniform", precision=0.05),
    *(
        Case("retriggering", games.retriggering, games.RETRIGGERING_MEAN, size)
        for size in SIZES[:4]
    ),
    *(Case("lognormal", games.lognormal, games.LOGNORMAL_MEAN, size) for size in SIZES[:4]),
    Case("two dice", larger_of_two, Fraction(161, 36), 10**6),
    Case("two dice", larger_of_two, Fraction(161, 36), precision=0.05),
    Case("craps", craps, Fraction(244, 495), precision=0.01),
]
QUICK = [
    jackpot(games.B, "uniform", trials=10**6),
    jackpot(games.A, "below", trials=10**5),
    Case("retriggering", games.retriggering, games.RETRIGGERING_MEAN, 10**3),
    Case("two dice", larger_of_two, Fraction(161, 36), precision=0.05),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=1000)
    parser.add_argument("--only", default="", help="only the cases whose name has this text")
    options = parser.parse_args()
    print(f"{'':<40}{'covered':>8}{'z·SE':>8}{'width':>8}")
    failures = 0
    for case in (each for each in EVERY if options.only in str(each)):
        result = measure(case, options.experiments)
        shares = (
            f"{count / result.experiments:8.1%}"
            for count in (result.covered, result.textbook_covered)
        )
        print(
            f"{case!s:<40}{''.join(shares)}{result.width:8.2f}  {'' if result.holds else 'FAILS'}",
            flush=True,
        )
        failures += not result.holds
    print(f"{failures} cases fail." if failures else "Every case holds.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
