"""How often the default 95 % interval holds the true mean, on games whose large prizes are rare.

A scout that misses a prize misses it in every run, so the scout's own seed varies too. A case fails
when its misses refute a coverage of 94 % at a false-alarm rate of 1e-4, or when it is too wide.
"""

import argparse
import statistics
import sys
import warnings
import zlib
from collections import defaultdict
from contextlib import ExitStack
from unittest import mock

from scipy import stats

import oddsmith as od
from oddsmith.simulation import ranges
from oddsmith.simulation.scouting import scout
from verification.coverage import FALSE_ALARMS, TARGET
from verification.tails import (
    arcade,
    basic,
    bonuses,
    casino,
    contests,
    decoys,
    matching,
    online,
    pastimes,
    scripts,
    thresholds,
)

SETS = {
    "basic": basic.MEANS,
    "casino": casino.MEANS,
    "arcade": arcade.MEANS,
    "bonuses": bonuses.MEANS,
    "online": online.MEANS,
    "pastimes": pastimes.MEANS,
    "contests": contests.MEANS,
    "decoys": decoys.MEANS,
    "matching": matching.MEANS,
    "scripts": scripts.MEANS,
    "thresholds": thresholds.MEANS,
}
# The most that the median interval of a plain, compiled run may span at 1e5 trials.
WIDEST = {
    basic.slot: 0.63,
    basic.lotto: 1.5,
    basic.stud: 0.345,
    basic.keno: 0.39,
    basic.hold_and_win: 0.108,
    basic.cascade: 0.51,
    basic.plinko: 0.144,
}


def scout_in_python(interpreter, inventory, program, centres):
    """Trials have the same outcomes either way, so only the search need be interpreted."""
    return scout.scout(interpreter, inventory, None, centres)


def intervals(game, scouts, runs, is_interpreted=False, **options):
    """For each number of trials in `runs`, the intervals of so many runs for each scout."""
    found = defaultdict(list)
    for number in range(scouts):
        with ExitStack() as patches:
            patches.enter_context(mock.patch.object(scout, "SEED", number))
            if is_interpreted:
                patches.enter_context(mock.patch.object(ranges, "scout", scout_in_python))
            for trials, count in runs.items():
                first = zlib.crc32(f"{game.__name__} {number} {trials}".encode()) * 1000
                for seed in range(first, first + count):
                    run = od.simulate(game, trials=trials, seed=seed, **options)
                    found[trials].append(run.interval())
    return found


def covered(found, mean):
    return sum(low <= mean <= high for low, high in found)


def holds(found, mean):
    return stats.binom.cdf(covered(found, mean), len(found), TARGET) > FALSE_ALARMS


def width(found):
    return statistics.median(high - low for low, high in found)


def show(game, found, mean, is_sound=True):
    """Print a game's row, given its intervals at each size. Returns whether it is sound."""
    is_sound &= all(holds(each, mean) for each in found)
    cells = (f"{covered(it, mean) / len(it):8.1%}{width(it):9.3g}" for it in found)
    print(f"{game.__name__:<26}{''.join(cells)}  {'' if is_sound else 'FAILS'}", flush=True)
    return is_sound


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=SETS, help="names of games, or of their sets")
    parser.add_argument("--scouts", type=int, default=40)
    parser.add_argument("--runs", type=int, default=10, help="for each scout, and fewer if long")
    parser.add_argument("--most", type=float, default=1e6, help="trials in the longest runs")
    parser.add_argument("--interpreted", action="store_true", help="scout in Python")
    parser.add_argument("--reduce")
    parser.add_argument("--workers", type=int)
    options, failures = parser.parse_args(), 0
    warnings.simplefilter("ignore", od.InterpretedWarning)
    is_plain = not options.interpreted and not options.reduce
    sizes = (10**power for power in range(3, 8) if 10**power <= options.most)
    runs = {size: max(1, min(options.runs, options.runs * 10**5 * 4 // size)) for size in sizes}
    print(f"{'covered, and median width':<26}" + "".join(f"{size:>17.0e}" for size in runs))
    for name, means in SETS.items():
        for game, mean in means.items():
            if not {name, game.__name__} & {*options.games}:
                continue
            keywords = {"reduce": options.reduce, "workers": options.workers}
            # A game that does not compile would take hours at the larger sizes.
            is_compiled = od.simulate(game, trials=1).compiled
            own = {size: count for size, count in runs.items() if is_compiled or size <= 10**3}
            found = intervals(game, options.scouts, own, options.interpreted, **keywords)
            is_limited = game in WIDEST and 10**5 in found and is_plain
            is_narrow = not is_limited or width(found[10**5]) <= WIDEST[game]
            failures += not show(game, found.values(), mean, is_narrow)
    print(f"{failures} games fail." if failures else "Every game holds.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
