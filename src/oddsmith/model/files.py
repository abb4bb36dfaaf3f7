"""Records the files that a model reads during trials, which an inventory cannot see."""

import inspect
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any
from weakref import ref

from oddsmith.model.bytecode import nested_code
from oddsmith.model.identity import StableInventory
from oddsmith.model.places import in_library
from oddsmith.storage import digest_of

Digests = dict[str, str]  # by path, as the model gave it

_MOST_PATHS = 10_000  # a model may make a scratch file in every trial
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND

_watches: set[ref["FileWatch"]] = set()


class FileWatch:
    """Records each data file that the models' code opens, for as long as this object lives."""

    def __init__(self, inventories: Sequence[StableInventory]) -> None:
        functions = [each for inventory in inventories for each in inventory.functions]
        self._code = {code for each in functions for code in nested_code(each.__code__)}
        self._digests: dict[str, str | None] = {}  # None for a file that is not an input
        self._read_again: dict[str, object] = {}  # each file's stamp when last found unchanged
        self.written: set[str] = set()
        _listen()
        _watches.add(ref(self, _watches.discard))
        for inventory in inventories:
            # A cached helper may have read its file before this watch began, so run it again.
            for load in inventory.loaders:
                with suppress(Exception):
                    load()

    def digests(self) -> Digests:
        """The digest of each input file read so far, as it was when first opened."""
        noted = self._digests.copy().items()
        return {path: digest for path, digest in noted if digest and path not in self.written}

    def edited(self) -> str | None:
        """The path of a file that the model has read more than once and that has since changed."""
        for path, digest in self.digests().items():
            if path in self._read_again and self._read_again[path] != (stamp := stamp_of(path)):
                if digest_of(path) != digest:
                    return path
                self._read_again[path] = stamp
        return None

    def note(self, path: str, is_writing: bool) -> None:
        if not self._is_playing():
            return
        if path in self._digests:
            self._read_again.setdefault(path, "unchecked")
        elif len(self._digests) < _MOST_PATHS:
            self._digests[path] = digest_of(path) if not is_writing and _is_data(path) else None
        if is_writing and path in self._digests:
            self.written.add(path)

    def _is_playing(self) -> bool:
        """Whether a model's code is on the call stack, with no import in between.

        Files that an import reads are left out, since their contents end up in a library or in the
        model's data.
        """
        frame = inspect.currentframe()
        while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
            if frame.f_code is digest_of.__code__:
                break
            if frame.f_code in self._code:
                return True
            frame = frame.f_back
        return False


def stamp_of(path: str) -> tuple[int, int] | None:
    """A file's size and modification time, or None if it cannot be reached."""
    with suppress(OSError):
        status = os.stat(path)
        return status.st_size, status.st_mtime_ns
    return None


def _is_data(path: str) -> bool:
    """False for what libraries open for themselves: code, bytecode caches and system files."""
    is_code = path.endswith(".py") or "__pycache__" in path or in_library(path)
    return not is_code and not path.startswith(("/proc/", "/sys/"))


@cache
def _listen() -> None:
    """Python cannot remove an audit hook, so only a run that needs one adds it."""
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(arguments[0], str | bytes | os.PathLike):
        for reference in _watches.copy():
            if watch := reference():
                watch.note(os.fsdecode(arguments[0]), bool(arguments[2] & _WRITING))
