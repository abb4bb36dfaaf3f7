"""Searches a model in rounds, until its rare prizes are found and their chances are known."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from oddsmith.model.interpreter import Interpreter
from oddsmith.model.inventory import Inventory
from oddsmith.model.places import Place
from oddsmith.simulation.scouting.findings import Findings, Reading
from oddsmith.simulation.scouting.guided_search import GuidedSearch
from oddsmith.simulation.scouting.landmarks import Landmarks
from oddsmith.simulation.scouting.prizes.coverage import Coverage, Doubt, Survey
from oddsmith.simulation.scouting.prizes.flow import read_prizes
from oddsmith.simulation.scouting.prizes.values import Figure
from oddsmith.simulation.scouting.probe import Probe, SpotCheck
from oddsmith.simulation.scouting.search import RAREST, Aim, OnSample
from oddsmith.simulation.scouting.subset_simulation import Goal
from oddsmith.simulation.scouting.tail_estimator import LeastHits
from oddsmith.simulation.scouting.weighted_trials import Trials, joined
from oddsmith.stats.tails import Tail, Unreached

# Both are by whether the search is compiled, and `verification.scouting` tests them. The noise of a
# chance is the standard deviation of its logarithm.
_LEAST_NOISE = {True: 0.25, False: 0.6}
_LEAST_HITS = {True: LeastHits(0.9, 1.2, 4), False: LeastHits(6, 6, 6)}
# Each round's budget, and the noise below which a tail needs no further round.
_ROUNDS = ((0.3, 0.2), (0.7, 0.3), (1.0, 0.0))
_APPROACH = 1.0  # the budget for guided climbs, if a prize needs them
_DESCENT = 0.3  # the budget for descents from rare prizes
_FIRST_OUTPUT = 3.0  # the first output's share of a round, where each other goal has 1
_RARE = 1e-4  # an outcome with a smaller chance counts as a rare prize
_DEEP = 1e-8  # later rounds do not climb toward paths that are rarer than this
# A prize in doubt counts as reached unless it is more than so many times the greatest outcome.
_SHOWN = {Doubt.LIKELY: 30, Doubt.UNSURE: 2}
_ENOUGH = 0.85  # a later round climbs past this much of the rare prizes' share of the mean


class Rounds:
    """The whole search of a game that is too large to enumerate. Constructing it runs it.

    There are up to three rounds. After each, the code is read for prizes that no trial reached, and
    the next round aims at the tails that still lack a prize or are poorly measured. A prize with
    no near misses is approached after the first round, by way of the comparisons that guard it.
    """

    def __init__(
        self,
        interpreter: Interpreter,
        inventory: Inventory,
        is_compiled: bool,
        seed: int,
        centres: Sequence[float] = (),
        on_sample: OnSample = lambda trials, goal: None,
    ) -> None:
        assert interpreter.outputs
        self._interpreter, self._centres, self._on_sample = interpreter, centres, on_sample
        self._trouble: str | None = None
        self._survey, self._coverage, self._is_read = Survey(), Coverage(), True
        self._written = self._read(None)
        self.probe = Probe(interpreter, inventory, is_compiled, self._survey.numbers, centres)
        self.landmarks = Landmarks(inventory)
        self._search = GuidedSearch(self.probe, self.landmarks, seed, self._keep_extremes)
        self._extremes: list[Trials] = []
        self._unreached: dict[Goal, Unreached] = {}
        self._output_of = {
            row: row for row in interpreter.number_rows if row < len(interpreter.outputs.columns)
        }
        self._output_of |= {interpreter.width + at: at for at in range(len(centres))}
        self._has_approached = False
        self._play()
        if self._search.descend(_DESCENT) and not self._has_approached:
            self._approach()

    def findings(self) -> Findings:
        ends = {goal: self._tail(goal) for goal in self._search.estimators}
        return Findings(
            tails={row: (ends[Goal(row, -1)], ends[Goal(row, 1)]) for row, _ in ends},
            trouble=self.probe.tracer.trouble or self._trouble,
            seen=frozenset(self.probe.draws),
            draws=self._search.draws,
            reading=Reading(self._survey, self._coverage, self._output_of)
            if self._is_read
            else None,
        )

    def spot_check(self) -> SpotCheck | None:
        return SpotCheck(joined(self._extremes), self.probe.tags.sites) if self._extremes else None

    def _play(self) -> None:
        shares = {
            Goal(row, sign): 1.0 if output > min(self._output_of) else _FIRST_OUTPUT
            for row, output in self._output_of.items()
            for sign in (1, -1)
        }
        aims = {goal: Aim(share) for goal, share in (shares | {RAREST: 1.0}).items()}
        for at, (budget, noise) in enumerate(_ROUNDS):
            self._search.round(aims, budget)
            if not self._search.estimators:
                return
            self._unreached = self._find_unreached()
            if at == 0 and any(map(self._lacks_near_misses, shares)):
                self._approach()
            wanted = {goal: self._next_aim(goal, share, noise) for goal, share in shares.items()}
            if not (aims := {goal: aim for goal, aim in wanted.items() if aim}):
                return
            if any(each.patience for each in aims.values()):
                aims[RAREST] = Aim(_FIRST_OUTPUT, self._search.level_at(RAREST, _DEEP))

    def _approach(self) -> None:
        self._search.approach(_APPROACH)
        self._unreached, self._has_approached = self._find_unreached(), True

    def _lacks_near_misses(self, goal: Goal) -> bool:
        """Whether a tail has a prize to which its own outcomes do not lead."""
        written = self._greatest(self._written[self._output_of[goal.row]], goal)
        prize = written.outcome if written else -math.inf
        return goal in self._unreached or self._search.estimators[goal].has_stray_prize(prize)

    def _next_aim(self, goal: Goal, share: float, noise: float) -> Aim | None:
        """The next round's aim for a goal, or None if its tail is known well enough.

        A tail needs another climb if a prize is missing, or if its rare outcomes matter and their
        chances are noisy.
        """
        if goal in self._unreached:
            return Aim(share, patience=1)
        tail = self._search.estimators[goal].tail(0)
        if (prize := self._least_cut(goal)) > tail.values[0]:
            return Aim(share, prize, patience=1)
        values, usual = np.array(tail.values), goal.sign * self._search.medians[goal.row]
        rare = values[np.argmax(tail.at_least(np.append(values[1:], math.inf)) < _RARE)]
        parts = np.array(tail.chances) * np.maximum(values - rare, 0)
        most = parts @ np.exp(2 * np.array(tail.log_errors))  # a noisy chance may be far too low
        if most <= _RARE * (rare - usual) or np.average(tail.log_errors, weights=parts) < noise:
            return None
        return Aim(share, float(values[np.argmax(np.cumsum(parts) >= _ENOUGH * parts.sum())]))

    def _tail(self, goal: Goal) -> Tail:
        tail = self._search.estimators[goal].tail(_LEAST_NOISE[self.probe.is_compiled])
        return replace(tail, unreached=self._unreached.get(goal), least_cut=self._least_cut(goal))

    def _keep_extremes(self, trials: Trials, goal: Goal | None) -> None:
        ends = np.array([trials.rows[0].argmin(), trials.rows[0].argmax()])
        self._extremes.append(trials.chosen(ends).copied())
        self._on_sample(trials, goal)

    def _read(self, coverage: Coverage | None) -> list[list[Figure]]:
        model, outputs = self._interpreter.model, self._interpreter.outputs
        assert outputs
        try:
            return read_prizes(model, outputs, self._survey, coverage)
        except Exception as error:  # the search is still valid, so do not fail the run
            self._trouble = f"oddsmith could not read the code ({error!r:.80}). Please report it."
            self._is_read = False
            unknown = [Figure(it, Doubt.UNREACHED, model.place) for it in (-math.inf, math.inf)]
            return [unknown] * len(outputs.columns)

    def _find_unreached(self) -> dict[Goal, Unreached]:
        estimators, coverage = self._search.estimators, self.probe.coverage()
        for goal, estimator in estimators.items():
            coverage.used.update(goal.sign * each for each in estimator.outcomes)
        figures, self._coverage = self._read(coverage), coverage
        found = {
            goal: self._greatest(
                [it for it in figures[self._output_of[goal.row]] if it.doubt], goal
            )
            for goal in estimators
            if goal.row in self._output_of
        }
        return {goal: each for goal, each in found.items() if each}

    def _least_cut(self, goal: Goal) -> float:
        """The greatest prize that was reached, but too seldom to tell its chance."""
        if goal.row not in self._output_of:
            return -math.inf
        own = Goal(self._output_of[goal.row], goal.sign)
        written = self._greatest(self._written[own.row], own)
        prize, hits = written.outcome if written else -math.inf, _LEAST_HITS[self.probe.is_compiled]
        estimators = self._search.estimators
        unmeasured = estimators[own].unmeasured(prize, hits)
        if goal != own and estimators[own].has_known_way_to(unmeasured):
            # A lucky hit raised the doubt. If it came by a way that the scheme does not favour, its
            # weighted outcome stands out too.
            return estimators[goal].unmeasured(-math.inf, hits)
        return self._at_most_weight(unmeasured, goal)

    def _greatest(self, figures: list[Figure], goal: Goal) -> Unreached | None:
        """The greatest of these prizes that the search has not accounted for, if there is one.

        A prize is taken to be added to the median outcome, which may be a bankroll.
        """
        output, sign = self._output_of[goal.row], goal.sign
        estimator = self._search.estimators[Goal(output, sign)]
        usual = sign * self._search.medians[output]
        top = max(estimator.greatest, estimator.greatest - usual)
        prizes = [
            (size, _named(each.place))
            for each in figures
            if (size := sign * each.value) > top * _SHOWN.get(each.doubt, 0)
            and usual + size > estimator.start
        ]
        if not prizes:
            return None
        size, place = max(prizes)
        known = max((each for each, _ in prizes if each < math.inf), default=-math.inf)
        outcome = float(self._at_most_weight(usual + known, goal))
        return Unreached(place, float(size) if size < math.inf else None, outcome)

    def _at_most_weight(self, outcome: float, goal: Goal) -> float:
        """For a weighted row, the outcome at the greatest weight. Otherwise, the outcome."""
        output, scheme = self._output_of[goal.row], self._interpreter.scheme
        if goal.row == output or not (scheme and scheme.max_weight):
            return outcome
        centre = goal.sign * self._centres[output]
        return centre + (outcome - centre) * scheme.max_weight


def _named(place: Place | None) -> str:
    """A line of oddsmith's own code for slots would mean nothing to the user."""
    is_ours = place and Path(place.file).is_relative_to(Path(__file__).parents[2])
    return "An entry of the slot's tables" if is_ours else str(place)
