"""Games whose prizes need two sets of draws to match, which only splitting can speed up."""

from math import comb

from verification.tails import basic

PAIRS = (0, 0, 1, 5, 30, 300, 5000, 100_000, 10_000_000)
SIDE_JACKPOT, SIDE_CHANCE = 5_000_000, 3e-8


def quick_pick(rng):
    ticket, drawn = rng.sample(range(49), 6), rng.sample(range(49), 6)
    return basic.LOTTO[sum(ball in ticket for ball in drawn)]


def bookmaker(rng):
    mine, yours = ([rng.die(10) for _ in range(8)] for _ in range(2))
    return 1 - PAIRS[sum(a == b for a, b in zip(mine, yours, strict=True))]


def side_jackpot(rng):
    """No near miss leads to this jackpot, so splitting would leave it out."""
    return quick_pick(rng) + SIDE_JACKPOT * rng.chance(SIDE_CHANCE)


MEANS = {
    quick_pick: basic.MEANS[basic.lotto],
    bookmaker: 1 - sum(pay * comb(8, k) * 0.1**k * 0.9 ** (8 - k) for k, pay in enumerate(PAIRS)),
    side_jackpot: basic.MEANS[basic.lotto] + SIDE_JACKPOT * SIDE_CHANCE,
}
