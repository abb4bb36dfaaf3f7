"""A slot's PAR sheet. Each figure is worked out when first asked for, exactly if it can be."""

import math
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from oddsmith.errors import InputError, whole_number, yes_or_no
from oddsmith.random.streams import Seed, choose_seed
from oddsmith.simulation.results import Run
from oddsmith.slots.counting.combinations import Uncountable
from oddsmith.slots.counting.round_table import round_table
from oddsmith.slots.counting.rounds import MAX_PATHS, Rounds
from oddsmith.slots.counting.spins import mean_of
from oddsmith.slots.play.game import Game, Reels
from oddsmith.slots.rules.definition import Mode, Rules
from oddsmith.slots.sheets.awards import Combination, awards_of, combinations_of
from oddsmith.slots.sheets.figures import Figure, Simulated, estimated, mapped
from oddsmith.slots.sheets.likely_mistakes import warnings_of
from oddsmith.slots.sheets.model_sheet import ROUNDS, sampled, with_climbs
from oddsmith.slots.sheets.sampled_wins import SampledWins
from oddsmith.slots.sheets.sheet import Sheet
from oddsmith.slots.sheets.wins import KnownWins, Wins
from oddsmith.solver.solve import Progress

_FEASIBLE = 10**11  # paths, which take hours


class SlotLike(Protocol):
    """What a sheet needs of its `Slot`."""

    name: str
    settings: dict[str, Any]
    bet_name: str | None
    rules: Rules
    notes: tuple[str, ...]
    game: Game
    reels: Reels


class _Sample(NamedTuple):
    """Simulated rounds. If paid spins are known, only those that start a feature are simulated."""

    model: Callable[..., Any]
    params: dict[str, Any]
    run: Run
    share: Fraction


class ParSheet(Sheet):
    """A slot's PAR sheet. A round is a paid spin with all the features that it leads to.

    `round` has the wins of a whole round, and `paid_spin` those of its paid spin alone. The sheet's
    own `hit_rate`, `top_win`, `win_ranges` and `probabilities` are the paid spin's.

    Outcomes are counted reel by reel, merging the combinations that leave the same lines open. That
    fails if a reel takes over 20 million pairs of a merged combination and a column, and it cannot
    follow cascades, clusters or functions. A spin is then played in every way, if those are at most
    `max_paths`. What remains is simulated, and `is_exact` is false.
    """

    result_kind = "slot"
    means: dict[str, Figure] = {}  # noqa: RUF012

    def __init__(
        self,
        slot: SlotLike,
        seed: Seed = None,
        trials: float | None = None,
        max_paths: float = MAX_PATHS,
        progress: Progress | None = None,
    ) -> None:
        self.slot, self.name, self.seed = slot, slot.name, choose_seed(seed)
        self._progress = progress
        self.trials = None if trials is None else whole_number("trials", trials, 1000)
        self.max_paths = whole_number("max_paths", max_paths, 1)
        self._rules, self._rounds = slot.rules, Rounds(slot.rules, self.max_paths, progress)

    @property
    def cycle(self) -> int:
        """The number of combinations of stops in a paid spin, counting each stop by its weight."""
        return self._rules.paid.cycle

    @property
    def mean(self) -> Any:
        """The return to player."""
        return self.round.mean if self.exact_mean is None else self.exact_mean

    @cached_property
    def exact_mean(self) -> Fraction | float | None:
        """The return, or None if it would have to be simulated."""
        with suppress(Uncountable):
            if not self._reaches_cap:
                return self._rounds.mean
        return self._known_round.mean if self._known_round else None

    @property
    def is_exact(self) -> bool:
        return self._known_round is not None

    @cached_property
    def variance(self) -> Any:
        """The variance of a whole round's win, with all that its paid spin starts."""
        with suppress(Uncountable):
            if not self._reaches_cap:
                return self._rounds.variance
        return self.round.variance

    @cached_property
    def _known_round(self) -> KnownWins | None:
        with suppress(Uncountable):
            weights, top, chance = round_table(self._rounds)
            return KnownWins(weights, self._rules.per_bet, (top, chance))
        return None

    @cached_property
    def round(self) -> Wins:  # type: ignore[override]
        if self._known_round:
            return self._known_round
        model, params, run, share = self._sample
        wins = SampledWins.of(run["win"], limit=float(self._rules.max_win or math.inf))
        if share < 1:
            ended = self._paid_wins(lambda spins, plays: not (spins or plays), self._rules.cap)
            wins = replace(wins, share=float(share), known=ended)
        return with_climbs(wins, model, params, run, 0)[0]

    @cached_property
    def paid_spin(self) -> Wins:
        with suppress(Uncountable):
            return self._paid_wins(lambda *_: True, self._rules.cap)
        has_features = self._rules.free or self._rules.bonuses
        return SampledWins.of(self._sample.run["paid"]) if has_features else self.round

    @property
    def _wins(self) -> Wins:
        return self.paid_spin

    @cached_property
    def hit_rate(self) -> Figure:
        """The chance that a paid spin wins something or starts a feature."""
        return self._figure(
            lambda: mean_of(self._rounds.paid.outcomes, lambda *it: any(it)), "is_hit"
        )

    @property
    def paid_rtp(self) -> Figure:
        """The return from paid spins. Like the other shares, it is before the cap."""
        return self._figure(lambda: self._rounds.paid_rtp, "paid")

    @property
    def line_rtp(self) -> Any:
        """The return from the lines, ways or clusters of paid spins."""
        return mapped(self.paid_rtp, lambda it: it - self.scatter_rtp)

    @property
    def scatter_rtp(self) -> Fraction:
        """The return from the scatters of paid spins. In a cascade, it is part of `line_rtp`."""
        if not (spins := self._rounds.paid).is_counted:
            return Fraction()
        units = sum(it.units * count for it, count in spins.prizes.items() if it.is_scatter)
        return Fraction(units, self.cycle * self._rules.per_bet)

    @property
    def bonus_rtp(self) -> Figure:
        """The return from the bonuses that paid spins start."""
        return self._figure(lambda: self._rounds.bonus_rtp, "bonus")

    @property
    def feature_rtp(self) -> Any:
        """The return from free spins."""
        return (
            self._figure(lambda: self._rounds.feature_rtp, "free")
            if self._rules.free
            else Fraction()
        )

    @property
    def feature_chance(self) -> Any:
        """The chance that a paid spin triggers free spins."""
        if not self._rules.free:
            return Fraction()
        return self._figure(lambda: self._rounds.feature_chance, "has_free_spins")

    @property
    def feature_spins(self) -> Figure:
        """The mean number of free spins once they are triggered, including retriggers."""
        return self._per_feature(lambda: sum(self._rounds.free_spins, Fraction()), "spins")

    @property
    def feature_win(self) -> Figure:
        """The mean total win of the free spins once they are triggered."""
        return self._per_feature(lambda: self._rounds.feature_rtp, "free")

    @cached_property
    def shares(self) -> dict[str, Figure]:  # type: ignore[override]
        rules, is_counted = self._rules, self._rounds.paid.is_counted
        shares: dict[str, Figure] = {rules.evaluator if is_counted else "paid spins": self.line_rtp}
        shares |= {"scatters": self.scatter_rtp} if rules.scatters and is_counted else {}
        shares |= {"bonuses": self.bonus_rtp} if rules.bonuses else {}
        shares |= {"free spins": self.feature_rtp} if rules.free else {}
        if self._reaches_cap and not isinstance(self.mean, Simulated):
            shares["the cap"] = self.mean - self._rounds.mean
        return shares

    @cached_property
    def chances(self) -> dict[str, Figure]:  # type: ignore[override]
        """How often a paid spin starts each bonus."""
        with suppress(Uncountable):
            return {
                it.name: self._rounds.bonus_plays(at) for at, it in enumerate(self._rules.bonuses)
            }
        return {"a bonus": estimated(self._sample.run["has_bonus"])}

    def symbol_counts(self, free: bool = False) -> dict[str, list[int]]:
        """How often each symbol is on each reel, counting each stop by its weight."""
        mode = self._mode(free)
        counts = {name: [0] * len(mode.reels) for name in self._rules.symbols}
        for reel, stops in enumerate(map(zip, mode.reels, mode.weights)):
            for symbol, weight in stops:
                counts[self._rules.symbols[symbol]][reel] += weight
        return counts

    def combinations(self, free: bool = False) -> list[Combination]:
        """What pays as the reels land, in paid spins or in free ones.

        The `rtp` of both lists totals the return, less what cascades, bonuses, random multipliers,
        full screens and sticky wilds add. The list is empty where prizes cannot be counted. With an
        expanding symbol, `hits` adds up a cycle for each.
        """
        self._mode(free)
        return combinations_of(self._rounds, free)

    @cached_property
    def awards(self) -> dict[str, Figure]:
        """How often each award comes in a round, on average, as far as that can be counted."""
        awards: dict[str, Figure] = {**awards_of(self._rounds)}
        if (cap := self._rules.max_win) and self._reaches_cap:
            awards["the cap"] = self.round.at_least(cap)  # type: ignore[arg-type]
        return awards

    @property
    def unseen_rtp(self) -> Fraction:
        """The return from prizes that the simulated rounds expect less than once."""
        if not isinstance(self.round, SampledWins):
            return Fraction()
        every = self.combinations() + (self.combinations(True) if self._rounds.free else [])
        return sum((it.rtp for it in every if it.rtp * self.round.rounds < it.pays), Fraction())

    @cached_property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        """Warnings of likely mistakes in the game, and remarks on how its files were read.

        They cover a prize that cannot be won, a count with no prize of its own, a longer run that
        pays less, a repeated line, a wild or scatter that is on no reel, and a symbol called Wild
        or Scatter that is not declared as one.
        """
        return *warnings_of(self._rounds), *self.slot.notes

    @property
    def obstacle(self) -> str | None:
        """Why a game that is not exact had to be simulated, where the user can do something."""
        if self._rules.free and self._rules.free.has_memory:
            return "Free spins are simulated because each one affects the next."
        kinds = self._rounds.paid, *(spins for spins, _ in self._rounds.free)
        if self.max_paths < (paths := max(each.paths for each in kinds)) < _FEASIBLE:
            return (
                f"A spin can land in {paths:,} ways. With --max-paths above that, and more for any "
                "further draws, it is played in every way and the figures are exact."
            )
        return None

    @property
    def caveat(self) -> str | None:
        """A warning about rare prizes that the simulated rounds lack."""
        return self._sample.run["win"].caveat if isinstance(self.mean, Simulated) else None

    @property
    def _reaches_cap(self) -> bool:
        if not self._rules.max_win:
            return False
        return not self.is_exact or self.round.top_win >= self._rules.max_win

    def _mode(self, free: bool) -> Mode:
        if yes_or_no("free", free) and not self._rounds.free:
            raise InputError(f"{self.name} has no free spins on reels.")
        return self._rules.modes[free]

    def _paid_wins(self, is_kept: Callable[[int, int], bool], cap: int | None) -> KnownWins:
        weights = Counter[int]()
        for (units, spins, plays), count in self._rounds.paid.outcomes.items():
            weights[min(units, cap or units)] += count * is_kept(spins, plays)
        return KnownWins(weights, self._rules.per_bet)

    def _figure(self, exactly: Callable[[], Fraction], output: str) -> Figure:
        with suppress(Uncountable):
            return exactly()
        return mapped(estimated(self._sample.run[output]), lambda it: it * self._sample.share)

    def _per_feature(self, exactly: Callable[[], Fraction], output: str) -> Figure:
        if not float(chance := self.feature_chance):
            return Fraction()
        if not isinstance(chance, Simulated):
            return mapped(self._figure(exactly, output), lambda it: it / chance)
        return estimated(self._sample.run.ratio(output, "has_free_spins"))

    @cached_property
    def _sample(self) -> _Sample:
        game, reels = self.slot.game, self.slot.reels
        model, params, share, usual = game.model(), {"reels": reels}, Fraction(1), ROUNDS
        with suppress(Uncountable):
            outcomes = self._rounds.paid.outcomes
            going = {outcome: count for outcome, count in outcomes.items() if any(outcome[1:])}
            model, params, usual = game.feature_model(reels, going), {}, ROUNDS // 10
            share = Fraction(sum(going.values()), outcomes.total())
        model.__name__ = self.name
        assert self.seed is not None
        run = sampled(model, params, self.trials, usual, self.seed, self._progress)
        return _Sample(model, params, run, share)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, ParSheet)
            and self._rules == other._rules
            and ((self.seed, self.trials) == (other.seed, other.trials) or self.is_exact)
        )
