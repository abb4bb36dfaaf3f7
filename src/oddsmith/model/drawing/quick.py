"""An rng for many consecutive trials without a scheme, whose commonest draws are machine code."""

import copy
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.model.drawing import c_draws
from oddsmith.model.drawing.basic import TooManyDraws
from oddsmith.model.drawing.c_draws import DRAWS_LEFT
from oddsmith.model.drawing.rng import Rng
from oddsmith.model.drawing.seeded import SeededSource, SeededTrial
from oddsmith.model.drawing.source import Source
from oddsmith.random.streams import MAIN, stream_key

# The rng's methods that are replaced, each with the name of its built-in function.
_BUILT_IN = {name: name for name in c_draws.NAMES} | {
    **dict.fromkeys(("_uniform", "_random_random"), "random"),
    **{f"_random_{name}": name for name in ("choice", "shuffle", "uniform")},
}


class _BlockSource(SeededSource):
    def __init__(self, word: Callable[[], int]) -> None:
        self.word = word  # type: ignore[method-assign]


class QuickTrials:
    """Gives the draws of `Rng(SeededTrial(...))` without a scheme, for one trial after another.

    Call `start` before each. Every rng from `new_rng` draws from the trial that was started last.
    """

    def __init__(self, seed: int, first: int, max_draws: int) -> None:
        self._seed, self.block = seed, c_draws.new_block(stream_key(seed, MAIN), first, max_draws)
        self.address, self._words = self.block.ctypes.data, self.block.data
        home = ContextVar("block", default=self.address)
        # These two never call their last argument, which only keeps the block alive.
        self._main = _BlockSource(c_draws.builtin("word", home, self.block.copy))
        self.start = c_draws.builtin("start", home, self.block.copy)
        self._named = SeededTrial(seed, -1, max_draws)
        members: dict[str, Any] = {"__slots__": (), "_trial": self, "_source": self._main}
        self.new_rng: Callable[[], Rng] = type("Rng", (_QuickRng,), members)
        for name, built_in in _BUILT_IN.items():
            plain = partial(getattr(Rng, name), self.new_rng())
            setattr(self.new_rng, name, c_draws.builtin(built_in, home, plain))

    @property
    def draws_left(self) -> int:
        return self._words[DRAWS_LEFT]

    @draws_left.setter
    def draws_left(self, count: int) -> None:
        self._words[DRAWS_LEFT] = count

    def source(self, name: str) -> Source:
        return self._main if name == MAIN else self._this_trial().source(name)

    def __deepcopy__(self, memo: Any) -> SeededTrial:
        """An independent `SeededTrial` that continues with the same draws."""
        trial = copy.deepcopy(self._this_trial(), memo)
        trial.draws_left = self.draws_left
        trial.plain(MAIN).state = tuple(self.block[:DRAWS_LEFT].view(np.uint64).tolist())
        return trial

    def _this_trial(self) -> SeededTrial:
        if self._named.number != (number := int(self.block[c_draws.NEXT_TRIAL]) - 1):
            self._named = SeededTrial(self._seed, number, 0)
        return self._named


class _QuickRng(Rng):
    __slots__ = ()
    _trial: QuickTrials

    __init__ = object.__init__

    def __copy__(self) -> Rng:
        return self

    def __deepcopy__(self, memo: Any) -> Rng:
        return Rng(copy.deepcopy(self._trial, memo))

    def _on_stream(self, name: str) -> Rng:
        return Rng(self._trial, name)

    def _belows(self, n: int, count: int) -> NDArray[np.int64]:
        return self._filled(c_draws.fill_below, np.int64, count, n)

    def _uniforms(self, count: int) -> NDArray[np.float64]:
        return self._filled(c_draws.fill_real, np.float64, count, c_draws.UNIFORM)

    def _normals(self, count: int) -> NDArray[np.float64]:
        return self._filled(c_draws.fill_real, np.float64, count, c_draws.NORMAL)

    def _exponentials(self, count: int) -> NDArray[np.float64]:
        return self._filled(c_draws.fill_real, np.float64, count, c_draws.EXPONENTIAL)

    def _weighted_indices(
        self, cumulative: list[float], total: float, count: int
    ) -> NDArray[np.int64]:
        return np.searchsorted(cumulative, self._uniforms(count) * total, "right")

    def _filled(self, fill: Any, dtype: Any, count: int, option: Any) -> NDArray[Any]:
        values = np.empty(count, dtype)
        if count > self._trial.draws_left:
            raise TooManyDraws
        fill(self._trial.block, values, option)
        return values
