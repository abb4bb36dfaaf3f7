"""Saves and loads exact odds, with every fraction in full."""

from typing import Any

from gmpy2 import mpq

from oddsmith.report.stored_values import (
    fraction_record,
    labels_from,
    labels_record,
    maybe,
    outputs_from,
    outputs_record,
    recipe_from,
    recipe_record,
    text,
    texts,
)
from oddsmith.solver.results import Distribution, Exact
from oddsmith.stats.stored import Record


def distribution_record(odds: Distribution) -> Record:
    return {
        "recipe": maybe(recipe_record, odds.recipe),
        "name": odds.name,
        "position": odds.position,
        "settles": _pair(odds.settles),
        "keeps_fractions": odds.keeps_fractions,
        "error": odds.error,
        "given": odds.given,
        "is_label": odds.is_label,
        "labels": labels_record(odds.labels),
        "moments": odds.moments and [[*map(fraction_record, each)] for each in odds.moments],
        "chances": [
            [[fraction_record(each) for each in outcome], fraction_record(chance)]
            for outcome, chance in odds.chances.items()
        ],
    }


def distribution_from(record: Record) -> Distribution:
    shared, is_label = _shared_from(record), bool(record.get("is_label"))
    return Distribution(
        name=text(record["name"]),
        position=range(min(map(len, shared["chances"])))[record["position"]],
        settles=_pair(record["settles"]),
        given=maybe(text, record.get("given")),
        is_label=is_label,
        labels=labels_from(record.get("labels", []), are_numbers=not is_label),
        **shared,
    )


def exact_record(exact: Exact) -> Record:
    return {
        "model": exact.model,
        "method": exact.method,
        "compiled": exact.compiled,
        "seconds": exact.seconds,
        "notes": exact.notes,
        "outputs": outputs_record(exact.outputs),
        "every_settles": [_pair(each) for each in exact.every_settles],
        "every_labels": [*map(labels_record, exact.every_labels)],
        "condition": maybe(distribution_record, exact.condition),
        **distribution_record(exact),
    }


def exact_from(record: Record) -> Exact:
    outputs, shared = outputs_from(record["outputs"]), _shared_from(record)
    labels = zip(
        record.get("every_labels", [[]] * len(outputs.columns)), outputs.owners, strict=True
    )
    if any(
        len(each) != len(outputs.columns) for each in (*shared["chances"], record["every_settles"])
    ):
        raise ValueError("its outcomes do not fit its outputs")
    return Exact.of(
        outputs,
        tuple(map(_pair, record["every_settles"])),
        tuple(labels_from(each, are_numbers=not output.is_label) for each, output in labels),
        maybe(distribution_from, record.get("condition")),
        **shared,
        model=text(record["model"]),
        method=text(record["method"]),
        compiled=bool(record["compiled"]),
        notes=texts(record["notes"]),
        seconds=float(record["seconds"]),
    )


def _shared_from(record: Record) -> dict[str, Any]:
    chances = {tuple(map(mpq, outcome)): mpq(chance) for outcome, chance in record["chances"]}
    if min(chances.values()) < 0 or sum(chances.values()) > 1:
        raise ValueError("the chances do not add up")
    return {
        "chances": chances,
        "keeps_fractions": bool(record["keeps_fractions"]),
        "recipe": maybe(recipe_from, record["recipe"]),
        # Release 0.1.0 wrote neither of these.
        "error": float(record.get("error", 0)),
        "moments": tuple((mpq(a), mpq(b)) for a, b in record.get("moments") or ()) or None,
    }


def _pair(settles: Any) -> tuple[bool, bool]:
    mean, variance = settles
    return bool(mean), bool(variance)


FORMATS = {
    "exact": (exact_record, exact_from),
    "distribution": (distribution_record, distribution_from),
}
