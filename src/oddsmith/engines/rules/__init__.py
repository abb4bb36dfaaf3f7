"""What a match needs to know of a game. Side 0 is the one that starts: White, or sente."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from oddsmith.engines.setup import RecordStyle
from oddsmith.errors import missing_extra


class Opening(NamedTuple):
    position: str | None = None  # a FEN or an SFEN; None is the usual start
    moves: tuple[str, ...] = ()


class Ending(NamedTuple):
    half_points: int  # of side 0
    reason: str
    termination: str = "normal"


class Note(NamedTuple):
    """On one move that an engine made."""

    comment: str
    seconds: float | None


class Heading(NamedTuple):
    names: tuple[str, str]
    round: int
    controls: tuple[str, str]
    style: RecordStyle
    remarks: tuple[str, ...] = ()


class Position(Protocol):
    """A game in progress."""

    command: str  # that gives an engine this position

    @property
    def mover(self) -> int: ...
    @property
    def full_moves(self) -> int: ...
    @property
    def has_progressed(self) -> bool:
        """Whether the last move can never be undone, which restarts the count toward a draw."""

    def play(self, move: str) -> Ending | None:
        """Raises ValueError for an illegal move."""

    def record(self, heading: Heading, notes: list[Note], ending: Ending) -> str: ...


class Rules(Protocol):
    protocol: str
    sides: tuple[str, str]
    required_options: dict[str, str]
    book_formats: tuple[str, ...]
    record_formats: tuple[str, ...]

    def starts(self) -> list[str]:
        """The lines of the book to use where there is none."""

    def opening(self, text: str, format: str, plies: int | None) -> Opening:
        """Raises ValueError for one that is not legal, or has ended."""

    def position(self, opening: Opening, style: RecordStyle) -> Position: ...


def rules_of(variant: str) -> Rules:
    with _extra("shogi" if variant == "shogi" else "chess"):
        if variant == "shogi":
            from oddsmith.engines.rules.shogi import Shogi

            return Shogi()
        from oddsmith.engines.rules.chess import Chess

        return Chess(is_960=variant == "fischerandom")


@contextmanager
def _extra(name: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError:
        raise missing_extra(f"Playing {name}", name) from None
