"""A slot's rules as tables of whole numbers, from which it is played."""

from typing import NamedTuple

from oddsmith.errors import InputError
from oddsmith.sampling.discrete import Discrete
from oddsmith.slots.rules import Rules, Strips, at_count
from oddsmith.slots.tracks import Lines, Open, Prize, Step, Ways

_MOST_STEPS = 2_000_000


class Reels(NamedTuple):
    """The lookup tables for one set of strips: the paid ones or the free ones."""

    strips: list[list[int]]  # each repeats its start at its end, so that a window never wraps
    lengths: list[int]
    tables: list[Discrete]  # of each reel's weights; empty if the stops are equally likely
    scatters: list[list[int]]  # the number in the window, by reel and stop
    awards: list[int]  # free spins, by count of scatters
    multiplier: int

    @classmethod
    def of(cls, rules: Rules, given: Strips) -> "Reels":
        strips = [
            [reel[stop % len(reel)] for stop in range(len(reel) + rows - 1)]
            for reel, rows in zip(given.reels, rules.rows, strict=True)
        ]
        is_weighted = any(len(set(weights)) > 1 for weights in given.weights)
        scatter = -1 if rules.scatter is None else rules.scatter
        return cls(
            strips,
            [len(reel) for reel in given.reels],
            [Discrete(weights) for weights in given.weights if is_weighted],
            [
                [strip[top : top + rows].count(scatter) for top in range(len(strip) - rows + 1)]
                for strip, rows in zip(strips, rules.rows, strict=True)
            ],
            [at_count(given.awards, count) for count in range(sum(rules.rows) + 1)],
            given.multiplier,
        )


class Lookups(NamedTuple):
    """All the tables from which a slot is played.

    A line is read by a finite automaton. It starts in state 0, and each cell moves it to
    `steps[state + symbol]`. The final state indexes `units` for the win and `lengths` for the
    length of the run. For ways, `factors` and `worths` hold the terms of `tracks.Ways`.
    """

    rows: list[int]
    per_bet: int
    paid: Reels
    free: Reels
    scatter: int
    scatter_units: list[int]
    lines: list[list[int]]
    steps: list[int]
    units: list[int]
    lengths: list[int]
    way_units: list[list[int]]  # by paying symbol and length
    factors: list[list[int]]
    worths: list[list[list[int]]]

    @classmethod
    def of(cls, rules: Rules) -> "Lookups":
        scatter = -1 if rules.scatter is None else rules.scatter
        ways = {} if rules.lines else Ways(rules).terms
        steps, prizes = _line_steps(rules) if rules.lines else ([], [])
        runs = range(len(rules.rows) + 1)
        return cls(
            rows=list(rules.rows),
            per_bet=rules.per_bet,
            paid=Reels.of(rules, rules.paid),
            free=Reels.of(rules, rules.free or rules.paid),
            scatter=scatter,
            scatter_units=[rules.units(scatter, count) for count in range(sum(rules.rows) + 1)],
            lines=[list(line) for line in rules.lines],
            steps=steps,
            units=[prize.units if prize else 0 for prize in prizes],
            lengths=[prize.length if prize else 0 for prize in prizes],
            way_units=[[rules.units(each, length) for length in runs] for each in ways],
            factors=[[factor for factor, _ in terms] for terms in ways.values()],
            worths=[[list(worths) for _, worths in terms] for terms in ways.values()],
        )


def _line_steps(rules: Rules) -> tuple[list[int], list[Prize | None]]:
    lines, symbols = Lines(rules), len(rules.symbols)
    states: list[Step] = [lines.starts[0]]
    places, steps = {states[0]: 0}, list[int]()
    for state in states:  # the list grows as new states are found
        for symbol in range(symbols):
            after = lines.step(state, symbol) if isinstance(state, Open) else state
            if after not in places:
                places[after] = len(states) * symbols
                states.append(after)
            steps.append(places[after])
        if len(steps) > _MOST_STEPS:
            raise InputError(
                f"The symbols, reels and multipliers combine in over {_MOST_STEPS:,} ways on a "
                "line, which is the limit. Use fewer kinds of wild."
            )
    return steps, [
        each if isinstance(each, Prize) else None for each in states for _ in range(symbols)
    ]
