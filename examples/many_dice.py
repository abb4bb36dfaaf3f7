"""The sum of a hundred dice: 6**100 paths, but only 501 totals."""


def total(rng, dice=100):
    return sum(rng.die(6) for _ in range(dice))
