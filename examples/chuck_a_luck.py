"""Chuck-a-luck: win 1 for each of three dice that shows your face. The mean is -17/216."""


def chuck_a_luck(rng, face=6):
    matches = sum(rng.die(6) == face for _ in range(3))
    return matches or -1
