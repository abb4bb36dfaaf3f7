"""An `rng` that writes down every draw, for replays."""

from functools import wraps
from sys import _getframe
from typing import Any, NamedTuple

import numpy as np

from oddsmith.model.drawing.rng import PUBLIC_METHODS, Rng
from oddsmith.model.drawing.routing import METHODS
from oddsmith.model.drawing.scheme import Scheme
from oddsmith.model.drawing.seeded import SeededTrial
from oddsmith.model.places import Place, drawing_place
from oddsmith.random.streams import MAIN

MOST_RECORDED = 10**6


class Draw(NamedTuple):
    """One call on `rng`. The value of a shuffle is the new order."""

    method: str
    arguments: tuple[Any, ...]
    value: Any
    stream: str | None
    place: Place
    keywords: tuple[str, ...] = ()  # the names of the last arguments


class RecordedTrial(SeededTrial):
    """A seeded trial that lists its first `MOST_RECORDED` draws in `draws`."""

    def __init__(self, seed: int, number: int, max_draws: int, scheme: Scheme | None) -> None:
        super().__init__(seed, number, max_draws, scheme)
        self.draws: list[Draw] = []
        self.is_drawing = False

    def again(self, outcome: float) -> bool:
        if is_unfinished := super().again(outcome):
            self.draws.clear()
        return is_unfinished


def _recorded(name: str, shown: str) -> Any:
    """Wrap a method of `Rng` to record its calls, but not the draws that it makes internally."""
    method = getattr(Rng, name)

    @wraps(method)
    def record(self: "RecordingRng", /, *args: Any, **kwargs: Any) -> Any:
        trial = self._trial
        if trial.is_drawing or len(trial.draws) >= MOST_RECORDED:
            return method(self, *args, **kwargs)
        title, given = shown, (*args, *kwargs.values())
        if name == "_by_library":
            title, given = given[1], given[2:]
        arguments = tuple(map(_kept, given))
        trial.is_drawing = True
        try:
            value = method(self, *args, **kwargs)
        finally:
            trial.is_drawing = False
        result = list(given[0]) if title == "shuffle" else _kept(value)
        place, stream = drawing_place(_getframe(1)), self._name or None
        trial.draws.append(Draw(title, arguments, result, stream, place, tuple(kwargs)))
        return value

    return record


def _kept(value: Any) -> Any:
    """Copy a list or an array, since the model may change it later."""
    return value.copy() if type(value) in (list, np.ndarray) else value


class RecordingRng(Rng):
    """An `Rng` that adds each of its draws to a `RecordedTrial`."""

    _trial: RecordedTrial

    def __init__(self, trial: RecordedTrial, name: str = MAIN) -> None:
        super().__init__(trial, name)
        self._name = name


_SHOWN = {own: name for table in METHODS.values() for name, own in table.items()}
for _name in {*_SHOWN, *PUBLIC_METHODS, "_by_library"} - {"stream"}:
    setattr(
        RecordingRng,
        _name,
        _recorded(_name, _name if _name in PUBLIC_METHODS else _SHOWN.get(_name, "")),
    )
