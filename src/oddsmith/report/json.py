"""Any record as JSON."""

import json
import math
from collections.abc import Mapping
from enum import Enum
from fractions import Fraction
from typing import Any

import numpy as np


def to_json(record: Any) -> str:
    return json.dumps(_plain(record), allow_nan=False)


def _plain(value: Any) -> Any:
    """`value` in JSON's own types. Infinities and NaN, which JSON lacks, become null."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, Fraction):
        return float(value) if abs(value) < 1e308 else None
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int | None):
        return value
    if hasattr(value, "_asdict") or isinstance(value, Mapping):
        pairs = value._asdict() if hasattr(value, "_asdict") else value
        return {str(key): _plain(each) for key, each in pairs.items()}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else repr(value)
