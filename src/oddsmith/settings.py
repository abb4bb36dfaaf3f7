"""Settings as people type them, in a TOML file or on a command line."""

import math
import re
import tomllib
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

from oddsmith.errors import InputError, suggestion, whole_number

_SUFFIXES = {"": 0, "k": 3, "m": 6, "g": 9, "b": 9, "t": 12}
_COUNT = re.compile(
    r"(\d+(?:_\d+)*|\d{1,3}(?:,\d{3})+)(\.\d+)?(e\+?\d{1,2})?([kmgbt]?)", re.IGNORECASE
)
_RATIO = re.compile(r"(-?[\d.]+)\s*(?:(?:/|in)\s*([\d.]+)|%)")
_REQUIRED: Any = object()


def parse_count(text: str) -> int | None:
    """A whole number typed as 1000000, 1_000_000, 1,000,000, 1e6 or 1M."""
    if not (match := _COUNT.fullmatch(text.strip())):
        return None
    digits, fraction, exponent, suffix = match.groups("")
    number = Fraction(Decimal(digits.replace(",", "") + fraction + exponent))
    number *= 10 ** _SUFFIXES[suffix.lower()]
    # Refuse a bare 1.000, which means one in some countries and a thousand in others.
    return int(number) if number.denominator == 1 and (exponent or suffix or not fraction) else None


def parse_number(text: str) -> float | None:
    """A number typed as 0.125, 1/8, 1 in 8 or 12.5%."""
    with suppress(ValueError, ArithmeticError):
        if ratio := _RATIO.fullmatch(text.strip()):
            return float(Fraction(ratio[1]) / Fraction(ratio[2] or 100))
        return float(text) if math.isfinite(float(text)) else None
    return None


class Section:
    """A table of a TOML file, whose errors say where they are. Keys not in `known` are refused."""

    def __init__(self, where: str, table: Any, known: Collection[str], folder: Path) -> None:
        self.where, self.table, self.folder = where, table, folder
        if not isinstance(table, dict):
            raise self.error(f"this is {table!r:.60}, but must be a table of keys and values.")
        for key in table:
            if key not in known:
                raise self.error(f"there is no key {key!r}. {suggestion(key, known)}")

    @classmethod
    def read(cls, path: Path, known: Collection[str]) -> "Section":
        try:
            table = tomllib.loads(path.read_text("utf-8-sig"))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        except UnicodeError:
            raise InputError(
                f"{path} is not UTF-8 text, which TOML needs. Save it as UTF-8."
            ) from None
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{path} is not valid TOML: {error}.") from None
        return cls(str(path), table, known, path.parent)

    def __contains__(self, key: str) -> bool:
        return key in self.table

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: {problem}")

    def part(self, name: str, table: Any, known: Collection[str]) -> "Section":
        return Section(f"{self.where}, {name}", table, known, self.folder)

    def get(self, key: str, kind: Any, meaning: str, default: Any = _REQUIRED) -> Any:
        if key not in self.table:
            if default is _REQUIRED:
                raise self.error(f"{key} is missing. It must be {meaning}.")
            return default
        value = self.table[key]
        if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
            raise self.error(f"{key} is {value!r:.60}, but must be {meaning}.")
        return value

    def number(self, key: str, default: Any = _REQUIRED) -> Any:
        meaning = "a number such as 0.96, '96%' or '1/8'"
        value = self.get(key, int | float | str, meaning, default)
        is_typed = key in self.table and isinstance(value, str | float)  # TOML has nan and inf
        if is_typed and (value := parse_number(str(value))) is None:
            raise self.error(f"{key} is {self.table[key]!r:.60}, but must be {meaning}.")
        return value

    def count(self, key: str, least: int, default: Any = _REQUIRED) -> Any:
        value = self.get(key, int | float | str, "a whole number such as 1000 or '10M'", default)
        if key not in self.table:
            return value
        typed = parse_count(value) if isinstance(value, str) else None
        return whole_number(f"{self.where}: {key}", value if typed is None else typed, least)

    def path(self, key: str) -> Path:
        return self.folder / str(self.get(key, str, "the name of a file"))
