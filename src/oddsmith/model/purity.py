"""Refuses a model that uses randomness which no seed controls, or that remembers earlier trials.

Such randomness comes from `secrets`, `SystemRandom`, `os.urandom`, a C library's generator, or a
thread that the trial starts.
"""

import io
import os
import random
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from oddsmith.errors import ModelError
from oddsmith.model.bytecode import Reference
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.model import Model
from oddsmith.model.places import Place
from oddsmith.model.set_tables import set_tables
from oddsmith.model.state.aliases import Use
from oddsmith.model.state.watch import carried_state
from oddsmith.model.trial_context import context_of
from oddsmith.stats.moments import Floats

USE_RNG = (
    "Draw from `random`, from `numpy.random` or from the model's rng, in the trial's own thread."
)


class Purity:
    """Checks a model's code on construction, and its data and generators as trials are played."""

    def __init__(self, model: Model) -> None:
        self._model, context = model, context_of(model)
        self.inventory, self._watch = context.inventory, context.watch
        if model.takes_rng and context.routes.has_draws:
            self._check_first_parameter()
        for reference, thing in self.inventory.foreign:
            if not self.inventory.may_run(reference) or self._is_unused_attribute(reference, thing):
                continue
            # A generator that the model seeds from its own draws can be replayed.
            if _is_unroutable(thing) or (
                _is_bit_generator_class(thing) and not reference.takes_local
            ):
                _refuse_randomness(model, f"`{reference.name}`", reference.place)
            if issubclass(type(thing), Iterator) and not issubclass(type(thing), io.IOBase):
                raise carried_state(
                    model, f"reads the iterator `{reference.name}`", reference.place
                )
        for reference in self.inventory.references:
            if (
                reference.assigned
                and self.inventory.may_run(reference)
                and not self._watch.may_assign(reference)
            ):
                raise carried_state(model, f"assigns to `{reference.name}`", reference.place)
        self._generators = [*context.routes.generators.values()]
        self._states = [*map(_state_of, self._generators)]

    @property
    def notes(self) -> list[str]:
        if not (names := sorted(self._watch.tallies.names)):
            return []
        listed, verb = ", ".join(f"`{name}`" for name in names), "are" if names[1:] else "is"
        return [
            f"{self._model.name} writes to {listed}, which no outcome depends on and which {verb} "
            "not kept. Return whatever you want to count."
        ]

    def _check_first_parameter(self) -> None:
        """Ask for the first parameter's value if the model draws from a generator of its own.

        In such a script that parameter is a setting rather than an rng, unless it is named `rng`.
        """
        first, entry = self._model.parameters[0], self._model.entry
        if first.name == "rng" or first.kind is first.VAR_POSITIONAL or not entry:
            return
        drawn = (it for it in self.inventory.references if self.inventory.may_run(it))
        if any(map(self._is_draw, drawn)):
            raise self._model.missing(first.name)

    def _is_draw(self, reference: Reference) -> bool:
        owner = getattr(reference.value, "__self__", reference.value)
        return any(owner is each for each in context_of(self._model).routes.generators.values())

    def _is_unused_attribute(self, reference: Reference, thing: Any) -> bool:
        """Whether `thing` is reached only as a module's attribute that no code names."""
        if not isinstance(reference.value, ModuleType) or reference.value is thing:
            return False
        names = {name for name, each in vars(reference.value).items() if each is thing}
        return bool(names) and names.isdisjoint(self.inventory.names)

    def check(self) -> None:
        """Raise if the trials played since construction have changed anything that they read."""
        with context_of(self._model).turn:
            self._watch.reset()
            reference = self.inventory.changed()
        if reference:
            raise carried_state(self._model, f"changes `{reference.name}`", reference.place)

    def check_set_tables(self, interpreter: Interpreter, trials: range) -> None:
        """Raise if the model depends on the order of a table that was made from a set.

        It does if it indexes the table, or if reordering the table changes one of these trials.
        """
        for table in set_tables(self.inventory):
            uses = self._watch.aliases.uses(table.slot.key, table.origin.depth)
            is_indexed = Use.INDEXED in uses and type(table.slot.get()) is not dict
            usual = interpreter.results(trials, [])
            others = (interpreter.results(trials, [(table.slot, it)]) for it in table.reorderings())
            if is_indexed or any(each != usual for each in others):
                raise ModelError(
                    f"{self._model.name} depends on the order of `{table.slot.key}`, which comes "
                    f"from a set at {table.origin.place}. That order differs from process to "
                    "process, so no seed could repeat the run. Put sorted(...) around the set."
                )

    def outcomes(self, interpreter: Interpreter, first: int, stop: int) -> Floats:
        """Interpret trials, and raise if they drew from a generator without being redirected."""
        outcomes = interpreter.outcomes(first, stop)
        before, self._states = self._states, [*map(_state_of, self._generators)]
        # An unrelated thread may have used a generator, so also check that the trials differ.
        if before != self._states and (outcomes != interpreter.outcomes(first, stop)).any():
            what = "a generator, through a library or another thread,"
            _refuse_randomness(self._model, what, self._model.place)
        return outcomes


def _state_of(generator: Any) -> object:
    if isinstance(generator, random.Random):
        return random.Random.getstate(generator)
    is_legacy = isinstance(generator, np.random.RandomState)
    state = generator.get_state(legacy=False) if is_legacy else generator.bit_generator.state
    words = {name: np.asarray(it).tolist() for name, it in state["state"].items()}
    return words, state.get("has_gauss"), state.get("has_uint32")


def _is_bit_generator_class(thing: Any) -> bool:
    return isinstance(thing, type) and issubclass(thing, np.random.BitGenerator)


def _is_unroutable(thing: Any) -> bool:
    """Whether `thing` is a source of randomness that cannot be redirected to the trial's rng."""
    if isinstance(thing, ModuleType):
        return thing.__name__ == "secrets"
    return (
        isinstance(getattr(thing, "__self__", thing), random.SystemRandom | np.random.BitGenerator)
        or getattr(thing, "__module__", None) == "secrets"
        or thing is random.SystemRandom
        or thing is os.urandom
    )


def _refuse_randomness(model: Model, what: str, place: Place) -> NoReturn:
    raise ModelError(
        f"{model.name} draws from {what} at {place}, so its trials cannot be replayed. {USE_RNG}"
    )
