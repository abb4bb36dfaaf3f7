"""A model as the solver sees it: a function from a path of draws to an exact outcome."""

import math
import reprlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import numpy as np
from gmpy2 import mpq
from numpy.typing import NDArray

from oddsmith.errors import ModelError, Unsolvable
from oddsmith.model.drawing.basic import TooManyDraws
from oddsmith.model.drawing.lazy import LazyCheckRng, LazyRng
from oddsmith.model.drawing.rng import described
from oddsmith.model.drawing.script import Continuous, Menu, Menus, Script, Undecided
from oddsmith.model.drawing.seeded import SeededTrial
from oddsmith.model.interpreter import MAX_DRAWS, Interpreter
from oddsmith.model.model import Model
from oddsmith.model.outputs import BadResult, Outputs
from oddsmith.model.places import Place, last_place
from oddsmith.model.purity import USE_RNG, Purity
from oddsmith.model.state.watch import START_AFRESH, Changed
from oddsmith.model.trial_context import context_of
from oddsmith.random.streams import Stream, stream_key
from oddsmith.shell import command_text
from oddsmith.stats.rationals import Rationals, as_fraction

Outcome = tuple[mpq, ...]  # a number for each output
Moments = tuple[tuple[mpq, ...], ...]  # each output's mean and mean square

UNREPEATABLE = f"gave two outcomes from the same draws. {USE_RNG} {START_AFRESH}"
_MOST_LABELS = 100_000
_OPENING_TRIALS, _OPENING_DRAWS = 20, 1000
_CHECKED_DRAWS = 2000


class Solution(NamedTuple):
    """The probability of each outcome, as either method returns it."""

    chances: dict[Outcome, mpq]
    unit: Literal["paths", "states"]
    size: int  # the number of paths or of states
    # Whether each output's mean (row 0) and variance (row 1) converged; None if the game was
    # explored to its end.
    settled: NDArray[np.bool_] | None = None
    fault: str | None = None  # an error that the model raises on a path too rare to matter
    moments: Moments | None = None  # if they are known in full, although the chances are not
    error: float = 0  # the most by which a chance may be off, in proportion
    condition: mpq | None = None  # the chance of the condition, if `moments` are given it


class Probe(NamedTuple):
    """A random path through a game."""

    path: tuple[int, ...]
    outcome: Outcome | Menu
    width: float  # the product of its draws' numbers of options


class Game:
    """Plays chosen paths of a model in Python, and turns its failures into errors for the user.

    Creating one plays a few seeded trials twice each, to check that the model is repeatable.
    """

    def __init__(self, model: Model, given: str | int | None = None) -> None:
        self.given, self.labels = given, dict[float, Any]()  # labels by their numbers
        self.model, self.purity, self.rationals = model, Purity(model), Rationals()
        self.script, self.context = Script(Menus(self.rationals)), context_of(model)
        self._thresholds: dict[Any, Fraction] = {}
        self.interpreter = Interpreter(model, 0, MAX_DRAWS)
        self.keeps_fractions = False  # whether the model has returned a Fraction or a Decimal
        self.has_amounts = False  # whether it has returned anything but bools
        self._outcomes: dict[Any, Outcome] = {}
        # Seeded trials come first, because an error in one of them can say how to replay it.
        for trial in range(_OPENING_TRIALS):
            first, again = (self.interpreter.quick_row(trial, _OPENING_DRAWS) for _ in range(2))
            if first != again:
                self.purity.check()
                raise self.interpreter.fault(trial, UNREPEATABLE, None)
        self.purity.check()
        if self.interpreter.outputs and given is not None:
            self.outputs.condition(given)  # a misspelt name fails before the long part

    @property
    def outputs(self) -> Outputs:
        assert self.interpreter.outputs
        return self.interpreter.outputs

    def outcome(self, result: Any) -> Outcome:
        """A model's return value in fractions. Raises `BadResult` if a model may not return it."""
        # Any other result may change, or have no hash.
        key = (type(result), result) if isinstance(result, int | float | str | tuple) else None
        with suppress(KeyError, TypeError):
            return self._outcomes[key]
        outputs = self.interpreter.outputs = self.interpreter.outputs or Outputs.of(result)
        numbers, values = outputs.numbers(result), outputs.values(result)
        for at in outputs.label_columns:
            self.labels[numbers[at]], values[at] = values[at], False
        self.has_amounts |= not all(isinstance(each, bool | np.bool_) for each in values)
        self.keeps_fractions |= any(isinstance(each, Fraction | Decimal) for each in values)
        for at in outputs.label_columns:
            values[at] = numbers[at]
        if len(self.labels) > _MOST_LABELS:
            raise self.unsolvable(
                f"returns over {_MOST_LABELS:,} different labels, which is the limit."
            )
        outcome = self.exactly(values)
        with suppress(TypeError):
            self._outcomes |= {key: outcome} if key else {}
        return outcome

    def exactly(self, values: Sequence[Any]) -> Outcome:
        return tuple(self.rationals.of(each, "outcome") for each in values)

    def threshold(self, number: Any) -> Fraction:
        """The fraction that a number stands for when it is compared or combined with a uniform."""
        if (key := (type(number), number)) not in self._thresholds:
            self._thresholds[key] = as_fraction(self.rationals.of(number, "threshold"))
        return self._thresholds[key]

    def new_rng(self) -> LazyRng:
        return LazyRng(self.script, self.threshold)

    def confirm_uniforms(self) -> None:
        """Raise if seeded trials end differently with lazy uniforms than with real floats."""
        left, number = _CHECKED_DRAWS, 0
        while left > 0:
            checking_rng = LazyCheckRng(trial := SeededTrial(0, number, _OPENING_DRAWS))
            with suppress(Exception, TooManyDraws):  # exploring has already met these errors
                lazily = self.outputs.numbers(self.context.play(checking_rng))
                if checking_rng.has_uniforms and lazily != self.interpreter.quick_row(
                    number, MAX_DRAWS
                ):
                    break
            left, number = left - 10 - _OPENING_DRAWS + trial.draws_left, number + 1
        else:
            return
        raise self.unsolvable(
            "does more with a uniform random number than compare or round it, so its outcomes "
            "cannot be listed."
        )

    def check_state(self) -> None:
        """Raise if the model has changed shared data."""
        try:
            self.context.watch.check()
        except Changed as change:
            raise self.context.watch.blame(change) from None

    def probes(self, longest: int, may_fail: bool) -> Iterator[Probe]:
        """Paths that take each option of a draw equally often, and their outcomes in Python.

        A path that is cut off at `longest` draws has the next menu instead. Unless `may_fail`, so
        has a path on which the model fails.
        """
        stream = Stream(stream_key(0, "survey"), 0)

        def choose(menu: Menu) -> int:
            if len(path) == longest:
                raise Undecided(menu)
            path.append(menu.values[stream.below(menu.size)])
            sizes.append(float(menu.size))
            return path[-1]

        while True:
            path, sizes = list[int](), list[float]()
            try:
                outcome = self.play((), choose)
            except (ModelError, Unsolvable):
                if may_fail:
                    raise
                outcome = Menu(())
            yield Probe(tuple(path), outcome, math.prod(sizes))

    def play(
        self, path: Sequence[int], choose: Callable[[Menu], int] | None = None
    ) -> Outcome | Menu:
        """Play a path in plain Python, and return its outcome.

        `choose` decides any draws past the end of the path. If it is None or raises `Undecided`,
        the result is the menu of the undecided draw instead.
        """
        script, chosen = self.script, list[int]()

        def record(menu: Menu) -> int:
            if choose is None:
                raise Undecided(menu)
            chosen.append(choose(menu))
            return chosen[-1]

        script.follow(path, record)
        try:
            result = self.context.play(self.new_rng())
            if script.stopped:
                raise script.stopped
            return self.outcome(result)
        except Undecided as undecided:
            return undecided.args[0]  # type: ignore[no-any-return]
        except (Exception, SystemExit, Continuous) as error:
            cause = script.stopped if isinstance(script.stopped, Continuous) else error
            raise self.fault(cause, _described([*path, *chosen]), self.place_of(error)) from error

    def fault(
        self, error: BaseException, when: str, place: Place | None
    ) -> ModelError | Unsolvable:
        """The error to show the user for an exception that the model raised."""
        place = place or self.place_of(error)
        if isinstance(error, Continuous):
            return self.unsolvable(
                f"uses a continuous number at {place}, so its outcomes cannot be listed. A uniform "
                "can be solved where it is only compared with a number, or rounded."
            )
        what = error if isinstance(error, BadResult) else described(error)
        lines = [
            f"{self.model.name} {what}",
            f"  where:  {place.quoted}",
            *[f"  when:   {when}"] * bool(when),
        ]
        return ModelError("\n".join(lines))

    def endless(self, place: Place | None) -> ModelError:
        return ModelError(
            f"{self.model.name} can get into a loop that never ends. Give every loop a way out.\n"
            f"  where:  {(place or self.model.place).quoted}"
        )

    def place_of(self, error: BaseException) -> Place:
        return last_place(error.__traceback__, self.model.place.file) or self.model.place

    def unsolvable(self, why: str) -> Unsolvable:
        """An error that gives the reason, and the command that simulates the model instead."""
        words = self.model.shell_words()
        command = command_text(["oddsmith", "run", *words]) if words else None
        call = f"od.simulate({self.model.python_arguments()})"
        return Unsolvable(
            f"{self.model.name} {why}\nSimulate it instead: "
            + (f"{command}, or {call}" if command else call)
        )


def _described(path: Sequence[int]) -> str:
    shown = reprlib.Repr()
    shown.maxlist = 30
    return f"its first draws take the options {shown.repr(list(path))}, counted from 0"
