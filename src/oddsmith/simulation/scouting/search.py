"""The search for rare outcomes: plain trials, then climbs to each extreme, then forced draws."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsmith.simulation.scouting import subset_simulation
from oddsmith.simulation.scouting.descents import Ladder, Rung
from oddsmith.simulation.scouting.findings import TAIL
from oddsmith.simulation.scouting.forcing import Site, forced, new_sites
from oddsmith.simulation.scouting.landmarks import Landmarks
from oddsmith.simulation.scouting.probe import CAPACITY, Probe
from oddsmith.simulation.scouting.subset_simulation import Goal
from oddsmith.simulation.scouting.tail_estimator import NEGLIGIBLE, Exceedances, TailEstimator
from oddsmith.simulation.scouting.weighted_trials import Trials, joined
from oddsmith.stats.moments import Floats

# The goal of raising a trial's surprisal. Long streaks and rare values are often near misses of a
# prize, even where they pay nothing themselves.
RAREST = Goal(-2, 1)
NEAREST = RAREST  # in a guided climb, that row has a margin instead (see `guided_search`)
_PLAIN = 0.15  # of a round's budget
_CLIMBS = 0.8  # of what is then left, if there are draws to force
_LEVELS = 12  # that a climb's budget is divided among
_MOST_NUMBERS = 4_000_000  # in the rows of a sample
_LONG = 30  # draws
_MOST_CLIMBS = 10
_SEEDS = 2000  # kept for a climb that is to come

OnSample = Callable[[Trials, Goal | None], None]  # the goal is None outside a main climb


class Aim(NamedTuple):
    """How a round is to pursue one goal."""

    share: float  # of a round's budget, relative to the other goals
    enough: float = math.inf  # a level past which an earlier round knows the tail well enough
    patience: int = 0  # further tries at a level above which nothing turns up


class Climb(NamedTuple):
    """A run of subset simulation at one level. `seeds` are trials at or above that level."""

    goal: Goal
    level: float
    seeds: Trials
    is_follow_up: bool = False  # starts from a chosen sample, so it covers only part of the game
    is_guarded: bool = False  # keeps to the trials that pass the comparison that is aimed at
    is_stray: bool = False  # aims at rarity, or follows up what such a climb met

    def allows(self, rows: Floats) -> NDArray[np.bool_]:
        is_high = self.goal.reaches(self.level, rows)
        return is_high & NEAREST.reaches(0, rows) if self.is_guarded else is_high


class Search:
    """Plays rounds of the search. `estimators` has the estimate of each tail of each row."""

    def __init__(self, probe: Probe, landmarks: Landmarks, seed: int, on_sample: OnSample) -> None:
        self._probe, self._landmarks, self._on_sample = probe, landmarks, on_sample
        self._random = np.random.default_rng(seed)
        self.estimators: dict[Goal, TailEstimator] = {}
        self.medians: list[float] = []  # of each row
        self.draws = math.inf  # in an average trial
        self._aims: Mapping[Goal, Aim] = {}
        self._reach = -1  # `probe.reach` when new sites were last looked for
        self._known_sites: set[int] = set()
        self._sites: deque[Site] = deque()
        self._levels: dict[Goal, dict[float, float]] = {}  # each first climb's level -> chance
        self._follow_ups: dict[Goal, Climb] = {}  # climbs to come, from surprising samples
        self._ladders: dict[Goal, Ladder] = {}

    def round(self, aims: Mapping[Goal, Aim], budget: float) -> None:
        """Play one round, which spends up to `budget` of the probe's work."""
        probe, self._aims = self._probe, aims
        end = probe.limit = probe.spent + budget
        if not (plain := self._plain(budget * _PLAIN)):
            return
        climbs = self._start_climbs(plain, budget)
        shares = [aims[each.goal].share for each in climbs]
        last = probe.spent + (end - probe.spent) * (_CLIMBS if self._sites else 1)
        for at, climb in enumerate(climbs):
            self._climb(climb, (last - probe.spent) * shares[at] / sum(shares[at:]))
        self._follow_leads(end)

    def _follow_leads(self, end: float) -> None:
        while (self._sites or self._follow_ups) and (left := end - self._probe.spent) > 0:
            if self._follow_ups:
                self._climb(self._follow_ups.pop(next(iter(self._follow_ups))), left / 2)
            else:
                self._force(self._sites.popleft(), left / (len(self._sites) + 2))

    def descend(self, budget: float) -> bool:
        """Check the rare prizes by descents. Returns whether the climbs missed most of one."""
        doubts = [(goal, it) for goal in self._ladders for it in self.estimators[goal].doubtful()]
        is_missed, share = False, budget / max(len(doubts), 1)
        for goal, prize in doubts:
            weights = self._ladders[goal].hit_weights(prize, self._probe, share, self._random)
            if weights is not None:
                is_missed |= self.estimators[goal].allow_for_missed_ways(prize, weights)
        return is_missed

    def level_at(self, goal: Goal, chance: float) -> float:
        """The lowest level of the goal's first climb whose chance was below `chance`."""
        levels = self._levels.get(goal, {}).items()
        return next((level for level, each in levels if each < chance), math.inf)

    def _plain(self, budget: float) -> Trials | None:
        probe, parts, count = self._probe, list[Trials](), 4
        end, played = probe.spent + budget, 0
        probe.load(probe.tape[:0])
        while count > played // 20 and probe.spent < end:
            played += count
            orders, origins = (
                subset_simulation.new_orders(self._random, count),
                probe.trials + np.arange(count),
            )
            if part := probe.trials_of(orders, np.ones(count), origins):
                parts.append(part)
                draws = (CAPACITY - probe.room) / played + 1
                fitting = (
                    (probe.room - CAPACITY // 4) / draws,
                    _MOST_NUMBERS / len(part.rows) - played,
                )
                count = int(min(8 * played, probe.affordable(end - probe.spent, part), *fitting))
        return _shared(joined(parts), played) if parts else None

    def _start_climbs(self, plain: Trials, budget: float) -> list[Climb]:
        if is_first := not self.estimators:
            self._open(plain)
        aims = self._aims
        ranked = sorted(aims, key=lambda goal: (-aims[goal].share, -_skew(goal.scores(plain.rows))))
        firsts = filter(None, (self._first_climb(plain, goal) for goal in ranked))
        climbs = {each.goal: each for each in islice(firsts, _MOST_CLIMBS)}
        total = sum(aims[goal].share for goal in climbs)
        for goal, exceedances in self._exceedances_by_goal(plain).items():
            if goal in climbs:
                self.estimators[goal].start_climb(exceedances, budget * aims[goal].share / total)
                self._ladders.setdefault(goal, Ladder(goal)).start_climb(plain)
            elif is_first:  # plain trials alone, which any later climb outweighs
                self.estimators[goal].start_climb(exceedances, budget / 1000)
            else:
                self.estimators[goal].add_bound(exceedances)
        self._explore(plain, None)
        return [*climbs.values()]

    def _first_climb(self, plain: Trials, goal: Goal) -> Climb | None:
        scores = goal.scores(plain.rows)
        if (scores == scores.max()).mean() > TAIL:  # the top score is common, so no climb is needed
            return None
        return self._climb_from(plain, goal, subset_simulation.next_level(plain, goal))

    def _climb_from(self, trials: Trials, goal: Goal, level: float) -> Climb:
        above = trials.chosen(goal.scores(trials.rows) >= level)
        count = min(_SEEDS, int(CAPACITY / 16 / (above.rows[-1].mean() + 1)) + 1)
        seeds = subset_simulation.resampled(above, goal, count, self._random)
        return Climb(goal, level, seeds, is_stray=goal == RAREST)

    def _climb(self, climb: Climb, budget: float, aim: Aim | None = None) -> Climb:
        """Climb level by level, until the budget is spent or no higher score turns up.

        A second climb knows from the first how many levels lie ahead, and divides its budget among
        them. Returns the last level.
        """
        probe, goal, end = self._probe, climb.goal, self._probe.spent + budget
        _, enough, patience = aim or (Aim(0) if climb.is_follow_up else self._aims[goal])
        earlier, levels = {} if climb.is_follow_up else self._levels.get(goal, {}), {}
        while probe.spent < end and climb.seeds.weights.sum() > NEGLIGIBLE and climb.level < enough:
            ahead = sum(climb.level < each < enough for each in earlier) + 1 + patience
            share = (end - probe.spent) / (ahead + 0.2) if earlier else budget / _LEVELS
            levels[climb.level] = climb.seeds.weights.sum()
            if not (following := self._level(climb, min(share, end - probe.spent))):
                break
            if following.level == climb.level and (patience := patience - 1) < 0:
                break
            climb = following
        if not climb.is_follow_up:
            self._levels.setdefault(goal, levels)
        if not climb.is_follow_up and goal in self.estimators:
            self.estimators[goal].end_climb(climb.level)
        return climb

    def _level(self, climb: Climb, budget: float) -> Climb | None:
        """Run the Markov chains at one level. Returns the next level, or None if out of budget.

        The chains run in several batches if their draws would not fit on one tape.
        """
        probe, goal, seeds = self._probe, climb.goal, climb.seeds
        draws, visits = seeds.rows[-1].mean() + 1, probe.affordable(budget, seeds)
        walks = math.ceil(visits / min(CAPACITY / 3 / draws, _MOST_NUMBERS / 16 / len(seeds.rows)))
        steps = int(min(max(2 * draws, 20), 80, 2 * math.sqrt(visits / max(walks, 1))))
        if steps < 4:
            return None
        level, above, all_visits = math.nan, list[Trials](), []
        chains = int(visits / walks / steps) + 1
        for _ in range(walks):
            starts = subset_simulation.resampled(seeds, goal, chains, self._random)
            visited, refused, _ = subset_simulation.walk(
                probe, starts, climb.allows, steps, self._random
            )
            level = level if above else subset_simulation.next_level(visited, goal)
            above.append(visited.chosen(goal.scores(visited.rows) >= level).copied())
            all_visits.append(visited)
            self._bound(visited, climb.is_stray, but=goal)
            self._bound(refused, climb.is_stray)
            self._explore(visited, None if climb.is_follow_up else goal)
        if estimator := self.estimators.get(goal):
            exceedances = self._exceedances(_shared(joined(all_visits), walks), goal)
            if climb.is_follow_up and not climb.is_guarded:
                estimator.add_bound(exceedances, is_stray=climb.is_stray)
            else:
                estimator.add_level(climb.level, exceedances, climb.is_guarded)
                estimator.is_irregular |= bool(draws > _LONG and seeds.rows[-1].std() > draws / 3)
        following = self._climb_from(_shared(joined(above), walks), goal, level).seeds
        if estimator and not climb.is_follow_up:
            rung = Rung(climb.level, seeds.weights.sum() / chains / walks, steps)
            self._ladders[goal].add_level(rung, following)
        return climb._replace(level=level, seeds=following)

    def _force(self, site: Site, budget: float) -> None:
        most = self._probe.affordable(budget, site.parents)
        if trials := forced(self._probe, site, self._landmarks, most, self._random):
            self._bound(trials, False, worth=4)  # a forced hit is not luck, so it is trusted more
            self._explore(trials, None)

    def _exceedances(self, trials: Trials, goal: Goal) -> Exceedances:
        self._probe.charge_calls(2)
        chances = self._probe.chances(trials, goal.row)
        return self.estimators[goal].exceedances(goal.scores(trials.rows), chances, trials.origins)

    def _exceedances_by_goal(
        self, trials: Trials, but: Goal | None = None
    ) -> dict[Goal, Exceedances]:
        return {goal: self._exceedances(trials, goal) for goal in self.estimators if goal != but}

    def _bound(
        self, trials: Trials, is_stray: bool, but: Goal | None = None, worth: float = 1
    ) -> None:
        """Use a sample as a lower bound on the tails that it was not aimed at.

        Where it shows far more than the estimate so far, queue a follow-up climb.
        """
        for goal, exceedances in self._exceedances_by_goal(trials, but).items():
            surprise = (
                self.estimators[goal].add_bound(exceedances, worth, is_stray)
                if exceedances.chances[0]
                else None
            )
            if surprise is not None and goal in self._aims and goal not in self._follow_ups:
                self._follow_ups[goal] = self._climb_from(trials, goal, surprise)._replace(
                    is_follow_up=True, is_stray=is_stray
                )

    def _explore(self, trials: Trials, climbing: Goal | None) -> None:
        """Queue any new sites for forcing, and pass the sample to `on_sample`."""
        if self._probe.reach > self._reach:
            self._sites += new_sites(self._probe, trials, self._known_sites, self._random)
        self._reach = self._probe.reach
        self._on_sample(trials, climbing)

    def _open(self, plain: Trials) -> None:
        """Start an estimator for each tail, from the first plain trials."""
        self.draws = float(plain.rows[-1].mean())
        for row, outcomes in enumerate(plain.rows[:-2]):
            low, median, high = np.quantile(outcomes, (TAIL, 0.5, 1 - TAIL), method="nearest")
            self.medians.append(float(median))
            self.estimators[Goal(row, 1)] = TailEstimator(float(high))
            self.estimators[Goal(row, -1)] = TailEstimator(float(-low))


def _shared(trials: Trials, count: int) -> Trials:
    return trials._replace(weights=trials.weights / count)


def _skew(scores: Floats) -> float:
    """How far the greatest score stands out, in standard deviations."""
    return float((scores.max() - scores.mean()) / (scores.std() or 1))
