"""The false-alarm rates and the power of `od.check`, and of the habits that it replaces.

Rates of counts are exact. Those of means are simulated, and a case fails when its experiments
refute the stated rate at a false-alarm rate of 1e-4. An inconclusive verdict raises no alarm, so it
counts as a miss where there is a bias.
"""

import argparse
import sys
from functools import partial

import numpy as np
from scipy import stats

import oddsmith as od
from oddsmith import check
from verification import games
from verification.coverage import FALSE_ALARMS

DIE = dict.fromkeys(range(1, 7), 1 / 6)
TABLES = {game.name: game.ordinary | {game.jackpot: 1 / game.one_in} for game in (games.A, games.B)}


def counts_from(table, trials, experiments):
    discrete = od.Discrete(table)
    return (discrete.counts(trials, seed=trials + seed) for seed in range(experiments))


def fails(verdict):
    return verdict.status == "fail"


def at_most(name, wrong, experiments, rate):
    holds = stats.binom.sf(wrong - 1, experiments, rate) > FALSE_ALARMS
    return name, wrong / experiments, f"at most {rate:g}", holds


def fixed_tolerances():
    def within(trials, chance):
        low, high = round(0.245 * trials), round(0.255 * trials)
        return stats.binom.cdf(high, trials, chance) - stats.binom.cdf(low - 1, trials, chance)

    figures = (
        ("a tolerance of 0.005 fails correct code at 1e4", 1 - within(10**4, 0.25), 0.25),
        ("it passes a bias of 0.003 at 1e6", within(10**6, 0.253), 1),
        ("twenty checks at 5 % fail a run", stats.binom.sf(0, 20, 0.05), 0.64),
    )
    for name, found, stated in figures:
        yield name, found, f"about {stated}", abs(found - stated) < 0.01


def rare_rates():
    trials = 10**6
    for due in (0.1, 1, 10, 100):
        for alpha in (0.05, 1e-3, 1e-6):
            hits = range(250)
            failing = [n for n in hits if fails(check.rate(n, trials, due / trials, alpha=alpha))]
            found = stats.binom.pmf(failing, trials, due / trials).sum()
            yield f"false alarms, rate with Np = {due}", found, f"at most {alpha:g}", found <= alpha


def jackpot_games(experiments, sizes=(10**3, 10**5, 10**6, 10**7, 10**8)):
    for name, table in TABLES.items():
        checks = {
            "mean with bounds": partial(check.mean, expected=0.96, bounds=(0, max(table))),
            "mean with its table": partial(check.mean, expected=table),
            "distribution": partial(check.distribution, expected=table),
        }
        for trials in sizes:
            for kind, judge in checks.items():
                first = [
                    judge(each, alpha=0.05) for each in counts_from(table, trials, experiments)
                ]
                failed = [*filter(fails, first)]
                title = f"false alarms, game {name}, {kind}, {trials:.0e}"
                yield at_most(title, len(failed), experiments, 0.05)
                yield at_most(
                    title, sum(fails(each.at(1e-3)) for each in failed), experiments, 1e-3
                )


def biased(table, bias):
    """The table with its wins made more or less frequent, to move the mean by `bias`."""
    least, mean = min(table), sum(x * p for x, p in table.items())
    scaled = {x: p * (1 + bias / (mean - least)) for x, p in table.items() if x != least}
    return scaled | {least: 1 - sum(scaled.values())}


def power(experiments):
    for name, table in {"a die": DIE, **TABLES}.items():
        mean, bounds = sum(x * p for x, p in table.items()), (min(table), max(table))
        judge = partial(check.mean, expected=mean, bounds=bounds)
        trials = check.trials_needed(table, detect=0.01)
        typical = {x: round(p * trials) for x, p in table.items()}
        for label, bias in (
            ("trials_needed", 0.01),
            ("what it catches", judge(typical).detectable),
        ):
            for side in (bias, -bias):
                samples = counts_from(biased(table, side), trials, experiments)
                missed = sum(not fails(judge(each)) for each in samples)
                yield at_most(
                    f"misses, {name}, {label}, bias {side:+.4f}", missed, experiments, 0.1
                )


def growing_logs(experiments, looks=30):
    table, alarms = od.Discrete(TABLES["A"]), 0
    for experiment in range(experiments):
        days = [
            [*table.counts(10**5, seed=experiment * looks + day).values()] for day in range(looks)
        ]
        logs = (dict(zip(table.labels, total, strict=True)) for total in np.cumsum(days, axis=0))
        options = {"bounds": (0, games.A.jackpot), "method": "betting", "alpha": 0.05}
        alarms += any(fails(check.mean(log, 0.96, **options)) for log in logs)
    yield at_most(f"false alarms, game A, betting at {looks} looks", alarms, experiments, 0.05)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=1000)
    count, failures = parser.parse_args().experiments, 0
    for part in (
        fixed_tolerances(),
        rare_rates(),
        jackpot_games(count),
        power(count),
        growing_logs(count // 5),
    ):
        for name, found, stated, holds in part:
            print(f"{name:<56}{found:9.2g}   {stated:<15}{'' if holds else 'FAILS'}", flush=True)
            failures += not holds
    print(f"{failures} cases fail." if failures else "Every case holds.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
