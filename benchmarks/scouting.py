"""What the scout costs, and what `reduce="auto"` gains by the second, on one thread.

Run with `python -m benchmarks.scouting [GAME ...]`. Each gain is of one run of about ten seconds,
with its pilot and all that it compiles and scouts beyond a plain run, against plain trials for as
long.
"""

import os
import sys
import tempfile
import time
from importlib import import_module
from unittest import mock

import oddsmith as od
from benchmarks.natural import GAMES
from benchmarks.timing import show_machine, verdict
from examples.craps import craps
from oddsmith.model.outputs import LARGEST
from oddsmith.simulation.ranges import scout_for
from oddsmith.simulation.scouting import scout
from verification.tails import basic

SECONDS = 10
MUCH_TO_GAIN = (basic.slot, basic.lotto, basic.cascade, basic.crash)


def games():
    yield from ((game.__name__, game) for game in (*basic.MEANS, craps))
    for name, (module, function) in GAMES.items():
        yield name, getattr(import_module(module), function)


def timed(game, **options):
    started = time.perf_counter()
    return od.simulate(game, seed=1, workers=1, **options), time.perf_counter() - started


def plain_rate(game):
    """Trials a second. Bounds that hold anything leave out the scout."""
    value = od.replay(game, seed=1, trial=0).value
    bounds = dict.fromkeys(
        range(len(value) if isinstance(value, tuple) else 1), (-LARGEST, LARGEST)
    )
    rate = timed(game, trials=1000, bounds=bounds)[0].trials_per_second
    for seconds in (0.1, 0.2, 3):  # the last is long enough for the opening trials not to count
        rate = timed(game, trials=int(rate * seconds) + 1, bounds=bounds)[0].trials_per_second
    return rate


def scouted(game):
    """A short run, and the seconds that its scout took, with the scout's own compiling."""
    seconds = []

    def timed_scout(*arguments):
        started, findings = time.perf_counter(), scout_for(*arguments)
        seconds.append(time.perf_counter() - started)
        return findings

    with mock.patch("oddsmith.simulation.run_loop.scout_for", timed_scout):
        return timed(game, trials=100)[0], sum(seconds)


def automatic_gain(game, rate):
    short, spent = timed(game, trials=int(rate / 20) + 1000, reduce="auto")
    own_rate = short.trials_per_second if short.gain != 1 else rate
    run, seconds = timed(game, trials=int(max(SECONDS - spent, 1) * own_rate), reduce="auto")
    return run, run.gain * run.trials / (rate * (spent + seconds))


def main():
    show_machine()
    for name, game in games():
        if sys.argv[1:] and name not in sys.argv[1:]:
            continue
        rate = plain_rate(game)
        with (
            tempfile.TemporaryDirectory() as folder,
            mock.patch.dict(os.environ, ODDSMITH_CACHE=folder),
        ):
            short, scouting = scouted(game)
            scout._cache.clear()  # as in a new process
            loading = scouted(game)[1]
        run, gain = automatic_gain(game, rate)
        is_advised = any("reduce=" in note for note in short.notes)
        print(f"\n{name}: scouted in {scouting:.2f} s. {run.notes[-1]}")
        verdict("scout, in millions of trials", scouting * rate / 1e6, at_most=2)
        verdict("the same, from disk", loading * rate / 1e6, at_most=2)
        least = 20 if game in MUCH_TO_GAIN else 10 if is_advised else 0.7
        verdict("gain by the second", gain, at_least=least)


if __name__ == "__main__":
    main()
