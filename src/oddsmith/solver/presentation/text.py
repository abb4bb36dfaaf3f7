"""Exact odds as text and as records."""

import math
from itertools import accumulate
from typing import Any

import numpy as np
from gmpy2 import mpfr, mpq

from oddsmith.report.bar_chart import bar, groups
from oddsmith.report.escaping import printable
from oddsmith.report.layout import aligned, labelled, paragraph, title_of
from oddsmith.report.numbers import plain
from oddsmith.solver.results import Distribution, Exact

_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
_LONGEST_FRACTION = 40  # characters; longer ones tell a reader nothing
_UNSETTLED = "does not settle: ever rarer outcomes keep moving it, so it may be infinite"


def one_line(odds: Distribution) -> str:
    mean = f"mean {_mean(odds)}" if odds.settles[0] else "mean does not settle"
    return f"{mean}, {_number(odds.unexplored, 2)} unexplored" if odds.unexplored else mean


def describe(odds: Distribution) -> str:
    """Everything about one output, or about each output of a game."""
    outputs, notes = [odds], tuple[str, ...]()
    if isinstance(odds, Exact):
        outputs, notes = list(odds), odds.notes
    sections = [heading(odds)]
    for output in outputs:
        is_unnamed = isinstance(odds, Exact) and not odds.outputs.is_tuple
        title = [] if is_unnamed else [title_of(output.name)]
        sections += ["\n".join([*title, *labelled(figures(output))]), "\n".join(_chart(output))]
    return printable("\n\n".join([*sections, *map(paragraph, notes)]))


def heading(odds: Distribution) -> str:
    if isinstance(odds, Exact):
        return f"{odds.model}: {exactness(odds)} ({odds.method}, {plain(odds.seconds, 2)} s)"
    return exactness(odds)


def exactness(odds: Distribution) -> str:
    left = f"a chance of {_number(odds.unexplored, 2)} is unexplored"
    if odds.error:
        floats = f"in floats, each chance right to {_number(odds.error, 1)} of itself"
        return f"{floats}; {left}" if odds.unexplored else floats
    if odds.is_exact:
        return "exact"
    if odds.has_exact_moments:
        return f"exact in its mean and SD; in its table, {left}"
    return f"not exact, as {left}"


def exact_record(result: Exact) -> dict[str, Any]:
    return {
        "model": result.model,
        "is_exact": result.is_exact,
        "unexplored": result.unexplored,
        "error": result.error,
        **_record(result),
        "outputs": {output.name: _record(output) for output in result},
        **{name: getattr(result, name) for name in ("method", "compiled", "notes", "seconds")},
    }


def _record(odds: Distribution) -> dict[str, Any]:
    mean = odds.mean if odds.settles[0] else None
    variance = odds.variance if all(odds.settles) else None
    in_full = {
        "mean": str(mpq(mean or 0)),
        "variance": str(mpq(variance or 0)),
        "probabilities": {x: str(mpq(p)) for x, p in odds.probabilities.items()}
        if odds.is_exact
        else None,
    }
    return {
        "mean": mean,
        "variance": variance,
        "standard_deviation": None if variance is None else odds.standard_deviation,
        "quantiles": _quantiles(odds),
        "probabilities": odds.probabilities,
        "fractions": in_full if odds.has_exact_moments else None,
    }


def _quantiles(odds: Distribution) -> dict[float, Any]:
    return {q: odds.quantile(q) for q in _QUANTILES} if odds.has_quantiles else {}


def _number(value: Any, digits: int) -> str:
    """A number to so many digits, even if it is too large or too small for a float."""
    if value and not 1e-300 < abs(value) < 1e300:
        return format(mpfr(mpq(value)), f".{digits - 1}e")
    return plain(float(value), digits)


def _mean(odds: Distribution) -> str:
    if not odds.has_exact_moments:
        return f"about {_number(odds.mean, 10)}"
    fraction, decimal = str(mpq(odds.mean)), _number(odds.mean, 12)
    if len(fraction) > _LONGEST_FRACTION:
        return decimal
    return fraction if "/" not in fraction else f"{fraction} = {decimal}"


def figures(odds: Distribution) -> dict[str, str]:
    rows = {"mean": _mean(odds) if odds.settles[0] else _UNSETTLED}
    if set(odds.probabilities) <= {0, 1}:
        return rows
    if odds.settles[0]:
        rows["SD"] = plain(odds.standard_deviation, 6) if odds.settles[1] else _UNSETTLED
    shown = [f"{100 * q:g} %: {plain(float(value))}" for q, value in _quantiles(odds).items()]
    return rows | {"quantiles": ",  ".join(shown)} if shown else rows


def table(odds: Distribution) -> tuple[list[tuple[str, ...]], list[mpq]]:
    """A header and a row for each outcome or range of them, and the chance of each row."""
    outcomes, chances = zip(*odds.probabilities.items(), strict=True)
    labels, spans = zip(
        *groups(
            np.array(outcomes, float), np.array(chances, float) / float(sum(map(mpq, chances)))
        ),
        strict=True,
    )
    shares = [sum(map(mpq, chances[span])) for span in spans]
    at_least = [*accumulate(reversed(shares))][::-1]
    if odds.unexplored and odds.has_quantiles and " to " in labels[-1]:
        labels = (*labels[:-1], f"{labels[-1].partition(' to ')[0]} or more")
    rows = [
        (label, _percent(share), _number(1 / share, 4), _percent(rest))
        for label, share, rest in zip(labels, shares, at_least, strict=True)
    ]
    return [("", "chance", "1 in", "at least"), *rows], shares


def _chart(odds: Distribution) -> list[str]:
    rows, shares = table(odds)
    bars = ["", *(bar(float(share / max(shares))) for share in shares)]
    lines = aligned(rows)
    return [f"{line}  {each}".rstrip() for line, each in zip(lines, bars, strict=True)]


def _percent(chance: Any) -> str:
    """A percentage to four digits, or to as many as it takes to differ from 100 %."""
    gap = float(1 - chance)
    digits = 4 if not 1e-9 < gap < 1e-3 else 1 - math.floor(math.log10(gap))
    return f"{_number(100 * chance, digits)} %"
