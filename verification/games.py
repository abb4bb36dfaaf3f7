"""Games whose means are known, and whose rare prizes defeat the textbook interval."""

from dataclasses import dataclass

import oddsmith as od

STYLES = ("chance", "draw", "below", "uniform")
RETURN = 0.96
_SMALL_PRIZES = {1: 0.15, 2: 0.08, 5: 0.03, 10: 0.01, 25: 0.004, 100: 0.001, 500: 0.0002}


@dataclass(frozen=True)
class JackpotGame:
    """Small prizes, scaled so that with the jackpot the game returns 0.96."""

    name: str
    jackpot: int
    one_in: int

    def model(self, style):
        """The game, with its jackpot decided in one of the `STYLES`."""
        jackpot, one_in, chance = self.jackpot, self.one_in, 1 / self.one_in
        scale = (RETURN - jackpot * chance) / sum(pay * p for pay, p in _SMALL_PRIZES.items())
        wins = {pay: p * scale for pay, p in _SMALL_PRIZES.items()}
        ordinary = wins | {0: 1 - chance - sum(wins.values())}
        small, every = od.Discrete(ordinary), od.Discrete(ordinary | {jackpot: chance})
        return {
            "chance": lambda rng: jackpot if rng.chance(chance) else rng.draw(small),
            "draw": lambda rng: rng.draw(every),
            "below": lambda rng: jackpot if rng.below(one_in) == 0 else rng.draw(small),
            "uniform": lambda rng: jackpot if rng.uniform() < chance else rng.draw(small),
        }[style]


A = JackpotGame("A", 10_000, 10**5)
B = JackpotGame("B", 192_000, 10**7)

_SPIN = od.Discrete({0: 70, 1: 20, 2: 7, 10: 3})
# A spin pays 0.64, and ten free spins that each retrigger with chance 0.05 make twenty.
RETRIGGERING_MEAN = 0.64 + 0.01 * 20 * 3 * 0.64


def retriggering(rng):
    win, free_spins = rng.draw(_SPIN), 10 * rng.chance(0.01)
    while free_spins:
        win += 3 * rng.draw(_SPIN)
        free_spins += 10 * rng.chance(0.05) - 1
    return win


LOGNORMAL_MEAN = 7.38905609893065  # e squared


def lognormal(rng):
    """Skewed, and with too many values for an exact histogram."""
    return 2.718281828459045 ** (2 * rng.normal())
