"""Importance sampling toward a large game's extremes.

Each tactic forces some draws, and weights the trial by how likely its path really is. A jackpot
then shows with its true share of the mean, and a retrigger forced fifty times with next to none.
"""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from oddsmith.model.rng import SeededSource
from oddsmith.model.scheme import calling_frame
from oddsmith.random.streams import stream_key
from oddsmith.random.variates import UNITS
from oddsmith.sampling.discrete import Discrete
from oddsmith.scouting.expedition import DRAWS_A_TRIAL, SEED, Expedition
from oddsmith.scouting.findings import Scouted
from oddsmith.scouting.landmarks import Landmarks

_FORCING = 0.9
_MOST_TACTICS, _MOST_IMITATED = 20, 4
_NEGLIGIBLE = 1e-15

Site = tuple[Hashable, int]  # a line that draws, and roughly what it draws from


class _Options(NamedTuple):
    """The stretches that a draw's values fall into. Forcing visits each equally often."""

    stretches: int
    visit: Callable[[int], int]  # a value in this stretch
    width: Callable[[int], int]  # the number of values in the stretch of this value


@dataclass
class _Tactic:
    """Which draws to force, and where to. By default: nowhere."""

    focus: frozenset[Site] | None = frozenset()  # None for every site
    end: int | None = None  # 0 or -1 to force every draw to that end of its range
    script: list[tuple[Site, int]] | None = None  # or to the values of another trial
    echo: bool = False  # or to the value of the draw before, which makes several of a kind
    played: int = 0
    turns: Counter[Site] = field(default_factory=Counter)
    rows: list[list[float]] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)


class _Guide:
    """The source of one guided trial."""

    def __init__(self, scout: "_Scout", tactic: _Tactic, number: int) -> None:
        self._scout, self._tactic = scout, tactic
        self._natural = SeededSource(stream_key(SEED, "scout"), number)
        self.weight = 1.0
        self.path: list[tuple[Site, int]] = []

    def below(self, n: int) -> int:
        return self._even(n, is_fraction=False)

    def bits(self) -> int:
        return self._even(UNITS, is_fraction=True)

    def chance(self, p: float) -> bool:
        if (p := float(p)) in (0, 1):
            return bool(p)
        site = _site(), math.frexp(min(p, 1 - p))[1] // 4
        options = _Options(2, int, lambda _: 1)
        return bool(self._draw(site, int(self._natural.chance(p)), (1 - p, p).__getitem__, options))

    def pick(self, table: Discrete) -> int:
        possible = self._scout.possible(table)
        options = _Options(len(possible), lambda turn: int(possible[turn]), lambda _: 1)
        return self._draw(
            (_site(), len(table)),
            table.pick(self._natural),
            lambda index: table.chances[index] if index < len(table) else 0.0,
            options,
        )

    def _even(self, n: int, is_fraction: bool) -> int:
        cuts, natural = self._scout.landmarks.cuts(n, is_fraction), self._natural

        def width(value: int) -> int:
            above = bisect_right(cuts, value)
            return cuts[above] - cuts[above - 1]

        options = _Options(
            len(cuts) - 1, lambda turn: cuts[turn] + natural.below(width(cuts[turn])), width
        )
        return self._draw(
            (_site(), n.bit_length()), natural.below(n), lambda value: (value < n) / n, options
        )

    def _draw(
        self, site: Site, value: int, chance: Callable[[int], float], options: _Options
    ) -> int:
        tactic, step = self._tactic, len(self.path)
        rate, target = _FORCING, None
        if tactic.script is not None:
            rate = 1 - 1 / (1 + len(tactic.script))
            if step < len(tactic.script) and tactic.script[step][0] == site:
                target = tactic.script[step][1]
            if target is None or not chance(target):
                rate = 0
        elif (
            tactic.echo
            and self.path
            and self.path[-1][0][1] == site[1]
            and chance(self.path[-1][1])
        ):
            target = self.path[-1][1]
        elif tactic.end is not None:
            target = options.visit(tactic.end % options.stretches)
        elif tactic.focus is None or site in tactic.focus:
            # About once a trial keeps the weights steady.
            rate /= 1 if tactic.echo else self._scout.usual_count(site)
        else:
            rate = 0
        if rate and self._natural.chance(rate):
            tactic.turns[site] += 1
            value = (
                options.visit(-tactic.turns[site] % options.stretches) if target is None else target
            )
        if rate:
            forced = (
                1 / (options.stretches * options.width(value))
                if target is None
                else value == target
            )
            self.weight *= chance(value) / ((1 - rate) * chance(value) + rate * forced)
        self.path.append((site, value))
        return value


def _site() -> Hashable:
    caller = calling_frame()
    return caller.f_code, caller.f_lasti


class _Scout:
    def __init__(self, landmarks: Landmarks) -> None:
        self.landmarks = landmarks
        self.tactics = [_Tactic(), _Tactic(focus=None), _Tactic(end=0), _Tactic(end=-1)]
        self.tactics.append(_Tactic(focus=None, echo=True))
        self._records: dict[int, tuple[float, _Tactic]] = {}  # by output, and who imitates that
        self.longest = 0  # in draws, of the trials that nothing forced
        self._counts: dict[Site, tuple[int, int]] = {}  # draws there, and trials that got there
        self._possible: dict[int, tuple[Discrete, np.ndarray]] = {}

    def usual_count(self, site: Site) -> float:
        draws, trials = self._counts.get(site, (1, 1))
        return draws / trials

    def possible(self, table: Discrete) -> np.ndarray:
        """The outcomes of a table that can come up, the rarest last."""
        if id(table) not in self._possible:
            order = np.argsort(-table.chances, kind="stable")
            self._possible[id(table)] = table, order[: np.count_nonzero(table.chances)]
        return self._possible[id(table)][1]

    def learn(self, tactic: _Tactic, guide: _Guide, row: list[float]) -> None:
        tactic.rows.append(row)
        tactic.weights.append(guide.weight)
        if tactic is self.tactics[0]:
            self.longest = max(self.longest, len(guide.path))
        for output, outcome in enumerate(
            row[:_MOST_IMITATED] if guide.weight > _NEGLIGIBLE else ()
        ):
            if output not in self._records:
                self.tactics.append(_Tactic())
                self._records[output] = -math.inf, self.tactics[-1]
            best, imitator = self._records[output]
            if outcome > best:
                self._records[output], imitator.script = (outcome, imitator), guide.path
        if tactic.end is not None or tactic.script is not None or tactic.echo:
            return
        for site, count in Counter(site for site, _ in guide.path).items():
            if site not in self._counts and len(self.tactics) < _MOST_TACTICS:
                # A site that only forcing reaches needs that forcing too.
                way = tactic.focus if tactic.focus is not None else frozenset(self._counts)
                self.tactics.append(_Tactic(focus=way | {site}))
            draws, trials = self._counts.get(site, (0, 0))
            self._counts[site] = draws + count, trials + 1


def guided_samples(expedition: Expedition, landmarks: Landmarks, trials: int) -> list[Scouted]:
    """A weighted sample of outcomes for each tactic."""
    scout, played = _Scout(landmarks), 0
    while played < trials and expedition.spent < 1:
        for tactic in list(scout.tactics):
            if tactic.end is not None and tactic.played >= 20:  # these hardly vary
                continue
            played, tactic.played = played + 1, tactic.played + 1
            guide = _Guide(scout, tactic, played)
            # A forced trial that goes on far longer than any other is most likely endless.
            is_plain = tactic is scout.tactics[0]
            if row := expedition.play(
                guide, DRAWS_A_TRIAL if is_plain else 1000 + 3 * scout.longest
            ):
                scout.learn(tactic, guide, row)
    return [
        Scouted(np.array(tactic.rows).T, np.array(tactic.weights) / tactic.played)
        for tactic in scout.tactics
        if tactic.rows
    ]
