"""What pays as the reels land, and how often."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

from oddsmith.slots.counting.combinations import Uncountable
from oddsmith.slots.counting.rounds import Rounds
from oddsmith.slots.counting.spins import Spins
from oddsmith.slots.rules.definition import Rules

RAREST_AWARD = Fraction(1, 10**8)  # GLI-11 wants the odds of a rarer one shown to the player


class Combination(NamedTuple):
    """One row of the sheet's table of what pays: a run of a symbol, or a count of scatters."""

    symbol: str
    length: int  # of the run, or the count of scatters
    multiplier: int  # of the wilds on a line
    pays: Fraction  # in total bets; for ways, the average over its hits
    hits: int  # in the cycle, over all lines
    one_in: Fraction  # the mean number of spins per hit
    rtp: Fraction  # its share of the game's return


def _kinds(rounds: Rounds, free: bool) -> Iterator[tuple[Spins, Fraction, Fraction]]:
    """Each kind of spin whose prizes can be counted, with its chance and its number in a round."""
    with suppress(Uncountable):
        kinds = rounds.free if free else [(rounds.paid, Fraction(1))]
        played = rounds.free_spins if free else [Fraction(1)]
        for (spins, chance), count in zip(kinds, played, strict=False):
            if spins.has_prizes:
                yield spins, chance, count


def combinations_of(rounds: Rounds, free: bool) -> list[Combination]:
    rules, rows = rounds.rules, defaultdict[Any, list[Any]](list)
    for spins, chance, played in _kinds(rounds, free):
        for prize, hits in spins.prizes.items():
            if prize.units:
                key = (
                    prize.symbol,
                    prize.is_scatter,
                    -prize.length,
                    prize.times if rules.lines else 1,
                )
                often = Fraction(hits, spins.mode.cycle)
                mean = often * prize.units / rules.per_bet
                rows[key].append((hits, often * chance, mean * chance, mean * played))
    listed = []
    for (symbol, _, length, times), parts in sorted(rows.items()):
        totals: list[Any] = [*map(sum, zip(*parts, strict=True))]
        hits, often, mean, rtp = totals
        listed.append(
            Combination(rules.names[symbol], -length, times, mean / often, hits, 1 / often, rtp)
        )
    return listed


def awards_of(rounds: Rounds) -> dict[str, Fraction]:
    """How often each award comes in a round, on average."""
    rules, often = rounds.rules, defaultdict[str, Fraction](Fraction)
    for spins, _, played in (*_kinds(rounds, False), *_kinds(rounds, True)):
        for prize, hits in spins.prizes.items():
            if prize.units:
                count = _listed(rules, prize.symbol, prize.length, prize.is_scatter)
                often[f"{count} of {rules.names[prize.symbol]}"] += played * hits / spins.mode.cycle
        for symbol, counts in spins.full_screens.items():
            often[f"a full screen of {rules.symbols[symbol]}"] += (
                played * sum(counts.values()) / spins.mode.cycle
            )
    return dict(often)


def _listed(rules: Rules, symbol: int, count: int, is_scatter: bool) -> int:
    """A count with no prize of its own wins that of the next lower one."""
    return max(
        each for each in (rules.scatters if is_scatter else rules.pays)[symbol] if each <= count
    )
