"""Trials from the scout's search, weighted to stand for the whole game."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import cached_property

import numpy as np

from oddsmith.compiler.player import Player
from oddsmith.model.drawing.scheme import Scheme
from oddsmith.model.interpreter import Interpreter
from oddsmith.model.inventory import Inventory
from oddsmith.model.places import Place
from oddsmith.simulation.scouting import scout, subset_simulation
from oddsmith.simulation.scouting.landmarks import Landmarks
from oddsmith.simulation.scouting.probe import CAPACITY, Probe
from oddsmith.simulation.scouting.rounds import Rounds
from oddsmith.simulation.scouting.search import RAREST
from oddsmith.simulation.scouting.subset_simulation import Goal
from oddsmith.simulation.scouting.weighted_trials import Integers, Trials, joined
from oddsmith.simulation.units import FAR_TRIAL
from oddsmith.stats.moments import Floats
from oddsmith.stats.tails import rare_outcomes

_PER_SAMPLE, _PLAIN, _TARGETED = 600, 20_000, 4000  # trials
_MOST_DRAWS = 400_000  # in any one of those sets of trials
_PLAIN_BUDGET = 0.5
_MIXING = 3  # steps of a Markov chain for each draw of a trial
_MIXING_BUDGET = 1.0  # the most work for those steps, in the probe's budgets


class Pilot:
    """Pilot trials of a model's first output, from which each method's gain is predicted.

    A distance is an outcome minus `centre`, the median, since a scheme's weights apply to that.
    """

    def __init__(self, interpreter: Interpreter, inventory: Inventory) -> None:
        self._interpreter, self._inventory = interpreter, inventory
        self._random, self._parts = np.random.default_rng(scout.SEED), list[Trials]()
        program = None
        with suppress(Exception):  # if compiling fails for any reason, interpret
            program = Player(interpreter, inventory).program
        findings = scout.scout(interpreter, inventory, program)
        self.tails, self.landmarks = findings.tails.get(0), Landmarks(inventory)
        self._probe = probe = Probe(interpreter, inventory, program is not None)
        probe.limit, self.is_compiled = _PLAIN_BUDGET, probe.is_compiled
        count = min(_PLAIN, int(_MOST_DRAWS / (findings.draws + 1)) + 1)
        orders = subset_simulation.new_orders(self._random, count)
        plain = probe.trials_of(orders, np.ones(count), np.arange(count)) if self.tails else None
        self.plain = plain and plain.copied()
        self.centre = float(np.median(plain.rows[0])) if plain else 0.0
        self.steps = probe.steps_per_draw  # of the code, for each draw

    @property
    def lines(self) -> dict[Place | None, int]:
        """The number that stands for each line in the tags of the latest trials."""
        return self._probe.tags.sites

    def _keep(self, trials: Trials, climbing: Goal | None) -> None:
        """Keep some trials from a sample of the search.

        Climbs toward other outputs are skipped, as they would misrepresent the first output's
        trials.
        """
        if climbing is None or climbing == RAREST or climbing.row == 0:
            wanted = trials.weights * np.abs(trials.rows[0] - self.centre)
            if wanted.any():
                count = (
                    self._fitting(trials, 10 * _PER_SAMPLE) // (1 if not self._parts else 10) + 1
                )
                self._parts.append(
                    trials.chosen(
                        subset_simulation.systematic(wanted, count, self._random)
                    ).copied()
                )

    def moments(self) -> Floats:
        """The mean absolute distance and the mean squared distance, with the scout's tails."""
        distances, chances = self._distribution()
        return np.array([chances @ np.abs(distances), chances @ distances**2])

    def variance(self) -> float:
        distances, chances = self._distribution()
        return float(chances @ distances**2 - (chances @ distances) ** 2)

    @cached_property
    def targeted(self) -> Trials | None:
        """Trials in which each outcome appears roughly in proportion to its share of the mean.

        The scout's findings hold no trials, so this repeats the search.
        """
        search = self._interpreter, self._inventory, self.is_compiled, scout.SEED
        self._probe = Rounds(*search, on_sample=self._keep).probe
        if not self._parts:
            return None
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
        picked = subset_simulation.systematic(
            each.astype(float), self._fitting(pool, _TARGETED), self._random
        )
        members = members[picked]

        def is_in_band(rows: Floats) -> np.ndarray:
            distances = rows[0] - self.centre
            return (_band(np.nan_to_num(distances)) == bands[members]) & ~np.isnan(distances)  # type: ignore[no-any-return]

        trials = self.mixed(pool.chosen(picked), is_in_band)
        each = shares[members] / np.bincount(members)[members]
        return trials._replace(weights=each / np.abs(trials.rows[0] - self.centre))

    def played(self, scheme: Scheme, count: int) -> Floats | None:
        """The rows of compiled trials under a scheme, or None if any needs the interpreter."""
        interpreter = copy(self._interpreter)
        interpreter.seed, interpreter.scheme, interpreter.bounds = scout.SEED, scheme, {}
        rows = np.empty((interpreter.width, count))
        exits = Player(interpreter, self._inventory).play(FAR_TRIAL, rows)
        return None if next(exits, None) else rows

    def mixed(self, trials: Trials, is_allowed: Callable[[Floats], np.ndarray]) -> Trials:
        """Decorrelate the trials, which share most of their draws, by running Markov chains."""
        probe, trials = self._probe, trials.copied()
        probe.limit = probe.spent + _MIXING_BUDGET
        at_once = max(1, CAPACITY // 2 // (len(trials.tape) + 1))
        for _ in range(int(_MIXING * trials.rows[-1].mean() / at_once) + 1):
            steps = min(at_once, int(_MIXING * trials.rows[-1].mean()) + 10)
            trials = subset_simulation.walk(
                probe, trials, is_allowed, steps, self._random
            ).last.copied()
        return trials

    def _distribution(self) -> tuple[Floats, Floats]:
        assert self.plain
        assert self.tails
        outcomes, (low, high) = self.plain.rows[0], self.tails
        common = outcomes[(outcomes >= -low.values[0]) & (outcomes <= high.values[0])]
        rare, chances = rare_outcomes(self.tails)
        even = np.full(len(common), max(1 - chances.sum(), 0) / max(len(common), 1))
        return np.append(common, rare) - self.centre, np.append(even, chances)

    def _fitting(self, trials: Trials, most: int) -> int:
        return min(most, int(_MOST_DRAWS / (trials.rows[-1].mean() + 1)) + 1)


def _band(distances: Floats) -> Integers:
    """The band of each distance. Distances share a band if they have the same sign and octave."""
    return np.array(np.sign(distances) * (np.frexp(distances)[1] + 2000), np.int64)
