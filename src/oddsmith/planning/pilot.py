"""Trials from the scout's search, weighted to stand for the whole game."""

import numpy as np

from oddsmith.model.interpreter import Interpreter
from oddsmith.model.inventory import Inventory
from oddsmith.model.places import Place
from oddsmith.scouting import chains
from oddsmith.scouting.chains import Goal
from oddsmith.scouting.probe import CAPACITY
from oddsmith.scouting.rounds import Rounds
from oddsmith.scouting.search import RAREST
from oddsmith.scouting.trials import Integers, Trials, joined
from oddsmith.stats.moments import Floats
from oddsmith.stats.tails import Tails

_A_SAMPLE, _PLAIN, _TARGETED = 600, 20_000, 4000  # trials
_MOST_DRAWS = 400_000  # in any of those
_MIXING, _MIXING_BUDGET = 3, 1.0  # steps for each draw; at most, in the probe's budgets


class Pilot:
    """Of a model's first output. Distances are from its median, as a scheme's weights are."""

    def __init__(self, interpreter: Interpreter, inventory: Inventory, seed: int) -> None:
        self._random, self._parts = np.random.default_rng(seed), list[Trials]()
        self.plain: Trials | None = None
        rounds = Rounds(interpreter, inventory, True, seed, on_sample=self._keep)
        self._probe, self.landmarks = rounds.probe, rounds.landmarks
        self.tails: Tails | None = rounds.findings().tails.get(0)
        self.lines: dict[Place | None, int] = self._probe.tags.sites
        self.steps = self._probe.steps_a_draw  # of the code, for each draw

    def _keep(self, trials: Trials, climbing: Goal | None) -> None:
        """Climbs to other outputs would stand for only a part of the trials with each outcome."""
        if self.plain is None:
            count = self._fitting(trials, _PLAIN)
            self.plain = trials.chosen(np.arange(min(count, trials.size))).copied()
            self.centre = float(np.median(trials.rows[0]))
        if climbing is None or climbing == RAREST or climbing.row == 0:
            wanted = trials.weights * np.abs(trials.rows[0] - self.centre)
            if wanted.any():
                count = self._fitting(trials, 10 * _A_SAMPLE) // (1 if not self._parts else 10) + 1
                self._parts.append(trials.chosen(self._drawn(wanted, count)).copied())

    def moments(self) -> Floats:
        """The mean distance, and the mean square, with the rare outcomes as the scout has them."""
        distances, chances = self._distribution()
        return np.array([chances @ np.abs(distances), chances @ distances**2])

    def variance(self) -> float:
        distances, chances = self._distribution()
        return float(chances @ distances**2 - (chances @ distances) ** 2)

    def targeted(self) -> Trials:
        """Trials that are about as many for each outcome as it has of the mean distance."""
        pool, (distances, chances) = joined(self._parts), self._distribution()
        own = pool.rows[0] - self.centre
        bands, members = np.unique(_band(own), return_inverse=True)
        nearest = np.abs(_band(distances)[:, None] - bands).argmin(axis=1)
        shares = np.bincount(nearest, chances * np.abs(distances), len(bands))
        # A band that holds little of the mean may still hold much of the variance.
        squares = np.bincount(nearest, chances * distances**2, len(bands))
        wanted = shares / shares.sum() + np.sqrt(squares) / np.sqrt(squares).sum()
        # A few lucky families may make up most of a band, and each would teach only its own path.
        _, families, sizes = np.unique(
            pool.origins * len(bands) + members, return_inverse=True, return_counts=True
        )
        each = sizes[families] ** -0.75
        each *= (wanted / np.bincount(members, each))[members]
        picked = self._drawn(each.astype(float), self._fitting(pool, _TARGETED))
        trials = self._mixed(pool.chosen(picked).copied())
        members = members[picked]
        each = shares[members] / np.bincount(members)[members]
        return trials._replace(weights=each / np.abs(trials.rows[0] - self.centre))

    def _mixed(self, trials: Trials) -> Trials:
        """The search's trials share most of their draws with others. Walk until they do not."""
        probe, bands = self._probe, _band(trials.rows[0] - self.centre)
        probe.limit = probe.spent + _MIXING_BUDGET

        def is_in_band(rows: Floats) -> np.ndarray:
            return (_band(np.nan_to_num(rows[0] - self.centre)) == bands) & ~np.isnan(rows[0])  # type: ignore[no-any-return]

        at_once = max(1, CAPACITY // 2 // (len(trials.tape) + 1))
        for _ in range(int(_MIXING * trials.rows[-1].mean() / at_once) + 1):
            steps = min(at_once, int(_MIXING * trials.rows[-1].mean()) + 10)
            trials = chains.walk(probe, trials, is_in_band, steps, self._random).last.copied()
        return trials

    def _distribution(self) -> tuple[Floats, Floats]:
        assert self.plain
        assert self.tails
        outcomes, (low, high) = self.plain.rows[0], self.tails
        common = outcomes[(outcomes >= -low.values[0]) & (outcomes <= high.values[0])]
        rare = np.array([*(-each for each in low.values[1:]), *high.values[1:]])
        chances = np.array([*low.chances[1:], *high.chances[1:]])
        even = np.full(len(common), max(1 - chances.sum(), 0) / max(len(common), 1))
        return np.append(common, rare) - self.centre, np.append(even, chances)

    def _fitting(self, trials: Trials, most: int) -> int:
        return min(most, int(_MOST_DRAWS / (trials.rows[-1].mean() + 1)) + 1)

    def _drawn(self, weights: Floats, count: int) -> Integers:
        running = np.cumsum(weights)
        points = (np.arange(count) + self._random.random()) / count * running[-1]
        return np.array(np.searchsorted(running[:-1], points), np.int64)


def _band(distances: Floats) -> Integers:
    """Distances of one sign that are within an octave have one band."""
    return np.array(np.sign(distances) * (np.frexp(distances)[1] + 2000), np.int64)
