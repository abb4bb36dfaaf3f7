"""The interface by which variance reduction, such as importance sampling, alters draws."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from oddsmith.model.drawing.source import Source
from oddsmith.model.places import Place, drawing_place
from oddsmith.sampling.cdf import SortedCdf
from oddsmith.stats.tails import Tails

if TYPE_CHECKING:  # `discrete` imports Numba, which loading a saved run must not need
    from oddsmith.sampling.discrete import Discrete

State = list[float]

NOWHERE = -1  # the site of a draw that the scheme leaves alone
SCOUTING = -1  # the number of the scout's trials, whose draws a scheme weighs but does not force


@dataclass(frozen=True)
class Scheme:
    """The base class of sampling schemes, which replace the four primitive choices of `Source`.

    The static methods both run in Python and are compiled into the model, so each is written once.
    They share a trial's `state`, which starts as `initial`. The first `extras` numbers of the final
    state are appended to the trial's outputs. Their argument `source` makes unaltered draws.
    """

    group: ClassVar[int] = 1  # consecutive trials that make one independent unit
    sharing: ClassVar[int] = 1  # consecutive trials that have the same streams
    max_weight: ClassVar[float | None] = None  # if the first extra is a weight, the most it can be
    plays_again: ClassVar[bool] = False  # whether `again` can be true
    title: ClassVar[str]

    @property
    def initial(self) -> tuple[float, ...]:
        raise NotImplementedError

    @property
    def extras(self) -> int:
        return 1 if self.max_weight else 0

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that `replay` needs to make the same draws."""
        return {}

    @property
    def stream(self) -> str | None:
        """The only stream that the scheme acts on, or None for all streams."""
        return None

    @property
    def learnt(self) -> tuple[Any, ...]:
        """The fitted numbers that decide the scheme's draws, and that `options` does not give."""
        return ()

    def weighted_tails(self, scouted: Tails) -> Tails:
        """The tails of a weighted output. The scout sees only a trial's first play."""
        return scouted

    def method(self, name: str) -> Callable[..., Any]:
        """One of the static methods."""
        return getattr(self, name)  # type: ignore[no-any-return]

    def site(self, place: Place) -> int:
        """The `site` that the static methods get for a draw on this line, or NOWHERE to skip it."""
        return 0

    @staticmethod
    def start(state: State, source: Source, number: int) -> None:
        pass

    @staticmethod
    def below(state: State, source: Source, site: int, n: int) -> int:
        raise NotImplementedError

    @staticmethod
    def chance(state: State, source: Source, site: int, p: float) -> bool:
        raise NotImplementedError

    @staticmethod
    def pick(state: State, source: Source, site: int, table: Discrete, cdf: SortedCdf) -> int:
        raise NotImplementedError

    @staticmethod
    def bits(state: State, source: Source, site: int) -> int:
        raise NotImplementedError

    @staticmethod
    def again(state: State, source: Source, outcome: float) -> bool:
        """Whether to play the model once more. A trial's outputs are those of its last play."""
        return False

    @staticmethod
    def finish(state: State) -> None:
        pass


class SchemeState:
    """A scheme at work in one interpreted trial. `seen` counts its draws by stream and line."""

    def __init__(self, scheme: Scheme, main: Source, number: int) -> None:
        self.scheme, self.state = scheme, list(scheme.initial)
        self.seen: Counter[tuple[str, Place]] = Counter()
        scheme.method("start")(self.state, main, number)

    def extras(self) -> list[float]:
        self.scheme.method("finish")(self.state)
        return self.state[: self.scheme.extras]


class SchemedSource:
    """A `Source` that makes one stream's choices through a scheme."""

    def __init__(self, applied: SchemeState, name: str, source: Source) -> None:
        self._applied, self._name, self._source = applied, name, source

    def below(self, n: int) -> int:
        return self._draw("below", n)

    def chance(self, p: float) -> bool:
        return bool(self._draw("chance", float(p)))

    def pick(self, table: Discrete) -> int:
        return self._draw("pick", table)

    def bits(self) -> int:
        return self._draw("bits")

    def _draw(self, kind: str, *arguments: Any) -> int:
        applied, scheme, place = (
            self._applied,
            self._applied.scheme,
            drawing_place(sys._getframe(1)),
        )
        applied.seen[self._name, place] += 1
        site = scheme.site(place) if scheme.stream in (None, self._name) else NOWHERE
        if site == NOWHERE:
            return int(getattr(self._source, kind)(*arguments))
        cdf = (arguments[0].cdf,) if kind == "pick" else ()
        return int(scheme.method(kind)(applied.state, self._source, site, *arguments, *cdf))
