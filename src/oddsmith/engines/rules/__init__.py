"""What a match needs to know of a game. Side 0 is the one that starts: White, or sente."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from oddsmith.engines.setup import EDITION, RecordStyle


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
    edition: int = EDITION


class Recorded(NamedTuple):
    """What a record says of its game."""

    names: tuple[str, str]
    half_points: int | None  # of side 0, if it was finished
    round: str
    position: str  # at its start, if that is stated
    is_forfeit: bool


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

    def tried(self, moves: Sequence[str]) -> tuple[int, bool]:
        """How many of these moves are legal in turn, and whether those end in mate."""

    def looked_up(self) -> Ending | None:
        """The result, if tablebases give it."""

    def as_text(self) -> str:
        """An EPD, or an SFEN."""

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
