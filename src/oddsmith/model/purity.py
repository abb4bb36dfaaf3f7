"""The two things a model must not do: draw from another generator, or remember earlier trials."""

import itertools
import os
import random
from collections.abc import Generator
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from oddsmith.errors import ModelError
from oddsmith.model.bytecode import Reference
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.inventory import Inventory
from oddsmith.model.model import Model
from oddsmith.model.numpy_use import NumpyUse
from oddsmith.model.places import Place
from oddsmith.stats.moments import Floats

USE_RNG = (
    "Draw everything from the model's rng: rng.die, rng.below, rng.chance, rng.choice, "
    "rng.shuffle, rng.draw, rng.uniform, rng.normal or rng.exponential."
)
START_AFRESH = (
    "Trials must be independent: make or copy whatever changes inside the model, as in "
    "`deck = list(DECK)`. If a counter spans several rounds, play them all in one trial."
)

_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState, np.random.BitGenerator)
_ITERATORS: tuple[type, ...] = (
    Generator,
    itertools.count,
    itertools.cycle,
    type(iter([])),
    type(iter(range(0))),
)


class Purity:
    """Checks a model's code now, and watches its data and the global generators from now on."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.inventory: Inventory = NumpyUse(model)
        for reference, thing in self.inventory.foreign:
            if not self.inventory.may_run(reference) or self._is_left_over(reference, thing):
                continue
            # A generator that the model seeds from its own draws is as good as rng.
            if _is_random(thing) or (_makes_generator(thing) and not reference.takes_local):
                _refuse_randomness(model, f"`{reference.name}`", reference.place)
            if isinstance(thing, _ITERATORS):
                _refuse_state(model, f"reads the iterator `{reference.name}`", reference.place)
        for reference in self.inventory.references:
            if reference.assigned and self.inventory.may_run(reference):
                _refuse_state(model, f"assigns to `{reference.name}`", reference.place)
        self._generators = _global_generators()

    def _is_left_over(self, reference: Reference, thing: Any) -> bool:
        """Whether a module that serves as a value has this under names that no code uses."""
        if not isinstance(reference.value, ModuleType) or reference.value is thing:
            return False
        names = {name for name, each in vars(reference.value).items() if each is thing}
        return bool(names) and names.isdisjoint(self.inventory.names)

    def check(self) -> None:
        """Raise if the trials played since this was made have changed anything they read."""
        if reference := self.inventory.changed():
            _refuse_state(self._model, f"changes `{reference.name}`", reference.place)

    def outcomes(self, interpreter: Interpreter, first: int, stop: int) -> Floats:
        """Interpret trials, and raise if a library drew from a global generator for them."""
        outcomes = interpreter.outcomes(first, stop)
        before, self._generators = self._generators, _global_generators()
        for name, state in self._generators.items():
            # Another thread may have moved it, so only trials that do not repeat are proof.
            if state != before[name] and (outcomes != interpreter.outcomes(first, stop)).any():
                _refuse_randomness(self._model, f"`{name}`, through a library,", self._model.place)
        return outcomes


def _global_generators() -> dict[str, object]:
    state: Any = np.random.get_state(legacy=False)
    words = {name: np.asarray(part).tobytes() for name, part in state["state"].items()}
    return {"random": random.getstate(), "numpy.random": (words, state["has_gauss"])}


def _makes_generator(thing: Any) -> bool:
    return thing is np.random.default_rng or (
        isinstance(thing, type)
        and issubclass(thing, _GENERATORS)
        and thing is not np.random.Generator
    )


def _is_random(thing: Any) -> bool:
    """Whether `thing` holds or hands out randomness that no seed of ours controls."""
    if isinstance(thing, ModuleType):
        return thing.__name__ in ("random", "numpy.random", "secrets")
    return (
        isinstance(getattr(thing, "__self__", thing), _GENERATORS)
        or getattr(thing, "__module__", None) == "secrets"
        or thing is random.SystemRandom
        or thing is os.urandom
    )


def _refuse_randomness(model: Model, what: str, place: Place) -> NoReturn:
    raise ModelError(
        f"{model.name} draws from {what} at {place}, so its trials cannot be replayed. {USE_RNG}"
    )


def _refuse_state(model: Model, what: str, place: Place) -> NoReturn:
    raise ModelError(
        f"{model.name} carries state from trial to trial: it {what} at {place}. {START_AFRESH}"
    )
