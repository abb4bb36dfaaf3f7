"""Draws the manual's chart of each sampling method's costs: `python -m benchmarks.methods`."""

import timeit
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import oddsmith as od

SIZES = [4, 16, 64, 256, 1024, 4096, 2**14, 2**16, 2**18, 2**20]
VARIANTS = {
    "alias": ({}, "C0", "-"),
    "alias, heap": ({"builder": "heap"}, "C0", "--"),
    "alias, scan": ({"builder": "scan"}, "C0", ":"),
    **{
        name: ({"method": name}, f"C{number}", "-")
        for number, name in enumerate(("table", "roulette", "tree", "darts", "coins"), 1)
    },
}


def seconds(function):
    once = min(timeit.repeat(function, number=1, repeat=2))
    calls = max(1, int(0.03 / once))
    return min(timeit.repeat(function, number=calls, repeat=5)) / calls


def costs(options):
    """For each size that the method takes: the seconds to build, and the nanoseconds a draw."""
    rows = []
    for size in SIZES:
        weights = np.random.default_rng(size).integers(1, 101, size)
        with suppress(od.InputError):
            table = od.Discrete(weights, **options)
            draws = 2**22 // size if table.method == "coins" else 2**19
            draw = seconds(partial(table.sample, draws, workers=1)) / draws
            rows.append((size, seconds(partial(od.Discrete, weights, **options)), 1e9 * draw))
    return np.array(rows).T


def main():
    figure = Figure(figsize=(10, 4), layout="constrained")
    building, drawing = figure.subplots(1, 2)
    for name, (options, colour, style) in VARIANTS.items():
        sizes, builds, draws = costs(options)
        building.loglog(sizes, builds, style, color=colour, marker=".", label=name)
        if "builder" not in options:
            drawing.loglog(sizes, draws, style, color=colour, marker=".")
    building.set(title="Building", xlabel="outcomes", ylabel="seconds")
    drawing.set(title="Drawing in bulk", xlabel="outcomes", ylabel="nanoseconds a draw")
    for axes in (building, drawing):
        axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper")
    figure.savefig(
        Path(__file__).parents[1] / "docs" / "sampling-methods.png",
        dpi=100,
        metadata={"Software": None},
    )


if __name__ == "__main__":
    main()
