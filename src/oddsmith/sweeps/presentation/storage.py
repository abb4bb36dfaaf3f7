"""Saves and loads a sweep. A value that JSON cannot hold comes back as its name or its `str`."""

import math
from typing import Any

from oddsmith.model.labels import name_of
from oddsmith.report.registry import presentation
from oddsmith.report.stored_values import maybe, one_of, recipe_from, recipe_record, text
from oddsmith.stats.stored import Record
from oddsmith.sweeps.results import Sweep


def sweep_record(sweep: Sweep) -> Record:
    kind = sweep.results[0].result_kind
    write, _ = presentation(kind, "storage").FORMATS[kind]
    return {
        "recipe": maybe(recipe_record, sweep.recipe),
        "over": {name: _value_record(values) for name, values in sweep.over.items()},
        "kind": kind,
        "results": [*map(write, sweep.results)],
    }


def sweep_from(record: Record) -> Sweep:
    kind = one_of(record["kind"], "run", "exact")
    _, read = presentation(kind, "storage").FORMATS[kind]
    over = {text(name): _value_from(values) for name, values in record["over"].items()}
    if not 0 < len(record["results"]) <= math.prod(map(len, over.values())):
        raise ValueError("its points do not fit its parameters")
    return Sweep(over, tuple(map(read, record["results"])), maybe(recipe_from, record["recipe"]))


def _value_record(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [*map(_value_record, value)]
    is_plain = type(value) in (str, bool, int, type(None)) or (
        type(value) is float and math.isfinite(value)
    )
    return value if is_plain else getattr(value, "__name__", name_of(value))


def _value_from(record: Any) -> Any:
    return tuple(map(_value_from, record)) if isinstance(record, list) else record


FORMATS = {"sweep": (sweep_record, sweep_from)}
