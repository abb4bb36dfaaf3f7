"""Files of engine options: `name=value` on each line, and parameter lines to tune."""

import csv
import math
from collections.abc import Iterator, Mapping
from pathlib import Path

from oddsmith.errors import InputError
from oddsmith.stats.spsa import Parameter
from oddsmith.storage import write_whole
from oddsmith.tables.formats import decoded, opened

_MOST_BYTES = 2**24
_FORMS = "name,start,min,max,c_end,r_end or name, int|float, start, min, max, c_end, r_end"


def write_options(path: Path, options: Mapping[str, str]) -> None:
    write_whole(path, "".join(f"{name}={value}\n" for name, value in options.items()).encode())


def read_options(path: Path) -> dict[str, str]:
    options = {}
    for where, line in _lines(path):
        name, equals, value = line.removeprefix("option.").partition("=")
        if not equals:
            raise InputError(f"{where}: {line[:60]!r} must look like name=value.")
        options[name.strip()] = value.strip()
    return options


def read_parameters(path: Path) -> list[Parameter]:
    """Read lines in fishtest's or OpenBench's form. The number of fields tells which it is."""
    parameters: dict[str, Parameter] = {}
    for where, line in _lines(path):
        cells = line.partition("//")[0].replace("\xa0", " ").strip(", \t")
        if "[[NOT USED]]" in line or not cells:
            continue
        # A spreadsheet may have quoted the fields. The line is cut at the csv module's own limit.
        name, *fields = map(str.strip, next(csv.reader([cells[: csv.field_size_limit()]])))
        kind = fields.pop(0).lower() if len(fields) == 6 else "int"
        try:
            numbers = [float(field) for field in fields]
        except ValueError:
            numbers = []
        if (
            len(numbers) != 5
            or kind not in ("int", "float")
            or not all(map(math.isfinite, numbers))
        ):
            raise InputError(f"{where}: {line[:80]!r} must look like {_FORMS}.")
        if name.lower() in parameters:
            raise InputError(f"{where}: {name} is there twice. Keep one.")
        try:
            parameters[name.lower()] = Parameter(name, kind == "int", *numbers)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
    if not parameters:
        raise InputError(f"{path} has no parameters. Each line looks like {_FORMS}.")
    return list(parameters.values())


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    with opened(path) as file:
        data = file.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise InputError(f"{path} is over {_MOST_BYTES >> 20} MiB, the limit for options.")
    try:
        text = decoded(path, data, None)
    except InputError:
        raise InputError(f"{path} is not Unicode text. Save it as UTF-8.") from None
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip() and not line.lstrip().startswith(("#", "//")):
            yield f"{path}, line {number}", line.strip()
