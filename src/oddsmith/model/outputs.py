"""What a model may return: one output, or a tuple, a dict or a dataclass of them.

An output is a number, a bool, a label, or a list or an array of numbers. Every trial must return
the same outputs. They are summarised as columns of doubles, and a list has a column for each item.
"""

import dataclasses
import math
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum
from functools import cached_property
from itertools import accumulate
from numbers import Real
from typing import Any, Literal

import numpy as np

from oddsmith.errors import InputError, suggestion
from oddsmith.model import labels

LARGEST = 1e100  # sums of squares stay finite below this
MOST_COLUMNS = 512

Form = Literal["value", "tuple", "dict", "dataclass"]

_NUMBERS = (int, float, np.bool_, Real, Decimal)
_SAME = "Every trial must return the same outputs."


class BadResult(Exception):
    """Why a result cannot be summarised. The text follows the model's name."""


class Oversized(BadResult):
    """An outcome is too large to summarise."""


class Parts(tuple[Any, ...]):
    """The outputs of a result that has been taken apart already."""

    __slots__ = ()


@dataclass(frozen=True)
class Field:
    """One output."""

    name: str
    size: int | None = None  # of a list
    is_label: bool = False
    key: Any = field(default=None, compare=False)  # in a dict
    enum: type[Enum] | None = field(default=None, compare=False)  # if it is a member of one

    @classmethod
    def of(cls, key: Any, value: Any) -> "Field":
        enum = type(value) if isinstance(value, Enum) and not isinstance(value, float) else None
        return cls(labels.name_of(key), _size_of(value), labels.is_label(value), key, enum)

    @property
    def columns(self) -> list[str]:
        return [self.name] if self.size is None else [f"{self.name}[{n}]" for n in range(self.size)]


@dataclass(frozen=True)
class Outputs:
    """A model's outputs. A lone one is named "outcome", and a plain tuple's "0", "1" and so on."""

    fields: tuple[Field, ...] = (Field("outcome"),)
    form: Form = "value"

    @classmethod
    def of(cls, result: Any) -> "Outputs":
        form, parts = _taken_apart(result)
        outputs = cls(tuple(Field.of(*each) for each in parts.items()), form)
        if not 1 <= (count := sum(len(it.columns) for it in outputs.fields)) <= MOST_COLUMNS:
            raise BadResult(
                f"returned {count:,} outputs, counting each item of a list. Return from 1 to "
                f"{MOST_COLUMNS}."
            )
        if len(set(outputs.columns)) < count or any(each.size == 0 for each in outputs.fields):
            raise BadResult(
                f"returned {reprlib.repr(result)}. Give each output a name of its own, and each "
                "list the same length in every trial."
            )
        return outputs

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.fields)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(name for each in self.fields for name in each.columns)

    @cached_property
    def spans(self) -> list[range]:
        """The columns of each output."""
        ends = [*accumulate((each.size or 1 for each in self.fields), initial=0)]
        return [*map(range, ends, ends[1:])]

    @cached_property
    def owners(self) -> list[Field]:
        """The output of each column."""
        return [each for each in self.fields for _ in range(each.size or 1)]

    @cached_property
    def label_columns(self) -> tuple[int, ...]:
        return tuple(at for at, each in enumerate(self.owners) if each.is_label)

    @property
    def are_several(self) -> bool:
        return self.form != "value"

    @property
    def are_named(self) -> bool:
        return self.are_several and (self.form != "tuple" or self.names[0] != "0")

    @property
    def is_one_list(self) -> bool:
        return not self.are_several and self.fields[0].size is not None

    def span(self, output: Any) -> range:
        """The columns of an output, by name or position, or of one item such as "rolls[2]"."""
        name = labels.name_of(output) if self.form == "dict" else output
        if name in self.names:
            return self.spans[self.names.index(name)]
        if name in self.columns:
            return range(at := self.columns.index(name), at + 1)
        if isinstance(output, int) and -len(self.names) <= output < len(self.names):
            return self.spans[output]
        raise InputError(
            f"The model has no output {output!r}. {suggestion(str(output), self.names)}"
        )

    def index(self, output: Any) -> int:
        """The column of an output that is a single number."""
        span = self.span(output)
        if (owner := self.owners[span[0]]).is_label:
            raise InputError(f"{owner.name} is a label, but a number or a bool is needed here.")
        if span[1:]:
            raise not_one_number(owner)
        return span[0]

    def condition(self, given: Any) -> int:
        """The column of the output that `given` names."""
        if len(self.columns) == 1:
            raise InputError(
                f"given is {given!r}, but the model has only one output. Return the condition and "
                "what you want to know, as in {'won': won, 'rounds': rounds}."
            )
        return self.index(given)

    def parts(self, result: Any) -> Sequence[Any]:
        """The value of each output."""
        if type(result) is Parts:
            return result
        form, parts = _taken_apart(result)
        keys = [each.key if form == "dict" else each.name for each in self.fields]
        if form == self.form == "tuple" and not hasattr(result, "_fields"):
            keys = [*parts] if len(parts) == len(keys) else keys
        if form == self.form and len(parts) == len(keys) and all(each in parts for each in keys):
            return [parts[each] for each in keys]
        usual = f"({', '.join(self.names)})" if self.are_several else "one output"
        advice = " Give a dict every key, even where its value is 0." * (form == "dict")
        raise BadResult(
            f"returned {reprlib.repr(result)}, where other trials return {usual}. {_SAME}{advice}"
        )

    def values(self, result: Any) -> list[Any]:
        """The value of each column."""
        values = list[Any]()
        for each, part in zip(self.fields, self.parts(result), strict=True):
            if each.size is not None and _size_of(part) != each.size:
                raise BadResult(
                    f"returned {reprlib.repr(part)}{self._role(each.name)}, where other trials "
                    f"return {each.size} items. Give the list the same length in every trial."
                )
            values += [part] if each.size is None else [*part]
        return values

    def numbers(self, result: Any) -> list[float]:
        """Each column as a float."""
        if type(result) in (int, float, bool) and self.fields[0] == _ONE and not self.are_several:
            return [_number(result, "")]
        columns = zip(self.owners, self.columns, self.values(result), strict=True)
        return [
            (_label if owner.is_label else _number)(value, self._role(name))
            for owner, name, value in columns
        ]

    def _role(self, name: str) -> str:
        return "" if name == _ONE.name and not self.are_several else f" as output {name}"


_ONE = Field("outcome")


def not_one_number(output: Field) -> InputError:
    return InputError(
        f"{output.name} is a list, but one number is needed here. Name an item, such as "
        f"{output.columns[0]!r}."
    )


def _taken_apart(result: Any) -> tuple[Form, Mapping[Any, Any]]:
    if isinstance(result, tuple) and not isinstance(result, Enum):
        names = getattr(result, "_fields", map(str, range(len(result))))
        return "tuple", dict(zip(names, result, strict=True))
    if isinstance(result, Mapping):
        return "dict", result
    if dataclasses.is_dataclass(type(result)) and not isinstance(result, Enum):
        return "dataclass", {it.name: getattr(result, it.name) for it in dataclasses.fields(result)}
    return "value", {_ONE.name: result}


def _size_of(value: Any) -> int | None:
    is_list = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
    return len(value) if is_list and not isinstance(value, Enum) else None


def _fits(value: Any) -> bool:
    # NumPy would compare in the value's own type, which may not hold the limit.
    return bool(abs(value.item() if isinstance(value, np.generic) else value) < LARGEST)


def _label(value: Any, role: str) -> float:
    if labels.is_label(value):
        return labels.number_of(labels.name_of(value))
    raise BadResult(
        f"returned {reprlib.repr(value)}{role}, where other trials return a label. Return a label "
        "in every case, such as 'none' or str(total)."
    )


def _number(value: Any, role: str) -> float:
    if isinstance(value, _NUMBERS) and value == value and _fits(value):
        return float(value) + 0.0  # -0.0 becomes 0.0
    if value is None:
        advice = (
            "Every path through the model must end in a `return` with a number or a label. "
            "For an output that does not always apply, return 0 and a flag, and name the flag in "
            "given."
        )
    elif labels.is_label(value):
        advice = (
            "A list holds only numbers, and an output is a number in every trial or a label in "
            "every trial. str(total) makes a label of a number."
        )
    elif _size_of(value) is not None or isinstance(value, Mapping):
        advice = f"{_SAME} They cannot be nested: flatten them into one list or one dict."
    elif not isinstance(value, _NUMBERS):
        advice = "Return a number, a bool, a label or a list, or a dict or a dataclass of those."
    elif value != value:
        raise BadResult(f"returned NaN{role}. Return a number in every case.")
    else:
        shown = value if not isinstance(value, int) else f"about 10**{math.log10(abs(value)):.0f}"
        raise Oversized(f"returned {shown}{role}. Outcomes must be smaller than {LARGEST:g}.")
    raise BadResult(f"returned {reprlib.repr(value)}{role}. {advice}")
