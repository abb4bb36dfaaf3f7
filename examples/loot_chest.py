"""What a chest of three items is worth, and whether it holds a legendary one."""

from enum import Enum
from typing import NamedTuple

import oddsmith as od


class Rarity(Enum):
    COMMON = 1
    RARE = 10
    EPIC = 75
    LEGENDARY = 2000


DROPS = od.Discrete({Rarity.COMMON: 800, Rarity.RARE: 170, Rarity.EPIC: 29, Rarity.LEGENDARY: 1})


class Chest(NamedTuple):
    gold: int
    legendary: bool


def open_chest(rng, items=3):
    drops = [rng.draw(DROPS) for _ in range(items)]
    return Chest(gold=sum(drop.value for drop in drops), legendary=Rarity.LEGENDARY in drops)
