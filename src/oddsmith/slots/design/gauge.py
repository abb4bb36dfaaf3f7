"""Measures a candidate game: exactly where counting can, and otherwise on common random numbers.

The figures are in the order of `targets.KINDS`. The odds are a logarithm, which changes more
evenly. NaN stands for a figure that was not measured.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from oddsmith.model.outputs import LARGEST
from oddsmith.simulation.results import Run
from oddsmith.simulation.simulate import simulate
from oddsmith.slots.assembly import reels_of
from oddsmith.slots.counting.combinations import Uncountable
from oddsmith.slots.counting.round_table import round_table
from oddsmith.slots.counting.rounds import Rounds
from oddsmith.slots.counting.spins import mean_of
from oddsmith.slots.play.game import Game, Parts
from oddsmith.slots.rules.definition import Rules
from oddsmith.slots.sheets.wins import KnownWins
from oddsmith.stats.moments import Floats

RTP, HIT_RATE, ODDS, SHARE, SD = range(5)
_UNSCOUTED = dict.fromkeys(Parts._fields, (-LARGEST, LARGEST))


class Gauge:
    """`errors` has the standard errors of the latest full measure: 0 where it is exact."""

    def __init__(self, game: Game, trials: int, seed: int) -> None:
        self._model, self._trials, self._seed = game.model(), trials, seed
        self._latest: Rounds | None = None
        self._capped = 0.0  # what the cap took from the return, when last measured
        self.errors = np.zeros(5)
        self.counts_sd = True  # it takes the longest, so a search may make do with a forecast

    def quickly(self, rules: Rules) -> Floats:
        """The figures that need no count of whole outcomes, and no simulation."""
        figures = self._linear(self._rounds_of(rules, keep=False))
        figures[RTP] -= self._capped
        return figures * np.where(self.errors, np.nan, 1)

    def fully(self, rules: Rules, times: int = 1) -> Floats:
        """With `times` above 1, a simulation is that much longer, and on other random numbers."""
        figures = self._linear(rounds := self._rounds_of(rules, keep=True))
        figures[HIT_RATE] = _counted(lambda: mean_of(rounds.paid.outcomes, lambda *it: any(it)))
        if rules.cap:
            uncapped, figures[RTP] = figures[RTP], np.nan
            with suppress(Uncountable):
                wins = KnownWins(round_table(rounds).weights, rules.per_bet)
                figures[[RTP, SD]] = wins.mean, math.sqrt(wins.variance)
                self._capped = uncapped - wins.mean
        elif self.counts_sd and not math.isnan(figures[HIT_RATE]):
            figures[SD] = math.sqrt(_counted(lambda: rounds.variance))
        is_missing = np.isnan(figures)
        if not is_missing[: SD + self.counts_sd].any():
            return figures
        options: Any = {
            "trials": self._trials * times,
            "seed": self._seed + times,
            "bounds": _UNSCOUTED,
        }
        means, errors = _of_run(
            simulate(self._model, params={"reels": reels_of(rules)}, **options), rules
        )
        self.errors = errors * is_missing
        return np.where(is_missing, means, figures)

    def _rounds_of(self, rules: Rules, keep: bool) -> Rounds:
        """A mode that has not changed keeps its counts."""
        rounds, latest = Rounds(rules), self._latest
        if latest and latest.rules.paid == rules.paid:
            rounds.paid = latest.paid
        if latest and latest.rules.free == rules.free:
            rounds.free = latest.free
        self._latest = rounds if keep else latest
        return rounds

    def _linear(self, rounds: Rounds) -> Floats:
        figures, rules = np.full(5, np.nan), rounds.rules
        figures[RTP] = _counted(lambda: rounds.mean)
        if rules.free:
            chance, feature = (
                _counted(lambda: rounds.feature_chance),
                _counted(lambda: rounds.feature_rtp),
            )
        else:
            chance = _counted(lambda: sum(map(rounds.bonus_plays, range(len(rules.bonuses)))))
            feature = _counted(lambda: rounds.bonus_rtp)
        figures[ODDS], figures[SHARE] = (
            -math.log(chance) if chance else 0,
            feature / (figures[RTP] or 1),
        )
        return figures


def _counted(figure: Callable[[], Any]) -> float:
    with suppress(Uncountable):
        return float(figure())
    return math.nan


def _of_run(run: Run, rules: Rules) -> tuple[Floats, Floats]:
    starts, feature = (
        (run["has_free_spins"], run["free"]) if rules.free else (run["has_bonus"], run["bonus"])
    )
    win, hit, odds = run["win"], run["is_hit"], 1 / starts.mean if starts.mean else 0
    rtp, deviation = win.mean or 1, float(win.standard_deviation)
    means = win.mean, hit.mean, math.log(odds or 1), feature.mean / rtp, deviation
    errors = (
        win.standard_error,
        hit.standard_error,
        starts.standard_error * odds,
        feature.standard_error / rtp,
    )
    # An SD's own error needs the fourth moment, so this is a slot's usual one.
    return np.array(means), np.maximum([*errors, 30 * deviation / math.sqrt(run.trials)], 1e-12)
