"""A sword attack in a d20 game. Try `--param armour=18 --param advantage=true`."""

from typing import NamedTuple


class Attack(NamedTuple):
    damage: int
    hit: bool


def attack(rng, armour=15, bonus=5, advantage=False):
    roll = max(rng.die(20), rng.die(20)) if advantage else rng.die(20)
    if roll == 1 or (roll < 20 and roll + bonus < armour):
        return Attack(damage=0, hit=False)
    dice = 2 if roll == 20 else 1
    return Attack(damage=sum(rng.die(8) for _ in range(dice)) + 3, hit=True)
