"""Turns the arguments of `Slot` into `Rules`, or raises an error that names the mistake."""

import math
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any

from oddsmith.errors import InputError, suggestion, whole_number, yes_or_no
from oddsmith.slots.rules import FreeSpins, Prizes, Rules, Strips
from oddsmith.stats.rationals import Rationals, as_fraction

MOST_REELS, MOST_ROWS, MOST_STOPS, MOST_LINES, MOST_SYMBOLS = 12, 12, 100_000, 1000, 200
_MOST_TIMES = 10_000  # the limit of a multiplier, and of the free spins in one award


def checked_rules(
    *,
    reels: Any,
    weights: Any,
    rows: Any,
    lines: Any,
    ways: bool,
    cost: Any,
    pays: Any,
    wild: Any,
    wild_multiplier: Any,
    wilds_multiply: bool,
    scatter: Any,
    scatter_pays: Any,
    blanks: Any,
    free_spins: Any,
) -> Rules:
    wilds = _wilds(wild, wild_multiplier)
    named = [*_mapping("pays", pays, "symbols to {count: credits}"), *wilds]
    named += [scatter] * (scatter is not None) + _items("blanks", blanks, "symbols", 0)
    symbols = tuple(dict.fromkeys(map(str, named)))
    whole_number("The number of symbols", len(symbols), 1, MOST_SYMBOLS)
    feature = _feature(free_spins, scatter)
    awards = _awards("spins", feature.spins, feature.trigger) if feature else {}
    paid = Strips(*_strips("", reels, weights, symbols), 1, awards)
    heights = _heights(rows, len(paid.reels))
    paths = _lines(lines, ways, heights)
    multipliers = {
        symbols.index(str(name)): whole_number(f"The multiplier of {name}", times, 1, _MOST_TIMES)
        for name, times in wilds.items()
    }
    table = {symbols.index(str(name)): _prizes(f"pays of {name}", pays[name]) for name in pays}
    scattered = None if scatter is None else symbols.index(str(scatter))
    if scattered in multipliers:
        raise InputError(f"{scatter!r} is both wild and the scatter, but can be only one of them.")
    if scattered is not None and table.get(scattered):
        raise InputError(f"The scatter {scatter!r} is in pays. Give its prizes in scatter_pays.")
    if scatter is None and scatter_pays:
        raise InputError("There are scatter_pays, but no scatter. Name its symbol.")
    rules = Rules(
        symbols=symbols,
        rows=heights,
        lines=paths,
        cost=_amount("cost", (len(paths) or 1) if cost is None else cost, is_positive=True),
        pays=_with_wilds_as_one(table, list(multipliers), symbols),
        wilds=multipliers,
        wilds_multiply=yes_or_no("wilds_multiply", wilds_multiply),
        scatter=scattered,
        scatter_pays=_prizes("scatter_pays", scatter_pays or {}),
        paid=paid,
        free=_free_strips(feature, paid, symbols) if feature else None,
    )
    _check_size(rules)
    return rules


def _wilds(wild: Any, multiplier: Any) -> Mapping[Any, Any]:
    if (wild is None or isinstance(wild, Mapping)) and multiplier != 1:
        raise InputError("wild_multiplier needs wild to be a symbol or a list of symbols.")
    if wild is None or isinstance(wild, Mapping):
        return wild or {}
    return dict.fromkeys(map(str, wild if isinstance(wild, list | tuple) else [wild]), multiplier)


def _items(name: str, value: Any, meaning: str, least: int = 1) -> list[Any]:
    is_list = isinstance(value, Iterable) and not isinstance(value, str | Mapping | set)
    if not is_list or len(items := list(value)) < least:
        raise InputError(f"{name} is {value!r:.60}, but must be a list of {meaning}.")
    return items


def _mapping(name: str, value: Any, meaning: str) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{name} is {value!r:.60}, but must map {meaning}.")
    return value


def _amount(name: str, value: Any, is_positive: bool = False) -> Fraction:
    is_number = isinstance(value, Real | Decimal) and not isinstance(value, bool)
    if isinstance(value, int | Fraction) and not -1e308 < value < 1e308:
        raise InputError(f"{name} has over 300 digits, which is too many to work with.")
    if not is_number or not 0 <= float(value) < math.inf or (is_positive and not value):
        rule = "above 0" if is_positive else "of 0 or more"
        shown = str(value) if is_number else repr(value)
        raise InputError(f"{name} is {shown:.60}, but must be a number {rule}.")
    if isinstance(value, int | Fraction | Decimal):
        return Fraction(value)
    return as_fraction(Rationals().of(value, name))


def _by_count(name: str, table: Any, meaning: str) -> dict[int, Any]:
    """A table sorted by count. A count may be text, as the keys of JSON and TOML are."""
    counted = {
        whole_number(f"A count in {name}", int(key) if str(key).isdecimal() else key, 1): value
        for key, value in _mapping(name, table, f"counts to {meaning}").items()
    }
    return dict(sorted(counted.items()))


def _prizes(name: str, table: Any) -> Prizes:
    given = _by_count(name, table, "prizes")
    prizes = {count: _amount(f"In {name}, count {count}", pay) for count, pay in given.items()}
    least = min((count for count, pay in prizes.items() if pay), default=math.inf)
    return {count: pay for count, pay in prizes.items() if count >= least}


def _with_wilds_as_one(
    table: dict[int, Prizes], wilds: list[int], symbols: Sequence[str]
) -> dict[int, Prizes]:
    paying = {symbol: prizes for symbol, prizes in table.items() if prizes}
    own = [paying.pop(wild) for wild in wilds if wild in paying]
    if any(prizes != own[0] for prizes in own):
        names = " and ".join(symbols[wild] for wild in wilds)
        raise InputError(
            f"The wilds {names} have different pays, but a run of wilds counts them alike. Give "
            "the prizes to one of them."
        )
    return ({wilds[0]: own[0]} if own else {}) | paying


def _strips(
    kind: str, reels: Any, weights: Any, symbols: Sequence[str]
) -> tuple[tuple[tuple[int, ...], ...], tuple[tuple[int, ...], ...]]:
    numbers, strips = {name: number for number, name in enumerate(symbols)}, []
    given = _items(f"{kind}reels", reels, "reels, each a list of symbols")
    whole_number("The number of reels", len(given), 1, MOST_REELS)
    for number, reel in enumerate(given, 1):
        names = list(map(str, _items(f"{kind}reel {number}", reel, "symbols")))
        whole_number(f"The length of {kind}reel {number}", len(names), 1, MOST_STOPS)
        for stop, name in enumerate(names):
            if name not in numbers:
                mistake = unknown_symbol(name, symbols)
                raise InputError(f"{kind}reel {number}, stop {stop}: {mistake}")
        strips.append(tuple(numbers[name] for name in names))
    if weights is None:
        return tuple(strips), tuple((1,) * len(strip) for strip in strips)
    columns = _items(f"{kind}weights", weights, "lists, one for each reel")
    if len(columns) != len(strips):
        raise InputError(f"There are {len(strips)} {kind}reels, but weights for {len(columns)}.")
    return tuple(strips), tuple(
        _weights(f"{kind}reel {at + 1}", columns[at], len(strip)) for at, strip in enumerate(strips)
    )


def unknown_symbol(name: str, symbols: Iterable[str]) -> str:
    return (
        f"{name!r} is not in the pay table, and is no wild or scatter. {suggestion(name, symbols)} "
        "List a symbol that pays nothing in blanks."
    )


def _weights(reel: str, given: Any, stops: int) -> tuple[int, ...]:
    items = _items(f"The weights of {reel}", given, "numbers")
    if len(items) != stops:
        raise InputError(f"{reel} has {stops} stops, but {len(items)} weights.")
    amounts = [_amount(f"The weight of {reel}, stop {at},", each) for at, each in enumerate(items)]
    scale = 1
    for amount in amounts:
        if (scale := math.lcm(scale, amount.denominator)) >= 2**63:
            break
    if not 0 < sum(whole := tuple(int(each * scale) for each in amounts)) < 2**63 > scale:
        raise InputError(
            f"The weights of {reel} must total above 0, and below 2^63 once they are scaled to "
            "whole numbers. Round them."
        )
    return whole


def _heights(rows: Any, reels: int) -> tuple[int, ...]:
    heights = _items("rows", rows, "numbers") if isinstance(rows, Iterable) else [rows] * reels
    if len(heights) != reels:
        raise InputError(f"rows has {len(heights)} numbers, but there are {reels} reels.")
    return tuple(whole_number("rows", each, 1, MOST_ROWS) for each in heights)


def _lines(lines: Any, ways: bool, heights: Sequence[int]) -> tuple[tuple[int, ...], ...]:
    if yes_or_no("ways", ways) == (lines is not None):
        raise InputError("Give either lines, or ways as true: a slot pays by one or the other.")
    paths = []
    for number, line in enumerate([] if ways else _items("lines", lines, "lines"), 1):
        whole_number("The number of lines", number, 1, MOST_LINES)
        path = [
            whole_number(f"A row of line {number}", row, 0)
            for row in _items(f"Line {number}", line, "row numbers")
        ]
        if len(path) != len(heights):
            raise InputError(
                f"Line {number} has {len(path)} rows, but needs one for each of the "
                f"{len(heights)} reels."
            )
        for reel, (row, height) in enumerate(zip(path, heights, strict=True), 1):
            if row >= height:
                raise InputError(
                    f"Line {number} is outside the window: it has row {row} on reel {reel}, whose "
                    f"rows are 0 to {height - 1}."
                )
        paths.append(tuple(path))
    return tuple(paths)


def _feature(given: Any, scatter: Any) -> FreeSpins | None:
    if given is None:
        return None
    if scatter is None:
        raise InputError("Scatters trigger free spins, but there is no scatter. Name its symbol.")
    if isinstance(given, FreeSpins):
        return given
    known = FreeSpins.__dataclass_fields__
    for key in _mapping("free_spins", given, "settings such as spins to values").keys() - known:
        raise InputError(f"free_spins has no setting {key!r}. {suggestion(str(key), known)}")
    settings: dict[str, Any] = {"spins": None, **given}
    return FreeSpins(**settings)


def _awards(name: str, spins: Any, trigger: Any) -> dict[int, int]:
    if not isinstance(spins, Mapping):
        if trigger is None:
            raise InputError("free_spins needs a trigger: the least number of scatters, such as 3.")
        spins = {whole_number("trigger", trigger, 1): spins}
    table = _by_count(name, spins, "free spins")
    if not table or (name == "spins" and trigger not in (None, min(table))):
        raise InputError(f"{name} is {spins!r:.60}, but must start at the count that triggers.")
    return {count: whole_number(name, each, 0, _MOST_TIMES) for count, each in table.items()}


def _free_strips(feature: FreeSpins, paid: Strips, symbols: Sequence[str]) -> Strips:
    reels, weights = paid.reels, paid.weights
    if feature.reels is not None or feature.weights is not None:
        same = [[symbols[each] for each in reel] for reel in reels]
        names = same if feature.reels is None else feature.reels
        reels, weights = _strips("free ", names, feature.weights, symbols)
    if len(reels) != len(paid.reels):
        raise InputError(f"There are {len(paid.reels)} reels, but {len(reels)} free reels.")
    if isinstance(feature.retrigger, bool):
        again = paid.awards if feature.retrigger else {}
    else:
        again = _awards("retrigger", feature.retrigger, min(paid.awards))
    times = whole_number("The multiplier of free spins", feature.multiplier, 1, _MOST_TIMES)
    return Strips(reels, weights, times, again)


def _check_size(rules: Rules) -> None:
    """Raise if a spin's win could overflow the 64-bit integers in which it is counted."""
    tracks = len(rules.lines) or math.prod(rules.rows) * len(rules.symbols)
    wild = max(rules.wilds.values(), default=1) ** (len(rules.rows) if rules.wilds_multiply else 1)
    prizes = [
        pay / rules.cost * tracks * wild for each in rules.pays.values() for pay in each.values()
    ]
    most = max([1, *prizes]) + max(rules.scatter_pays.values(), default=0)
    if most * rules.per_bet * (rules.free.multiplier if rules.free else 1) >= 2**62:
        raise InputError(
            "One spin's win must stay below 2^62 of the smallest step between prizes. Round the "
            "pays, or lower the multipliers."
        )
