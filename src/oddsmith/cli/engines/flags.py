"""Command lines as fastchess takes them: a flag, and then words or key=value pairs."""

import math
import re
from collections.abc import Collection, Sequence
from typing import Any

from oddsmith.errors import InputError, suggestion
from oddsmith.settings import parse_count, parse_number


class Keys:
    """The key=value pairs of one flag."""

    def __init__(
        self, flag: str, words: Sequence[str], known: Collection[str], prefix: str | None = None
    ) -> None:
        self._flag, self.values = flag, dict[str, str]()
        self.in_order = list[tuple[str, str]]()  # with the keys that come again
        for word in words:
            key, equals, value = word.partition("=")
            if not equals:
                raise InputError(
                    f"-{flag} has {word!r}, where it needs key=value. Quote a value with spaces."
                )
            if key not in known and not (prefix and key.startswith(prefix)):
                raise InputError(f"-{flag} has no key {key!r}. {suggestion(key, known)}")
            if not word.isprintable():
                raise InputError(f"-{flag} has {word!r}, but it must be one line of text.")
            self.values[key] = value
            self.in_order.append((key, value))

    def text(self, key: str, default: Any = None) -> Any:
        return self.values.get(key, default)

    def choice(self, key: str, choices: Sequence[str], default: Any = None) -> Any:
        if key in self.values and self.values[key].lower() not in choices:
            raise self._error(key, f"one of {', '.join(choices)}")
        return self.values[key].lower() if key in self.values else default

    def switch(self, key: str, default: bool = False) -> bool:
        return bool(
            self.choice(key, ("true", "false", "on", "off"), "true" * default) in ("true", "on")
        )

    def count(self, key: str, *, least: int = 1, default: Any = None) -> Any:
        if key not in self.values:
            return default
        if (number := parse_count(self.values[key])) is None or number < least:
            raise self._error(key, f"a whole number of at least {least}")
        return number

    def number(self, key: str, default: Any = None, least: float = -math.inf) -> Any:
        if key not in self.values:
            return default
        if (number := parse_number(self.values[key])) is None or number < least:
            raise self._error(key, "a number" + f" of at least {least:g}" * math.isfinite(least))
        return number

    def _error(self, key: str, rule: str) -> InputError:
        name = f"-{key}" if key == self._flag else f"{key} of -{self._flag}"
        return InputError(f"{name} is {self.values[key]!r}, but must be {rule}.")


class Flags:
    """A parsed command line, with one or two dashes to a flag.

    The words of a repeated flag are joined, except that each `-engine` is one more engine.
    """

    def __init__(self, words: Sequence[str], known: Collection[str]) -> None:
        self.given: dict[str, list[list[str]]] = {}
        latest = None
        for word in words:
            if match := re.fullmatch(r"--?([A-Za-z][\w-]*)(?:=(.*))?", word, re.DOTALL):
                if match[1] not in known:
                    raise InputError(
                        f"There is no flag {word}. "
                        f"{suggestion(f'-{match[1]}', [f'-{each}' for each in known])}"
                    )
                self.given.setdefault(match[1], []).append(
                    latest := [] if match[2] is None else [match[2]]
                )
            elif latest is None:
                raise InputError(f"{word!r} follows no flag. See --help.")
            else:
                latest.append(word)

    def __contains__(self, flag: str) -> bool:
        return flag in self.given

    def words(self, flag: str) -> list[str]:
        return [word for words in self.given.get(flag, ()) for word in words]

    def keys(self, flag: str, known: Collection[str]) -> Keys:
        return Keys(flag, self.words(flag), known)

    def one(self, flag: str) -> Keys:
        """The last value of a flag that takes one word, with the flag's name as its key."""
        if flag in self and len(self.given[flag][-1]) != 1:
            raise InputError(f"-{flag} takes one value, not {len(self.given[flag][-1])}.")
        return Keys(flag, [f"{flag}={self.given[flag][-1][0]}"] if flag in self else [], [flag])

    def text(self, flag: str, default: Any = None) -> Any:
        return self.one(flag).text(flag, default)

    def phrase(self, flag: str, default: str) -> str:
        """The words after the flag's last use, joined by spaces."""
        words = self.given.get(flag, [[default]])[-1]
        return str(Keys(flag, [f"{flag}={' '.join(words)}"], [flag]).text(flag))

    def count(self, flag: str, *, least: int = 1, default: Any = None) -> Any:
        return self.one(flag).count(flag, least=least, default=default)
