"""The model of checkpoint_game.json, which must not change."""

from enum import Enum
from typing import NamedTuple

import numpy as np

import oddsmith as od


class Drop(Enum):
    COIN = 1
    GEM = 2


class Round(NamedTuple):
    win: int


PAYS = np.array([0, 1, 5])
DROPS = od.Discrete({Drop.COIN: 9, Drop.GEM: 1})
SETTINGS = {"lucky": {2, 3}, "times": 4}


def bonus(rng):
    return sum([rng.die(3) in SETTINGS["lucky"] for _ in range(2)])


def game(rng, base=1):
    times = SETTINGS["times"] if rng.draw(DROPS) is Drop.GEM else base
    return Round(times * PAYS[bonus(rng)])
