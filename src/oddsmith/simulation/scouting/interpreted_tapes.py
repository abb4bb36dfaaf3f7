"""Draws from tapes in interpreted trials, as `compiler.tapes` does in compiled ones."""

import math
import struct
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from oddsmith.compiler import tapes
from oddsmith.compiler.tapes import SITE_MASK, DrawKind, site_of
from oddsmith.model.drawing.rng import Rng
from oddsmith.model.places import Place
from oddsmith.random.streams import GOLDEN, MASK, mix
from oddsmith.random.variates import UNITS
from oddsmith.sampling.cdf import outcome_at
from oddsmith.sampling.discrete import Discrete
from oddsmith.simulation.scouting.tracing import Tracer
from oddsmith.simulation.scouting.weighted_trials import Integers


class TapeSource:
    """Makes one trial's draws as its order asks, and records them in `draws`."""

    def __init__(self, tape: Integers, order: list[int], tags: "Tags") -> None:
        self.draws: list[tuple[int, int]] = []
        self.surprisal = 0.0  # in bits
        self._uncompared = 0  # the bits of the last uniform, until it has been compared
        self._tags, self._seed = tags, order[tapes.SEED]
        self._words = defaultdict[int, list[int]](list)  # the parent's words by site, last first
        start, end = order[tapes.PARENT], order[tapes.PARENT_END]
        for at, (word, tag) in reversed([*enumerate(tape[start:end].tolist(), start)]):
            word = order[tapes.NEW_WORD] if at == order[tapes.CHANGED] else word
            self._words[tag & SITE_MASK].append(word & MASK)

    def below(self, n: int) -> int:
        self.surprisal += math.log2(min(n, tapes.MOST_SURPRISING))
        return self._take(DrawKind.BELOW, n) * n >> 64

    def chance(self, p: float) -> bool:
        hit = self._take(DrawKind.CHANCE, p) < int(float(p) * 2.0**64)
        self.surprisal -= math.log2(p if hit else 1 - p)
        return hit

    def pick(self, table: Discrete) -> int:
        point = self._take(DrawKind.PICK, len(table)) * table.cdf.tops[-1] >> 64
        self.surprisal -= math.log2(table.cdf.chances[index := outcome_at(table.cdf, point)])
        return index

    def bits(self) -> int:
        self.surprisal += math.log2(tapes.MOST_SURPRISING)
        self._uncompared = self._take(DrawKind.BITS, UNITS) >> 11
        return self._uncompared

    def note_comparison(self, drawn: float, threshold: Any) -> None:
        if self._uncompared and isinstance(threshold, int | float):
            chance = tapes.chance_of_comparison(self._uncompared, float(drawn), float(threshold))
            if chance > 0:
                self.surprisal -= math.log2(chance * tapes.MOST_SURPRISING)
                self._uncompared = 0

    def _take(self, kind: DrawKind, size: float) -> int:
        tag = self._tags[self._tags.tracer.line, kind, size]
        words = self._words[tag & SITE_MASK]
        word = words.pop() if words else mix(self._seed + len(self.draws) * GOLDEN & MASK)
        self.draws.append((word, tag))
        return int(word)


class ComparisonTrackingRng(Rng):
    """An `Rng` whose uniform draws report their comparisons to the `TapeSource`.

    `uniform() < 0.001` then adds as much surprisal as `chance(0.001)` does.
    """

    __slots__ = ()
    _trial: Tracer

    def _uniform(self) -> Any:
        return _Drawn.of(super()._uniform(), self._trial.current_source)


class _Drawn(float):
    """A uniform draw, perhaps scaled or shifted, that reports what it is compared with."""

    __slots__ = ("_source",)
    _source: Any

    @classmethod
    def of(cls, value: Any, source: Any) -> Any:
        if type(value) is not float:
            return value
        (drawn := cls(value))._source = source
        return drawn

    def __reduce__(self) -> Any:
        return float, (float(self),)


def _comparing(method: Callable[[float, Any], Any]) -> Any:
    return lambda drawn, other: drawn._source.note_comparison(drawn, other) or method(drawn, other)


def _scaling(method: Callable[[float, Any], Any]) -> Any:
    return lambda drawn, other: _Drawn.of(method(drawn, other), drawn._source)


for _name in ("__lt__", "__le__", "__gt__", "__ge__"):
    setattr(_Drawn, _name, _comparing(getattr(float, _name)))
for _name in ("__mul__", "__rmul__", "__radd__"):
    setattr(_Drawn, _name, _scaling(getattr(float, _name)))


class Tags(dict[tuple[tuple[str, int], DrawKind, float], int]):
    """Maps a draw's line, kind and size to its tag, which is computed on first use."""

    def __init__(self, tracer: Tracer, sites: dict[Place | None, int]) -> None:
        self.tracer, self.sites = tracer, dict(sites)

    def __missing__(self, draw: tuple[tuple[str, int], DrawKind, float]) -> int:
        line, kind, size = draw
        bits = int.from_bytes(struct.pack("<d", size), "little")
        self[draw] = tag = bits & ~SITE_MASK | site_of(self.sites, Place(*line), kind)
        return int(tag)
