"""Forecasts what a change of the reels does to each figure.

A spin's figures are linear in any one reel's weights, and nearly so in each symbol's share of that
reel. The slopes start from simulated spins, grouped by where each reel stopped. Every candidate
that is measured then corrects them, by a Kalman filter.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from oddsmith.simulation.single_trials import play
from oddsmith.slots.assembly import source_of, spin_of
from oddsmith.slots.design.gauge import HIT_RATE, ODDS, RTP, SD, SHARE
from oddsmith.slots.design.reels import Original, Reel
from oddsmith.slots.play.game import spin_model, stops_model
from oddsmith.slots.rules.definition import Mode, Rules
from oddsmith.stats.moments import Floats

_SPINS = 1_500_000
_MISFIT = 0.05  # of a forecast change, which a linear model may miss by
_VAGUE = 30  # the first slopes' standard deviation where nothing is known, in the figure's own size


class Forecast:
    """A slope for each figure and each symbol of each reel, with their covariances."""

    def __init__(self, originals: Sequence[Original], figures: Floats) -> None:
        self._originals, self._figures = originals, figures
        starts = np.cumsum([0, *(len(each.symbols) for each in originals)])
        self.spans = [slice(*ends) for ends in pairwise(starts)]
        self.slopes = np.zeros((len(figures), starts[-1]))
        self.covariances = np.multiply.outer((_VAGUE * figures) ** 2, np.eye(starts[-1]))

    def shares(self, reels: Sequence[Reel]) -> Floats:
        """Each symbol's share of each reel."""
        totals = [
            reel.totals(original) for reel, original in zip(reels, self._originals, strict=True)
        ]
        pairs = zip(totals, self._originals, strict=True)
        return np.array(
            [each[symbol] / each.total() for each, it in pairs for symbol in it.symbols]
        )

    def learn(self, step: Floats, change: Floats, noise: Floats) -> None:
        """Take in the `change` of the figures that a `step` in the shares was measured to make."""
        for at in np.flatnonzero(~np.isnan(change)):
            spread = self.covariances[at] @ step
            misfit = _MISFIT / 3 * np.linalg.norm(self.slopes[at] * step)
            if (variance := step @ spread + noise[at] ** 2 + misfit**2) > 0:
                self.slopes[at] += spread * (change[at] - self.slopes[at] @ step) / variance
                self.covariances[at] -= np.outer(spread, spread) / variance

    def loosen(self) -> None:
        """The slopes drift as the reels change."""
        diagonal = np.arange(self.slopes.shape[1])
        self.covariances[:, diagonal, diagonal] += (_MISFIT / 2 * self.slopes) ** 2

    def start_from_spins(self, rules: Rules, seed: int) -> None:
        """Set the slopes of strips. Those of single cells are left to be learnt."""
        paid = _played(rules, rules.paid, seed)
        has_free = rules.free and not rules.play_free_spins
        free = _played(rules, rules.free_modes[0][0], seed + 1) if has_free else None
        effects = _effects(self._figures, paid[0], free[0] if free else None, bool(rules.free))
        for original, span in zip(self._originals, self.spans, strict=True):
            sides = [
                (effects[is_free], (free if is_free else paid), at)
                for is_free, at in original.places
            ]
            fits = [
                _fitted(original, each, played[1][at])
                for each, played, at in sides
                if played and len(played[1])
            ]
            if fits:
                self.slopes[:, span], self.covariances[:, span, span] = map(
                    sum, zip(*fits, strict=True)
                )


def _played(rules: Rules, mode: Mode, seed: int) -> tuple[Floats, Floats]:
    """Outcomes of spins, and their stops, which the seed repeats as they are drawn first."""
    source = source_of(rules, mode)
    count = _SPINS // 15 if mode.draws_cells or mode.window else _SPINS
    outcomes = play(spin_model(spin_of(rules, mode), source), trials=count, seed=seed).T / [
        [rules.per_bet],
        [1],
        [1],
    ]
    if mode.draws_cells or mode.window:
        return outcomes, np.empty(0)
    return outcomes, play(stops_model(source), trials=count, seed=seed).T


def _effects(
    figures: Floats, paid: Floats, free: Floats | None, has_free_spins: bool
) -> list[Floats]:
    """What each paid spin, and each free one, adds to each figure, to the first order."""
    rtp, odds, share, deviation = figures[[RTP, ODDS, SHARE, SD]]
    wins, awarded, has_bonus = paid[0], paid[1], paid[2] > 0
    starts = awarded if has_free_spins else has_bonus
    each = rtp * share / (starts.mean() or 1)  # the worth of one free spin, or of a bonus
    rest = max(0, rtp - wins.mean() - rtp * share) / (has_bonus.mean() or np.inf)
    total = wins + starts * each + has_bonus * rest
    later = max(0, deviation**2 + rtp**2 - np.mean(total**2))  # the variance within features
    effects = np.zeros((5, len(wins)))
    effects[RTP], effects[HIT_RATE], effects[ODDS] = (
        total,
        paid.any(axis=0),
        -(odds**2) * (starts > 0),
    )
    effects[SHARE] = (starts * each - share * total) / (rtp or 1)
    effects[SD] = (total**2 + starts * later / (starts.mean() or 1) - 2 * rtp * total) / (
        2 * deviation or 1
    )
    if free is None:
        return [effects, effects]
    scale = (
        each * (1 - free[1].mean()) / (free[0].mean() or 1)
    )  # for what one spin leaves to the next
    worth = scale * free[0] + free[1] * each
    played = awarded.mean() / max(0.01, 1 - free[1].mean())
    more = np.zeros((5, len(worth)))
    more[RTP], more[SHARE] = played * worth, played * worth * (1 - share) / (rtp or 1)
    more[SD] = played * worth * (worth + 2 * rtp * share * odds) / (2 * deviation or 1)
    return [effects, more]


def _fitted(original: Original, effects: Floats, stops: Floats) -> tuple[Floats, Floats]:
    """Weighted least squares of the mean effect at each stop, on the symbols that it shows."""
    length, reel = len(original.strip), Reel.of(original)
    shown = np.zeros((length, len(original.symbols)))
    for stop in range(length):
        rows = [original.strip[(stop + row) % length] for row in range(original.rows)]
        for symbol in (
            cells := [reel.middle(original, stop)] if original.changes_weights else rows
        ):
            shown[stop, original.symbols.index(symbol)] += 1 / len(cells)
    counts = np.bincount(stops.astype(int), minlength=length)
    sums = np.array([np.bincount(stops.astype(int), it - it.mean(), length) for it in effects])
    inverse = np.linalg.inv(
        shown.T * counts @ shown + np.eye(shown.shape[1]) * 1e-3 * counts.mean()
    )
    slopes = sums @ shown @ inverse
    misfit = np.sum((sums - slopes @ shown.T * counts) ** 2 / np.maximum(counts, 1), axis=1)
    noise = np.maximum(effects.var(axis=1), misfit / max(1, length - shown.shape[1]))
    return slopes, np.multiply.outer(noise, inverse)
