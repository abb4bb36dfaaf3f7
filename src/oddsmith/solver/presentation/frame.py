"""Exact odds as frames."""

import math
from itertools import accumulate
from typing import Any

from oddsmith.report.frames import Frame
from oddsmith.solver.results import Distribution, Exact


def frame(odds: Distribution) -> Frame:
    """One output has a row for each outcome, label or position. Several have a row each."""
    if isinstance(odds, Exact) and odds.outputs.is_one_list:
        return Frame([{"position": at, **_moments(it)} for at, it in enumerate(odds)], ["position"])
    if isinstance(odds, Exact) and odds.outputs.are_several:
        return Frame([row for each in odds for row in _rows(each)], ["output"])
    if odds.labels:
        rows = [{"label": it.name, "chance": odds.chance(it.key)} for it in odds.labels]
        return Frame(rows, ["label"])
    chances = odds.probabilities
    columns = chances, chances.values(), [*accumulate(reversed([*chances.values()]))][::-1]
    names = "outcome", "chance", "at_least"
    return Frame(
        [dict(zip(names, it, strict=True)) for it in zip(*columns, strict=True)], names[:1]
    )


def _rows(odds: Distribution) -> list[dict[str, Any]]:
    """The mean of a label's row is its chance."""
    if odds.is_label:
        return [
            {"output": f"{odds.name}={it.name}", "mean": odds.chance(it.key)} for it in odds.labels
        ]
    return [
        {"output": it.name, **_moments(it)} for it in (odds if isinstance(odds, Exact) else [odds])
    ]


def _moments(odds: Distribution) -> dict[str, Any]:
    return {
        "mean": odds.mean if odds.settles[0] else math.nan,
        "standard_deviation": odds.standard_deviation if all(odds.settles) else math.nan,
    }
