"""A die that rolls again, and adds, on every 6. The mean is 21/5."""


def exploding_die(rng):
    total = 0
    while (roll := rng.die(6)) == 6:
        total += roll
    return total + roll
