"""A model played without oddsmith, on `random`. It must also run on PyPy's Python 3.9.

`python -m benchmarks.peer MODULE FUNCTION` reads a number of trials from each line of its input,
and answers with their seconds, and the sums of the first output and of its square.
"""

import random
import sys
import time
from importlib import import_module
from itertools import accumulate
from types import SimpleNamespace


class Discrete:
    def __init__(self, weights):
        self.labels, self.cumulative = list(weights), list(accumulate(weights.values()))


class PlainRng:
    """The calls that a user of `random` would write, with as little as possible around them."""

    below = staticmethod(random.randrange)
    choice = staticmethod(random.choice)
    shuffle = staticmethod(random.shuffle)

    def die(self, sides, randrange=random.randrange):
        return randrange(sides) + 1

    def chance(self, p, uniform=random.random):
        return uniform() < p

    def draw(self, table, choices=random.choices):
        return choices(table.labels, cum_weights=table.cumulative)[0]


def play(model, trials):
    rng, total, squares = PlainRng(), 0.0, 0.0
    takes_rng, started = model.__code__.co_argcount, time.perf_counter()
    for _ in range(trials):
        outcome = model(rng) if takes_rng else model()
        first = outcome[0] if isinstance(outcome, tuple) else outcome
        total += first
        squares += first * first
    return time.perf_counter() - started, total, squares


def main(module, function):
    sys.modules["oddsmith"] = SimpleNamespace(Discrete=Discrete)
    model = getattr(import_module(module), function)
    for line in sys.stdin:
        print(*play(model, int(line)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
