"""From the text of options to the values that the library takes."""

import ast
import re
from collections.abc import Callable, Iterable, Mapping
from enum import EnumMeta
from typing import Any, TypeVar

import typer

from oddsmith.errors import InputError
from oddsmith.settings import parse_count, parse_number

Name = TypeVar("Name", bound=str | int)
Value = TypeVar("Value")
Ends = tuple[float | None, float | None]


def count(text: str | int) -> int:
    if (number := parse_count(str(text))) is None:
        raise typer.BadParameter(
            f"{text!r} is not a count. Write it like 1000000, 1_000_000, 1e6 or 1M."
        )
    return number


def number(text: str | float) -> float:
    if (value := parse_number(str(text))) is None:
        raise typer.BadParameter(f"{text!r} is not a number. Write it like 0.125, 12.5% or 1/8.")
    return value


def seed(text: str) -> int:
    if (number := parse_count(text)) is None:
        raise InputError(f"--seed is {text or 'empty'}, but must be a whole number of at least 0.")
    return number


def drawing(
    antithetic: bool = False,
    stratify: str | None = None,
    importance: str | None = None,
    max_draws: int | None = None,
    reduce: str | None = None,
) -> dict[str, Any]:
    """The library's keywords for the options of variance reduction and for `--max-draws`."""
    keywords: dict[str, Any] = {"antithetic": antithetic, "reduce": reduce}
    for name, text in (("stratify", stratify), ("importance", importance)):
        if text is not None:
            keywords[name] = int(text) if text.isdecimal() else text == "any" or text
    return keywords if max_draws is None else keywords | {"max_draws": max_draws}


def parameters(
    texts: list[str] | None, function: Callable[..., Any], option: str = "--param"
) -> dict[str, Any]:
    """The values that `name=value` options give a model."""
    names = getattr(function, "__globals__", {})
    return _each_once(option, (_parameter(option, text, names) for text in texts or ()))


def swept(texts: list[str], function: Callable[..., Any]) -> dict[str, Iterable[Any]]:
    """The values that `--over name=first:last[:step]` and `--over name=a,b,c` options give."""
    names = getattr(function, "__globals__", {})
    return _each_once("--over", (_swept(text, names) for text in texts))


def bounds(texts: list[str] | None) -> dict[str | int, Ends]:
    """The ranges that `--bounds [output=]low:high` options declare."""
    return _each_once("--bounds", map(_bound, texts or ()))


def numbers(option: str, texts: list[str] | None) -> dict[str, float] | None:
    """The values that `output=number` options give, or None if there are none."""
    return _each_once(option, (_named_number(option, text) for text in texts or ())) or None


def ranges(texts: list[str]) -> dict[str, tuple[float, float, float]]:
    """The ranges that `--tune name=start:low:high` options give."""
    return _each_once("--tune", map(_range, texts))


def refuse_given(options: Mapping[str, object], reason: str) -> None:
    """Refuse any of these options that was given, as it would do nothing. None means not given."""
    for option, value in options.items():
        if value is not None:
            raise InputError(f"{option} has no effect {reason}")


def _each_once(option: str, pairs: Iterable[tuple[Name, Value]]) -> dict[Name, Value]:
    values: dict[Name, Value] = {}
    for name, value in pairs:
        if name in values:
            raise InputError(f"{option} gives {name or 'the first output'} twice. Keep one.")
        values[name] = value
    return values


def _parameter(option: str, assignment: str, names: dict[str, Any]) -> tuple[str, Any]:
    name, _, text = (part.strip() for part in assignment.partition("="))
    if not (name and text):
        raise InputError(f"{option} is {assignment!r}, but must look like name=value.")
    return name, _value(f"{option} {name}", text, names)


def _value(subject: str, text: str, names: dict[str, Any]) -> Any:
    if re.fullmatch(r"[-+]?\d+(,\d+)+", text):
        raise InputError(
            f"{subject} is {text}, which could be a decimal, a large number or a list. "
            "Write it like 0.5, 1000 or [1,2]. To try several values, use `oddsmith sweep`."
        )
    if ("/" in text or "%" in text) and (ratio := parse_number(text)) is not None:
        return ratio
    if text.lower() in ("true", "false"):  # as a string, "false" would count as true
        return text.lower() == "true"
    owner, _, member = text.partition(".")
    if isinstance(names.get(owner), EnumMeta) and member in names[owner].__members__:
        return names[owner][member]
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        if text[0] in "([{'\"":
            raise InputError(
                f"{subject} is {text}, which is not a Python value. Put strings in quotes, as in "
                "['a','b']."
            ) from None
        return text


def _swept(assignment: str, names: dict[str, Any]) -> tuple[str, Iterable[Any]]:
    from oddsmith.stats.rationals import Rationals

    name, _, text = (part.strip() for part in assignment.partition("="))
    subject = f"--over {name}"
    if text.startswith(("[", "(")) and isinstance(listed := _value(subject, text, names), Iterable):
        return name, listed
    if name and ":" not in text and all(items := [each.strip() for each in text.split(",")]):
        return name, [_value(subject, each, names) for each in items]
    ends = [_value(subject, each.strip() or "none", names) for each in text.split(":")]
    if name and len(ends) in (2, 3) and all(type(each) in (int, float) for each in ends):
        kind = int if all(type(each) is int for each in ends) else float
        first, last, step = (Rationals().of(each, "end") for each in (*ends, 1)[:3])
        step = -step if len(ends) == 2 and last < first else step
        if step and (last - first) / step >= 0 and (len(ends) == 3 or kind is int):
            return name, (kind(first + at * step) for at in range((last - first) // step + 1))
    raise InputError(
        f"--over is {assignment!r}, but must look like armour=12:20, chance=0.1:0.5:0.05 with a "
        "step, or sides=4,6,8."
    )


def _bound(text: str) -> tuple[str | int, Ends]:
    output, _, pair = text.rpartition("=")
    try:
        low, high = map(_end, pair.split(":" if ":" in pair else ","))
    except ValueError:
        raise InputError(
            f"--bounds is {text!r}, but must look like 0:5000, or win=0:5000 for one output."
        ) from None
    return output.strip() or 0, (low, high)


def _end(text: str) -> float | None:
    if not text.strip():
        return None
    return float(text) if (end := parse_number(text)) is None else end  # float also reads inf


def _named_number(option: str, text: str) -> tuple[str, float]:
    name, _, figure = text.partition("=")
    if (value := parse_number(figure)) is None:
        raise InputError(
            f"{option} is {text!r}, but must look like total=7 or hit=1/6. `--control draws` "
            "stands alone."
        )
    return name.strip(), value


def _range(text: str) -> tuple[str, tuple[float, float, float]]:
    name, _, three = text.partition("=")
    match [
        int(each) if re.fullmatch(r"\s*-?\d+\s*", each) else parse_number(each)
        for each in three.split(":")
    ]:
        case [int() | float() as start, int() | float() as low, int() | float() as high]:
            return name.strip(), (start, low, high)
    raise InputError(f"--tune is {text!r}, but must look like bonus=50:10:200, for start:low:high.")
