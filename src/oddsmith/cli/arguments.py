"""Options that several commands share, and how their text is read."""

import ast
import re
from collections.abc import Callable
from enum import EnumMeta
from pathlib import Path
from typing import Annotated, Any

import typer

from oddsmith.errors import InputError
from oddsmith.settings import parse_count, parse_number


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


def count_option(about: str, *names: str, metavar: str = "COUNT") -> Any:
    return typer.Option(*names, parser=count, metavar=metavar, help=about)


def number_option(about: str, metavar: str = "NUMBER") -> Any:
    return typer.Option(parser=number, metavar=metavar, help=about)


def seed_option(about: str) -> Any:
    return typer.Option("--seed", parser=_seed, metavar="SEED", help=about)


def _seed(text: str) -> int:
    if (seed := parse_count(text)) is None:
        raise InputError(f"--seed is {text or 'empty'}, but must be a whole number of at least 0.")
    return seed


def drawing(
    antithetic: bool, stratify: str | None, importance: str | None, max_draws: int | None
) -> dict[str, Any]:
    """The keywords that say how a trial draws."""
    keywords: dict[str, Any] = {"antithetic": antithetic}
    for name, text in (("stratify", stratify), ("importance", importance)):
        if text is not None:
            keywords[name] = int(text) if text.isdecimal() else text == "any" or text
    return keywords if max_draws is None else keywords | {"max_draws": max_draws}


def parameters(assignments: list[str] | None, function: Callable[..., Any]) -> dict[str, Any]:
    """The values that `--param name=value` options give a model."""
    values: dict[str, Any] = {}
    for assignment in assignments or ():
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not (name and equals and text):
            raise InputError(f"--param is {assignment!r}, but must look like name=value.")
        if name in values:
            raise InputError(f"--param gives {name} twice. Keep one.")
        values[name] = _value(name, text, getattr(function, "__globals__", {}))
    return values


def _value(name: str, text: str, names: dict[str, Any]) -> Any:
    if re.fullmatch(r"[-+]?\d+(,\d+)+", text):
        raise InputError(
            f"--param {name} is {text}, which could be a decimal, a large number or a list. "
            "Write it like 0.5, 1000 or [1,2]."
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
                f"--param {name} is {text}, which is not a Python value. Put strings in "
                "quotes, as in ['a','b']."
            ) from None
        return text


def bounds(texts: list[str] | None) -> dict[str | int, tuple[float | None, float | None]]:
    """The ranges that `--bounds [output=]low:high` options declare."""
    declared: dict[str | int, tuple[float | None, float | None]] = {}
    for text in texts or ():
        output, _, pair = text.rpartition("=")
        try:
            low, high = map(_end, pair.split(":" if ":" in pair else ","))
        except ValueError:
            raise InputError(
                f"--bounds is {text!r}, but must look like 0:5000, or win=0:5000 for one output."
            ) from None
        if (name := output.strip() or 0) in declared:
            raise InputError(f"--bounds gives {name or 'the first output'} twice. Keep one.")
        declared[name] = low, high
    return declared


def _end(text: str) -> float | None:
    if not text.strip():
        return None
    return float(text) if (end := parse_number(text)) is None else end  # float also reads inf


ModelName = Annotated[
    str,
    typer.Argument(metavar="FILE.py[:FUNCTION]", help="A function of rng, or a slot's GAME.toml."),
]
Param = Annotated[
    list[str] | None,
    typer.Option(
        "--param", "-p", metavar="NAME=VALUE", help="A parameter of the model. Repeat for more."
    ),
]
MaxDraws = Annotated[
    int | None, count_option("The draws after which a trial counts as endless. [default: 10M]")
]
Trials = Annotated[
    int | None, count_option("How many trials, such as 1e9 or 10M. [default: 1M]", "--trials", "-n")
]
Precision = Annotated[
    float | None, number_option("Instead, run until the 95 % interval has this half-width.")
]
Seed = Annotated[int | None, seed_option("Repeat the run that had this seed.")]
Bounds = Annotated[
    list[str] | None,
    typer.Option(metavar="[OUTPUT=]LOW:HIGH", help="The least and greatest possible outcome."),
]
Level = Annotated[float, number_option("The confidence level of the interval shown: 0.95 or 95%.")]
Antithetic = Annotated[bool, typer.Option("--antithetic", help="Mirror every other trial's draws.")]
Stratify = Annotated[
    str | None,
    typer.Option(metavar="DRAW", help="Share out a draw's values: a stream, a line, or `any`."),
]
Importance = Annotated[
    str | None,
    typer.Option(
        metavar="DRAW", help="Favour these draws' rare values: a stream, a line, or `any`."
    ),
]
Workers = Annotated[int | None, count_option("How many cores to use. [default: all]")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play the trials on this Dask cluster.")
]
Checkpoint = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Keep the trials here as they come, and go on from them."),
]
Compile = Annotated[bool, typer.Option(help="Compile the model, or interpret it.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")]
DecimalMark = Annotated[
    str | None,
    typer.Option(metavar="MARK", help="The decimal mark, if the numbers leave it in doubt."),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="Of a text file that is not Unicode or Western, such as cp932."
    ),
]
