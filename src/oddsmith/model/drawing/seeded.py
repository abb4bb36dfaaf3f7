"""A trial whose draws come from the seeded generator."""

from oddsmith.model.drawing.scheme import Scheme, SchemedSource, SchemeState
from oddsmith.model.drawing.source import Source
from oddsmith.random.streams import MAIN, Stream, stream_key
from oddsmith.sampling.discrete import Discrete


class SeededSource(Stream):
    """A `Source` that makes its choices from a stream of random words."""

    __slots__ = ()

    def chance(self, p: float) -> bool:
        return self.word() < int(float(p) * 2.0**64)

    def pick(self, table: Discrete) -> int:
        return table.pick(self)

    def bits(self) -> int:
        return self.word() >> 11


class SeededTrial:
    """A trial whose randomness follows from its seed and number, and from its scheme if any."""

    def __init__(
        self, seed: int, number: int, max_draws: int, scheme: Scheme | None = None
    ) -> None:
        self.seed, self.number, self.draws_left = seed, number, max_draws
        self._sharing = scheme.sharing if scheme else 1
        self._sources: dict[str, SeededSource] = {}
        self.applied = SchemeState(scheme, self.plain(MAIN), number) if scheme else None

    def source(self, name: str) -> Source:
        plain = self.plain(name)
        return SchemedSource(self.applied, name, plain) if self.applied else plain

    def again(self, outcome: float) -> bool:
        """Whether the scheme has the model play once more, after a play with this first output."""
        if not ((applied := self.applied) and applied.scheme.plays_again):
            return False
        return bool(applied.scheme.method("again")(applied.state, self.plain(MAIN), outcome))

    def plain(self, name: str) -> SeededSource:
        if name not in self._sources:
            key = stream_key(self.seed, name)
            self._sources[name] = SeededSource(key, self.number // self._sharing)
        return self._sources[name]
