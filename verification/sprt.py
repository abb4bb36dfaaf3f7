"""The SPRT's error rates and length on simulated matches, with a look after every pair.

A case fails when its errors refute the stated 5 % at a false-alarm rate of 1e-4.
"""

import argparse
import math
import sys

import numpy as np
from scipy import optimize, stats

from oddsmith.stats.elo import NORMALIZER, score_of
from oddsmith.stats.sprt import Path, Sprt
from verification.coverage import FALSE_ALARMS

SCORES = np.linspace(0, 1, 5)
LEVEL = {"drawish": [0.01, 0.2, 0.58, 0.2, 0.01], "sharp": [0.1, 0.22, 0.36, 0.22, 0.1]}
TESTS = Sprt(0, 30), Sprt(0, 30, overshoot=True), Sprt(-5, 15, model="logistic")


def chances_at(elo, model, level):
    """The level match's chances, tilted until they have this Elo."""

    def tilted(tilt):
        chances = np.array(level) * np.exp(tilt * SCORES)
        return chances / chances.sum()

    def excess(tilt):
        mean = tilted(tilt) @ SCORES
        deviation = math.sqrt(2 * tilted(tilt) @ (SCORES - mean) ** 2)
        return (
            mean - score_of(elo)
            if model == "logistic"
            else NORMALIZER * (mean - 0.5) / deviation - elo
        )

    return tilted(optimize.brentq(excess, -5, 5))


def run(test, chances, generator):
    counts, path = [0] * 5, Path()
    while True:
        for cell in generator.choice(5, 256, p=chances):
            counts[cell] += 1
            path = path.then(llr := test.llr(counts))
            if decision := test.decide(llr, path):
                return decision, 2 * sum(counts)


def measure(test, hypothesis, level, experiments):
    """The share of wrong decisions, the mean and the planned games, and whether the rate holds."""
    elo = test.elo1 if hypothesis == "H1" else test.elo0
    chances, generator = chances_at(elo, test.model, level), np.random.default_rng(0)
    decisions, games = zip(
        *(run(test, chances, generator) for _ in range(experiments)), strict=True
    )
    wrong = experiments - decisions.count(hypothesis)
    planned = test.plan(
        elo, game_deviation=math.sqrt(2 * chances @ (SCORES - chances @ SCORES) ** 2)
    )
    holds = stats.binom.sf(wrong - 1, experiments, 0.05) > FALSE_ALARMS
    return wrong / experiments, np.mean(games), planned.expected_games, holds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=1000)
    experiments, failures = parser.parse_args().experiments, 0
    print(f"{'':<50}{'wrong':>7}{'games':>7}{'plan':>7}")
    for test, (name, level) in zip(TESTS, [*LEVEL.items()] * 2, strict=False):
        for hypothesis in ("H0", "H1"):
            wrong, games, planned, holds = measure(test, hypothesis, level, experiments)
            title = (
                f"{test.model} [{test.elo0}, {test.elo1}]{', overshoot' * test.overshoot}, {name}, "
                f"{hypothesis}"
            )
            print(
                f"{title:<50}{wrong:7.1%}{games:7.0f}{planned:7.0f}  {'' if holds else 'FAILS'}",
                flush=True,
            )
            failures += not holds
    print(f"{failures} cases fail." if failures else "Every case holds.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
