"""Betting 1 on red at a double-zero wheel, from a bank of 20, until it is 100 or gone."""


def reaches_goal(rng, bank=20, goal=100):
    while 0 < bank < goal:
        bank += 1 if rng.chance(18 / 38) else -1
    return bank == goal
