"""What a match needs to know of a game. Side 0 is the one that starts: White, or sente."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from oddsmith.engines.setup import EDITION, RecordStyle


class Opening(NamedTuple):
    """A starting position, and the moves of the book from there."""

    position: str | None = None  # a FEN or an SFEN; None is the usual start
    moves: tuple[str, ...] = ()


class Ending(NamedTuple):
    """A game's result, the reason in words, and PGN's Termination tag."""

    half_points: int  # of side 0
    reason: str
    termination: str = "normal"


class Note(NamedTuple):
    """The comment and the time of one move that an engine made."""

    comment: str
    seconds: float | None


class Heading(NamedTuple):
    """What a record says about its game besides the moves and the result."""

    names: tuple[str, str]
    round: int
    controls: tuple[str, str]
    style: RecordStyle
    remarks: tuple[str, ...] = ()
    edition: int = EDITION


class Recorded(NamedTuple):
    """The players and the result of a game that was read from a file."""

    names: tuple[str, str]
    half_points: int | None  # of side 0, if it was finished
    round: str
    position: str  # the starting position, if the record has one
    is_forfeit: bool


class Position(Protocol):
    """A game in progress."""

    command: str  # the `position` command for an engine

    @property
    def mover(self) -> int: ...
    @property
    def full_moves(self) -> int: ...
    @property
    def has_progressed(self) -> bool:
        """Whether the last move was irreversible, which restarts the count toward a draw."""

    def play(self, move: str) -> Ending | None:
        """Make a move. Raises ValueError for an illegal one."""

    def tried(self, moves: Sequence[str]) -> tuple[int, bool]:
        """How many of these moves are legal in turn, and whether those end in mate."""

    def looked_up(self) -> Ending | None:
        """The result, if tablebases give it."""

    def as_text(self) -> str:
        """The position as an EPD or an SFEN."""

    def record(self, heading: Heading, notes: list[Note], ending: Ending) -> str: ...


class Rules(Protocol):
    """A game's openings, positions and records. `chess` and `shogi` implement this."""

    protocol: str
    sides: tuple[str, str]
    required_options: dict[str, str]
    book_formats: tuple[str, ...]
    record_formats: tuple[str, ...]

    def starts(self) -> list[str]:
        """The lines of the book to use where there is none."""

    def opening(self, text: str, format: str, plies: int | None) -> Opening:
        """Parse an opening. Raises ValueError if it is illegal, or if its game is over."""

    def position(self, opening: Opening, style: RecordStyle) -> Position: ...
