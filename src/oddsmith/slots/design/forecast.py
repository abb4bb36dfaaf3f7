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
from oddsmith.slots.design.reels import Move, Reel
from oddsmith.slots.play.game import spin_model, stops_model
from oddsmith.slots.rules.definition import Mode, Rules
from oddsmith.stats.moments import Floats

_SPINS = 1_500_000
_MISFIT = 0.05  # of a forecast change, which a linear model may miss by
_VAGUE = 30  # the first slopes' standard deviation where nothing is known, in the figure's own size


class Forecast:
    """A slope for each figure and each symbol of each reel, with their covariances."""

    def __init__(self, rules: Rules, reels: Sequence[Reel], figures: Floats, seed: int) -> None:
        """Strips get their first slopes from spins. Those of single cells are left to be learnt."""
        starts = np.cumsum([0, *(len(each.original.symbols) for each in reels)])
        self._spans = [slice(*ends) for ends in pairwise(starts)]
        self.slopes = np.zeros((len(figures), starts[-1]))
        self._covariances = np.multiply.outer((_VAGUE * figures) ** 2, np.eye(starts[-1]))
        modes = [rules.paid, *(mode for mode, _ in rules.free_modes[: not rules.play_free_spins])]
        outcomes, stops = zip(
            *(_played(rules, it, seed + at) for at, it in enumerate(modes)), strict=True
        )
        effects = _effects(figures, bool(rules.free), *outcomes)
        for reel, span in zip(reels, self._spans, strict=True):
            places = [
                (side, at)
                for side, at in reel.original.places
                if side < len(modes) and len(stops[side])
            ]
            if fits := [_fitted(reel, effects[side], stops[side][at]) for side, at in places]:
                self.slopes[:, span] = sum(slopes for slopes, _ in fits)
                self._covariances[:, span, span] = sum(covariances for _, covariances in fits)

    def shares(self, reels: Sequence[Reel]) -> Floats:
        """Each symbol's share of each reel."""
        return np.array(
            [
                it.totals[symbol] / it.totals.total()
                for it in reels
                for symbol in it.original.symbols
            ]
        )

    def steps(self, reels: Sequence[Reel], moves: Sequence[tuple[int, Move]]) -> Floats:
        """What each move, on the reel of that index, does to the shares."""
        shares, steps = self.shares(reels), np.zeros((len(moves), self.slopes.shape[1]))
        for step, (at, move) in zip(steps, moves, strict=True):
            span, added = self._spans[at], sum(move.steps.values())
            for symbol, amount in move.steps.items():
                step[span.start + reels[at].original.symbols.index(symbol)] = amount
            step[span] = (step[span] - added * shares[span]) / max(
                1, reels[at].totals.total() + added
            )
        return steps

    def doubts(self, steps: Floats) -> Floats:
        """The standard deviation of each step's forecast for each figure."""
        return np.asarray(np.sqrt(abs(np.sum(steps @ self._covariances * steps, axis=2))).T)

    def learn(self, step: Floats, change: Floats, errors: Floats) -> None:
        """Take in the `change` of the figures that a `step` in the shares was measured to make."""
        for at in np.flatnonzero(~np.isnan(change)):
            spread = self._covariances[at] @ step
            misfit = _MISFIT / 3 * np.linalg.norm(self.slopes[at] * step)
            if (variance := step @ spread + errors[at] ** 2 / 2 + misfit**2) > 0:
                self.slopes[at] += spread * (change[at] - self.slopes[at] @ step) / variance
                self._covariances[at] -= np.outer(spread, spread) / variance

    def loosen(self) -> None:
        """The slopes drift as the reels change."""
        diagonal = np.arange(self.slopes.shape[1])
        self._covariances[:, diagonal, diagonal] += (_MISFIT / 2 * self.slopes) ** 2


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
    figures: Floats, has_free_spins: bool, paid: Floats, free: Floats | None = None
) -> list[Floats]:
    """What each paid spin, and each free one, adds to each figure, to the first order."""
    rtp, share, deviation, odds = *figures[[RTP, SHARE, SD]], np.exp(figures[ODDS])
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
        -odds * (starts > 0),
    )
    effects[SHARE] = (starts * each - share * total) / (rtp or 1)
    effects[SD] = (total**2 + starts * later / (starts.mean() or 1) - 2 * rtp * total) / (
        2 * deviation or 1
    )
    if free is None:
        return [effects]
    scale = (
        each * (1 - free[1].mean()) / (free[0].mean() or 1)
    )  # for what one spin leaves to the next
    worth = scale * free[0] + free[1] * each
    played = awarded.mean() / max(0.01, 1 - free[1].mean())
    more = np.zeros((5, len(worth)))
    more[RTP], more[SHARE] = played * worth, played * worth * (1 - share) / (rtp or 1)
    more[SD] = played * worth * (worth + 2 * rtp * share * odds) / (2 * deviation or 1)
    return [effects, more]


def _fitted(reel: Reel, effects: Floats, stops: Floats) -> tuple[Floats, Floats]:
    """Weighted least squares of the mean effect at each stop, on the symbols that it shows."""
    length, original = len(reel.strip), reel.original
    shown = np.zeros((length, len(original.symbols)))
    for stop in range(length):
        for symbol in (cells := reel.shown(stop)):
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
