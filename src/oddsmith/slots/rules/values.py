"""Checks of single settings. Each returns the value in its plain form, or says what is wrong."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any

from oddsmith.errors import InputError, suggestion, whole_number
from oddsmith.settings import parse_number
from oddsmith.slots.rules.definition import Prizes, Weights
from oddsmith.slots.rules.settings import Function
from oddsmith.stats.rationals import Rationals, as_fraction

MOST_TIMES = 10_000  # the limit of a multiplier, and of the free spins in one award


def items(name: str, value: Any, meaning: str, least: int = 1) -> list[Any]:
    if not isinstance(value, list) or len(value) < least:
        raise InputError(f"{name} is {value!r:.60}, but must be a list of {meaning}.")
    return value


def mapping(name: str, value: Any, meaning: str) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{name} is {value!r:.60}, but must map {meaning}.")
    return value


def section(name: str, value: Any, known: Collection[str]) -> Mapping[str, Any]:
    """A table of settings, all of whose keys are `known`."""
    for key in mapping(name, value, f"settings such as {next(iter(known))} to values"):
        if key not in known:
            raise InputError(f"{name} has no setting {key!r}. {suggestion(str(key), known)}")
    return dict(value)


def function(name: str, value: Any) -> Function | None:
    if not (value is None or value is False or callable(value)):
        raise InputError(
            f'{name} is {value!r:.60}, but must be a function. In a file, write "FILE.py:function".'
        )
    return value or None


def one_of(name: str, value: Any, choices: Sequence[str]) -> Any:
    if value not in choices:
        raise InputError(f"{name} is {value!r:.60}, but must be one of: {', '.join(choices)}.")
    return value


def times(name: str, value: Any, least: int = 1) -> int:
    return whole_number(name, number_of(value), least, MOST_TIMES)


def number_of(value: Any) -> Any:
    """A number that may be text, as the keys of JSON and TOML are."""
    if isinstance(value, str) and len(value) < 100 and "e" not in value.lower():
        with suppress(ValueError, ZeroDivisionError):
            exact = Fraction(value)
            return exact.numerator if exact.denominator == 1 else exact
    return value


def amount(name: str, value: Any, is_positive: bool = False) -> Fraction:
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


def chance(name: str, value: Any) -> Fraction:
    typed = parse_number(value) if isinstance(value, str) else None
    if (exact := amount(name, value if typed is None else typed)) > 1:
        raise InputError(f"{name} is {value}, but must be at most 1, such as 0.05 or '5%'.")
    return exact


def by_count(name: str, table: Any, meaning: str) -> dict[int, Any]:
    """A table sorted by count."""
    counted = {
        whole_number(f"A count in {name}", number_of(key), 1): value
        for key, value in mapping(name, table, f"counts to {meaning}").items()
    }
    return dict(sorted(counted.items()))


def prizes(name: str, table: Any) -> Prizes:
    given = by_count(name, table, "prizes")
    pays = {count: amount(f"In {name}, count {count}", pay) for count, pay in given.items()}
    least = min((count for count, pay in pays.items() if pay), default=math.inf)
    return {count: pay for count, pay in pays.items() if count >= least}


def whole_weights(name: str, amounts: Sequence[Fraction]) -> tuple[int, ...]:
    scale = 1
    for each in amounts:
        if (scale := math.lcm(scale, each.denominator)) >= 2**63:
            break
    if not 0 < sum(whole := tuple(int(each * scale) for each in amounts)) < 2**63 > scale:
        raise InputError(
            f"The weights of {name} must total above 0, and below 2^63 once they are scaled to "
            "whole numbers. Round them."
        )
    return whole


def weighted(name: str, given: Any, check: Callable[[Any], Any]) -> Weights:
    """Values with whole weights, from a table of weights or a list of equally likely values."""
    if isinstance(given, Mapping):
        pairs = [*given.items()]
    else:
        pairs = [(each, 1) for each in items(name, given, "values, or a table of their weights")]
    if nested := next((key for key, weight in pairs if isinstance(weight, Mapping)), None):
        raise InputError(f'In {name}, quote a key that has a point, as in "{nested}.5" = 3.')
    amounts = [amount(f"In {name}, the weight of {key}", weight) for key, weight in pairs]
    table: Weights = {}
    for (key, _), weight in zip(pairs, whole_weights(name, amounts), strict=True):
        value = check(key)
        table[value] = table.get(value, 0) + weight
    return {value: weight for value, weight in table.items() if weight}


def symbol(where: str, name: Any, symbols: Sequence[str]) -> int:
    if str(name) not in symbols:
        raise InputError(f"{where}: {unknown_symbol(str(name), symbols)}")
    return symbols.index(str(name))


def unknown_symbol(name: str, symbols: Iterable[str]) -> str:
    return (
        f"{name!r} is not in the pay table, and is no wild or scatter. {suggestion(name, symbols)} "
        "List any other symbol in blanks."
    )
