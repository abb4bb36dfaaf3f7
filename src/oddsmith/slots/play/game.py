"""A round: a paid spin, and all the bonuses and free spins that it leads to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from oddsmith.model.drawing.rng import Rng
from oddsmith.sampling.discrete import Discrete
from oddsmith.slots.play.bonuses import Bonuses, GameFunction
from oddsmith.slots.play.spins import Outcome


class Reels(NamedTuple):
    """A game's sources of windows. They are passed to it, so that new strips need no compiling."""

    paid: Any
    free: Any


class Parts(NamedTuple):
    """A round in detail. Wins are in total bets, and only `win` is capped."""

    win: float
    paid: float
    bonus: float  # that the paid spin started
    free: float
    spins: int  # free ones
    is_hit: bool  # whether the paid spin won or started something
    has_bonus: bool
    has_free_spins: bool


@dataclass(frozen=True)
class Feature:
    """Free spins. They are all of one kind, which `choice` draws if there are several."""

    kinds: tuple[Any, ...]
    choice: Discrete | None
    bonuses: Bonuses | None

    def play(self, rng: Rng, source: Any, left: int, room: int) -> tuple[int, int]:
        """The units won and the spins played. They end early once they have won `room`."""
        spin = self.kinds[0 if self.choice is None else rng.draw(self.choice)]
        memory, units, played = spin.memory(), 0, 0
        while left and units < room:
            more, awarded, plays = spin.play(rng, source, memory)
            units, left, played = units + more, left + awarded - 1, played + 1
            if self.bonuses is not None:
                units += self.bonuses.play(rng, plays)
        return units, played


@dataclass(frozen=True)
class FeatureFunction:
    """Free spins that a user's function plays."""

    game: GameFunction

    def play(self, rng: Rng, source: Any, left: int, room: int) -> tuple[int, int]:
        return self.game.play(rng, left), left


@dataclass(frozen=True)
class Game:
    """A slot's parts, put together. Its methods that end in `model` make models."""

    paid: Any  # a spin
    bonuses: Bonuses | None
    feature: Feature | FeatureFunction | None
    cap: int
    per_bet: int

    def paid_spin(self, rng: Rng, reels: Reels) -> Outcome:
        return self.paid.play(rng, reels.paid, self.paid.memory())  # type: ignore[no-any-return]

    def features(self, rng: Rng, reels: Reels, outcome: Outcome) -> tuple[int, int, int]:
        """After a paid spin: the units of its bonuses and free spins, and the spins played."""
        paid, awarded, plays = outcome
        bonus = free = spins = 0
        if self.bonuses is not None and plays:
            bonus = self.bonuses.play(rng, plays)
        if self.feature is not None and awarded:
            free, spins = self.feature.play(rng, reels.free, awarded, self.cap - paid - bonus)
        return bonus, free, spins

    def rest_of_round(self, rng: Rng, reels: Reels, outcome: Outcome) -> Parts:
        (paid, awarded, plays), (bonus, free, spins) = outcome, self.features(rng, reels, outcome)
        win, bet = min(paid + bonus + free, self.cap), self.per_bet
        is_hit = paid + awarded + plays > 0
        return Parts(
            win / bet, paid / bet, bonus / bet, free / bet, spins, is_hit, plays > 0, awarded > 0
        )

    def model(self) -> Callable[..., Parts]:
        """Whole rounds, with the parameter `reels`."""
        return lambda rng, reels: self.rest_of_round(rng, reels, self.paid_spin(rng, reels))

    def feature_model(self, reels: Reels, outcomes: dict[Outcome, int]) -> Callable[[Rng], Parts]:
        """Rounds whose paid spin is drawn from weighted outcomes."""
        listed, table = list(outcomes), Discrete(list(outcomes.values()))
        return lambda rng: self.rest_of_round(rng, reels, listed[rng.draw(table)])


def spin_model(spin: Any, source: Any) -> Callable[[Rng], Outcome]:
    return lambda rng: spin.play(rng, source, spin.memory())


def bonus_model(game: Any, count: int) -> Callable[[Rng], int]:
    return lambda rng: game.play(rng, count)


def stops_model(strips: Any) -> Callable[[Rng], list[int]]:
    return lambda rng: strips.stops(rng)
