"""The chance of each win of a whole round.

A round's generating function follows from those of its spins and bonuses, by sums, products and
powers. With retriggers, that of a free spin and all that it leads to solves z = Σ c[n]·z^n, where
c[n] is that of the spins that award n more. The same steps are taken in three kinds of arithmetic:
on the top win alone, on exact polynomials, and on Fourier transforms.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial, reduce
from operator import add, mul
from typing import Any, NamedTuple

import gmpy2
import numpy as np
from scipy import fft

from oddsmith.slots.counting.bonuses import FREE_SPINS, bonuses_in
from oddsmith.slots.counting.combinations import Uncountable
from oddsmith.slots.counting.rounds import Rounds
from oddsmith.slots.counting.spins import Outcomes
from oddsmith.stats.moments import Floats

RAREST = 1e-12  # floats lose a smaller chance in their rounding
FINE_UNITS = 2**16  # the points in a grid; greater wins may be on a coarser one
_MOST_POINTS = 2**19  # in a grid that reaches the cap
_MOST_BITS = 60_000_000  # in an exact polynomial
_DAMPING = 24  # over a Fourier grid's whole period, so that little wraps around it

Lift = Callable[
    [Mapping[int, int], int], Any
]  # takes the weights of wins, and what they are out of


class Table(NamedTuple):
    """Wins in units, with weights that are whole numbers if they are exact, or else chances."""

    weights: Mapping[Any, Any]
    top: float  # infinite if wins have no limit
    top_chance: Fraction | float


def round_table(rounds: Rounds) -> Table:
    """Raises `Uncountable` unless every spin and bonus has its true outcomes."""
    outcomes, cap = rounds.paid.outcomes, rounds.rules.cap or math.inf
    ended, going = Counter[int](), Outcomes()
    for (units, spins, plays), count in outcomes.items():
        if spins or plays:
            going[units, spins, plays] = count
        else:
            ended[int(min(units, cap))] += count
    total, weights = outcomes.total(), dict[Any, Any](ended)
    top = _generated(rounds, outcomes, total, _Top.of, _unlimited)
    if going:
        generate, end = partial(_generated, rounds, going, total), min(cap, top.units)
        weights = _exactly(generate, ended, total, end) or _in_floats(
            generate, ended, total, end, rounds.rules.per_bet
        )
    if top.units <= cap:
        return Table(weights, top.units, top.chance)
    capped, whole = weights.get(cap, 0), sum(weights.values())
    return Table(weights, cap, Fraction(capped, whole) if isinstance(whole, int) else float(capped))


def _generated(
    rounds: Rounds, paid: Outcomes, total: int, lift: Lift, solve: Callable[[dict[int, Any]], Any]
) -> Any:
    @cache
    def bonus(at: int, count: int) -> Any:
        return lift(wins := rounds.bonus(at, count), wins.total())

    def by_award(outcomes: Outcomes, out_of: int) -> dict[int, Any]:
        groups, terms = dict[tuple[int, int], dict[int, int]](), dict[int, Any]()
        for (units, spins, plays), count in outcomes.items():
            groups.setdefault((spins, plays), {})[units] = count
        for (spins, plays), wins in groups.items():
            games = (bonus(*each) for each in bonuses_in(rounds.rules, plays))
            term = reduce(mul, games, lift(wins, out_of))
            terms[spins] = terms[spins] + term if spins in terms else term
        return terms

    kinds = []
    if any(spins for _, spins, _ in paid):
        for spins, chance in rounds.independent_kinds():
            terms = by_award(spins.outcomes, spins.outcomes.total())
            chain = solve(terms) if any(terms) else terms[0]
            kinds.append((lift({0: chance.numerator}, chance.denominator), chain))

    def feature(spins: int) -> Any:
        if rounds.rules.play_free_spins:
            return bonus(FREE_SPINS, spins)
        return reduce(add, (chance * chain**spins for chance, chain in kinds))

    return reduce(add, (it * feature(n) if n else it for n, it in by_award(paid, total).items()))


@dataclass(frozen=True)
class _Top:
    """The leading term of a generating function."""

    units: float
    chance: Fraction

    @classmethod
    def of(cls, wins: Mapping[int, int], total: int) -> "_Top":
        return cls(max(wins), Fraction(wins[max(wins)], total))

    def __add__(self, other: "_Top") -> "_Top":
        if self.units == other.units:
            return _Top(self.units, self.chance + other.chance)
        return max(self, other, key=lambda each: each.units)

    def __mul__(self, other: "_Top") -> "_Top":
        return _Top(self.units + other.units, self.chance * other.chance)

    def __pow__(self, power: int) -> "_Top":
        return _Top(self.units * power, self.chance**power)


def _unlimited(terms: dict[int, _Top]) -> _Top:
    pays = any(each.units for each in terms.values())
    return _Top(math.inf, Fraction()) if pays else _Top(0, Fraction(1))


@dataclass(frozen=True)
class _Polynomial:
    """Whole weights of the wins below `length` units, out of `total`."""

    length: int
    weights: list[Any]
    total: int

    @classmethod
    def of(cls, length: int, wins: Mapping[int, int], total: int) -> "_Polynomial":
        return cls(length, [wins.get(it, 0) for it in range(min(length, max(wins) + 1))], total)

    def __add__(self, other: "_Polynomial") -> "_Polynomial":
        total = math.lcm(self.total, other.total)
        return self._joined(add, other, total, total // self.total, total // other.total)

    def __mul__(self, other: "_Polynomial") -> "_Polynomial":
        return self._joined(mul, other, self.total * other.total, 1, 1)

    def __pow__(self, power: int) -> "_Polynomial":
        if self.length * self.total.bit_length() * power > _MOST_BITS:
            raise Uncountable
        half = self ** (power // 2) if power > 1 else None
        return self if half is None else half * half * self if power % 2 else half * half

    def _joined(self, join: Any, other: "_Polynomial", total: int, *scales: int) -> "_Polynomial":
        """Kronecker substitution: each polynomial becomes one long integer."""
        if self.length * (bits := total.bit_length()) > _MOST_BITS:
            raise Uncountable
        pairs = zip((self, other), scales, strict=True)
        joined = join(*(gmpy2.pack(each.weights, bits) * scale for each, scale in pairs))
        return _Polynomial(self.length, gmpy2.unpack(joined, bits)[: self.length], total)


def _exactly(generate: Any, ended: Counter[int], total: int, end: float) -> Counter[int] | None:
    """None if there are retriggers, whose chances are irrational, or if the table is too long."""

    def refuse(terms: Any) -> None:
        raise Uncountable

    with suppress(Uncountable):
        if 0 < end <= _MOST_POINTS:
            going = generate(partial(_Polynomial.of, int(end)), refuse)
            scale = going.total // total
            weights = Counter({units: int(it) for units, it in enumerate(going.weights) if it})
            weights.update({units: count * scale for units, count in ended.items()})
            weights[int(end)] += going.total - weights.total()
            return weights
    return None


def _in_floats(
    generate: Any, ended: Counter[int], total: int, end: float, per_bet: int
) -> dict[float, float]:
    """Works on a grid of single units, and then on ever coarser grids until the tail is spent."""
    going = (total - ended.total()) / total
    wins, at_least, step = np.zeros(1), np.full(1, going), 1.0
    steps = (per_bet * 10.0**power for power in range(-18, 99))  # they fit round numbers of bets
    while wins[-1] < end and at_least[-1] > RAREST / 10:
        most = _MOST_POINTS if step == 1 and end <= _MOST_POINTS else FINE_UNITS
        length = math.ceil(min(end / step, most))
        points = np.minimum(step * np.arange(1, length + 1), end)
        is_new, tail = points > wins[-1], going - _grid(generate, step, length).cumsum()
        wins, at_least = np.append(wins, points[is_new]), np.append(at_least, tail[is_new])
        step = next(each for each in steps if each >= 4 * step)
    at_least = np.minimum.accumulate(at_least)
    chances = -np.diff(np.where(at_least > RAREST / 10, at_least, 0), append=0)
    weights = dict(zip(wins[chances > 0].tolist(), chances[chances > 0].tolist(), strict=True))
    for units, count in ended.items():
        weights[units] = weights.get(units, 0.0) + count / total
    return weights


def _grid(generate: Any, step: float, length: int) -> Floats:
    size = fft.next_fast_len(4 * length, real=True)
    damped = np.exp(-_DAMPING / size * np.arange(length))

    def lift(wins: Mapping[int, int], total: int) -> Any:
        chances = np.array([weight / total for weight in wins.values()])
        return fft.rfft(on_grid(np.array([*wins], float) / step, chances, length) * damped, size)

    return np.asarray(fft.irfft(generate(lift, _fixed_point), size)[:length] / damped)


def _fixed_point(terms: dict[int, Any]) -> Any:
    z = np.zeros_like(terms[max(terms)])
    moving = np.arange(len(z))
    while len(moving):  # a contraction, since a free spin awards less than one more
        before = z[moving]
        z[moving] = sum(each[moving] * before**spins for spins, each in terms.items())
        moving = moving[abs(z[moving] - before) > 1e-15 * (1 + max(terms) / 8)]
    return z


def on_grid(places: Floats, chances: Floats, length: int) -> Floats:
    """The chances at 0, 1, and so on. One between two points is shared so that its mean is kept."""
    whole, part = np.divmod(np.minimum(places, length), 1)
    shares = (
        np.bincount(whole.astype(int) + up, chances * share, length + 2)
        for up, share in enumerate((1 - part, part))
    )
    return np.asarray(sum(shares))[:length]
