"""Bias and coverage of each way to reduce variance, and the error rates of the sequential test.

A case fails if its misses refute a coverage of 94 %, or its estimates refute the true mean, or a
test errs more often than it states. Each of those has a false-alarm rate of 1e-4.
"""

import argparse
import math
import statistics
import sys
import zlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import stats

import oddsmith as od
from examples.free_spins import play_round
from examples.two_dice import larger_of_two
from oddsmith.stats.intervals import gaffke
from verification import games
from verification.coverage import FALSE_ALARMS, TARGET


class Case(NamedTuple):
    name: str
    estimate: Callable  # of trials and seed
    truth: float
    sizes: tuple[int, ...] = (10**3, 3 * 10**4, 10**6)


class Finding(NamedTuple):
    covered: float
    bias: float  # in standard deviations of one estimate
    gain: float  # the median of those reported
    holds: bool


def dice(rng, sides=6):
    a, b = rng.die(6), rng.die(sides)
    return max(a, b), a + b


def simulating(model, **options):
    return partial(od.simulate, model, **options)


def ratio_of(model, above, below, **options):
    return lambda **run: od.simulate(model, **run, **options).ratio(above, below)


def cases_of(name, model, mean, rare_draw):
    yield Case(f"{name}, draws as controls", simulating(model, controls="draws"), mean)
    yield Case(f"{name}, antithetic", simulating(model, antithetic=True), mean)
    yield Case(f"{name}, stratified", simulating(model, stratify=rare_draw), mean)
    yield Case(f"{name}, importance", simulating(model, importance=rare_draw), mean)


def jackpot_cases(game):
    name, model, chance = f"game {game.name}", game.with_parts(), 1 / game.one_in
    plain = game.model("uniform")
    yield Case(f"{name}, control", simulating(model, controls={1: game.small_mean}), games.RETURN)
    both = simulating(model, controls={1: game.small_mean, 2: chance})
    yield Case(f"{name}, jackpot as a control too", both, games.RETURN)
    yield from cases_of(name, plain, games.RETURN, True)
    for option in ("stratify", "importance"):
        elsewhere = simulating(
            lambda rng: model(rng)[0] + rng.stream("x").chance(0.5), **{option: "x"}
        )
        yield Case(f"{name}, {option} on the wrong draw", elsewhere, games.RETURN + 0.5)
    yield Case(f"{name}, ratio", ratio_of(model, 0, 3), games.RETURN / 2)
    changed = partial(od.compare, model, params_b={"jackpot": game.jackpot // 2, "extra": 1})
    yield Case(f"{name}, compared", changed, game.ordinary[5] - game.jackpot // 2 * chance)


def rare(name, model, chance):
    return Case(f"{name}, importance", simulating(model, importance=True), chance, (10**4, 10**6))


def twenty_dice_over(total):
    ways = np.array([1])
    for _ in range(20):
        ways = np.convolve(ways, np.ones(6, int))
    return ways[total - 19 :].sum() / 6**20


EVERY = [
    Case("dice, control", simulating(dice, controls={1: 7}), 161 / 36, (30, 10**3, 10**6)),
    *cases_of("dice", larger_of_two, 161 / 36, True),
    Case("dice, ratio", ratio_of(dice, 0, 1), 161 / 36 / 7),
    Case("dice, compared", partial(od.compare, dice, params_b={"sides": 8}), 251 / 48 - 161 / 36),
    *jackpot_cases(games.A),
    *jackpot_cases(games.B),
    Case("free spins, control", simulating(play_round, controls={"base": 0.64}), 0.852),
    Case("free spins, ratio", ratio_of(play_round, "win", "spins"), 0.852 / 1.1),
    rare("1 in 1e9", lambda rng: rng.uniform() < 1e-9, 1e-9),
    rare("12 sixes", lambda rng: all(rng.die(6) == 6 for _ in range(12)), 6.0**-12),
    rare(
        "20 dice over 110",
        lambda rng: sum(rng.die(6) for _ in range(20)) > 110,
        twenty_dice_over(110),
    ),
    rare(
        "10 normals over 19",
        lambda rng: sum(rng.normal() for _ in range(10)) > 19,
        stats.norm.sf(19 / math.sqrt(10)),
    ),
    rare(
        "a narrow band",
        lambda rng: 6 < rng.normal() + rng.normal() < 6.5,
        stats.norm.sf(6 / 2**0.5) - stats.norm.sf(6.5 / 2**0.5),
    ),
]


def seeds(name, experiments):
    first = zlib.crc32(name.encode()) * 10**6
    return range(first, first + experiments)


def measure(case, trials, experiments):
    rows, gains = [], []
    for seed in seeds(f"{case.name} {trials}", experiments):
        estimate = case.estimate(trials=trials, seed=seed)
        span = max(high - low for low, high, _ in estimate.sample.ranges.values())
        rows.append((estimate.mean, *estimate.interval(), span / estimate.sample.count))
        gains.append(getattr(estimate, "gain", math.nan))
    means, lows, highs, steps = np.array(rows).T
    covered = int(((lows <= case.truth) & (case.truth <= highs)).sum())
    # The experiments may all have missed a jackpot, which would have moved a mean by a step.
    room = max((lows - steps).min(), -1e9), min((highs + steps).max(), 1e9)
    low, high = gaffke(means, np.ones(experiments), room, 1 - FALSE_ALARMS)
    holds = (
        stats.binom.cdf(covered, experiments, TARGET) > FALSE_ALARMS and low <= case.truth <= high
    )
    bias = (
        (means.mean() - case.truth) / means.std() if means.std() > 1e-12 * case.truth else math.nan
    )
    return Finding(covered / experiments, bias, statistics.median(gains), holds)


def coin(rng, p, is_apart):
    return (rng.stream("apart") if is_apart else rng).chance(p)


def wrong_decisions(difference, experiments):
    """The share of tests at alpha = beta = 0.05 that err, and whether that is within those."""
    options = {
        "params_a": {"p": 0.3, "is_apart": False},
        "params_b": {"p": 0.3 + difference, "is_apart": True},
    }
    decisions = [
        od.compare(coin, **options, detect=0.01, seed=seed).decision
        for seed in seeds(f"test {difference}", experiments)
    ]
    wrong = sum(each != ("higher" if difference else "equivalent") for each in decisions)
    return wrong / experiments, stats.binom.sf(wrong - 1, experiments, 0.05) > FALSE_ALARMS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=400)
    parser.add_argument("--only", default="", help="only the cases whose name has this text")
    options, failures = parser.parse_args(), 0
    print(f"{'':<44}{'trials':>7}{'covered':>9}{'bias':>7}{'gain':>10}")
    for case in (each for each in EVERY if options.only in each.name):
        for trials in case.sizes:
            covered, bias, gain, holds = measure(case, trials, options.experiments)
            figures = f"{trials:7.0e}{covered:9.1%}{bias:7.2f}{gain:10.3g}"
            print(f"{case.name:<44}{figures}  {'' if holds else 'FAILS'}", flush=True)
            failures += not holds
    for difference in (0, 0.01) if options.only in "sequential test" else ():
        share, holds = wrong_decisions(difference, options.experiments)
        print(f"sequential test, {difference} apart: {share:.1%} wrong  {'' if holds else 'FAILS'}")
        failures += not holds
    print(f"{failures} cases fail." if failures else "Every case holds.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
