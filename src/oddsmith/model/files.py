"""The files that a model reads while it plays, which no walk through its code and data can see."""

import hashlib
import inspect
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any
from weakref import ref

from oddsmith.model.bytecode import nested_code
from oddsmith.model.identity import Lasting
from oddsmith.model.model import Model
from oddsmith.model.places import in_library

Digests = dict[str, list[str]]  # by a file's name, since its folder may move

_watches: set[ref["FileWatch"]] = set()


class FileWatch:
    """While it lives, it notes each file of data that is opened under the models' own code."""

    def __init__(self, models: Iterable[Model]) -> None:
        inventories = [Lasting(model) for model in models]
        functions = [each for inventory in inventories for each in inventory.functions]
        self._code = {code for each in functions for code in nested_code(each.__code__)}
        self._digests: dict[str, str | None] = {}  # by path
        for inventory in inventories:
            for helper in inventory.cached_helpers:
                if helper.__wrapped__ in functions:
                    helper.cache_clear()  # or a file that it read earlier would go unseen
        _listen()
        _watches.add(ref(self, _watches.discard))

    def digests(self, earlier: Digests | None = None) -> Digests:
        """Of the files read so far, together with those of an earlier part of the run."""
        found = dict(earlier or {})
        for path, digest in self._digests.copy().items():
            if digest:
                name = os.path.basename(path)
                found[name] = sorted({*found.get(name, ()), digest})
        return found

    def changed(self, others: Digests) -> str | None:
        """The name of a file that another process read with other contents."""
        for name, digests in self.digests().items():
            here, there = set(digests), set(others.get(name, ()))
            if here - there and there - here:
                return name
        return None

    def note(self, path: str) -> None:
        if path in self._digests or not self._is_playing():
            return
        self._digests[path] = None  # first, because reading it leads here again
        if os.path.isfile(path) and not path.endswith(".py") and not in_library(path):
            with suppress(OSError), open(path, "rb") as file:
                self._digests[path] = hashlib.file_digest(file, "sha256").hexdigest()

    def _is_playing(self) -> bool:
        """What an import reads is left out: it ends up in a library, or in the model's data."""
        frame = inspect.currentframe()
        while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
            if frame.f_code in self._code:
                return True
            frame = frame.f_back
        return False


@cache
def _listen() -> None:
    """Python cannot remove an audit hook, so only a run that needs one adds it."""
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and _watches:
        file, _, flags = arguments
        if isinstance(file, str | bytes | os.PathLike) and not flags & (os.O_WRONLY | os.O_TRUNC):
            for reference in _watches.copy():
                if watch := reference():
                    watch.note(os.fsdecode(file))
