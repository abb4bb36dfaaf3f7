"""`Discrete` against SciPy, NumPy, vose and C, on one thread: `python -m benchmarks.sampling`."""

import ctypes
from collections import deque
from itertools import repeat

import numpy as np
import vose
from scipy.stats.sampling import DiscreteAliasUrn

import oddsmith as od
from benchmarks.timing import c_library, nanoseconds_each, show_machine, verdict
from oddsmith.sampling.methods.alias import HEADER

TIMES_SCIPY = {6: 4, 1000: 5, 10**6: 2.5}
BATCH = 10**6  # draws a call, each contender making its own array


def random_weights(outcomes):
    weights = np.random.default_rng(outcomes).random(outcomes)
    return weights / weights.sum()


def bulk_contenders(library, weights):
    table, generator = od.Discrete(weights), np.random.default_rng()
    urn, sampler = DiscreteAliasUrn(weights, random_state=generator), vose.Sampler(weights)
    cells, shift = table.table[HEADER:], int(table.table[0])

    def in_c():
        seed, indices = generator.integers(2**63, size=4), np.empty(BATCH, np.int64)
        library.fill(cells.ctypes, shift, seed.ctypes, ctypes.c_int64(BATCH), indices.ctypes)
        return indices

    return {
        "oddsmith": lambda: table.sample(BATCH, workers=1),
        "C": in_c,
        "SciPy": lambda: urn.rvs(BATCH),
        "vose": lambda: sampler.sample(BATCH),
        "NumPy": lambda: generator.choice(len(weights), BATCH, p=weights),
    }


def time_calls(contenders, items_a_call):
    def repeated(function):
        return lambda calls: deque((function() for _ in range(calls)), maxlen=0)

    times = nanoseconds_each(
        {name: repeated(each) for name, each in contenders.items()}, first_count=1
    )
    return {name: time / items_a_call for name, time in times.items()}


def show(title, times):
    print(f"\n{title}: " + ", ".join(f"{name} {time:,.1f}" for name, time in times.items()))


def bulk(library, outcomes):
    weights = random_weights(outcomes)
    contenders, indices = bulk_contenders(library, weights), np.arange(outcomes)
    mean = weights @ indices
    error = (weights @ (indices - mean) ** 2 / BATCH) ** 0.5
    for name, contender in contenders.items():
        assert abs(contender().mean() - mean) < 6 * error, f"{name} draws from another table"
    times = time_calls(contenders, BATCH)
    show(f"{outcomes:,} outcomes, ns a draw", times)
    verdict(
        "speed against SciPy's", times["SciPy"] / times["oddsmith"], at_least=TIMES_SCIPY[outcomes]
    )
    if outcomes <= 1000:
        verdict("time against C's", times["oddsmith"] / times["C"], at_most=1.25)


def one_by_one(outcomes):
    weights = random_weights(outcomes)
    draws, sample = od.Discrete(weights).draws(), vose.Sampler(weights).sample

    def ours(count):
        for _ in repeat(None, count):
            next(draws)

    def theirs(count):
        for _ in repeat(None, count):
            sample()

    times = nanoseconds_each({"oddsmith": ours, "vose": theirs})
    show(f"{outcomes:,} outcomes, ns for one draw from Python", times)
    verdict("speed against vose's", times["vose"] / times["oddsmith"], at_least=1)


def building():
    million, more = random_weights(10**6), random_weights(10**7)
    contenders = {
        "oddsmith": lambda: od.Discrete(million),
        "SciPy": lambda: DiscreteAliasUrn(million),
        "oddsmith at 1e7": lambda: od.Discrete(more),
    }
    times = time_calls(contenders, 10**6)
    show("building from 1e6 floats, ms", times)
    verdict("time against SciPy's", times["oddsmith"] / times["SciPy"], at_most=1.5)
    print(f"  {'time at 1e7 against 1e6':<34}{times['oddsmith at 1e7'] / times['oddsmith']:8.2f}")


def main():
    show_machine()
    library = c_library("alias.c")
    for outcomes in TIMES_SCIPY:
        bulk(library, outcomes)
    for outcomes in TIMES_SCIPY:
        one_by_one(outcomes)
    building()


if __name__ == "__main__":
    main()
