"""A pot that doubles until a coin shows tails. Its mean is infinite."""


def st_petersburg(rng):
    pot = 2
    while rng.chance(0.5):
        pot *= 2
    return pot
