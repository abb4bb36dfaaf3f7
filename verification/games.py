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

    @property
    def ordinary(self):
        """The chance of each outcome but the jackpot."""
        scale = (RETURN - self.jackpot / self.one_in) / sum(x * p for x, p in _SMALL_PRIZES.items())
        wins = {pay: p * scale for pay, p in _SMALL_PRIZES.items()}
        return wins | {0: 1 - 1 / self.one_in - sum(wins.values())}

    @property
    def small_mean(self):
        return (RETURN - self.jackpot / self.one_in) / (1 - 1 / self.one_in)

    def with_parts(self):
        """The game's win, its small prize, whether it hit the jackpot, and a stake of mean 2."""
        small, jackpot, chance = od.Discrete(self.ordinary), self.jackpot, 1 / self.one_in

        def game(rng, jackpot=jackpot, extra=0):
            prize, hit = rng.draw(small), rng.stream("jackpot").chance(chance)
            return jackpot if hit else prize + extra * (prize == 5), prize, hit, rng.die(3)

        return game

    def model(self, style):
        """The game, with its jackpot decided in one of the `STYLES`."""
        jackpot, one_in, chance = self.jackpot, self.one_in, 1 / self.one_in
        small, every = od.Discrete(self.ordinary), od.Discrete(self.ordinary | {jackpot: chance})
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
