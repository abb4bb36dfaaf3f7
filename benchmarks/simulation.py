"""`simulate` against C, NumPy and plain Python. Run with `python -m benchmarks.simulation`.

Every contender keeps a histogram, and must agree with the others on the mean.
"""

import ctypes
import random
import subprocess
import sys
from collections import Counter

import numpy as np

import oddsmith as od
from benchmarks.timing import c_library, nanoseconds_each, show_machine, verdict
from examples import slot
from examples.craps import craps
from examples.two_dice import larger_of_two

MOST_TIMES_C = {larger_of_two: 1.75, craps: 1.25, slot.spin: 1.25}
BATCH = 2**14  # NumPy is fastest on arrays that stay in the cache


def c_tables():
    lines = [f"enum {{ WILD = {slot.WILD}, STOPS = {len(slot.REELS[0])} }};"]
    for name in ("REELS", "LINES", "PAYS"):
        rows = getattr(slot, name)
        braces = str(rows).replace("[", "{").replace("]", "}")
        lines.append(f"static const int {name}[{len(rows)}][{len(rows[0])}] = {braces};")
    return "\n".join(lines)


def in_c(library, game, trials):
    seed, histogram = (
        np.random.SeedSequence().generate_state(4, np.uint64),
        np.zeros(2**16, np.int64),
    )
    getattr(library, f"simulate_{game.__name__}")(
        ctypes.c_int64(trials), seed.ctypes, histogram.ctypes
    )
    return mean_of(game, histogram)


def mean_of(game, histogram):
    """The peers count a slot's wins in line bets."""
    mean = histogram @ np.arange(len(histogram)) / histogram.sum()
    return mean / len(slot.LINES) if game is slot.spin else mean


class PlainRng:
    """The standard library's generator, as a model's rng."""

    below = staticmethod(random.randrange)

    def die(self, sides):
        return random.randrange(sides) + 1


def in_python(game, trials):
    rng = PlainRng()
    histogram = Counter(game(rng) for _ in range(trials))
    return sum(outcome * count for outcome, count in histogram.items()) / trials


def numpy_dice(rng):
    return rng.integers(1, 7, (2, BATCH), np.uint8).max(axis=0)


def numpy_craps(rng):
    def roll(count):
        return rng.integers(1, 7, (2, count), np.uint8).sum(axis=0, dtype=np.uint8)

    points = roll(BATCH)
    wins = np.count_nonzero((points == 7) | (points == 11))
    points = points[(points > 3) & (points < 11) & (points != 7)]
    while len(points):
        totals = roll(len(points))
        wins += np.count_nonzero(totals == points)
        points = points[(totals != points) & (totals != 7)]
    return np.arange(BATCH) < wins


def numpy_slot(rng):
    reels, pays = np.array(slot.REELS, np.uint8), np.array(slot.PAYS, np.int32)
    stops = rng.integers(0, reels.shape[1], (5, BATCH))
    window = [[np.roll(reels[reel], -row)[stops[reel]] for row in range(3)] for reel in range(5)]
    wins = np.zeros(BATCH, np.int32)
    for line in slot.LINES:
        symbol, running, count = window[0][line[0]], True, np.ones(BATCH, np.uint8)
        for reel in range(1, 5):
            shown = window[reel][line[reel]]
            running = running & ((shown == symbol) | (shown == slot.WILD))
            count += running
        wins += pays.take(symbol * pays.shape[1] + count)
    return wins


def in_numpy(game, trials):
    batch = {larger_of_two: numpy_dice, craps: numpy_craps, slot.spin: numpy_slot}[game]
    rng, histogram = np.random.default_rng(), np.zeros(2**16, np.int64)
    for _ in range(0, trials, BATCH):
        counts = np.bincount(batch(rng))
        histogram[: len(counts)] += counts
    return mean_of(game, histogram)


def race(library, game):
    contenders = {
        "oddsmith": lambda trials: od.simulate(game, trials=trials, workers=1).mean,
        "two threads": lambda trials: od.simulate(game, trials=trials, workers=2).mean,
        "C": lambda trials: in_c(library, game, trials),
        "NumPy": lambda trials: in_numpy(game, trials),
        "Python": lambda trials: in_python(game, trials),
    }
    reference = od.simulate(game, trials=10**7)
    for name, contender in contenders.items():
        error = abs(contender(10**5) - reference.mean) / (reference.variance / 10**5) ** 0.5
        assert error < 6, f"{name} plays another game"
    times = nanoseconds_each(contenders)
    print(f"\n{game.__name__}, ns a trial: " + ", ".join(f"{k} {v:,.1f}" for k, v in times.items()))
    verdict("time against C's", times["oddsmith"] / times["C"], at_most=MOST_TIMES_C[game])
    verdict("speed against plain Python's", times["Python"] / times["oddsmith"], at_least=75)
    verdict("two threads against one", times["oddsmith"] / times["two threads"], at_least=1.8)
    print(f"  {'speed against NumPy':<34}{times['NumPy'] / times['oddsmith']:8.2f}")


def peak_memory(trials):
    program = (
        "import resource, oddsmith; from examples.craps import craps\n"
        f"oddsmith.simulate(craps, trials={trials})\n"
        "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", program]))


def main():
    show_machine()
    peak_memory(10**6)  # a new installation compiles its own loops once, which is not measured
    memory = peak_memory(10**9) / peak_memory(10**6)  # early, as a child inherits this one's peak
    library = c_library("games.c", tables=c_tables())
    for game in MOST_TIMES_C:
        race(library, game)
    print("\ncraps, peak memory")
    verdict("1e9 trials against 1e6", memory, at_most=1.1)


if __name__ == "__main__":
    main()
