"""The larger of two dice. Its mean is 161/36, or 4.4722."""


def larger_of_two(rng):
    return max(rng.die(6), rng.die(6))
