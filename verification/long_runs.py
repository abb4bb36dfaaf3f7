"""How often the default 95 % interval holds the true mean in runs of a million trials and more.

Thousands of such runs would take hours. So a game is scouted as it is written, but its trials are
drawn from its exact distribution, in a few nanoseconds each. A case fails as in `coverage`.
"""

import argparse
import math
import sys
import zlib
from unittest import mock

import oddsmith as od
from oddsmith.simulation import ranges, run_loop
from oddsmith.simulation.scouting import scout
from verification.scouting import show
from verification.tails import basic

SIZES = (10**6, 10**7)
AS_WRITTEN = (basic.cascade, basic.crash)  # these have endless outcomes, and are quick


def stand_in(game):
    """A model of one draw that has the game's distribution."""
    if game in AS_WRITTEN:
        return game
    exact = od.exact(game)
    assert math.isclose(exact.mean, basic.MEANS[game], rel_tol=1e-7)
    table = od.Discrete({float(value): float(p) for value, p in exact.probabilities.items()})
    return lambda rng: rng.draw(table)


def findings_of(game, scout_seed):
    found = []

    def scout_for(*arguments):
        found.extend(ranges.scout_for(*arguments))
        return found

    with (
        mock.patch.object(scout, "SEED", scout_seed),
        mock.patch.object(run_loop, "scout_for", scout_for),
    ):
        od.simulate(game, trials=1)
    return found


def intervals(game, scouts, runs, workers):
    model, found = stand_in(game), {size: [] for size in SIZES}
    for number in range(scouts):
        with mock.patch.object(run_loop, "scout_for", return_value=findings_of(game, number)):
            for size, own in found.items():
                first = zlib.crc32(f"{game.__name__} {number} {size}".encode()) * 1000
                for seed in range(first, first + runs):
                    own.append(
                        od.simulate(model, trials=size, seed=seed, workers=workers).interval()
                    )
    return found.values()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*")
    parser.add_argument("--scouts", type=int, default=40)
    parser.add_argument("--runs", type=int, default=50, help="for each scout")
    parser.add_argument("--workers", type=int)
    options, failures = parser.parse_args(), 0
    print(f"{'covered, and median width':<26}" + "".join(f"{size:>17.0e}" for size in SIZES))
    for game, mean in basic.MEANS.items():
        if options.games and game.__name__ not in options.games:
            continue
        found = intervals(game, options.scouts, options.runs, options.workers)
        failures += not show(game, found, mean)
    print(f"{failures} games fail." if failures else "Every game holds.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
