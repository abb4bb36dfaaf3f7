"""Tuning a slot, in full solves of it, and reweighting a lookup table, in reads of it.

python -m benchmarks.slot_tuning [GAME.toml ...]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.slots import EXAMPLE, seconds_to
from benchmarks.timing import best_seconds, verdict
from oddsmith.slots import Slot, reweight
from oddsmith.slots.stake.lookup import Lookup


def tuning(slot):
    solve, sheet = seconds_to(slot, "mean", "variance", "hit_rate"), slot.exact()
    hit_rate, odds = float(sheet.hit_rate), float(1 / sheet.feature_chance)
    print(f"{slot.name}: a full solve takes {solve:.2f} s")
    for rtp in (0.92, 0.94, 0.97):
        started = time.perf_counter()
        tuned = slot.tune(rtp=rtp, hit_rate=hit_rate, feature_odds=odds)
        seconds, new = time.perf_counter() - started, tuned.slot.exact()
        print(f"  {rtp:.0%}: {len(tuned.variants[0].changes)} stops changed, in {seconds:.1f} s")
        verdict("  return, points off", 100 * abs(new.rtp - rtp), at_most=0.01)
        verdict("  hit rate, points off", 100 * abs(new.hit_rate - hit_rate), at_most=0.25)
        verdict("  feature odds, % off", 100 * abs(1 / new.feature_chance / odds - 1), at_most=2)
        verdict("  time, in full solves", seconds / solve, at_most=100)


def reweighting(folder):
    random, rows = np.random.default_rng(1), 10**6
    payouts = np.minimum(random.pareto(1.3, rows) * 12, 5e4).astype(np.uint64) * (
        random.random(rows) < 0.3
    )
    weights = random.integers(1, 10**12, rows, np.uint64)
    Lookup(np.arange(rows), weights, 10 * payouts).write(path := Path(folder, "table.csv"), weights)
    seconds = best_seconds(
        {
            "read": lambda: Lookup.read(path),
            "reweight": lambda: reweight(
                path, rtp=0.96, hit_rate=0.25, win_ranges={(100, 1000): 1 / 2000}, cost=1
            ),
        },
        rounds=3,
    )
    print(f"A million rows: read in {seconds['read']:.2f} s")
    verdict(
        "read, reweighted and written, in reads", seconds["reweight"] / seconds["read"], at_most=5
    )


def main():
    for path in sys.argv[1:] or [EXAMPLE]:
        tuning(Slot.read(path))
    with tempfile.TemporaryDirectory() as folder:
        reweighting(folder)


if __name__ == "__main__":
    main()
