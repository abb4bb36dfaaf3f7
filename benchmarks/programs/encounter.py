"""Three level-3 heroes against two ogres.

No closed form; checked against the same code on `random`.
"""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass
class Creature:
    name: str
    side: str
    hp: int
    ac: int
    to_hit: int
    damage: str
    dex: int = 0

    @property
    def alive(self):
        return self.hp > 0

    def attack(self, rng, target):
        d20 = rng.die(20)
        if d20 == 20 or (d20 > 1 and d20 + self.to_hit >= target.ac):
            target.hp -= roll(rng, self.damage, crit=d20 == 20)


def roll(rng, text, crit=False):
    dice, bonus = text.split("+")
    n, sides = map(int, dice.split("d"))
    return sum(rng.die(sides) for _ in range(n * (2 if crit else 1))) + int(bonus)


class Fight(NamedTuple):
    won: bool
    rounds: int
    survivors: int


def model(rng, ac=16):
    party = [
        Creature("Fighter", "party", 31, ac, 5, "2d6+3", 1),
        Creature("Rogue", "party", 24, ac, 5, "3d6+3", 3),
        Creature("Cleric", "party", 27, ac, 5, "1d8+3"),
    ]
    ogres = [Creature(f"Ogre {i}", "foes", 59, 11, 6, "2d8+4", -1) for i in range(2)]
    order = sorted(party + ogres, key=lambda c: rng.die(20) + c.dex, reverse=True)
    rounds = 0
    while any(c.alive for c in party) and any(c.alive for c in ogres):
        rounds += 1
        for c in order:
            foes = [f for f in order if f.side != c.side and f.alive]
            if c.alive and foes:
                c.attack(rng, min(foes, key=lambda f: f.hp))
    return Fight(any(c.alive for c in party), rounds, sum(c.alive for c in party))


def duel(rng, ac=16):  # one against one, for exact
    hero = Creature("Fighter", "party", 31, ac, 5, "2d6+3")
    ogre = Creature("Ogre", "foes", 59, 11, 6, "2d8+4")
    while hero.alive and ogre.alive:
        hero.attack(rng, ogre)
        if ogre.alive:
            ogre.attack(rng, hero)
    return hero.alive
