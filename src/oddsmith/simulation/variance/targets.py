"""How users name draws: by stream, by line, or all at once."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, ClassVar

from oddsmith.errors import InputError
from oddsmith.model.drawing.scheme import NOWHERE, Scheme
from oddsmith.model.places import Place

Target = bool | int | str


@dataclass(frozen=True)
class Targeted(Scheme):
    """A scheme for the draws that `target` names. A bare line number is in `file`."""

    keyword: ClassVar[str]
    target: Target
    file: str

    def __post_init__(self) -> None:
        if not isinstance(self.target, int | str) or not self.target:
            raise InputError(
                f"{self.keyword} is {self.target!r}, but must be the name of a stream, a line such "
                "as 12 or 'game.py:12', or True for any draw."
            )

    @property
    def options(self) -> dict[str, Any]:
        return {self.keyword: self.target}

    @property
    def stream(self) -> str | None:
        return self.target if isinstance(self.target, str) and not self._line else None

    def site(self, place: Place) -> int:
        if not (line := self._line):
            return 0
        return 0 if place.line == line.line and _ends_with(place.file, line.file) else NOWHERE

    def names_any(self, seen: Collection[tuple[str, Place]]) -> bool:
        """Whether the target matches any of these draws, given by stream and place."""
        return any(self.stream in (None, name) and self.site(at) != NOWHERE for name, at in seen)

    def missed(self, seen: Collection[tuple[str, Place]]) -> InputError:
        """The error for a target that names none of the draws that were seen."""
        streams = sorted({repr(name) for name, _ in seen if name})
        lines = [str(place) for place in sorted({place for _, place in seen})]
        return InputError(
            f"{self.keyword} is {self.target!r}, but no draw was seen there. "
            f"The model draws at: {', '.join([*streams, *lines][:20]) or 'no place'}."
        )

    @property
    def _line(self) -> Place | None:
        if type(self.target) is int:
            return Place(self.file, self.target)
        match = re.fullmatch(r"(.+):(\d+)", str(self.target))
        return Place(match[1], int(match[2])) if match else None


def _ends_with(path: str, end: str) -> bool:
    return path == end or PurePath(path).parts[-len(PurePath(end).parts) :] == PurePath(end).parts
