"""What `-log` and `-debug` write: the dialogue with the engines, and a match's own messages."""

import datetime
import gzip
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oddsmith.errors import InputError

LEVELS = "trace", "info", "warn", "err", "fatal"


@dataclass(frozen=True)
class LogChoice:
    """What `-log` and `-debug` ask for."""

    file: Path | None = None
    level: str = "warn"  # the lowest level of message that the file gets
    has_dialogue: bool = False
    append: bool = True
    compress: bool = False
    is_realtime: bool = True
    shows_dialogue: bool = False  # on standard error


class Log:
    """The open log, which all games write to."""

    def __init__(self, choice: LogChoice) -> None:
        self._choice, self._lock = choice, threading.Lock()
        self._file: Any = None
        self.hears_dialogue = choice.has_dialogue or choice.shows_dialogue
        if path := choice.file:
            opener, mode = gzip.open if choice.compress else open, "at" if choice.append else "wt"
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                self._file = opener(path, mode, encoding="utf-8", errors="backslashreplace")
            except OSError as error:
                raise InputError(f"Cannot write {path}: {error.strerror}.") from None

    def dialogue(self, engine: str, direction: str, data: bytes) -> None:
        texts = (each.decode(errors="backslashreplace") for each in data.splitlines())
        shown = (it if it.isprintable() else it.encode("unicode_escape").decode() for it in texts)
        lines = "".join(f"[{_now()}] {engine} {direction} {each}\n" for each in shown)
        if self._choice.shows_dialogue:
            sys.stderr.write(lines)
        if self._choice.has_dialogue:
            self._write(lines)

    def message(self, level: str, text: str) -> None:
        if self._file and LEVELS.index(level) >= LEVELS.index(self._choice.level):
            self._write(f"[{_now()}] {level}: {text}\n")

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _write(self, text: str) -> None:
        with self._lock:
            try:
                self._file.write(text)
                if self._choice.is_realtime:
                    self._file.flush()
            except OSError as error:
                raise InputError(f"Cannot write {self._choice.file}: {error.strerror}.") from None


def _now() -> str:
    return datetime.datetime.now().time().isoformat("microseconds")
