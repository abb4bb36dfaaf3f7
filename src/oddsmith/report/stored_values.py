"""Converts the values that several kinds of result hold to and from JSON's types."""

from collections.abc import Callable
from fractions import Fraction
from numbers import Integral
from typing import Any, TypeVar

from gmpy2 import mpq

from oddsmith.model.outputs import Outputs
from oddsmith.model.recipe import Recipe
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
    return {"names": outputs.names, "is_tuple": outputs.is_tuple}


def outputs_from(record: Record) -> Outputs:
    return Outputs(texts(record["names"]), bool(record["is_tuple"]))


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
