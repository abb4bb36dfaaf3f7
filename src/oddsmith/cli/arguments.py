"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from oddsmith.cli import parsing


def count_option(about: str, *names: str, metavar: str = "COUNT") -> Any:
    return typer.Option(*names, parser=parsing.count, metavar=metavar, help=about)


def number_option(about: str, metavar: str = "NUMBER") -> Any:
    return typer.Option(parser=parsing.number, metavar=metavar, help=about)


def seed_option(about: str) -> Any:
    return typer.Option("--seed", parser=parsing.seed, metavar="SEED", help=about)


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
Given = Annotated[
    str | None, typer.Option(metavar="OUTPUT", help="Count only the trials in which this is true.")
]
Shown = Annotated[
    str | None, typer.Option("--output", metavar="OUTPUT", help="Print this one output, in full.")
]
Fractions = Annotated[
    bool, typer.Option(help="Without fractions, long games are solved sooner, in floats.")
]
Level = Annotated[float, number_option("The confidence level of the interval shown: 0.95 or 95%.")]
Antithetic = Annotated[bool, typer.Option("--antithetic", help="Mirror every other trial's draws.")]
Stratify = Annotated[
    str | None,
    typer.Option(metavar="DRAW", help="Stratify a draw, named by its stream or line, or `any`."),
]
Importance = Annotated[
    str | None,
    typer.Option(
        metavar="DRAW", help="Use importance sampling on a stream, a line, or `any` draw."
    ),
]
Reduce = Annotated[
    str | None,
    typer.Option(metavar="auto", help="Choose a way to reduce variance, from a short pilot."),
]
Workers = Annotated[int | None, count_option("How many cores to use. [default: all]")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play the trials on this Dask cluster.")
]
Checkpoint = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Save progress to this file, and resume from it."),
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
        metavar="NAME", help="The encoding of a file that is not Unicode, such as cp1252."
    ),
]
