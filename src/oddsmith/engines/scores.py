"""The standing of two engines, from their games in scheduled order."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from oddsmith.engines.game import Game
from oddsmith.stats.elo import Rating, pairing_gain, rating
from oddsmith.stats.sprt import Decision, Path, Sprt

FORFEITS_IN_A_TEST = (
    "The counts and Elo include forfeits. The LLR is the lower of those with and without them."
)

_FEW_PAIRS, _MOST_REPEATED = 50, 0.05
_MOST_POINTS = 2000  # of the LLR's path


@dataclass
class Standing:
    """The results between two engines, counted for the first one."""

    sprt: Sprt | None = None
    is_paired: bool = True  # whether the statistics are on pairs, rather than on games
    pairs: list[int] = field(default_factory=lambda: [0] * 5)
    games: list[int] = field(default_factory=lambda: [0] * 3)  # lost, drawn, won
    faults: list[int] = field(default_factory=lambda: [0, 0])
    # The part of `counts` that had a forfeit. None in edition 1, which did not count them apart.
    forfeited: list[int] | None = field(default_factory=lambda: [0] * 5)
    mirrored: int = 0  # pairs whose two games had the same moves
    repeated: int = 0  # pairs that had the moves of an earlier one
    openings: int | None = None  # in the book
    llr: float = 0.0
    decision: Decision = None
    llr_path: list[tuple[int, float]] = field(default_factory=list)  # by pairs, thinned out
    _path: Path = field(default_factory=Path)
    _seen: set[str] = field(default_factory=set)
    _stride: int = 1

    def add(self, games: Sequence[Game], first: int = 0) -> None:
        """Take a pair, or a single game. `first` is the number of the first engine."""
        self.count([(each.half_points_of(first), _forfeiter(each, first)) for each in games])
        digests = [each.digest for each in games]
        is_doubled, key = len(set(digests)) < len(games), f"{games[0].white} {digests}"
        is_swapped = games[0].white != games[-1].white
        self.mirrored += is_doubled and is_swapped
        self.repeated += key in self._seen or (is_doubled and not is_swapped)
        self._seen.add(key)
        if self.sprt:
            self.llr = self.llr_of(self.sprt)
            self._path = self._path.then(self.llr)
            self.decision = self.sprt.decide(self.llr, self._path)
            if not self.rounds % self._stride:
                self.llr_path.append((self.rounds, self.llr))
            if len(self.llr_path) == _MOST_POINTS:
                self.llr_path, self._stride = self.llr_path[1::2], 2 * self._stride

    def count(self, results: Sequence[tuple[int, int | None]]) -> None:
        """Each game has the first engine's half points, and 0 or 1 for one that forfeited."""
        for half_points, forfeiter in results:
            self.games[half_points] += 1
            if forfeiter is not None:
                self.faults[forfeiter] += 1
        if len(results) == 2:
            self.pairs[results[0][0] + results[1][0]] += 1
        for unit in [results] if self.is_paired else ([each] for each in results):
            if self.forfeited and any(forfeiter is not None for _, forfeiter in unit):
                self.forfeited[sum(half_points for half_points, _ in unit)] += 1

    def llr_of(self, sprt: Sprt) -> float:
        """The lower of the LLRs with and without forfeits, so that forfeits cannot help H1."""
        if not (self.forfeited and any(self.forfeited)):
            return sprt.llr(self.counts)
        played_out = [*map(int.__sub__, self.counts, self.forfeited)]
        return min(sprt.llr(self.counts), sprt.llr(played_out))

    @property
    def rounds(self) -> int:
        return sum(self.pairs) or sum(self.games)

    @property
    def unit(self) -> str:
        """The word for one round: a pair or a game."""
        return "game" if any(self.games) and not any(self.pairs) else "pair"

    @property
    def counts(self) -> list[int]:
        return self.pairs if self.is_paired else self.games

    @property
    def rating(self) -> Rating:
        return rating(self.counts)

    @property
    def pairing_gain(self) -> float | None:
        """How much pairing reduced the variance. None while all pairs have the same score."""
        return pairing_gain(self.pairs, self.games) if sum(map(bool, self.pairs)) > 1 else None

    @property
    def is_meaningless(self) -> bool:
        return bool(self.flaws)

    @property
    def status(self) -> Literal["pass", "fail", "inconclusive"]:
        """What the test has decided so far."""
        if not self.decision or self.is_meaningless:
            return "inconclusive"
        return "pass" if self.decision == "H1" else "fail"

    @property
    def is_walkover(self) -> bool:
        return self.faults[1] > max(1, sum(self.games) / 4)

    @property
    def flaws(self) -> list[str]:
        """The reasons, if any, why the result is meaningless."""
        forfeits = (
            f"This result is meaningless: the second engine forfeited {self.faults[1]:,} of "
            f"{sum(self.games):,} games. Mend it, or allow more with tc or timemargin, and "
            "start afresh."
        )
        return [forfeits] if self.is_walkover else self.repetitions

    @property
    def repetitions(self) -> list[str]:
        count, unit, flaws = self.rounds, self.unit, []
        if self.mirrored == count > 0:
            flaws.append(
                "This result is meaningless: both games of every pair had the same moves, so the "
                "engines are identical and deterministic."
            )
        if self.repeated > _MOST_REPEATED * count:
            flaws.append(
                f"This result is meaningless: {self.repeated:,} of {count:,} {unit}s repeat an "
                f"earlier {unit} move for move, but count as new evidence. Use a larger book."
            )
        return flaws

    @property
    def caveats(self) -> list[str]:
        count = self.rounds
        caveats = self.flaws or doubts_about(self.counts, any(self.faults))
        # With clocks no game repeats exactly, however small the book is.
        if not self.flaws and self.openings and count > self.openings:
            caveats.append(
                f"The {count:,} {self.unit}s had only {self.openings:,} opening"
                f"{'s' * (self.openings > 1)}, so the result may not hold for others, and its "
                "intervals may be too narrow. Use a larger book."
            )
        if self.sprt and self.forfeited and any(self.forfeited):
            caveats.append(FORFEITS_IN_A_TEST)
        if self.decision:
            caveats.append(
                "A test stops when it is ahead or behind, so its Elo is biased that way."
            )
        return caveats


def _forfeiter(game: Game, first: int) -> int | None:
    return None if game.culprit is None else int(game.culprit != first)


def count_figures(games: list[int] | None, pairs: list[int] | None) -> dict[str, Any]:
    outcomes = dict(zip(("losses", "draws", "wins"), games, strict=True)) if games else {}
    return {"games": sum(games) if games else 2 * sum(pairs or ()), **outcomes, "ptnml": pairs}


def sprt_figures(sprt: Sprt, llr: float, decision: Decision) -> dict[str, Any]:
    lower, upper = sprt.bounds
    state = {"llr": llr, "lower_bound": lower, "upper_bound": upper, "decision": decision}
    return asdict(sprt) | state


def doubts_about(counts: list[int], has_forfeits: bool = False) -> list[str]:
    """Warnings for counts at which the normal approximation of Elo and LOS is poor."""
    if sum(map(bool, counts)) == 1:
        likely = " The likely cause is two identical deterministic engines." * bool(
            len(counts) == 5 and counts[2] and not has_forfeits
        )
        return [f"Every result was the same, so Elo, its intervals and LOS mean nothing.{likely}"]
    return ["With so few games, the intervals and LOS mean little."] * (sum(counts) < _FEW_PAIRS)
