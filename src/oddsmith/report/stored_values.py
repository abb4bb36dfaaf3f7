"""Converts the values that several kinds of result hold to and from JSON's types."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from numbers import Integral
from typing import Any, TypeVar

from gmpy2 import mpq

from oddsmith.model.labels import Label
from oddsmith.model.outputs import Field, Outputs
from oddsmith.model.recipe import Recipe
from oddsmith.stats.histogram import plain_number
from oddsmith.stats.rationals import as_fraction
from oddsmith.stats.stored import Record, float_record

T = TypeVar("T")


def maybe(convert: Callable[[Any], T], value: Any) -> T | None:
    return None if value is None else convert(value)


def number_record(value: Any) -> int | float | str:
    """A number for JSON. An integer stays an integer."""
    return int(value) if isinstance(value, Integral) else float_record(value)


def number_from(record: Any) -> float:
    return record if isinstance(record, int) else float(record)


def fraction_record(value: Any) -> str:
    """A fraction as text. It uses GMP, as Python will not print an integer of over 4,300 digits."""
    return str(mpq(value))


def fraction_from(record: str) -> Fraction:
    return as_fraction(mpq(record))


def text(record: Any) -> str:
    if not isinstance(record, str):
        raise TypeError(f"{record!r:.40} is not text")
    return record


def texts(record: list[Any]) -> tuple[str, ...]:
    return tuple(map(text, record))


def one_of(record: Any, *choices: str | None) -> Any:
    if record not in choices:
        raise ValueError(f"{record!r:.40} is none of {choices}")
    return record


def outputs_record(outputs: Outputs) -> Record:
    return {
        "form": outputs.form,
        "fields": [[it.name, it.size, it.is_label] for it in outputs.fields],
    }


def outputs_from(record: Record) -> Outputs:
    if "names" in record:  # version 1, which had only numbers
        fields = tuple(map(Field, texts(record["names"])))
        return Outputs(fields, "tuple" if record["is_tuple"] else "value")
    fields = tuple(
        Field(text(name), maybe(int, size), bool(it)) for name, size, it in record["fields"]
    )
    return Outputs(fields, one_of(record["form"], "value", "tuple", "dict", "dataclass"))


def labels_record(labels: Sequence[Label]) -> list[Any]:
    return [[each.number, each.name] for each in labels]


def labels_from(record: list[Any], are_numbers: bool) -> tuple[Label, ...]:
    """An enum is not stored, so its members come back as their names, or as ints."""
    return tuple(
        Label(float(number), text(name), plain_number(float(number)) if are_numbers else name)
        for number, name in record
    )


def recipe_record(recipe: Recipe) -> Record:
    return {
        "call": recipe.call,
        "models": recipe.models,
        "keywords": recipe.keywords,
        "made_by": recipe.made_by,
    }


def recipe_from(record: Record) -> Recipe:
    return Recipe(
        text(record["call"]),
        texts(record["models"]),
        dict(record["keywords"]),
        dict(record["made_by"]),
    )
