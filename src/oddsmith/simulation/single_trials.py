"""`play` and `replay`: single trials rather than summaries."""

from dataclasses import dataclass
from itertools import chain
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.compiler.values.numbers import EXACT
from oddsmith.errors import InputError, ModelError, whole_number
from oddsmith.execution.blocks import Stretch
from oddsmith.execution.runner import Runner
from oddsmith.model.drawing.recording import Draw, RecordedTrial, RecordingRng
from oddsmith.model.interpreter import MAX_DRAWS, Interpreter
from oddsmith.model.purity import Purity
from oddsmith.random.streams import Seed, choose_seed
from oddsmith.report.escaping import printable
from oddsmith.report.frames import Frame, data_frame
from oddsmith.simulation.estimates import Output
from oddsmith.simulation.options import (
    MOST_TRIALS,
    Function,
    Params,
    choose_scheme,
    interpreter_for,
)
from oddsmith.simulation.presentation.draws import describe_draws
from oddsmith.simulation.variance.targets import Target
from oddsmith.stats.moments import Floats

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_PLAYED = 10**9


def play(
    model: Function,
    *,
    trials: float,
    params: Params = None,
    seed: Seed = None,
    first: int = 0,
    workers: int | None = None,
    max_draws: int = MAX_DRAWS,
    compile: bool = True,
) -> NDArray[Any]:
    """The outcomes of `trials` trials from number `first`: the same ones that `simulate` plays.

    The result is an array of at most 1e9 trials. Named outputs give a structured array, and a
    list or a plain tuple of numbers gives a column for each. An output is bool or int if the first
    trial returns one and all the others fit. A label is an object, and anything else a float.
    """
    count = whole_number("trials", trials, 1)
    if count > MOST_PLAYED:
        raise InputError(
            f"trials is {count:,}, but play keeps every outcome and takes at most "
            f"{MOST_PLAYED:,}. Use simulate."
        )
    first = whole_number("first", first, 0, MOST_TRIALS)
    interpreter = interpreter_for(model, params, choose_seed(seed), max_draws)
    with Runner([interpreter], workers, compile) as runner:
        opening = list(runner.open(first, first + count))
        outcomes = np.empty((len(opening[0].outcomes), count))
        for piece in chain(
            opening, runner.pieces(first + len(opening), first + count, summarise=False)
        ):
            assert isinstance(piece, Stretch)
            outcomes[:, piece.first - first :][:, : piece.trials] = piece.outcomes
        runner.model_set.check()
    return _arranged(interpreter, first, outcomes)


def _arranged(interpreter: Interpreter, first: int, outcomes: Floats) -> NDArray[Any]:
    outputs = interpreter.outputs
    assert outputs
    columns = [_typed(interpreter, first, position, row) for position, row in enumerate(outcomes)]
    parts = [
        columns[span[0]] if each.size is None else np.stack(columns[span.start : span.stop], axis=1)
        for each, span in zip(outputs.fields, outputs.spans, strict=True)
    ]
    if not outputs.are_several:
        return parts[0]
    if not outputs.are_named and all(it.size is None and not it.is_label for it in outputs.fields):
        return np.stack(columns, axis=1)
    named = dict(zip(outputs.names, parts, strict=True))
    rows = np.empty(len(parts[0]), [(name, it.dtype, it.shape[1:]) for name, it in named.items()])
    for name, part in named.items():
        rows[name] = part
    return rows


def _typed(interpreter: Interpreter, first: int, position: int, values: Floats) -> NDArray[Any]:
    """A column as labels, or as bools or ints if the first trial gave that type and all fit it."""
    assert interpreter.outputs
    if position in interpreter.outputs.label_columns:
        numbers, trials, places = np.unique(values, return_index=True, return_inverse=True)
        pairs = zip(numbers.tolist(), (first + trials).tolist(), strict=True)
        labels = (interpreter.label(*each, position) for each in pairs)
        return np.fromiter(labels, object)[places]
    example = interpreter.outputs.values(interpreter.first_result)[position]
    if not isinstance(example, Integral | np.bool_) or (values != np.rint(values)).any():
        return values
    if isinstance(example, bool | np.bool_) and values.min() >= 0 and values.max() <= 1:
        return values.astype(bool)
    rounded = np.abs(values) >= EXACT  # doubles carried these, so their last digits are lost
    whole: NDArray[Any] = np.where(rounded, 0, values).astype(np.int64)
    if np.abs(values).max() >= 2**63:
        whole = whole.astype(object)
    for index in np.flatnonzero(rounded).tolist():
        whole[index] = int(interpreter.value(first + index, position))
    return whole


@dataclass(frozen=True)
class Replay:
    """The result of `replay`: what the model returned, and each call on `rng` in order.

    Each of the `draws`, up to a million, has its `method`, `arguments`, `value`, `stream` and
    `place`. Its `keywords` are the names of its last arguments.
    """

    seed: int
    trial: int
    value: Any
    draws: tuple[Draw, ...]
    weight: float  # of the trial in its run; 1 unless the method weights trials

    def __str__(self) -> str:
        heading = printable(f"Trial {self.trial} of seed {self.seed} gives {self.value!r}.")
        heading += "" if self.weight == 1 else f" It has the weight {self.weight:.6g}."
        return f"{heading}\n\n{describe_draws(self.draws)}" if self.draws else heading

    def _repr_html_(self) -> str:
        from oddsmith.report.html import fragment_of
        from oddsmith.simulation.presentation.page import replay_page

        return fragment_of(replay_page(self.seed, self.trial, self.value, self.draws))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def to_frame(self) -> "DataFrame":
        """The draws as a pandas frame, with a row for each."""
        rows = [each._asdict() | {"place": str(each.place)} for each in self.draws]
        return data_frame(Frame(rows))


def replay(
    model: Function,
    *,
    seed: int,
    trial: int,
    params: Params = None,
    antithetic: bool = False,
    stratify: Target | None = None,
    importance: Target | None = None,
    reduce: str | Output | None = None,
    max_draws: int = MAX_DRAWS,
) -> Replay:
    """Play one trial again, in plain Python, so that a debugger can follow it.

    A run with `antithetic`, `stratify`, `importance` or `reduce` makes different draws, so give
    that option again. `reduce` may also be the run itself. A comparison learns one method for both
    designs, so pass `reduce=comparison.b` to replay a trial of b.

    If the trial fails, the `ModelError` has the draws up to there as `.draws`.
    """
    interpreter = interpreter_for(
        model,
        params,
        seed,
        max_draws,
        antithetic=antithetic,
        stratify=stratify,
        importance=importance,
    )
    if isinstance(reduce, Output):
        interpreter.scheme = reduce.scheme
    else:
        choose_scheme([interpreter], reduce)
    number = whole_number("trial", trial, 0, 2 * MOST_TRIALS)
    purity = Purity(interpreter.model)
    recorded = RecordedTrial(interpreter.seed, number, interpreter.max_draws, interpreter.scheme)
    try:
        value = interpreter.result(recorded, RecordingRng)
    except ModelError as error:
        error.draws = tuple(recorded.draws)
        raise
    purity.check()
    extras = recorded.applied.extras() if recorded.applied else []
    return Replay(
        interpreter.seed, number, value, tuple(recorded.draws), extras[0] if extras else 1.0
    )
