"""The results of several engines, and their ratings."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from oddsmith.engines.scores import Standing, count_figures
from oddsmith.report.result import Result
from oddsmith.stats.ratings import ratings

_FEW_GAMES = 50  # of one engine


class RankedEngine(NamedTuple):
    """An engine's row in the table. Its Elo is against the average of all."""

    engine: int
    name: str
    elo: float
    elo_error95: float
    games: list[int]  # lost, drawn and won
    forfeits: int

    @property
    def score(self) -> float:
        return (self.games[1] / 2 + self.games[2]) / (sum(self.games) or 1)


@dataclass(frozen=True)
class Tournament(Result):
    """How the games of three or more engines came out."""

    result_kind = "tournament"

    standings: dict[tuple[int, int], Standing]  # of the first of two engines against the second
    names: tuple[str, ...]
    seed: int | None = None  # None for games from a file
    interrupted: bool = False
    checksum: int | None = None  # of the records
    breakdown: str | None = None  # why it stopped, if an engine stopped it

    @property
    def games(self) -> int:
        return sum(sum(each.games) for each in self.standings.values())

    def against(self, engine: int, other: int) -> list[int]:
        """The games that an engine lost, drew and won."""
        standing = self.standings.get((min(engine, other), max(engine, other)))
        return standing.games[:: 1 if engine < other else -1] if standing else [0] * 3

    def places(self) -> list[RankedEngine]:
        """The engines with their ratings, best first. None until games connect all of them."""
        engines = range(len(self.names))
        counts = {pairing: each.counts for pairing, each in self.standings.items()}
        games, forfeits = [[0] * 3 for _ in engines], [0 for _ in engines]
        for pairing, standing in self.standings.items():
            for engine, other, faults in zip(pairing, pairing[::-1], standing.faults, strict=True):
                games[engine] = [*map(int.__add__, games[engine], self.against(engine, other))]
                forfeits[engine] += faults
        places = (
            RankedEngine(at, self.names[at], elo, error, games[at], forfeits[at])
            for at, (elo, error) in enumerate(ratings(len(engines), counts) or ())
        )
        return sorted(places, key=lambda each: -round(each.elo, 6))

    @property
    def caveats(self) -> list[str]:
        if not (places := self.places()):
            return ["Some engines have not met, even through others, so there are no ratings."]
        caveats = [
            f"{self.names[first]} vs {self.names[second]}: {flaw}"
            for (first, second), standing in self.standings.items()
            for flaw in standing.repetitions[:1]
        ][:3]
        caveats += [
            f"{each.name} {'won' if each.score else 'lost'} every game, so its rating could be "
            f"any amount {'higher' if each.score else 'lower'}."
            for each in places
            if each.score in (0, 1)
        ]
        if min(sum(each.games) for each in places) < _FEW_GAMES:
            caveats.append("With so few games, the intervals mean little.")
        if any(each.forfeits for each in places):
            caveats.append("Forfeits count as losses.")
        return caveats

    def figures(self) -> dict[str, Any]:
        """The figures that `--json` prints."""
        return {
            "engines": self.names,
            "seed": self.seed,
            "games": self.games,
            "ratings": [
                {"name": it.name, "elo": it.elo, "elo_error95": it.elo_error95, "score": it.score}
                | dict(zip(("losses", "draws", "wins"), it.games, strict=True))
                | {"games": sum(it.games), "forfeits": it.forfeits}
                for it in self.places()
            ],
            "pairings": [
                {"engines": [self.names[at] for at in pairing]}
                | count_figures(each.games, each.pairs if any(each.pairs) else None)
                for pairing, each in self.standings.items()
            ],
            "notes": self.caveats,
            "interrupted": self.interrupted,
        }
