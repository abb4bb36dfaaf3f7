"""Summaries and tails as exact JSON records. Users keep these, so no field may change."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from oddsmith.stats.convergence import Milestone
from oddsmith.stats.histogram import Histogram, plain_number
from oddsmith.stats.moments import Floats, Moments
from oddsmith.stats.summary import Extreme, Summary
from oddsmith.stats.tails import Tail, Tails, Unreached

Record = dict[str, Any]


def float_record(value: float) -> float | str:
    """JSON has no infinities or NaN, so they become the words that `float` reads."""
    return float(value) if math.isfinite(value) else str(float(value))


def floats_record(values: Iterable[float]) -> list[float | str]:
    return [float_record(each) for each in values]


def floats_from(record: list[float | str], size: int) -> Floats:
    if len(record) != size:
        raise ValueError(f"a list has {len(record)} numbers instead of {size}")
    return np.array([float(each) for each in record])


def summary_record(summary: Summary) -> Record:
    moments = summary.moments
    return {
        "count": moments.count,
        "origin": floats_record(moments.origin),
        "offset": floats_record(moments.offset),
        "products": floats_record(moments.products.ravel()),
        "histograms": [histogram_record(each) for each in summary.histograms],
        "least": [[float_record(value), int(trial)] for value, trial in summary.least],
        "greatest": [[float_record(value), int(trial)] for value, trial in summary.greatest],
        "path": [
            [size, floats_record(means), floats_record(errors)]
            for size, means, errors in summary.path
        ],
        "units": summary.units and summary_record(summary.units),
        "examples": [[*key, trial] for key, trial in summary.examples.items()],
    }


def summary_from(record: Record) -> Summary:
    """Read a record. Raises ValueError, TypeError or LookupError if it is inconsistent."""
    count, rows = int(record["count"]), len(record["histograms"])
    origin, offset = (floats_from(record[name], rows) for name in ("origin", "offset"))
    products = floats_from(record["products"], rows * rows).reshape(rows, rows)
    least, greatest = (
        tuple(Extreme(plain_number(float(value)), int(trial)) for value, trial in record[name])
        for name in ("least", "greatest")
    )
    if not len(least) == len(greatest) == rows:
        raise ValueError("an output has no extremes")
    return Summary(
        Moments(count, origin, offset, products),
        tuple(histogram_from(each, count) for each in record["histograms"]),
        least,
        greatest,
        summary_from(record["units"]) if record["units"] else None,
        tuple(
            Milestone(
                int(size), *(tuple(floats_from(row, rows).tolist()) for row in (means, errors))
            )
            for size, means, errors in record["path"]
        ),
        {(int(row), float(it)): int(trial) for row, it, trial in record.get("examples", ())},
    )


def histogram_record(histogram: Histogram) -> Record:
    return {
        "shift": int(histogram.shift),
        "lows": floats_record(histogram.lows),
        "highs": None if histogram.exact else floats_record(histogram.highs),
        "counts": histogram.counts.tolist(),
        "common": [] if histogram.exact else [*histogram.common.items()],
    }


def histogram_from(record: Record, count: int) -> Histogram:
    counts = np.array(record["counts"], np.int64)
    if not len(counts) or counts.min() < 1 or counts.sum() != count:
        raise ValueError(f"a histogram does not count {count:,} trials")
    lows, highs = record["lows"], record["highs"] or record["lows"]
    return Histogram(
        floats_from(lows, len(counts)),
        floats_from(highs, len(counts)),
        counts,
        int(record["shift"]),
        {float(value): int(count) for value, count in record.get("common", ())},
    )


def tails_record(tails: Mapping[int, Tails]) -> Record:
    return {str(row): [*map(_tail_record, pair)] for row, pair in tails.items()}


def tails_from(record: Record) -> dict[int, Tails]:
    return {int(row): (_tail_from(low), _tail_from(high)) for row, (low, high) in record.items()}


def _tail_record(tail: Tail) -> Record:
    prize = tail.unreached
    return {
        "outcomes": [*zip(tail.values, tail.chances, tail.log_errors, strict=True)],
        "unreached": prize and [prize.place, prize.prize, float_record(prize.outcome)],
        "least_cut": float_record(tail.least_cut),
        "vague_from": float_record(tail.vague_from),
    }


def _tail_from(record: Record) -> Tail:
    values, chances, log_errors = (
        tuple(map(float, it)) for it in zip(*record["outcomes"], strict=True)
    )
    unreached = None
    if record["unreached"]:
        place, prize, outcome = record["unreached"]
        unreached = Unreached(str(place), prize and float(prize), float(outcome))
    limits = float(record["least_cut"]), float(record.get("vague_from", math.inf))
    return Tail(values, chances, log_errors, unreached, *limits)
