"""Converts verdicts and batches to and from saved records. The checked data is not stored."""

from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np

from oddsmith.check.batches import Batch
from oddsmith.check.verdicts import Tier, Verdict
from oddsmith.report.stored_values import (
    fraction_from,
    fraction_record,
    maybe,
    number_from,
    number_record,
    one_of,
    text,
)
from oddsmith.stats.moments import Interval
from oddsmith.stats.stored import Record, floats_record

_STATUSES = "pass", "fail", "inconclusive"
_TEXTS = "repeat", "caveat", "method", "delta_source"
_NUMBERS = (
    *("estimate", "expected", "trials", "standard_error", "alpha", "threshold", "delta"),
    *("detect", "detectable", "trials_needed", "p_value", "first_difference"),
)


def verdict_record(verdict: Verdict) -> Record:
    return {
        "status": verdict.status,
        "kind": verdict.kind,
        "name": str(verdict.name),
        "reason": verdict.reason,
        **{name: getattr(verdict, name) for name in _TEXTS},
        **{name: maybe(number_record, getattr(verdict, name)) for name in _NUMBERS},
        "interval": maybe(floats_record, verdict.interval),
        "tiers": [
            {
                "label": _label_record(tier.label),
                "count": int(tier.count),
                "expected": float(tier.expected),
                "interval": floats_record(tier.interval),
                "status": tier.status,
            }
            for tier in verdict.tiers
        ],
    }


def verdict_from(record: Record) -> Verdict:
    optional: dict[str, Any] = {name: maybe(text, record[name]) for name in _TEXTS}
    optional |= {name: maybe(number_from, record[name]) for name in _NUMBERS}
    return Verdict(
        status=one_of(record["status"], *_STATUSES),
        kind=one_of(record["kind"], "statistical", "close", "identical"),
        name=text(record["name"]),
        reason=text(record["reason"]),
        interval=maybe(_interval_from, record["interval"]),
        tiers=tuple(
            Tier(
                label=_label_from(each["label"]),
                count=int(each["count"]),
                expected=float(each["expected"]),
                interval=_interval_from(each["interval"]),
                status=one_of(each["status"], *_STATUSES),
            )
            for each in record["tiers"]
        ),
        **optional,
    )


def batch_record(batch: Batch) -> Record:
    verdicts = [verdict_record(each) for each in batch]
    return {"alpha": float(batch.alpha), "method": batch.method, "verdicts": verdicts}


def batch_from(record: Record) -> Batch:
    first, *others = map(verdict_from, record["verdicts"])
    return Batch((first, *others), float(record["alpha"]), text(record["method"]))


def _interval_from(record: list[Any]) -> Interval:
    low, high = record
    return float(low), float(high)


def _label_record(label: Any) -> Any:
    """A tier's label in JSON's types. One that is not text, a number or a tuple is stored as its
    `str`.
    """
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, str | int | None):
        return label
    if isinstance(label, Fraction):
        return {"fraction": fraction_record(label)}
    if isinstance(label, Real):
        return {"float": number_record(label)}
    return [_label_record(each) for each in label] if isinstance(label, tuple) else str(label)


def _label_from(record: Any) -> Any:
    if isinstance(record, dict):
        return float(record["float"]) if "float" in record else fraction_from(record["fraction"])
    return tuple(map(_label_from, record)) if isinstance(record, list) else record


FORMATS = {
    "verdict": (verdict_record, verdict_from),
    "batch": (batch_record, batch_from),
}
