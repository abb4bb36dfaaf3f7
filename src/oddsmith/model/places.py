"""Places in the user's code, and the line between that code and libraries."""

import linecache
import os
import site
import sysconfig
from functools import cache
from pathlib import Path
from types import TracebackType
from typing import Any, NamedTuple

GAMES = {"oddsmith.slots.slot", "oddsmith.slots.lookups"}  # compiled as the user's code is

_LIBRARY_FOLDERS = tuple(
    os.path.realpath(folder) + os.sep
    for folder in (
        *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
        *site.getsitepackages(),
        site.getusersitepackages(),
        str(Path(__file__).parents[1]),
    )
)


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{short_path(self.file)}:{self.line}"

    @property
    def text(self) -> str:
        """The line of source, or nothing where Python did not keep it."""
        return linecache.getline(self.file, self.line).strip()

    @property
    def quoted(self) -> str:
        return f"{self}: {self.text}" if self.text else str(self)


def short_path(file: str) -> str:
    """A path from the working folder, if the file is under it."""
    path = Path(file)
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else file


@cache
def in_library(file: str) -> bool:
    """Whether a file belongs to Python, to an installed package or to oddsmith."""
    return file.startswith("<frozen") or os.path.realpath(file).startswith(_LIBRARY_FOLDERS)


def is_oddsmith(names: dict[str, Any]) -> bool:
    """Whether these are the globals of one of oddsmith's own modules."""
    return str(names.get("__name__")).startswith("oddsmith.")


def last_place(traceback: TracebackType | None, model_file: str) -> Place | None:
    """The deepest line of the user's own code in a traceback."""
    place = None
    while traceback:
        file = traceback.tb_frame.f_code.co_filename
        if file == model_file or not in_library(file):
            place = Place(file, traceback.tb_lineno)
        traceback = traceback.tb_next
    return place
