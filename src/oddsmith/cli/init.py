"""`oddsmith init`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from oddsmith.cli import arguments
from oddsmith.cli.console import show
from oddsmith.errors import InputError
from oddsmith.report.escaping import printable
from oddsmith.shell import command_text

_MODEL = '''"""A first model. Change the rules, and ask for the odds again."""


def attack(rng, armour=12):
    """One call is one trial. It draws everything from rng, and returns its outcome."""
    roll = rng.die(20)
    if roll < armour:
        return 0
    damage = rng.die(8) + 2
    if roll == 20:
        damage += rng.die(8)
    return damage
'''


def init(
    file: Annotated[
        Path, typer.Argument(metavar="[FILE.py]", help="The file to write, which must not exist.")
    ] = Path("game.py"),
    as_json: arguments.Json = False,
) -> None:
    """Write a first model to start from."""
    if file.suffix != ".py":
        raise InputError(f"The file is {file}, but its name must end in .py, as game.py does.")
    try:
        with file.open("x", encoding="utf-8") as new:
            new.write(_MODEL)
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}. Name another file.") from None
    if as_json:
        show(json.dumps({"file": str(file)}))
        return
    name = printable(command_text([str(file)]))
    show(
        f"Wrote {name}. Try:\n\n"
        f"  oddsmith exact {name}\n"
        f"  oddsmith run {name} --trials 100M --report odds.html\n"
        f"  oddsmith compare {name} -a armour=12 -b armour=13"
    )
