"""Makes pandas frames. pandas is optional, and is imported only here."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

from oddsmith.errors import missing_extra

if TYPE_CHECKING:
    from pandas import DataFrame


class Frame(NamedTuple):
    """The rows of a frame, and the columns that become its index."""

    rows: Sequence[Mapping[str, Any]]
    keys: Sequence[str] = ()


def data_frame(frame: Frame) -> "DataFrame":
    """Fractions become floats, so that the frame plots."""
    try:
        import pandas
    except ImportError:
        raise missing_extra("to_frame", "pandas") from None
    made = pandas.DataFrame([{name: _plain(it) for name, it in row.items()} for row in frame.rows])
    return made.set_index([*frame.keys]) if frame.keys and frame.rows else made


def _plain(value: Any) -> Any:
    return float(value) if isinstance(value, Fraction | float) else value
