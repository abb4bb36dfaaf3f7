"""The pass line bet in craps. It wins 244 times in 495, or 49.2929 %."""


def roll(rng):
    return rng.die(6) + rng.die(6)


def craps(rng):
    point = roll(rng)
    if point in (7, 11):
        return True
    if point in (2, 3, 12):
        return False
    while True:
        total = roll(rng)
        if total == point:
            return True
        if total == 7:
            return False
