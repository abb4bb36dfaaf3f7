"""Exact odds as text and as records."""

import math
from collections.abc import Sequence
from enum import Enum
from itertools import accumulate
from typing import Any

import numpy as np
from gmpy2 import mpfr, mpq

from oddsmith.report.bar_chart import bar, charted, groups
from oddsmith.report.escaping import printable
from oddsmith.report.layout import Table, aligned, labelled, paragraph, title_of
from oddsmith.report.numbers import QUANTILES, plain
from oddsmith.solver.results import Distribution, Exact

_MOST_IN_FULL, _MOST_LABELS = 4, 60  # more outputs than this share one table
_LONGEST_FRACTION = 40  # characters; longer ones tell a reader nothing
_UNSETTLED = "does not settle: ever rarer outcomes keep moving it, so it may be infinite"


def one_line(odds: Distribution) -> str:
    if isinstance(odds, Exact) and odds.items:
        return f"a list of {len(odds.items)} means"
    if odds.is_label:
        return f"the chances of {len(odds.labels):,} labels"
    mean = f"mean {_mean(odds)}" if odds.settles[0] else "mean does not settle"
    return f"{mean}, {_number(odds.unexplored, 2)} unexplored" if odds.unexplored else mean


def describe(odds: Distribution) -> str:
    """Everything about one output, or about each output of a game."""
    sections = [heading(odds), *map(paragraph, filter(None, [condition(odds)]))]
    rows, in_full, is_named = contents(odds)
    if rows:
        sections.append("\n".join(charted(overview(rows))))
    for output in in_full:
        title, shown = [title_of_output(output)] if is_named else [], figures(output)
        chart = charted(own) if (own := named_table(output)) else _chart(output)
        blocks = [[*title, *labelled(shown)], chart] if shown else [[*title, *chart]]
        sections += map("\n".join, blocks)
    notes = odds.notes if isinstance(odds, Exact) else ()
    return printable("\n\n".join([*sections, *map(paragraph, notes)]))


def contents(odds: Distribution) -> tuple[list[Distribution], list[Distribution], bool]:
    """The outputs that share one table, those that are shown in full, and whether to name them."""
    if not isinstance(odds, Exact) or odds.outputs.is_one_list:
        return [], [odds], title_of_output(odds) != "outcome" or not isinstance(odds, Exact)
    outputs = [each for each in odds if each.given == odds.given]
    numbers = [each for each in outputs if not each.labels and not isinstance(each, Exact)]
    rows = numbers if len(numbers) > _MOST_IN_FULL else []
    return (
        rows,
        [it for it in outputs if not any(it is row for row in rows)],
        odds.outputs.are_several,
    )


def title_of_output(odds: Distribution) -> str:
    return title_of(odds.names[0] if isinstance(odds, Exact) else odds.name)


def condition(odds: Distribution) -> str:
    if isinstance(odds, Exact) and odds.condition:
        return f"Given {odds.given}, whose chance is {_mean(odds.condition)}."
    return f"Given {odds.given}." if odds.given else ""


def overview(outputs: Sequence[Distribution], first: str = "") -> Table:
    rows = [(first, "mean", "SD")]
    for at, each in enumerate(outputs):
        mean = _number(each.mean, 8) if each.settles[0] else "does not settle"
        deviation = plain(each.standard_deviation, 6) if all(each.settles) else ""
        rows.append((str(at) if first else title_of(each.name), mean, deviation))
    is_drawn = first and all(each.settles[0] for each in outputs)
    return Table(rows, [float(each.mean) for each in outputs] if is_drawn else ())


def named_table(odds: Distribution) -> Table | None:
    """The table of a list's items, or of an output's labels."""
    if isinstance(odds, Exact):
        return overview(odds.items, "position")
    if not odds.labels:
        return None
    chances = {each.name: mpq(odds.chance(each.key)) for each in odds.labels[:_MOST_LABELS]}
    has_fractions = odds.is_exact and all(
        len(str(it)) <= _LONGEST_FRACTION / 2 for it in chances.values()
    )
    rows = [
        (
            name,
            _percent(chance),
            _number(1 / chance, 4) if chance else "",
            *[str(chance)] * has_fractions,
        )
        for name, chance in chances.items()
    ]
    if left := len(odds.labels) - len(rows):
        rows.append((f"and {left:,} more", "", "", *[""] * has_fractions))
    return Table(
        [("", "chance", "1 in", *["exactly"] * has_fractions), *rows],
        [*map(float, chances.values())],
    )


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
        "given": result.given,
        "condition": result.condition and _record(result.condition),
        **_record(result[result.outputs.owners[result.position].name] if result.items else result),
        "outputs": {name: _record(result[name]) for name in result.names},
        **{name: getattr(result, name) for name in ("method", "compiled", "notes", "seconds")},
    }


def _record(odds: Distribution) -> dict[str, Any]:
    if isinstance(odds, Exact) and odds.items:
        items = [*map(_record, odds.items)]
        return {key: [each[key] for each in items] for key in items[0]}
    labels = {each.name: odds.chance(each.key) for each in odds.labels}
    named = (
        {
            "labels": {
                name: {"chance": p, "one_in": 1 / p if p else None} for name, p in labels.items()
            }
        }
        if labels
        else {}
    )
    if odds.is_label:
        exactly = {"probabilities": {name: str(p) for name, p in labels.items() if p}}
        chances = {name: p for name, p in labels.items() if p}
        return named | {"probabilities": chances, "fractions": exactly if odds.is_exact else None}
    chances = {int(x) if isinstance(x, Enum) else x: p for x, p in odds.probabilities.items()}  # type: ignore[call-overload]
    mean = odds.mean if odds.settles[0] else None
    variance = odds.variance if all(odds.settles) else None
    in_full = {
        "mean": str(mpq(mean or 0)),
        "variance": str(mpq(variance or 0)),
        "probabilities": {x: str(mpq(p)) for x, p in chances.items()} if odds.is_exact else None,
    }
    return {
        "mean": mean,
        "variance": variance,
        "standard_deviation": None if variance is None else odds.standard_deviation,
        "quantiles": _quantiles(odds),
        "probabilities": chances,
        **named,
        "fractions": in_full if odds.has_exact_moments else None,
    }


def _quantiles(odds: Distribution) -> dict[float, Any]:
    return {q: odds.quantile(q) for q in QUANTILES} if odds.has_quantiles else {}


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
    if odds.is_label or (isinstance(odds, Exact) and odds.items):
        return {}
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
