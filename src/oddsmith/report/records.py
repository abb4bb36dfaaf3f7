"""Results as JSON, with keys named as the attributes are."""

import json
import math
from collections.abc import Mapping
from enum import Enum
from typing import Any

import numpy as np

from oddsmith.simulation.results import Estimate, Run


def run_record(run: Run, level: float) -> dict[str, Any]:
    return {
        "model": run.model,
        "trials": run.trials,
        "seed": run.seed,
        "level": level,
        **_estimate_record(run, level),
        "outputs": {estimate.name: _estimate_record(estimate, level) for estimate in run},
        "compiled": run.compiled,
        "notes": run.notes,
        "seconds": run.seconds,
        "trials_per_second": run.trials_per_second,
    }


def _estimate_record(estimate: Estimate, level: float) -> dict[str, Any]:
    names = "mean standard_error method variance range caveat least greatest histogram"
    record = {name: getattr(estimate, name) for name in names.split()}
    return record | {
        "interval": estimate.interval(level),
        "histogram_exact": estimate.histogram.exact,
    }


def to_json(record: Any) -> str:
    return json.dumps(_plain(record), allow_nan=False)


def _plain(value: Any) -> Any:
    """`value` in JSON's own types. Infinities and NaN, which JSON lacks, become null."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int | None):
        return value
    if hasattr(value, "_asdict") or isinstance(value, Mapping):
        pairs = value._asdict() if hasattr(value, "_asdict") else value
        return {str(key): _plain(each) for key, each in pairs.items()}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else repr(value)
