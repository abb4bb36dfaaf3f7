"""An `rng` that writes down every draw, for replays."""

from collections.abc import Callable
from functools import wraps
from sys import _getframe
from typing import Any, NamedTuple

from oddsmith.model.places import Place
from oddsmith.model.rng import Rng, SeededTrial
from oddsmith.model.scheme import Scheme
from oddsmith.random.streams import MAIN

MOST_RECORDED = 10**6


class Draw(NamedTuple):
    """One call on `rng`. The value of a shuffle is the new order."""

    method: str
    arguments: tuple[Any, ...]
    value: Any
    stream: str | None
    place: Place


class RecordedTrial(SeededTrial):
    def __init__(self, seed: int, number: int, max_draws: int, scheme: Scheme | None) -> None:
        super().__init__(seed, number, max_draws, scheme)
        self.draws: list[Draw] = []


def _recorded(method: Callable[..., Any]) -> Any:
    @wraps(method)
    def record(self: "RecordingRng", *args: Any, **kwargs: Any) -> Any:
        given = (*args, *kwargs.values())
        # Lists are copied because the model may change them later.
        arguments = tuple(list(each) if isinstance(each, list) else each for each in given)
        value = method(self, *args, **kwargs)
        if len(self.draws) < MOST_RECORDED:
            caller = _getframe(1)
            place = Place(caller.f_code.co_filename, caller.f_lineno)
            shown = list(given[0]) if method is Rng.shuffle else value
            self.draws.append(Draw(method.__name__, arguments, shown, self.name or None, place))
        return value

    return record


class RecordingRng(Rng):
    def __init__(self, trial: RecordedTrial, name: str = MAIN) -> None:
        super().__init__(trial, name)
        self.draws, self.name = trial.draws, name

    die = _recorded(Rng.die)
    below = _recorded(Rng.below)
    chance = _recorded(Rng.chance)
    draw = _recorded(Rng.draw)
    choice = _recorded(Rng.choice)
    shuffle = _recorded(Rng.shuffle)
    uniform = _recorded(Rng.uniform)
    normal = _recorded(Rng.normal)
    exponential = _recorded(Rng.exponential)
