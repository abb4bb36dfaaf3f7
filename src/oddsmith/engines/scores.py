"""The standing of a match, from its pairs in scheduled order."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from oddsmith.engines.game import Game
from oddsmith.stats.elo import Rating, pairing_gain, rating
from oddsmith.stats.sprt import Decision, Path, Sprt

_FEW_PAIRS, _MOST_REPEATED = 50, 0.05
_MOST_POINTS = 2000  # of the LLR's path


@dataclass
class Standing:
    """Counts are the first engine's."""

    sprt: Sprt | None = None
    is_paired: bool = True  # whether the statistics are on pairs, rather than on games
    pairs: list[int] = field(default_factory=lambda: [0] * 5)
    games: list[int] = field(default_factory=lambda: [0] * 3)  # lost, drawn, won
    faults: list[int] = field(default_factory=lambda: [0, 0])
    mirrored: int = 0  # pairs whose two games had the same moves
    repeated: int = 0  # pairs that had the moves of an earlier one
    openings: int | None = None  # in the book
    llr: float = 0.0
    decision: Decision = None
    llr_path: list[tuple[int, float]] = field(default_factory=list)  # by pairs, thinned out
    _path: Path = field(default_factory=Path)
    _seen: set[str] = field(default_factory=set)
    _stride: int = 1

    def add(self, first: Game, second: Game) -> None:
        self.pairs[first.first_half_points + second.first_half_points] += 1
        for game in (first, second):
            self.games[game.first_half_points] += 1
            if game.culprit is not None:
                self.faults[game.culprit] += 1
        self.mirrored += first.digest == second.digest
        self.repeated += first.digest + second.digest in self._seen
        self._seen.add(first.digest + second.digest)
        if self.sprt:
            self.llr = self.sprt.llr(self.counts)
            self._path = self._path.then(self.llr)
            self.decision = self.sprt.decide(self.llr, self._path)
            if not sum(self.pairs) % self._stride:
                self.llr_path.append((sum(self.pairs), self.llr))
            if len(self.llr_path) == _MOST_POINTS:
                self.llr_path, self._stride = self.llr_path[1::2], 2 * self._stride

    @property
    def counts(self) -> list[int]:
        return self.pairs if self.is_paired else self.games

    @property
    def rating(self) -> Rating:
        return rating(self.counts)

    @property
    def pairing_gain(self) -> float | None:
        """None until the pairs differ."""
        return pairing_gain(self.pairs, self.games) if sum(map(bool, self.pairs)) > 1 else None

    @property
    def is_meaningless(self) -> bool:
        return bool(self.flaws)

    @property
    def status(self) -> Literal["pass", "fail", "inconclusive"]:
        """Of its test."""
        if not self.decision or self.is_meaningless:
            return "inconclusive"
        return "pass" if self.decision == "H1" else "fail"

    @property
    def flaws(self) -> list[str]:
        """What makes the result meaningless."""
        count, flaws = sum(self.pairs), []
        if self.mirrored == count > 0:
            flaws.append(
                "This result is meaningless: both games of every pair had the same moves, so the "
                "engines are identical and deterministic."
            )
        if self.repeated > _MOST_REPEATED * count:
            flaws.append(
                f"This result is meaningless: {self.repeated:,} of {count:,} pairs repeat an "
                "earlier pair move for move, but count as new evidence. Use a larger book."
            )
        return flaws

    @property
    def caveats(self) -> list[str]:
        count = sum(self.pairs)
        caveats = self.flaws or doubts_about(self.counts)
        # With clocks no game repeats exactly, however small the book is.
        if not self.flaws and self.openings and count > self.openings:
            caveats.append(
                f"The {count:,} pairs had only {self.openings:,} opening"
                f"{'s' * (self.openings > 1)}, so the result may not hold for others, and its "
                "intervals may be too narrow. Use a larger book."
            )
        if self.decision:
            caveats.append(
                "A test stops when it is ahead or behind, so its Elo is biased that way."
            )
        return caveats


def count_figures(games: list[int] | None, pairs: list[int] | None) -> dict[str, Any]:
    outcomes = dict(zip(("losses", "draws", "wins"), games, strict=True)) if games else {}
    return {"games": sum(games) if games else 2 * sum(pairs or ()), **outcomes, "ptnml": pairs}


def sprt_figures(sprt: Sprt, llr: float, decision: Decision) -> dict[str, Any]:
    lower, upper = sprt.bounds
    state = {"llr": llr, "lower_bound": lower, "upper_bound": upper, "decision": decision}
    return asdict(sprt) | state


def doubts_about(counts: list[int]) -> list[str]:
    """Where the normal approximation behind Elo's interval and LOS does not hold."""
    if sum(map(bool, counts)) == 1:
        likely = " The likely cause is two identical deterministic engines." * bool(
            len(counts) == 5 and counts[2]
        )
        return [f"Every result was the same, so Elo, its intervals and LOS mean nothing.{likely}"]
    return ["With so few games, the intervals and LOS mean little."] * (sum(counts) < _FEW_PAIRS)
