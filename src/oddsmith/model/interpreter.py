"""Plays trials in Python. This defines what a model means, and compiled code must agree with it."""

import math
import sys
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain, takewhile
from types import FrameType
from typing import Any, NoReturn

import numpy as np

from oddsmith.errors import ModelError
from oddsmith.model import labels
from oddsmith.model.drawing.basic import TooManyDraws
from oddsmith.model.drawing.quick import QuickTrials
from oddsmith.model.drawing.rng import Rng, described
from oddsmith.model.drawing.scheme import Scheme
from oddsmith.model.drawing.seeded import SeededTrial
from oddsmith.model.model import Model
from oddsmith.model.outputs import LARGEST, BadResult, Outputs
from oddsmith.model.patching import REBINDING, Slot
from oddsmith.model.places import Place, last_place
from oddsmith.model.state.watch import Changed
from oddsmith.model.trial_context import context_of, trial_conditions
from oddsmith.stats.moments import Floats, Interval

MAX_DRAWS = 10**7

_PLAIN_NUMBERS = {bool, int, float, np.bool_, np.int64, np.float64}


class Interpreter:
    """Plays a model's trials for one seed, and turns what goes wrong into a `ModelError`."""

    def __init__(
        self,
        model: Model,
        seed: int,
        max_draws: int,
        bounds: Mapping[str | int, Interval] | None = None,
        scheme: Scheme | None = None,
        given: str | int | None = None,
    ) -> None:
        self.model, self.seed, self.max_draws, self.scheme = model, seed, max_draws, scheme
        self._declared, self.given = bounds or {}, given  # `given` is the run's condition
        self._labels: dict[float, Any] = {}
        self.outputs: Outputs | None = None  # known once a trial has returned
        self.bounds: dict[int, Interval] = {}  # by output position, once `outputs` is known
        self.first_result: Any = None
        self.playing: int | None = None  # the trial that has started and not ended

    @property
    def width(self) -> int:
        """How many numbers a trial gives: its outputs, followed by its scheme's extras."""
        extras = self.scheme.extras if self.scheme else 0
        return len(self.outputs.columns) + extras if self.outputs else 0

    @property
    def number_rows(self) -> list[int]:
        """The positions of those numbers that do not stand for labels."""
        return [
            at for at in range(self.width) if self.outputs and at not in self.outputs.label_columns
        ]

    def outcomes(self, first: int, stop: int) -> Floats:
        """The outcomes of trials first..stop-1, with a row for each output."""
        with trial_conditions(self.model) as context:
            if self.scheme or not self.outputs or stop == first + 1:
                rows = [self._row(self._trial(number)) for number in range(first, stop)]
                return np.array(rows).T.copy()
            results: list[Any] = []
            try:
                context.play_many(
                    QuickTrials(self.seed, first, self.max_draws), stop - first, results
                )
            except (Exception, SystemExit, TooManyDraws) as error:
                self._table(first, results)  # an earlier trial may have returned something bad
                self._fail(first + len(results), error)
            except KeyboardInterrupt:
                self.playing = first + len(results)
                raise
            return self._table(first, results)

    def result(self, trial: SeededTrial, rng: Callable[[Any], Rng] = Rng) -> Any:
        """What the model returns in one trial."""
        with trial_conditions(self.model):
            return self._last_play(trial, rng)[0]

    def value(self, trial: int, column: int) -> Any:
        """One column of a trial, as the model returns it."""
        assert self.outputs
        return self.outputs.values(self.result(self._trial(trial)))[column]

    def label(self, number: float, trial: int, column: int) -> Any:
        """The label for which a number stands, from a trial that gave it."""
        if number not in self._labels:
            if labels.Label.of(label := self.value(trial, column)).number != number:
                raise self.fault(trial, "gave two labels from the same draws.", None)
            self._labels[number] = label
        return self._labels[number]

    def results(self, trials: range, instead: list[tuple[Slot, Any]]) -> list[object]:
        """Each trial's outcomes or error type, with the slots in `instead` rebound meanwhile."""
        results: list[object] = []
        with trial_conditions(self.model), REBINDING.applied(instead):
            for trial in trials:
                try:
                    results.append(self._numbers(self._call(Rng(self._trial(trial)))))
                except (Exception, TooManyDraws) as error:
                    results.append(type(error))
        return results

    def quick_row(self, trial: int, draws: int) -> list[float] | None:
        """A trial's outcomes, or None if it needs more than `draws` draws."""
        return next(iter(self.quick_rows(range(trial, trial + 1), draws)), None)

    def quick_rows(self, trials: range, draws: int, seconds: float = math.inf) -> list[list[float]]:
        """Each trial's outcomes, until one needs more than `draws` draws or `seconds` pass."""
        rows, deadline = [], time.perf_counter() + seconds
        with suppress(TooManyDraws), trial_conditions(self.model):
            for trial in takewhile(lambda _: time.perf_counter() < deadline, trials):
                rows.append(
                    self._row(self._trial(trial, draws), has_full_limit=draws >= self.max_draws)
                )
        return rows

    def draws_seen(self, number: int) -> Counter[tuple[str, Place]]:
        """Count the draws of a trial under a scheme by stream and line, until it ends or fails."""
        trial = self._trial(number)
        with suppress(Exception, TooManyDraws), trial_conditions(self.model):
            self._call(Rng(trial))
        assert trial.applied
        return trial.applied.seen

    def fault(self, trial: int, what: str, place: Place | None) -> ModelError:
        """An error that says what the model did, where, and how to see it again."""
        place, options = place or self.model.place, self.scheme.options if self.scheme else {}
        lines = [
            f"{self.model.name} {what}",
            f"  where:  {place.quoted}",
            f"  when:   seed {self.seed}, trial {trial}",
            f"  replay: {self.model.replay_command(self.seed, trial, options)}",
        ]
        return ModelError("\n".join(lines), self.seed, trial)

    def endless(self, trial: int, place: Place | None = None) -> ModelError:
        """The error for a trial that used up its draws."""
        if place is None:  # a tenth of the draws is enough to find the loop
            try:
                with trial_conditions(self.model):
                    self._call(Rng(self._trial(trial, self.max_draws // 10 + 1)))
            except TooManyDraws as stopped:
                place = self._place_of(stopped)
        what = (
            f"was still drawing after {self.max_draws:,} draws. Check that its loops can end, or "
            "raise max_draws if a trial really needs more."
        )
        return self.fault(trial, what, place)

    def _trial(self, number: int, draws: int | None = None) -> SeededTrial:
        limit = min(draws or self.max_draws, self.max_draws)
        return SeededTrial(self.seed, number, limit, self.scheme)

    def _row(self, trial: SeededTrial, has_full_limit: bool = True) -> list[float]:
        numbers = self._last_play(trial, Rng, has_full_limit)[1]
        return numbers + trial.applied.extras() if trial.applied else numbers

    def _last_play(
        self, trial: SeededTrial, rng: Callable[[Any], Rng], has_full_limit: bool = True
    ) -> tuple[Any, list[float]]:
        """`max_draws` limits each play of a trial. A lower limit is on all its plays together."""
        while True:
            result, numbers = self._play(trial.number, rng(trial), has_full_limit)
            if not trial.again(numbers[0]):
                return result, numbers
            if has_full_limit:
                trial.draws_left = self.max_draws

    def _call(self, rng: Rng) -> Any:
        return context_of(self.model).play(rng)

    def _place_of(self, error: BaseException) -> Place | None:
        return last_place(error.__traceback__, self.model.place.file)

    def _play(self, trial: int, rng: Rng, has_full_limit: bool = True) -> tuple[Any, list[float]]:
        self.playing = trial
        try:
            result = self._call(rng)
            context_of(self.model).watch.check()
        except (Exception, SystemExit, TooManyDraws) as error:
            if isinstance(error, TooManyDraws) and not has_full_limit:
                raise
            self._fail(trial, error)
        self.playing = None
        return result, self._checked(trial, result)

    def _fail(self, trial: int, error: BaseException) -> NoReturn:
        if isinstance(error, TooManyDraws):
            raise self.endless(trial, self._place_of(error)) from None
        if isinstance(error, Changed):
            again = partial(self._call, Rng(self._trial(trial)))
            raise context_of(self.model).watch.blame(error, again) from None
        raise self.fault(trial, described(error), self._place_of(error)) from error

    def _table(self, first: int, results: list[Any]) -> Floats:
        """The outcomes of consecutive trials. Results of plain numbers are checked in bulk."""
        assert self.outputs
        outputs, numbers = self.outputs, results
        width, is_flat = len(outputs.columns), len(outputs.columns) == len(outputs.fields)
        if outputs.label_columns or outputs.form in ("dict", "dataclass"):
            numbers = [None]
        elif outputs.are_several or outputs.is_one_list:
            is_alike = set(map(type, results)) == {type(self.first_result)}
            is_alike = is_alike and set(map(len, results)) == {width}
            is_alike = is_alike and (is_flat or outputs.is_one_list)
            numbers = [*chain.from_iterable(results)] if is_alike else [None]
        if set(map(type, numbers)) <= _PLAIN_NUMBERS:
            with suppress(OverflowError):
                table: Floats = np.array(numbers, float).reshape(-1, width).T.copy() + 0.0
                rows = (
                    ((low <= table[at]) & (table[at] <= high))
                    for at, (low, high) in self.bounds.items()
                )
                if (np.abs(table) < LARGEST).all() and all(each.all() for each in rows):
                    return table
        return np.array([self._checked(*each) for each in enumerate(results, first)]).T.copy()

    def _checked(self, trial: int, result: Any) -> list[float]:
        try:
            return self._numbers(result)
        except BadResult as problem:
            raise self.fault(trial, str(problem), self._return_place(trial)) from None

    def _numbers(self, result: Any) -> list[float]:
        outputs = self.outputs or Outputs.of(result)
        numbers = outputs.numbers(result)
        if self.outputs is None:
            declared = self._declared.items()
            columns = ((at, ends) for name, ends in declared for at in outputs.span(name))
            self.bounds = {at: ends for at, ends in columns if at not in outputs.label_columns}
            self.outputs, self.first_result = outputs, result
        for index, (low, high) in self.bounds.items():
            if not low <= numbers[index] <= high:
                role = f" as output {outputs.columns[index]}" * (len(numbers) > 1)
                raise BadResult(
                    f"returned {numbers[index]:.15g}{role}, outside the declared bounds of "
                    f"{low:.15g} to {high:.15g}. Widen the bounds, or mend the model."
                )
        return numbers

    def _return_place(self, trial: int) -> Place | None:
        """The line from which the model returns in a trial, found by playing it again."""
        place, entry = None, self.model.entry

        def watch(frame: FrameType, event: str, _: object) -> None:
            nonlocal place
            if event == "return" and entry and frame.f_code is entry.__code__:
                place = Place(frame.f_code.co_filename, frame.f_lineno)

        previous = sys.getprofile()
        sys.setprofile(watch)
        try:
            with suppress(Exception, TooManyDraws):
                self._call(Rng(self._trial(trial)))
        finally:
            sys.setprofile(previous)
        return place
