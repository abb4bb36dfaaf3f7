"""The turns that one player of Chutes and Ladders needs to land on 100. The mean is 39.2251."""

LADDERS = {1: 38, 4: 14, 9: 31, 21: 42, 28: 84, 36: 44, 51: 67, 71: 91, 80: 100}
CHUTES = {16: 6, 47: 26, 49: 11, 56: 53, 62: 19, 64: 60, 87: 24, 93: 73, 95: 75, 98: 78}
JUMPS = LADDERS | CHUTES


def turns_needed(rng):
    square = turns = 0
    while square != 100:
        turns += 1
        landing = square + rng.die(6)
        if landing <= 100:
            square = JUMPS.get(landing, landing)
    return turns
