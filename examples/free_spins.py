"""A round of a simple slot, whose free spins share one multiplier. Try `--ratio win/spins`."""

from typing import NamedTuple

import oddsmith as od

SPIN = od.Discrete({0: 70, 1: 20, 2: 7, 10: 3})


class Round(NamedTuple):
    win: int
    spins: int
    base: int  # the paid spin's win. Its mean is 0.64, so try `--control base=0.64`


def play_round(rng, free_spins=10, jackpot=20_000):
    win = base = rng.draw(SPIN)
    spins, bonus = 1, rng.stream("bonus")  # its own stream, which can be named and stays in step
    if bonus.chance(0.01):
        multiplier = bonus.die(5)
        win += multiplier * sum(bonus.draw(SPIN) for _ in range(free_spins))
        spins += free_spins
    if rng.stream("jackpot").chance(1e-6):
        win += jackpot
    return Round(win, spins, base)
