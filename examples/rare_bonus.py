"""A game with a rare bonus. Try `oddsmith tune --tune chance=0.001:0:0.01 --target 96%` on it."""


def spin(rng, chance=0.001, prize=100):
    win = 2 * rng.chance(0.3)
    bonus = rng.stream("bonus")
    return win + prize * bonus.die(3) if bonus.chance(chance) else win
