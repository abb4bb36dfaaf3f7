"""Notices a model that keeps part of a trial in a global or a parameter, even for a while.

One that puts things back before it returns can be simulated. But states are played out of turn, so
each would see what another left there.
"""

import gc
from collections import deque
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np

from oddsmith.solver.game import Game

_ITEMS_A_STEP = 3000  # looking at these takes about as long as a step does
_CONTAINERS = (list, dict, set, deque, SimpleNamespace)


class Watch:
    """A glance that is quick enough for every step. The slow check of purity has the last word."""

    def __init__(self, lasting: Iterable[Any], game: Game) -> None:
        self._purity, self._steps, things = game.purity, 0, list[Any]()
        for thing in lasting:
            if issubclass(type(thing), type) and game.model.owns(thing):
                things += gc.get_referents(vars(thing))  # the dict behind that view
            elif issubclass(type(thing), (*_CONTAINERS, np.ndarray)) or game.model.owns(
                type(thing)
            ):
                things.append(thing)
        self._keep(things)

    def check(self) -> None:
        self._steps += 1
        if self._steps % self._stride or _is_same(_contents(*self._parts), self._seen):
            return
        self._purity.check()
        # What changed is harmless, as a cache is, and need not raise the alarm again.
        self._keep([each for each, was in self._each if _is_same(_contents(*_split([each])), was)])

    def _keep(self, things: list[Any]) -> None:
        self._parts = _, arrays = _split(things)
        self._seen = _contents(*self._parts)
        self._each = [(each, _contents(*_split([each]))) for each in things]
        size = len(self._seen) + sum(30 + each.nbytes // 100 for each in arrays)
        self._stride = size // _ITEMS_A_STEP + 1


def _split(things: list[Any]) -> tuple[list[Any], list[np.ndarray]]:
    return things, [each for each in things if isinstance(each, np.ndarray)]


def _contents(things: list[Any], arrays: list[np.ndarray]) -> list[Any]:
    return gc.get_referents(*things) + [each.tobytes() for each in arrays]


def _is_same(now: list[Any], before: list[Any]) -> bool:
    try:
        return now == before  # which compares only the items that are not the same object
    except ValueError:  # one of those is an array
        return False
