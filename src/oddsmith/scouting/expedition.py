"""Plays trials whose draws are not left to chance, within a budget."""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from oddsmith.model.interpreter import Interpreter
from oddsmith.model.outputs import BadResult
from oddsmith.model.places import Place, in_library, last_place
from oddsmith.model.rng import Rng, TooManyDraws
from oddsmith.model.scheme import SCOUTING, Applied, SchemedSource
from oddsmith.model.source import Source
from oddsmith.model.strictness import strictly

SEED = 0
# Budgets count work rather than seconds, so that an interval is the same on every machine.
_DRAWS, DRAWS_A_TRIAL, _LINES_A_TRIAL = 150_000, 50_000, 1_000_000
_LINES = 3 * _LINES_A_TRIAL


class Expedition:
    """Plays scouting trials. It is also the `Trial` of each: all streams share one source."""

    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter
        self.trials = self.draws = self.lines = 0  # spent so far
        self.trouble: str | None = None  # the first error that a rare path ran into
        self.draws_left = 0
        self.seen: set[tuple[str, Place]] = set()  # under a scheme, the streams and lines that drew
        scheme = interpreter.scheme
        self._scheme = scheme if scheme and scheme.extras else None  # others change no range

    @property
    def spent(self) -> float:
        """The share of the budget that is used up."""
        return max(self.draws / _DRAWS, self.lines / _LINES)

    def source(self, name: str) -> Source:
        return SchemedSource(self._applied, name, self._source) if self._applied else self._source

    def play(self, source: Source, draws: int = DRAWS_A_TRIAL) -> list[float] | None:
        """A trial's outcomes, or None if it fails or goes on too long."""
        model, outputs = self._interpreter.model, self._interpreter.outputs
        assert outputs
        self._source, self.draws_left = source, draws
        self._applied = applied = self._scheme and Applied(self._scheme, source, SCOUTING)
        previous = sys.gettrace()
        sys.settrace(self._line_counter(model.place.file, self.lines + _LINES_A_TRIAL))
        try:
            with strictly(model):
                numbers = outputs.numbers(model.function(Rng(self), **model.params))
            return numbers + applied.extras() if applied else numbers
        except TooManyDraws:
            return None
        except BadResult as problem:
            self.trouble = self.trouble or f"it {problem}"
            return None
        except (Exception, SystemExit) as error:
            place = last_place(error.__traceback__, model.place.file) or model.place
            self.trouble = self.trouble or f"it raised {type(error).__name__} at {place}."
            return None
        finally:
            sys.settrace(previous)
            self.seen.update(applied.seen if applied else ())
            self.trials += 1
            self.draws += draws - self.draws_left

    def _line_counter(self, model_file: str, limit: int) -> Callable[..., Any]:
        """A trace function that ends a loop which never draws."""

        def count(frame: FrameType, event: str, _: object) -> Any:
            self.lines += 1
            if self.lines > limit:
                raise TooManyDraws
            return count

        def enter(frame: FrameType, event: str, _: object) -> Any:
            file = frame.f_code.co_filename
            return count if file == model_file or not in_library(file) else None

        return enter
