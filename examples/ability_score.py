"""The highest three of four dice. The mean is 15869/1296."""


def ability_score(rng):
    return sum(sorted(rng.die(6) for _ in range(4))[1:])
